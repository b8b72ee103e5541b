//! The last steps of a rollback and of an undo: the new commit, and the files on disk.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};

use super::modes::FileModes;
use crate::git::output::FileEdit;
use crate::git::ownership::identity;
use crate::git::scratch_index::ScratchIndex;
use crate::git::{CommitId, Git, TreeId};
use crate::os::process::Control;

/// A commit in the user's name, signed if the user signs. It runs no hooks, which could refuse the state that was.
pub fn commit_tree(
    git: &Git,
    tree: &TreeId,
    parents: &[&CommitId],
    message: &str,
    watchdog: &mut dyn FnMut() -> Control,
) -> Result<CommitId> {
    let mut args = vec!["commit-tree", tree];
    for parent in parents {
        args.extend(["-p", parent]);
    }
    if git.is_enabled("commit.gpgSign") {
        args.push("-S");
    }
    git.call_with_hooks(args).input(message).watched(watchdog).map(CommitId::new)
}

/// Makes the edits on disk, with the files of `to`. The caller has made sure that nothing is in their way.
pub fn write_edits(index: &ScratchIndex, edits: &[FileEdit], to: &TreeId) -> Result<()> {
    let root = index.git().root();
    let modes = FileModes::of(root, edits.iter().map(|edit| &edit.path));
    for edit in edits.iter().filter(|edit| edit.after.is_none()) {
        let file = root.join(&edit.path);
        let is_below_a_link = edit.path.ancestors().skip(1).any(|folder| root.join(folder).is_symlink());
        if !is_below_a_link && file.symlink_metadata().is_ok() {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
    }
    index.check_out(to, edits.iter().filter(|edit| edit.after.is_some()).map(|edit| &edit.path))?;
    modes.restore();
    Ok(())
}

/// Removes the folders above `path` that are empty, unless they were there before `since`.
pub fn remove_new_folders(root: &Path, path: &Path, since: DateTime<Utc>) {
    for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
        if identity::was_made_before(&root.join(folder), since) || fs::remove_dir(root.join(folder)).is_err()
        {
            break;
        }
    }
}
