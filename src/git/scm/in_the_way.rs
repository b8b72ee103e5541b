//! What must be known before git writes into a working tree: which files it would destroy.
//!
//! Git takes an ignored file for expendable, and replaces a whole folder to make room for a file or a link.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::git::Git;
use crate::git::output::{FileEdit, TreeEntry};
use crate::text;

/// What is on disk outside `tracked`, and would be replaced or deleted by making these edits.
pub fn untracked_in_the_way(
    root: &Path,
    tracked: &BTreeSet<PathBuf>,
    edits: &[FileEdit],
) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    for edit in edits {
        let mut parts = Vec::from_iter(edit.path.ancestors().filter(|part| !part.as_os_str().is_empty()));
        parts.reverse();
        let is_no_folder = |part: &&Path| root.join(part).symlink_metadata().is_ok_and(|file| !file.is_dir());
        if let Some(file) = parts.into_iter().find(is_no_folder) {
            if !tracked.contains(file) {
                found.insert(file.to_owned());
            }
        } else if edit.after.as_ref().is_some_and(|entry| !entry.is_submodule()) {
            let inside = WalkDir::new(root.join(&edit.path)).into_iter().flatten();
            let files = inside.filter(|entry| !entry.file_type().is_dir());
            let paths = files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()));
            found.extend(paths.filter(|path| !tracked.contains(path)));
        }
    }
    found
}

/// Like `untracked_in_the_way`, and also those of `uncommitted` that are at, above or below an edit.
pub fn work_in_the_way(
    git: &Git,
    uncommitted: &BTreeSet<PathBuf>,
    edits: &[FileEdit],
) -> Result<BTreeSet<PathBuf>> {
    let mut found = untracked_in_the_way(git.root(), &git.list_files(&[])?, edits);
    let edited: BTreeSet<&Path> = edits.iter().map(|edit| edit.path.as_path()).collect();
    found.extend(
        uncommitted.iter().filter(|path| path.ancestors().any(|part| edited.contains(part))).cloned(),
    );
    let above_edits = edited.iter().flat_map(|path| path.ancestors());
    found.extend(above_edits.filter(|part| uncommitted.contains(*part)).map(Path::to_owned));
    Ok(found)
}

pub fn is_of_submodule(edit: &FileEdit) -> bool {
    edit.before.iter().chain(&edit.after).any(TreeEntry::is_submodule)
}

pub fn listed<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    text::one_line(&Vec::from_iter(paths.into_iter().map(|path| path.to_string_lossy())).join(", "), 400)
}
