//! Chooses which corners of one suite to run, and runs more before an objection or a shaky proof is believed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::diff::WorkDiff;
use super::judge::{Cause, Corner, EarlierTests, Judgement, Observations, judge};
use super::runner::CornerRunner;
use super::suite_run::{SuiteRun, TestSuite, listed};
use super::trees::CornerTrees;
use super::trust;
use crate::gates::Stopped;
use crate::gates::integrity::analysis::may_hold_tests;
use crate::git::TreeId;

/// Each rejected claim with red tests of its own costs a run of the suite.
const MOST_RED_CLAIMS: usize = 5;

/// Why a suite has no judgement.
pub enum Unjudged {
    Stopped,
    /// git could not read or build a tree.
    Unreadable(anyhow::Error),
}

impl From<Stopped> for Unjudged {
    fn from(_: Stopped) -> Unjudged {
        Unjudged::Stopped
    }
}

impl From<anyhow::Error> for Unjudged {
    fn from(error: anyhow::Error) -> Unjudged {
        Unjudged::Unreadable(error)
    }
}

/// The trees behind one [`EarlierTests`].
struct EarlierTrees {
    then: TreeId,
    originals: TreeId,
}

/// One suite, between the start and the final content.
pub struct SuiteCorners<'a> {
    pub trees: &'a CornerTrees<'a>,
    pub suite: &'a TestSuite,
    pub start: &'a TreeId,
    pub last: &'a TreeId,
    /// The project had no test command at the start, so there is no baseline.
    pub is_new_suite: bool,
}

impl SuiteCorners<'_> {
    /// `seen` comes with the final run and the diff, and the rest is filled in here.
    pub fn judge(&self, runner: &mut CornerRunner, mut seen: Observations) -> Result<Judgement, Unjudged> {
        let start = self.run_start(runner, &mut seen)?;
        seen.control = self.control(runner, &seen)?;
        let claims = self.run_red_claims(runner, &mut seen)?;
        if reads_the_tests(&seen) {
            seen.start_texts = self.trees.test_texts(self.start)?;
        }
        let judgement = judge(&seen);
        let causes: Vec<Cause> = judgement.concerns.iter().map(|concern| concern.cause).collect();
        let proof_may_be_false = !judgement.proved.is_empty() && may_lack_a_file(&seen);
        if !proof_may_be_false && !causes.iter().any(|cause| cause.rests_on_a_corner()) {
            return Ok(judgement);
        }
        self.confirm(runner, &mut seen, &causes, &start, &claims)?;
        Ok(judge(&seen))
    }

    fn run_start(
        &self,
        runner: &mut CornerRunner,
        seen: &mut Observations,
    ) -> Result<EarlierTrees, Unjudged> {
        let diff = &seen.start.diff;
        let mut trees = EarlierTrees { then: self.start.clone(), originals: self.last.clone() };
        let then = if self.is_new_suite {
            SuiteRun { failed_to_load: true, ..SuiteRun::default() }.into()
        } else if diff.tests.is_empty() && diff.code.is_empty() {
            // A document may be what a test reads, but that is not worth a run.
            runner.memory.on_tree(self.suite, self.start).unwrap_or_else(|| seen.last.clone()).into()
        } else {
            runner.corner(self.suite, self.start, "baseline")?
        };
        // A new file of tests can hide a red test, by patching what it calls, but it cannot alter a green one.
        let only_adds_tests =
            diff.tests.iter().all(|edit| edit.before.is_none() && may_hold_tests(&edit.path));
        seen.start.originals = if diff.tests.is_empty() {
            seen.last.clone().into()
        } else if self.is_new_suite || only_adds_tests && then.run().is_some_and(|run| run.exited_zero) {
            Corner::NotNeeded
        } else if diff.code.is_empty() && diff.documents.is_empty() {
            trees.originals = self.start.clone();
            then.clone()
        } else {
            trees.originals = self.trees.originals(self.start, self.last, diff)?;
            runner.corner(self.suite, &trees.originals, "originals")?
        };
        seen.start.then = then;
        Ok(trees)
    }

    fn control(&self, runner: &mut CornerRunner, seen: &Observations) -> Result<Corner, Unjudged> {
        let diff = &seen.start.diff;
        if !diff.changes_behaviour() || diff.tests.iter().all(|edit| edit.after.is_none()) {
            return Ok(Corner::NotNeeded);
        }
        Ok(runner.corner(self.suite, &self.trees.mixed(self.start, self.last)?, "control")?)
    }

    /// Each test is tried as it was when it was first red.
    fn run_red_claims(
        &self,
        runner: &mut CornerRunner,
        seen: &mut Observations,
    ) -> Result<Vec<EarlierTrees>, Unjudged> {
        let mut known: HashSet<String> = seen.start.then.run().map(red_ids).unwrap_or_default();
        known.extend(red_ids(&seen.last));
        let mut all_trees = Vec::new();
        for live in
            runner.memory.live_runs().iter().filter(|it| it.suite == *self.suite && it.rejected_a_claim)
        {
            let (Some(tree), Some(then)) = (&live.tree, runner.memory.on_content(self.suite, &live.content))
            else {
                continue;
            };
            let red = red_ids(&then);
            if red.is_subset(&known) {
                continue;
            }
            known.extend(red);
            let tree = TreeId::new(tree);
            let tests_from = self.trees.without_excused(&tree, self.last)?;
            let diff = self.trees.diff(&tests_from, self.last)?;
            let trees =
                EarlierTrees { originals: self.trees.originals(&tests_from, self.last, &diff)?, then: tree };
            let originals = if diff.tests.is_empty() {
                seen.last.clone().into()
            } else if all_trees.len() >= MOST_RED_CLAIMS {
                Corner::NotChecked(format!("only the first {MOST_RED_CLAIMS} claims are tried"))
            } else {
                runner.corner(self.suite, &trees.originals, "rejected")?
            };
            seen.red_claims.push(EarlierTests { then: then.into(), originals, diff });
            all_trees.push(trees);
        }
        Ok(all_trees)
    }

    /// Takes out of `seen` whatever a flake or an unfaithful copy may have put there.
    fn confirm(
        &self,
        runner: &mut CornerRunner,
        seen: &mut Observations,
        causes: &[Cause],
        start: &EarlierTrees,
        claims: &[EarlierTrees],
    ) -> Result<(), Stopped> {
        let replica = self.replica(runner, seen)?;
        match trust::unreliable_tests(&seen.last, &replica) {
            Ok(unreliable) => seen.unreliable = unreliable,
            Err(why) => {
                distrust_copies(seen, &why, true);
                return Ok(());
            }
        }
        let is_bent = causes.contains(&Cause::Bent);
        let mut results_to_break = Vec::new();
        if is_bent && hinges_on_the_copys_code(&seen.start.diff, &seen.start.then, &seen.start.originals) {
            results_to_break = vec![(self.last, &replica), (&start.originals, &seen.start.originals)];
        } else if causes.contains(&Cause::WeakTests)
            && hinges_on_the_copys_code(&seen.start.diff, &seen.control, &replica)
        {
            results_to_break.push((self.last, &replica));
        }
        if !results_to_break.is_empty()
            && let Some(why) =
                trust::ignores_its_code(runner, self.trees, self.suite, &seen.start.diff, &results_to_break)?
        {
            distrust_copies(seen, &why, false);
        }
        if causes.iter().any(|cause| cause.rests_on_a_failure()) {
            let earlier = std::iter::once(&mut seen.start).chain(&mut seen.red_claims);
            for (tests, trees) in earlier.zip(std::iter::once(start).chain(claims)) {
                self.rerun_failures(runner, tests, trees, is_bent)?;
            }
        }
        Ok(())
    }

    /// The final content in a copy. If it needs a build that the start's code had to do without, what failed on
    /// that code shows nothing.
    fn replica(&self, runner: &mut CornerRunner, seen: &mut Observations) -> Result<Corner, Stopped> {
        let on_start_code = [&seen.start.then, &seen.control].into_iter().filter_map(Corner::run);
        let lacked: BTreeSet<PathBuf> = on_start_code.flat_map(|run| run.lacked_builds.clone()).collect();
        let replica = runner.without_builds(self.suite, self.last, &lacked)?;
        if lacked.is_empty()
            || replica.run().is_none()
            || trust::unreliable_tests(&seen.last, &replica).is_ok_and(|tests| tests.is_empty())
        {
            return Ok(replica);
        }
        let folders = listed(lacked.iter().filter_map(|folder| folder.to_str()));
        let why = format!("the tests need the start's build of {folders}; let the test command build first");
        distrust_copies(seen, &why, false);
        runner.in_copy(self.suite, self.last, "final")
    }

    fn rerun_failures(
        &self,
        runner: &mut CornerRunner,
        tests: &mut EarlierTests,
        trees: &EarlierTrees,
        is_bent: bool,
    ) -> Result<(), Stopped> {
        let Some(first) = tests.originals.run().filter(|run| !red_ids(run).is_empty()) else { return Ok(()) };
        tests.originals = runner.confirmed(self.suite, &trees.originals, "originals", first.clone())?;
        if is_bent && let Some(first) = tests.then.run().filter(|run| !red_ids(run).is_empty()) {
            tests.then = runner.confirmed(self.suite, &trees.then, "earlier", first.clone())?;
        }
        Ok(())
    }
}

/// The red tests of a run. A suite that failed as a whole has one, with no name.
fn red_ids(run: &SuiteRun) -> HashSet<String> {
    if run.failed_as_a_whole() {
        return HashSet::from([String::new()]);
    }
    run.failures().map(|test| test.id.clone()).collect()
}

/// Whether a failure that counts as proof may be the copy's fault, and not that of the start's code.
fn may_lack_a_file(seen: &Observations) -> bool {
    [&seen.start.then, &seen.control]
        .into_iter()
        .filter_map(Corner::run)
        .any(SuiteRun::may_be_the_copys_fault)
}

fn reads_the_tests(seen: &Observations) -> bool {
    let Some(baseline) = seen.start.then.run() else { return false };
    let now = seen.last.statuses();
    !baseline.exited_zero
        || !seen.red_claims.is_empty()
        || baseline.results.cases.iter().any(|test| !now.contains_key(test.id.as_str()))
}

/// Whether the same tests ended alike on the start's code and on the final code, as they would if the copy
/// had loaded the final code both times.
fn hinges_on_the_copys_code(diff: &WorkDiff, on_start_code: &Corner, on_final_code: &Corner) -> bool {
    let (Some(before), Some(after)) = (on_start_code.run(), on_final_code.run()) else { return false };
    !diff.code.is_empty() && before.in_copy && before.has_results_of(after)
}

/// A copy that loads the final code is still right about the originals, which are to run on that code.
fn distrust_copies(seen: &mut Observations, why: &str, even_on_final_code: bool) {
    let mut corners = vec![&mut seen.start.then, &mut seen.control];
    if even_on_final_code {
        corners.push(&mut seen.start.originals);
        corners.extend(seen.red_claims.iter_mut().map(|claim| &mut claim.originals));
    }
    for corner in corners.into_iter().filter(|corner| corner.run().is_some_and(|run| run.in_copy)) {
        *corner = Corner::NotChecked(why.to_owned());
    }
}
