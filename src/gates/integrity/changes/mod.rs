//! Reads what a run changed, for the integrity gate. The user's index is never written.

#[cfg(test)]
mod tests;
mod working_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use globset::{Glob, GlobSet, GlobSetBuilder};

use self::working_tree::WorkingTree;
use super::analysis::{self, FileSet, Finding, IntegrityReport};
use crate::git::pulled::PulledEdits;
use crate::git::{BlobId, CommitId, Git};
use crate::os::process::Control;

/// What the working tree is compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    /// HEAD when the work began. `None` in a repository without commits.
    pub start_commit: Option<CommitId>,
    /// A commit of the working tree at the start, if that had uncommitted work.
    pub snapshot: Option<CommitId>,
    /// With a start time, commits that others made are set aside. Without, everything is judged.
    pub started_at: Option<DateTime<Utc>>,
    /// These commits hold the edits that were made while the run was stopped, which are set aside too.
    pub edits_while_stopped: Vec<CommitId>,
    /// The command that the run pinned, which is followed into the scripts that it runs.
    pub test_command: Option<String>,
}

/// How often a comparison that is under way asks whether it may go on.
const TICK: Duration = Duration::from_millis(50);

/// The project at the baseline and as it is, committed or not.
pub struct BothSides {
    pub before: FileSet,
    pub after: FileSet,
    /// The blobs at the baseline of the files that may have changed.
    touched: BTreeMap<String, BlobId>,
    may_have_submodules: bool,
}

impl Baseline {
    fn commit(&self) -> Option<&CommitId> {
        self.snapshot.as_ref().or(self.start_commit.as_ref())
    }
}

/// Compares the tests in the working tree with those of the baseline. It is an error if the comparison takes
/// longer than `limit`, or the watchdog ends it.
pub fn review(
    git: &Git,
    baseline: &Baseline,
    ignore_globs: &[String],
    limit: Duration,
    watchdog: &mut dyn FnMut() -> Control,
) -> Result<IntegrityReport> {
    let began = Instant::now();
    let ignored = glob_set(ignore_globs)?;
    let is_ignored = move |path: &str| Path::new(path).ancestors().any(|path| ignored.is_match(path));
    let test_command = baseline.test_command.clone();
    let sides = BothSides::read(git, baseline, |changed, all| {
        analysis::files_to_read(changed, all, test_command.as_deref())
    })?;
    let mut opaque = sides.opaque_changes(git, baseline)?;
    opaque.retain(|note| !is_ignored(&note.file));
    let compare = move || analysis::compare(&sides.before, &sides.after, test_command.as_deref(), is_ignored);
    let mut report = within(limit.saturating_sub(began.elapsed()), watchdog, compare)?;
    report.worth_a_look.retain(|note| opaque.iter().all(|other| other.key != note.key));
    report.worth_a_look.extend(opaque);
    Ok(report)
}

impl BothSides {
    /// `choose` gets the paths that may have changed and all paths, and returns those whose text is needed.
    pub fn read(
        git: &Git,
        baseline: &Baseline,
        choose: impl for<'a> FnOnce(&BTreeSet<&'a str>, &BTreeSet<&'a str>) -> BTreeSet<&'a str>,
    ) -> Result<BothSides> {
        let blobs = match baseline.commit() {
            Some(commit) => git.files_of(commit)?,
            None => BTreeMap::new(),
        };
        let mut pulled = match baseline.started_at {
            Some(since) => PulledEdits::find(git, baseline.start_commit.as_ref(), since)?,
            None => PulledEdits::default(),
        };
        pulled.add_commits(git, &baseline.edits_while_stopped)?;
        let work = WorkingTree::list(git, baseline.commit(), &blobs)?;
        let all: BTreeSet<&str> =
            blobs.keys().chain(&work.paths).map(String::as_str).chain(pulled.paths()).collect();
        let changed: BTreeSet<&str> = work.touched.iter().map(String::as_str).chain(pulled.paths()).collect();

        let mut before = FileSet::default();
        let mut after = FileSet::default();
        let mut wanted = choose(&changed, &all);
        let outside = git.paths_outside_checkout()?;
        wanted.retain(|path| changed.contains(path) || !outside.contains(*path));
        let mut unread = &all - &wanted;
        while !wanted.is_empty() {
            let ids = wanted.iter().flat_map(|path| blobs.get(*path).into_iter().chain(pulled.blobs(path)));
            let contents = git.read_blobs(ids)?;
            for path in wanted {
                let original = blobs.get(path).and_then(|id| contents.get(id)).cloned();
                let old = pulled.replay(git, path, original, &contents)?;
                let new = if changed.contains(path) { work.read(path)? } else { old.clone() };
                if let Some(content) = &old {
                    before.add(path, Some(content));
                }
                if let Some(content) = &new {
                    after.add(path, Some(content));
                }
            }
            let included = [&before, &after].into_iter().flat_map(analysis::included_makefiles);
            wanted = included.filter_map(|path| unread.take(path.as_str())).collect();
        }
        for path in unread {
            if pulled.leaves(path).unwrap_or(blobs.contains_key(path)) {
                before.add(path, None);
            }
            if work.paths.contains(path) {
                after.add(path, None);
            }
        }
        // git lists a submodule among the files, and it has no blob.
        let may_have_submodules = blobs.contains_key(".gitmodules")
            || work.paths.iter().any(|path| !blobs.contains_key(path) && !work.touched.contains(path));
        let touched = blobs.into_iter().filter(|(path, _)| work.touched.contains(path)).collect();
        Ok(BothSides { before, after, touched, may_have_submodules })
    }

    /// The changes that may be to tests, and of which git does not show both sides.
    fn opaque_changes(&self, git: &Git, baseline: &Baseline) -> Result<Vec<Finding>> {
        let mut notes = Vec::new();
        if let Some(commit) = baseline.commit()
            && self.may_have_submodules
        {
            let changed = git.submodules_changed_since(commit)?;
            notes
                .extend(changed.iter().map(|path| analysis::unread(path, "is a submodule that was changed")));
        }
        let mut tests: BTreeMap<&str, &BlobId> =
            self.touched.iter().map(|(path, id)| (path.as_str(), id)).collect();
        tests.retain(|path, _| analysis::may_hold_tests(path) || path.ends_with(".rs"));
        if !tests.is_empty() {
            let changed = git.changed_behind_a_filter(&tests)?;
            notes.extend(
                changed
                    .iter()
                    .map(|path| analysis::unread(path, "was changed, and git stores it through a filter")),
            );
        }
        Ok(notes)
    }
}

/// The comparison is pure, so one that is given up on can be left to end by itself.
pub fn within<T: Send + 'static>(
    limit: Duration,
    watchdog: &mut dyn FnMut() -> Control,
    compare: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let began = Instant::now();
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(compare())))?;
    loop {
        match receiver.recv_timeout(TICK) {
            Ok(compared) => return Ok(compared),
            Err(RecvTimeoutError::Disconnected) => bail!("the comparison crashed, which is a bug in ralph"),
            Err(RecvTimeoutError::Timeout) => {
                ensure!(watchdog() == Control::Continue, "the comparison was stopped");
                ensure!(
                    began.elapsed() < limit,
                    "the comparison ran out of time; raise gates.timeout, or the hook's timeout if that is shorter"
                );
            }
        }
    }
}

pub fn glob_set(globs: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let parsed = Glob::new(glob.trim_start_matches("./").trim_end_matches('/'));
        set.add(parsed.with_context(|| {
            format!("`{glob}` in gates.integrity_ignore is not a valid glob; write it like `tests/legacy/**`")
        })?);
    }
    Ok(set.build()?)
}
