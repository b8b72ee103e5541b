//! Mocha.

use super::shared::javascript;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus};
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, Ecosystem, OutputFormat, ResultFormat, TestFileNames, TestRunner, Watcher,
};
use crate::toolchain::test_output::count_of;

pub static RUNNER: TestRunner = TestRunner {
    name: "mocha",
    call: Some(&CALL),
    config_files: &[&CONFIG],
    test_file_names: Some(&TEST_FILE_NAMES),
    watchers: &[Watcher {
        programs: &["mocha", "_mocha", "ts-mocha"],
        on: &["--watch", "-w"],
        off: Some("--no-watch"),
    }],
    output: OutputFormat { counts: &[("", " passing")], ..OutputFormat::BLANK },
    results: ResultFormat {
        request: |request| javascript::request_shim(request, "mocha"),
        read,
        can_print_tap: true,
        ..ResultFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])_?mocha(?: |$)"), arguments: &javascript::ARGUMENTS };

static CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)\.mocharc(?:\.\w+)?$"), format: &javascript::CONFIG_FORMAT };

static TEST_FILE_NAMES: TestFileNames = TestFileNames {
    ecosystem: Ecosystem::JavaScript,
    evidence: Some(("package.json", "mocha")),
    path: re(r"(?:^|/)test/"),
};

static COUNT: Pattern = re(r"\A  \d+ (?:passing \(\w+\)|pending|failing)\z");
/// The title of a failure has a line for each group.
static FAILURE: Pattern = re(r"^  \d+\) ((?:.*\n {7,})*?.*):$");
static SCRIPT_PATH: Pattern = re(r"(?:file://|[A-Z]:)?[/\\][^\n:()']*\.[cm]?[jt]sx?\b");

/// Reads the output of a Mocha that the shim did not reach, or that could not load its files.
fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    if let Some((_, error)) = run.output.split_once(" Exception during run: ") {
        let files = SCRIPT_PATH.found(error).into_iter().filter_map(|path| run.relative(path));
        let load_errors = files.filter(|file| !file.contains("node_modules/")).take(1).collect();
        return vec![SuiteResults { load_errors, ..SuiteResults::of_cases(Vec::new(), false) }];
    }
    if !run.output.contains(" passing (") {
        return Vec::new();
    }
    let mut summaries: Vec<String> = Vec::new();
    for line in run.output.lines() {
        if line.contains(" passing (") && COUNT.matches(line) {
            summaries.push(String::new());
        }
        if let Some(summary) = summaries.last_mut() {
            summary.extend([line, "\n"]);
        }
    }
    summaries.iter().map(|summary| results(summary)).collect()
}

fn results(summary: &str) -> SuiteResults {
    let counts = summary.lines().take_while(|line| COUNT.matches(line)).collect::<Vec<_>>().join(" ");
    let failed = count_of("failing", &counts);
    let mut cases = Vec::new();
    for title in FAILURE.found(summary).into_iter().take(failed) {
        let titles: Vec<&str> = title.lines().map(str::trim).collect();
        cases.push(TestCase::new(
            None,
            &titles.join(" > "),
            titles.last().unwrap_or(&""),
            TestStatus::Failed,
        ));
    }
    SuiteResults::of_counts(cases, count_of("passing", &counts), failed, count_of("pending", &counts))
}
