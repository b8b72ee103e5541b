//! A name for a working tree's content that costs no more than its changes do.
//!
//! Runs store these digests, so the same content must keep its value.

use super::Tree;
use crate::git::own_files::OwnFiles;
use crate::git::{CommitId, Git};
use crate::text;

/// A digest of what `head` holds, kept up to date from diffs so that no turn reads the whole tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Committed {
    pub head: Option<CommitId>,
    pub digest: String,
}

impl Tree {
    /// A digest that is equal for equal content, however much of it is committed.
    /// `committed` must be at `self.head`.
    pub fn digest(&self, committed: &Committed, leave_out: impl Fn(&str) -> bool) -> String {
        let mut digest = XorDigest::parse(&committed.digest);
        for (name, file) in self.dirty.iter().filter(|(name, _)| !leave_out(name)) {
            digest.replace(name, file.committed.as_deref(), file.content.as_deref());
            if file.mode_changed {
                digest.flip_mode(name);
            }
        }
        digest.to_hex()
    }

    /// Brings `committed` to this tree's HEAD.
    pub fn follow_head(&self, git: &Git, own: &OwnFiles, committed: &mut Committed) {
        if committed.head == self.head {
            return;
        }
        let mut digest = XorDigest::parse(&committed.digest);
        match self.committed_since(git, own, committed.head.as_ref()) {
            Ok(changes) => {
                for (name, change) in &changes {
                    digest.replace(name, change.before.as_deref(), change.after.as_deref());
                    if change.mode_changed {
                        digest.flip_mode(name);
                    }
                }
            }
            // The old commit is gone, so all that can be said is that this is another one.
            Err(_) => digest.replace("", committed.head.as_deref(), self.head.as_deref()),
        }
        *committed = Committed { head: self.head.clone(), digest: digest.to_hex() };
    }
}

/// The XOR of a hash of every (path, blob) and of every executable path, so that one file's change updates it without the rest.
struct XorDigest(u64);

impl XorDigest {
    fn parse(hex: &str) -> XorDigest {
        XorDigest(u64::from_str_radix(hex, 16).unwrap_or(0))
    }

    fn replace(&mut self, path: &str, before: Option<&str>, after: Option<&str>) {
        for blob in before.into_iter().chain(after) {
            self.0 ^= XorDigest::parse(&text::short_hash(format!("{blob} {path}"))).0;
        }
    }

    /// A script that has lost its mode is other content: the tests that passed may no longer run.
    fn flip_mode(&mut self, path: &str) {
        self.replace(path, None, Some("executable"));
    }

    fn to_hex(&self) -> String {
        format!("{:016x}", self.0)
    }
}
