//! Vitest.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{CallSyntax, ConfigFile, OutputFormat, TestRunner, Watcher};

pub static RUNNER: TestRunner = TestRunner {
    name: "vitest",
    call: Some(&CALL),
    config_files: &[&CONFIG],
    watchers: &[Watcher {
        programs: &["vitest"],
        on: &["--watch", "-w", "watch", "dev"],
        off: Some("--run"),
    }],
    output: OutputFormat {
        no_tests: &[Contains("No test files found")],
        failed_tests: &[Starts("× "), Where(|line| line.starts_with("FAIL ") && line.contains(" > "))],
        headings: &[Contains("Failed Tests")],
        details: &[Contains("⎯ Failed ")],
        ..OutputFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])vitest(?: run)?(?: |$)"), arguments: &javascript::ARGUMENTS };

static CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)(?:vitest|vite)\.config\.\w+$"), format: &javascript::CONFIG_FORMAT };
