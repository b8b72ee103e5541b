//! Tests that no longer run because a Cargo feature left `default`.

use super::setup::RunnerSetup;
use crate::gates::integrity::analysis::finding::{Finding, FindingKind};
use crate::gates::integrity::analysis::{features, modules};
use crate::toolchain::file_set::{ancestors, file_name, join};

pub fn lost(before: &RunnerSetup, after: &RunnerSetup, is_ignored: impl Fn(&str) -> bool) -> Vec<Finding> {
    let tree = after.suite.tree;
    let mut findings = Vec::new();
    for (manifest, text) in tree.texts().filter(|(path, _)| file_name(path) == "Cargo.toml") {
        let Some(old) = before.suite.tree.text(manifest).filter(|old| *old != text) else { continue };
        let is_its_own = |path: &&str| {
            let mut manifests = ancestors(path).map(|folder| join(folder, "Cargo.toml"));
            manifests.find(|path| tree.has(path)).as_deref() == Some(manifest)
        };
        for feature in &features::by_default(old) - &features::by_default(text) {
            if is_asked_for(after, text, &feature) {
                continue;
            }
            let compiled = modules::compiled_without(tree, &feature);
            let needs_it = |path: &&str| {
                after.crates.compiled.contains_key(*path) && !compiled.contains(*path)
                    || after
                        .suite
                        .outline(path)
                        .is_some_and(|outline| features::gates_a_test(&outline, &feature))
            };
            let files = after.test_files().filter(|path| before.suite.tree.has(path) && !is_ignored(path));
            let what = format!("has tests that need the feature `{feature}`, which is no longer a default");
            for path in files.filter(is_its_own).filter(needs_it) {
                findings.push(
                    Finding::new(FindingKind::FeatureOff, &[path, &feature], manifest, &what).naming(path),
                );
            }
        }
    }
    findings
}

/// Whether a test command turns the feature on, or a package that depends on that of `manifest`.
fn is_asked_for(setup: &RunnerSetup, manifest: &str, feature: &str) -> bool {
    let names = |line: &str, name: &str| line.split([' ', ',', '=', '/', '"', '.']).any(|word| word == name);
    let by_command = |line: String| {
        line.contains("--all-features")
            || (line.contains("--features") || line.contains(" -F")) && names(&line, feature)
    };
    let table = manifest.parse::<toml::Table>().unwrap_or_default();
    let package = table.get("package").and_then(|package| package.get("name")?.as_str());
    let manifests = setup.suite.tree.texts().filter(|(path, _)| file_name(path) == "Cargo.toml");
    let mut lines = manifests.flat_map(|(_, text)| text.lines()).filter(|line| line.contains("features"));
    let steps = setup
        .entries
        .values()
        .flat_map(|entry| entry.counted_calls().filter_map(|call| entry.steps.get(call.step)));
    steps.map(|step| step.line()).any(by_command)
        || package.is_some_and(|package| lines.any(|line| names(line, package) && names(line, feature)))
}
