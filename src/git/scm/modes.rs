//! The permissions of files and of the folders above them. Git keeps only whether a file is executable, so a
//! private file that it writes again would become readable by all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::os::files;

const KIND: u32 = 0o170_000;
const LINK: u32 = 0o120_000;

/// The mode of each full path, with the bits that tell a file from a folder.
#[derive(Clone, Debug, Default)]
pub struct FileModes(pub(super) BTreeMap<PathBuf, u32>);

impl FileModes {
    pub fn of<'a>(root: &Path, paths: impl IntoIterator<Item = &'a PathBuf>) -> FileModes {
        let parts: BTreeSet<&Path> = paths.into_iter().flat_map(|path| path.ancestors()).collect();
        let paths = parts.into_iter().map(|part| root.join(part));
        FileModes(paths.filter_map(|path| files::mode(&path).map(|mode| (path, mode))).collect())
    }

    /// Gives each file its permissions back, and keeps git's word on whether it is executable.
    pub fn restore(&self) {
        for (path, &before) in &self.0 {
            let Some(now) = files::mode(path) else { continue };
            let wanted = match (before & 0o100, now & 0o100) {
                (0, 0o100) => before | (before & 0o444) >> 2,
                (0o100, 0) => before & !0o111,
                _ => before,
            };
            if now & KIND == before & KIND && now & KIND != LINK && wanted != now {
                // The content is in place, which a file system without modes must not turn into a failure.
                let _ = files::set_mode(path, wanted);
            }
        }
    }
}
