//! Mocha.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, Ecosystem, OutputFormat, TestFileNames, TestRunner, Watcher,
};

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
