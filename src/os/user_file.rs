//! Changes files that belong to the user: by rename, through links, and with their permissions.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::replace;

/// The exact bytes. `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let name = path.display();
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            ensure!(!path.is_symlink(), "{name} is a link to a file that is gone; mend or remove the link");
            Ok(None)
        }
        metadata => {
            let unreadable = || format!("cannot read {name}");
            ensure!(metadata.with_context(unreadable)?.is_file(), "{name} is not a file; move it away");
            fs::read(path).map(Some).with_context(unreadable)
        }
    }
}

/// New content, written out beside its file. Dropping it changes nothing.
pub struct Staged {
    content: tempfile::NamedTempFile,
    target: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, content: &[u8]) -> Result<Self> {
        let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let permissions = fs::metadata(&target).ok().map(|metadata| metadata.permissions());
        // A rename would succeed regardless.
        let read_only = permissions.as_ref().is_some_and(fs::Permissions::readonly);
        ensure!(!read_only, "{} is read-only; make it writable and try again", path.display());
        let write = || {
            let folder = target.parent().unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            // Unlike a plain temporary file, this one gets the permissions of any new file.
            let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
            if let Some(permissions) = permissions {
                file.as_file().set_permissions(permissions)?;
            }
            file.write_all(content)?;
            file.as_file().sync_all().map(|()| file)
        };
        Ok(Staged { content: write().with_context(|| format!("cannot write {}", path.display()))?, target })
    }

    /// For its owner's eyes only.
    pub fn private(path: &Path, content: &[u8]) -> Result<Self> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
            file.write_all(content).map(|()| file)
        };
        let content = write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Staged { content, target: path.to_owned() })
    }

    pub fn commit(self) -> Result<()> {
        let renamed = replace::persist(self.content, &self.target);
        renamed.with_context(|| format!("cannot write {}", self.target.display()))
    }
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
