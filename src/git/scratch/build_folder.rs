//! The folder in the user's cache in which Cargo builds a copy. It outlasts the copy, and so stays warm.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};

use super::entries_of;
use super::folder::FileTimes;
use super::slot::{Slot, delete};
use crate::text;

const KEPT_UNUSED: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const FILE_TIMES: &str = "file-times-1.json";

/// Each slot has a build folder of its own, which the slot's lock therefore guards.
pub struct BuildFolder {
    folder: PathBuf,
}

impl BuildFolder {
    pub fn for_copy(slot: &Slot) -> Result<BuildFolder> {
        if let Some(builds) = cache_folder().map(|cache| cache.join("ralph").join("builds")) {
            let name = text::short_hash(slot.path().as_os_str().as_encoded_bytes());
            for other in
                entries_of(&builds).iter().filter(|other| !other.ends_with(&name) && is_unused(other))
            {
                let _ = delete(other);
            }
            if let Ok(build) = BuildFolder::create(builds.join(name)) {
                return Ok(build);
            }
        }
        // A sandbox may keep the home folder read-only. The build then lasts as long as the copy.
        BuildFolder::create(slot.path().join("build"))
    }

    fn create(folder: PathBuf) -> Result<BuildFolder> {
        let build = BuildFolder { folder };
        // The passing file proves that the folder can be written, and marks it as used.
        fs::create_dir_all(build.path())
            .and_then(|()| tempfile::NamedTempFile::new_in(&build.folder))
            .with_context(|| format!("cannot write in {}", build.folder.display()))?;
        Ok(build)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("target")
    }

    /// The times of the files that were built last. They are deleted, since after a kill they would be wrong.
    pub fn take_file_times(&self) -> FileTimes {
        let file = self.folder.join(FILE_TIMES);
        let stored = fs::read(&file).unwrap_or_default();
        match fs::remove_file(file) {
            Ok(()) => serde_json::from_slice(&stored).unwrap_or_default(),
            Err(_) => FileTimes::new(),
        }
    }

    pub fn store_file_times(&self, times: &FileTimes) {
        // Without the times, the next copy only builds more than it must.
        let _ = fs::write(self.folder.join(FILE_TIMES), serde_json::to_vec(times).unwrap_or_default());
    }
}

fn cache_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").or_else(|| env::var_os("LOCALAPPDATA")).map(PathBuf::from);
    named.filter(|folder| folder.is_absolute()).or_else(|| Some(env::home_dir()?.join(".cache")))
}

fn is_unused(folder: &Path) -> bool {
    let used = folder.metadata().and_then(|metadata| metadata.modified());
    used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEPT_UNUSED))
}
