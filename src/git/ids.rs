//! The names of commits and of content, as types that cannot be taken for one another.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// A commit's full object id. It reads as a `str`, so it can stand wherever git takes a revision.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommitId(String);

/// Names what a working tree holds. It is equal for equal content, however much of that is committed.
///
/// It is counted from the commit at which a run began, so ids from two runs cannot be compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ContentId(String);

impl CommitId {
    pub fn new(id: impl Into<String>) -> CommitId {
        CommitId(id.into())
    }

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

impl Deref for CommitId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
