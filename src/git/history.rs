//! Questions about commits that have been made, and the references that name them.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{CommitId, Git, output};
use crate::os::encoding;

#[derive(Debug, PartialEq, Serialize)]
pub struct CommitSummary {
    pub id: CommitId,
    pub author: String,
    pub subject: String,
}

/// How many lines a file gained and lost. Both are `None` for a binary file.
#[derive(Debug, Serialize)]
pub struct FileChange {
    pub path: String,
    pub added: Option<u64>,
    pub removed: Option<u64>,
}

/// An entry of the stash list, which all worktrees share.
pub struct Stash {
    pub id: CommitId,
    /// When it was made, in seconds since 1970.
    pub time: i64,
    /// As git writes it, such as "WIP on main: 1a2b3c4 Subject".
    pub subject: String,
}

impl Git {
    /// The stash list, the newest entry first.
    pub fn stashes(&self) -> Vec<Stash> {
        let log =
            ["log", "--walk-reflogs", "--no-show-signature", "--format=%H%x09%ct%x09%s", "refs/stash", "--"];
        output::stashes(&self.call(log).bytes().unwrap_or_default()).collect()
    }

    /// The commit that `revision` names, if there is one.
    pub fn commit_id(&self, revision: &str) -> Option<CommitId> {
        let commit = format!("{revision}^{{commit}}");
        let id = self.call(["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).text();
        id.ok().map(CommitId::new)
    }

    pub fn head(&self) -> Option<CommitId> {
        self.commit_id("HEAD")
    }

    /// Where HEAD stood at that time, by the reflog.
    pub fn head_at(&self, time: DateTime<Utc>) -> Option<CommitId> {
        self.commit_id(&format!("HEAD@{{{}}}", time.format("%F %T +0000")))
    }

    /// When HEAD was committed, in seconds since 1970.
    pub fn head_committed_at(&self) -> Option<i64> {
        self.call(["log", "-1", "--format=%ct"]).text().ok()?.parse().ok()
    }

    /// The branch that is checked out. `None` when HEAD is detached.
    pub fn current_branch(&self) -> Option<String> {
        let reference = self.call(["symbolic-ref", "--quiet", "HEAD"]).text().ok()?;
        reference.strip_prefix("refs/heads/").map(String::from)
    }

    pub(super) fn first_parent(&self, commit: &CommitId) -> Option<CommitId> {
        self.commit_id(&format!("{commit}^"))
    }

    pub fn is_ancestor(&self, ancestor: &CommitId, of: &CommitId) -> bool {
        self.call(["merge-base", "--is-ancestor", ancestor, of]).run().is_ok()
    }

    /// The newest commit that two revisions share, if they share any.
    pub(super) fn merge_base(&self, one: &str, other: &str) -> Option<CommitId> {
        self.call(["merge-base", one, other]).text().ok().map(CommitId::new)
    }

    /// The commits after `start` up to `end`, the oldest first.
    pub fn commits(&self, start: Option<&CommitId>, end: &CommitId) -> Result<Vec<CommitSummary>> {
        let format = "--format=%H%n%an%n%s";
        let log =
            self.call(["log", "-z", "--reverse", "--no-show-signature", format, &range(start, end), "--"]);
        Ok(output::commits(&log.bytes()?).collect())
    }

    /// The files that differ between two commits, with their counts of lines.
    pub fn file_changes(&self, start: Option<&CommitId>, end: &CommitId) -> Result<Vec<FileChange>> {
        let start = self.commit_or_empty_tree(start)?;
        let diff = self.call(["diff-tree", "-r", "-z", "--numstat", "--no-renames", &start, end, "--"]);
        Ok(output::line_counts(&diff.bytes()?).collect())
    }

    /// Every path that some commit after `start` touched.
    pub fn paths_committed_since(&self, start: Option<&CommitId>) -> Result<BTreeSet<String>> {
        let range = range(start, "HEAD");
        let log =
            ["log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", &range, "--"];
        Ok(output::names(&self.call(log).bytes()?).collect())
    }

    /// A file's text in HEAD, if HEAD has that file.
    pub fn committed_text(&self, path: &str) -> Option<String> {
        self.call(["show", &format!("HEAD:{path}")]).text().ok()
    }

    /// The latest texts that commits after `start` gave a file, the oldest first.
    pub fn committed_versions(&self, start: &CommitId, path: &str, most: usize) -> Vec<String> {
        let list =
            self.call(["rev-list", "--reverse", &format!("--max-count={most}"), &format!("{start}..HEAD")]);
        let commits = list.arg("--").arg(format!(":(literal){path}")).text().unwrap_or_default();
        let versions =
            commits.lines().filter_map(|id| self.call(["show", &format!("{id}:{path}")]).bytes().ok());
        versions.map(|bytes| encoding::decode(&bytes)).collect()
    }

    pub fn set_ref(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.call(["update-ref", name, commit]).run()
    }
}

fn range(start: Option<&CommitId>, end: &str) -> String {
    match start {
        Some(start) => format!("{start}..{end}"),
        None => end.to_owned(),
    }
}
