//! Makes a folder match a layout, and writes only what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::layout::{Layout, Source};
use super::slot::{delete, make_writable};
use crate::git::scratch_index::ScratchIndex;
use crate::os::files;

/// When each file that git wrote got its content, by its blob and path.
pub type FileTimes = BTreeMap<String, SystemTime>;

/// A folder, and what was written into it.
pub struct FilledFolder {
    root: PathBuf,
    written: BTreeMap<PathBuf, (Source, FileStamp)>,
    /// The times from the copy that had this path before. They apply to the next filling only.
    earlier_times: FileTimes,
}

/// What shows that a command has changed a file.
#[derive(PartialEq)]
struct FileStamp {
    length: u64,
    modified: SystemTime,
    permissions: fs::Permissions,
}

impl FilledFolder {
    pub fn new(root: PathBuf) -> FilledFolder {
        FilledFolder { root, written: BTreeMap::new(), earlier_times: FileTimes::new() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Lets files with the same content as in an earlier copy have the same time, so that they are not rebuilt.
    pub fn keep_times(&mut self, times: FileTimes) {
        self.earlier_times = times;
    }

    pub fn times(&self) -> FileTimes {
        let written = self.written.iter();
        written
            .filter_map(|(path, (source, stamp))| Some((time_key(path, source)?, stamp.modified)))
            .collect()
    }

    pub fn fill(&mut self, layout: &Layout) -> Result<()> {
        let result = self.remove_what_differs(layout).and_then(|()| self.write_what_is_missing(layout));
        result.with_context(|| format!("cannot write a copy of the project in {}", self.root.display()))
    }

    fn remove_what_differs(&mut self, layout: &Layout) -> Result<()> {
        if self.root.is_symlink() {
            delete(&self.root)?;
        }
        fs::create_dir_all(&self.root)?;
        let folders: BTreeSet<&Path> =
            layout.files.keys().flat_map(|path| path.ancestors().skip(1)).collect();
        let mut before = std::mem::take(&mut self.written);
        let mut entries = WalkDir::new(&self.root).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry?;
            let path = entry.path().strip_prefix(&self.root)?;
            if entry.file_type().is_dir() {
                if entry.depth() == 0 || folders.contains(path) {
                    make_writable(entry.path());
                    continue;
                }
                entries.skip_current_dir();
            } else if let Some((source, stamp)) = before.remove(path)
                && layout.files.get(path) == Some(&source)
                && FileStamp::of(entry.path())? == stamp
            {
                self.written.insert(path.to_owned(), (source, stamp));
                continue;
            }
            delete(entry.path())?;
        }
        Ok(())
    }

    fn write_what_is_missing(&mut self, layout: &Layout) -> Result<()> {
        let missing =
            Vec::from_iter(layout.files.iter().filter(|(path, _)| !self.written.contains_key(*path)));
        let mut from_git: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for (path, source) in &missing {
            if !matches!(source, Source::Git(_)) {
                write(&self.root.join(path), source).with_context(|| path.display().to_string())?;
            } else if let Some(top) = path.ancestors().find(|folder| layout.trees.contains_key(*folder)) {
                from_git.entry(top).or_default().push(path.strip_prefix(top)?);
            }
        }
        for (top, paths) in from_git {
            let (project, tree) = &layout.trees[top];
            let index = ScratchIndex::outside_repository(&project.require_git()?)?;
            index.load(tree)?;
            index.files_below(&self.root.join(top)).input_paths(paths).run()?;
        }
        let earlier_times = std::mem::take(&mut self.earlier_times);
        for (path, source) in missing {
            let file = self.root.join(path);
            if let Some(time) = time_key(path, source).and_then(|key| earlier_times.get(&key)) {
                set_modified(&file, *time)?;
            }
            if let Ok(stamp) = FileStamp::of(&file) {
                self.written.insert(path.clone(), (source.clone(), stamp));
            }
        }
        Ok(())
    }
}

impl FileStamp {
    fn of(path: &Path) -> io::Result<FileStamp> {
        let metadata = path.symlink_metadata()?;
        Ok(FileStamp {
            length: metadata.len(),
            modified: metadata.modified()?,
            permissions: metadata.permissions(),
        })
    }
}

fn time_key(path: &Path, source: &Source) -> Option<String> {
    match source {
        Source::Git(entry) if entry.is_file() => Some(format!("{} {}", entry.id, path.to_str()?)),
        _ => None,
    }
}

pub fn write(path: &Path, source: &Source) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    match source {
        Source::Git(_) => Ok(()),
        Source::EmptyFolder => fs::create_dir(path),
        Source::Link(target) | Source::Shared(target) => files::symlink(target, path),
        // No hard link reaches another file system.
        Source::HardLinked(original) => hard_link_all(original, path)
            .or_else(|_| delete(path).and_then(|()| files::symlink(original, path))),
        Source::Rewritten { original, text } => {
            fs::write(path, text)?;
            fs::set_permissions(path, original.metadata()?.permissions())
        }
        Source::File(original) => {
            // A file that is gone or unreadable is of no use to the tests in the live tree either.
            let Ok(metadata) = File::open(original).and_then(|file| file.metadata()) else { return Ok(()) };
            fs::copy(original, path)?;
            // With its old time, a generated file is older than its sources, and make builds it again.
            set_modified(path, metadata.modified()?)
        }
    }
}

fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().read(true).write(cfg!(windows)).open(path)?.set_modified(time)
}

fn hard_link_all(original: &Path, copy: &Path) -> io::Result<()> {
    if !original.is_dir() {
        return fs::hard_link(original, copy);
    }
    for entry in WalkDir::new(original) {
        let entry = entry?;
        let path = copy.join(entry.path().strip_prefix(original).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(path)?;
        } else if entry.file_type().is_symlink() {
            files::symlink(&fs::read_link(entry.path())?, &path)?;
        } else {
            fs::hard_link(entry.path(), path)?;
        }
    }
    Ok(())
}
