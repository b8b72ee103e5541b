//! The names of commits, trees, blobs and content, as types that cannot be taken for one another.

use std::ffi::OsStr;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// A commit's full object id. It reads as a `str`, so it can stand wherever git takes a revision.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommitId(String);

/// The id of a tree object, which is a set of files without a history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TreeId(String);

/// The id of a file's content. For a submodule, git gives its commit in this place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId(String);

/// Names what a working tree holds. It is equal for equal content, however much of that is committed.
///
/// It is counted from the commit at which a run began, so ids from two runs cannot be compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ContentId(String);

impl CommitId {
    /// The first characters, as people quote a commit.
    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

impl ContentId {
    pub fn new(id: impl Into<String>) -> ContentId {
        ContentId(id.into())
    }

    /// The id of this content together with something that git does not see.
    pub fn and(&self, digest: &str) -> ContentId {
        ContentId(format!("{}{digest}", self.0))
    }
}

/// Lets an object id be made from git's output, and stand wherever git takes an argument.
macro_rules! object_id {
    ($name:ident) => {
        impl $name {
            pub fn new(id: impl Into<String>) -> $name {
                $name(id.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<OsStr> for $name {
            fn as_ref(&self) -> &OsStr {
                self.0.as_ref()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

object_id!(CommitId);
object_id!(TreeId);
object_id!(BlobId);

/// A blob's id is one kind of hash of a file's content, and is compared with the others.
impl From<BlobId> for String {
    fn from(id: BlobId) -> String {
        id.0
    }
}
