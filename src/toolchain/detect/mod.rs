//! Finds the command that runs a project's tests, from its files alone.
//!
//! Each runner has its own detectors. This module lets them see the disk, and asks them in order.

mod subfolders;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

pub use self::subfolders::{Suite, suites_in_subfolders};
use super::runner::{Detector, Precedence, ProjectFolder, TestRunner};
use super::runners::RUNNERS;
use crate::os::files::read_text;
use crate::os::shell;

const NOT_SOURCE: &[&str] =
    &["node_modules", "target", "build", "dist", "vendor", "site-packages", "__pycache__"];
/// The search for source files is bounded, since it may start in a folder as large as a home.
const MAX_DEPTH: usize = 6;
const MAX_ENTRIES: usize = 20_000;

/// A shell command line to run in `root`, with `CI=true` and no input.
pub fn detect(root: &Path) -> Option<String> {
    FolderOnDisk::at(root).test_command()
}

/// Whether the folder is a project with a test command of its own.
pub fn declares_tests(folder: &Path) -> bool {
    FolderOnDisk::at(folder).declared_command().is_some()
}

pub(super) struct FolderOnDisk<'a> {
    root: &'a Path,
    is_installed: fn(&str) -> bool,
    source_files: OnceCell<Vec<PathBuf>>,
}

impl<'a> FolderOnDisk<'a> {
    pub(super) fn at(root: &'a Path) -> Self {
        FolderOnDisk::new(root, |program| which::which(program).is_ok())
    }

    fn new(root: &'a Path, is_installed: fn(&str) -> bool) -> Self {
        FolderOnDisk { root, is_installed, source_files: OnceCell::new() }
    }

    fn test_command(&self) -> Option<String> {
        self.detectors().iter().find_map(|(_, detector)| detector(self))
    }

    /// The command of a folder that is a project of its own. Loose test files do not make it one.
    fn declared_command(&self) -> Option<String> {
        let mut detectors = self.detectors();
        detectors.retain(|(precedence, _)| *precedence != Precedence::LooseFiles);
        detectors.iter().find_map(|(_, detector)| detector(self))
    }

    fn detectors(&self) -> Vec<(Precedence, Detector)> {
        let mut detectors = Vec::new();
        for runner in RUNNERS {
            for &(mut precedence, detector) in runner.detectors {
                if precedence == Precedence::Recipe && !self.is_installed(runner.name) {
                    precedence = Precedence::RecipeWithoutProgram;
                }
                detectors.push((precedence, detector));
            }
        }
        detectors.sort_by_key(|(precedence, _)| *precedence);
        detectors
    }
}

impl ProjectFolder for FolderOnDisk<'_> {
    fn has(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    fn text(&self, name: &str) -> Option<String> {
        read_text(&self.root.join(name)).ok().flatten()
    }

    fn names_in(&self, subfolder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.root.join(subfolder)).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    fn source_files(&self) -> &[PathBuf] {
        self.source_files.get_or_init(|| {
            WalkDir::new(self.root)
                .max_depth(MAX_DEPTH)
                .into_iter()
                .filter_entry(is_the_projects_own)
                .take(MAX_ENTRIES)
                .flatten()
                .filter_map(|entry| Some(entry.path().strip_prefix(self.root).ok()?.to_owned()))
                .collect()
        })
    }

    fn is_executable(&self, name: &str) -> bool {
        which::which(self.root.join(name)).is_ok()
    }

    fn is_installed(&self, program: &str) -> bool {
        (self.is_installed)(program)
    }

    fn quote(&self, word: &str) -> Option<String> {
        shell::quote(word)
    }

    fn runners(&self) -> &'static [&'static TestRunner] {
        RUNNERS
    }
}

fn is_the_projects_own(entry: &DirEntry) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_dir() {
        return true;
    }
    let name = entry.file_name().to_string_lossy();
    !name.starts_with('.')
        && !NOT_SOURCE.contains(&&*name)
        && ![".git", "pyvenv.cfg"].iter().any(|marker| entry.path().join(marker).exists())
}
