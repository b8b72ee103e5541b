//! What the headless loop does with git. Nothing here forces, rewrites published history, waits on a
//! password, leaves a rebase or merge open, or loses uncommitted work.

mod commit;
mod fast_forward;
pub(super) mod in_the_way;
mod modes;
mod moved;
pub(super) mod pull;
mod push;
mod remote;
pub(super) mod restore;
mod rollback;
pub(super) mod shield;
mod stopped_iteration;
pub(super) mod submodules;
#[cfg(test)]
#[cfg(unix)]
pub(super) mod tests;

use anyhow::{Result, ensure};

pub(super) use self::commit::has_change;
pub use self::fast_forward::{FastForward, fast_forward, finish_fast_forward};
pub use self::pull::Pull;
pub use self::push::Push;
pub use self::rollback::{Rollback, RollbackPoint, Trees};
pub use self::stopped_iteration::StoppedIteration;
use super::CommitId;
use super::own_files::OwnFiles;
use super::ownership::Ownership;
use super::project::Project;
use crate::os::process::Control;

/// The actions that change a repository, with what they must know to leave the user's work alone.
/// Each action is a method in a file of its own: `commit`, `rollback`, `pull` and `push`.
pub struct Scm<'a> {
    pub project: &'a Project,
    pub own: &'a OwnFiles,
    pub ownership: &'a Ownership,
    /// The commit at which the run began.
    pub start: Option<&'a CommitId>,
    /// The commit in which the user's uncommitted files were saved then.
    pub snapshot: Option<&'a CommitId>,
    /// This is asked whether to go on while a hook or the network is awaited.
    pub watchdog: &'a mut dyn FnMut() -> Control,
}

/// Fails if git would refuse to commit for want of a name or an address.
pub fn check_identity(project: &Project) -> Result<()> {
    let git = project.require_git()?;
    // This tells a missing program or a refused repository from a missing identity.
    git.check_repository()?;
    ensure!(
        git.identity().is_some(),
        "git has no identity to commit with; run `git config --global user.name \"Your Name\"` and \
         `git config --global user.email you@example.com`"
    );
    Ok(())
}
