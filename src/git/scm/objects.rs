//! Builds and compares git trees in an index of its own, away from the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{git_of, records};
use crate::git::output::Change;
use crate::git::project::Project;
use crate::git::tree::{DirtyFile, path_of};
use crate::git::{Call, Git};

pub const IN_CONFLICT: &str = "files are in conflict; resolve them and `git add` them";

/// A file as a tree holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    mode: String,
    id: String,
}

/// `None` where there is no such file.
pub type Version = Option<Entry>;

#[derive(Clone, Debug)]
pub struct Edit {
    pub path: PathBuf,
    pub before: Version,
    pub after: Version,
}

pub struct Objects {
    pub git: Git,
    scratch: TempDir,
    users_index: PathBuf,
    empty_tree: String,
}

impl Entry {
    /// git writes "no file" as a mode of zeros.
    fn new(mode: &str, id: &str) -> Version {
        (mode != "000000").then(|| Entry { mode: mode.to_owned(), id: id.to_owned() })
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

impl Objects {
    pub fn of(project: &Project) -> Result<Objects> {
        let git = git_of(project)?;
        let git_dir = project.git_dir.clone().unwrap_or_default();
        let scratch = tempfile::tempdir_in(&git_dir)
            .with_context(|| format!("cannot write in {}", git_dir.display()))?;
        let empty_tree = git.call(["mktree"]).text()?;
        Ok(Objects { git, scratch, users_index: git_dir.join("index"), empty_tree })
    }

    pub fn in_scratch(&self, call: Call) -> Call {
        call.env("GIT_INDEX_FILE", self.scratch.path().join("index"))
    }

    fn call(&self, args: &[&str]) -> Call {
        self.in_scratch(self.git.call(args))
    }

    /// The tree of a commit, or the empty tree.
    pub fn tree_of(&self, commit: Option<&str>) -> Result<String> {
        match commit {
            Some(commit) => self.git.call(["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).text(),
            None => Ok(self.empty_tree.clone()),
        }
    }

    /// Makes the scratch index hold `tree`, and know nothing of the files on disk.
    fn load(&self, tree: &str) -> Result<()> {
        self.call(&["read-tree", tree]).bytes().map(drop)
    }

    /// Makes the scratch index hold `tree`, with the file times and sparse marks of the user's index, so
    /// that `git commit` need not read every file.
    pub fn stage(&self, tree: &str) -> Result<()> {
        self.copy_users_index()?;
        self.call(&["read-tree", "--reset", tree]).bytes().map(drop)
    }

    /// What the user's index holds. An index with conflicts has no tree.
    pub fn staged(&self) -> Result<String> {
        self.copy_users_index()?;
        self.call(&["write-tree"]).text().context(IN_CONFLICT)
    }

    fn copy_users_index(&self) -> Result<()> {
        let Ok(written) = self.users_index.metadata().and_then(|index| index.modified()) else {
            return self.load(&self.empty_tree);
        };
        // By the index's own time, git tells which file times it cannot trust.
        let copy = self.scratch.path().join("index");
        fs::copy(&self.users_index, &copy)
            .and_then(|_| fs::File::options().write(true).open(&copy)?.set_modified(written))
            .context("cannot copy git's index")
    }

    /// `base` with these files as they are on disk.
    pub fn with_files<'a>(&self, base: &str, files: impl Iterator<Item = &'a DirtyFile>) -> Result<String> {
        let (deleted, mut present): (Vec<_>, Vec<_>) = files.partition(|file| file.change == Change::Deleted);
        if deleted.iter().any(|file| file.content.is_some()) {
            // A file dropped from the index and left on disk is gone only if it is now ignored.
            let untracked = self.git.call(["ls-files", "-z", "--others", "--exclude-standard"]).bytes()?;
            let untracked: BTreeSet<PathBuf> = records(&untracked).map(path_of).collect();
            present.extend(deleted.iter().filter(|file| untracked.contains(&file.path)));
        }
        self.load(base)?;
        for (files, how) in [(deleted, "--force-remove"), (present, "--add")] {
            let list = path_list(files.iter().map(|file| file.path.as_path()));
            self.call(&["update-index", how, "--remove", "--replace", "-z", "--stdin"])
                .input(list)
                .bytes()?;
        }
        self.call(&["write-tree"]).text()
    }

    /// `base` with the outcome of each edit.
    pub fn with_edits(&self, base: &str, edits: &[Edit]) -> Result<String> {
        self.load(base)?;
        self.in_scratch(self.staging(edits)).bytes()?;
        self.call(&["write-tree"]).text()
    }

    /// The command that puts the outcome of each edit into an index.
    pub fn staging(&self, edits: &[Edit]) -> Call {
        let line = |edit: &Edit| {
            let (mode, id) = edit.after.as_ref().map_or(("0", &self.empty_tree), |to| (&to.mode, &to.id));
            [format!("{mode} {id}\t").as_bytes(), edit.path.as_os_str().as_encoded_bytes(), b"\0"].concat()
        };
        let lines: Vec<u8> = edits.iter().flat_map(line).collect();
        self.git.call(["update-index", "-z", "--index-info"]).input(lines)
    }

    /// Writes these files of `tree` to disk, over whatever is there.
    pub fn check_out<'a>(&self, tree: &str, paths: impl Iterator<Item = &'a Path>) -> Result<()> {
        self.load(tree)?;
        self.call(&["checkout-index", "--force", "-z", "--stdin"]).input(path_list(paths)).bytes().map(drop)
    }

    pub fn diff(&self, from: &str, to: &str) -> Result<Vec<Edit>> {
        let output = self.git.call(["diff-tree", "-r", "--raw", "--no-renames", "-z", from, to]).bytes()?;
        let records: Vec<&[u8]> = records(&output).collect();
        let edit = |[summary, path]: &[&[u8]; 2]| {
            let fields: Vec<&str> = str::from_utf8(summary).ok()?.strip_prefix(':')?.split(' ').collect();
            let [old_mode, new_mode, old, new, _] = fields[..] else { return None };
            Some(Edit {
                path: path_of(path),
                before: Entry::new(old_mode, old),
                after: Entry::new(new_mode, new),
            })
        };
        Ok(records.as_chunks().0.iter().filter_map(edit).collect())
    }

    pub fn version(&self, tree: &str, path: &Path) -> Result<Version> {
        let args = ["ls-tree", tree, "--"].map(OsStr::new).into_iter().chain([path.as_os_str()]);
        let line = self.git.call(args).env("GIT_LITERAL_PATHSPECS", "1").text()?;
        Ok(match line.split_whitespace().collect::<Vec<_>>()[..] {
            [mode, "blob" | "commit", id, ..] => Entry::new(mode, id),
            _ => None,
        })
    }

    /// Makes the same edits to another tree. Where one does not apply, `on_conflict` picks the outcome
    /// from that tree's version and the edit's.
    pub fn carry(
        &self,
        edits: &[Edit],
        from: &str,
        onto: &str,
        on_conflict: fn(Version, Version) -> Version,
    ) -> Result<Vec<Edit>> {
        let differing: BTreeMap<PathBuf, Version> =
            self.diff(from, onto)?.into_iter().map(|edit| (edit.path, edit.after)).collect();
        let carried = |edit: &Edit| {
            let Some(other) = differing.get(&edit.path) else {
                return Ok(edit.clone());
            };
            let merged = self.apply(other, [&edit.before, &edit.after])?;
            let after = merged.unwrap_or_else(|| on_conflict(other.clone(), edit.after.clone()));
            Ok(Edit { path: edit.path.clone(), before: other.clone(), after })
        };
        edits.iter().map(carried).collect()
    }

    /// `file` with the change from one version to another made to it. `None` if they conflict.
    pub fn apply(&self, file: &Version, [from, to]: [&Version; 2]) -> Result<Option<Version>> {
        if let Some(plain) = three_way(file, from, to) {
            return Ok(Some(plain.clone()));
        }
        let (Some(file), Some(from), Some(to)) = (file, from, to) else { return Ok(None) };
        if ![file, from, to].iter().all(|entry| entry.is_file()) {
            return Ok(None);
        }
        let copies = ["file", "from", "to"].map(|name| self.scratch.path().join(name));
        for (copy, entry) in copies.iter().zip([file, from, to]) {
            fs::write(copy, self.git.call(["cat-file", "blob", &entry.id]).bytes()?)?;
        }
        let args = ["merge-file", "--stdout"].map(Path::new).into_iter().chain(copies.iter().map(Path::new));
        let Ok(merged) = self.git.call(args).bytes() else { return Ok(None) };
        let id = self.git.call(["hash-object", "-w", "--stdin"]).input(merged).text()?;
        Ok(three_way(&file.mode, &from.mode, &to.mode).map(|mode| Entry::new(mode, &id)))
    }
}

fn three_way<'a, T: PartialEq>(value: &'a T, from: &T, to: &'a T) -> Option<&'a T> {
    if value == from { Some(to) } else { (from == to || value == to).then_some(value) }
}

fn path_list<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<u8> {
    paths.flat_map(|path| [path.as_os_str().as_encoded_bytes(), b"\0"].concat()).collect()
}
