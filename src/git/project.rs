//! Finds a working tree's root and git directory without starting git, since most hook calls end here.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Git;

#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub root: PathBuf,
    /// This working tree's own git directory. `None` outside git.
    pub git_dir: Option<PathBuf>,
}

impl Project {
    /// The git working tree that holds `folder`.
    pub fn repository_above(folder: &Path) -> Option<Project> {
        let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        real.ancestors()
            .find_map(|root| Some(Project { git_dir: Some(git_dir_of(root)?), root: root.to_owned() }))
    }

    /// The git working tree that holds `folder`, else the folder itself.
    pub fn around(folder: &Path) -> Project {
        Project::repository_above(folder).unwrap_or_else(|| Project {
            root: dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned()),
            git_dir: None,
        })
    }

    pub fn current() -> Result<Project> {
        Ok(Project::around(
            &std::env::current_dir().context("the working directory is gone; `cd` into the project")?,
        ))
    }

    pub fn git(&self) -> Option<Git> {
        self.git_dir.as_ref().map(|_| Git::at(&self.root))
    }

    /// Every working tree of this repository, this one included.
    pub fn worktrees(&self) -> Vec<Project> {
        let Some(common) = self.common_dir() else { return Vec::new() };
        let linked =
            fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().filter_map(|entry| {
                Some(entry.path().join(fs::read_to_string(entry.path().join("gitdir")).ok()?.trim_end()))
            });
        let tree_of = |dot_git: PathBuf| {
            let root = dunce::canonicalize(dot_git.parent()?).ok()?;
            Some(Project { git_dir: Some(git_dir_of(&root)?), root })
        };
        [common].into_iter().chain(linked).filter_map(tree_of).collect()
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
}

fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let entry = root.join(".git");
    let git_dir = if fs::metadata(&entry).ok()?.is_dir() {
        entry
    } else {
        let link = fs::read_to_string(&entry).ok()?;
        dunce::canonicalize(root.join(link.strip_prefix("gitdir:")?.trim())).ok()?
    };
    git_dir.join("HEAD").exists().then_some(git_dir)
}
