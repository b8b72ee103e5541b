//! Names a file's content as git does, so that committing it changes nothing.

use std::fs;
use std::path::Path;

use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::git::CommitId;
use crate::text;

/// Past these sizes, a file is known by its size and time, so that a data set does not slow every turn.
const LARGEST_READ: u64 = 8 << 20;
const READ_IN_ALL: u64 = 64 << 20;

/// Hashes the files of one look at a working tree, and counts the bytes that this has read.
pub struct FileHasher {
    uses_sha256: bool,
    bytes_left: u64,
}

impl FileHasher {
    /// Uses the hash function that made `commit`.
    pub fn like(commit: Option<&CommitId>) -> FileHasher {
        FileHasher { uses_sha256: commit.is_some_and(|id| id.len() == 64), bytes_left: READ_IN_ALL }
    }

    /// The hash of a file or link. `None` if there is no such file.
    pub fn file(&mut self, path: &Path) -> Option<String> {
        let metadata = path.symlink_metadata().ok()?;
        let bytes = if metadata.is_symlink() {
            fs::read_link(path).ok().map(|target| target.into_os_string().into_encoded_bytes())
        } else if metadata.is_file() && metadata.len() <= self.bytes_left.min(LARGEST_READ) {
            self.bytes_left -= metadata.len();
            fs::read(path).ok()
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
