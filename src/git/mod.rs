//! Everything that ralph asks of git, as typed functions. No other module spells a git argument.
//!
//! ralph runs the `git` program, so that the user's configuration, hooks, signing and credentials apply.
//! `call` starts it, and `output` parses what it prints. `tree` reads a working tree, `history` and
//! `objects` read what is committed, and `scm` commits, rolls back, pulls and pushes for the loop.
//! `ownership` says what those must leave alone, and `scratch` makes copies in which tests can run.
//! `worktree` makes, prepares, merges and removes the trees in which runs go side by side.
//! Trees are built in a `scratch_index`, so that what the user has staged stays as it is.

pub mod branch_point;
mod call;
pub mod delivery;
mod dependencies;
pub mod export;
pub mod gitignore;
pub mod history;
mod ids;
pub mod index;
mod location;
mod merge;
pub mod objects;
mod opaque;
pub mod output;
pub mod own_files;
pub mod ownership;
mod patch;
pub mod project;
mod provenance;
pub mod pulled;
pub mod run_refs;
pub mod scm;
pub mod scratch;
mod scratch_index;
mod setup;
pub mod tree;
pub mod undo;
pub mod worktree;

use std::path::{Path, PathBuf};

pub use self::call::{with_home, without_prompts};
pub use self::ids::{BlobId, CommitId, ContentId, TreeId};
pub use self::location::{LOCATION_VARIABLES, without_location};

/// The way to ask git about one working tree. It caches nothing, so each answer is as of its call.
#[derive(Clone)]
pub struct Git {
    root: PathBuf,
    /// The folder that stands in for the user's home, if the user's settings must not apply.
    home: Option<PathBuf>,
}

impl Git {
    pub fn at(root: &Path) -> Self {
        Git { root: root.to_owned(), home: None }
    }

    /// A git that reads `home/.gitconfig` and none of the user's settings.
    pub fn isolated(root: &Path, home: &Path) -> Self {
        Git { root: root.to_owned(), home: Some(home.to_owned()) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The value of a setting, unless it is unset or empty.
    fn config(&self, key: &str) -> Option<String> {
        self.call(["config", "--get", key]).text().ok().filter(|value| !value.is_empty())
    }

    /// Whether a setting is true, in any of git's spellings.
    fn is_enabled(&self, key: &str) -> bool {
        self.call(["config", "--bool", key]).text().is_ok_and(|value| value == "true")
    }
}
