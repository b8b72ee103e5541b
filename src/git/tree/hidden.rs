//! Tracked files that `git status` has been told to pass over, as assumed unchanged or outside the checkout.

use std::collections::BTreeSet;

use anyhow::Result;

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
    let mut edited = Vec::new();
    for (name, blob) in on_disk(git)? {
        if !pinned.contains(&name) && git.call(["hash-object", "--", &name]).text()? != *blob {
            edited.push(name);
        }
    }
    Ok(edited)
}

/// The hidden files that exist, each with its blob in the index.
pub fn on_disk(git: &Git) -> Result<Vec<(String, BlobId)>> {
    let listing = git.call(["ls-files", "-v", "--stage", "-z"]).bytes()?;
    let mut files = Vec::from_iter(output::hidden_files(&listing));
    files.retain(|(name, _)| git.root().join(name).symlink_metadata().is_ok_and(|file| file.is_file()));
    Ok(files)
}
