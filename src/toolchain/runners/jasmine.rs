//! Jasmine.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::{CallSyntax, TestRunner};

pub static RUNNER: TestRunner = TestRunner { name: "jasmine", call: Some(&CALL), ..TestRunner::BLANK };

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])jasmine(?: |$)"), arguments: &javascript::ARGUMENTS };
