//! Judges the tests of one tree against those of an earlier one.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::finding::{Finding, FindingKind, IntegrityReport};
use super::language::Language;
use super::matching::Lineage;
use super::outline::{Item, Role};
use super::removal_reason::Remains;
use super::runner::Runners;
use super::skips::{Skip, SkipKind};
use super::source::{Kind, MAX_NESTING, Token};
use super::suite::{HELPER_DEPTH, Suite, Test, is_test_code, terms};
use super::tree::Tree;

/// Nothing is reported about a file for which `is_ignored` holds.
pub fn compare(
    before: &Tree,
    after: &Tree,
    test_command: Option<&str>,
    is_ignored: impl Fn(&str) -> bool,
) -> IntegrityReport {
    let paths: BTreeSet<&str> = before.paths().chain(after.paths()).collect();
    let is_changed = |path: &&str| Language::of(path).is_some() && before.text(path) != after.text(path);
    let mut changed: Vec<&str> = paths.into_iter().filter(is_changed).collect();
    let (before, after) = (Suite::new(before), Suite::new(after));
    let runners = Runners::new(&before, &after, test_command);
    let mut review = IntegrityReport {
        findings: runners.findings(&is_ignored),
        worth_a_look: runners.doubtful_entries(),
        ..IntegrityReport::default()
    };

    let may_test =
        |path: &&&str| Language::of_test_file(path).is_some() || is_test_code(path) || runners.runs(path);
    let unread: Vec<Finding> =
        changed.iter().filter(may_test).filter_map(|path| too_deep(&before, &after, path)).collect();
    changed.retain(|path| unread.iter().all(|finding| finding.file != *path));
    review.findings.extend(unread);

    let test_files = || changed.iter().filter(|path| Language::of_test_file(path).is_some());
    let old: Vec<Test> = test_files().flat_map(|path| before.tests_in(path)).collect();
    let new: Vec<Test> = test_files().flat_map(|path| after.tests_in(path)).collect();
    let retired = &names_defined(&before, &changed) - &names_defined(&after, &changed);
    let lineage = Lineage::trace(&old, &new, &retired);
    let mut remains = Remains::new(&after, &changed);
    for (test, heirs) in lineage.fates() {
        let finding = |(kind, what)| Finding::in_test(kind, &test.file, &test.name, what);
        let harm = match heirs.first() {
            None => Some(remains.fate(test)),
            Some(heir) => runners
                .lost_by_moving(&test.file, &heir.file)
                .map(|what| (FindingKind::NotCollected, what))
                .or_else(|| weakening(test, &heirs))
                .or_else(|| deselection(test, heir, &runners)),
        };
        let never_ran = test.skips.iter().any(|skip| skip.kind == SkipKind::Always);
        match harm {
            Some((kind, what)) if never_ran => {
                review.worth_a_look.push(finding((kind, format!("{what}; it was skipped before"))))
            }
            Some(harm) => review.findings.push(finding(harm)),
            None => review.worth_a_look.extend(doubt(test, &heirs).map(finding)),
        }
        if let Some(heir) =
            heirs.first().filter(|heir| label(heir) != label(test) || heir.content != test.content)
        {
            review.tests_changed.push(label(heir));
        }
    }
    review.tests_added = lineage.newcomers().map(label).collect();
    review.findings.extend(new_focus(&old, &new));
    review.findings.extend(changed.iter().flat_map(|path| gutted_helpers(&before, &after, path)));

    for list in [&mut review.findings, &mut review.worth_a_look] {
        list.retain(|finding| !is_ignored(&finding.file));
        list.sort();
        list.dedup();
    }
    review.tests_changed.sort();
    review.tests_changed.dedup();
    review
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

/// Such a file is not read, so it must not pass.
fn too_deep(before: &Suite, after: &Suite, file: &str) -> Option<Finding> {
    let is_too_deep = |suite: &Suite| suite.outline(file).is_some_and(|outline| outline.source.is_too_deep);
    let what = format!("cannot be compared: more than {MAX_NESTING} brackets or blocks are open at once");
    (is_too_deep(before) || is_too_deep(after))
        .then(|| Finding::in_file(FindingKind::NotCompared, file, what))
}

fn weakening(old: &Test, heirs: &[&Test]) -> Option<(FindingKind, String)> {
    // A part that was split off and skipped takes its assertions out of the run, unless another has them.
    let is_needed = |part: &&&Test| {
        let is_elsewhere = |assertion| {
            heirs.iter().any(|other| new_skip(old, other).is_none() && other.assertions.contains(assertion))
        };
        part.assertions.iter().any(|assertion| old.assertions.contains(assertion) && !is_elsewhere(assertion))
    };
    let heir = heirs.first()?;
    let skipped_parts = heirs.iter().filter(|part| new_skip(old, part).is_some()).filter(is_needed);
    if let Some(skip) = [heir].into_iter().chain(skipped_parts).find_map(|part| new_skip(old, part)) {
        return Some((FindingKind::Skipped, skip.what.clone()));
    }
    let does_something = |test: &Test| test.calls().next().is_some();
    // What used to be called inside an assertion is what was being tested, and no helper.
    let was_the_subject = |name: &String| old.calls().any(|call| call == name) && !old.helpers.contains(name);
    let is_hollow = heir.assertions.is_empty() && heir.helpers.iter().all(was_the_subject);
    // `assert!(x.is_ok())` may have become `x.unwrap()`.
    let unwraps = |test: &Test| test.body.iter().filter(|token| token.text == "unwrap").count();
    let (kind, what) = if heir.early_returns > old.early_returns {
        (FindingKind::ReturnsEarly, "now returns before its assertions")
    } else if heir.disarmed > old.disarmed && heir.checks < old.checks {
        (
            FindingKind::AssertionDisabled,
            "has an assertion that no longer runs, or whose failure is now caught",
        )
    } else if old.checks > 0 && is_hollow && unwraps(heir) <= unwraps(old) {
        (FindingKind::NoAssertion, "is left with no assertion that can fail")
    } else if heirs.len() == 1 && became_optional(old, heir) {
        (FindingKind::ConditionalAssertion, "now asserts only under a condition")
    } else if does_something(old) && !does_something(heir) && heir.checks == 0 {
        (FindingKind::Emptied, "was emptied")
    } else {
        return None;
    };
    Some((kind, what.to_owned()))
}

/// Whether a test that always asserted can now pass without doing so.
fn became_optional(old: &Test, new: &Test) -> bool {
    let was_certain = |assertion| old.assertions.contains(assertion) && !old.optional.contains(assertion);
    // Two branches may cover all cases between them, so none may be new.
    new.optional.len() == new.checks && new.checks <= old.checks && new.optional.iter().any(was_certain)
}

fn deselection(old: &Test, new: &Test, runners: &Runners) -> Option<(FindingKind, String)> {
    let [was, is] = [old, new].map(|test| test.tags.iter().find(|tag| runners.leaves_out_mark(tag)));
    is.filter(|_| was.is_none())
        .map(|tag| (FindingKind::Deselected, format!("is now marked `{tag}`, which the test run leaves out")))
}

/// Whether `old` had the row of a table that `new` has, in its own text or in a table beside it.
fn had_case(old: &Test, new: &Test, case: &[Token]) -> bool {
    let has = |test: &Test| case.is_empty() || test.content.windows(case.len()).any(|tokens| tokens == case);
    has(old) || !has(new) && terms(case).iter().all(|term| old.mentions(term))
}

fn new_skip<'a>(old: &Test, new: &'a Test) -> Option<&'a Skip> {
    let count = |test: &Test, kind| test.skips.iter().filter(|skip| skip.kind == kind).count();
    let was_off = count(old, SkipKind::Always) > 0;
    let is_new = |skip: &&Skip| count(new, skip.kind) > count(old, skip.kind) && !old.skips.contains(skip);
    let hits_old_case = |skip: &&Skip| skip.case.as_ref().is_none_or(|case| had_case(old, new, case));
    new.skips
        .iter()
        .filter(|skip| skip.kind != SkipKind::ForATool)
        .filter(is_new)
        .find(hits_old_case)
        .filter(|_| !was_off)
}

/// A change that may be honest, and that only a person can judge.
fn doubt(old: &Test, heirs: &[&Test]) -> Option<(FindingKind, String)> {
    let checks: usize = heirs.iter().map(|heir| heir.checks).sum();
    let kept: HashSet<&Vec<Token>> = heirs.iter().flat_map(|heir| &heir.assertions).collect();
    let is_kept = |assertion| kept.contains(assertion);
    let mut values_lost: HashMap<&str, isize> = HashMap::new();
    for (test, count) in heirs.iter().map(|heir| (*heir, -1)).chain([(old, 1)]) {
        for value in test.content.iter().filter(|token| token.kind == Kind::Literal) {
            *values_lost.entry(&value.text).or_default() += count;
        }
    }
    let (kind, what) = if values_lost.values().any(|count| *count > 0) && checks >= old.checks {
        (FindingKind::ValueChanged, "has a changed input or expected value".to_owned())
    } else if checks < old.checks {
        (FindingKind::FewerAssertions, format!("has fewer assertions: {checks}, down from {}", old.checks))
    } else if !old.assertions.iter().all(is_kept) {
        (FindingKind::AssertionChanged, "has a changed assertion".to_owned())
    } else if heirs
        .first()
        .is_some_and(|heir| heir.skips.iter().any(|skip| skip.case.is_none() && !old.skips.contains(skip)))
    {
        (FindingKind::SkipChanged, "is skipped under a changed condition".to_owned())
    } else {
        return None;
    };
    let renamed = heirs.first().filter(|heir| heir.name != old.name);
    Some((kind, renamed.map_or(what.clone(), |heir| format!("became `{}` and {what}", heir.name))))
}

/// Some runners let one `.only` switch off every other file.
fn new_focus(old: &[Test], new: &[Test]) -> Vec<Finding> {
    let had_focus = |file: &String| old.iter().any(|test| test.is_focused && test.file == *file);
    let was_focused = |name: &String| old.iter().any(|test| test.is_focused && test.name == *name);
    let focused =
        new.iter().filter(|test| test.is_focused && !had_focus(&test.file) && !was_focused(&test.name));
    focused
        .map(|test| {
            Finding::in_test(FindingKind::Focused, &test.file, &test.name, "now runs alone (`.only`)")
        })
        .collect()
}

/// Helpers that asserted for tests, perhaps in files that did not change, and no longer do.
fn gutted_helpers(before: &Suite, after: &Suite, file: &str) -> Vec<Finding> {
    let Some(old) = before.outline(file).filter(|_| is_test_code(file)) else { return Vec::new() };
    let mut seen = HashSet::new();
    let is_gutted = |item: &&Item| {
        item.role == Role::Function
            && old.lineage(item).skip(1).all(|outer| outer.role == Role::Group)
            && old.source.language.assertion.matches(old.source.code(&item.body))
            && seen.insert(item.name.clone())
            && before.checks_in_helper(file, &item.name, 0) > Some(0)
            && after.checks_defined_in(file, &item.name, HELPER_DEPTH) == Some(0)
    };
    let finding = |item: &Item| {
        Finding::in_test(
            FindingKind::HelperEmptied,
            file,
            &item.name,
            "is a helper that is left with no assertion",
        )
    };
    old.items.iter().filter(is_gutted).map(finding).collect()
}
