use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::*;
use crate::os::process::{Exit, Job};

fn run(line: &str, folder: &Path) -> (SuiteResults, String) {
    let scratch = tempfile::tempdir().unwrap();
    let reporting = Reporting::prepare(line, folder, scratch.path(), &BTreeMap::new());
    let mut job = Job::shell(&reporting.line, folder, Duration::from_secs(600)).merge_output();
    for (name, value) in &reporting.env {
        job = job.env(name, value);
    }
    let output = job.capture().unwrap();
    let exit_code = if let Exit::Code(code) = output.exit { Some(code) } else { None };
    let output = String::from_utf8_lossy(&output.stdout);
    (reporting.collect(&output, exit_code, None), reporting.readable(&output))
}

#[test]
fn a_script_that_prints_tap_names_each_test() {
    let folder = tempfile::tempdir().unwrap();
    let (results, _) = run("echo 1..2&& echo ok 1 - adds&& echo not ok 2 - divides", folder.path());
    let cases: Vec<_> = results.cases.iter().map(|case| (case.id.as_str(), case.status)).collect();
    assert_eq!(cases, [("adds", TestStatus::Passed), ("divides", TestStatus::Failed)]);
    assert!(results.ran_to_end);
}
