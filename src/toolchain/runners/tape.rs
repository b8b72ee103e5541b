//! tape and tap, and the TAP format that other runners print too.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::LineShape::Starts;
use crate::toolchain::runner::{CallSyntax, OutputFormat, TestRunner};

pub static RUNNER: TestRunner = TestRunner {
    name: "tape",
    call: Some(&CALL),
    output: OutputFormat {
        successes: &[Starts("ok "), Starts("# Subtest")],
        failed_tests: &[Starts("not ok ")],
        ..OutputFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])tape?(?: |$)"), arguments: &javascript::ARGUMENTS };
