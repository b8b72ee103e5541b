//! An index of ralph's own, in which trees are built and from which files are written out.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::call::GitCall;
use super::output::{self, Change, FileEdit};
use super::project::Project;
use super::tree::DirtyFile;
use super::{Git, TreeId};

pub const IN_CONFLICT: &str = "files are in conflict; resolve them and `git add` them";

/// A split index would leave its other half in the git directory.
const UNSPLIT: [&str; 2] = ["-c", "core.splitIndex=false"];

/// An index file in a folder of its own, which is deleted on drop.
///
/// Every command that is made here reads and writes that file in place of the user's index, which is at
/// most copied. The methods share the one file, so each replaces what the one before it loaded.
pub struct ScratchIndex {
    git: Git,
    folder: TempDir,
    users_index: Option<PathBuf>,
}

impl ScratchIndex {
    /// An index for making commits. It lies in the git directory, where the user's hooks can reach it.
    pub fn in_repository(project: &Project) -> Result<ScratchIndex> {
        let git = project.require_git()?;
        let git_dir = project.git_dir.clone().unwrap_or_default();
        let folder = tempfile::tempdir_in(&git_dir);
        let folder = folder.with_context(|| format!("cannot write in {}", git_dir.display()))?;
        git.store_empty_tree()?;
        Ok(ScratchIndex { git, folder, users_index: Some(git_dir.join("index")) })
    }

    /// An index among the system's temporary files, for work that writes nothing in the repository.
    pub fn outside_repository(git: &Git) -> Result<ScratchIndex> {
        let folder = tempfile::Builder::new().prefix("ralph-").tempdir();
        let folder = folder.context("cannot make a scratch folder; check TMPDIR")?;
        Ok(ScratchIndex { git: git.clone(), folder, users_index: None })
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    /// The folder of the index, which may take other scratch files.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn file(&self) -> PathBuf {
        self.folder().join("index")
    }

    pub fn call(&self, args: &[&str]) -> GitCall {
        self.git.call(UNSPLIT.iter().chain(args)).env("GIT_INDEX_FILE", self.file())
    }

    pub fn call_with_hooks(&self, args: &[&str]) -> GitCall {
        self.git.call_with_hooks(UNSPLIT.iter().chain(args)).env("GIT_INDEX_FILE", self.file())
    }

    /// Makes the index hold a tree or a commit, and know nothing of the files on disk.
    pub fn load(&self, tree_or_commit: &str) -> Result<()> {
        self.call(&["read-tree", tree_or_commit]).run()
    }

    /// Makes the index hold `tree`, with the file times and sparse marks of the user's index, so that
    /// `git commit` need not read every file.
    pub fn load_for_commit(&self, tree: &TreeId) -> Result<()> {
        self.copy_users_index()?;
        self.call(&["read-tree", "--reset", tree]).run()
    }

    pub fn paths(&self) -> Result<Vec<PathBuf>> {
        Ok(output::paths(&self.call(&["ls-files", "-z"]).bytes()?).collect())
    }

    /// Makes the index hold these files as they are on disk, and drop those that are gone.
    pub fn add_files<'a>(&self, paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        self.call(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"])
            .input_paths(paths)
            .run()
    }

    pub fn remove_files<'a>(&self, paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        self.call(&["update-index", "--force-remove", "-z", "--stdin"]).input_paths(paths).run()
    }

    pub fn write_tree(&self) -> Result<TreeId> {
        self.call(&["write-tree"]).text().map(TreeId::new)
    }

    /// The tree of what the user's index holds. An index with conflicts has none.
    pub fn staged_tree(&self) -> Result<TreeId> {
        self.copy_users_index()?;
        self.write_tree().context(IN_CONFLICT)
    }

    /// `base` with these files as `git add` would take them.
    pub fn tree_with_files<'a>(
        &self,
        base: &TreeId,
        files: impl Iterator<Item = &'a DirtyFile>,
    ) -> Result<TreeId> {
        let (deleted, mut present): (Vec<_>, Vec<_>) = files.partition(|file| file.change == Change::Deleted);
        if deleted.iter().any(|file| file.content.is_some()) {
            // A file dropped from the index and left on disk is gone only if git ignores it.
            let untracked = self.git.list_files(&["--others", "--exclude-standard"])?;
            present.extend(deleted.iter().filter(|file| untracked.contains(&file.path)));
        }
        self.load(base)?;
        self.remove_files(deleted.iter().map(|file| &file.path))?;
        self.add_files(present.iter().map(|file| &file.path))?;
        self.write_tree()
    }

    /// `base` with the outcome of each edit.
    pub fn tree_with_edits(&self, base: &TreeId, edits: &[FileEdit]) -> Result<TreeId> {
        self.load(base)?;
        self.call(&["update-index", "-z", "--index-info"]).input(index_info(edits)).run()?;
        self.write_tree()
    }

    /// Writes these files of `tree` into the working tree, over whatever is there.
    pub fn check_out<'a>(&self, tree: &TreeId, paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        self.load(tree)?;
        self.call(&["checkout-index", "--force", "-z", "--stdin"]).input_paths(paths).run()
    }

    /// The command that writes the files on its input below `folder`.
    pub fn files_below(&self, folder: &Path) -> GitCall {
        let mut prefix = OsString::from("--prefix=");
        prefix.push(folder.components().as_path());
        prefix.push("/");
        self.call(&["checkout-index", "--force", "-z", "--stdin"]).arg(prefix)
    }

    fn copy_users_index(&self) -> Result<()> {
        let Some(original) = self.users_index.as_ref().filter(|index| index.exists()) else {
            return self.call(&["read-tree", "--empty"]).run();
        };
        copy_with_time(original, &self.file()).context("cannot copy git's index")
    }
}

/// By an index's own time, git tells which of the file times in it cannot be trusted.
fn copy_with_time(original: &Path, copy: &Path) -> std::io::Result<()> {
    let written = original.metadata()?.modified()?;
    fs::copy(original, copy)?;
    fs::File::options().write(true).open(copy)?.set_modified(written)
}

/// The input with which `git update-index -z --index-info` stages the outcome of each edit.
pub fn index_info(edits: &[FileEdit]) -> Vec<u8> {
    let mut records = Vec::new();
    for edit in edits {
        let about = match (&edit.before, &edit.after) {
            (_, Some(new)) => format!("{} {}\t", new.mode, new.id),
            // Mode 0 removes the path. git passes over the id, but wants one of the right length.
            (Some(old), None) => format!("0 {}\t", old.id),
            (None, None) => continue,
        };
        records.extend(about.as_bytes());
        records.extend(edit.path.as_os_str().as_encoded_bytes());
        records.push(0);
    }
    records
}
