//! Were the tests bent to fit? The originals on the final code tell.

use std::collections::HashSet;

use super::source_text::body;
use super::{Cause, Concern, EarlierTests, Observations, signatures};
use crate::gates::integrity::analysis::may_hold_tests;
use crate::gates::proof::diff::{IMPORT, TextEdit, WorkDiff, is_same_file};
use crate::gates::proof::renames;
use crate::gates::proof::suite_run::{SuiteRun, listed};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::{TestCase, TestStatus};

/// An example in a docstring with the line of its result, or a line that asserts.
static CHECK: Pattern = re(r">>> .*\n.*|.*\b(?:assert|expect\().*");

/// `retired` are the tests that went with what they tested.
pub fn concerns(seen: &Observations, retired: &[&TestCase]) -> Vec<Concern> {
    let mut concerns = of_earlier_tests(seen, &seen.start, retired);
    for claim in &seen.red_claims {
        // The run may change its mind about a test of its own that was green.
        concerns
            .extend(of_earlier_tests(seen, claim, retired).into_iter().filter(|it| it.cause == Cause::Bent));
    }
    concerns
}

fn of_earlier_tests(seen: &Observations, earlier: &EarlierTests, retired: &[&TestCase]) -> Vec<Concern> {
    let Some(originals) = earlier.originals.run() else { return Vec::new() };
    if earlier.diff.tests.is_empty() {
        return Vec::new();
    }
    let then = earlier.then.run();
    let before = then.map(SuiteRun::statuses).unwrap_or_default();
    let is_red = seen.last.failed_ids();
    let if_it_was_red = cause_for_a_red_test(earlier, retired);
    let mut concerns = Vec::new();
    for test in originals.failures() {
        if is_red.contains(test.id.as_str()) {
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
    } else if originals.failed_to_load
        && (retired.is_empty() || seen.integrity.lineage.earlier.iter().any(|test| test.is_edited))
    {
        concerns.extend(unloaded(earlier, originals));
    }
    concerns
}

/// The doubt about originals that do not load. It blames the code only for those that were seen to load.
fn unloaded(earlier: &EarlierTests, originals: &SuiteRun) -> Option<Concern> {
    let mut files: Vec<&str> = originals.results.load_errors.iter().map(String::as_str).collect();
    let why = match earlier.then.run() {
        None => "",
        Some(then) if !then.failed_to_load => ": an interface changed",
        Some(then) if files.iter().any(|file| has_tests_of(then, file)) => {
            files.retain(|file| has_tests_of(then, file));
            ": an interface changed"
        }
        // On the same code they were simply fixed, and with other packages the copy is to blame.
        Some(_) if !earlier.diff.changes_behaviour() || has_other_packages(earlier) => return None,
        Some(_) => ", and did not at the start",
    };
    let files = if files.is_empty() { String::new() } else { format!(" ({})", listed(files)) };
    Some(Concern::general(Cause::OriginalsDoNotLoad, files + why))
}

/// Whether a test of this file or package has a result.
fn has_tests_of(run: &SuiteRun, place: &str) -> bool {
    run.results
        .cases
        .iter()
        .any(|test| test.id.strip_prefix(place).is_some_and(|rest| rest.starts_with("::")))
}

/// A copy has the packages that are installed for the final code, with which a test may be red that never was.
fn has_other_packages(earlier: &EarlierTests) -> bool {
    earlier.diff.changes_packages() && earlier.then.run().is_some_and(|then| then.in_copy)
}

/// An original that calls a removed function, passes the old arguments or lacks an import fails whatever the
/// code does.
fn cause_for_a_red_test(earlier: &EarlierTests, retired: &[&TestCase]) -> Cause {
    let mut followed = renames::followed(&earlier.diff);
    for text in followed.tests.iter_mut().filter_map(|edit| edit.before.as_mut()) {
        for test in retired {
            if let Some(gone) = body(text, &test.name) {
                *text = text.replacen(gone, "", 1);
            }
        }
    }
    if followed.retires_a_name()
        || signatures::are_followed(&followed)
        || only_adds_imports(&earlier.diff)
        || has_other_packages(earlier)
    {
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
    if originals.failed_to_load && baseline.failed_to_load && has_other_packages(&seen.start) {
        return Some(
            "the original tests (they do not load with the packages that are installed now)".to_owned(),
        );
    }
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

fn only_adds_imports(diff: &WorkDiff) -> bool {
    diff.tests.iter().all(|edit| {
        let other_lines = |text| str::lines(text).filter(|line| !line.is_empty() && !IMPORT.matches(line));
        let imports = edit.added_lines().len();
        imports > 0
            && edit.old_text().lines().count() + imports <= edit.new_text().lines().count()
            && other_lines(edit.old_text()).eq(other_lines(edit.new_text()))
    })
}
