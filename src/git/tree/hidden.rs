//! Tracked files that `git status` has been told to pass over, as assumed unchanged or outside the checkout.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::{DirtyFile, Tree};
use crate::git::output::Change;
use crate::git::own_files::OwnFiles;
use crate::git::project::Project;
use crate::git::{BlobId, Git, output};

/// With more hidden files than this, hiding is how the repository is run, and no list is kept.
const MOST_PINNED: usize = 1_000;

/// The files that the user hid before a run. `None` if they cannot be listed, or are too many.
pub fn pin(git: &Git) -> Option<BTreeSet<String>> {
    let files = on_disk(git).ok()?;
    if files.len() > MOST_PINNED {
        return None;
    }
    Some(files.into_iter().map(|(name, _)| name).collect())
}

/// The files that were hidden after `pinned` was taken, and that hold an edit.
pub fn edits(git: &Git, pinned: &BTreeSet<String>) -> Result<Vec<String>> {
    let mut files = on_disk(git)?;
    files.retain(|(name, _)| !pinned.contains(name));
    let ids = git.blob_ids_on_disk(files.iter().map(|(name, _)| name))?;
    Ok(files
        .into_iter()
        .zip(ids)
        .filter(|((_, staged), id)| staged != id)
        .map(|((name, _), _)| name)
        .collect())
}

/// The working tree with the edits that `git status` passes over. Those have no hash.
pub fn read_all(project: &Project, own: &OwnFiles) -> Result<Tree> {
    let mut tree = Tree::read(project, own)?;
    for name in edits(&project.require_git()?, &BTreeSet::new())? {
        let path = PathBuf::from(&name);
        let file =
            DirtyFile { path, change: Change::Modified, committed: None, content: None, mode_changed: false };
        tree.dirty.entry(name).or_insert(file);
    }
    Ok(tree)
}

/// The hidden files that exist, each with its blob in the index.
pub fn on_disk(git: &Git) -> Result<Vec<(String, BlobId)>> {
    let listing = git.call(["ls-files", "-v", "--stage", "-z"]).bytes()?;
    let mut files = Vec::from_iter(output::hidden_files(&listing));
    files.retain(|(name, _)| git.root().join(name).symlink_metadata().is_ok_and(|file| file.is_file()));
    Ok(files)
}
