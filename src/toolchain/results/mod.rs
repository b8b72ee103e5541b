//! Which tests a command ran, and how each of them ended.
//!
//! [`Reporting`] surrounds one run of a test command. Before it, each runner asks for what makes it
//! name every test; after it, each reads its own part of what the run left. `tap`, `junit` and
//! `records` read the formats that several runners share. Only `reporting` touches the disk.

pub mod finished_run;
pub mod junit;
pub mod records;
mod reporting;
pub mod request;
pub mod tap;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub use self::reporting::Reporting;

/// A test that is expected to fail, and does, counts as skipped: it shows nothing about the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCase {
    /// The id is unique in its suite, and the same in every run and in every copy of the project.
    pub id: String,
    /// The test's own name as the source has it, without parameters.
    pub name: String,
    /// The path from the folder in which the command ran, with `/` between its parts.
    pub file: Option<String>,
    pub status: TestStatus,
}

/// How much a run told about its tests, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// There are no cases, and the counts are 0.
    #[default]
    ExitCodeOnly,
    /// Each failure that the runner named is a case. A test that is not among the cases may have run.
    FailuresAndCounts,
    EachTest,
}

/// What one run of a test command showed. The command may have started several runners.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteResults {
    pub detail: Detail,
    pub cases: Vec<TestCase>,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// This is false after a stop at the first failure, a crash, an early exit or a load error, and
    /// when the command failed although no test did.
    pub ran_to_end: bool,
    /// The files or packages that did not compile, import or collect.
    pub load_errors: Vec<String>,
    /// A build tool reused an earlier result, so tests that passed then may be missing from the cases.
    pub from_cache: bool,
    /// The command says that it had nothing to run.
    pub ran_no_test: bool,
}

impl TestCase {
    /// A test whose id is its title, after its file if that is known.
    pub fn new(file: Option<String>, title: &str, name: &str, status: TestStatus) -> TestCase {
        let id = match &file {
            Some(file) => format!("{file}::{title}"),
            None => title.to_owned(),
        };
        TestCase { id, name: name.to_owned(), file, status }
    }
}

impl SuiteResults {
    /// The results of a runner that named every test.
    pub fn of_cases(cases: Vec<TestCase>, ran_to_end: bool) -> SuiteResults {
        SuiteResults {
            detail: Detail::EachTest,
            passed: count(&cases, TestStatus::Passed),
            failed: count(&cases, TestStatus::Failed),
            skipped: count(&cases, TestStatus::Skipped),
            cases,
            ran_to_end,
            ..SuiteResults::default()
        }
    }

    /// The results of a runner that named some tests and counted all. If the two agree, it named all.
    pub fn of_counts(cases: Vec<TestCase>, passed: usize, failed: usize, skipped: usize) -> SuiteResults {
        let named = SuiteResults::of_cases(cases, true);
        if (named.passed, named.failed, named.skipped) == (passed, failed, skipped) {
            return named;
        }
        SuiteResults { detail: Detail::FailuresAndCounts, passed, failed, skipped, ..named }
    }

    /// The results of several runners as one, with the detail of the one that told least.
    pub fn combined(parts: Vec<SuiteResults>) -> SuiteResults {
        let mut whole = SuiteResults {
            detail: parts.iter().map(|part| part.detail).min().unwrap_or_default(),
            ran_to_end: parts.iter().all(|part| part.ran_to_end && part.load_errors.is_empty()),
            from_cache: parts.iter().any(|part| part.from_cache),
            ..SuiteResults::default()
        };
        for part in parts {
            whole.passed = whole.passed.saturating_add(part.passed);
            whole.failed = whole.failed.saturating_add(part.failed);
            whole.skipped = whole.skipped.saturating_add(part.skipped);
            whole.cases.extend(part.cases);
            whole.load_errors.extend(part.load_errors);
        }
        whole.load_errors.sort();
        whole.load_errors.dedup();
        whole
    }

    pub fn total(&self) -> usize {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }
}

fn count(cases: &[TestCase], status: TestStatus) -> usize {
    cases.iter().filter(|case| case.status == status).count()
}

/// One case for each id, for a runner that reports a test in steps. A failed step fails the test.
pub fn merge_steps(steps: Vec<TestCase>) -> Vec<TestCase> {
    let mut cases: Vec<TestCase> = Vec::new();
    let mut places = HashMap::new();
    for step in steps {
        let place = *places.entry(step.id.clone()).or_insert(cases.len());
        match cases.get_mut(place) {
            None => cases.push(step),
            Some(case) if case.status == TestStatus::Skipped || step.status == TestStatus::Failed => {
                case.status = step.status;
            }
            Some(_) => {}
        }
    }
    cases
}

/// Numbers the tests that share an id, so that only a test of the same name can shift a number.
fn make_ids_unique(cases: &mut [TestCase]) {
    let mut taken: HashSet<String> = HashSet::new();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    for case in cases {
        let plain = case.id.clone();
        while !taken.insert(case.id.clone()) {
            let number = last_numbers.entry(plain.clone()).or_insert(1);
            *number += 1;
            case.id = format!("{plain} #{number}");
        }
    }
}
