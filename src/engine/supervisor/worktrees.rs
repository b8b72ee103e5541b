//! The runs of a repository's worktrees, as seen from another of its trees.

use anyhow::{Result, bail};

use super::Supervisor;
use crate::engine::run::Run;
use crate::git::project::Project;
use crate::git::worktree::Worktree;
use crate::store::Store;
use crate::text;

impl Supervisor {
    /// The supervisor of the worktree with this name. That of a removed one still has its runs to show.
    pub fn of_worktree(here: &Project, name: &str) -> Result<Supervisor> {
        if let Some(worktree) = Worktree::find(here, name) {
            return Ok(Supervisor::new(worktree.project));
        }
        match Store::of_removed_worktree(here, name) {
            Some(store) => Ok(Supervisor { store, tree_is_gone: true, ..Supervisor::new(here.clone()) }),
            None => bail!(
                "there is no worktree `{}`; `ralph status` lists those that exist",
                text::one_line(name, 100)
            ),
        }
    }

    /// The latest run of each of the other worktrees, with its name.
    pub fn runs_in_worktrees(&self) -> Vec<(String, Run)> {
        let others = Worktree::all(&self.project).into_iter().filter(|other| other.project != self.project);
        others
            .filter_map(|other| Some((other.name, Supervisor::new(other.project).latest_to_show().ok()??)))
            .collect()
    }
}
