//! Reads what ralph's shims record from inside a runner: a file for each run, of one JSON object a line.
//!
//! A line is written as soon as its test ends, so a runner that dies still tells how far it got.

use serde::Deserialize;

use super::finished_run::FinishedRun;
use super::{SuiteResults, TestCase, TestStatus, merge_steps};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum ShimRecord {
    Start {
        runner: String,
        folder: String,
    },
    Test {
        file: String,
        title: String,
        name: String,
        status: TestStatus,
    },
    /// One of several reports about the same test, such as its setup or one of its subtests.
    Step {
        file: String,
        title: String,
        name: String,
        status: TestStatus,
    },
    LoadError {
        file: String,
    },
    End {
        is_complete: bool,
    },
}

/// The results of each run of `runner` that was recorded.
pub fn read(run: &FinishedRun, runner: &str) -> Vec<SuiteResults> {
    let files = run.scratch_files.iter().filter(|(name, _)| name.ends_with(".jsonl"));
    files.filter_map(|(_, text)| read_file(run, runner, text)).collect()
}

fn read_file(run: &FinishedRun, wanted: &str, text: &str) -> Option<SuiteResults> {
    let mut records = text.lines().filter_map(|line| serde_json::from_str(line).ok());
    let ShimRecord::Start { runner, folder } = records.next()? else { return None };
    if runner != wanted {
        return None;
    }
    let mut cases = Vec::new();
    let mut steps = Vec::new();
    let mut load_errors = Vec::new();
    let mut ran_to_end = false;
    for record in records {
        match record {
            ShimRecord::Test { file, title, name, status } => {
                cases.push(TestCase::new(run.relative(&file), &title, &name, status));
            }
            ShimRecord::Step { file, title, name, status } => {
                steps.push(TestCase::new(run.relative(&file), &title, &name, status));
            }
            ShimRecord::LoadError { file } => load_errors.push(run.relative(&file).unwrap_or(file)),
            ShimRecord::End { is_complete } => ran_to_end = is_complete,
            ShimRecord::Start { .. } => {}
        }
    }
    cases.extend(merge_steps(steps));
    // A test in another language may start a runner on a project that it made up.
    if run.relative(&folder).is_none() && cases.iter().all(|case| case.file.is_none()) {
        return None;
    }
    Some(SuiteResults { load_errors, ..SuiteResults::of_cases(cases, ran_to_end) })
}
