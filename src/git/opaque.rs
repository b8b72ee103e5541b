//! Changes whose two sides cannot be compared as text: those in a submodule, and those behind a filter.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{BlobId, CommitId, Git, output};

impl Git {
    /// The submodules of `commit` that are gone, are at another commit, or have edits to tracked files.
    pub fn submodules_changed_since(&self, commit: &CommitId) -> Result<Vec<String>> {
        let diff = self.call([
            "diff-index",
            "-z",
            "--raw",
            "--no-renames",
            "--ignore-submodules=untracked",
            commit,
            "--",
        ]);
        let mut edits = output::raw_diff(&diff.bytes()?);
        edits.retain(|edit| edit.before.as_ref().is_some_and(|entry| entry.is_submodule()));
        Ok(edits.iter().map(|edit| edit.path.to_string_lossy().into_owned()).collect())
    }

    /// Those of `files` that git stores through a filter, and that no longer hold the blob beside them.
    pub fn changed_behind_a_filter(&self, files: &BTreeMap<&str, &BlobId>) -> Result<Vec<String>> {
        let answer =
            self.call(["check-attr", "-z", "--stdin", "filter"]).input_paths(files.keys()).bytes()?;
        let answer = String::from_utf8_lossy(&answer);
        let fields: Vec<&str> = answer.split('\0').collect();
        let mut changed = Vec::new();
        for [path, _, filter] in fields.as_chunks().0 {
            if matches!(*filter, "unspecified" | "unset") {
                continue;
            }
            let stored = self.call(["hash-object", "--", path]).text().map(BlobId::new);
            if stored.ok().as_ref() != files.get(path).copied() {
                changed.push((*path).to_owned());
            }
        }
        Ok(changed)
    }
}
