//! A commit's files in a scratch folder, so that whatever reads a project can read it as it was.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::scratch_index::ScratchIndex;
use super::{CommitId, Git, dependencies};
use crate::os::files;

/// A folder that gets those files of a commit that are asked for, and is deleted on drop.
/// Files whose names are not UTF-8 are left out.
pub struct Export {
    index: ScratchIndex,
    paths: Vec<PathBuf>,
}

impl Export {
    /// Starts with an empty folder. The user's index and working tree are not written.
    pub fn of(git: &Git, commit: &CommitId) -> Result<Export> {
        let index = ScratchIndex::outside_repository(git)?;
        index.load(commit)?;
        let export = Export { paths: index.paths()?, index };
        fs::create_dir(export.root())?;
        Ok(export)
    }

    pub fn root(&self) -> PathBuf {
        self.index.folder().join("files")
    }

    pub fn add(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let paths = self.paths.iter().filter(|path| path.to_str().is_some_and(&wanted));
        self.index.files_below(&self.root()).env("GIT_LFS_SKIP_SMUDGE", "1").input_paths(paths).run()
    }

    /// Links in what git ignores in the working tree, and installed dependencies such as a `.venv` even if
    /// nobody has told git to ignore them. No commit holds either.
    pub fn link_ignored(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let git = self.index.git();
        let root = self.root();
        let mut installed = git.list_files(&["--others", "--exclude-standard", "--directory"])?;
        installed.retain(|folder| dependencies::kind_of(&git.root().join(folder)).is_some());
        let ignored = git.list_files(&["--others", "--ignored", "--exclude-standard", "--directory"])?;
        // The dependencies come first, since an ignored part of one would take its place.
        for path in installed.iter().chain(&ignored).filter_map(|path| path.to_str()) {
            let path = path.trim_end_matches('/');
            // Below a link, the new link would land in the user's own folder.
            if !wanted(path) || Path::new(path).ancestors().any(|part| root.join(part).is_symlink()) {
                continue;
            }
            let link = root.join(path);
            if let Some(folder) = link.parent() {
                // Where the commit has a file of that name, the commit's stays.
                let _ =
                    fs::create_dir_all(folder).and_then(|()| files::symlink(&git.root().join(path), &link));
            }
        }
        Ok(())
    }
}
