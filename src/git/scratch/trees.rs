//! Names the trees that a copy can hold, compares them and mixes them. Only git's object store is written.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::output::{FileEdit, TreeEntry};
use crate::git::own_files::OwnFiles;
use crate::git::patch::FilePatch;
use crate::git::project::Project;
use crate::git::scratch_index::ScratchIndex;
use crate::git::tree::{Tree, snapshot};
use crate::git::{CommitId, TreeId};

/// What a path is to hold in a mixed tree.
#[derive(Clone, Debug, PartialEq)]
pub enum Replacement {
    /// A version from another tree, as [`diff`] gives it.
    Version(TreeEntry),
    /// A file with this content. It is executable if the file that it replaces was.
    Bytes(Vec<u8>),
    Removed,
}

impl From<Option<TreeEntry>> for Replacement {
    fn from(version: Option<TreeEntry>) -> Replacement {
        version.map_or(Replacement::Removed, Replacement::Version)
    }
}

/// The working tree as it is, committed or not. It leaves out the same files as a run's start snapshot.
pub fn tree_of_checkout(project: &Project, own: &OwnFiles) -> Result<TreeId> {
    let tree = Tree::read(project, own)?;
    if tree.dirty.is_empty() {
        return tree_of(project, tree.head.as_ref());
    }
    snapshot::tree_of_files(&ScratchIndex::in_repository(project)?, &tree)
}

/// The tree of a commit. No commit has the empty tree.
pub fn tree_of(project: &Project, commit: Option<&CommitId>) -> Result<TreeId> {
    project.require_git()?.tree_of(commit)
}

/// Each file that differs, with both of its versions. A rename is a removal and an addition.
pub fn diff(project: &Project, from: &TreeId, to: &TreeId) -> Result<Vec<FileEdit>> {
    project.require_git()?.diff_trees(from, to)
}

/// The change to each file, for reading.
pub fn patches(project: &Project, from: &TreeId, to: &TreeId) -> Result<Vec<FilePatch>> {
    project.require_git()?.patches(from, to)
}

/// The content of a plain file in `tree`.
pub fn file_in(project: &Project, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
    let git = project.require_git()?;
    let Some(entry) = git.version_in(tree, Path::new(path))?.filter(TreeEntry::is_file) else {
        return Ok(None);
    };
    Ok(git.read_blobs([&entry.id])?.remove(&entry.id))
}

/// `base` with these paths replaced.
pub fn replace(
    project: &Project,
    base: &TreeId,
    replacements: impl IntoIterator<Item = (PathBuf, Replacement)>,
) -> Result<TreeId> {
    let index = ScratchIndex::in_repository(project)?;
    let files = index.git().entries_of(base)?;
    let mut edits = Vec::new();
    for (path, replacement) in replacements {
        let before = files.get(&path).cloned();
        let after = match replacement {
            Replacement::Version(entry) => Some(entry),
            Replacement::Removed => None,
            Replacement::Bytes(bytes) => {
                let mode =
                    if before.as_ref().is_some_and(TreeEntry::is_executable) { "100755" } else { "100644" };
                Some(TreeEntry { mode: mode.to_owned(), id: index.git().write_blob(bytes)? })
            }
        };
        edits.push(FileEdit { path, before, after });
    }
    index.tree_with_edits(base, &edits)
}
