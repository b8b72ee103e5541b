//! What ralph remembers of a worktree. The file lies in the worktree's own git directory, and goes with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Worktree;
use crate::git::CommitId;
use crate::git::project::Project;
use crate::os::files::Staged;

/// The number is the format's version.
const FILE: &str = "ralph-worktree-1.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorktreeRecord {
    /// The root of the checkout that it was made from, and then of those that this was made from.
    pub origins: Vec<PathBuf>,
    /// The Python environment outside the project for which it has a stand-in.
    pub python_environment: Option<PathBuf>,
    /// The settings, prompts and plans that git does not track, each with its text as it was copied.
    pub inputs: BTreeMap<PathBuf, String>,
    /// What the tree held besides its commit once it was ready for an agent. `None` until then.
    pub prepared: Option<BTreeMap<String, String>>,
    /// The commit that merges its work, from just before a branch is moved to it.
    pub landing: Option<CommitId>,
    /// The files and folders that the gates wrote when they checked that commit.
    pub output: BTreeSet<String>,
}

impl WorktreeRecord {
    pub fn of(project: &Project) -> Option<WorktreeRecord> {
        project.worktree_name()?;
        serde_json::from_slice(&fs::read(project.git_dir.as_ref()?.join(FILE)).ok()?).ok()
    }
}

impl Worktree {
    pub fn record(&self) -> WorktreeRecord {
        WorktreeRecord::of(&self.project).unwrap_or_default()
    }

    pub fn change_record(&self, change: impl FnOnce(&mut WorktreeRecord)) -> Result<()> {
        let mut record = self.record();
        change(&mut record);
        Staged::private(&self.git_dir().join(FILE), &serde_json::to_vec(&record)?)?.commit()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn what_was_stored_opens_whole() {
        let stored = include_str!("../../../tests/fixtures/format-1/worktree.json");
        let record: WorktreeRecord = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_value(record).unwrap(), stored.parse::<Value>().unwrap());
    }
}
