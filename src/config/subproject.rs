//! A project inside the repository, in which the user started ralph.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::layers::KeyAssignment;
use super::{LOCAL_SETTINGS_FILE, PROJECT_FILE, SETTINGS_FILE};
use crate::git::own_files;
use crate::os::shell;
use crate::plan::find::has_a_plan;
use crate::toolchain::detect::declares_tests;

const PATH_KEYS: [&str; 6] = [
    "files.plan",
    "files.requirements",
    "files.state",
    "files.progress",
    "plan.prompt_file",
    "build.prompt_file",
];
const COMMAND_KEYS: [&str; 4] = ["gates.test_command", "regent.test_command", "gates.checks", "guardrails"];
const GLOB_KEYS: [&str; 2] = ["gates.test_report", "gates.integrity_ignore"];

/// The nearest folder from `start` up to below `root` that has settings, a plan or tests of its own.
pub fn around(root: &Path, start: &Path) -> Option<String> {
    let start = dunce::canonicalize(start).ok()?;
    let folders: Vec<&Path> =
        start.ancestors().take_while(|it| it.starts_with(root) && *it != root).collect();
    // A package inside a subproject must not hide that subproject's settings and plan.
    let nearest = folders.iter().find(|folder| has_settings(folder));
    let nearest = nearest.or_else(|| folders.iter().find(|folder| has_a_plan(folder)));
    own_files::within(root, nearest.or_else(|| folders.iter().find(|folder| declares_tests(folder)))?)
}

/// The subproject of the working directory.
pub fn current(root: &Path) -> Option<String> {
    around(root, Path::new("."))
}

fn has_settings(folder: &Path) -> bool {
    [PROJECT_FILE, SETTINGS_FILE, LOCAL_SETTINGS_FILE].iter().any(|name| folder.join(name).exists())
}

/// Makes a path or a command from the subproject's settings mean the same from the root.
pub(super) fn move_to_root(assignment: &mut KeyAssignment, folder: &str) -> Result<()> {
    let name = assignment.key.name;
    if PATH_KEYS.contains(&name) {
        change_texts(&mut assignment.value, &|path| {
            let is_anchored = Path::new(path).is_absolute() || path.starts_with('~');
            if is_anchored { path.to_owned() } else { format!("{folder}/{}", path.trim_start_matches("./")) }
        });
    } else if GLOB_KEYS.contains(&name) {
        change_texts(&mut assignment.value, &|glob| format!("{}/{glob}", globset::escape(folder)));
    } else if COMMAND_KEYS.contains(&name) {
        let folder =
            shell::quote(&format!("./{folder}")).context("the shell cannot name this folder; rename it")?;
        change_texts(&mut assignment.value, &|command| format!("cd {folder} && {command}"));
    }
    Ok(())
}

/// Changes a text, each text of a list, or the command of each guardrail.
fn change_texts(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) if !text.trim().is_empty() => *text = change(text.trim()),
        Value::Array(entries) => entries.iter_mut().for_each(|entry| change_texts(entry, change)),
        Value::Object(record) => {
            record.get_mut("command").into_iter().for_each(|it| change_texts(it, change))
        }
        _ => {}
    }
}
