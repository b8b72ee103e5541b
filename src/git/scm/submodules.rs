//! Moves submodules with a pull. One that stayed behind would look like work, and be committed back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::in_the_way::{listed, work_in_the_way};
use super::modes::FileModes;
use super::{Scm, remote};
use crate::git::output::FileEdit;
use crate::git::own_files::OwnFiles;
use crate::git::project::Project;
use crate::git::tree::hidden;
use crate::git::{CommitId, Git};

impl Scm<'_> {
    /// Fetches the commits to which these edits move submodules, and fails if one of them could not follow.
    pub(super) fn prepare_submodules(&mut self, git: &Git, edits: &[FileEdit]) -> Result<()> {
        for (inner, commit) in moves(git, edits) {
            let git = inner.require_git()?;
            let name = inner.name();
            for fetch in [&["fetch", "--quiet"][..], &["fetch", "--quiet", "origin", &commit]] {
                if git.commit_id(&commit).is_none() {
                    let fetched = remote::call(&git, fetch).watched(self.watchdog);
                    fetched.with_context(|| format!("cannot fetch the submodule {name}"))?;
                }
            }
            let edits = git.diff_commits(git.head().as_ref(), Some(&commit))?;
            let in_the_way = work_in_the_way(&git, &uncommitted_paths(&inner)?, &edits)?;
            ensure!(
                in_the_way.is_empty(),
                "the submodule {name} would lose uncommitted work: {}; commit or move it",
                listed(&in_the_way)
            );
            self.prepare_submodules(&git, &edits)?;
        }
        Ok(())
    }
}

/// Whether each submodule that these edits move has its new commit.
pub fn can_follow(git: &Git, edits: &[FileEdit]) -> bool {
    moves(git, edits).iter().all(|(inner, commit)| Git::at(&inner.root).commit_id(commit).is_some())
}

/// Checks out the commits that these edits name, as `git submodule update` does.
pub fn follow(git: &Git, edits: &[FileEdit]) -> Result<()> {
    for (inner, commit) in moves(git, edits) {
        let git = inner.require_git()?;
        let edits = git.diff_commits(git.head().as_ref(), Some(&commit))?;
        let modes = FileModes::of(git.root(), edits.iter().map(|edit| &edit.path));
        let checkout =
            ["checkout", "--quiet", "--detach", "--no-overwrite-ignore", "--no-recurse-submodules", &commit];
        let moved = git.call_with_hooks(checkout).run();
        moved.with_context(|| {
            format!("the submodule {} is behind; run `git submodule update`", inner.name())
        })?;
        modes.restore();
        follow(&git, &edits)?;
    }
    Ok(())
}

/// The submodules that are checked out at another commit than these edits give them.
fn moves(git: &Git, edits: &[FileEdit]) -> Vec<(Project, CommitId)> {
    let mut moves = Vec::new();
    for edit in edits {
        if let Some(entry) = edit.after.as_ref().filter(|entry| entry.is_submodule())
            && let Some(inner) = Project::repository_at(&git.root().join(&edit.path))
            && Git::at(&inner.root).head().as_deref() != Some(&*entry.id)
        {
            moves.push((inner, CommitId::new(&*entry.id)));
        }
    }
    moves
}

fn uncommitted_paths(project: &Project) -> Result<BTreeSet<PathBuf>> {
    Ok(hidden::read_all(project, &OwnFiles::default())?.dirty.into_values().map(|file| file.path).collect())
}
