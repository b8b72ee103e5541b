//! Saves uncommitted work as a commit, touching neither the working tree nor the index.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{DirtyFile, Tree};
use crate::git::output::{Change, Version};
use crate::git::project::Project;
use crate::git::scratch_index::ScratchIndex;
use crate::git::{CommitId, Git, TreeId, dependencies};

const LARGEST_SAVED: u64 = 100 << 20;
const STAGED: &str = "What was staged";

/// ralph makes its own commits under this name, so that they work where the user has no git identity.
const IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "ralph"),
    ("GIT_AUTHOR_EMAIL", "ralph@localhost"),
    ("GIT_COMMITTER_NAME", "ralph"),
    ("GIT_COMMITTER_EMAIL", "ralph@localhost"),
];

/// Points `name` at a commit of the tree as it is, and returns that commit. As in a stash, its first
/// parent is HEAD and its second holds what was staged.
pub fn save(project: &Project, tree: &Tree, name: &str, message: &str) -> Result<CommitId> {
    let index = ScratchIndex::in_repository(project)?;
    let git = index.git();

    let mut parents = Vec::from_iter(tree.head.clone());
    // An index with conflicts has no tree. Its files are still saved below.
    if tree.dirty.values().any(|file| file.change == Change::Staged)
        && let Ok(staged) = index.staged_tree()
    {
        parents.push(commit(git, &staged, &parents, STAGED)?);
    }

    let saved = commit(git, &tree_of_files(&index, tree)?, &parents, message)?;
    git.set_ref(name, &saved)?;
    Ok(saved)
}

/// HEAD's tree with every uncommitted change that can be saved.
pub(in crate::git) fn tree_of_files(index: &ScratchIndex, tree: &Tree) -> Result<TreeId> {
    let git = index.git();
    let left_out = left_out(git.root(), tree);
    index.load(&git.commit_or_empty_tree(tree.head.as_ref())?)?;
    let mut present = Vec::new();
    let mut gone = Vec::new();
    for DirtyFile { path, change, .. } in tree.dirty.values() {
        if path.ancestors().any(|part| left_out.contains(part)) {
            // A submodule's commit can be saved, though its files cannot.
            if *change != Change::Untracked && git.root().join(path).is_dir() {
                present.push(path);
            }
        } else if is_file_or_link(git.root(), path) {
            present.push(path);
        } else {
            gone.push(path);
        }
    }
    index.remove_files(gone.into_iter())?;
    index.add_files(present.into_iter())?;
    index.write_tree()
}

/// What a snapshot of `tree` does not hold: inner repositories, huge or unreadable files, and untracked
/// folders of installed packages.
pub fn left_out(root: &Path, tree: &Tree) -> BTreeSet<PathBuf> {
    let mut dependencies = dependencies::Finder::new(root);
    let mut left_out = BTreeSet::new();
    for file in tree.dirty.values() {
        if file.change == Change::Untracked
            && let Some(folder) = dependencies.folder_of(&file.path)
        {
            left_out.insert(folder.to_owned());
        } else if !can_save(&root.join(&file.path)) {
            left_out.insert(file.path.clone());
        }
    }
    left_out
}

/// A path below a link is gone as far as git is concerned, whatever the link leads to.
fn is_file_or_link(root: &Path, path: &Path) -> bool {
    root.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir())
        && !path.ancestors().skip(1).any(|folder| root.join(folder).is_symlink())
}

/// What HEAD was when `snapshot` was saved. `None` if there were no commits yet.
fn head_of(git: &Git, snapshot: &CommitId) -> Option<CommitId> {
    let parent = git.first_parent(snapshot)?;
    let subject = git.call(["log", "-1", "--no-show-signature", "--format=%s", &parent]).text().ok()?;
    if subject == STAGED { None } else { Some(parent) }
}

/// A deletion can be saved; a nested repository, or a file that is huge or unreadable, cannot.
fn can_save(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return true };
    // A plain folder in a file's place is a deletion, and its files are listed by themselves.
    metadata.is_symlink()
        || metadata.is_dir() && Project::repository_at(path).is_none()
        || metadata.is_file() && metadata.len() <= LARGEST_SAVED && fs::File::open(path).is_ok()
}

/// Makes a commit of ralph's own, on no branch.
pub fn commit(git: &Git, tree: &TreeId, parents: &[CommitId], message: &str) -> Result<CommitId> {
    let mut call = git.call(["commit-tree", "--no-gpg-sign", "-m", message, tree]);
    for parent in parents {
        call = call.arg("-p").arg(parent);
    }
    for (name, value) in IDENTITY {
        call = call.env(name, value);
    }
    call.text().map(CommitId::new)
}

/// A file as it was committed when `snapshot` was saved, and as the snapshot holds it.
pub fn edit_in(git: &Git, snapshot: &CommitId, path: &Path) -> Result<(Version, Version)> {
    let committed = git.version_in(&git.tree_of(head_of(git, snapshot).as_ref())?, path)?;
    Ok((committed, git.version_in(&git.tree_of(Some(snapshot))?, path)?))
}
