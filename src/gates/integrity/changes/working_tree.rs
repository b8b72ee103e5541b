//! Lists the working tree's files, and tells which of them need not be read because git vouches for them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::git::output::IndexFlag;
use crate::git::{BlobId, CommitId, Git};

pub struct WorkingTree {
    root: PathBuf,
    /// The files that are tracked, or would be by `git add`.
    pub paths: BTreeSet<String>,
    /// The paths that may differ from the baseline.
    pub touched: BTreeSet<String>,
}

impl WorkingTree {
    /// `base_files` are the files of the commit `base`.
    pub fn list(git: &Git, base: Option<&CommitId>, base_files: &BTreeMap<String, BlobId>) -> Result<Self> {
        let root = git.root().to_owned();
        let mut paths = BTreeSet::new();
        let mut touched = match base {
            Some(base) => git.paths_touched_since(base)?,
            None => BTreeSet::new(),
        };
        let is_sparse = LazyCell::new(|| git.is_sparse_checkout());
        for (path, flag) in git.flagged_paths()? {
            let is_there = LazyCell::new(|| root.join(&path).is_file());
            // git does not look at a file that is marked assume-unchanged or skip-worktree.
            let is_trusted = match flag {
                IndexFlag::Watched => true,
                IndexFlag::Skipped => !*is_there && *is_sparse,
                IndexFlag::Other => false,
            };
            if !is_trusted || !base_files.contains_key(&path) && *is_there {
                touched.insert(path.clone());
            }
            if !touched.contains(&path) || *is_there {
                paths.insert(path.clone());
            }
        }
        Ok(WorkingTree { root, paths, touched })
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if !self.paths.contains(path) {
            return Ok(None);
        }
        match fs::read(self.root.join(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {path} to compare its tests")),
        }
    }
}
