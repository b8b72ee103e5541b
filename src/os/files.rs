//! Reads and changes files that belong to the user: settings, plans and prompts.
//!
//! Any of them may be missing, a link or no ordinary file at all, and every reader gets the same answer to
//! that. A change is made by rename, through links, and keeps the file's permissions.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use super::{encoding, replace};

const MAX_TEXT_MEGABYTES: u64 = 16;
const MAX_TEXT_BYTES: u64 = MAX_TEXT_MEGABYTES << 20;

/// The exact bytes of a file. `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    read_at_most(path, u64::MAX)
}

/// The decoded text of a file of at most 16 MB. `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_at_most(path, MAX_TEXT_BYTES + 1)? else { return Ok(None) };
    let name = path.display();
    ensure!(
        bytes.len() as u64 <= MAX_TEXT_BYTES,
        "{name} is over the limit of {MAX_TEXT_MEGABYTES} MB; shorten it or name another file"
    );
    encoding::decode_or_refuse(&bytes, name).map(Some)
}

fn read_at_most(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let name = path.display();
    // The kind is checked first because opening a FIFO waits for a writer.
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            ensure!(!path.is_symlink(), "{name} is a link to a file that is gone; fix or remove the link");
            return Ok(None);
        }
        found => found.with_context(|| format!("cannot read {name}"))?,
    };
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a pipe, socket or device" };
        bail!("{name} is {kind}; it must be an ordinary text file");
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_TEXT_BYTES) as usize);
    File::open(path)
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {name}"))?;
    Ok(Some(bytes))
}

/// New content, written out beside its file. Dropping it changes nothing.
pub struct Staged {
    content: NamedTempFile,
    target: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, content: &[u8]) -> Result<Self> {
        let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let permissions = fs::metadata(&target).ok().map(|metadata| metadata.permissions());
        // The rename would replace a read-only file without complaint.
        let read_only = permissions.as_ref().is_some_and(fs::Permissions::readonly);
        ensure!(!read_only, "{} is read-only; make it writable and try again", path.display());
        let content = write_beside(&target, content, permissions).with_context(|| unwritable(path))?;
        Ok(Staged { content, target })
    }

    /// As `new`, for a file that only its owner may read.
    pub fn private(path: &Path, content: &[u8]) -> Result<Self> {
        let mut file = NamedTempFile::new_in(folder_of(path)).with_context(|| unwritable(path))?;
        file.write_all(content).with_context(|| unwritable(path))?;
        Ok(Staged { content: file, target: path.to_owned() })
    }

    pub fn commit(self) -> Result<()> {
        replace::persist(self.content, &self.target).with_context(|| unwritable(&self.target))
    }
}

fn write_beside(
    target: &Path,
    content: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<NamedTempFile> {
    let folder = folder_of(target);
    fs::create_dir_all(folder)?;
    // Unlike a plain temporary file, this one gets the permissions of any new file.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Removes a file, and the folders below `root` that this leaves empty.
pub fn remove(path: &Path, root: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        removed => removed.with_context(|| format!("cannot remove {}", path.display()))?,
    }
    for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(root) && *folder != root) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// Whether the file belongs to the user who runs ralph.
pub fn is_the_users(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::uid(&file) == rustix::process::geteuid().as_raw());
    #[cfg(not(unix))]
    path.exists()
}

/// Whether this is a plain file that its owner may run, which is all that git keeps of a mode.
#[cfg(unix)]
pub fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.symlink_metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
pub fn is_executable(_path: &Path) -> bool {
    false
}

#[cfg(unix)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// The kind and the permissions of a file or link, as `stat` gives them. Windows has none.
#[cfg(unix)]
pub fn mode(path: &Path) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(&path.symlink_metadata().ok()?))
}

#[cfg(not(unix))]
pub fn mode(_path: &Path) -> Option<u32> {
    None
}

#[cfg(unix)]
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(path: &Path) -> String {
        read_text(path).unwrap_err().to_string()
    }

    #[test]
    fn a_file_is_decoded_and_a_missing_one_is_none() {
        let folder = tempfile::tempdir().unwrap();
        let plan = folder.path().join("plan.md");
        assert_eq!(read_text(&plan).unwrap(), None);
        fs::write(&plan, "\u{feff}a\r\n").unwrap();
        assert_eq!(read_text(&plan).unwrap().as_deref(), Some("a\n"));
        assert_eq!(read_text(&plan.join("below")).unwrap(), None);
    }

    #[test]
    fn folders_binaries_and_huge_files_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        assert!(refusal(folder.path()).contains("is a folder"));
        let file = folder.path().join("file");
        fs::write(&file, b"-\0 \0[\0").unwrap();
        assert!(refusal(&file).contains("save it as UTF-8"));
        File::create(&file).unwrap().set_len(MAX_TEXT_BYTES + 1).unwrap();
        assert!(refusal(&file).contains("16 MB"));
    }

    #[cfg(unix)]
    #[test]
    fn devices_and_dangling_links_are_refused() {
        assert!(refusal(Path::new("/dev/null")).contains("device"));
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("ralph.toml");
        std::os::unix::fs::symlink("gone", &link).unwrap();
        assert!(refusal(&link).contains("is a link"));
    }
}
