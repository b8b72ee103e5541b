//! Reads the JSON report that Jest and Vitest both write, for which ralph's shim asks them.

use serde::Deserialize;

use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<FileReport>,
    #[serde(default)]
    was_interrupted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileReport {
    name: String,
    status: String,
    assertion_results: Vec<TestReport>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestReport {
    #[serde(default)]
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

/// The results of each run of `runner`. Where its reports cannot be had, `printed` stands in.
pub fn read(run: &FinishedRun, runner: &str, printed: Vec<SuiteResults>) -> Vec<SuiteResults> {
    let files = run.scratch_files.iter().filter(|(name, _)| name.starts_with(&format!("{runner}-")));
    let reports: Vec<Option<JestReport>> = files.map(|(_, text)| serde_json::from_str(text).ok()).collect();
    if reports.is_empty() {
        return printed;
    }
    // Jest writes no report when it bails out.
    if reports.iter().any(Option::is_none) && printed.len() == reports.len() {
        return printed.into_iter().map(|part| SuiteResults { ran_to_end: false, ..part }).collect();
    }
    let mut parts = Vec::new();
    for report in reports {
        match report {
            Some(report) if is_of_another_project(run, &report) => {}
            Some(report) => parts.push(results(run, report)),
            None => parts.push(SuiteResults::of_cases(Vec::new(), false)),
        }
    }
    parts
}

fn is_of_another_project(run: &FinishedRun, report: &JestReport) -> bool {
    !report.test_results.is_empty()
        && report.test_results.iter().all(|file| run.relative(&file.name).is_none())
}

fn results(run: &FinishedRun, mut report: JestReport) -> SuiteResults {
    report.test_results.sort_by(|one, other| one.name.cmp(&other.name));
    let mut cases = Vec::new();
    let mut load_errors = Vec::new();
    for file in report.test_results {
        let path = run.relative(&file.name);
        let has_failed_test = file.assertion_results.iter().any(|test| test.status == "failed");
        if file.status == "failed" && !has_failed_test {
            load_errors.push(path.clone().unwrap_or(file.name));
        }
        for test in file.assertion_results {
            let status = match test.status.as_str() {
                "passed" => TestStatus::Passed,
                "failed" => TestStatus::Failed,
                _ => TestStatus::Skipped,
            };
            let mut titles: Vec<&str> = test.ancestor_titles.iter().map(String::as_str).collect();
            titles.retain(|title| !title.is_empty());
            titles.push(&test.title);
            cases.push(TestCase::new(path.clone(), &titles.join(" > "), &test.title, status));
        }
    }
    SuiteResults { load_errors, ..SuiteResults::of_cases(cases, !report.was_interrupted) }
}
