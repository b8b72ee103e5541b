//! just, for a justfile with a `test` recipe.

use crate::toolchain::make::{MakeDialect, Makefile};
use crate::toolchain::runner::{Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner =
    TestRunner { name: "just", detectors: &[(Precedence::Recipe, detect)], ..TestRunner::BLANK };

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let names = folder.names_in(".");
    let name = names.iter().find(|name| name.trim_start_matches('.').eq_ignore_ascii_case("justfile"))?;
    let justfile = Makefile::parse(&folder.text(name)?, MakeDialect::Just, |_| None);
    if justfile.can_make("test") { Some("just test".to_owned()) } else { None }
}
