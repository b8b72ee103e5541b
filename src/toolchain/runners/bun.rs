//! Bun's own runner, for a project that has no `test` script.

use super::shared::javascript;
use crate::toolchain::runner::{Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner =
    TestRunner { name: "bun", detectors: &[(Precedence::PackageScript, detect)], ..TestRunner::BLANK };

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let uses_bun = folder.has_any(&["bun.lock", "bun.lockb", "bunfig.toml"]);
    if uses_bun && javascript::has_test_files(folder) { Some("bun test".to_owned()) } else { None }
}
