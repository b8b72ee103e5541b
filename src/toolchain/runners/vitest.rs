//! Vitest.

use std::mem::take;

use super::shared::{javascript, jest_report};
use crate::toolchain::pattern::re;
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus, merge_steps};
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{CallSyntax, ConfigFile, OutputFormat, ResultFormat, TestRunner, Watcher};
use crate::toolchain::test_output::count_of;

pub static RUNNER: TestRunner = TestRunner {
    name: "vitest",
    call: Some(&CALL),
    config_files: &[&CONFIG],
    watchers: &[Watcher {
        programs: &["vitest"],
        on: &["--watch", "-w", "watch", "dev"],
        off: Some("--run"),
    }],
    output: OutputFormat {
        no_tests: &[Contains("No test files found")],
        failed_tests: &[Starts("× "), Where(|line| line.starts_with("FAIL ") && line.contains(" > "))],
        headings: &[Contains("Failed Tests")],
        details: &[Contains("⎯ Failed ")],
        ..OutputFormat::BLANK
    },
    results: ResultFormat {
        request: |request| javascript::request_shim(request, "vitest"),
        read,
        can_print_tap: true,
        ..ResultFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])vitest(?: run)?(?: |$)"), arguments: &javascript::ARGUMENTS };

static CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)(?:vitest|vite)\.config\.\w+$"), format: &javascript::CONFIG_FORMAT };

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut parts = jest_report::read(run, "vitest", printed_results(run));
    // The report calls the tests that a bail kept from running skipped.
    if run.output.contains("--bail") || run.line.contains("--bail") {
        for part in &mut parts {
            part.ran_to_end &= part.failed == 0;
        }
    }
    parts
}

fn printed_results(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut parts = Vec::new();
    let mut failures = Vec::new();
    let mut load_errors = Vec::new();
    for line in run.output.lines() {
        if let Some(rest) = line.strip_prefix(" FAIL  ") {
            if let Some((file, title)) = rest.split_once(" > ") {
                let name = title.rsplit(" > ").next().unwrap_or(title);
                failures.push(TestCase::new(run.relative(file), title, name, TestStatus::Failed));
            } else if let Some((file, _)) = rest.split_once(" [ ") {
                load_errors.push(file.to_owned());
            }
        } else if line.starts_with("      Tests  ") {
            let cases = merge_steps(take(&mut failures));
            let skipped = count_of("skipped", line) + count_of("todo", line);
            let results =
                SuiteResults::of_counts(cases, count_of("passed", line), count_of("failed", line), skipped);
            parts.push(SuiteResults { load_errors: take(&mut load_errors), ..results });
        }
    }
    parts
}
