//! Reads trees, blobs and their differences from git's object store, many at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::output::{self, FileEdit, TreeEntry, Version};
use super::{BlobId, CommitId, Git, TreeId};

pub type BlobContents = HashMap<BlobId, Vec<u8>>;

/// `git diff-tree` in the form that `output::raw_diff` parses.
const RAW_DIFF: [&str; 5] = ["diff-tree", "-r", "--raw", "--no-renames", "-z"];

impl Git {
    /// The tree without files. git can read it without having it stored, so this writes nothing.
    fn empty_tree(&self) -> Result<TreeId> {
        self.call(["hash-object", "-t", "tree", "--stdin"]).text().map(TreeId::new)
    }

    /// `git write-tree` may skip the empty tree, and `git fsck` then fails on a commit that points at it.
    pub(super) fn store_empty_tree(&self) -> Result<()> {
        self.call(["mktree"]).run()
    }

    /// The tree of a commit. No commit has the empty tree.
    pub(super) fn tree_of(&self, commit: Option<&CommitId>) -> Result<TreeId> {
        let Some(commit) = commit else { return self.empty_tree() };
        self.call(["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).text().map(TreeId::new)
    }

    /// An argument for a command that takes a commit or a tree. Unlike `tree_of`, a commit costs no process.
    pub(super) fn commit_or_empty_tree(&self, commit: Option<&CommitId>) -> Result<String> {
        match commit {
            Some(commit) => Ok(commit.to_string()),
            None => Ok(self.empty_tree()?.to_string()),
        }
    }

    /// The blob of each plain file in `commit`.
    pub fn files_of(&self, commit: &CommitId) -> Result<BTreeMap<String, BlobId>> {
        let listing = self.call(["ls-tree", "-r", "-z", commit]).bytes();
        let listing =
            listing.with_context(|| format!("cannot read commit {commit} to compare the tests with it"))?;
        let files = output::tree_entries(&listing).filter(|(_, entry)| entry.is_file());
        Ok(files.map(|(path, entry)| (path.to_string_lossy().into_owned(), entry.id)).collect())
    }

    /// Every file, link and submodule in `tree`.
    pub(super) fn entries_of(&self, tree: &TreeId) -> Result<BTreeMap<PathBuf, TreeEntry>> {
        Ok(output::tree_entries(&self.call(["ls-tree", "-r", "-z", tree]).bytes()?).collect())
    }

    pub(super) fn version_in(&self, tree: &TreeId, path: &Path) -> Result<Version> {
        let call = self.call(["ls-tree", "-z", tree, "--"]).arg(path);
        let listing = call.env("GIT_LITERAL_PATHSPECS", "1").bytes()?;
        Ok(output::tree_entries(&listing).next().map(|(_, entry)| entry))
    }

    pub fn read_blobs<'a>(&self, ids: impl IntoIterator<Item = &'a BlobId>) -> Result<BlobContents> {
        let ids: BTreeSet<&BlobId> = ids.into_iter().collect();
        if ids.is_empty() {
            return Ok(BlobContents::new());
        }
        let request: String = ids.iter().map(|id| format!("{id}\n")).collect();
        let batch = self.call(["cat-file", "--batch"]).input(request).bytes()?;
        let mut blobs = output::blob_batch(&batch);
        let mut contents = BlobContents::new();
        for id in ids {
            let content = blobs.next().with_context(|| {
                format!("git has no object {id}; run `git fsck`, or fetch the full history")
            })?;
            contents.insert(id.clone(), content.to_vec());
        }
        Ok(contents)
    }

    /// The blob that `git add` would make of each of these files, in turn. Nothing is stored.
    pub(super) fn blob_ids_on_disk(
        &self,
        paths: impl Iterator<Item = impl AsRef<Path>>,
    ) -> Result<Vec<BlobId>> {
        let mut request = String::new();
        for path in paths {
            // In quotes, with every byte as an octal number, any name fits on one line.
            let bytes = path.as_ref().as_os_str().as_encoded_bytes().iter();
            request += &format!("\"{}\"\n", String::from_iter(bytes.map(|byte| format!("\\{byte:03o}"))));
        }
        if request.is_empty() {
            return Ok(Vec::new());
        }
        let ids = self.call(["hash-object", "--stdin-paths"]).input(request).text()?;
        Ok(ids.lines().map(BlobId::new).collect())
    }

    pub(super) fn write_blob(&self, content: Vec<u8>) -> Result<BlobId> {
        self.call(["hash-object", "-w", "--stdin"]).input(content).text().map(BlobId::new)
    }

    pub(super) fn diff_trees(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FileEdit>> {
        self.raw_diff(from, to)
    }

    /// The edits from one commit to another. No commit counts as one without files.
    pub(super) fn diff_commits(
        &self,
        from: Option<&CommitId>,
        to: Option<&CommitId>,
    ) -> Result<Vec<FileEdit>> {
        self.raw_diff(&self.commit_or_empty_tree(from)?, &self.commit_or_empty_tree(to)?)
    }

    /// The edits that each of these commits made to its parent, in turn.
    pub(super) fn edits_of<'a>(&self, commits: impl Iterator<Item = &'a CommitId>) -> Result<Vec<FileEdit>> {
        let request: String = commits.map(|commit| format!("{commit}\n")).collect();
        let diff = self.call(RAW_DIFF.into_iter().chain(["--stdin", "--root", "--no-commit-id"]));
        Ok(output::raw_diff(&diff.input(request).bytes()?))
    }

    /// The paths that these commits touch. A merge counts with what none of its parents has.
    pub(super) fn paths_of_commits<'a>(
        &self,
        commits: impl Iterator<Item = &'a CommitId>,
    ) -> Result<BTreeSet<PathBuf>> {
        let request: String = commits.map(|commit| format!("{commit}\n")).collect();
        let options = ["--name-only", "--no-renames", "--no-commit-id", "--root", "--stdin"];
        let diff = self.call(["diff-tree", "-r", "-c", "-z"].into_iter().chain(options));
        Ok(output::paths(&diff.input(request).bytes()?).collect())
    }

    fn raw_diff(&self, from: &str, to: &str) -> Result<Vec<FileEdit>> {
        Ok(output::raw_diff(&self.call(RAW_DIFF).arg(from).arg(to).bytes()?))
    }
}
