//! make, for a Makefile with a `test` target.

use crate::toolchain::make::{MAKEFILES, MakeDialect, Makefile};
use crate::toolchain::runner::{OutputFormat, Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner = TestRunner {
    name: "make",
    detectors: &[(Precedence::Recipe, detect)],
    output: OutputFormat {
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
