//! Gathers a run's report from its state, its journal and git.

use anyhow::Result;
use chrono::Utc;

use super::Judge;
use crate::policy::report::{Commit, FileChange, Report};
use crate::policy::run::Run;
use crate::sys::git::Git;
use crate::sys::owner;
use crate::sys::project::Project;

impl Judge {
    /// Every run that is kept, the latest first.
    pub fn history(&self) -> Result<Vec<Run>> {
        // Marks a run whose owner is gone. In a tree that cannot be written, it is shown as stored.
        let _ = self.latest();
        Ok(self.store.history()?.into_iter().map(|state| state.run).collect())
    }

    /// Reads only commits that the run recorded, so that later work never shows in an ended run's report.
    pub fn report(&self, run: &Run, is_latest: bool) -> Report {
        let mut report = Report::of(run, is_latest, Utc::now());
        self.store.journal(&run.id).read(|record| report.learn(record.event));
        let end = if run.ledger.is_running() { self.head_of(run) } else { run.last_commit_hash.clone() };
        let start = run.pins.commit.as_deref();
        if let Some((git, end)) = self.project.git().zip(end) {
            match commits(&git, start, &end).and_then(|commits| Ok((commits, files(&git, start, &end)?))) {
                Ok(work) => (report.commits, report.files) = work,
                Err(error) => report.warnings.push(format!("the run's commits cannot be read: {error:#}")),
            }
        }
        report
    }

    /// Where the run's work stands now, also in the middle of a turn.
    pub(super) fn head_of(&self, run: &Run) -> Option<String> {
        let tree = run.observed.work_tree.as_deref().map_or_else(|| self.project.clone(), Project::around);
        let head = tree.git().and_then(|git| match owner::absence(run, Utc::now()) {
            None => git.commit_id("HEAD"),
            // What was committed after the owner was last heard from may be anybody's.
            Some(_) => git.commit_id(&format!("HEAD@{{{}}}", run.updated_at.format("%F %T +0000"))),
        });
        head.or_else(|| run.last_commit_hash.clone())
    }
}

fn commits(git: &Git, start: Option<&str>, end: &str) -> Result<Vec<Commit>> {
    let range = start.map_or(end.to_owned(), |start| format!("{start}..{end}"));
    let format = "--format=%H%n%an%n%s";
    let log = git.call(["log", "-z", "--reverse", "--no-show-signature", format, &range, "--"]).text()?;
    let commit = |record: &str| {
        let mut fields = record.splitn(3, '\n').map(str::to_owned);
        Some(Commit { id: fields.next()?, author: fields.next()?, subject: fields.next()? })
    };
    Ok(log.split('\0').filter_map(commit).collect())
}

fn files(git: &Git, start: Option<&str>, end: &str) -> Result<Vec<FileChange>> {
    let start = match start {
        Some(commit) => commit.to_owned(),
        None => git.call(["hash-object", "-t", "tree", "--stdin"]).text()?,
    };
    let diff = git.call(["diff-tree", "-r", "-z", "--numstat", "--no-renames", &start, end, "--"]).text()?;
    let file = |record: &str| {
        let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        Some(FileChange { path: path.to_owned(), added: added.parse().ok(), removed: removed.parse().ok() })
    };
    Ok(diff.split('\0').filter_map(file).collect())
}
