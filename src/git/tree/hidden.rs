//! Tracked files that `git status` has been told to pass over, as assumed unchanged or outside the checkout.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::git::Git;
use crate::git::output::hidden_files;

/// With more than this, hiding is how the repository is run, and no list is kept.
const MOST_PINNED: usize = 1_000;

/// Those that the user hid before a run.
pub fn pin(git: &Git) -> Option<BTreeSet<String>> {
    let files = on_disk(git).ok().filter(|files| files.len() <= MOST_PINNED)?;
    Some(files.into_iter().map(|(name, _)| name).collect())
}

/// Those hidden since then, that hold an edit.
pub fn edits(git: &Git, pinned: &BTreeSet<String>) -> Result<Vec<String>> {
    let mut edited = Vec::new();
    for (name, blob) in on_disk(git)?.into_iter().filter(|(name, _)| !pinned.contains(name)) {
        if git.call(["hash-object", "--", &name]).text()? != blob {
            edited.push(name);
        }
    }
    Ok(edited)
}

/// Each with its blob in the index.
fn on_disk(git: &Git) -> Result<Vec<(String, String)>> {
    let listing = git.call(["ls-files", "-v", "--stage", "-z"]).text()?;
    let is_on_disk = |name: &str| git.root().join(name).symlink_metadata().is_ok_and(|file| file.is_file());
    let files = hidden_files(&listing).filter(|(name, _)| is_on_disk(name));
    Ok(files.map(|(name, blob)| (name.to_owned(), blob.to_owned())).collect())
}
