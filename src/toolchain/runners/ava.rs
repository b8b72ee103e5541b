//! AVA.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::{CallSyntax, ConfigFile, TestRunner, Watcher};

pub static RUNNER: TestRunner = TestRunner {
    name: "ava",
    call: Some(&CALL),
    config_files: &[&CONFIG],
    watchers: &[Watcher { programs: &["ava"], on: &["--watch", "-w"], off: None }],
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])ava(?: |$)"), arguments: &javascript::ARGUMENTS };

static CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)ava\.config\.\w+$"), format: &javascript::CONFIG_FORMAT };
