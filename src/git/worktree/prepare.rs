//! Gives a worktree the files that no commit holds, and that its run and its tests need.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::GlobSet;

use super::{Worktree, WorktreeRecord};
use crate::git::own_files::{self, PLANNER_PLAN, PLANNER_STATE, REQUIREMENTS};
use crate::git::project::Project;
use crate::git::scratch::BROKEN_SOURCE;
use crate::git::scratch::lending::{self, Lent};
use crate::git::{Git, output};
use crate::os::files;

/// What a loop reads and a checkout lacks unless it is committed, as git pathspecs.
const INPUTS: [&str; 8] = [
    "ralph.toml",
    ".ralph/settings*.json",
    "PROMPT*.md",
    "IMPLEMENTATION_PLAN.md",
    ".ralph/prompts",
    PLANNER_PLAN,
    REQUIREMENTS,
    // Without it, documents for one goal would pass for the user's own under another.
    PLANNER_STATE,
];

/// What a worktree gets from the checkout that it is made from.
pub struct Supplies<'a> {
    pub origin: &'a Project,
    /// The ignored files that the user has named.
    pub named: Option<&'a GlobSet>,
    /// A command of the user's installs the packages, so none are lent.
    pub has_setup: bool,
    /// A tree whose packages come before the origin's, since its work may need new ones.
    pub packages_of: Option<&'a Project>,
}

/// Tracked files of a worktree that hold nonsense until this is dropped.
pub struct BrokenFiles<'a> {
    worktree: &'a Worktree,
    paths: Vec<PathBuf>,
}

impl Worktree {
    /// Copies the settings, prompts and plans that git does not track. `named` are those that the settings name.
    pub fn copy_inputs(&self, origin: &Project, named: &[PathBuf]) -> Result<()> {
        let git = origin.require_git()?;
        let untracked = git.list_files(&[&["--others", "--"], &INPUTS[..]].concat())?;
        let named = named.iter().filter_map(|file| own_files::within(git.root(), file)).map(PathBuf::from);
        let mut copied = Vec::new();
        for file in untracked.into_iter().chain(named.filter(|file| !git.tracks(file))) {
            let source = origin.root.join(&file);
            let copy = self.project.root.join(&file);
            if source.is_file() && copy.symlink_metadata().is_err() {
                fs::create_dir_all(copy.parent().unwrap_or(&self.project.root))
                    .and_then(|()| fs::copy(&source, &copy))
                    .with_context(|| format!("cannot copy {} into the worktree", file.display()))?;
                copied.push((file, fs::read_to_string(&copy).unwrap_or_default()));
            }
        }
        if copied.is_empty() { Ok(()) } else { self.change_record(|record| record.inputs.extend(copied)) }
    }

    /// Adds the ignored files and the submodules that are missing. Returns why the tests may load other code.
    pub fn supply(&self, supplies: &Supplies) -> Result<Option<String>> {
        let Supplies { origin, named, has_setup, packages_of } = *supplies;
        let mut origins = vec![origin.root.clone()];
        origins.extend(WorktreeRecord::of(origin).unwrap_or_default().origins);
        let python_environment = lending::prepare_python(&self.project, &origins)?;
        self.change_record(|record| {
            record.origins = origins.clone();
            record.python_environment = python_environment;
        })?;
        let mut loans = Vec::from_iter(named.map(|globs| (origin, Lent::Matching(globs))));
        if !has_setup {
            clone_submodules(origin, &self.git())?;
            loans.extend(packages_of.map(|tree| (tree, Lent::Packages)));
            loans.push((origin, if named.is_some() { Lent::Packages } else { Lent::Everything }));
        }
        let mut distrust = None;
        for (from, what) in loans {
            distrust = distrust.or(lending::lend(from, &self.project, &origins, what)?);
        }
        Ok(distrust)
    }

    /// Breaks the tracked files that `is_wanted` picks, but for those that have uncommitted work.
    pub fn break_files(&self, is_wanted: impl Fn(&str) -> bool) -> Result<BrokenFiles<'_>> {
        let git = self.git();
        let changed = git.list_files(&["--modified"])?;
        let mut broken = BrokenFiles { worktree: self, paths: Vec::new() };
        for path in git.list_files(&[])? {
            let file = self.project.root.join(&path);
            if is_wanted(&path.to_string_lossy())
                && !changed.contains(&path)
                && file.is_file()
                && !file.is_symlink()
            {
                broken.paths.push(path);
                fs::write(&file, BROKEN_SOURCE)
                    .with_context(|| format!("cannot write {}", file.display()))?;
            }
        }
        Ok(broken)
    }

    /// Puts back the files that a killed ralph left broken.
    pub fn repair_files(&self) -> Result<()> {
        let mut paths = Vec::from_iter(self.git().list_files(&["--modified"])?);
        paths.retain(|path| {
            files::read(&self.project.root.join(path)).is_ok_and(|it| it.as_deref() == Some(BROKEN_SOURCE))
        });
        self.check_out(&paths)
    }

    /// Whether a tracked file that is no document or setting of ralph's holds this path.
    pub fn names(&self, path: &Path) -> bool {
        let grep = self.git().call(["grep", "--quiet", "-I", "--fixed-strings", "-e"]).arg(path);
        grep.arg("--").arg(":!*.md").arg(":!ralph.toml").arg(":!.ralph").run().is_ok()
    }

    fn check_out(&self, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.git().call(["checkout-index", "--force", "--index", "-z", "--stdin"]).input_paths(paths).run()
    }
}

impl BrokenFiles<'_> {
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }
}

impl Drop for BrokenFiles<'_> {
    fn drop(&mut self) {
        // If this fails, the next `repair_files` says why.
        let _ = self.worktree.check_out(&self.paths);
    }
}

/// Checks each submodule out from the origin's own, so that no network is needed.
fn clone_submodules(origin: &Project, git: &Git) -> Result<()> {
    if !git.root().join(".gitmodules").exists() {
        return Ok(());
    }
    for path in output::gitlinks(&git.call(["ls-files", "--stage", "-z"]).bytes()?) {
        let Some(source) = Project::repository_at(&origin.root.join(&path)) else { continue };
        let folder = git.root().join(&path);
        if Project::repository_at(&folder).is_none() {
            git.call(["clone", "--quiet", "--no-checkout"]).arg(&source.root).arg(&folder).run()?;
        }
        let commit = git.call(["rev-parse"]).arg(format!(":{}", path.display())).text()?;
        let inner = Git::at(&folder);
        inner.call(["checkout", "--quiet", "--detach", &commit]).run()?;
        clone_submodules(&source, &inner)?;
    }
    Ok(())
}
