//! Finds a working tree's root and git directory without starting git, since most hook calls end here.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::own_files::WORKTREES;
use super::{Git, location};

/// The file in a linked worktree's git directory that holds the name which ralph gave it.
pub(super) const NAME_FILE: &str = "ralph-name";

/// The folder that a run works in: a git working tree, or a plain folder outside git.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub root: PathBuf,
    /// This working tree's own git directory. `None` outside git.
    pub git_dir: Option<PathBuf>,
}

impl Project {
    /// The git working tree that holds `folder`.
    pub fn repository_above(folder: &Path) -> Option<Project> {
        real_path(folder).ancestors().find_map(Project::repository_at)
    }

    /// The git working tree whose root is exactly this folder.
    pub(super) fn repository_at(root: &Path) -> Option<Project> {
        let git_dir = git_dir_of(root).or_else(|| location::git_dir_from_variables(root))?;
        Some(Project { git_dir: Some(git_dir), root: root.to_owned() })
    }

    /// The git working tree that holds `folder`, else the folder itself.
    pub fn around(folder: &Path) -> Project {
        Project::repository_above(folder)
            .unwrap_or_else(|| Project { root: real_path(folder), git_dir: None })
    }

    pub fn current() -> Result<Project> {
        let folder =
            std::env::current_dir().context("the working directory is gone; `cd` into the project")?;
        Ok(Project::around(&folder))
    }

    pub fn git(&self) -> Option<Git> {
        if self.git_dir.is_some() { Some(Git::at(&self.root)) } else { None }
    }

    /// Like `git`, for work that cannot be done outside a repository.
    pub(super) fn require_git(&self) -> Result<Git> {
        self.git().with_context(|| format!("{} is not a git repository; run `git init`", self.root.display()))
    }

    /// Every working tree of this repository, this one included. The main one comes first.
    pub fn worktrees(&self) -> Vec<Project> {
        let Some(common) = self.common_dir() else { return Vec::new() };
        let main = self.main_tree();
        let mut worktrees = vec![main.clone()];
        for linked in fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten() {
            if let Ok(dot_git) = fs::read_to_string(linked.path().join("gitdir")) {
                let found = worktree_of(&linked.path().join(dot_git.trim_end()));
                worktrees.extend(found.filter(|found| *found != main));
            }
        }
        worktrees
    }

    /// The working tree that holds ralph's worktrees. A submodule, a bare repository and one with a separate git
    /// directory have none above their git directory, so there it is the tree that the user works in.
    pub fn main_tree(&self) -> Project {
        let common = self.common_dir();
        let holder = self.root.parent().filter(|folder| folder.ends_with(WORKTREES));
        let holder = holder.and_then(|folder| folder.parent()?.parent());
        let candidates = [common.as_deref().and_then(worktree_of), holder.and_then(Project::repository_at)];
        candidates
            .into_iter()
            .flatten()
            .find(|tree| tree.common_dir() == common)
            .unwrap_or_else(|| self.clone())
    }

    /// The name of a worktree that ralph has made or prepared.
    pub fn worktree_name(&self) -> Option<String> {
        let git_dir = self.git_dir.as_ref().filter(|git_dir| !git_dir.ends_with(".git"))?;
        fs::read_to_string(git_dir.join(NAME_FILE)).ok().filter(|name| !name.is_empty())
    }

    /// Whether objects are named by SHA-256, as the repository's own settings say.
    pub(super) fn uses_sha256(&self) -> bool {
        let settings = self.common_dir().and_then(|dir| fs::read_to_string(dir.join("config")).ok());
        settings.is_some_and(|settings| settings.to_lowercase().contains("objectformat = sha256"))
    }

    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into_owned()
    }

    /// The git directory that all worktrees of the repository share.
    pub fn common_dir(&self) -> Option<PathBuf> {
        let git_dir = self.git_dir.as_ref()?;
        match fs::read_to_string(git_dir.join("commondir")) {
            Ok(relative) => dunce::canonicalize(git_dir.join(relative.trim_end())).ok(),
            Err(_) => Some(git_dir.clone()),
        }
    }

    /// The folders that a commit writes to.
    pub fn git_dirs(&self) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(self.git_dir.clone().into_iter().chain(self.common_dir()));
        folders.dedup();
        folders
    }
}

fn real_path(folder: &Path) -> PathBuf {
    dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned())
}

/// The working tree whose `.git` file or folder this is.
fn worktree_of(dot_git: &Path) -> Option<Project> {
    Project::repository_at(&dunce::canonicalize(dot_git.parent()?).ok()?)
}

fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let entry = root.join(".git");
    let git_dir = if fs::metadata(&entry).ok()?.is_dir() {
        entry
    } else {
        let link = fs::read_to_string(&entry).ok()?;
        dunce::canonicalize(root.join(link.strip_prefix("gitdir:")?.trim())).ok()?
    };
    if git_dir.join("HEAD").exists() { Some(git_dir) } else { None }
}
