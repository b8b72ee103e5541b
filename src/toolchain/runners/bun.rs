//! Bun's own runner, for a project that has no `test` script.

use super::shared::javascript;
use crate::toolchain::runner::{Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner =
    TestRunner { name: "bun", detectors: &[(Precedence::PackageScript, detect)], ..TestRunner::BLANK };

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    // A project without dependencies has no lock file.
    let has_buns_files = folder.has_any(&["bun.lock", "bun.lockb", "bunfig.toml"]);
    if javascript::test_files(folder).any(|file| has_buns_files || folder.mentions(file, "bun:test")) {
        Some("bun test".to_owned())
    } else {
        None
    }
}
