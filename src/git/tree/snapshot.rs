//! Saves uncommitted work as a commit, touching neither the working tree nor the index.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::Tree;
use crate::git::CommitId;
use crate::git::output::Change;
use crate::git::project::Project;
use crate::git::{Call, Git};

const LARGEST_SAVED: u64 = 100 << 20;
const STAGED: &str = "What was staged";

/// Points `name` at a commit of the tree as it is, and returns that commit. As in a stash, its first
/// parent is HEAD and its second holds what was staged.
pub fn save(project: &Project, tree: &Tree, name: &str, message: &str) -> Result<CommitId> {
    let git_dir = project.git_dir.as_ref().context("there is no git repository")?;
    let git = Git::at(&project.root);
    let scratch =
        tempfile::tempdir_in(git_dir).with_context(|| format!("cannot write in {}", git_dir.display()))?;
    let index = scratch.path().join("index");
    let in_scratch = |args: &[&str]| git.call(args).env("GIT_INDEX_FILE", &index);

    let mut parents = Vec::from_iter(tree.head.clone());
    if tree.dirty.values().any(|file| file.change == Change::Staged)
        && fs::copy(git_dir.join("index"), &index).is_ok()
    {
        // An index with conflicts has no tree. Its files are still saved below.
        if let Ok(staged) = in_scratch(&["write-tree"]).text() {
            parents.push(commit(&git, &staged, &parents, STAGED)?);
        }
    }

    in_scratch(&["read-tree", tree.head.as_deref().unwrap_or("--empty")]).bytes()?;
    let paths = tree.dirty.values().filter(|file| can_save(&project.root.join(&file.path)));
    let list: Vec<u8> =
        paths.flat_map(|file| [file.path.as_os_str().as_encoded_bytes(), b"\0"].concat()).collect();
    in_scratch(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]).input(list).bytes()?;
    let saved = commit(&git, &in_scratch(&["write-tree"]).text()?, &parents, message)?;
    git.call(["update-ref", name, &saved]).bytes()?;
    Ok(saved)
}

/// What HEAD was when `snapshot` was saved. `None` if there were no commits yet.
pub fn head_of(git: &Git, snapshot: &str) -> Option<CommitId> {
    let parent = git.commit_id(&format!("{snapshot}^"))?;
    let subject = git.call(["log", "-1", "--no-show-signature", "--format=%s", &parent]).text().ok()?;
    (subject != STAGED).then_some(parent)
}

/// A deletion can be saved; a nested repository, or a file that is huge or unreadable, cannot.
pub fn can_save(path: &Path) -> bool {
    path.symlink_metadata().map_or(true, |metadata| {
        metadata.is_symlink()
            || metadata.is_file() && metadata.len() <= LARGEST_SAVED && fs::File::open(path).is_ok()
    })
}

/// A commit of ralph's own, on no branch.
pub fn commit(git: &Git, tree: &str, parents: &[CommitId], message: &str) -> Result<CommitId> {
    let parents = parents.iter().flat_map(|parent| ["-p", parent]);
    as_ralph(git.call(["commit-tree", "--no-gpg-sign", "-m", message, tree].into_iter().chain(parents)))
        .text()
        .map(CommitId::new)
}

/// Works where the user has no git identity.
fn as_ralph(call: Call) -> Call {
    let call = call.env("GIT_AUTHOR_NAME", "ralph").env("GIT_AUTHOR_EMAIL", "ralph@localhost");
    call.env("GIT_COMMITTER_NAME", "ralph").env("GIT_COMMITTER_EMAIL", "ralph@localhost")
}
