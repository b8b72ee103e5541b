//! Copies of the planner's files, which git does not know and `git clean` would take.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Store, read_file, unwritable};
use crate::text;

impl Store {
    /// Copies a file that is there and puts back one that is not. Returns whether it put it back.
    pub fn backup_or_restore(&self, file: &Path) -> Result<bool> {
        let path = self.root.join(file);
        let copy = self.copy_path(file);
        match (read_file(&path), read_file(&copy)) {
            (Some(content), kept) if kept.as_ref() != Some(&content) => {
                self.keep_copy(file, &content).map(|()| false)
            }
            (None, Some(kept)) if !path.exists() => self.write(&path, &kept).map(|()| true),
            _ => Ok(false),
        }
    }

    /// Writes a file of ralph's own, and the copy from which it is put back.
    pub fn write_afresh(&self, file: &Path, content: &[u8]) -> Result<()> {
        self.keep_copy(file, content)?;
        self.write(&self.root.join(file), content)
    }

    pub fn keep_copy(&self, file: &Path, content: &[u8]) -> Result<()> {
        let copy = self.copy_path(file);
        self.create().with_context(|| unwritable(&copy))?;
        self.write(&copy, content)
    }

    pub fn copy_of(&self, file: &Path) -> Option<Vec<u8>> {
        read_file(&self.copy_path(file))
    }

    /// For a file that the user has deleted on purpose.
    pub fn forget(&self, file: &Path) {
        // Fails only if there is no copy.
        let _ = fs::remove_file(self.copy_path(file));
    }

    fn copy_path(&self, file: &Path) -> PathBuf {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.folder.join(format!("copy-{:.8}-{name}", text::short_hash(file.as_os_str().as_encoded_bytes())))
    }
}
