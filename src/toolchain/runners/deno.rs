//! Deno.

use super::shared::javascript;
use crate::toolchain::runner::{Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner =
    TestRunner { name: "deno", detectors: &[(Precedence::PackageScript, detect)], ..TestRunner::BLANK };

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let config = folder.text("deno.json").or_else(|| folder.text("deno.jsonc"))?;
    // The file may hold comments, and `test` is also the name of a section outside the tasks.
    let tasks = config.split_once("\"tasks\"").map_or("", |(_, rest)| up_to_closing_brace(rest));
    if tasks.split("\"test\"").skip(1).any(|rest| rest.trim_start().starts_with(':')) {
        return Some("deno task test".to_owned());
    }
    if javascript::test_files(folder).next().is_some() { Some("deno test".to_owned()) } else { None }
}

fn up_to_closing_brace(text: &str) -> &str {
    let mut depth = 0;
    for (place, brace) in text.match_indices(['{', '}']) {
        depth += if brace == "{" { 1 } else { -1 };
        if depth == 0 {
            return &text[..place];
        }
    }
    text
}
