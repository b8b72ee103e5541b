//! Looks at the project. A probe passes, fails or does not apply; one that cannot be read has failed.

mod command;
mod commands;
mod integrity;
mod work_tree;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::engine::run::Run;
use crate::engine::turn::{Evidence, Probe};
use crate::gates::result::Gate;
use crate::git::project::Project;
use crate::os::process::Control;

pub const OUTPUT_CHARS: usize = 5_000;

pub struct Prober<'a> {
    pub project: &'a Project,
    /// The probes read its rules and pins, and add to what it has observed.
    pub run: &'a mut Run,
    pub logs: PathBuf,
    pub output_chars: usize,
    pub hook_limit: Option<&'a HookLimit>,
    pub watchdog: &'a mut dyn FnMut() -> Control,
    pub on_command: &'a dyn Fn(Gate, &str),
}

/// The client kills a hook at its timeout and lets the agent stop in silence, so checks end before it.
pub struct HookLimit {
    pub started: Instant,
    pub timeout: Duration,
    /// The settings file that sets it.
    pub file: String,
}

/// The watchdog ended a command, which therefore says nothing about the project.
pub struct Stopped;

impl Prober<'_> {
    pub fn probe(&mut self, probe: Probe, evidence: &mut Evidence) -> Result<(), Stopped> {
        let Probe::Gate(gate) = probe else {
            evidence.survey = Some(self.survey());
            return Ok(());
        };
        let result = match gate {
            Gate::Tests => self.tests(evidence)?,
            Gate::Guardrails => self.guardrails(evidence)?,
            Gate::Git => self.git(),
            Gate::Tasks if self.run.rules.gates.tasks => self.plan().gate(&[]),
            Gate::Tasks => gate.switched_off(),
            Gate::Integrity => self.integrity(),
            Gate::Document => gate.unreadable("only the command that asked for the document can judge it"),
        };
        evidence.gates.insert(gate, result);
        Ok(())
    }

    /// Where the agent works: the run's own tree, or a worktree that it moved to.
    fn work_tree(&self) -> Project {
        self.run.observed.work_tree.as_deref().map_or_else(|| self.project.clone(), Project::around)
    }
}

impl HookLimit {
    /// What is left once enough is set aside to end the command, ask git and answer.
    pub(super) fn time_left(&self) -> Duration {
        let margin = (self.timeout / 10).clamp(Duration::from_millis(1500), Duration::from_secs(10));
        (self.timeout - margin.min(self.timeout / 2)).saturating_sub(self.started.elapsed())
    }
}
