//! The runners that are built into Node, Bun and Deno.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::LineShape::{Contains, Starts};
use crate::toolchain::runner::{CallSyntax, Ecosystem, OutputFormat, TestFileNames, TestRunner, Watcher};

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
