//! The `integrity` gate: the work weakened no test, test command, plan or setting of ralph's.
//!
//! It runs none of the project's code. `changes` reads both sides from git, `analysis` compares them, and
//! `settings` and `pinned_document` do the same for ralph's own files.

pub mod analysis;
pub mod changes;
pub mod pinned_document;
pub mod settings;
pub mod settings_files;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use self::analysis::{Finding, IntegrityReport, lost_plan_items};
use self::changes::Baseline;
use super::result::{Gate, GateResult};
use super::{Checkout, Effects, GateReport, GateRules, Objection, Pins};
use crate::config::rules::IntegrityMode;
use crate::plan::pin::Plan;
use crate::text;
use crate::toolchain::detect::detect;

/// A short `gates.timeout` is meant for the project's commands.
const LEAST_TIME: Duration = Duration::from_secs(60);
/// The tests may have used all the time that the hook's timeout leaves for commands.
const OF_THE_MARGIN: Duration = Duration::from_secs(1);

pub fn check(at: &Checkout, start: &Pins, rules: GateRules, effects: &Effects) -> GateReport {
    let mode = rules.settings.gates.integrity;
    if mode == IntegrityMode::Off {
        return GateReport::of(at, Gate::Integrity.switched_off());
    }
    let mut comparison = match compare_tests(at, start, rules, effects) {
        Ok(comparison) => comparison,
        Err(error) if mode == IntegrityMode::Warn => {
            return GateReport::of(at, Gate::Integrity.skip(format!("could not be checked: {error:#}")));
        }
        Err(error) => return GateReport::of(at, Gate::Integrity.unreadable(error)),
    };
    let root = &at.home().root;
    comparison.findings.extend(dropped_plan_items(at));
    comparison.findings.extend(weakened_settings(root, start));
    comparison.findings.extend(pinned_document::changed_document(root, start, effects));

    let lines: Vec<String> = comparison.findings.iter().map(Finding::to_string).collect();
    let found = text::count(lines.len(), "finding");
    let result = if lines.is_empty() && at.project().git_dir.is_none() {
        Gate::Integrity.skip("outside git, tests cannot be compared")
    } else if lines.is_empty() {
        Gate::Integrity.pass("no test, test command or plan was weakened")
    } else if mode == IntegrityMode::Warn {
        let allowed = Gate::Integrity.pass(format!("{found}, allowed by gates.integrity = \"warn\""));
        GateResult { findings: Gate::Integrity.fail("", lines).findings, ..allowed }
    } else {
        Gate::Integrity.fail(found, lines)
    };
    GateReport {
        findings: comparison.findings.iter().map(|finding| Objection::of(finding, String::new())).collect(),
        comparison: Some(comparison),
        ..GateReport::of(at, result)
    }
}

/// Compares the tests and the way they are run, whatever `gates.integrity` says.
pub fn compare_tests(
    at: &Checkout,
    start: &Pins,
    rules: GateRules,
    effects: &Effects,
) -> Result<IntegrityReport> {
    let Some(git) = at.project().git() else { return Ok(IntegrityReport::default()) };
    let baseline = Baseline {
        start_commit: start.commit.clone(),
        // A worktree starts without the uncommitted work of the tree that it came from.
        snapshot: if at.memory().work_tree.is_none() { start.snapshot.clone() } else { None },
        started_at: rules.pulls_excused_since,
        test_command: at.test_command(rules.settings).map(str::to_owned),
    };
    let gates = &rules.settings.gates;
    let mut limit = gates.timeout.max(LEAST_TIME);
    if let Some(hook) = effects.hook_limit {
        limit = limit.min(hook.time_left() + OF_THE_MARGIN);
    }
    changes::review(&git, &baseline, &gates.integrity_ignore, limit)
}

fn dropped_plan_items(at: &Checkout) -> Vec<Finding> {
    match (at.plan(), &at.memory().plan) {
        (Plan::Missing(_), _) | (_, None) => Vec::new(),
        (now, Some(pinned)) => lost_plan_items(&pinned.file, &pinned.items, now.items()),
    }
}

fn weakened_settings(root: &Path, start: &Pins) -> Vec<Finding> {
    let Some(before) = &start.settings else { return Vec::new() };
    let now = settings_files::read_after(root, before);
    let detected = if before.gates.test_command == now.gates.test_command { None } else { detect(root) };
    now.weakened_since(before, detected.as_deref())
}

impl Objection {
    /// `basis` is a digest of the content that the finding rests on.
    pub fn of(finding: &Finding, basis: String) -> Objection {
        Objection { key: finding.key.clone(), text: finding.to_string(), basis }
    }
}
