//! make, for a Makefile with a `test` target.

use crate::toolchain::make::{MAKEFILES, MakeDialect, Makefile};
use crate::toolchain::runner::LineShape::Where;
use crate::toolchain::runner::{OutputFormat, Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner = TestRunner {
    name: "make",
    detectors: &[(Precedence::Recipe, detect)],
    output: OutputFormat {
        no_tests: &[Where(had_nothing_to_do)],
        progress: &[r"make(?:\[[0-9]+\])?: (?:Entering|Leaving|Nothing to|.*is up to date)"],
        ..OutputFormat::BLANK
    },
    ..TestRunner::BLANK
};

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let text = MAKEFILES.into_iter().find_map(|name| folder.text(name))?;
    let makefile = Makefile::parse(&text, MakeDialect::Make, |name| folder.text(name));
    if makefile.can_make("test") { Some("make test".to_owned()) } else { None }
}

/// A make that another make started may well have nothing to build before the tests run.
fn had_nothing_to_do(line: &str) -> bool {
    let Some((program, message)) = line.split_once(": ") else { return false };
    let is_about_tests = message.contains("test") || message.contains("check");
    program.ends_with("make")
        && is_about_tests
        && (message.ends_with(" is up to date.") || message.starts_with("Nothing to be done for "))
}
