//! The runs of ralph's worktrees are kept in the shared git directory, so that they outlive their tree.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{COPY, IN_GIT_DIR, Store, unwritable};
use crate::git::project::Project;
use crate::git::worktree::{Worktree, is_a_name};

const REMOVED_KEPT: usize = 200;

/// `None` outside git.
pub(super) fn folder_in_git(project: &Project) -> Option<PathBuf> {
    let own = project.git_dir.as_ref()?.join(IN_GIT_DIR);
    match project.worktree_name() {
        // The first release kept a worktree's runs in its own git directory.
        Some(name) if !own.join(COPY).exists() => shared_folder(project, &name),
        _ => Some(own),
    }
}

fn shared_folder(project: &Project, name: &str) -> Option<PathBuf> {
    if is_a_name(name) {
        Some(project.common_dir()?.join(IN_GIT_DIR).join("worktrees").join(name))
    } else {
        None
    }
}

impl Store {
    /// Its own folder stands in for the tree, so that nothing is written where that was.
    pub fn of_removed_worktree(project: &Project, name: &str) -> Option<Store> {
        let folder = shared_folder(project, name).filter(|folder| folder.join(COPY).exists())?;
        Some(Store { root: folder.clone(), folder })
    }

    /// Call it before a worktree is removed. It keeps the worktree's runs, and drops those of the oldest removed ones.
    pub fn outlive(worktree: &Worktree) -> Result<()> {
        let store = Store::of(&worktree.project);
        let Some(shared) = shared_folder(&worktree.project, &worktree.name) else { return Ok(()) };
        let all = shared.parent().unwrap_or(&shared);
        if store.folder != shared && store.folder.exists() {
            // An earlier worktree of that name may have left its own.
            let _ = fs::remove_dir_all(&shared);
            fs::create_dir_all(all)
                .and_then(|()| fs::rename(&store.folder, &shared))
                .with_context(|| unwritable(&shared))?;
        }
        let living = Worktree::all(&worktree.project);
        let mut removed = Vec::from_iter(fs::read_dir(all).into_iter().flatten().flatten());
        removed.retain(|entry| living.iter().all(|worktree| entry.file_name() != *worktree.name));
        removed.sort_by_cached_key(|entry| {
            std::cmp::Reverse(entry.metadata().and_then(|it| it.modified()).ok())
        });
        removed.iter().skip(REMOVED_KEPT).for_each(|entry| drop(fs::remove_dir_all(entry.path())));
        Ok(())
    }
}
