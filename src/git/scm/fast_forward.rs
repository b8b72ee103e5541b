//! Moves the checked-out branch on to a commit that has been verified elsewhere.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::in_the_way::{listed, work_in_the_way};
use super::modes::FileModes;
use super::pull::plain_options;
use super::shield::NO_HOOKS;
use super::submodules;
use crate::git::output::FileEdit;
use crate::git::own_files::OwnFiles;
use crate::git::project::Project;
use crate::git::tree::{self, hidden};
use crate::git::{CommitId, Git};

/// This ref of one working tree names the commit while its files are being written.
const UNDER_WAY: &str = "refs/worktree/ralph-fast-forward";

#[derive(Debug, PartialEq)]
pub enum FastForward {
    Done,
    /// HEAD is no longer the commit that was merged with.
    Outdated,
    /// These files have uncommitted work that the move would replace.
    InTheWay(String),
}

pub fn fast_forward(project: &Project, from: &CommitId, to: &CommitId) -> Result<FastForward> {
    let git = project.require_git()?;
    tree::ensure_no_open_operation(project)?;
    let tree = hidden::read_all(project, &OwnFiles::default())?;
    if tree.head.as_ref() != Some(from) {
        return Ok(FastForward::Outdated);
    }
    let edits = git.diff_commits(Some(from), Some(to))?;
    let uncommitted: BTreeSet<_> = tree.dirty.into_values().map(|file| file.path).collect();
    let in_the_way = work_in_the_way(&git, &uncommitted, &edits)?;
    if !in_the_way.is_empty() {
        return Ok(FastForward::InTheWay(listed(&in_the_way)));
    }
    ensure!(
        submodules::can_follow(&git, &edits),
        "a submodule here lacks the commit that the work gave it; fetch it there"
    );
    git.set_ref(UNDER_WAY, to)?;
    move_to(&git, to, &edits).map(|()| FastForward::Done)
}

/// Completes a move that was cut off with only some of its files written.
pub fn finish_fast_forward(project: &Project) -> Result<()> {
    let git = project.require_git()?;
    let Some((to, head)) = git.commit_id(UNDER_WAY).and_then(|to| Some((to, git.head()?))) else {
        return Ok(());
    };
    if to == head || !git.is_ancestor(&head, &to) {
        return git.call(["update-ref", "-d", UNDER_WAY]).run();
    }
    let edits = git.diff_commits(Some(&head), Some(&to))?;
    let on_disk = Vec::from_iter(edits.iter().filter(|edit| project.root.join(&edit.path).is_file()));
    let ids = git.blob_ids_on_disk(on_disk.iter().map(|edit| &edit.path))?;
    let written =
        on_disk.iter().zip(ids).filter(|(edit, id)| edit.after.as_ref().is_some_and(|it| it.id == *id));
    // git refuses to replace a changed file, unless the index shows that it has its new content already.
    let paths = written.map(|(edit, _)| &edit.path);
    git.call(["update-index", "--add", "-z", "--stdin"]).input_paths(paths).run()?;
    move_to(&git, &to, &edits)
}

/// With no hooks to run, git is left to finish even if ralph is killed meanwhile.
fn move_to(git: &Git, to: &CommitId, edits: &[FileEdit]) -> Result<()> {
    let modes = FileModes::of(git.root(), edits.iter().map(|edit| &edit.path));
    let settings = plain_options().chain(NO_HOOKS);
    let merge = [
        "merge",
        "--quiet",
        "--ff-only",
        "--no-squash",
        "--no-verify-signatures",
        "--no-overwrite-ignore",
        to,
    ];
    let moved = git.call(settings.chain(merge)).run();
    modes.restore();
    git.call(["update-ref", "-d", UNDER_WAY]).run()?;
    moved.and_then(|()| submodules::follow(git, edits))
}
