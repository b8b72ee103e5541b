//! Finds out, before an agent is paid, whether a new worktree's tests run and test the worktree's own code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::sides::{Side, is_source};
use super::suite_run::SuiteRun;
use crate::config::rules::Gates;
use crate::gates::Effects;
use crate::gates::effects::SuiteCall;
use crate::gates::result::{CommandRun, Gate};
use crate::git::project::Project;
use crate::git::worktree::Worktree;
use crate::os::files::read_text;
use crate::toolchain::detect::detect;
use crate::toolchain::results::TestStatus;

/// Why the worktree's tests are of no use. `distrust` is what its preparation has noticed.
pub fn fault_of(
    worktree: &Worktree,
    origin: &Project,
    gates: &Gates,
    distrust: Option<String>,
    effects: &mut Effects,
) -> Result<Option<String>> {
    let tree = &worktree.project;
    let Some(command) = gates.test_command.clone().or_else(|| detect(&tree.root)) else { return Ok(None) };
    let mut suite = Suite { command: &command, gates, effects };
    let (_, Some(intact)) = suite.run_in(tree)? else { return Ok(None) };
    if !intact.exited_zero
        && let (_, Some(at_home)) = suite.run_in(origin)?
        && lacks_something(&intact, &at_home, has_same_files(origin, tree))
        && let (again, Some(run)) = suite.run_in(tree)?
        && !run.exited_zero
    {
        return Ok(Some(format!(
            "its tests do not run as they do in {}: {}: {}",
            origin.root.display(),
            again.describe(),
            again.cause()
        )));
    }

    let suspicion = distrust.or_else(|| way_into(origin, worktree));
    let has_named_passes = intact.with_status(TestStatus::Passed).next().is_some();
    if !has_named_passes && (suspicion.is_none() || !intact.exited_zero) {
        return Ok(None);
    }
    // A shell script may be what starts the tests, and would fail whichever code they load.
    let broken = worktree.break_files(|path| {
        is_source(path) && Side::of(path) != Side::Tests && !path.ends_with(".sh") && !path.ends_with(".bash")
    })?;
    if broken.paths().is_empty() || !suite.run_in(tree)?.1.is_some_and(|run| run.ends_like(&intact)) {
        return Ok(None);
    }
    let fault = "its tests end the same with all of its code broken, so they load other code";
    Ok(match suspicion {
        Some(why) => Some(format!("{fault} ({why})")),
        None if tests_name_any(worktree, broken.paths())? => Some(fault.to_owned()),
        None => None,
    })
}

struct Suite<'a, 'e> {
    command: &'a str,
    gates: &'a Gates,
    effects: &'a mut Effects<'e>,
}

impl Suite<'_, '_> {
    fn run_in(&mut self, tree: &Project) -> Result<(CommandRun, Option<SuiteRun>)> {
        self.effects.enter(tree);
        let call = SuiteCall {
            gate: Gate::Tests,
            shown: self.command,
            line: self.command,
            folder: &tree.root,
            root: &tree.root,
            env: Vec::new(),
            log_name: "worktree",
        };
        Ok(self.effects.run_suite(&call, self.gates)?)
    }
}

/// With other tracked files, the tests may rightly end otherwise, and only not starting at all is a fault.
fn lacks_something(here: &SuiteRun, at_home: &SuiteRun, has_same_files: bool) -> bool {
    let runs_at_home = at_home.exited_zero || at_home.results.passed > 0;
    if !has_same_files {
        return runs_at_home && here.results.passed == 0 && (here.failed_to_load || here.may_lack_a_file);
    }
    at_home.exited_zero
        || here.results.passed < at_home.results.passed
        || here.failed_to_load && !at_home.failed_to_load
}

fn has_same_files(origin: &Project, tree: &Project) -> bool {
    let Some((git, head)) = origin.git().and_then(|git| Some((git, tree.git()?.head()?))) else {
        return false;
    };
    let is_no_input = |name: &String| Side::of(name) == Side::Neither;
    git.paths_touched_since(&head).is_ok_and(|changed| changed.iter().all(is_no_input))
}

/// How the worktree's tests could reach the origin's code, although variables and links are redirected.
fn way_into(origin: &Project, worktree: &Worktree) -> Option<String> {
    let root = &worktree.project.root;
    if worktree.names(&origin.root) {
        return Some(format!("a tracked file names {}", origin.root.display()));
    }
    let has_packages = |root: &Path| root.join("node_modules").exists();
    if root.starts_with(&origin.root) && has_packages(&origin.root) && !has_packages(root) {
        return Some("it has no node_modules, so Node looks in the folders above it".into());
    }
    None
}

/// A project may be so new that its tests use none of its code.
fn tests_name_any(worktree: &Worktree, sources: &[PathBuf]) -> Result<bool> {
    let parts = sources.iter().flat_map(|path| [path.file_stem(), path.parent().and_then(Path::file_name)]);
    let modules: BTreeSet<&str> = parts.filter_map(|name| name?.to_str()).collect();
    let mut tests = worktree.git().tracked_paths()?;
    tests.retain(|path| is_source(path) && Side::of(path) == Side::Tests);
    let mut texts = tests.iter().filter_map(|path| read_text(&worktree.project.root.join(path)).ok()?);
    Ok(texts.any(|text| {
        let imports = text.lines().filter(|line| line.contains("import") || line.contains("require"));
        imports
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .any(|word| modules.contains(word))
    }))
}
