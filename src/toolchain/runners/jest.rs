//! Jest, and the tools that wrap it.

use super::shared::javascript;
use crate::toolchain::pattern::re;
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, Ecosystem, OutputFormat, TestFileNames, TestRunner, Watcher,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "jest",
    call: Some(&CALL),
    config_files: &[&CONFIG],
    test_file_names: Some(&TEST_FILE_NAMES),
    harmless_options: &["--bail"],
    watchers: &[Watcher {
        programs: &["jest", "react-scripts", "craco", "vue-cli-service"],
        on: &["--watch", "--watchAll", "--watch-all"],
        off: Some("--watch=false --watchAll=false"),
    }],
    output: OutputFormat {
        no_tests: &[Contains("No tests found")],
        successes: &[Starts("✓"), Starts("PASS")],
        failed_tests: &[Starts("● "), Starts("✕ ")],
        headings: &[Contains("● Console")],
        details: &[Where(opens_details)],
        ..OutputFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax = CallSyntax {
    command: re(r"(?:^|[ /])(?:jest(?:\.js)?|react-scripts test)(?: |$)"),
    arguments: &javascript::ARGUMENTS,
};

static CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)jest\.config\.\w+$"), format: &javascript::CONFIG_FORMAT };

static TEST_FILE_NAMES: TestFileNames = TestFileNames {
    ecosystem: Ecosystem::JavaScript,
    evidence: None,
    path: re(r"(?:^|/)__tests__/|(?:^|[./])(?:test|spec)\.\w+$"),
};

fn opens_details(line: &str) -> bool {
    line.starts_with("● ") && !line.contains("● Console") && !line.contains("Failed to ")
}
