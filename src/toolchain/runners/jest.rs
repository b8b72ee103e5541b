//! Jest, and the tools that wrap it.

use std::mem::take;

use super::shared::{javascript, jest_report};
use crate::toolchain::pattern::re;
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus, merge_steps};
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, Ecosystem, OutputFormat, ResultFormat, TestFileNames, TestRunner, Watcher,
};
use crate::toolchain::test_output::count_of;

pub static RUNNER: TestRunner = TestRunner {
    name: "jest",
    call: Some(&CALL),
    config_files: &[&CONFIG],
    test_file_names: Some(&TEST_FILE_NAMES),
    harmless_options: &["--bail"],
    watchers: &[Watcher {
        programs: &["jest", "react-scripts", "craco", "vue-cli-service"],
        on: &["--watch", "--watchAll", "--watch-all"],
        off: Some("--watch=false --watchAll=false"),
    }],
    output: OutputFormat {
        no_tests: &[Contains("No tests found")],
        successes: &[Starts("✓"), Starts("PASS")],
        failed_tests: &[Starts("● "), Starts("✕ ")],
        headings: &[Contains("● Console")],
        details: &[Where(opens_details)],
        ..OutputFormat::BLANK
    },
    results: ResultFormat {
        request: |request| javascript::request_shim(request, "jest"),
        read,
        ..ResultFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax = CallSyntax {
    command: re(r"(?:^|[ /])(?:jest(?:\.js)?|react-scripts test)(?: |$)"),
    arguments: &javascript::ARGUMENTS,
};

static CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)jest\.config\.\w+$"), format: &javascript::CONFIG_FORMAT };

static TEST_FILE_NAMES: TestFileNames = TestFileNames {
    ecosystem: Ecosystem::JavaScript,
    evidence: None,
    path: re(r"(?:^|/)__tests__/|(?:^|[./])(?:test|spec)\.\w+$"),
};

fn opens_details(line: &str) -> bool {
    line.starts_with("● ") && !line.contains("● Console") && !line.contains("Failed to ")
}

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    jest_report::read(run, "jest", printed_results(run))
}

fn printed_results(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut parts = Vec::new();
    let mut failures = Vec::new();
    let mut load_errors = Vec::new();
    let mut file = None;
    let mut has_run_all_files = true;
    for line in run.output.lines() {
        if let Some(rest) = line.trim_start().strip_prefix("FAIL ") {
            file = rest.split(" (").next().and_then(|path| run.relative(path.trim()));
        } else if line == "  ● Test suite failed to run" {
            load_errors.extend(file.clone());
        } else if let Some(title) = line.strip_prefix("  ● ").filter(|title| *title != "Console") {
            let name = title.rsplit(" › ").next().unwrap_or(title);
            failures.push(TestCase::new(
                file.clone(),
                &title.replace(" › ", " > "),
                name,
                TestStatus::Failed,
            ));
        } else if line.starts_with("Test Suites: ") {
            has_run_all_files = !line.contains(" of ") || line.contains("skipped");
        } else if line.starts_with("Tests:  ") && line.ends_with(" total") {
            // A long run repeats its failures at the end.
            let cases = merge_steps(take(&mut failures));
            let skipped = count_of("skipped", line) + count_of("todo", line);
            let results =
                SuiteResults::of_counts(cases, count_of("passed", line), count_of("failed", line), skipped);
            parts.push(SuiteResults {
                ran_to_end: has_run_all_files,
                load_errors: take(&mut load_errors),
                ..results
            });
        }
    }
    parts
}
