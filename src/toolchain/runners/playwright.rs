//! Playwright's test runner.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::{CallSyntax, ConfigFile, TestRunner};

pub static RUNNER: TestRunner = TestRunner {
    name: "playwright",
    call: Some(&CALL),
    config_files: &[&CONFIG],
    runs_in_browser: true,
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])playwright test(?: |$)"), arguments: &javascript::ARGUMENTS };

static CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)playwright\.config\.\w+$"), format: &javascript::CONFIG_FORMAT };
