//! Undoes an iteration with a new commit, and keeps what it did under a ref.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};

use super::in_the_way::{is_of_submodule, listed, untracked_in_the_way};
use super::modes::FileModes;
use super::moved::{Whereabouts, move_back};
use super::{Scm, restore};
use crate::git::history::CommitSummary;
use crate::git::merge::OnConflict;
use crate::git::output::FileEdit;
use crate::git::ownership::identity;
use crate::git::scratch_index::ScratchIndex;
use crate::git::tree::{Tree, ensure_no_open_operation, hidden, snapshot};
use crate::git::{CommitId, Git, TreeId, provenance};
use crate::text;

/// How things stood before an iteration: all that a rollback needs to put them back.
#[derive(Clone, Debug)]
pub struct RollbackPoint {
    time: DateTime<Utc>,
    pub(super) branch: Option<String>,
    pub(super) head: Option<CommitId>,
    pub(super) trees: Trees,
    /// Files and folders that `trees` does not hold, being ignored or too large. They are never touched.
    unsaved: BTreeSet<PathBuf>,
    whereabouts: Whereabouts,
    pub(super) modes: FileModes,
}

/// The content of HEAD, of the index and of the working tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Trees {
    pub committed: TreeId,
    pub staged: TreeId,
    pub on_disk: TreeId,
}

/// What a rollback will do. Working it out changes no file.
pub(super) struct RollbackPlan {
    pub head: Option<CommitId>,
    pub on_disk: TreeId,
    /// The marked trees, with the commits that the agent pulled.
    pub wanted: Trees,
    /// The iteration's commits, the oldest first. `None` if HEAD has none that the mark lacks.
    reverted: Option<Vec<CommitSummary>>,
    /// The edits to make on disk, none of which touches a file that git has no copy of.
    pub edits: Vec<FileEdit>,
    /// The ignored files that were moved, each with its earlier place.
    moved: BTreeMap<PathBuf, PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rollback {
    pub reverted_commits: usize,
}

impl Scm<'_> {
    pub fn mark(&mut self) -> Result<RollbackPoint> {
        ensure_no_open_operation(self.project)?;
        let index = ScratchIndex::in_repository(self.project)?;
        let git = index.git();
        let tree = hidden::read_all(self.project, self.own)?;
        let mut unsaved = BTreeSet::from_iter(git.ignored_paths()?);
        let trees = Trees {
            committed: git.tree_of(tree.head.as_ref())?,
            staged: index.staged_tree()?,
            on_disk: save_files(&index, &tree, &mut unsaved)?,
        };
        Ok(RollbackPoint {
            time: Utc::now(),
            branch: git.current_branch(),
            whereabouts: Whereabouts::of(git.root(), &unsaved),
            modes: FileModes::of(git.root(), tree.dirty.values().map(|file| &file.path)),
            head: tree.head,
            trees,
            unsaved,
        })
    }

    /// Brings the content of HEAD, the index and the files back to `mark`, but for commits that the agent
    /// pulled. The ref `keep_as` gets everything as it was just before.
    pub fn roll_back(&mut self, mark: &RollbackPoint, keep_as: &str) -> Result<Rollback> {
        let index = ScratchIndex::in_repository(self.project)?;
        let git = index.git();
        let RollbackPlan { head, on_disk, wanted, reverted, edits, moved } =
            self.plan_rollback(&index, mark)?;
        keep_work(git, head.as_ref(), &on_disk, keep_as)?;
        let mut new_head = mark.head.clone();
        if let (Some(head), Some(reverted)) = (&head, &reverted) {
            new_head =
                Some(self.revert(git, mark, head, &wanted.committed, &revert_message(reverted, keep_as))?);
        }
        let reverted = reverted.unwrap_or_default();

        git.call(["read-tree", "--reset", &wanted.staged]).run()?;
        if new_head != head
            && let Some(new_head) = &new_head
        {
            let old_head = head.as_deref().unwrap_or_default();
            git.call(["update-ref", "-m", "revert: roll back an iteration", "HEAD", new_head, old_head])
                .run()?;
        }
        restore::write_edits(&index, &edits, &wanted.on_disk)
            .with_context(|| format!("cannot put the files back; the iteration's work is in {keep_as}"))?;
        mark.modes.restore();
        let committed = git.paths_of_commits(reverted.iter().map(|commit| &commit.id))?;
        for (now, before) in &moved {
            // A file in the history stays where that has it, so that a push still knows it for the user's.
            if !committed.iter().any(|path| path.starts_with(now)) && move_back(git.root(), now, before) {
                restore::remove_new_folders(git.root(), now, mark.time);
            }
        }
        for edit in &edits {
            restore::remove_new_folders(git.root(), &edit.path, mark.time);
        }
        Ok(Rollback { reverted_commits: reverted.len() })
    }

    pub(super) fn plan_rollback(&self, index: &ScratchIndex, mark: &RollbackPoint) -> Result<RollbackPlan> {
        ensure_no_open_operation(self.project)?;
        let git = index.git();
        mark.ensure_same_branch(git)?;
        let tree = hidden::read_all(self.project, self.own)?;
        let mut unsaved = mark.unsaved.clone();
        let on_disk = save_files(index, &tree, &mut unsaved)?;

        let mut wanted = mark.trees.clone();
        let mut reverted = None;
        if let Some(head) = &tree.head
            && !mark.descends_from(git, head)
        {
            let pulled = provenance::from_remotes(git, mark.head.as_ref(), mark.time)?;
            for commit in &pulled {
                wanted.include(index, commit)?;
            }
            let mut commits = git.commits(mark.head.as_ref(), head)?;
            commits.retain(|commit| !pulled.contains(&commit.id) && !self.ownership.may_be_users(&commit.id));
            reverted = Some(commits);
        }

        let mut edits = git.diff_trees(&on_disk, &wanted.on_disk)?;
        let ignored = git.ignored_paths()?;
        let changed = edits.iter().map(|edit| &edit.path).chain(&ignored).chain(&unsaved);
        let moved = mark.whereabouts.moved_among(git.root(), changed);
        unsaved.extend(moved.keys().cloned());
        self.keep_safe_edits(&mut edits, mark, &unsaved)?;
        Ok(RollbackPlan { head: tree.head, on_disk, wanted, reverted, edits, moved })
    }

    /// A commit of `tree` on top of `head`.
    fn revert(
        &mut self,
        git: &Git,
        mark: &RollbackPoint,
        head: &CommitId,
        tree: &TreeId,
        message: &str,
    ) -> Result<CommitId> {
        let mut parents = vec![head];
        if let Some(marked) = &mark.head
            && !git.is_ancestor(marked, head)
        {
            // The agent amended or dropped commits. They may be published, so they rejoin the branch.
            parents.push(marked);
        } else if git.tree_of(Some(head))? == *tree {
            return Ok(head.clone());
        }
        restore::commit_tree(git, tree, &parents, message, self.watchdog)
    }

    /// Drops the edits of files that no tree holds, and fails if the others would destroy such a file.
    fn keep_safe_edits(
        &self,
        edits: &mut Vec<FileEdit>,
        mark: &RollbackPoint,
        unsaved: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        let root = &self.project.root;
        edits.retain(|edit| !self.own.contains(&edit.path.to_string_lossy()) && !is_of_submodule(edit));
        // An edit that writes a file cannot be dropped, since the file would be missing.
        edits
            .retain(|edit| !is_among(&edit.path, if edit.after.is_some() { &mark.unsaved } else { unsaved }));
        let replaced =
            edits.iter().filter(|edit| edit.before.is_some()).map(|edit| edit.path.clone()).collect();
        let written: BTreeSet<&PathBuf> =
            edits.iter().filter(|edit| edit.after.is_some()).map(|edit| &edit.path).collect();
        let mut in_the_way = untracked_in_the_way(root, &replaced, edits);
        // What the iteration made there and had git ignore may go, and so may a file that the mark holds.
        in_the_way.retain(|path| {
            is_among(path, unsaved)
                || !written.contains(path) && !identity::was_made_after(&root.join(path), mark.time)
        });
        in_the_way.extend(written.into_iter().filter(|path| is_among(path, unsaved)).cloned());
        ensure!(
            in_the_way.is_empty(),
            "files that git has no copy of are in the way: {}; undo the iteration by hand",
            listed(&in_the_way)
        );
        Ok(())
    }
}

impl RollbackPoint {
    fn descends_from(&self, git: &Git, commit: &CommitId) -> bool {
        self.head.as_ref().is_some_and(|head| git.is_ancestor(commit, head))
    }

    fn ensure_same_branch(&self, git: &Git) -> Result<()> {
        const NO_BRANCH: &str = "a detached HEAD";
        let branch = git.current_branch();
        ensure!(
            branch == self.branch,
            "the iteration began on {} and ended on {}; undo it by hand",
            self.branch.as_deref().unwrap_or(NO_BRANCH),
            branch.as_deref().unwrap_or(NO_BRANCH)
        );
        Ok(())
    }
}

impl Trees {
    /// Makes the changes of someone else's commit to all three trees.
    fn include(&mut self, index: &ScratchIndex, commit: &CommitId) -> Result<()> {
        let git = index.git();
        let parent = git.tree_of(git.first_parent(commit).as_ref())?;
        let theirs = git.diff_trees(&parent, &git.tree_of(Some(commit))?)?;
        let old = self.committed.clone();
        let edits = git.carry_edits(&theirs, &parent, &old, OnConflict::TakeTheEdits)?;
        self.committed = index.tree_with_edits(&old, &edits)?;
        // These two hold the user's uncommitted work, which wins a conflict.
        for tree in [&mut self.staged, &mut self.on_disk] {
            let carried = git.carry_edits(&edits, &old, tree, OnConflict::KeepTheTrees)?;
            *tree = index.tree_with_edits(tree, &carried)?;
        }
        Ok(())
    }
}

/// The tree of the files on disk, except those in `unsaved`, which gains the ones that cannot be saved.
fn save_files(index: &ScratchIndex, tree: &Tree, unsaved: &mut BTreeSet<PathBuf>) -> Result<TreeId> {
    let git = index.git();
    unsaved.extend(snapshot::left_out(git.root(), tree));
    let files = tree.dirty.values().filter(|file| !is_among(&file.path, unsaved));
    index.tree_with_files(&git.tree_of(tree.head.as_ref())?, files)
}

/// Points the ref `keep_as` at `head`, or at a commit on top of it if there is uncommitted work.
fn keep_work(git: &Git, head: Option<&CommitId>, on_disk: &TreeId, keep_as: &str) -> Result<()> {
    let kept = match head {
        Some(head) if git.tree_of(Some(head))? == *on_disk => head.clone(),
        _ => snapshot::commit(git, on_disk, head.cloned().as_slice(), "Uncommitted work of an iteration")?,
    };
    git.call(["update-ref", "--create-reflog", keep_as, &kept]).run()
}

fn is_among(path: &Path, files_and_folders: &BTreeSet<PathBuf>) -> bool {
    path.ancestors().any(|part| files_and_folders.contains(part))
}

/// `reverted` has the oldest commit first. The message lists the newest first, as `git revert` would.
fn revert_message(reverted: &[CommitSummary], keep_as: &str) -> String {
    let subject = match reverted {
        [only] => format!("Revert \"{}\"", only.subject),
        _ => format!("Revert {} of one iteration", text::count(reverted.len(), "commit")),
    };
    let list: String =
        reverted.iter().rev().map(|commit| format!("This reverts commit {}.\n", commit.id)).collect();
    format!("{subject}\n\n{list}\nralph rolled the iteration back. Its work is in {keep_as}.\n")
}
