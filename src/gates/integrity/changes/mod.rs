//! Reads what a run changed, for the integrity gate. The user's index is never written.

#[cfg(test)]
mod tests;
mod working_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use chrono::{DateTime, Utc};
use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use self::working_tree::WorkingTree;
use super::analysis::{self, FileSet, IntegrityReport};
use crate::git::pulled::PulledEdits;
use crate::git::{CommitId, Git};
use crate::text;

/// What the working tree is compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// HEAD when the work began. `None` in a repository without commits.
    pub start_commit: Option<CommitId>,
    /// A commit of the working tree at the start, if that had uncommitted work.
    pub snapshot: Option<CommitId>,
    /// With a start time, commits that others made are set aside. Without, everything is judged.
    pub started_at: Option<DateTime<Utc>>,
    /// The command that the run pinned, which is followed into the scripts that it runs.
    pub test_command: Option<String>,
}

/// Compares the tests in the working tree, committed or not, with those of the baseline.
/// A comparison that takes longer than `limit` is an error.
pub fn review(
    git: &Git,
    baseline: &Baseline,
    ignore_globs: &[String],
    limit: Duration,
) -> Result<IntegrityReport> {
    let ignored = glob_set(ignore_globs)?;
    let base = baseline.snapshot.as_ref().or(baseline.start_commit.as_ref());
    let blobs = match base {
        Some(commit) => git.files_of(commit)?,
        None => BTreeMap::new(),
    };
    let pulled = match baseline.started_at {
        Some(since) => PulledEdits::find(git, baseline.start_commit.as_ref(), since)?,
        None => PulledEdits::default(),
    };
    let work = WorkingTree::list(git, base, &blobs)?;

    let old_paths: BTreeSet<&str> = blobs.keys().map(String::as_str).chain(pulled.paths()).collect();
    let all: BTreeSet<&str> =
        old_paths.iter().copied().chain(work.paths.iter().map(String::as_str)).collect();
    let changed: BTreeSet<&str> = work.touched.iter().map(String::as_str).chain(pulled.paths()).collect();
    let test_command = baseline.test_command.as_deref();
    let wanted = analysis::files_to_read(&changed, &all, test_command);
    let ids = wanted.iter().flat_map(|path| blobs.get(*path).into_iter().chain(pulled.blobs(path)));
    let contents = git.read_blobs(ids)?;

    let mut before = FileSet::default();
    let mut after = FileSet::default();
    for path in all {
        if !wanted.contains(path) {
            if pulled.leaves(path).unwrap_or(blobs.contains_key(path)) {
                before.add(path, None);
            }
            if work.paths.contains(path) {
                after.add(path, None);
            }
            continue;
        }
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
    let test_command = baseline.test_command.clone();
    within(limit, move || {
        let is_ignored = |path: &str| Path::new(path).ancestors().any(|path| ignored.is_match(path));
        analysis::compare(&before, &after, test_command.as_deref(), is_ignored)
    })
}

/// The comparison is pure, so one that is given up on can be left to end by itself.
fn within(
    limit: Duration,
    compare: impl FnOnce() -> IntegrityReport + Send + 'static,
) -> Result<IntegrityReport> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(compare())))?;
    receiver.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => {
            anyhow!(
                "comparing the tests took over {}; raise gates.timeout, or the hook's timeout if that is shorter",
                text::duration(limit)
            )
        }
        RecvTimeoutError::Disconnected => anyhow!("comparing the tests crashed, which is a bug in ralph"),
    })
}

pub fn glob_set(globs: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let parsed = Glob::new(glob.trim_start_matches("./").trim_end_matches('/'));
        set.add(parsed.with_context(|| {
            format!("`{glob}` in gates.integrity_ignore is no glob; write it like `tests/legacy/**`")
        })?);
    }
    Ok(set.build()?)
}
