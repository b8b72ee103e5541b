//! The command line's settings, which a run keeps so that a resume needs none repeated.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::config::{self, Config, Flag, Sources, files};
use crate::engine::run::Run;
use crate::engine::status::Status;

/// This flag may be repeated, so its value is a JSON list.
pub const CHECK: &str = "--check";
pub const PLAN: &str = "--plan";
pub const JOBS: &str = "--jobs";
const KEYS: [(&str, &str); 11] = [
    (JOBS, "build.jobs"),
    (PLAN, "files.plan"),
    ("--max", "limits.max_iterations"),
    ("--budget", "limits.cost_budget"),
    ("--max-time", "limits.max_time"),
    ("--test", "gates.test_command"),
    ("--allow-failing", "gates.allow_failing"),
    (CHECK, "gates.checks"),
    ("--review", "review.enabled"),
    ("--agent", "agent.name"),
    ("--model", "agent.model"),
];

/// Values by flag, such as `--max`.
#[derive(Clone, Default)]
pub struct Flags(pub BTreeMap<String, String>);

impl Flags {
    /// Whether `value` is a valid one for this flag.
    pub fn accepts(flag: &str, value: &str) -> bool {
        let Some((name, key)) = KEYS.into_iter().find(|(name, _)| *name == flag) else { return false };
        let flags = vec![Flag { name, key, value: value.into() }];
        !value.is_empty() && config::resolve(&Sources { flags, ..Sources::default() }).is_ok()
    }

    pub fn load(&self, root: &Path, subproject: Option<&str>) -> Result<Config> {
        let mut given = Vec::new();
        for (name, key) in KEYS {
            let Some(text) = self.0.get(name) else { continue };
            let value = if name == CHECK { serde_json::from_str(text)? } else { text.as_str().into() };
            given.push(Flag { name, key, value });
        }
        files::load(root, subproject, given)
    }

    /// These flags over those that `run` was started with. The flag whose limit ended the run gives way
    /// to the settings, unless that would leave no limit at all.
    pub fn resuming(&self, run: &Run, root: &Path) -> Result<Flags> {
        let limits = Flags::default().load(root, run.rules.subproject.as_deref())?.rules.limits;
        let gives_way = match run.ledger().status {
            Status::MaxIterations => limits.max_iterations.map(|_| "--max"),
            Status::BudgetExceeded => limits.cost_budget.map(|_| "--budget"),
            Status::TimeExceeded => limits.max_time.map(|_| "--max-time"),
            _ => None,
        };
        let kept = run.job.flags.iter().filter(|(name, _)| Some(name.as_str()) != gives_way);
        Ok(Flags(kept.chain(&self.0).map(|(name, value)| (name.clone(), value.clone())).collect()))
    }
}
