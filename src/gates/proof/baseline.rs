//! What the tests gate asks about the start of the work: what was red already, and what has changed since.

use std::collections::BTreeSet;

use anyhow::Result;

use super::judge::Corner;
use super::runner::CornerRunner;
use super::suite_run::{SuiteRun, TestSuite};
use super::trees::CornerTrees;
use super::trust;
use crate::gates::{Checkout, Effects, GateRules, Pins, Stopped};
use crate::git::{TreeId, scratch};

/// The start of the work, for a suite that fails.
pub struct StartOfWork<'a> {
    pub at: &'a Checkout,
    pub pins: &'a Pins,
    pub rules: GateRules<'a>,
    /// The tree on which the suite failed.
    pub present: Option<&'a TreeId>,
}

impl StartOfWork<'_> {
    /// The suite's run at the start, if ralph saw it. Nothing is run.
    pub fn known_baseline(&self, suite: &TestSuite, effects: &Effects) -> Option<SuiteRun> {
        let memory = super::SuiteMemory::of(effects);
        if self.at.project().git_dir.is_none() && !self.pins.taken_at_stop {
            return memory.on_content(suite, &self.pins.content);
        }
        memory.on_tree(suite, &self.trees().ok()?.start)
    }

    /// The suite's run at the start, which is taken in a copy if ralph did not see it.
    pub fn baseline(&self, suite: &TestSuite, effects: &mut Effects) -> Result<Corner, Stopped> {
        if let Some(known) = self.known_baseline(suite, effects) {
            return Ok(known.into());
        }
        match self.trees() {
            Ok(trees) => self.runner(effects).corner(suite, &trees.start, "baseline"),
            Err(error) => Ok(Corner::NotChecked(format!("{error:#}"))),
        }
    }

    /// Why a baseline from a copy is not good enough to let the failures of `now` pass.
    pub fn distrust(
        &self,
        suite: &TestSuite,
        baseline: &SuiteRun,
        now: &SuiteRun,
        effects: &mut Effects,
    ) -> Result<Option<String>, Stopped> {
        let (Ok(trees), Some(present)) = (self.trees(), self.present) else {
            return Ok(Some("git cannot read the project".to_owned()));
        };
        let mut runner = self.runner(effects);
        let replica = runner.without_builds(suite, present, &baseline.lacked_builds)?;
        let unreliable = match trust::unreliable_tests(now, &replica) {
            Ok(unreliable) => unreliable,
            Err(why) => return Ok(Some(why)),
        };
        // What makes one test fail only in a copy may be what its neighbours failed of in the baseline.
        let affected = now.results.cases.iter().filter(|test| unreliable.contains(&test.id));
        let files: BTreeSet<_> = affected.map(|test| &test.file).collect();
        if now.failures().any(|test| files.contains(&test.file)) {
            return Ok(Some("the tests do not end in a copy of the project as they do here".to_owned()));
        }
        match trees.diff(&trees.start, present) {
            Ok(diff) if diff.changes_packages() => {
                Ok(Some("a copy cannot have the packages that were installed at the start".to_owned()))
            }
            Ok(diff) => trust::ignores_its_code(&mut runner, &trees, suite, &diff, &[(present, &replica)]),
            Err(error) => Ok(Some(format!("{error:#}"))),
        }
    }

    /// The paths that the work has changed. There are none where git cannot tell.
    pub fn changed_paths(&self) -> Vec<String> {
        let (Ok(trees), Some(present)) = (self.trees(), self.present) else { return Vec::new() };
        trees.changed_paths(&trees.start, present).unwrap_or_default()
    }

    fn runner<'r, 'e>(&'r self, effects: &'r mut Effects<'e>) -> CornerRunner<'r, 'e> {
        CornerRunner::new(self.at.project(), self.present, &self.rules.settings.gates, effects)
    }

    fn trees(&self) -> Result<CornerTrees<'_>> {
        let mut trees = CornerTrees::new(self.at, self.pins, self.rules)?;
        // Pins that were taken at a stop hold the commits of the first turn, whose failures are not old.
        if self.pins.taken_at_stop
            && let (Some(git), Some(began)) = (self.at.project().git(), self.rules.pulls_excused_since)
            && let Some(before) =
                git.head_at(began).filter(|commit| Some(commit) != self.pins.commit.as_ref())
        {
            trees.start = scratch::tree_of(self.at.project(), Some(&before))?;
        }
        Ok(trees)
    }
}
