//! Elixir's `mix test`.

use crate::toolchain::runner::{Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner =
    TestRunner { name: "mix", detectors: &[(Precedence::BuildTool, detect)], ..TestRunner::BLANK };

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    if folder.has("mix.exs") { Some("mix test".to_owned()) } else { None }
}
