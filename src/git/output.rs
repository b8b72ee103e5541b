//! git's machine-readable output.

use crate::git::CommitId;
/// What `git status --porcelain=v2 --branch --no-renames -z` says.
#[derive(Debug, Default, PartialEq)]
pub struct Status<'a> {
    pub head: Option<CommitId>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    pub entries: Vec<Entry<'a>>,
}

#[derive(Debug, PartialEq)]
pub struct Entry<'a> {
    pub path: &'a [u8],
    pub change: Change,
    /// The file's blob in HEAD.
    pub committed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Modified,
    Staged,
    Deleted,
    Untracked,
    Conflicted,
}

/// A line of `git diff-tree -r --raw --no-renames -z`.
#[derive(Debug, PartialEq)]
pub struct BlobChange<'a> {
    pub path: &'a [u8],
    pub before: Option<String>,
    pub after: Option<String>,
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

pub fn status(output: &[u8]) -> Status<'_> {
    let mut status = Status::default();
    let named =
        |value: &[u8], absent: &[u8]| (value != absent).then(|| String::from_utf8_lossy(value).into_owned());
    for record in output.split(|byte| *byte == 0) {
        if let Some(id) = record.strip_prefix(b"# branch.oid ") {
            status.head = named(id, b"(initial)").map(CommitId::new);
        } else if let Some(name) = record.strip_prefix(b"# branch.head ") {
            status.branch = named(name, b"(detached)");
        } else {
            status.entries.extend(entry(record));
        }
    }
    status
}

fn entry(record: &[u8]) -> Option<Entry<'_>> {
    let fields = |count| record.splitn(count, |byte| *byte == b' ').collect::<Vec<_>>();
    let (path, change, committed) = match record.first()? {
        b'?' => (record.get(2..)?, Change::Untracked, None),
        b'u' => {
            let [.., ours, _, path] = fields(11)[..] else { return None };
            (path, Change::Conflicted, blob(ours))
        }
        b'1' => {
            let [_, state, .., in_head, _, path] = fields(9)[..] else { return None };
            let change = match state {
                [_, b'D'] | [b'D', _] => Change::Deleted,
                [b'.', _] => Change::Modified,
                _ => Change::Staged,
            };
            (path, change, blob(in_head))
        }
        _ => return None,
    };
    Some(Entry { path, change, committed })
}

pub fn blob_changes(output: &[u8]) -> Vec<BlobChange<'_>> {
    let records: Vec<_> = output.split(|byte| *byte == 0).collect();
    let change = |pair: &[_]| {
        let [modes_and_blobs, path]: [&[u8]; 2] = pair.try_into().ok()?;
        let fields: Vec<_> = modes_and_blobs.split(|byte| *byte == b' ').collect();
        let [_, _, before, after, _] = fields[..] else { return None };
        Some(BlobChange { path, before: blob(before), after: blob(after) })
    };
    records.chunks(2).filter_map(change).collect()
}

/// The path and blob of each file that `git ls-files -v --stage -z` marks assume-unchanged or skip-worktree.
pub fn hidden_files(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    listing.split('\0').filter_map(|entry| {
        let (fields, name) = entry.split_once('\t')?;
        let ["h" | "s" | "S", _, blob, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((name, blob))
    })
}

/// git writes "no blob" as zeros.
fn blob(id: &[u8]) -> Option<String> {
    id.iter().any(|digit| *digit != b'0').then(|| String::from_utf8_lossy(id).into_owned())
}

/// A `.gitignore` line that matches this path from the root and nothing else.
pub fn ignore_line(path: &str) -> String {
    let escaped = path.chars().flat_map(|c| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]));
    std::iter::once('/').chain(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn status_keeps_odd_names_whole() {
        let output = b"# branch.oid abc\0# branch.head (detached)\0\
            1 .M N... 100644 100644 100644 aa aa two words.txt\0\
            1 A. N... 000000 100644 100644 00 bb new\nline\0\
            u UU N... 100644 100644 100644 100644 11 22 33 both\0? 1 x\0";
        let entry = |path, change, committed: Option<&str>| Entry {
            path,
            change,
            committed: committed.map(Into::into),
        };
        let entries = vec![
            entry(&b"two words.txt"[..], Change::Modified, Some("aa")),
            entry(b"new\nline", Change::Staged, None),
            entry(b"both", Change::Conflicted, Some("22")),
            entry(b"1 x", Change::Untracked, None),
        ];
        assert_eq!(status(output), Status { head: Some(CommitId::new("abc")), branch: None, entries });
    }

    #[test]
    fn a_raw_diff_gives_both_blobs() {
        let changes = blob_changes(b":100644 000000 aa 00 D\0gone\0");
        assert_eq!(changes, [BlobChange { path: b"gone", before: Some("aa".into()), after: None }]);
    }

    #[test]
    fn an_ignore_line_is_no_glob() {
        assert_eq!(ignore_line("a b/[x]*.json"), r"/a\ b/\[x]\*.json");
    }
}
