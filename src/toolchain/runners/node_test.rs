//! The runners that are built into Node, Bun and Deno.

use std::mem::take;

use super::shared::javascript;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::tap::NestedCases;
use crate::toolchain::results::{SuiteResults, TestStatus};
use crate::toolchain::runner::LineShape::{Contains, Starts};
use crate::toolchain::runner::{
    CallSyntax, Ecosystem, OutputFormat, ResultFormat, TestFileNames, TestRunner, Watcher,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "node --test",
    call: Some(&CALL),
    test_file_names: Some(&TEST_FILE_NAMES),
    watchers: &[Watcher { programs: &["node", "tsx", "bun", "deno"], on: &["--watch"], off: None }],
    output: OutputFormat {
        counts: &[("# tests ", ""), ("ℹ tests ", "")],
        successes: &[Starts("✔")],
        failed_tests: &[Starts("✖ "), Starts("✗ ")],
        headings: &[Contains("✖ failing tests")],
        details: &[Starts("✖ failing tests")],
        volatile: &[(r"\(node:[0-9]+\)", " ")],
        ..OutputFormat::BLANK
    },
    results: ResultFormat { read, ..ResultFormat::BLANK },
    ..TestRunner::BLANK
};

static CALL: CallSyntax = CallSyntax {
    command: re(r"(?:^|[ /])(?:(?:bun|deno) test|(?:node|tsx)(?: \S+)*? --test)(?: |$)"),
    arguments: &javascript::ARGUMENTS,
};

static TEST_FILE_NAMES: TestFileNames = TestFileNames {
    ecosystem: Ecosystem::JavaScript,
    evidence: Some(("package.json", " --test")),
    path: re(r"(?:^|/)test(?:/|-[^/]*$)|(?:^|[/._-])test\.\w+$"),
};

static TEST_LINE: Pattern = re(r"\A( *)(✔|✖|﹣|▶|⚠) (.*?)(?: \(\d+\.\d+ms\)( # .*)?|( # (?:SKIP|TODO)))\z");

/// Reads the `spec` reporter. The other one that Node picks by itself prints TAP. Both name every test.
fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    if !run.output.contains("ℹ tests ") {
        return Vec::new();
    }
    let mut parts = Vec::new();
    let mut cases = NestedCases::default();
    // The failures are repeated after the counts.
    let mut is_repeat = false;
    for line in run.output.lines() {
        if line.starts_with("ℹ tests ") {
            parts.push(take(&mut cases).into_results(run, true));
        } else if line == "✖ failing tests:" {
            is_repeat = true;
        } else if let Some([indent, mark, name, reason, directive]) = TEST_LINE.groups(line) {
            is_repeat &= mark == "✖" && indent.is_empty();
            let status = match mark {
                _ if !reason.is_empty() || !directive.is_empty() => TestStatus::Skipped,
                "✖" => TestStatus::Failed,
                "﹣" => TestStatus::Skipped,
                _ => TestStatus::Passed,
            };
            if !is_repeat {
                cases.add(indent.len(), name, status);
            }
        }
    }
    parts
}
