//! Replaces a file in one step, also while someone reads it.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use tempfile::NamedTempFile;

const PATIENCE: Duration = Duration::from_secs(2);
/// ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.
const IN_USE_ON_WINDOWS: [i32; 2] = [5, 32];

/// Windows refuses while an editor or a virus scanner has either file open, which is seldom for long.
pub fn rename(staged: &Path, target: &Path) -> io::Result<()> {
    let give_up = Instant::now() + PATIENCE;
    loop {
        match fs::rename(staged, target) {
            Err(error) if is_in_use(&error) && Instant::now() < give_up => {
                thread::sleep(Duration::from_millis(10));
            }
            renamed => return renamed,
        }
    }
}

/// Replaces an ordinary file by swapping the two. Returns whether the system could. Unlike a rename, this does not
/// make ext4 write the file out, so it is quicker, and a power cut may leave the file empty.
#[cfg(target_os = "linux")]
pub fn swap(staged: &Path, target: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let swapped = renameat_with(CWD, staged, CWD, target, RenameFlags::EXCHANGE);
    swapped.inspect(|()| drop(fs::remove_file(staged))).is_ok()
}

#[cfg(not(target_os = "linux"))]
pub fn swap(_staged: &Path, _target: &Path) -> bool {
    false
}

/// If it fails, the staged file is removed.
pub fn persist(staged: NamedTempFile, target: &Path) -> io::Result<()> {
    let staged = staged.into_temp_path().keep()?;
    rename(&staged, target).inspect_err(|_| drop(fs::remove_file(&staged)))
}

fn is_in_use(error: &io::Error) -> bool {
    cfg!(windows) && error.raw_os_error().is_some_and(|code| IN_USE_ON_WINDOWS.contains(&code))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn staged(folder: &Path) -> NamedTempFile {
        let mut file = NamedTempFile::new_in(folder).unwrap();
        file.write_all(b"new").unwrap();
        file
    }

    #[test]
    fn an_open_file_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("state");
        fs::write(&target, "old").unwrap();
        let reader = fs::File::open(&target).unwrap();
        persist(staged(folder.path()), &target).unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "new");
        assert_eq!(io::read_to_string(reader).unwrap(), "old");
    }

    #[test]
    fn a_swap_replaces_the_file_or_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (staged, target) = (staged(folder.path()), folder.path().join("state"));
        assert!(!swap(staged.path(), &target));
        fs::write(&target, "old").unwrap();
        let swapped = swap(staged.path(), &target);
        assert_eq!(fs::read_to_string(&target).unwrap(), if swapped { "new" } else { "old" });
        assert_eq!(staged.path().exists(), !swapped);
    }

    #[test]
    fn a_failure_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        assert!(persist(staged(folder.path()), &folder.path().join("gone/state")).is_err());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
