//! Saves uncommitted work as a commit, touching neither the working tree nor the index.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::Tree;
use crate::git::output::Change;
use crate::git::project::Project;
use crate::git::scratch_index::ScratchIndex;
use crate::git::{CommitId, Git, TreeId};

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

    index.load(&git.commit_or_empty_tree(tree.head.as_ref())?)?;
    let paths = tree.dirty.values().map(|file| &file.path);
    index.add_files(paths.filter(|path| can_save(&project.root.join(path))))?;
    let saved = commit(git, &index.write_tree()?, &parents, message)?;
    git.set_ref(name, &saved)?;
    Ok(saved)
}

/// What HEAD was when `snapshot` was saved. `None` if there were no commits yet.
pub fn head_of(git: &Git, snapshot: &CommitId) -> Option<CommitId> {
    let parent = git.first_parent(snapshot)?;
    let subject = git.call(["log", "-1", "--no-show-signature", "--format=%s", &parent]).text().ok()?;
    if subject == STAGED { None } else { Some(parent) }
}

/// A deletion can be saved; a nested repository, or a file that is huge or unreadable, cannot.
pub fn can_save(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return true };
    metadata.is_symlink()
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
