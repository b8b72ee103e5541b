//! Carries a rollback point over a stop, so that it undoes the iteration and nothing that the user did meanwhile.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Scm;
use super::in_the_way::listed;
use super::rollback::{RollbackPoint, Trees};
use crate::git::output::FileEdit;
use crate::git::scratch_index::ScratchIndex;
use crate::git::{CommitId, TreeId};
use crate::os::files;

/// The two ends of an iteration that was cut short.
#[derive(Clone, Debug, PartialEq)]
pub struct StoppedIteration {
    pub branch: Option<String>,
    pub head_before: Option<CommitId>,
    pub head_at_stop: Option<CommitId>,
    /// What a rollback at the stop would have left.
    pub before: Trees,
    pub at_stop: Trees,
    /// The earlier mode of each file whose mode the iteration has lost.
    pub modes: BTreeMap<String, u32>,
}

impl Scm<'_> {
    /// Notes how far the iteration since `mark` has got. Call it once the agent is gone.
    pub fn stop_iteration(&mut self, mark: &RollbackPoint) -> Result<StoppedIteration> {
        let index = ScratchIndex::in_repository(self.project)?;
        let plan = self.plan_rollback(&index, mark)?;
        let lost = mark.modes.0.iter().filter(|(path, mode)| files::mode(path) != Some(**mode));
        Ok(StoppedIteration {
            branch: mark.branch.clone(),
            head_before: mark.head.clone(),
            before: Trees { on_disk: index.tree_with_edits(&plan.on_disk, &plan.edits)?, ..plan.wanted },
            at_stop: Trees {
                committed: index.git().tree_of(plan.head.as_ref())?,
                staged: index.staged_tree()?,
                on_disk: plan.on_disk,
            },
            head_at_stop: plan.head,
            modes: lost.filter_map(|(path, mode)| Some((path.to_str()?.to_owned(), *mode))).collect(),
        })
    }

    /// The project as it is now, less the work of `stopped`. It fails where that cannot be told from the user's.
    pub fn mark_without(&mut self, stopped: &StoppedIteration) -> Result<RollbackPoint> {
        let mut mark = self.mark()?;
        let index = ScratchIndex::in_repository(self.project)?;
        let has_its_commits = match (&stopped.head_at_stop, &mark.head) {
            (Some(at_stop), Some(head)) => index.git().is_ancestor(at_stop, head),
            (at_stop, _) => at_stop.is_none(),
        };
        ensure!(has_its_commits && mark.branch == stopped.branch, "the branch has changed since the stop");
        let StoppedIteration { before, at_stop, .. } = stopped;
        mark.trees = Trees {
            committed: undone(&index, &mark.trees.committed, &at_stop.committed, &before.committed)?,
            staged: undone(&index, &mark.trees.staged, &at_stop.staged, &before.staged)?,
            on_disk: undone(&index, &mark.trees.on_disk, &at_stop.on_disk, &before.on_disk)?,
        };
        mark.head = stopped.head_before.clone();
        for (path, mode) in &stopped.modes {
            mark.modes.0.entry(path.into()).or_insert(*mode);
        }
        Ok(mark)
    }
}

/// `now` with the way from `at_stop` back to `before` gone on it.
fn undone(index: &ScratchIndex, now: &TreeId, at_stop: &TreeId, before: &TreeId) -> Result<TreeId> {
    let git = index.git();
    let files = git.entries_of(now)?;
    let users = git.diff_trees(at_stop, now)?;
    let mut edits = Vec::new();
    let mut conflicts = Vec::new();
    for edit in git.diff_trees(at_stop, before)? {
        let present = files.get(&edit.path).cloned();
        // A file that comes back would displace a folder of the user's of that name, or the other way round.
        let collides = edit.after.is_some()
            && users.iter().any(|other| {
                other.path != edit.path
                    && (other.path.starts_with(&edit.path) || edit.path.starts_with(&other.path))
            });
        match git.apply_change(&present, &edit.before, &edit.after)? {
            Some(after) if !collides => edits.push(FileEdit { path: edit.path, before: present, after }),
            _ => conflicts.push(edit.path),
        }
    }
    ensure!(conflicts.is_empty(), "both it and you have changed {}", listed(&conflicts));
    index.tree_with_edits(now, &edits)
}
