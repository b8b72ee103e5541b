//! The trees of the four corners, and the difference between two of them as text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::GlobSet;

use super::diff::{TextEdit, WorkDiff};
use super::renames::Renames;
use super::sides::{MixedFormat, Side, is_manifest, is_source};
use crate::gates::integrity::changes::glob_set;
use crate::gates::{Checkout, GateRules, Pins};
use crate::git::objects::BlobContents;
use crate::git::output::{FileEdit, Version};
use crate::git::project::Project;
use crate::git::pulled::PulledEdits;
use crate::git::scratch::{self, BROKEN_SOURCE, Replacement};
use crate::git::{CommitId, ContentId, Git, TreeId};
use crate::toolchain::pattern::{Pattern, re};

/// A file that is larger is data, and only its id is compared.
const MAX_TEXT_BYTES: usize = 2 << 20;
static MAY_HOLD_INPUTS: Pattern = re(r"\.(?:json|ya?ml|toml|csv|txt|bats|t|feature)$");

/// Builds trees for one checkout. Only git's object store is written.
pub struct CornerTrees<'a> {
    at: &'a Checkout,
    git: Git,
    /// The tree at the start, moved on by the commits that others made since.
    pub start: TreeId,
    pulled: BTreeSet<String>,
    ignored: GlobSet,
}

impl<'a> CornerTrees<'a> {
    /// The error says why there is no start to compare with.
    pub fn new(at: &'a Checkout, start: &Pins, rules: GateRules) -> Result<CornerTrees<'a>> {
        let git = at.project().git().context("outside git, there is no start to compare with")?;
        ensure!(
            start.commit.is_some() || start.content != ContentId::default(),
            "there is no commit to compare with"
        );
        // A worktree starts without the uncommitted work of the tree that it came from.
        let snapshot = if at.memory().work_tree.is_none() { start.snapshot.as_ref() } else { None };
        let mut trees = CornerTrees {
            at,
            git,
            start: scratch::tree_of(at.project(), snapshot.or(start.commit.as_ref()))?,
            pulled: BTreeSet::new(),
            ignored: glob_set(&rules.settings.gates.integrity_ignore)?,
        };
        if let Some(since) = rules.pulls_excused_since {
            let mut pulled = PulledEdits::find(&trees.git, start.commit.as_ref(), since)?;
            pulled.add_commits(&trees.git, &start.ownership.edits_while_stopped)?;
            trees.add_pulled(&pulled, snapshot.or(start.commit.as_ref()))?;
        }
        Ok(trees)
    }

    fn add_pulled(&mut self, pulled: &PulledEdits, base: Option<&CommitId>) -> Result<()> {
        self.pulled = pulled.paths().map(str::to_owned).collect();
        if self.pulled.is_empty() {
            return Ok(());
        }
        let files = base.map(|commit| self.git.files_of(commit)).transpose()?.unwrap_or_default();
        let ids = pulled.paths().flat_map(|path| files.get(path).into_iter().chain(pulled.blobs(path)));
        let blobs = self.git.read_blobs(ids)?;
        let mut replacements = Vec::new();
        for path in pulled.paths() {
            let original = files.get(path).and_then(|id| blobs.get(id)).cloned();
            let was_a_file = original.is_some();
            match pulled.replay(&self.git, path, original, &blobs)? {
                Some(bytes) => replacements.push((path.into(), Replacement::Bytes(bytes))),
                None if was_a_file => replacements.push((path.into(), Replacement::Removed)),
                None => {}
            }
        }
        let moved = self.replace(&self.start, replacements)?;
        // The edits do not tell modes, links or submodules, so the paths that the run left alone come from HEAD.
        let head = scratch::tree_of(self.project(), self.at.head())?;
        let theirs = self.edits(&moved, &head)?.into_iter().filter(|edit| {
            let [before, after] = [&edit.before, &edit.after].map(file_id);
            before == after && self.pulled.contains(&name_of(edit))
        });
        self.start = self.replace(&moved, theirs.map(take_later_version).collect())?;
        Ok(())
    }

    pub fn project(&self) -> &'a Project {
        self.at.project()
    }

    /// `earlier`, with what is not the run's to answer for as it is in `last`: ignored tests, and for a
    /// tree from the middle of the run, the files that others changed.
    pub fn without_excused(&self, earlier: &TreeId, last: &TreeId) -> Result<TreeId> {
        let is_start = *earlier == self.start;
        if self.ignored.is_empty() && (is_start || self.pulled.is_empty()) {
            return Ok(earlier.clone());
        }
        let excused = self.edits(earlier, last)?.into_iter().filter(|edit| {
            edit.path.ancestors().any(|path| self.ignored.is_match(path))
                || !is_start && self.pulled.contains(&name_of(edit))
        });
        self.replace(earlier, excused.map(take_later_version).collect())
    }

    pub fn changed_paths(&self, from: &TreeId, to: &TreeId) -> Result<Vec<String>> {
        Ok(self.edits(from, to)?.iter().map(name_of).collect())
    }

    pub fn diff(&self, from: &TreeId, to: &TreeId) -> Result<WorkDiff> {
        let edits = self.edits(from, to)?;
        let blobs = self.read(edits.iter())?;
        let mut diff = WorkDiff::default();
        for edit in &edits {
            diff.add(text_edit(edit, &blobs));
        }
        Ok(diff)
    }

    /// The tree with the code of one tree and the test side of another.
    pub fn mixed(&self, code_from: &TreeId, tests_from: &TreeId) -> Result<TreeId> {
        let edits = self.edits(code_from, tests_from)?;
        let blobs =
            self.read(edits.iter().filter(|edit| matches!(Side::of(&name_of(edit)), Side::Both(_))))?;
        let mut replacements = Vec::new();
        for edit in edits {
            match Side::of(&name_of(&edit)) {
                Side::Tests => replacements.push(take_later_version(edit)),
                Side::Both(format) => replacements.extend(mixed_file(format, edit, &blobs)),
                Side::Code | Side::Neither => {}
            }
        }
        self.replace(code_from, replacements)
    }

    /// The final code with the tests of an earlier tree, which follow what `diff` has renamed or moved since.
    pub fn originals(&self, earlier: &TreeId, last: &TreeId, diff: &WorkDiff) -> Result<TreeId> {
        let renames = Renames::of(diff);
        let mut edits = if renames.is_empty() { Vec::new() } else { self.edits(earlier, last)? };
        edits.retain(|edit| is_source(&name_of(edit)) && diff.edit_of_tests(&name_of(edit)).is_some());
        let blobs = self.read(edits.iter())?;
        let mut replacements = Vec::new();
        for edit in edits {
            let texts = text_edit(&edit, &blobs);
            let followed = renames.follow(&texts);
            if followed != texts.old_text() {
                replacements.push((edit.path, Replacement::Bytes(followed.into_bytes())));
            }
        }
        self.mixed(last, &self.replace(earlier, replacements)?)
    }

    /// The text of the tests in `tree`, and of their data.
    pub fn test_texts(&self, tree: &TreeId) -> Result<Vec<(String, String)>> {
        let mut files = self.files(tree)?;
        files.retain(|file| match (Side::of(&name_of(file)), name_of(file)) {
            (Side::Tests, name) => is_source(&name) || MAY_HOLD_INPUTS.matches(&name),
            (side, _) => side == Side::Both(MixedFormat::Rust),
        });
        let blobs = self.read(files.iter())?;
        let mut texts = Vec::new();
        for file in &files {
            let name = name_of(file);
            let text = text_of(&file.after, &blobs).unwrap_or_default();
            let tests = if let Side::Both(format) = Side::of(&name) { format.tests_in(&text) } else { text };
            texts.push((name, tests));
        }
        Ok(texts)
    }

    /// `tree` with the source files broken that are of the same kind and package as one that `diff` changes.
    /// There is none if no source file changed.
    pub fn broken(&self, tree: &TreeId, diff: &WorkDiff) -> Result<Option<TreeId>> {
        let files: Vec<String> = self.files(tree)?.iter().map(name_of).collect();
        let packages: BTreeSet<&Path> = files
            .iter()
            .filter(|name| is_manifest(name))
            .filter_map(|name| Path::new(name).parent())
            .collect();
        let kind_of = |name: &String| {
            let path = Path::new(name);
            (path.extension().map(PathBuf::from), path.ancestors().find_map(|folder| packages.get(folder)))
        };
        let changed = diff.code.iter().map(|edit| &edit.path).filter(|name| is_source(name));
        let kinds: BTreeSet<_> = changed.map(kind_of).collect();
        let victims = files.iter().filter(|name| {
            is_source(name) && Side::of(name) != Side::Tests && kinds.contains(&kind_of(name))
        });
        let mut victims: Vec<PathBuf> = victims.map(PathBuf::from).collect();
        // Each new content costs a process, so one file is broken and the others take its blob.
        let Some(first) = victims.pop() else { return Ok(None) };
        let one_broken = self.replace(tree, vec![(first, Replacement::Bytes(BROKEN_SOURCE.into()))])?;
        let version = scratch::diff(self.project(), tree, &one_broken)?.pop().and_then(|edit| edit.after);
        let others = victims.into_iter().map(|path| (path, version.clone().into()));
        self.replace(&one_broken, others.collect()).map(Some)
    }

    /// ralph's own files and what the checks wrote are no part of the work.
    fn edits(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FileEdit>> {
        if from == to {
            return Ok(Vec::new());
        }
        let mut edits = scratch::diff(self.project(), from, to)?;
        edits.retain(|edit| !self.at.own_files().contains(&name_of(edit)) && !self.is_output(&name_of(edit)));
        Ok(edits)
    }

    fn is_output(&self, name: &str) -> bool {
        let file = self.at.tree().ok().and_then(|tree| tree.dirty.get(name));
        file.is_some_and(|file| {
            file.committed.is_none() && self.at.memory().rewritten.get(name) == Some(&file.content)
        })
    }

    fn files(&self, tree: &TreeId) -> Result<Vec<FileEdit>> {
        self.edits(&scratch::tree_of(self.project(), None)?, tree)
    }

    fn read<'e>(&self, edits: impl Iterator<Item = &'e FileEdit>) -> Result<BlobContents> {
        let versions = edits.flat_map(|edit| [&edit.before, &edit.after]).flatten();
        self.git.read_blobs(versions.filter(|entry| entry.is_file()).map(|entry| &entry.id))
    }

    fn replace(&self, base: &TreeId, replacements: Vec<(PathBuf, Replacement)>) -> Result<TreeId> {
        if replacements.is_empty() {
            return Ok(base.clone());
        }
        scratch::replace(self.project(), base, replacements)
    }
}

/// A file that the code's tree lacks stays away, with the tests that are in it. Only a Python runner's settings
/// can stand in their file alone.
fn mixed_file(format: MixedFormat, edit: FileEdit, blobs: &BlobContents) -> Option<(PathBuf, Replacement)> {
    let [code, tests] = [&edit.before, &edit.after].map(|version| match version {
        Some(entry) => str::from_utf8(blobs.get(&entry.id)?).ok(),
        None => Some(""),
    });
    let (code, tests) = (code?, tests?);
    let stands_alone = format == MixedFormat::Sections && !edit.path.ends_with("Cargo.toml");
    if edit.before.is_none() && !stands_alone || format.tests_in(code) == format.tests_in(tests) {
        return None;
    }
    if edit.before.is_some() && edit.after.is_some() && format.code_in(code) == format.code_in(tests) {
        return Some(take_later_version(edit));
    }
    Some((edit.path, Replacement::Bytes(format.mix(code, tests).into_bytes())))
}

fn text_edit(edit: &FileEdit, blobs: &BlobContents) -> TextEdit {
    TextEdit { path: name_of(edit), before: text_of(&edit.before, blobs), after: text_of(&edit.after, blobs) }
}

/// A link, a submodule or a binary file reads as its id, so that a change to it still shows.
fn text_of(version: &Version, blobs: &BlobContents) -> Option<String> {
    let entry = version.as_ref()?;
    Some(match blobs.get(&entry.id) {
        Some(bytes) if bytes.len() <= MAX_TEXT_BYTES && !bytes.contains(&0) => {
            String::from_utf8_lossy(bytes).into_owned()
        }
        _ => entry.id.to_string(),
    })
}

fn file_id(version: &Version) -> Option<&str> {
    version.as_ref().filter(|entry| entry.is_file()).map(|entry| &*entry.id)
}

fn take_later_version(edit: FileEdit) -> (PathBuf, Replacement) {
    (edit.path, edit.after.into())
}

fn name_of(edit: &FileEdit) -> String {
    edit.path.to_string_lossy().into_owned()
}
