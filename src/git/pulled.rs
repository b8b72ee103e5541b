//! Moves the baseline forward by the commits that others made, so that only the agent's work is judged.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::merge::Overlap;
use super::objects::BlobContents;
use super::output::{self, CommitNode, Version};
use super::{BlobId, CommitId, Git, provenance};

/// For each file, the edits that turn the baseline's version into what others left.
#[derive(Default)]
pub struct PulledEdits {
    edits: BTreeMap<String, Vec<BlobEdit>>,
}

/// A file going from one blob to another. `None` is no file, a link or a submodule.
struct BlobEdit {
    from: Option<BlobId>,
    to: Option<BlobId>,
}

impl PulledEdits {
    pub fn find(git: &Git, start: Option<&CommitId>, since: DateTime<Utc>) -> Result<Self> {
        let mut pulled = PulledEdits::default();
        let theirs = provenance::made_by_others(git, start, since)?;
        if theirs.is_empty() {
            return Ok(pulled);
        }
        let tips = independent_tips(git, &theirs)?;
        for tip in tips.iter().rev() {
            match start.and_then(|start| git.merge_base(start, tip)) {
                Some(base) => {
                    for edit in git.diff_commits(Some(&base), Some(tip))? {
                        pulled.add(&edit.path.to_string_lossy(), blob_of(edit.before), blob_of(edit.after));
                    }
                }
                None => {
                    for (path, blob) in git.files_of(tip)? {
                        pulled.add(&path, None, Some(blob));
                    }
                }
            }
        }
        // What the agent pushed may have come back underneath theirs, and is taken out again.
        let their_ids: BTreeSet<&CommitId> = theirs.iter().map(|commit| &commit.id).collect();
        let mut own = provenance::commits_between(git, start, &tips)?;
        own.retain(|commit| !their_ids.contains(&commit.id) && !commit.is_merge());
        for edit in git.edits_of(own.iter().map(|commit| &commit.id))? {
            pulled.add(&edit.path.to_string_lossy(), blob_of(edit.after), blob_of(edit.before));
        }
        Ok(pulled)
    }

    /// Adds the edits that were made while the run was stopped, as `Ownership` keeps them.
    pub fn add_commits(&mut self, git: &Git, commits: &[CommitId]) -> Result<()> {
        if commits.is_empty() {
            return Ok(());
        }
        for edit in git.edits_of(commits.iter())? {
            self.add(&edit.path.to_string_lossy(), blob_of(edit.before), blob_of(edit.after));
        }
        Ok(())
    }

    fn add(&mut self, path: &str, from: Option<BlobId>, to: Option<BlobId>) {
        self.edits.entry(path.to_owned()).or_default().push(BlobEdit { from, to });
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.edits.keys().map(String::as_str)
    }

    /// The blobs that `replay` needs.
    pub fn blobs(&self, path: &str) -> impl Iterator<Item = &BlobId> {
        self.edits.get(path).into_iter().flatten().flat_map(|edit| edit.from.iter().chain(&edit.to))
    }

    /// Whether the file exists after the edits. `None` if others did not edit it.
    pub fn leaves(&self, path: &str) -> Option<bool> {
        Some(self.edits.get(path)?.last()?.to.is_some())
    }

    /// Makes the edits of a file to its `content` in the baseline.
    pub fn replay(
        &self,
        git: &Git,
        path: &str,
        mut content: Option<Vec<u8>>,
        blobs: &BlobContents,
    ) -> Result<Option<Vec<u8>>> {
        for edit in self.edits.get(path).into_iter().flatten() {
            let from = edit.from.as_ref().and_then(|id| blobs.get(id));
            let to = edit.to.as_ref().and_then(|id| blobs.get(id));
            content = match (&content, to) {
                (Some(ours), Some(theirs)) if Some(ours) != from && ours != theirs => {
                    let base = from.map(Vec::as_slice).unwrap_or_default();
                    // A conflict keeps both sides, so that it loses no test.
                    git.merge_text(ours, base, theirs, Overlap::KeepBoth)?.or(content)
                }
                (None, _) if from.is_some() => None,
                _ => to.cloned(),
            };
        }
        Ok(content)
    }
}

fn blob_of(version: Version) -> Option<BlobId> {
    version.filter(|entry| entry.is_file()).map(|entry| entry.id)
}

/// Those of `commits` that are no ancestor of another.
fn independent_tips(git: &Git, commits: &[CommitNode]) -> Result<Vec<CommitId>> {
    // Leaving out the parents first keeps the command line short.
    let parents: BTreeSet<&CommitId> = commits.iter().flat_map(|commit| &commit.parents).collect();
    let ids: BTreeSet<&CommitId> = commits.iter().map(|commit| &commit.id).collect();
    let mut call = git.call(["merge-base", "--independent"]);
    for id in ids.difference(&parents) {
        call = call.arg(id);
    }
    Ok(output::commit_ids(&call.text()?))
}
