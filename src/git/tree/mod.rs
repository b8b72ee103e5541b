//! A working tree's content, from one `git status`.

mod blob;
pub mod hidden;
pub mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use self::blob::Hasher;
use super::Git;
use super::output::{self as git_output, Change};
use super::own_files::{self, OwnFiles};
use super::project::Project;
use crate::git::CommitId;
use crate::text;
use serde::{Deserialize, Serialize};

/// Outside git nothing says what is generated, so the usual folders are passed over.
const GENERATED: [&str; 9] =
    [".git", "node_modules", "target", ".venv", "venv", "__pycache__", ".pytest_cache", ".gradle", ".cache"];
const MOST_FILES_OUTSIDE_GIT: usize = 50_000;

const OPERATIONS: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

/// A file's content as git names it. `None` if there is no such file.
type Blob = Option<String>;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub head: Option<CommitId>,
    pub branch: Option<String>,
    /// Every file that differs from HEAD. Outside git, every file.
    pub dirty: BTreeMap<String, DirtyFile>,
}

#[derive(Clone, Debug)]
pub struct DirtyFile {
    /// From the root. Unlike the map's key, exact for a name that is not UTF-8.
    pub path: PathBuf,
    pub change: Change,
    pub committed: Option<String>,
    /// `None` if it is deleted.
    pub content: Option<String>,
}

impl Tree {
    pub fn read(project: &Project, own: &OwnFiles) -> Result<Tree> {
        let Some(git) = project.git() else { return Ok(Tree::walk(&project.root, own)) };
        let flags = [
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
        ];
        let output = git.call(["status"].into_iter().chain(flags)).bytes()?;
        let status = git_output::status(&output);
        let mut hasher = Hasher::like(status.head.as_deref());
        let mut dirty = BTreeMap::new();
        for entry in status.entries {
            let name = String::from_utf8_lossy(entry.path).into_owned();
            if !own.contains(&name) {
                // A file dropped from the index is listed twice, and the first has its blob.
                dirty.entry(name).or_insert_with(|| {
                    let path = path_of(entry.path);
                    let content = content_of(&project.root.join(&path), &mut hasher);
                    DirtyFile { path, change: entry.change, committed: entry.committed, content }
                });
            }
        }
        Ok(Tree { head: status.head, branch: status.branch, dirty })
    }

    /// The content as far as it can be told without git.
    pub fn walk(root: &Path, own: &OwnFiles) -> Tree {
        let mut hasher = Hasher::like(None);
        let entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| !GENERATED.iter().any(|name| entry.file_name() == *name));
        let files =
            entries.flatten().take(MOST_FILES_OUTSIDE_GIT).filter(|entry| !entry.file_type().is_dir());
        let dirty = files.filter_map(|file| {
            let name = own_files::within(root, file.path()).filter(|name| !own.contains(name))?;
            let (path, content) = (PathBuf::from(&name), hasher.file(file.path()));
            Some((name, DirtyFile { path, change: Change::Untracked, committed: None, content }))
        });
        Tree { head: None, branch: None, dirty: dirty.collect() }
    }

    pub fn contents(&self) -> BTreeMap<String, Option<String>> {
        self.dirty.iter().map(|(name, file)| (name.clone(), file.content.clone())).collect()
    }

    /// Equal for equal content, however much of it is committed. `committed` must be at `self.head`.
    pub fn digest(&self, committed: &Committed, leave_out: impl Fn(&str) -> bool) -> String {
        let mut digest = Digest::parse(&committed.digest);
        for (name, file) in self.dirty.iter().filter(|(name, _)| !leave_out(name)) {
            digest.replace(name, &file.committed, &file.content);
        }
        digest.to_hex()
    }

    /// The files that are not as they were pinned, committed or not, with their content now.
    pub fn changes_since(
        &self,
        project: &Project,
        own: &OwnFiles,
        commit: Option<&CommitId>,
        dirty: &Contents,
    ) -> Result<BTreeMap<String, Blob>> {
        let moved = project.git().filter(|_| commit != self.head.as_ref());
        let mut files = moved
            .map(|git| self.committed_since(&git, own, commit.map(|id| &**id)))
            .transpose()?
            .unwrap_or_default();
        for (name, file) in &self.dirty {
            files.entry(name.clone()).or_insert_with(|| (file.committed.clone(), None)).1 =
                file.content.clone();
        }
        for (name, pinned) in dirty {
            let now = || Hasher::like(self.head.as_deref()).file(&project.root.join(name));
            files.entry(name.clone()).or_insert_with(|| (None, now())).0 = pinned.clone();
        }
        Ok(files
            .into_iter()
            .filter(|(_, (then, now))| then != now)
            .map(|(name, (_, now))| (name, now))
            .collect())
    }

    /// Each file's blob in `commit` and in this tree's HEAD, where they differ.
    fn committed_since(
        &self,
        git: &Git,
        own: &OwnFiles,
        commit: Option<&str>,
    ) -> Result<BTreeMap<String, (Blob, Blob)>> {
        let empty = Hasher::like(self.head.as_deref().or(commit)).empty_tree();
        let (from, to) = (commit.unwrap_or(&empty), self.head.as_deref().unwrap_or(&empty));
        let output = git.call(["diff-tree", "-r", "--raw", "--no-renames", "-z", from, to]).bytes()?;
        let changes = git_output::blob_changes(&output).into_iter();
        let named = changes
            .map(|change| (String::from_utf8_lossy(change.path).into_owned(), (change.before, change.after)));
        Ok(named.filter(|(name, _)| !own.contains(name)).collect())
    }

    /// Brings `committed` to this tree's HEAD.
    pub fn follow_head(&self, git: &Git, own: &OwnFiles, committed: &mut Committed) {
        if committed.head == self.head {
            return;
        }
        let mut digest = Digest::parse(&committed.digest);
        match self.committed_since(git, own, committed.head.as_deref()) {
            Ok(changes) => {
                changes.iter().for_each(|(name, (before, after))| digest.replace(name, before, after))
            }
            // The old commit is gone, so all that can be said is that this is another one.
            Err(_) => digest.replace(
                "",
                &committed.head.as_deref().map(String::from),
                &self.head.as_deref().map(String::from),
            ),
        }
        *committed = Committed { head: self.head.clone(), digest: digest.to_hex() };
    }
}

/// A merge, rebase, cherry-pick or revert that was begun and not finished.
pub fn open_operation(project: &Project) -> Option<&'static str> {
    let git_dir = project.git_dir.as_ref()?;
    OPERATIONS.iter().find(|(marker, _)| git_dir.join(marker).exists()).map(|(_, name)| *name)
}

/// The XOR of a hash of every (path, blob), so that one file's change updates it without the rest.
struct Digest(u64);

impl Digest {
    fn parse(hex: &str) -> Digest {
        Digest(u64::from_str_radix(hex, 16).unwrap_or(0))
    }

    fn replace(&mut self, path: &str, before: &Option<String>, after: &Option<String>) {
        for blob in before.iter().chain(after) {
            self.0 ^= Digest::parse(&text::short_hash(format!("{blob} {path}"))).0;
        }
    }

    fn to_hex(&self) -> String {
        format!("{:016x}", self.0)
    }
}

/// For a submodule or a nested repository: its commit, and its own uncommitted content.
fn content_of(path: &Path, hasher: &mut Hasher) -> Option<String> {
    if !path.symlink_metadata().ok()?.is_dir() {
        return hasher.file(path);
    }
    let nested = Project::repository_above(path).filter(|nested| nested.root == path)?;
    let tree = Tree::read(&nested, &OwnFiles::default()).ok()?;
    let uncommitted = (!tree.dirty.is_empty()).then(|| tree.digest(&Committed::default(), |_| false));
    Some(tree.head.as_deref().map(String::from).into_iter().chain(uncommitted).collect())
}

#[cfg(unix)]
pub fn path_of(bytes: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    std::ffi::OsStr::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// A digest of what `head` holds, kept up to date from diffs so that no turn reads the whole tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Committed {
    pub head: Option<CommitId>,
    pub digest: String,
}

/// Paths with their blob ids, as `Tree::contents` gives them.
pub type Contents = BTreeMap<String, Option<String>>;
