//! Gathers a run's report from its state, its journal and git.

use anyhow::Result;

use super::Supervisor;
use crate::engine::owner;
use crate::engine::report::Report;
use crate::engine::run::Run;
use crate::git::CommitId;
use crate::git::project::Project;

impl Supervisor {
    /// Every run that is kept, the latest first.
    pub fn history(&self) -> Result<Vec<Run>> {
        // Marks a run whose owner is gone. In a tree that cannot be written, it is shown as stored.
        let _ = self.latest();
        self.store.history()
    }

    /// `run`, knowing whether the project is still what its ending speaks of.
    pub fn compared_with_now(&self, mut run: Run) -> Run {
        let has_its_tree =
            !self.tree_is_gone && run.checkout.work_tree.as_ref().is_none_or(|tree| tree.exists());
        if !run.ledger.is_running() && run.contract.checks_work() && has_its_tree {
            let work = self.checkout(&run).work();
            run.observed.has_changed_since = work != run.observed.work;
            run.observed.is_undone = run.observed.has_changed_since && work == run.pins.content;
        }
        run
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
