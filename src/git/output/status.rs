//! What git says of the working tree and the index.

use std::path::PathBuf;

use super::{EXECUTABLE, fields, path_of, records, text_of};
use crate::git::{BlobId, CommitId};

#[derive(Debug, Default, PartialEq)]
pub struct StatusReport {
    /// `None` before the first commit.
    pub head: Option<CommitId>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    pub entries: Vec<StatusEntry>,
    /// The ignored files and folders, if git was asked for them.
    pub ignored: Vec<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub struct StatusEntry {
    pub path: PathBuf,
    pub change: Change,
    /// The file's blob in HEAD.
    pub committed: Option<BlobId>,
    pub was_executable: bool,
    /// Whether git takes the file on disk for executable. It does not say so of an untracked file.
    pub is_executable: Option<bool>,
}

/// How a file differs from HEAD.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Modified,
    Staged,
    Deleted,
    Untracked,
    Conflicted,
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Change::Modified => "modified",
            Change::Staged => "staged",
            Change::Deleted => "deleted",
            Change::Untracked => "untracked",
            Change::Conflicted => "conflicted",
        }
    }
}

/// How the index treats a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IndexFlag {
    /// git notices every edit to the file.
    Watched,
    /// The file is marked skip-worktree, by hand or by a sparse checkout.
    Skipped,
    /// The file is untracked, in conflict or assumed unchanged.
    Other,
}

/// Parses `git status --porcelain=v2 --no-renames -z`.
pub fn status(output: &[u8]) -> StatusReport {
    let mut status = StatusReport::default();
    for record in records(output) {
        if let Some(id) = record.strip_prefix(b"# branch.oid ") {
            if id != b"(initial)" {
                status.head = Some(CommitId::new(text_of(id)));
            }
        } else if let Some(name) = record.strip_prefix(b"# branch.head ") {
            if name != b"(detached)" {
                status.branch = Some(text_of(name));
            }
        } else if let Some(path) = record.strip_prefix(b"! ") {
            status.ignored.push(path_of(path));
        } else {
            status.entries.extend(status_entry(record));
        }
    }
    status
}

fn status_entry(record: &[u8]) -> Option<StatusEntry> {
    match record.first()? {
        b'?' => {
            let path = path_of(record.get(2..)?);
            Some(StatusEntry {
                path,
                change: Change::Untracked,
                committed: None,
                was_executable: false,
                is_executable: None,
            })
        }
        b'u' => {
            let [.., our_mode, _, mode_on_disk, _, ours, _, path] = fields::<11>(record, b' ')?;
            Some(StatusEntry {
                path: path_of(path),
                change: Change::Conflicted,
                committed: blob(ours),
                was_executable: our_mode == EXECUTABLE,
                is_executable: Some(mode_on_disk == EXECUTABLE),
            })
        }
        b'1' => {
            let [_, state, _, mode_in_head, _, mode_on_disk, in_head, _, path] = fields::<9>(record, b' ')?;
            let change = match state {
                [_, b'D'] | [b'D', _] => Change::Deleted,
                [b'.', _] => Change::Modified,
                _ => Change::Staged,
            };
            Some(StatusEntry {
                path: path_of(path),
                change,
                committed: blob(in_head),
                was_executable: mode_in_head == EXECUTABLE,
                is_executable: Some(mode_on_disk == EXECUTABLE),
            })
        }
        _ => None,
    }
}

/// git writes "no blob" as zeros.
fn blob(id: &[u8]) -> Option<BlobId> {
    if id.iter().all(|digit| *digit == b'0') { None } else { Some(BlobId::new(text_of(id))) }
}

/// Parses `git ls-files -v -z`.
pub fn flagged_paths(output: &[u8]) -> impl Iterator<Item = (String, IndexFlag)> {
    records(output).filter_map(|record| {
        let [tag, path] = fields(record, b' ')?;
        let flag = match tag {
            b"H" => IndexFlag::Watched,
            b"S" => IndexFlag::Skipped,
            _ => IndexFlag::Other,
        };
        Some((text_of(path), flag))
    })
}

/// The files that `git ls-files -v --stage -z` marks assume-unchanged or skip-worktree, with their blobs.
pub fn hidden_files(output: &[u8]) -> impl Iterator<Item = (String, BlobId)> {
    records(output).filter_map(|record| {
        let [about, path] = fields(record, b'\t')?;
        let [b"h" | b"s" | b"S", _, id, _] = fields(about, b' ')? else { return None };
        Some((text_of(path), BlobId::new(text_of(id))))
    })
}

/// The submodules, with or without an entry in `.gitmodules`, that `git ls-files --stage -z` lists.
pub fn gitlinks(output: &[u8]) -> impl Iterator<Item = PathBuf> {
    records(output).filter_map(|record| {
        let [_, path] = fields(record.strip_prefix(b"160000 ")?, b'\t')?;
        Some(path_of(path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(path: &str, change: Change, committed: Option<&str>) -> StatusEntry {
        let is_executable = if change == Change::Untracked { None } else { Some(false) };
        StatusEntry {
            path: path.into(),
            change,
            committed: committed.map(BlobId::new),
            was_executable: false,
            is_executable,
        }
    }

    #[test]
    fn status_keeps_odd_names_whole() {
        let output = b"# branch.oid abc\0# branch.head (detached)\0\
            1 .M N... 100644 100644 100644 aa aa two words.txt\0\
            1 A. N... 000000 100644 100644 00 bb new\nline\0\
            u UU N... 100644 100644 100644 100644 11 22 33 both\0? 1 x\0! a b/\0";
        let entries = vec![
            entry("two words.txt", Change::Modified, Some("aa")),
            entry("new\nline", Change::Staged, None),
            entry("both", Change::Conflicted, Some("22")),
            entry("1 x", Change::Untracked, None),
        ];
        let head = Some(CommitId::new("abc"));
        assert_eq!(status(output), StatusReport { head, branch: None, entries, ignored: vec!["a b".into()] });
    }
}
