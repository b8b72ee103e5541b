//! What the file system knows of a file besides its name: which file it is, and since when it exists.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use chrono::{DateTime, Utc};
use walkdir::WalkDir;

use crate::git::dependencies;

/// A text that stays the same when a file or folder is renamed, and that no other file has.
pub fn of(path: &Path) -> Option<String> {
    let metadata = path.symlink_metadata().ok()?;
    // The number of a deleted file is given out again, and the time tells the two apart.
    let time = metadata.created().or_else(|_| metadata.modified()).ok()?;
    Some(format!("{:x}-{:x}", number(&metadata), time.duration_since(UNIX_EPOCH).ok()?.as_nanos()))
}

/// Whether the file is known to be newer than `time`. Some file systems cannot tell.
pub fn was_made_after(path: &Path, time: DateTime<Utc>) -> bool {
    let made = path.symlink_metadata().and_then(|metadata| metadata.created());
    made.is_ok_and(|made| made > SystemTime::from(time))
}

/// Whether the file is known to be older than `time`.
pub fn was_made_before(path: &Path, time: DateTime<Utc>) -> bool {
    let made = path.symlink_metadata().and_then(|metadata| metadata.created());
    made.is_ok_and(|made| made < SystemTime::from(time))
}

/// Whether the file was written, moved or deleted after `time`. For a deleted one, its folder tells.
pub fn has_changed_after(path: &Path, time: DateTime<Utc>) -> bool {
    let nearest = path.ancestors().find_map(|part| part.symlink_metadata().ok());
    nearest.and_then(|metadata| changed_at(&metadata)).is_none_or(|changed| changed > time)
}

/// The first `most` files below these folders. Installed packages and caches are passed over.
pub fn files_inside(root: &Path, folders: &[PathBuf], most: usize) -> Vec<PathBuf> {
    let walks = folders.iter().map(|folder| root.join(folder.components().as_path())).map(|folder| {
        WalkDir::new(folder).follow_root_links(false).into_iter().filter_entry(|entry| {
            !entry.file_type().is_dir()
                || !dependencies::is_output_folder(entry.path())
                    && dependencies::kind_of(entry.path()).is_none()
        })
    });
    let files = walks.flatten().flatten().filter(|entry| entry.depth() > 0 && !entry.file_type().is_dir());
    files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned())).take(most).collect()
}

#[cfg(unix)]
fn number(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
fn number(metadata: &Metadata) -> u64 {
    if metadata.is_dir() { 0 } else { metadata.len() }
}

#[cfg(unix)]
fn changed_at(metadata: &Metadata) -> Option<DateTime<Utc>> {
    use std::os::unix::fs::MetadataExt;
    DateTime::from_timestamp(metadata.ctime(), metadata.ctime_nsec().try_into().ok()?)
}

#[cfg(not(unix))]
fn changed_at(metadata: &Metadata) -> Option<DateTime<Utc>> {
    metadata.modified().ok().map(DateTime::from)
}
