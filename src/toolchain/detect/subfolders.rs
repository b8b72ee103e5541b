//! Finds the suites in subfolders that a change touches, and that the root's command would not run.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::FolderOnDisk;
use crate::toolchain::make::{JUSTFILES, MAKEFILES, MakeDialect, Makefile, RecipeLine};
use crate::toolchain::runner::ProjectFolder;
use crate::toolchain::runners::RUNNERS;
use crate::toolchain::shell;

/// A project inside a folder of such a name is material for tests, or someone else's.
const NOT_SUITES: &[&str] = &[
    "__fixtures__",
    "__tests__",
    "fixture",
    "fixtures",
    "node_modules",
    "spec",
    "template",
    "templates",
    "test",
    "test-data",
    "test-fixtures",
    "test_data",
    "testdata",
    "testing",
    "tests",
    "third_party",
    "vendor",
];

/// Recipes and scripts that call one another are followed no further than this.
const MAX_SCRIPTS: usize = 64;

/// A test command, and the folder to run it in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// The path from the project's root, with `/` between its parts.
    pub folder: String,
    pub command: String,
}

/// The suites that hold one of `changed_paths` and that no command further out covers, outer ones first.
pub fn suites_in_subfolders(
    root: &Path,
    root_command: Option<&str>,
    changed_paths: &[impl AsRef<str>],
) -> Vec<Suite> {
    let folders: BTreeSet<&str> =
        changed_paths.iter().flat_map(|path| folders_above(path.as_ref())).collect();
    let mut suites: Vec<Suite> = Vec::new();
    for folder in folders {
        let Some(command) = FolderOnDisk::at(&root.join(folder)).declared_command() else {
            continue;
        };
        let is_covered = root_command.is_some_and(|line| covers(root, line, folder))
            || suites.iter().any(|outer| {
                let inner = folder.strip_prefix(&outer.folder).and_then(|rest| rest.strip_prefix('/'));
                inner.is_some_and(|inner| covers(&root.join(&outer.folder), &outer.command, inner))
            });
        if !is_covered {
            suites.push(Suite { folder: folder.to_owned(), command });
        }
    }
    suites
}

/// The folders that lead to `path`, as far as they may hold a suite.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).take_while(|folder| {
        let name = folder.rsplit('/').next().unwrap_or(folder);
        !name.is_empty() && !name.starts_with('.') && !NOT_SUITES.contains(&name.to_lowercase().as_str())
    })
}

fn covers(root: &Path, line: &str, subfolder: &str) -> bool {
    let project = FolderOnDisk::at(root);
    scripts_behind(&project, line).iter().any(|script| {
        tests_folder_by_name(script, subfolder)
            || words_of_commands(script)
                .iter()
                .any(|words| RUNNERS.iter().any(|runner| (runner.covers)(&project, words, subfolder)))
    })
}

/// `line`, and the recipes, package scripts and shell scripts that it runs.
fn scripts_behind(project: &dyn ProjectFolder, line: &str) -> Vec<String> {
    let mut scripts = vec![line.to_owned()];
    let mut next = 0;
    while next < MAX_SCRIPTS
        && let Some(script) = scripts.get(next)
    {
        for words in words_of_commands(script) {
            for called in called_scripts(project, &words) {
                if !scripts.contains(&called) {
                    scripts.push(called);
                }
            }
        }
        next += 1;
    }
    scripts
}

/// The words of each command, up to the first that leaves the folder.
fn words_of_commands(script: &str) -> Vec<Vec<String>> {
    let commands = shell::simple_commands(script).into_iter();
    let words =
        commands.map(|command| command.words.iter().map(|word| word.without_quotes()).collect::<Vec<_>>());
    words.take_while(|words| words.first().is_none_or(|program| program != "cd")).collect()
}

fn called_scripts(project: &dyn ProjectFolder, words: &[String]) -> Vec<String> {
    let words: Vec<&str> =
        words.iter().map(String::as_str).skip_while(|word| shell::is_assignment(word)).collect();
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    if arguments.iter().any(|word| ["-C", "--prefix", "--cwd", "--dir"].contains(word)) {
        return Vec::new();
    }
    match *program {
        "make" | "$(MAKE)" | "${MAKE}" => recipe_lines(project, &MAKEFILES, MakeDialect::Make, arguments),
        "just" => recipe_lines(project, &JUSTFILES, MakeDialect::Just, arguments),
        "npm" | "pnpm" | "yarn" | "bun" => {
            let text = project.text("package.json").unwrap_or_default();
            let package: Value = serde_json::from_str(&text).unwrap_or_default();
            arguments.iter().filter_map(|name| Some(package["scripts"][name].as_str()?.to_owned())).collect()
        }
        _ => {
            let files = words.iter().take(2).filter(|word| word.ends_with(".sh"));
            files.filter_map(|file| project.text(file)).collect()
        }
    }
}

fn recipe_lines(
    project: &dyn ProjectFolder,
    files: &[&str],
    dialect: MakeDialect,
    goals: &[&str],
) -> Vec<String> {
    let Some(text) = files.iter().find_map(|name| project.text(name)) else { return Vec::new() };
    let makefile = Makefile::parse(&text, dialect, |name| project.text(name));
    let lines = goals.iter().filter_map(|goal| makefile.recipes(&[goal])).flatten().flatten();
    lines.map(|line| RecipeLine::parse(line).script.to_owned()).collect()
}

/// Whether a script that speaks of tests names the folder, as in `cd web && npm test` or `pytest api/tests`.
fn tests_folder_by_name(script: &str, folder: &str) -> bool {
    let mut words = script.split(|c: char| c.is_whitespace() || "=;&|()\"'".contains(c));
    ["test", "check", "spec", "jest", "mocha"].iter().any(|word| script.contains(word))
        && words.any(|word| match word.trim_start_matches("./").strip_prefix(folder) {
            Some("" | "/" | "/..." | "/Cargo.toml" | "/pom.xml") => true,
            Some(rest) => rest.starts_with("/test") || rest.starts_with("/spec"),
            None => false,
        })
}
