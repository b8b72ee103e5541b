//! The parsers of git's machine-readable output, one for each format. They are pure.
//!
//! A record that does not parse is passed over, since a newer git may add kinds of records.

mod log;
mod objects;
mod status;

use std::path::PathBuf;

pub use self::log::{
    CommitNode, ReflogEntry, commit_ids, commit_nodes, commits, is_pushed_already, references,
    reflog_entries, stashes,
};
pub use self::objects::{FileEdit, TreeEntry, Version, blob_batch, line_counts, raw_diff, tree_entries};
pub use self::status::{Change, IndexFlag, flagged_paths, gitlinks, hidden_files, status};

const EXECUTABLE: &[u8] = b"100755";

/// The paths that a command with `-z` lists.
pub fn paths(output: &[u8]) -> impl Iterator<Item = PathBuf> {
    records(output).map(path_of)
}

/// The same paths as text, in which bytes that are not UTF-8 are replaced.
pub fn names(output: &[u8]) -> impl Iterator<Item = String> {
    records(output).map(text_of)
}

/// The parts of the output of a command that was given `-z`.
fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// Splits a record into `N` fields. The last keeps any further separators, as a path may hold them.
fn fields<const N: usize>(record: &[u8], separator: u8) -> Option<[&[u8]; N]> {
    record.splitn(N, |byte| *byte == separator).collect::<Vec<_>>().try_into().ok()
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn number_of<T: std::str::FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    std::ffi::OsStr::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    text_of(bytes).into()
}
