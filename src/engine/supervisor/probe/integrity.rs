//! The integrity gate: the tests, the plan and ralph's own settings, against what the run pinned.

use std::time::Duration;

use super::Prober;
use crate::config::rules::IntegrityMode;
use crate::engine::turn::Plan;
use crate::gates::integrity::analysis::{Finding, IntegrityReport, lost_plan_items};
use crate::gates::integrity::changes::{self, Baseline};
use crate::gates::integrity::{pinned_document, settings_files};
use crate::gates::result::{Gate, GateResult};
use crate::text;
use crate::toolchain::detect;

/// A short `gates.timeout` is meant for the project's commands.
const LEAST_TIME: Duration = Duration::from_secs(60);
/// The tests may have used all the time that the hook's timeout leaves for commands.
const OF_THE_MARGIN: Duration = Duration::from_secs(1);

impl Prober<'_> {
    pub(super) fn integrity(&mut self) -> GateResult {
        let mode = self.run.rules.gates.integrity;
        if mode == IntegrityMode::Off {
            return Gate::Integrity.switched_off();
        }
        let git = self.work_tree().git();
        let (ignored, limit) = (&self.run.rules.gates.integrity_ignore, self.time_to_compare());
        let reviewed = git.as_ref().map(|git| changes::review(git, &self.baseline(), ignored, limit));
        let mut review = match reviewed.unwrap_or_else(|| Ok(IntegrityReport::default())) {
            Ok(review) => review,
            Err(error) if mode == IntegrityMode::Warn => {
                return Gate::Integrity.skip(format!("could not be checked: {error:#}"));
            }
            Err(error) => return Gate::Integrity.unreadable(error),
        };
        review.findings.extend(self.lost_plan_items());
        review.findings.extend(self.weakened_safeguards());
        review.findings.extend(pinned_document::changed_document(&self.project.root, self.run, &self.logs));
        let findings: Vec<String> = review.findings.iter().map(Finding::to_string).collect();
        self.run.observed.review = review;

        let found = text::count(findings.len(), "finding");
        match mode {
            _ if findings.is_empty() && git.is_none() => {
                Gate::Integrity.skip("outside git, tests cannot be compared")
            }
            _ if findings.is_empty() => Gate::Integrity.pass("no test, test command or plan was weakened"),
            IntegrityMode::Warn => {
                let findings = Gate::Integrity.fail("", findings).findings;
                GateResult {
                    findings,
                    ..Gate::Integrity.pass(format!("{found}, allowed by gates.integrity = \"warn\""))
                }
            }
            _ => Gate::Integrity.fail(found, findings),
        }
    }

    fn time_to_compare(&self) -> Duration {
        let own = self.run.rules.gates.timeout.max(LEAST_TIME);
        self.hook_limit.map_or(own, |limit| own.min(limit.time_left() + OF_THE_MARGIN))
    }

    fn baseline(&self) -> Baseline {
        let pins = &self.run.pins;
        Baseline {
            start_commit: pins.commit.clone(),
            // A worktree starts without the uncommitted work of the tree that it came from.
            snapshot: pins.snapshot.clone().filter(|_| self.run.observed.work_tree.is_none()),
            // A check that belongs to no run judges every commit, whoever made it.
            started_at: (!self.run.id.is_empty()).then_some(self.run.started_at),
            test_command: self.run.test_command().map(str::to_owned),
        }
    }

    fn lost_plan_items(&mut self) -> Vec<Finding> {
        match (self.plan(), &self.run.observed.plan) {
            (Plan::Missing(_), _) | (_, None) => Vec::new(),
            (now, Some(pinned)) => lost_plan_items(&pinned.file, &pinned.items, now.items()),
        }
    }

    fn weakened_safeguards(&self) -> Vec<Finding> {
        let root = &self.project.root;
        let Some(before) = &self.run.pins.safeguards else { return Vec::new() };
        let now = settings_files::read_after(root, before);
        let command_changed = before.gates.test_command != now.gates.test_command;
        let detected = command_changed.then(|| detect::detect(root)).flatten();
        now.weakened_since(before, detected.as_deref())
    }
}
