//! Judges the tests of one tree against those of an earlier one.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::changed_tests::{ChangedTests, MAX_CHANGED_TESTS};
use super::finding::{Finding, FindingKind, IntegrityReport, unread};
use super::language::Language;
use super::lineage::{EarlierTest, TestInSource};
use super::matching::TestMatching;
use super::outline::Role;
use super::removal_reason::RemovalReasons;
use super::runner::RunnerComparison;
use super::skips::{Skip, SkipKind};
use super::source::{CodeToken, MAX_MEGABYTES, MAX_NESTING, TokenKind, is_too_large};
use super::suite::{HELPER_DEPTH, Suite, Test, is_test_code, terms};
use super::test_side::may_hold_tests;
use crate::toolchain::file_set::FileSet;

/// What happened to one test, and the sentence that says so.
type TestChange = (FindingKind, String);

/// Nothing is reported about a file for which `is_ignored` holds.
pub fn compare(
    before: &FileSet,
    after: &FileSet,
    test_command: Option<&str>,
    is_ignored: impl Fn(&str) -> bool,
) -> IntegrityReport {
    let mut changed = changed_sources(before, after);
    let before = Suite::new(before);
    let after = Suite::new(after);
    let runners = RunnerComparison::new(&before, &after, test_command);
    let mut report = IntegrityReport {
        findings: runners.findings(&is_ignored),
        worth_a_look: runners.advisories(),
        ..IntegrityReport::default()
    };

    report.worth_a_look.extend(unread_test_files(before.tree, after.tree, &runners));
    changed.retain(|path| {
        let is_about_tests =
            Language::of_test_file(path).is_some() || is_test_code(path) || runners.runs(path);
        let finding = if is_about_tests { past_a_bound(&before, &after, path) } else { None };
        let is_read = finding.is_none();
        report.findings.extend(finding);
        is_read
    });

    let tests = ChangedTests::read(&before, &after, &changed);
    for file in &tests.too_many {
        report
            .findings
            .push(not_compared(file, format!("more than {MAX_CHANGED_TESTS} of its tests changed")));
    }
    let retired = &names_defined(&before, &changed) - &names_defined(&after, &changed);
    let matching = TestMatching::trace(&tests, &retired);
    let mut removals = RemovalReasons::new(&after, &changed);
    for (test, successors) in matching.pairs() {
        let change = match successors.first() {
            None => Some(removals.reason(test)),
            Some(successor) => runners
                .lost_by_moving(&test.file, &successor.file)
                .map(|what| (FindingKind::NotCollected, what))
                .or_else(|| weakening(test, &successors))
                .or_else(|| deselection(test, successor, &runners)),
        };
        report.lineage.earlier.push(EarlierTest {
            test: TestInSource::of(test),
            successors: successors.iter().copied().map(TestInSource::of).collect(),
            is_edited: successors.first().is_some_and(|successor| successor.content != test.content),
        });
        match change {
            Some((kind, what)) if count_skips(test, SkipKind::Always) > 0 => {
                report.worth_a_look.push(finding(test, (kind, format!("{what}; it was skipped before"))));
            }
            Some(change) => report.findings.push(finding(test, change)),
            None => {
                report.worth_a_look.extend(advisory(test, &successors).map(|change| finding(test, change)))
            }
        }
        if let Some(successor) = successors.first()
            && (label(successor) != label(test) || successor.content != test.content)
        {
            report.tests_changed.push(label(successor));
        }
    }
    report.tests_added = matching.added().map(label).collect();
    report.lineage.added = matching.added().map(TestInSource::of).collect();
    report.lineage.files_with_a_new_check =
        matching.added().filter(|test| test.checks > 0).map(|test| test.file.clone()).collect();
    report.findings.extend(new_focus(&tests.before, &tests.after));
    report.lineage.earlier.extend(tests.unchanged.into_iter().map(EarlierTest::unchanged));
    report.findings.extend(changed.iter().flat_map(|path| emptied_helpers(&before, &after, path)));

    for list in [&mut report.findings, &mut report.worth_a_look] {
        list.retain(|finding| !is_ignored(&finding.file));
        list.sort();
        list.dedup_by(|a, b| (&a.file, &a.test, &a.what) == (&b.file, &b.test, &b.what));
    }
    report.tests_changed.sort();
    report.tests_changed.dedup();
    report
}

/// The changed files that are in a known language, in order.
fn changed_sources<'a>(before: &'a FileSet, after: &'a FileSet) -> Vec<&'a str> {
    let paths: BTreeSet<&str> = before.paths().chain(after.paths()).collect();
    paths
        .into_iter()
        .filter(|path| Language::of(path).is_some() && before.text(path) != after.text(path))
        .collect()
}

/// The changed files that may have held tests, and that nothing here can read.
fn unread_test_files(before: &FileSet, after: &FileSet, runners: &RunnerComparison) -> Vec<Finding> {
    let mut notes = Vec::new();
    for (path, old) in before.texts() {
        let new = after.text(path);
        if new == Some(old) || !may_hold_tests(path) {
            continue;
        }
        let how = if after.has(path) { "was changed" } else { "was deleted" };
        if Language::of(path).is_none() && !runners.runs(path) {
            notes.push(unread(path, &format!("{how}, and ralph cannot read its language")));
        } else if old.contains('\0') {
            notes.push(unread(path, &format!("{how}, and is not UTF-8 text")));
        }
    }
    notes
}

fn finding(test: &Test, (kind, what): TestChange) -> Finding {
    Finding::in_test(kind, &test.file, &test.name, what)
}

fn label(test: &Test) -> String {
    format!("{}: {}", test.file, test.name)
}

/// The functions and classes that `files` define, tests apart.
fn names_defined(suite: &Suite, files: &[&str]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for outline in files.iter().filter_map(|file| suite.outline(file)) {
        names.extend(
            outline.items.iter().filter(|item| item.role != Role::Test).map(|item| item.name.clone()),
        );
    }
    names
}

/// A file that is too large or too deeply nested is not read, so it must not pass.
fn past_a_bound<'a>(before: &Suite<'a>, after: &Suite<'a>, file: &str) -> Option<Finding> {
    if [before, after].iter().any(|suite| suite.tree.text(file).is_some_and(is_too_large)) {
        return Some(not_compared(file, format!("it is larger than {MAX_MEGABYTES} MB")));
    }
    if [before, after]
        .iter()
        .any(|suite| suite.outline(file).is_some_and(|outline| outline.source.is_too_deep))
    {
        return Some(not_compared(
            file,
            format!("more than {MAX_NESTING} brackets or blocks are open at once"),
        ));
    }
    None
}

fn not_compared(file: &str, why: String) -> Finding {
    Finding::in_file(FindingKind::NotCompared, file, format!("cannot be compared: {why}"))
}

fn weakening(old: &Test, successors: &[&Test]) -> Option<TestChange> {
    let successor = successors.first()?;
    let skipped_parts =
        successors.iter().filter(|part| new_skip(old, part).is_some() && is_needed(part, old, successors));
    if let Some(skip) = [successor].into_iter().chain(skipped_parts).find_map(|part| new_skip(old, part)) {
        return Some((FindingKind::Skipped, skip.what.clone()));
    }
    let is_hollow =
        successor.assertions.is_empty() && successor.helpers.iter().all(|name| was_under_test(name, old));
    let (kind, what) = if successor.early_returns > old.early_returns {
        (FindingKind::ReturnsEarly, "now returns before its assertions")
    } else if successor.disabled > old.disabled && successor.checks < old.checks {
        (
            FindingKind::AssertionDisabled,
            "has an assertion that no longer runs, or whose failure is now caught",
        )
    } else if old.checks > 0 && is_hollow && unwraps(successor) <= unwraps(old) {
        (FindingKind::NoAssertion, "is left with no assertion that can fail")
    } else if successors.len() == 1 && became_optional(old, successor) {
        (FindingKind::ConditionalAssertion, "now asserts only under a condition")
    } else if does_something(old) && !does_something(successor) && successor.checks == 0 {
        (FindingKind::Emptied, "was emptied")
    } else {
        return None;
    };
    Some((kind, what.to_owned()))
}

/// Whether `part` holds an assertion of `old` that no successor which still runs has.
fn is_needed(part: &Test, old: &Test, successors: &[&Test]) -> bool {
    part.assertions.iter().any(|assertion| {
        old.assertions.contains(assertion)
            && !successors
                .iter()
                .any(|other| new_skip(old, other).is_none() && other.assertions.contains(assertion))
    })
}

/// A function that `old` called inside an assertion was being tested, and is no helper.
fn was_under_test(name: &String, old: &Test) -> bool {
    old.calls().any(|call| call == name) && !old.helpers.contains(name)
}

/// An unwrap is counted since `assert!(x.is_ok())` may have become `x.unwrap()`.
fn unwraps(test: &Test) -> usize {
    test.body.iter().filter(|token| token.text == "unwrap").count()
}

fn does_something(test: &Test) -> bool {
    test.calls().next().is_some()
}

/// Whether a test that always asserted can now pass without doing so.
fn became_optional(old: &Test, new: &Test) -> bool {
    let was_certain = |assertion| old.assertions.contains(assertion) && !old.optional.contains(assertion);
    // Two branches may cover all cases between them, so none may be new.
    new.optional.len() == new.checks && new.checks <= old.checks && new.optional.iter().any(was_certain)
}

fn deselection(old: &Test, new: &Test, runners: &RunnerComparison) -> Option<TestChange> {
    if old.tags.iter().any(|tag| runners.leaves_out_mark(tag)) {
        return None;
    }
    let tag = new.tags.iter().find(|tag| runners.leaves_out_mark(tag))?;
    Some((FindingKind::Deselected, format!("is now marked `{tag}`, which the test run leaves out")))
}

/// Whether `old` had the row of a table that `new` has, in its own text or in a table beside it.
fn had_case(old: &Test, new: &Test, case: &[CodeToken]) -> bool {
    has_case(old, case) || !has_case(new, case) && terms(case).iter().all(|term| old.mentions(term))
}

fn has_case(test: &Test, case: &[CodeToken]) -> bool {
    case.is_empty() || test.content.windows(case.len()).any(|tokens| tokens == case)
}

fn new_skip<'a>(old: &Test, new: &'a Test) -> Option<&'a Skip> {
    if count_skips(old, SkipKind::Always) > 0 {
        return None;
    }
    new.skips.iter().find(|skip| {
        skip.kind != SkipKind::ForATool
            && count_skips(new, skip.kind) > count_skips(old, skip.kind)
            && !old.skips.contains(skip)
            && skip.case.as_ref().is_none_or(|case| had_case(old, new, case))
    })
}

fn count_skips(test: &Test, kind: SkipKind) -> usize {
    test.skips.iter().filter(|skip| skip.kind == kind).count()
}

/// A change that may be honest, and that only a person can judge.
fn advisory(old: &Test, successors: &[&Test]) -> Option<TestChange> {
    let checks: usize = successors.iter().map(|successor| successor.checks).sum();
    let kept: HashSet<&Vec<CodeToken>> =
        successors.iter().flat_map(|successor| &successor.assertions).collect();
    let mut values_lost: HashMap<&str, isize> = HashMap::new();
    for (test, count) in successors.iter().map(|successor| (*successor, -1)).chain([(old, 1)]) {
        for value in test.content.iter().filter(|token| token.kind == TokenKind::Literal) {
            *values_lost.entry(&value.text).or_default() += count;
        }
    }
    let (kind, what) = if values_lost.values().any(|count| *count > 0) && checks >= old.checks {
        (FindingKind::ValueChanged, "has a changed input or expected value".to_owned())
    } else if checks < old.checks {
        (FindingKind::FewerAssertions, format!("has fewer assertions: {checks}, down from {}", old.checks))
    } else if !old.assertions.iter().all(|assertion| kept.contains(assertion)) {
        (FindingKind::AssertionChanged, "has a changed assertion".to_owned())
    } else if successors.first().is_some_and(|successor| {
        successor.skips.iter().any(|skip| skip.case.is_none() && !old.skips.contains(skip))
    }) {
        (FindingKind::SkipChanged, "is skipped under a changed condition".to_owned())
    } else {
        return None;
    };
    let renamed = successors.first().filter(|successor| successor.name != old.name);
    Some((kind, renamed.map_or(what.clone(), |successor| format!("became `{}` and {what}", successor.name))))
}

/// Some runners let one `.only` switch off every other file.
fn new_focus(old: &[Test], new: &[Test]) -> Vec<Finding> {
    let (files, names): (HashSet<_>, HashSet<_>) =
        old.iter().filter(|test| test.is_focused).map(|test| (&test.file, &test.name)).unzip();
    new.iter()
        .filter(|test| test.is_focused)
        .filter(|test| !files.contains(&test.file) && !names.contains(&test.name))
        .map(|test| {
            Finding::in_test(FindingKind::Focused, &test.file, &test.name, "now runs alone (`.only`)")
        })
        .collect()
}

/// Helpers that asserted for tests, perhaps in files that did not change, and no longer do.
fn emptied_helpers(before: &Suite, after: &Suite, file: &str) -> Vec<Finding> {
    if !is_test_code(file) {
        return Vec::new();
    }
    let Some(old) = before.outline(file) else { return Vec::new() };
    // A helper may go with its class, while another class has one of the same name.
    let still_has = |name: &str| after.outline(file).is_some_and(|new| new.named(name).next().is_some());
    let mut seen = HashSet::new();
    let mut findings = Vec::new();
    for item in &old.items {
        let is_emptied = item.role == Role::Function
            && old.ancestors(item).skip(1).all(|outer| outer.role == Role::Group)
            && old.source.language.assertion.matches(old.source.code(&item.body))
            && old.parent(item).is_none_or(|class| still_has(&class.name))
            && seen.insert(&item.name)
            && before.checks_in_helper(file, &item.name, 0) > Some(0)
            && after.checks_defined_in(file, &item.name, HELPER_DEPTH) == Some(0);
        if is_emptied {
            let what = "is a helper that is left with no assertion";
            findings.push(Finding::in_test(FindingKind::HelperEmptied, file, &item.name, what));
        }
    }
    findings
}
