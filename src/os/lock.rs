//! Keeps ralph's processes out of each other's way. The system frees a lock when its holder dies.

use std::fs::File;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fs2::FileExt;

const POLL: Duration = Duration::from_millis(1);

/// An exclusive lock on a file, held until this is dropped. Renaming over the file would defeat it.
pub struct FileLock {
    _file: File,
}

impl FileLock {
    /// Creates the file if need be, and waits for as long as another process holds it.
    pub fn wait_for(path: &Path) -> Result<FileLock> {
        let file = File::create(path).with_context(|| unlockable(path))?;
        FileExt::lock_exclusive(&file).with_context(|| unlockable(path))?;
        Ok(FileLock { _file: file })
    }

    /// As `wait_for`, and gives up with `None` once `goes_on` says no.
    pub fn wait_while(path: &Path, mut goes_on: impl FnMut() -> bool) -> Result<Option<FileLock>> {
        let file = File::create(path).with_context(|| unlockable(path))?;
        while let Err(error) = FileExt::try_lock_exclusive(&file) {
            if !is_contended(&error) {
                return Err(error).with_context(|| unlockable(path));
            }
            if !goes_on() {
                return Ok(None);
            }
            thread::sleep(10 * POLL);
        }
        Ok(Some(FileLock { _file: file }))
    }

    /// Whether some process holds the lock. `None` if there is no such file, or it cannot be locked at all.
    pub fn is_held(path: &Path) -> Option<bool> {
        // A shared lock, so that two who ask at once do not take each other for the holder.
        match FileExt::try_lock_shared(&File::open(path).ok()?) {
            Ok(()) => Some(false),
            Err(error) if is_contended(&error) => Some(true),
            Err(_) => None,
        }
    }

    /// Locks `file`, which is open at `path`. A holder that outlasts `patience` is taken to be stuck.
    pub fn within(patience: Duration, file: File, path: &Path) -> Result<FileLock> {
        let give_up = Instant::now() + patience;
        while let Err(error) = FileExt::try_lock_exclusive(&file) {
            if !is_contended(&error) {
                return Err(error).with_context(|| unlockable(path));
            }
            ensure!(
                Instant::now() < give_up,
                "another ralph process holds {} and does not let go; end that process",
                path.display()
            );
            thread::sleep(POLL);
        }
        Ok(FileLock { _file: file })
    }
}

fn is_contended(error: &std::io::Error) -> bool {
    error.raw_os_error() == fs2::lock_contended_error().raw_os_error()
}

fn unlockable(path: &Path) -> String {
    format!("cannot lock {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder_at_a_time() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = FileLock::wait_for(&path).unwrap();
        let refusal = FileLock::within(Duration::ZERO, File::open(&path).unwrap(), &path).err().unwrap();
        assert!(refusal.to_string().contains("does not let go"));
        drop(held);
        FileLock::within(Duration::from_secs(60), File::open(&path).unwrap(), &path).unwrap();
    }
}
