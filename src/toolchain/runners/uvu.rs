//! uvu.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::{CallSyntax, TestRunner};

pub static RUNNER: TestRunner = TestRunner { name: "uvu", call: Some(&CALL), ..TestRunner::BLANK };

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])uvu(?: |$)"), arguments: &javascript::ARGUMENTS };
