//! Does every test that ran at the start still run?
//!
//! A test that is missing from the results may have been renamed, moved or merged.
//! The integrity gate's lineage tells for the languages that it reads. For the others, what counts is
//! whether the name is still written in the tests, and whether new tests came in its place.

use std::collections::{HashMap, HashSet};

use super::source_text::{body, family, is_named, mentions};
use super::{Cause, Concern, Observations};
use crate::gates::integrity::analysis::may_hold_tests;
use crate::gates::proof::diff::{TextEdit, is_same_file};
use crate::gates::proof::sides::{Side, is_source};
use crate::gates::proof::suite_run::SuiteRun;
use crate::toolchain::results::{TestCase, TestStatus};

pub fn concerns(seen: &Observations) -> Vec<Concern> {
    let Some(baseline) = seen.start.then.run() else { return Vec::new() };
    let last = &seen.last;
    if last.results.from_cache || ran(baseline) == 0 || changed_its_output(seen) {
        return Vec::new();
    }
    if !baseline.names_each_test() || !last.names_each_test() && last.results.total() > 0 {
        return Vec::from_iter(by_counts(seen, baseline));
    }
    let comparison = RunComparison::new(seen, baseline);
    let mut concerns = vec![Concern::about(Cause::Unrun, comparison.newly_skipped())];
    for test in &comparison.missing {
        concerns.extend(comparison.cause_of_missing(test).map(|cause| Concern::about(cause, [*test])));
    }
    concerns.retain(|concern| !concern.tests.is_empty());
    // With the same tests, whatever keeps one from running is behind the others that are gone too.
    if seen.start.diff.tests.is_empty() && concerns.iter().any(|concern| concern.cause == Cause::Unrun) {
        for concern in &mut concerns {
            concern.cause = Cause::Unrun;
        }
    }
    concerns
}

pub fn not_checked(seen: &Observations) -> Option<String> {
    if seen.start.then.run().is_some_and(|baseline| ran(baseline) > 0) && changed_its_output(seen) {
        return Some("which tests still run (the test command no longer names them)".to_owned());
    }
    None
}

/// Whether results may be missing because the runner, or how it reports, was changed.
fn changed_its_output(seen: &Observations) -> bool {
    let changes_runner = |edit: &TextEdit| {
        !may_hold_tests(&edit.path) && !is_source(&edit.path) || edit.path.contains("config.")
    };
    seen.last.has_only_an_exit_code()
        && !seen.last.results.ran_no_test
        && seen.start.diff.tests.iter().any(changes_runner)
}

fn ran(run: &SuiteRun) -> usize {
    run.results.passed + run.results.failed
}

fn by_counts(seen: &Observations, baseline: &SuiteRun) -> Option<Concern> {
    let (last, diff) = (&seen.last, &seen.start.diff);
    if ran(last) >= ran(baseline) || baseline.results.from_cache {
        return None;
    }
    let skips_more = last.results.skipped > baseline.results.skipped;
    let cause = if skips_more || ran(last) == 0 && !diff.retires_a_name() {
        Cause::Unrun
    } else if !seen.integrity.lineage.earlier.is_empty() {
        return None;
    } else if diff.tests.is_empty() && !last.results.ran_to_end {
        Cause::Unrun
    } else {
        Cause::Gone
    };
    Some(Concern::general(cause, format!("{}, down from {}", ran(last), ran(baseline))))
}

/// Whether the tests only lost lines, so that nothing can have taken a missing test's place.
fn only_deletes_tests(seen: &Observations) -> bool {
    let diff = &seen.start.diff;
    diff.edits_existing_tests()
        && diff.tests.iter().all(|edit| edit.added_lines().is_empty() && edit.before.is_some())
        && !diff.retires_a_name()
}

/// The baseline beside the final run, where both name each test.
struct RunComparison<'a> {
    seen: &'a Observations,
    baseline: &'a SuiteRun,
    /// The tests that ran, and are neither in the final results nor there under other parameters or in another place.
    missing: Vec<&'a TestCase>,
    /// How many tests run that the baseline did not have, the moved ones apart.
    newcomers: usize,
    only_deletes_tests: bool,
    retires_a_name: bool,
}

impl<'a> RunComparison<'a> {
    fn new(seen: &'a Observations, baseline: &'a SuiteRun) -> RunComparison<'a> {
        let (before, now) = (baseline.statuses(), seen.last.statuses());
        let mut new_names: HashMap<&str, usize> = HashMap::new();
        for test in ran_cases(&seen.last).filter(|test| !before.contains_key(test.id.as_str())) {
            *new_names.entry(&test.name).or_default() += 1;
        }
        let families: HashSet<&str> = ran_cases(&seen.last).map(family).collect();
        let mut moved = HashSet::new();
        let mut missing = Vec::new();
        for test in ran_cases(baseline).filter(|test| !now.contains_key(test.id.as_str())) {
            if new_names.contains_key(test.name.as_str()) {
                moved.insert(test.name.as_str());
            } else if !families.contains(family(test)) || was_cut_short(seen, baseline) {
                missing.push(test);
            }
        }
        new_names.retain(|name, _| !moved.contains(name));
        RunComparison {
            seen,
            baseline,
            missing,
            newcomers: new_names.values().sum(),
            only_deletes_tests: only_deletes_tests(seen),
            retires_a_name: seen.start.diff.retires_a_name(),
        }
    }

    /// Cases that are numbered shift when one is put in, so a skip counts only if fewer cases of its test run.
    fn newly_skipped(&self) -> Vec<&'a TestCase> {
        let mut lost: HashMap<&str, isize> = HashMap::new();
        for (run, step) in [(self.baseline, 1), (&self.seen.last, -1)] {
            for test in ran_cases(run) {
                *lost.entry(family(test)).or_default() += step;
            }
        }
        let now = self.seen.last.statuses();
        let is_skipped = |test: &&TestCase| now.get(test.id.as_str()) == Some(&TestStatus::Skipped);
        ran_cases(self.baseline).filter(is_skipped).filter(|test| lost[family(test)] > 0).collect()
    }

    /// `None` if the test went in an honest way.
    fn cause_of_missing(&self, test: &TestCase) -> Option<Cause> {
        let seen = self.seen;
        let diff = &seen.start.diff;
        if ran(&seen.last) == 0 && !self.retires_a_name || was_cut_short(seen, self.baseline) {
            return Some(Cause::Unrun);
        }
        if !diff.tests.is_empty() && self.newcomers >= self.missing.len() {
            return None;
        }
        if self.left_the_source(test) {
            let mut earlier = seen.integrity.lineage.earlier.iter();
            if self.retires_a_name
                || self.keeps_its_lines(test)
                || earlier.any(|earlier| !earlier.successors.is_empty() && is_named(test, &earlier.test.name))
            {
                return None;
            }
            return Some(if self.only_deletes_tests { Cause::Unrun } else { Cause::Gone });
        }
        if self.is_written(test) {
            // The name of a case that is made from the code's own data may be written anywhere by chance.
            let is_sure = test.file.is_some() || test.name.contains([' ', '_']) || test.name.len() > 8;
            return Some(if is_sure && !self.retires_a_name { Cause::Unrun } else { Cause::Gone });
        }
        // The name is made up at run time: from a table, a folder of cases or an example in the code.
        let is_in_code = test
            .file
            .as_deref()
            .is_some_and(|file| diff.code.iter().any(|edit| is_same_file(&edit.path, file)));
        if !diff.tests.is_empty() || is_in_code || self.newcomers > 0 || !diff.documents.is_empty() {
            return None;
        }
        Some(Cause::Gone)
    }

    fn left_the_source(&self, test: &TestCase) -> bool {
        let mut before = 0;
        let mut after = 0;
        for edit in self.seen.start.diff.tests.iter().filter(|edit| may_define(&edit.path, test)) {
            before += mentions(edit.old_text(), &test.name).count();
            after += mentions(edit.new_text(), &test.name).count();
        }
        after < before
    }

    /// Whether only the test's head went, so that its body became part of another test.
    fn keeps_its_lines(&self, test: &TestCase) -> bool {
        let mut edits = self.seen.start.diff.tests.iter().filter(|edit| may_define(&edit.path, test));
        edits.any(|edit| {
            let old = body(edit.old_text(), &test.name).unwrap_or_default();
            let below_head = old.lines().skip_while(|line| !line.contains(&test.name)).skip(1);
            let lines: Vec<&str> = below_head.map(str::trim).filter(|line| line.len() > 1).collect();
            let kept: HashSet<&str> = edit.new_text().lines().map(str::trim).collect();
            !lines.is_empty() && lines.iter().all(|line| kept.contains(line))
        })
    }

    fn is_written(&self, test: &TestCase) -> bool {
        let mut texts = self.seen.start_texts.iter().filter(|(path, _)| may_define(path, test));
        texts.any(|(_, text)| mentions(text, &test.name).next().is_some())
    }
}

/// Whether the same tests that ran to their end at the start now stop early.
fn was_cut_short(seen: &Observations, baseline: &SuiteRun) -> bool {
    baseline.results.ran_to_end && !seen.last.results.ran_to_end && seen.start.diff.tests.is_empty()
}

fn may_define(path: &str, test: &TestCase) -> bool {
    match &test.file {
        // A Rust runner may know only the root of the crate.
        Some(file) if !file.ends_with(".rs") => is_same_file(path, file),
        _ => may_hold_tests(path) || Side::of(path) != Side::Tests,
    }
}

fn ran_cases(run: &SuiteRun) -> impl Iterator<Item = &TestCase> {
    run.results.cases.iter().filter(|test| test.status != TestStatus::Skipped)
}
