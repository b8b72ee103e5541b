//! A commit's files in a scratch folder, so that whatever reads a project can read it as it was.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{Call, Git};

pub struct Export {
    git: Git,
    scratch: TempDir,
    paths: Vec<String>,
}

impl Export {
    /// Starts empty. The user's index and working tree are not written.
    pub fn of(git: &Git, commit: &str) -> Result<Export> {
        let scratch = tempfile::Builder::new().prefix("ralph-").tempdir();
        let scratch = scratch.context("cannot make a scratch folder; check TMPDIR")?;
        let mut export = Export { git: git.clone(), scratch, paths: Vec::new() };
        fs::create_dir(export.root())?;
        export.call(&["read-tree", commit]).bytes()?;
        export.paths = listed(export.call(&["ls-files", "-z"]))?;
        Ok(export)
    }

    pub fn root(&self) -> PathBuf {
        self.scratch.path().join("files")
    }

    pub fn add(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let names: String =
            self.paths.iter().filter(|path| wanted(path)).flat_map(|path| [path, "\0"]).collect();
        let prefix = format!("--prefix={}/", self.root().display());
        self.call(&["checkout-index", "--force", "-z", "--stdin", &prefix]).input(names).bytes().map(drop)
    }

    /// Links in what git ignores in the working tree, such as a `.venv`, which no commit can hold.
    pub fn link_ignored(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let ignored = listed(self.git.call(args))?;
        for path in ignored.iter().map(|path| path.trim_end_matches('/')).filter(|path| wanted(path)) {
            let (root, link) = (self.root(), self.root().join(path));
            // Below a link, the new link would land in the user's own folder.
            let is_below_a_link = Path::new(path).ancestors().any(|part| root.join(part).is_symlink());
            if let Some(folder) = link.parent().filter(|_| !is_below_a_link) {
                // Where the commit has a file of that name, the commit's stays.
                let _ = fs::create_dir_all(folder).and_then(|()| symlink(&self.git.root().join(path), &link));
            }
        }
        Ok(())
    }

    fn call(&self, args: &[&str]) -> Call {
        // A split index would leave its other half in the git directory.
        let args = ["-c", "core.splitIndex=false"].iter().chain(args);
        self.git
            .call(args)
            .env("GIT_INDEX_FILE", self.scratch.path().join("index"))
            .env("GIT_LFS_SKIP_SMUDGE", "1")
    }
}

/// The paths that a call with `-z` prints, without those that are not UTF-8.
fn listed(call: Call) -> Result<Vec<String>> {
    let output = call.bytes()?;
    let paths = output.split(|byte| *byte == 0).filter(|path| !path.is_empty());
    Ok(paths.filter_map(|path| String::from_utf8(path.to_vec()).ok()).collect())
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}
