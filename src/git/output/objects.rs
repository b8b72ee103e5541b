//! What git says of trees and blobs.

use std::path::PathBuf;

use super::{EXECUTABLE, fields, number_of, path_of, records, text_of};
use crate::git::BlobId;
use crate::git::history::FileChange;

/// A file, link or submodule as a tree holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeEntry {
    pub mode: String,
    pub id: BlobId,
}

/// What a tree holds at a path. `None` where there is no such file.
pub type Version = Option<TreeEntry>;

/// A path going from one version to another.
#[derive(Clone, Debug, PartialEq)]
pub struct FileEdit {
    pub path: PathBuf,
    pub before: Version,
    pub after: Version,
}

impl TreeEntry {
    pub fn is_executable(&self) -> bool {
        self.mode.as_bytes() == EXECUTABLE
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    /// Whether this is a plain file, and so neither a link nor a submodule.
    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

/// git writes "no file" as a mode of zeros. A folder is no file either.
fn version(mode: &[u8], id: &[u8]) -> Version {
    match mode {
        b"000000" | b"040000" => None,
        _ => Some(TreeEntry { mode: text_of(mode), id: BlobId::new(text_of(id)) }),
    }
}

/// Parses `git diff-tree -r --raw --no-renames -z`.
pub fn raw_diff(output: &[u8]) -> Vec<FileEdit> {
    let records: Vec<&[u8]> = records(output).collect();
    records.as_chunks().0.iter().filter_map(|[about, path]| file_edit(about, path)).collect()
}

fn file_edit(about: &[u8], path: &[u8]) -> Option<FileEdit> {
    let [old_mode, new_mode, old_id, new_id, _] = fields(about.strip_prefix(b":")?, b' ')?;
    Some(FileEdit {
        path: path_of(path),
        before: version(old_mode, old_id),
        after: version(new_mode, new_id),
    })
}

/// Parses `git diff-tree -r --numstat --no-renames -z`.
pub fn line_counts(output: &[u8]) -> impl Iterator<Item = FileChange> {
    records(output).filter_map(|record| {
        let [added, removed, path] = fields(record, b'\t')?;
        Some(FileChange { path: text_of(path), added: number_of(added), removed: number_of(removed) })
    })
}

/// Parses `git ls-tree -z`, and leaves out the folders.
pub fn tree_entries(output: &[u8]) -> impl Iterator<Item = (PathBuf, TreeEntry)> {
    records(output).filter_map(|record| {
        let [about, path] = fields(record, b'\t')?;
        let [mode, _, id] = fields(about, b' ')?;
        Some((path_of(path), version(mode, id)?))
    })
}

/// Parses `git cat-file --batch` into the content of each object, up to the first that is missing.
pub fn blob_batch(mut output: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let [header, rest] = fields(output, b'\n')?;
        let [_, _, size] = fields(header, b' ')?;
        let (content, rest) = rest.split_at_checked(number_of(size)?)?;
        output = rest.strip_prefix(b"\n")?;
        Some(content)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raw_diff_gives_both_versions() {
        let before = Some(TreeEntry { mode: "100644".into(), id: BlobId::new("aa") });
        let edits = raw_diff(b":100644 000000 aa 00 D\0gone\0");
        assert_eq!(edits, [FileEdit { path: "gone".into(), before, after: None }]);
    }

    #[test]
    fn a_batch_ends_at_a_missing_object() {
        let output = b"aa blob 3\na\nb\nbb blob 0\n\ncc missing\ndd blob 1\nd\n";
        assert_eq!(Vec::from_iter(blob_batch(output)), [&b"a\nb"[..], b""]);
    }
}
