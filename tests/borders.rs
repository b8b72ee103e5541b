//! Holds the source to the borders in docs/architecture.md.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Each module may use only those before it, and those in its own row.
const LAYERS: [&[&str]; 10] = [
    &["text"],
    &["os", "cost"],
    &["git", "toolchain"],
    &["signals"],
    &["plan"],
    &["agents"],
    &["config"],
    &["gates"],
    &["engine", "store", "messages"],
    &["drive", "ui", "cli"],
];

/// These read no clock, file, variable or process.
const PURE: &[&str] = &[
    "engine/parking.rs",
    "engine/decide",
    "engine/contract.rs",
    "engine/event.rs",
    "engine/evidence.rs",
    "engine/ledger.rs",
    "engine/report.rs",
    "engine/run.rs",
    "engine/turn.rs",
    "engine/verdict.rs",
    "gates/integrity/analysis",
    "gates/integrity/settings.rs",
    "gates/review/history.rs",
    "gates/review/verdict.rs",
    "store/wire",
    "messages",
    "signals",
    "cost",
    "text.rs",
    "git/output",
    "agents/conversation",
    "agents/hook",
    "agents/stream_json",
    "plan/checklist.rs",
    "plan/documents",
    "plan/formats",
    "plan/order.rs",
    "plan/outline",
    "plan/spec_table.rs",
    "toolchain/runners",
    "toolchain/file_set.rs",
    "toolchain/selector.rs",
    "toolchain/make.rs",
    "toolchain/shell.rs",
    "config/resolve.rs",
];

/// Each statement of product code under `src/PLACE` that matches, with its file.
fn matches_in(place: &str, pattern: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let place = if src.join(place).exists() { src.join(place) } else { src.join(format!("{place}.rs")) };
    let mut found = Vec::new();
    for file in WalkDir::new(place).into_iter().map(Result::unwrap) {
        let name = file.path().strip_prefix(&src).unwrap().display().to_string();
        if !name.ends_with(".rs") || name.contains("tests/") || name.ends_with("tests.rs") {
            continue;
        }
        let source = fs::read_to_string(file.path()).unwrap();
        let product = source.split("mod tests {").next().unwrap();
        let code: String = product.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        found.extend(pattern.find_iter(&code).map(|hit| format!("{name}: {}", hit.as_str())));
    }
    found
}

fn uses_of(place: &str, modules: &str) -> Vec<String> {
    matches_in(place, &format!(r"crate::(\{{[^;}}]*\b)?({modules})\b"))
}

#[test]
fn a_module_uses_only_those_below_it() {
    for (level, modules) in LAYERS.iter().enumerate().take(LAYERS.len() - 1) {
        for module in *modules {
            assert_eq!(uses_of(module, &LAYERS[level + 1..].concat().join("|")), [""; 0]);
        }
    }
    assert_eq!(uses_of("drive", "ui|cli"), [""; 0]);
    assert_eq!(uses_of("ui", "drive|cli|store"), [""; 0]);
    for module in ["store", "messages", "ui"] {
        assert_eq!(matches_in(module, "engine::supervisor"), [""; 0]);
    }
}

#[test]
fn the_pure_parts_touch_nothing_outside() {
    let effects =
        r"std::(\{[^;}]*\b)?(fs|env|process|thread|net)\b|::now\(\)|\.exists\(\)|os::(files|process|lock)";
    for place in PURE {
        assert_eq!(matches_in(place, effects), [""; 0]);
    }
}

#[test]
fn only_the_supervisor_decides() {
    let callers = |place| matches_in(place, "decide::decide").len();
    assert!(callers("engine/supervisor") > 0);
    assert_eq!(callers(""), callers("engine/supervisor"));
}

#[test]
fn one_file_knows_how_a_shell_quotes() {
    assert_eq!(matches_in("", "shlex::"), matches_in("os/shell.rs", "shlex::"));
}
