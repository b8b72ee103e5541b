//! Runs a suite on any tree, in a scratch copy and at most once.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::builds;
use super::judge::Corner;
use super::memory::SuiteMemory;
use super::suite_run::{SuiteRun, TestSuite};
use crate::config::rules::Gates;
use crate::gates::effects::SuiteCall;
use crate::gates::result::{AbnormalExit, Gate};
use crate::gates::{Effects, Stopped};
use crate::git::TreeId;
use crate::git::project::Project;
use crate::git::scratch::{self, ScratchCopy};
use crate::text;

/// The copy is made when the first tree needs it, and is deleted with the runner.
pub struct CornerRunner<'a, 'e> {
    project: &'a Project,
    /// The tree that the project holds, for which its builds stand.
    present: Option<&'a TreeId>,
    gates: &'a Gates,
    effects: &'a mut Effects<'e>,
    pub memory: SuiteMemory,
    copy: Option<ScratchCopy>,
}

impl<'a, 'e> CornerRunner<'a, 'e> {
    pub fn new(
        project: &'a Project,
        present: Option<&'a TreeId>,
        gates: &'a Gates,
        effects: &'a mut Effects<'e>,
    ) -> Self {
        CornerRunner { project, present, gates, memory: SuiteMemory::of(effects), effects, copy: None }
    }

    /// What the suite shows on `tree`. A result from the project itself comes before one from a copy.
    pub fn corner(&mut self, suite: &TestSuite, tree: &TreeId, name: &str) -> Result<Corner, Stopped> {
        match self.memory.on_tree(suite, tree) {
            Some(run) => Ok(run.into()),
            None => self.in_copy(suite, tree, name),
        }
    }

    pub fn in_copy(&mut self, suite: &TestSuite, tree: &TreeId, name: &str) -> Result<Corner, Stopped> {
        self.attempt(suite, tree, name, 1, &BTreeSet::new())
    }

    /// The final content in a copy that lacks `builds`, as another copy did.
    pub fn without_builds(
        &mut self,
        suite: &TestSuite,
        last: &TreeId,
        builds: &BTreeSet<PathBuf>,
    ) -> Result<Corner, Stopped> {
        self.attempt(suite, last, if builds.is_empty() { "final" } else { "final-unbuilt" }, 1, builds)
    }

    /// `first` with only the failures that a second run on `tree` has too.
    pub fn confirmed(
        &mut self,
        suite: &TestSuite,
        tree: &TreeId,
        name: &str,
        first: SuiteRun,
    ) -> Result<Corner, Stopped> {
        Ok(match self.attempt(suite, tree, &format!("{name}-again"), 2, &BTreeSet::new())? {
            Corner::Ran(again) => first.confirmed_by(*again).into(),
            not_run => not_run,
        })
    }

    fn attempt(
        &mut self,
        suite: &TestSuite,
        tree: &TreeId,
        name: &str,
        attempt: u8,
        withheld: &BTreeSet<PathBuf>,
    ) -> Result<Corner, Stopped> {
        let key = ("copy", suite, &**tree, attempt, withheld, self.gates.timeout, &self.gates.test_report);
        if let Some(known) = self.memory.read::<Result<SuiteRun, String>>(&key) {
            return Ok(known.map_or_else(Corner::NotChecked, Corner::from));
        }
        if !self.effects.has_time_left() {
            return Ok(Corner::NotChecked("no time was left".to_owned()));
        }
        let copy = match filled(&mut self.copy, self.project, tree, self.present, withheld) {
            Ok(copy) => copy,
            Err(error) => {
                return Ok(Corner::NotChecked(format!("no copy of the project could be made: {error:#}")));
            }
        };
        if let Some(reason) = copy.distrust() {
            return Ok(Corner::NotChecked(reason));
        }
        let folder = copy.root().join(&suite.folder);
        if !folder.is_dir() {
            return Ok(SuiteRun { failed_to_load: true, in_copy: true, ..SuiteRun::default() }.into());
        }
        let call = SuiteCall {
            gate: Gate::Proof,
            shown: &suite.shown(),
            line: &copy.command(&suite.command),
            folder: &folder,
            root: &self.project.root,
            env: copy.env(),
            log_name: &format!("proof-{name}{}", suite.log_suffix()),
        };
        let (command, mut run) = self.effects.run_suite(&call, self.gates)?;
        if let Some(run) = &mut run {
            run.in_copy = true;
            run.may_lack_a_file |= copy.is_partial() && !run.exited_zero && run.results.passed == 0;
            let lacks = |build: &&PathBuf| !run.exited_zero && !copy.root().join(build).exists();
            run.lacked_builds = copy.package_builds().iter().filter(lacks).cloned().collect();
        }
        let outcome = run.ok_or_else(|| command.describe());
        // A later claim may have more time, but a suite that hangs would hang again.
        if matches!(command.abnormal_exit, None | Some(AbnormalExit::TimedOut(_))) {
            self.memory.write(&key, &outcome);
        }
        Ok(outcome.map_or_else(|why| Corner::NotChecked(text::one_line(&why, 300)), Corner::from))
    }
}

fn filled<'c>(
    slot: &'c mut Option<ScratchCopy>,
    project: &Project,
    tree: &TreeId,
    present: Option<&TreeId>,
    withheld: &BTreeSet<PathBuf>,
) -> Result<&'c ScratchCopy> {
    let mut copy = slot.take().map_or_else(|| ScratchCopy::open(project), Ok)?;
    let mut suitable = Vec::new();
    if let Some(present) = present.filter(|_| !copy.package_builds().is_empty()) {
        let changed: Vec<PathBuf> =
            scratch::diff(project, tree, present)?.into_iter().map(|edit| edit.path).collect();
        suitable = builds::unaffected(&project.root, copy.package_builds(), &changed);
        suitable.retain(|build| !withheld.contains(build));
    }
    copy.fill_with_builds(tree, &suitable, builds::is_compiled_code)?;
    Ok(slot.insert(copy))
}
