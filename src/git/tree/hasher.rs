//! Names a file's content as git does, so that committing it changes nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::DirtyFile;
use crate::git::project::Project;
use crate::git::{CommitId, Git};
use crate::text;

/// Past these sizes, a file is known by its size and time, so that a data set does not slow every turn.
const LARGEST_READ: u64 = 8 << 20;
const READ_IN_ALL: u64 = 64 << 20;

/// Hashes the files of one look at a working tree, and counts the bytes that this has read.
pub struct FileHasher {
    uses_sha256: bool,
    bytes_left: u64,
    /// Whether each plain file that was read is a text with a CRLF.
    read: BTreeMap<PathBuf, bool>,
}

impl FileHasher {
    /// Uses the hash function of the repository, which its commit tells without reading a file.
    pub fn of(project: &Project, head: Option<&CommitId>) -> FileHasher {
        let uses_sha256 = head.map_or_else(|| project.uses_sha256(), |id| id.len() == 64);
        FileHasher { uses_sha256, ..FileHasher::outside_git() }
    }

    pub fn outside_git() -> FileHasher {
        FileHasher { uses_sha256: false, bytes_left: READ_IN_ALL, read: BTreeMap::new() }
    }

    /// Lets git name the files that it may store otherwise than they are on disk: those with CRLF line ends,
    /// and those that have a filter. With no such file, this starts no process.
    pub fn apply_conversions(&self, git: &Git, dirty: &mut BTreeMap<String, DirtyFile>) {
        if self.read.is_empty() {
            return;
        }
        let attributes = fs::read_to_string(git.root().join(".gitattributes")).unwrap_or_default();
        let patterns = attributes.lines().filter(|line| line.contains("filter=")).filter_map(|line| {
            Glob::new(&format!("**/{}", line.split_whitespace().next()?.trim_start_matches('/'))).ok()
        });
        let filtered = GlobSet::new(Vec::from_iter(patterns)).unwrap_or_default();
        let mut converted = Vec::from_iter(dirty.iter_mut().filter(|(name, file)| {
            let has_crlf = self.read.get(&git.root().join(&file.path));
            has_crlf.is_some_and(|has_crlf| *has_crlf || filtered.is_match(name))
        }));
        let Ok(ids) = git.blob_ids_on_disk(converted.iter().map(|(_, file)| &file.path)) else { return };
        for ((_, file), id) in converted.iter_mut().zip(ids) {
            file.content = Some(id.into());
        }
    }

    /// The hash of a file or link. `None` if there is no such file.
    pub fn file(&mut self, path: &Path) -> Option<String> {
        let metadata = path.symlink_metadata().ok()?;
        let bytes = if metadata.is_symlink() {
            fs::read_link(path).ok().map(|target| target.into_os_string().into_encoded_bytes())
        } else if metadata.is_file() && metadata.len() <= self.bytes_left.min(LARGEST_READ) {
            self.bytes_left -= metadata.len();
            let bytes = fs::read(path).ok();
            if let Some(bytes) = &bytes {
                let is_text = !bytes.iter().take(8_000).any(|byte| *byte == 0);
                self.read.insert(path.to_owned(), is_text && memchr::memmem::find(bytes, b"\r\n").is_some());
            }
            bytes
        } else {
            None
        };
        Some(match bytes {
            Some(bytes) => self.blob_id(&bytes),
            None => text::short_hash(format!("{} {:?}", metadata.len(), metadata.modified().ok())),
        })
    }

    fn blob_id(&self, content: &[u8]) -> String {
        let header = format!("blob {}\0", content.len());
        if self.uses_sha256 {
            text::hex(&Sha256::new().chain_update(header).chain_update(content).finalize())
        } else {
            text::hex(&Sha1::new().chain_update(header).chain_update(content).finalize())
        }
    }
}
