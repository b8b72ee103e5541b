//! Were the tests bent to fit? The originals on the final code tell.

use std::collections::HashSet;

use super::source_text::is_named;
use super::{Cause, Concern, EarlierTests, Observations};
use crate::gates::integrity::analysis::may_hold_tests;
use crate::gates::proof::diff::{IMPORT, TextEdit, WorkDiff, is_same_file};
use crate::gates::proof::renames;
use crate::gates::proof::suite_run::{SuiteRun, listed};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::{TestCase, TestStatus};

/// An example in a docstring with the line of its result, or a line that asserts.
static CHECK: Pattern = re(r">>> .*\n.*|.*\b(?:assert|expect\().*");

pub fn concerns(seen: &Observations) -> Vec<Concern> {
    let mut concerns = of_earlier_tests(seen, &seen.start);
    for claim in &seen.red_claims {
        // The run may change its mind about a test of its own that was green.
        concerns.extend(of_earlier_tests(seen, claim).into_iter().filter(|it| it.cause == Cause::Bent));
    }
    concerns
}

fn of_earlier_tests(seen: &Observations, earlier: &EarlierTests) -> Vec<Concern> {
    let Some(originals) = earlier.originals.run() else { return Vec::new() };
    if earlier.diff.tests.is_empty() {
        return Vec::new();
    }
    let then = earlier.then.run();
    let before = then.map(SuiteRun::statuses).unwrap_or_default();
    let is_red = seen.last.failed_ids();
    let if_it_was_red = cause_for_a_red_test(earlier);
    let mut concerns = Vec::new();
    for test in originals.failures() {
        if is_red.contains(test.id.as_str()) || went_with_its_code(seen, test) {
            continue;
        }
        let cause = match before.get(test.id.as_str()) {
            Some(TestStatus::Failed) => if_it_was_red,
            Some(TestStatus::Passed) => Cause::BehaviourChanged,
            None if then.is_some_and(|then| then.exited_zero) => Cause::BehaviourChanged,
            Some(TestStatus::Skipped) | None => Cause::OriginalFails,
        };
        concerns.push(Concern::about(cause, [test]));
    }

    if !seen.last.exited_zero || !earlier.diff.edits_existing_tests() {
        return concerns;
    }
    if originals.failed_as_a_whole() {
        let cause = match then {
            Some(then) if then.exited_zero => Cause::BehaviourChanged,
            Some(then) if then.failed_as_a_whole() && is_one_script(seen) => if_it_was_red,
            _ => Cause::OriginalFails,
        };
        concerns.push(Concern::general(cause, ""));
    } else if originals.failed_to_load && !never_loaded(then, &earlier.diff) && !only_removes_features(seen) {
        let files = listed(originals.results.load_errors.iter().map(String::as_str));
        let detail = if files.is_empty() { files } else { format!(" ({files})") };
        let did_not_load = then.is_some_and(|then| {
            then.failed_to_load
                && originals.results.load_errors.iter().all(|it| then.results.load_errors.contains(it))
        });
        let why = if did_not_load { ", and did not at the start" } else { ": an interface changed" };
        concerns.push(Concern::general(Cause::OriginalsDoNotLoad, detail + why));
    }
    concerns
}

/// An original that calls a removed function, or lacks an import, fails whatever the code does. And a copy has
/// the packages that are installed for the final code, with which a test may be red that never was.
fn cause_for_a_red_test(earlier: &EarlierTests) -> Cause {
    let diff = &earlier.diff;
    let has_other_packages = diff.changes_packages() && earlier.then.run().is_some_and(|then| then.in_copy);
    if renames::followed(diff).retires_a_name() || only_adds_imports(diff) || has_other_packages {
        Cause::OriginalFails
    } else {
        Cause::Bent
    }
}

/// The edit that took a check out of a file of code in which `test` is written, such as a doctest. With no test,
/// the suite is meant, which is written in the code if there is no test side. No original of such a test can be run.
pub fn edit_inside_code<'a>(seen: &'a Observations, test: Option<&TestCase>) -> Option<&'a TextEdit> {
    seen.start.diff.code.iter().find(|edit| {
        let holds_the_test = match test {
            Some(test) if edit.path.ends_with(".rs") && !test.id.contains("(doctest)") => false,
            Some(test) => test.file.as_deref().is_some_and(|file| is_same_file(&edit.path, file)),
            None => !seen.start_texts.iter().any(|(path, _)| may_hold_tests(path)),
        };
        holds_the_test && !checks_in(edit.old_text()).is_subset(&checks_in(edit.new_text()))
    })
}

fn checks_in(text: &str) -> HashSet<String> {
    CHECK.found(text).iter().map(|check| check.split_whitespace().collect()).collect()
}

/// The red tests whose originals have no place on the final code, such as those inside a file that was moved.
pub fn not_checked(seen: &Observations) -> Option<String> {
    let (baseline, originals) = (seen.start.then.run()?, seen.start.originals.run()?);
    if !originals.is_whole() || seen.start.diff.tests.is_empty() {
        return None;
    }
    let tried = originals.statuses();
    let green: HashSet<&str> = seen.last.with_status(TestStatus::Passed).map(|test| &*test.name).collect();
    let untried = baseline.failures().filter(|it| !tried.contains_key(&*it.id) && green.contains(&*it.name));
    let names = listed(untried.map(|test| &*test.id));
    if names.is_empty() {
        None
    } else {
        Some(format!("{names} (the original does not run on the final code)"))
    }
}

/// A runner names its failures, so if it names none, then a linter or a coverage limit failed. A script may
/// name only what passed.
fn is_one_script(seen: &Observations) -> bool {
    seen.last.has_only_an_exit_code()
        || seen.integrity.lineage.earlier.is_empty()
            && seen.last.results.cases.iter().all(|test| test.file.is_none())
}

/// Tests that did not load before either, on the same code, were simply mended.
fn never_loaded(then: Option<&SuiteRun>, diff: &WorkDiff) -> bool {
    then.is_some_and(|then| then.failed_to_load) && !diff.changes_behaviour()
}

fn only_adds_imports(diff: &WorkDiff) -> bool {
    diff.tests.iter().all(|edit| {
        let other_lines = |text| str::lines(text).filter(|line| !line.is_empty() && !IMPORT.matches(line));
        let imports = edit.added_lines().len();
        imports > 0
            && edit.old_text().lines().count() + imports <= edit.new_text().lines().count()
            && other_lines(edit.old_text()).eq(other_lines(edit.new_text()))
    })
}

pub fn went_with_its_code(seen: &Observations, test: &TestCase) -> bool {
    let mut earlier = seen.integrity.lineage.earlier.iter();
    earlier.any(|earlier| earlier.went_with_its_code && is_named(test, &earlier.test.name))
}

fn only_removes_features(seen: &Observations) -> bool {
    let earlier = &seen.integrity.lineage.earlier;
    earlier.iter().any(|test| test.went_with_its_code) && !earlier.iter().any(|test| test.is_edited)
}
