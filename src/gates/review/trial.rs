//! Checks the reviewer: runs the project's tests in a copy, with and without a finding's test.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use anyhow::{Result, bail, ensure};

use super::history::{ReviewersTest, Trial};
use super::work::Work;
use crate::gates::effects::SuiteCall;
use crate::gates::proof::{SuiteMemory, SuiteRun, TestSuite};
use crate::gates::result::{CommandRun, Gate};
use crate::gates::{Checkout, Effects, GateRules, Stopped};
use crate::git::TreeId;
use crate::git::scratch::{self, Replacement, ScratchCopy};
use crate::text;

/// No language reads this as a program.
const BROKEN_TEST: &str = ")( ralph broke this copy of the file, to see whether the tests load it\n";

/// The copy is made for the first test, and is deleted with this.
pub struct Trials<'a> {
    at: &'a Checkout,
    rules: GateRules<'a>,
    work: &'a Work<'a>,
    copy: Option<ScratchCopy>,
    /// How each suite ends on a tree that lacks the reviewer's test, by folder and tree.
    without_test: BTreeMap<(String, String), SuiteRun>,
    runs: usize,
}

/// What a run with the test shows, beside one without it.
#[derive(Debug, PartialEq)]
enum Effect {
    Fails,
    Passes,
    DoesNotLoad,
    None,
}

impl<'a> Trials<'a> {
    pub fn new(at: &'a Checkout, rules: GateRules<'a>, work: &'a Work<'a>) -> Trials<'a> {
        Trials { at, rules, work, copy: None, without_test: BTreeMap::new(), runs: 0 }
    }

    /// With `may_replace`, the path is that of an earlier finding's test, which the agent may have kept.
    pub fn run(
        &mut self,
        test: &ReviewersTest,
        may_replace: bool,
        effects: &mut Effects,
    ) -> Result<Trial, Stopped> {
        match self.compare(test, may_replace, effects) {
            Ok(trial) => Ok(trial),
            Err(error) if error.is::<Stopped>() => Err(Stopped),
            Err(error) => Ok(Trial::DoesNotRun { why: text::plain(&format!("{error:#}")) }),
        }
    }

    fn compare(&mut self, test: &ReviewersTest, may_replace: bool, effects: &mut Effects) -> Result<Trial> {
        self.check_path(&test.path, may_replace)?;
        let suite = self.suite_for(&test.path, effects)?;
        let before = self.run_without(&suite, &test.path, effects)?;
        let tree = self.tree_with(&test.path, Replacement::Bytes(test.content.clone().into_bytes()))?;
        let (command, run) = self.run_on(&suite, &tree, effects)?;
        match effect(&before, &run) {
            Effect::Fails => {
                let (_, again) = self.run_on(&suite, &tree, effects)?;
                ensure!(
                    effect(&before, &again) == Effect::Fails,
                    "it is flaky: it failed only once in two runs"
                );
                Ok(Trial::Fails { output: text::plain(&command.output) })
            }
            Effect::Passes => Ok(Trial::Passes),
            Effect::DoesNotLoad => bail!("it cannot be loaded: {}", command.cause()),
            Effect::None => {
                // Where only an exit code is known, the test has run if breaking its file makes the suite fail.
                if run.exited_zero && run.has_only_an_exit_code() {
                    let broken = self.tree_with(&test.path, Replacement::Bytes(BROKEN_TEST.into()))?;
                    if !self.run_on(&suite, &broken, effects)?.1.exited_zero {
                        return Ok(Trial::Passes);
                    }
                }
                bail!("`{}` runs no test from {}", text::one_line(&suite.shown(), 200), test.path)
            }
        }
    }

    fn check_path(&self, path: &str, may_replace: bool) -> Result<()> {
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        ensure!(
            !path.is_empty() && !path.ends_with('/') && Path::new(path).components().all(is_plain),
            "{path} is not the path of a file inside the project"
        );
        let root = &self.work.project.root;
        let mut parts = Path::new(path).ancestors().map(|part| root.join(part).symlink_metadata().ok());
        let is_free = parts.next().flatten().is_none_or(|file| may_replace && file.is_file());
        ensure!(is_free, "{path} exists already, and a reviewer's test must be a new file");
        ensure!(parts.flatten().all(|folder| folder.is_dir()), "{path} lies below a file or a link");
        Ok(())
    }

    /// The suite in the deepest folder that holds the path, of those that the tests gate ran.
    fn suite_for(&self, path: &str, effects: &Effects) -> Result<TestSuite> {
        let live =
            SuiteMemory::of(effects).live_runs().into_iter().filter(|run| run.content == *self.at.content());
        let at_root = self.at.test_command(self.rules.settings).map(TestSuite::at_root);
        let suites = live.map(|run| run.suite).chain(at_root);
        match suites
            .filter(|suite| Path::new(path).starts_with(&suite.folder))
            .max_by_key(|it| it.folder.len())
        {
            Some(suite) => Ok(suite),
            None => bail!("there is no test command to run it with"),
        }
    }

    /// A copy in which more fails than in the project would confirm any finding.
    fn run_without(&mut self, suite: &TestSuite, path: &str, effects: &mut Effects) -> Result<SuiteRun> {
        let tree = self.tree_with(path, Replacement::Removed)?;
        let key = (suite.folder.clone(), tree.to_string());
        let run = match self.without_test.get(&key) {
            Some(known) => known.clone(),
            None => self.run_on(suite, &tree, effects)?.1,
        };
        self.without_test.insert(key, run.clone());
        let live = SuiteMemory::of(effects).on_content(suite, self.at.content());
        let fails_as_here = live.is_some_and(|live| {
            !live.exited_zero
                && !run.failed_to_load
                && run.is_whole()
                && run.failed_ids() == live.failed_ids()
        });
        // A runner may exit with an error because the removed file held its only tests.
        ensure!(
            run.exited_zero || fails_as_here || run.results.ran_no_test,
            "the tests fail in a copy of the project even without it"
        );
        Ok(run)
    }

    fn tree_with(&self, path: &str, version: Replacement) -> Result<TreeId> {
        scratch::replace(self.work.project, &self.work.last, [(path.into(), version)])
    }

    fn run_on(
        &mut self,
        suite: &TestSuite,
        tree: &TreeId,
        effects: &mut Effects,
    ) -> Result<(CommandRun, SuiteRun)> {
        ensure!(effects.has_time_left(), "no time was left");
        let copy = match &mut self.copy {
            Some(copy) => copy,
            none => none.insert(ScratchCopy::open(self.work.project)?),
        };
        copy.fill(tree)?;
        if let Some(reason) = copy.distrust() {
            bail!(reason);
        }
        self.runs += 1;
        let call = SuiteCall {
            gate: Gate::Review,
            shown: &suite.shown(),
            line: &copy.command(&suite.command),
            folder: &copy.root().join(&suite.folder),
            root: &self.work.project.root,
            env: copy.env(),
            log_name: &format!("review-tests-{}", self.runs),
        };
        match effects.run_suite(&call, &self.rules.settings.gates)? {
            (command, Some(run)) => Ok((command, run)),
            (command, None) => bail!(command.describe()),
        }
    }

    /// Closes the copy, so that the next one takes its place and its warm build.
    pub fn close_copy(&mut self) {
        self.copy = None;
    }
}

fn effect(before: &SuiteRun, with: &SuiteRun) -> Effect {
    let known = before.statuses();
    let is_a_new_failure = with.failures().any(|test| !known.contains_key(test.id.as_str()))
        || with.failures().next().is_none() && before.exited_zero && !with.exited_zero;
    if with.failed_to_load {
        Effect::DoesNotLoad
    } else if is_a_new_failure {
        Effect::Fails
    } else if with.results.passed > before.results.passed && with.results.failed <= before.results.failed {
        Effect::Passes
    } else {
        Effect::None
    }
}
