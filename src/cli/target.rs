//! The flag with which a command looks at the run of a worktree.

use anyhow::Result;

use crate::engine::supervisor::Supervisor;
use crate::git::project::Project;
use crate::store::place;

#[derive(clap::Args)]
pub struct Target {
    /// The run of this worktree, in place of the one here
    #[arg(long, value_name = "NAME")]
    pub worktree: Option<String>,
}

impl Target {
    pub fn supervisor(&self) -> Result<Supervisor> {
        match &self.worktree {
            Some(name) => Supervisor::of_worktree(&Project::current()?, name),
            None => Ok(Supervisor::new(place::current_project()?)),
        }
    }
}
