//! Karma, and Angular's `ng test`, which starts it.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::{CallSyntax, TestRunner, Watcher};

pub static RUNNER: TestRunner = TestRunner {
    name: "karma",
    call: Some(&CALL),
    watchers: &[
        Watcher { programs: &["ng"], on: &[], off: Some("--watch=false") },
        Watcher { programs: &["karma"], on: &[], off: Some("--single-run") },
    ],
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])ng test(?: |$)"), arguments: &javascript::ARGUMENTS };
