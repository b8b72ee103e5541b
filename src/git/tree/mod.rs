//! A working tree's content, from one `git status`.

mod digest;
mod early_status;
mod hasher;
pub mod hidden;
mod operation;
pub mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

pub use self::digest::Committed;
pub use self::early_status::EarlyStatus;
use self::hasher::FileHasher;
pub use self::operation::{ensure_no_open_operation, open_operation};
use super::output::{self, Change, TreeEntry};
use super::own_files::{self, OwnFiles};
use super::project::Project;
use super::{BlobId, CommitId, Git};
use crate::os::files;

/// Outside git nothing says what is generated, so the usual folders are passed over.
const GENERATED: [&str; 9] =
    [".git", "node_modules", "target", ".venv", "venv", "__pycache__", ".pytest_cache", ".gradle", ".cache"];
const MOST_FILES_OUTSIDE_GIT: usize = 50_000;

const STATUS: [&str; 8] = [
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=none",
];

/// Paths, each with the hash of its content as `DirtyFile::content` has it.
pub type FileHashes = BTreeMap<String, Option<String>>;

/// A working tree at one moment, told as a commit and the files that differ from it.
/// ralph's own files are left out.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub head: Option<CommitId>,
    pub branch: Option<String>,
    /// Every file that differs from HEAD. Outside git, that is every file.
    pub dirty: BTreeMap<String, DirtyFile>,
}

#[derive(Clone, Debug)]
pub struct DirtyFile {
    /// The path from the root. Unlike the map's key, it is exact for a name that is not UTF-8.
    pub path: PathBuf,
    pub change: Change,
    /// The file's blob in HEAD.
    pub committed: Option<BlobId>,
    /// A hash of the file on disk, or `None` if it is deleted. It is the blob's id if the file was read.
    pub content: Option<String>,
    /// The file is executable on disk and not in HEAD, or the other way round.
    pub mode_changed: bool,
}

/// The hashes of one file at two times. `None` is no file.
struct HashChange {
    before: Option<String>,
    after: Option<String>,
    mode_changed: bool,
}

impl Tree {
    pub fn read(project: &Project, own: &OwnFiles) -> Result<Tree> {
        Tree::read_with(project, own, None)
    }

    pub fn read_with(project: &Project, own: &OwnFiles, early: Option<EarlyStatus>) -> Result<Tree> {
        let Some(git) = project.git() else { return Ok(Tree::walk(&project.root, own)) };
        let early = early.and_then(|early| early.output_for(project));
        let status = output::status(&early.unwrap_or_else(|| git.call(STATUS).bytes())?);
        let mut hasher = FileHasher::of(project, status.head.as_ref());
        let mut dirty = BTreeMap::new();
        for entry in status.entries {
            let name = entry.path.to_string_lossy().into_owned();
            ensure!(
                !name.is_empty(),
                "git's index is damaged; delete the file `index` in the git directory and run `git reset`"
            );
            // A file dropped from the index is listed twice, and the first has its blob.
            if own.contains(&name) || dirty.contains_key(&name) {
                continue;
            }
            let on_disk = project.root.join(&entry.path);
            if entry.change == Change::Untracked && is_sandbox_placeholder(&name, &on_disk) {
                continue;
            }
            let content = content_of(&on_disk, &mut hasher);
            let mode_changed =
                entry.was_executable != entry.is_executable.unwrap_or_else(|| files::is_executable(&on_disk));
            let file = DirtyFile {
                path: entry.path,
                change: entry.change,
                committed: entry.committed,
                content,
                mode_changed,
            };
            dirty.insert(name, file);
        }
        hasher.apply_conversions(&git, &mut dirty);
        Ok(Tree { head: status.head, branch: status.branch, dirty })
    }

    /// The content as far as it can be told without git.
    pub fn walk(root: &Path, own: &OwnFiles) -> Tree {
        let mut hasher = FileHasher::outside_git();
        let entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| !GENERATED.iter().any(|name| entry.file_name() == *name));
        let mut dirty = BTreeMap::new();
        for entry in entries.flatten().take(MOST_FILES_OUTSIDE_GIT) {
            let Some(name) = own_files::within(root, entry.path()) else { continue };
            if entry.file_type().is_dir() || own.contains(&name) {
                continue;
            }
            let path = PathBuf::from(&name);
            let content = hasher.file(entry.path());
            let mode_changed = files::is_executable(entry.path());
            dirty.insert(
                name,
                DirtyFile { path, change: Change::Untracked, committed: None, content, mode_changed },
            );
        }
        Tree { head: None, branch: None, dirty }
    }

    /// A name for the content that is the commit's own id where nothing is uncommitted.
    pub fn commit_and_changes(&self) -> String {
        let mut content = self.head.as_deref().unwrap_or_default().to_owned();
        if !self.dirty.is_empty() {
            content += &self.digest(&Committed::default(), |_| false);
        }
        content
    }

    pub fn contents(&self) -> FileHashes {
        self.dirty.iter().map(|(name, file)| (name.clone(), file.content.clone())).collect()
    }

    /// The files, committed or not, that are not as `commit` and `dirty` pinned them, with their content.
    pub fn changes_since(
        &self,
        project: &Project,
        own: &OwnFiles,
        commit: Option<&CommitId>,
        dirty: &FileHashes,
    ) -> Result<FileHashes> {
        let mut files = match project.git() {
            Some(git) if commit != self.head.as_ref() => self.committed_since(&git, own, commit)?,
            _ => BTreeMap::new(),
        };
        for (name, file) in &self.dirty {
            let before = match files.remove(name) {
                Some(committed) => committed.before,
                None => file.committed.clone().map(String::from),
            };
            files.insert(
                name.clone(),
                HashChange { before, after: file.content.clone(), mode_changed: false },
            );
        }
        for (name, pinned) in dirty {
            let after = match files.remove(name) {
                Some(known) => known.after,
                None => FileHasher::of(project, self.head.as_ref()).file(&project.root.join(name)),
            };
            files.insert(name.clone(), HashChange { before: pinned.clone(), after, mode_changed: false });
        }
        files.retain(|_, file| file.before != file.after);
        Ok(files.into_iter().map(|(name, file)| (name, file.after)).collect())
    }

    /// Each file's blob in `commit` and in this tree's HEAD, where they differ.
    fn committed_since(
        &self,
        git: &Git,
        own: &OwnFiles,
        commit: Option<&CommitId>,
    ) -> Result<BTreeMap<String, HashChange>> {
        let mut changes = BTreeMap::new();
        for edit in git.diff_commits(commit, self.head.as_ref())? {
            let name = edit.path.to_string_lossy().into_owned();
            if !own.contains(&name) {
                let [was, is] = [&edit.before, &edit.after]
                    .map(|entry| entry.as_ref().is_some_and(TreeEntry::is_executable));
                let before = edit.before.map(|entry| entry.id.into());
                let after = edit.after.map(|entry| entry.id.into());
                changes.insert(name, HashChange { before, after, mode_changed: was != is });
            }
        }
        Ok(changes)
    }
}

/// A client's sandbox guards files such as `.bashrc` by putting an empty, read-only one in their place.
fn is_sandbox_placeholder(name: &str, on_disk: &Path) -> bool {
    name.split('/').any(|part| part.starts_with('.'))
        && on_disk.symlink_metadata().is_ok_and(|file| {
            let is_device = !file.is_file() && !file.is_dir() && !file.is_symlink();
            is_device || file.is_file() && file.len() == 0 && file.permissions().readonly()
        })
}

/// A file's hash. A submodule or a nested repository is known by its commit and its uncommitted content.
fn content_of(path: &Path, hasher: &mut FileHasher) -> Option<String> {
    if !path.symlink_metadata().ok()?.is_dir() {
        return hasher.file(path);
    }
    let nested = Project::repository_above(path).filter(|nested| nested.root == path)?;
    Some(Tree::read(&nested, &OwnFiles::default()).ok()?.commit_and_changes())
}
