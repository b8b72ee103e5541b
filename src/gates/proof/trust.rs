//! Finds out whether a copy tells the truth, before anything is held against the work.
//!
//! A copy lies in two ways. It lacks something, so that tests fail there which pass in the project: then it
//! does not reproduce the result on the final content. Or it loads the project's code in place of its own:
//! then breaking its code changes nothing.

use std::collections::BTreeSet;

use super::diff::WorkDiff;
use super::judge::Corner;
use super::runner::CornerRunner;
use super::suite_run::{SuiteRun, TestSuite};
use super::trees::CornerTrees;
use crate::gates::Stopped;
use crate::git::TreeId;
use crate::toolchain::results::TestStatus;

/// The tests that end otherwise in a copy than they did in the project, or why the copy is of no use at all.
pub fn unreliable_tests(live: &SuiteRun, replica: &Corner) -> Result<BTreeSet<String>, String> {
    let replica = match replica {
        Corner::Ran(replica) => replica,
        Corner::NotChecked(why) => return Err(why.clone()),
        Corner::NotNeeded => return Ok(BTreeSet::new()),
    };
    // How far a suite gets before it exits depends on the order of its tests, which may be random.
    if live.exited_early() && replica.exited_early() {
        return Ok(BTreeSet::new());
    }
    let (here, there) = (live.statuses(), replica.statuses());
    let differ = here.keys().chain(there.keys()).filter(|id| here.get(*id) != there.get(*id));
    let differ: BTreeSet<String> = differ.map(|id| (*id).to_owned()).collect();
    let is_cached = live.results.from_cache || live.results.ran_no_test;
    if live.exited_zero == replica.exited_zero && (live.counts() == replica.counts() || is_cached) {
        // Ids that hold a random value differ between any two runs, and tell nothing about the copy.
        let is_in_both = |id: &String| here.contains_key(id.as_str()) && there.contains_key(id.as_str());
        return Ok(differ
            .into_iter()
            .filter(|id| is_cached && !here.contains_key(id.as_str()) || is_in_both(id))
            .collect());
    }
    let passes_in_both = live.with_status(TestStatus::Passed).any(|test| !differ.contains(&test.id));
    if live.names_each_test() && replica.is_whole() && passes_in_both {
        return Ok(differ);
    }
    Err("the tests do not end in a copy of the project as they do here; they may need a build or another file that git does not track".into())
}

/// Why results from a copy may be those of the project's code. `runs` are trees with their results in a copy,
/// and it is enough that one of them changes when its code is broken.
pub fn ignores_its_code(
    runner: &mut CornerRunner,
    trees: &CornerTrees,
    suite: &TestSuite,
    diff: &WorkDiff,
    runs: &[(&TreeId, &Corner)],
) -> Result<Option<String>, Stopped> {
    for (tree, corner) in runs {
        let Some(intact) = corner.run() else { continue };
        let broken = match trees.broken(tree, diff) {
            Ok(Some(broken)) => broken,
            Ok(None) => return Ok(None),
            Err(error) => return Ok(Some(format!("{error:#}"))),
        };
        match runner.in_copy(suite, &broken, "broken-code")? {
            Corner::Ran(run) if run.ends_like(intact) => {}
            Corner::NotChecked(why) => return Ok(Some(why)),
            Corner::Ran(_) | Corner::NotNeeded => return Ok(None),
        }
    }
    Ok(Some("in a copy of the project the tests do not load the copy's code".to_owned()))
}
