//! Gathers a run's report from its state, its journal and git.

use anyhow::Result;

use super::Supervisor;
use crate::engine::owner;
use crate::engine::report::Report;
use crate::engine::run::Run;
use crate::git::project::Project;
use crate::git::{CommitId, undo};

impl Supervisor {
    /// Every run that is kept, the latest first.
    pub fn history(&self) -> Result<Vec<Run>> {
        // Marks a run whose owner is gone. In a tree that cannot be written, it is shown as stored.
        let _ = self.latest();
        self.store.history()
    }

    /// The latest `run`, knowing whether the project is still what its ending speaks of.
    pub fn compared_with_now(&self, run: Run) -> Run {
        let mut run = self.knowing_of_an_undo(run);
        if self.can_compare(&run) && !self.waits_on_its_branch(&run) {
            run.observed.has_changed_since = self.checkout(&run).work() != run.observed.work;
        }
        run
    }

    /// As `compared_with_now`, for a run that later ones have followed, so that a change is no news.
    pub fn knowing_of_an_undo(&self, mut run: Run) -> Run {
        if let Some((git, target)) = self.project.git().zip(run.to_undo()) {
            run.observed.is_undone = self.can_compare(&run) && undo::is_undone(&git, &target);
        }
        run
    }

    fn can_compare(&self, run: &Run) -> bool {
        let has_its_tree =
            !self.tree_is_gone && run.checkout.work_tree.as_ref().is_none_or(|tree| tree.exists());
        !run.ledger.is_running() && run.contract.checks_work() && has_its_tree
    }

    /// Whether all of the run's work is on its branch as it left it, while the user is on another.
    fn waits_on_its_branch(&self, run: &Run) -> bool {
        let (Some(git), Some(branch)) = (self.project.git(), &run.observed.branch) else { return false };
        run.checkout.work_tree.is_none()
            && run.observed.uncommitted.is_empty()
            && run.last_check.as_ref().is_none_or(|check| !check.had_uncommitted_files)
            && git.current_branch().as_ref() != Some(branch)
            && git.commit_id(&format!("refs/heads/{branch}")) == run.observed.head
    }

    /// The files that an ended run left uncommitted, and that still are.
    pub fn still_uncommitted(&self, run: &Run) -> Vec<String> {
        let checkout = self.checkout(run);
        let names = checkout.uncommitted(&run.pins).map(|(name, _)| name);
        names.filter(|name| run.observed.uncommitted.contains(name)).cloned().collect()
    }

    /// Reads only commits that the run recorded, so that later work never shows in an ended run's report.
    pub fn report(&self, run: &Run, is_latest: bool) -> Report {
        let mut report = Report::of(run, is_latest, run.now());
        self.store.journal(&run.id).read(|record| report.learn(record));
        let end = if run.ledger.is_running() { self.head_of(run) } else { run.observed.head.clone() };
        let start = run.pins.commit.as_ref();
        if let Some((git, end)) = self.project.git().zip(end) {
            match git.commits(start, &end).and_then(|commits| Ok((commits, git.file_changes(start, &end)?))) {
                Ok(work) => (report.commits, report.files) = work,
                Err(error) => report.warnings.push(format!("the run's commits cannot be read: {error:#}")),
            }
        }
        report
    }

    /// Where the run's work stands now, also in the middle of a turn.
    pub(super) fn head_of(&self, run: &Run) -> Option<CommitId> {
        if self.tree_is_gone {
            return run.observed.head.clone();
        }
        let tree = run.checkout.work_tree.as_deref().map_or_else(|| self.project.clone(), Project::around);
        let head = tree.git().and_then(|git| match owner::absence(run, &self.store) {
            None => git.head(),
            // What was committed after the owner was last heard from may be anybody's.
            Some(_) => git.head_at(run.updated_at),
        });
        head.or_else(|| run.observed.head.clone())
    }
}
