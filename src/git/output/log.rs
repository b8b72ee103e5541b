//! What git says of commits and references.

use super::{fields, records, text_of};
use crate::git::CommitId;
use crate::git::history::{CommitSummary, Stash};

/// A commit with its place in the graph.
pub struct CommitNode {
    pub id: CommitId,
    pub parents: Vec<CommitId>,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// The committer's address.
    pub committer: String,
}

/// One move of a reference.
pub struct ReflogEntry {
    pub commit: CommitId,
    pub reference: String,
    /// When the reference moved, in seconds since 1970.
    pub time: i64,
    pub message: String,
}

pub struct Reference<'a> {
    pub name: &'a str,
    /// The reference that a symbolic one points at. Any other is its own target.
    pub target: &'a str,
}

impl CommitNode {
    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }
}

/// Parses ids that are separated by spaces or lines.
pub fn commit_ids(output: &str) -> Vec<CommitId> {
    output.split_whitespace().map(CommitId::new).collect()
}

/// Parses `git log -z --format=%H%n%an%n%s`.
pub fn commits(output: &[u8]) -> impl Iterator<Item = CommitSummary> {
    records(output).filter_map(|record| {
        let [id, author, subject] = fields(record, b'\n')?.map(text_of);
        Some(CommitSummary { id: CommitId::new(id), author, subject })
    })
}

/// Parses `git rev-list --format=%H%x09%P%x09%ct%x09%ce`.
pub fn commit_nodes(output: &[u8]) -> impl Iterator<Item = CommitNode> {
    lines(output).filter_map(|line| {
        let [id, parents, time, committer] = fields(line, b'\t')?.map(text_of);
        let time = time.parse().ok()?;
        Some(CommitNode { id: CommitId::new(id), parents: commit_ids(&parents), time, committer })
    })
}

/// Parses `git log --walk-reflogs --date=unix --format=%H%x09%gD%x09%gs`.
pub fn reflog_entries(output: &[u8]) -> impl Iterator<Item = ReflogEntry> {
    lines(output).filter_map(|line| {
        let [commit, selector, message] = fields(line, b'\t')?.map(text_of);
        let (reference, time) = selector.trim_end_matches('}').rsplit_once("@{")?;
        let time = time.parse().ok()?;
        Some(ReflogEntry { commit: CommitId::new(commit), reference: reference.to_owned(), time, message })
    })
}

/// Parses `git log --format=%H%x09%ct%x09%s`.
pub fn stashes(output: &[u8]) -> impl Iterator<Item = Stash> {
    lines(output).filter_map(|line| {
        let [id, time, subject] = fields(line, b'\t')?.map(text_of);
        Some(Stash { id: CommitId::new(id), time: time.parse().ok()?, subject })
    })
}

/// Parses `git for-each-ref --format='%(refname) %(symref)'`.
pub fn references(output: &str) -> impl Iterator<Item = Reference<'_>> {
    output.lines().map(|line| {
        let line = line.trim_end_matches(' ');
        let (name, target) = line.split_once(' ').unwrap_or((line, line));
        Reference { name, target }
    })
}

/// Whether `git push --porcelain` says that the remote had `refspec` already.
pub fn is_pushed_already(output: &str, refspec: &str) -> bool {
    let unchanged = format!("=\t{refspec}");
    output.lines().any(|line| line.starts_with(&unchanged))
}

fn lines(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == b'\n')
}
