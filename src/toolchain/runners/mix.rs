//! Elixir's `mix test`.

use crate::toolchain::runner::{Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner =
    TestRunner { name: "mix", detectors: &[(Precedence::BuildTool, detect)], covers, ..TestRunner::BLANK };

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    if folder.has("mix.exs") { Some("mix test".to_owned()) } else { None }
}

fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    words.iter().any(|word| word == "mix")
        && project.mentions("mix.exs", "apps_path")
        && project.has(&format!("{subfolder}/mix.exs"))
}
