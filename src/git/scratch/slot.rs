//! The locked temporary folder in which one copy lives.
//!
//! Its name follows from the project, since compilers keep their caches by path. The lock tells a folder
//! that is in use from one that a killed process left.

use std::fs::{self, DirBuilder, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::{entries_of, name_of};
use crate::git::project::Project;
use crate::os::lock::FileLock;
use crate::text;

const PREFIX: &str = "ralph-copy-";
const LOCK: &str = "lock";
const MOST_AT_ONCE: usize = 64;

/// An empty folder that only this process uses, and that is deleted on drop.
pub struct Slot {
    path: PathBuf,
    _lock: FileLock,
}

/// Deletes the copies that killed processes left behind.
pub fn sweep() {
    for folder in entries_of(&env::temp_dir()) {
        if name_of(&folder).starts_with(PREFIX) {
            drop(Slot::claim(folder));
        }
    }
}

impl Slot {
    pub fn for_project(project: &Project) -> Result<Slot> {
        const ADVICE: &str = "cannot make a scratch folder; check TMPDIR";
        let temporary = dunce::canonicalize(env::temp_dir()).context(ADVICE)?;
        let hash = text::short_hash(project.root.as_os_str().as_encoded_bytes());
        let mut paths = (0..MOST_AT_ONCE).map(|number| temporary.join(format!("{PREFIX}{hash}-{number}")));
        paths.find_map(Slot::claim).context(ADVICE)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn claim(path: PathBuf) -> Option<Slot> {
        if !make_private_folder(&path) {
            return None;
        }
        let lock_path = path.join(LOCK);
        let file = File::create(&lock_path).ok()?;
        let opened = file.metadata().ok()?;
        let lock = FileLock::within(Duration::ZERO, file, &lock_path).ok()?;
        // The holder before may have deleted the file between the opening and the locking.
        if !is_same_file(&opened, &lock_path.metadata().ok()?) {
            return None;
        }
        let slot = Slot { path, _lock: lock };
        slot.empty().ok()?;
        Some(slot)
    }

    fn empty(&self) -> io::Result<()> {
        entries_of(&self.path).iter().filter(|path| name_of(path) != LOCK).try_for_each(|path| delete(path))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // Whatever stays is swept by the next copy.
        let _ = self.empty();
        let _ = fs::remove_file(self.path.join(LOCK));
        let _ = fs::remove_dir(&self.path);
    }
}

/// Deletes a file, a link or a whole folder. It never follows a link.
pub fn delete(path: &Path) -> io::Result<()> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if !metadata.is_dir() {
        // On Windows, a link to a folder is removed as a folder.
        return fs::remove_file(path).or_else(|_| fs::remove_dir(path));
    }
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    for entry in WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_dir()) {
        make_writable(entry.path());
    }
    fs::remove_dir_all(path)
}

/// Tests leave read-only folders behind, whose files could not be deleted.
#[cfg(unix)]
pub fn make_writable(folder: &Path) {
    use std::os::unix::fs::PermissionsExt;
    if folder
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir() && found.permissions().mode() & 0o700 != 0o700)
    {
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o755));
    }
}

#[cfg(not(unix))]
pub fn make_writable(_folder: &Path) {}

/// Whether `path` is now a folder of this user's. Anyone can guess the name, and put a link there.
#[cfg(unix)]
fn make_private_folder(path: &Path) -> bool {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    let _ = DirBuilder::new().mode(0o700).create(path);
    path.symlink_metadata()
        .is_ok_and(|found| found.is_dir() && found.uid() == rustix::process::geteuid().as_raw())
}

#[cfg(not(unix))]
fn make_private_folder(path: &Path) -> bool {
    let _ = DirBuilder::new().create(path);
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

#[cfg(unix)]
fn is_same_file(one: &fs::Metadata, other: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    one.ino() == other.ino()
}

#[cfg(not(unix))]
fn is_same_file(one: &fs::Metadata, other: &fs::Metadata) -> bool {
    one.created().ok() == other.created().ok()
}
