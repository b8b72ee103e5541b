//! Holds the source to the table of modules in docs/architecture.md.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Each line of product code under `src/FOLDER` that matches, with its place.
fn lines_matching(folder: &str, pattern: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder))
        .into_iter()
        .map(Result::unwrap);
    let is_a_test = |path: &Path| path.iter().rev().take(2).any(|name| name == "tests" || name == "tests.rs");
    let files = files
        .filter(|file| file.path().extension().is_some_and(|end| end == "rs") && !is_a_test(file.path()));
    let mut found = Vec::new();
    for file in files {
        let source = fs::read_to_string(file.path()).unwrap();
        let product = source.split("mod tests {").next().unwrap();
        let code = product.lines().filter(|line| !line.trim_start().starts_with("//"));
        found.extend(
            code.filter(|line| pattern.is_match(line))
                .map(|line| format!("{}: {line}", file.path().display())),
        );
    }
    found
}

#[test]
fn a_module_uses_only_those_below_it() {
    let forbidden = [
        ("policy", "format|config|sys|judge|drive|ui|cli"),
        ("format", "config|sys|judge|drive|ui|cli"),
        ("config", "sys|judge|drive|ui|cli"),
        ("sys", "judge|drive|ui|cli"),
        ("judge", "drive|ui|cli"),
        ("drive", "ui|cli"),
        ("ui", "format|config|sys|judge|drive|cli"),
    ];
    for (folder, others) in forbidden {
        assert_eq!(lines_matching(folder, &format!(r"crate::(\{{.*\b)?({others})\b")), [""; 0]);
    }
}

#[test]
fn the_pure_modules_touch_nothing_outside() {
    for folder in ["policy", "format", "config"] {
        assert_eq!(
            lines_matching(
                folder,
                r"std::(\{.*\b)?(fs|env|process|thread|net)\b|::now\(\)|\.(exists|is_dir|is_file)\(\)"
            ),
            [""; 0]
        );
    }
}

#[test]
fn only_the_judge_decides() {
    let callers = |folder| lines_matching(folder, "policy::decide").len();
    assert!(callers("judge") > 0);
    assert_eq!(callers(""), callers("judge"));
}
