//! Questions about commits that have been made.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{CommitId, Git};

#[derive(Debug, Serialize)]
pub struct Commit {
    pub id: CommitId,
    pub author: String,
    pub subject: String,
}

#[derive(Debug, Serialize)]
pub struct FileChange {
    pub path: String,
    /// Lines. `None` for a binary file.
    pub added: Option<u64>,
    pub removed: Option<u64>,
}

impl Git {
    /// The commits after `start` up to `end`, the oldest first.
    pub fn commits(&self, start: Option<&CommitId>, end: &CommitId) -> Result<Vec<Commit>> {
        let range = start.map_or(end.to_string(), |start| format!("{start}..{end}"));
        let format = "--format=%H%n%an%n%s";
        let log =
            self.call(["log", "-z", "--reverse", "--no-show-signature", format, &range, "--"]).text()?;
        let commit = |record: &str| {
            let mut fields = record.splitn(3, '\n').map(str::to_owned);
            Some(Commit {
                id: CommitId::new(fields.next()?),
                author: fields.next()?,
                subject: fields.next()?,
            })
        };
        Ok(log.split('\0').filter_map(commit).collect())
    }

    /// The files that differ between two commits, with their counts of lines.
    pub fn file_changes(&self, start: Option<&CommitId>, end: &CommitId) -> Result<Vec<FileChange>> {
        let start = match start {
            Some(commit) => commit.to_string(),
            None => self.call(["hash-object", "-t", "tree", "--stdin"]).text()?,
        };
        let diff =
            self.call(["diff-tree", "-r", "-z", "--numstat", "--no-renames", &start, end, "--"]).text()?;
        let file = |record: &str| {
            let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
            Some(FileChange {
                path: path.to_owned(),
                added: added.parse().ok(),
                removed: removed.parse().ok(),
            })
        };
        Ok(diff.split('\0').filter_map(file).collect())
    }

    /// Every path that some commit after `start` touched.
    pub fn paths_committed_since(&self, start: Option<&CommitId>) -> Result<BTreeSet<String>> {
        let range = start.map_or("HEAD".into(), |start| format!("{start}..HEAD"));
        let log =
            self.call(["log", "--format=", "--name-only", "--no-renames", "-z", &range, "--"]).text()?;
        Ok(log.split('\0').map(|path| path.trim_start_matches('\n').to_owned()).collect())
    }

    pub fn tracked_paths(&self) -> Result<BTreeSet<String>> {
        Ok(self.call(["ls-files", "-z"]).text()?.split('\0').map(str::to_owned).collect())
    }

    pub fn head(&self) -> Option<CommitId> {
        self.commit_id("HEAD")
    }

    /// A file's text in HEAD, if HEAD has that file.
    pub fn committed_text(&self, path: &str) -> Option<String> {
        self.call(["show", &format!("HEAD:{path}")]).text().ok()
    }

    /// Where HEAD stood at that time, by the reflog.
    pub fn head_at(&self, time: DateTime<Utc>) -> Option<CommitId> {
        self.commit_id(&format!("HEAD@{{{}}}", time.format("%F %T +0000")))
    }

    /// When HEAD was committed, in seconds since 1970.
    pub fn head_committed_at(&self) -> Option<i64> {
        self.call(["log", "-1", "--format=%ct"]).text().ok()?.parse().ok()
    }

    pub fn set_ref(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.call(["update-ref", name, commit]).bytes().map(drop)
    }
}
