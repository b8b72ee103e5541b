//! Can the new tests fail at all? The final tests on the start's code tell.

use std::collections::HashSet;

use super::source_text::is_named;
use super::{Cause, Concern, Observations};
use crate::gates::integrity::analysis::may_hold_tests;
use crate::gates::proof::diff::TextEdit;
use crate::gates::proof::suite_run::{SuiteRun, listed};
use crate::text;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::{TestCase, TestStatus};

static SKIP: Pattern = re(concat!(
    r"\.(?:skip|skipTest|Skipf?|SkipNow|xfail|todo|expectedFailure)\b|#\[ignore|@(?:Disabled|Ignore|skip)\b",
    r"|\bx(?:it|test|describe)\b|\A\s*(?:skip|pending)\b|# (?:SKIP|TODO)\b",
));
static CONDITION: Pattern = re(concat!(
    r"\A\s*(?:\} else )?(?:if|unless)\b|\b(?:skip|pending)\b.* (?:if|unless) | \? ",
    r"|\A\s*(?:except|rescue) .*(?:NotFound|Import|Load)Error\b",
));

/// The final tests that the start did not have under any name.
pub fn added_tests(seen: &Observations) -> Vec<&TestCase> {
    let lineage = &seen.integrity.lineage;
    let earlier: Vec<&SuiteRun> =
        [&seen.start.then, &seen.start.originals].into_iter().filter_map(|corner| corner.run()).collect();
    if !seen.last.names_each_test() || seen.start.diff.tests.is_empty() {
        return Vec::new();
    }
    let known: HashSet<&str> = earlier.iter().flat_map(|run| &run.results.cases).map(|it| &*it.id).collect();
    let mut added: Vec<&TestCase> =
        seen.last.results.cases.iter().filter(|it| !known.contains(&*it.id)).collect();
    if !earlier.iter().any(|run| run.is_whole()) {
        added.retain(|test| lineage.added.iter().any(|new| is_named(test, &new.name)));
        return added;
    }
    let now = seen.last.statuses();
    let gone: HashSet<&str> = known.into_iter().filter(|id| !now.contains_key(id)).collect();
    // As many tests came as went, and no reader of the source says otherwise: they were renamed or moved.
    if added.len() <= gone.len() && lineage.added.is_empty() {
        added.clear();
    }
    added
}

pub fn concern(seen: &Observations, added: &[&TestCase]) -> Option<Concern> {
    let control = seen.control.run()?;
    if !seen.start.diff.changes_behaviour() || control.results.from_cache && !control.names_each_test() {
        return None;
    }
    if !seen.last.names_each_test() {
        let names = listed(seen.integrity.lineage.added.iter().map(|test| test.name.as_str()));
        let detail = if names.is_empty() { names } else { format!(" ({names})") };
        if control.exited_zero && control.counts() == seen.last.counts() && adds_unnamed_tests(seen) {
            return Some(Concern::general(Cause::WeakTests, detail));
        }
        return None;
    }
    let statuses = control.statuses();
    let shows_nothing = |test: &&TestCase| {
        !seen.unreliable.contains(&test.id) && statuses.get(test.id.as_str()) == Some(&test.status)
    };
    // A check that was put into an existing test shows the change as well as a new test does.
    if added.is_empty()
        || cannot_run_here(seen, added)
        || !added.iter().all(shows_nothing)
        || edited_tests_that_fail(seen, added) > 0
    {
        return None;
    }
    Some(Concern::about(Cause::WeakTests, added.iter().copied()))
}

pub fn not_checked(seen: &Observations, added: &[&TestCase]) -> Option<String> {
    if seen.start.diff.changes_behaviour() && cannot_run_here(seen, added) {
        let skipped = added.iter().filter(|test| test.status == TestStatus::Skipped);
        return Some(format!("{} (new, and skipped here)", listed(skipped.map(|test| &*test.id))));
    }
    None
}

/// Whether a new test is skipped only under a condition, so that it may show the change on another machine.
fn cannot_run_here(seen: &Observations, added: &[&TestCase]) -> bool {
    added.iter().any(|test| test.status == TestStatus::Skipped)
        && !seen.start.diff.tests.iter().any(adds_a_plain_skip)
}

fn adds_a_plain_skip(edit: &TextEdit) -> bool {
    let count = |text: &str| {
        let with_the_line_above = text.lines().zip([""].into_iter().chain(text.lines()));
        with_the_line_above
            .filter(|(line, above)| {
                SKIP.matches(line) && !CONDITION.matches(line) && !CONDITION.matches(above)
            })
            .count()
    };
    count(edit.new_text()) > count(edit.old_text())
}

pub fn proved(seen: &Observations, added: &[&TestCase]) -> Vec<String> {
    let Some(control) = seen.control.run() else { return Vec::new() };
    let statuses = control.statuses();
    let mut failing = 0;
    let mut unloaded = 0;
    for test in added.iter().filter(|it| it.status == TestStatus::Passed && !seen.unreliable.contains(&it.id))
    {
        match statuses.get(test.id.as_str()) {
            Some(TestStatus::Failed) => failing += 1,
            // An inline test of a new file is not even there.
            None if control.failed_to_load || control.is_whole() => unloaded += 1,
            _ => {}
        }
    }
    let mut phrases = Vec::new();
    for (count, kind) in
        [(failing + unloaded, "new test"), (edited_tests_that_fail(seen, added), "existing test")]
    {
        if count > 0 {
            let fail = if count == 1 { "fails" } else { "fail" };
            phrases.push(format!("{} {fail} without the change", text::count(count, kind)));
        }
    }
    let was_green = seen.start.then.run().is_some_and(|baseline| baseline.exited_zero);
    if phrases.is_empty() && was_green && !control.exited_zero && seen.unreliable.is_empty() {
        phrases.push("the changed tests fail without the change".to_owned());
    }
    phrases
}

/// How many tests passed at the start and pass now, but fail as they are now written on the start's code.
fn edited_tests_that_fail(seen: &Observations, added: &[&TestCase]) -> usize {
    let (Some(baseline), Some(control)) = (seen.start.then.run(), seen.control.run()) else { return 0 };
    let (before, now) = (baseline.statuses(), seen.last.statuses());
    // A test fails with any of its subtests, and so with a new one.
    let parents: HashSet<&str> =
        added.iter().flat_map(|new| new.id.match_indices('/').map(|(end, _)| &new.id[..end])).collect();
    let passes = |test: &&TestCase| {
        [&before, &now].iter().all(|statuses| statuses.get(test.id.as_str()) == Some(&TestStatus::Passed))
    };
    control
        .failures()
        .filter(passes)
        .filter(|it| !seen.unreliable.contains(&it.id) && !parents.contains(it.id.as_str()))
        .count()
}

fn adds_unnamed_tests(seen: &Observations) -> bool {
    let edits = &seen.start.diff.tests;
    match seen.start.then.run() {
        Some(baseline) if !baseline.has_only_an_exit_code() => {
            baseline.exited_zero && seen.last.results.total() > baseline.results.total()
        }
        _ => {
            !seen.integrity.lineage.added.is_empty()
                || edits.iter().any(|edit| edit.before.is_none() && may_hold_tests(&edit.path))
                    && edits.iter().all(|edit| edit.after.is_some())
                    && seen.integrity.findings.is_empty()
        }
    }
}
