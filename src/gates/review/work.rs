//! The work under review: its diff, the files that come from the start, and the copy that the reviewer reads.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};

use crate::agents::is_read_by_a_client;
use crate::gates::proof::CornerTrees;
use crate::gates::{Checkout, GateRules, Pins};
use crate::git::TreeId;
use crate::git::ownership::secrets::is_named_like_a_secret;
use crate::git::project::Project;
use crate::git::scratch::{self, Replacement, ScratchCopy};
use crate::os::{encoding, files};

pub const GUIDE: &str = "REVIEW.md";
/// This is about 50,000 tokens.
const DIFF_BYTES: usize = 200_000;

/// The project at the start and as it is now.
pub struct Work<'a> {
    pub project: &'a Project,
    start: TreeId,
    pub last: TreeId,
    pub changed: Vec<String>,
    began: Option<DateTime<Utc>>,
}

/// As much of the change as a prompt can hold.
#[derive(Default)]
pub struct BoundedDiff {
    pub text: String,
    /// Each file that is not in the text, with the reason.
    pub left_out: Vec<String>,
}

impl<'a> Work<'a> {
    pub fn of(at: &'a Checkout, start: &Pins, rules: GateRules) -> Result<Work<'a>> {
        let trees = CornerTrees::new(at, start, rules)?;
        let last = scratch::tree_of_checkout(at.project(), at.own_files())?;
        let changed = trees.changed_paths(&trees.start, &last)?;
        Ok(Work {
            project: at.project(),
            start: trees.start,
            last,
            changed,
            began: rules.pulls_excused_since,
        })
    }

    /// The largest files are left out first, since those are mostly generated.
    pub fn diff(&self) -> Result<BoundedDiff> {
        let mut patches = scratch::patches(self.project, &self.start, &self.last)?;
        patches.retain(|patch| self.changed.contains(&patch.path));
        patches.sort_by_key(|patch| patch.text.as_ref().map(String::len));
        let mut room = DIFF_BYTES;
        let mut shown = Vec::new();
        let mut left_out = Vec::new();
        for patch in &patches {
            match &patch.text {
                None => left_out.push(format!("{} (binary)", patch.path)),
                Some(_) if is_named_like_a_secret(Path::new(&patch.path)) => {
                    left_out.push(format!("{} (may hold a secret)", patch.path));
                }
                Some(text) if text.len() > room => left_out.push(format!("{} (too long)", patch.path)),
                Some(text) => {
                    room -= text.len();
                    shown.push((&patch.path, text.as_str()));
                }
            }
        }
        shown.sort_unstable();
        left_out.sort_unstable();
        Ok(BoundedDiff { text: shown.into_iter().map(|(_, text)| text).collect(), left_out })
    }

    /// A file of the user's that guides the review, as it was at the start.
    pub fn text_at_start(&self, name: &str) -> Result<Option<String>> {
        if let Some(bytes) = scratch::file_in(self.project, &self.start, name)? {
            return encoding::decode_or_refuse(&bytes, name).map(Some);
        }
        if self.changed.iter().any(|path| path == name) {
            return Ok(None);
        }
        // git ignores the file, or it is a link, so only its time can tell whose it is.
        let file = self.project.root.join(name);
        let modified = file.metadata().and_then(|file| file.modified()).ok();
        ensure!(
            modified.zip(self.began).is_none_or(|(modified, began)| modified <= began.into()),
            "{name} has changed since the start, and git does not have it as it was; start a new run"
        );
        files::read_text(&file)
    }

    pub fn final_file(&self, name: &str) -> Option<Vec<u8>> {
        scratch::file_in(self.project, &self.last, name).ok().flatten()
    }

    /// The final files, but for secrets and what would instruct a client. The `scripts` that the reviewer's command
    /// names are as they were at the start, so that the work cannot write its own verdict.
    pub fn copy_to_read(&self, scripts: &[String]) -> Result<ScratchCopy> {
        let mut replacements: Vec<(PathBuf, Replacement)> = Vec::new();
        for edit in scratch::diff(self.project, &self.start, &self.last)? {
            if is_among(scripts, &edit.path) || edit.path == Path::new(GUIDE) {
                replacements.push((edit.path, edit.before.into()));
            }
        }
        let tree = scratch::replace(self.project, &self.last, replacements)?;
        let files = scratch::diff(self.project, &scratch::tree_of(self.project, None)?, &tree)?;
        let withheld = files
            .into_iter()
            .filter(|file| is_read_by_a_client(&file.path) || is_named_like_a_secret(&file.path))
            .filter(|file| !is_among(scripts, &file.path))
            .map(|file| (file.path, Replacement::Removed));
        let mut copy = ScratchCopy::without_ignored_files(self.project)?;
        copy.fill(&scratch::replace(self.project, &tree, withheld)?)?;
        Ok(copy)
    }
}

fn is_among(words: &[String], path: &Path) -> bool {
    words.iter().any(|word| Path::new(word.trim_start_matches("./")) == path)
}
