//! Lets git rebase or merge while uncommitted changes to tracked files stay on disk, untouched.
//!
//! Git works with an index of ralph's own, which equals HEAD and marks those files as outside the checkout. It
//! then sees a clean tree, and even an abort leaves them alone. The user's index follows afterwards.

use anyhow::{Context, Result, ensure};

use crate::git::call::GitCall;
use crate::git::output::Change;
use crate::git::project::Project;
use crate::git::scratch_index::ScratchIndex;
use crate::git::tree::{Tree, snapshot};
use crate::git::{CommitId, Git};

pub const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

/// Runs the commands of one pull. With no uncommitted change to a tracked file, they use the user's index.
pub struct Shield {
    git: Git,
    raised: Option<RaisedShield>,
}

struct RaisedShield {
    index: ScratchIndex,
    head: CommitId,
    /// The changes are saved under this ref as well, in case the machine goes down meanwhile.
    reference: String,
}

impl Shield {
    pub fn none(git: &Git) -> Shield {
        Shield { git: git.clone(), raised: None }
    }

    pub fn raise(project: &Project, head: &CommitId, tree: &Tree) -> Result<Shield> {
        let git = project.require_git()?;
        let mut tracked = tree.clone();
        tracked.dirty.retain(|_, file| file.change != Change::Untracked);
        if tracked.dirty.is_empty() {
            return Ok(Shield::none(&git));
        }
        // A sparse checkout sets the marks by its own patterns.
        ensure!(!git.is_sparse_checkout(), "this sparse checkout has uncommitted work; commit it");
        let index = ScratchIndex::in_repository(project)?;
        // The user's index must have no conflicts, since it is to follow.
        index.staged_tree()?;
        let committed = git.tree_of(Some(head))?;
        let files = git.entries_of(&committed)?;
        index.load_for_commit(&committed)?;
        let paths = tracked.dirty.values().map(|file| &file.path).filter(|path| files.contains_key(*path));
        index.call(&["update-index", "--skip-worktree", "-z", "--stdin"]).input_paths(paths).run()?;
        index.call(&["update-index", "-q", "--refresh"]).run()?;
        let reference = format!("refs/ralph/set-aside/{}", chrono::Utc::now().timestamp_micros());
        snapshot::save(project, &tracked, &reference, "Uncommitted work during a pull")?;
        Ok(Shield { git, raised: Some(RaisedShield { index, head: head.clone(), reference }) })
    }

    pub fn call_with_hooks(&self, args: &[&str]) -> GitCall {
        match &self.raised {
            Some(raised) => raised.index.call_with_hooks(args),
            None => self.git.call_with_hooks(args),
        }
    }

    /// A step that must finish even though the run is being stopped.
    pub fn call_without_hooks(&self, args: &[&str]) -> GitCall {
        self.call_with_hooks(&[&NO_HOOKS, args].concat())
    }

    /// Brings the user's index to the new HEAD, with what was staged still staged.
    pub fn lower(self) -> Result<()> {
        let Some(RaisedShield { head, reference, .. }) = &self.raised else { return Ok(()) };
        if let Some(now) = self.git.head().filter(|now| now != head) {
            let followed = self.git.call(["read-tree", "-i", "-m", head, &now]).run();
            followed.context("the pull was made, but git's index is behind it; run `git reset`")?;
            self.git.call(["update-index", "-q", "--refresh"]).run()?;
        }
        self.git.call(["update-ref", "-d", reference]).run()
    }
}
