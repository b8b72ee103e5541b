//! Three-way merges of single files, away from the working tree and the index.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::output::{FileEdit, TreeEntry, Version};
use super::{Git, TreeId};

/// What to do where both sides changed the same lines.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    Refuse,
    KeepBoth,
}

/// Which version stands where an edit does not apply to a tree.
#[derive(Clone, Copy)]
pub enum OnConflict {
    KeepTheTrees,
    TakeTheEdits,
}

impl Git {
    /// Merges a text. With `keeps_both`, lines that both sides put in at one place follow each other.
    pub fn merge_lines(&self, [ours, base, theirs]: [&str; 3], keeps_both: bool) -> Option<String> {
        let overlap = if keeps_both { Overlap::KeepBoth } else { Overlap::Refuse };
        String::from_utf8(
            self.merge_text(ours.as_bytes(), base.as_bytes(), theirs.as_bytes(), overlap).ok()??,
        )
        .ok()
    }

    /// `ours` with the change from `base` to `theirs`. `None` if git refuses, as it does a binary file.
    pub(super) fn merge_text(
        &self,
        ours: &[u8],
        base: &[u8],
        theirs: &[u8],
        overlap: Overlap,
    ) -> Result<Option<Vec<u8>>> {
        let mut call = self.call(["merge-file", "--stdout"]);
        if overlap == Overlap::KeepBoth {
            call = call.arg("--union");
        }
        let folder = tempfile::tempdir()?;
        for (name, content) in [("ours", ours), ("base", base), ("theirs", theirs)] {
            let file = folder.path().join(name);
            fs::write(&file, content)?;
            call = call.arg(file);
        }
        Ok(call.bytes().ok())
    }

    /// `file` with the change from one version to another made to it. `None` if they conflict.
    pub(super) fn apply_change(
        &self,
        file: &Version,
        from: &Version,
        to: &Version,
    ) -> Result<Option<Version>> {
        if let Some(plain) = three_way(file, from, to) {
            return Ok(Some(plain.clone()));
        }
        let (Some(file), Some(from), Some(to)) = (file, from, to) else { return Ok(None) };
        if !(file.is_file() && from.is_file() && to.is_file()) {
            return Ok(None);
        }
        let Some(mode) = three_way(&file.mode, &from.mode, &to.mode) else { return Ok(None) };
        let blobs = self.read_blobs([&file.id, &from.id, &to.id])?;
        let merged = self.merge_text(&blobs[&file.id], &blobs[&from.id], &blobs[&to.id], Overlap::Refuse)?;
        let Some(merged) = merged else { return Ok(None) };
        let entry = TreeEntry { mode: mode.clone(), id: self.write_blob(merged)? };
        Ok(Some(Some(entry)))
    }

    /// Turns edits of the tree `from` into the same edits of the tree `onto`.
    pub(super) fn carry_edits(
        &self,
        edits: &[FileEdit],
        from: &TreeId,
        onto: &TreeId,
        on_conflict: OnConflict,
    ) -> Result<Vec<FileEdit>> {
        let differing: BTreeMap<PathBuf, Version> =
            self.diff_trees(from, onto)?.into_iter().map(|edit| (edit.path, edit.after)).collect();
        let mut carried = Vec::new();
        for edit in edits {
            let Some(present) = differing.get(&edit.path) else {
                carried.push(edit.clone());
                continue;
            };
            let after = match (self.apply_change(present, &edit.before, &edit.after)?, on_conflict) {
                (Some(merged), _) => merged,
                (None, OnConflict::KeepTheTrees) => present.clone(),
                (None, OnConflict::TakeTheEdits) => edit.after.clone(),
            };
            carried.push(FileEdit { path: edit.path.clone(), before: present.clone(), after });
        }
        Ok(carried)
    }
}

/// Merges values that cannot be split into lines. `None` if both sides changed, each in its own way.
fn three_way<'a, T: PartialEq>(value: &'a T, from: &T, to: &'a T) -> Option<&'a T> {
    if value == from {
        Some(to)
    } else if from == to || value == to {
        Some(value)
    } else {
        None
    }
}
