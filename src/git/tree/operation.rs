//! Finds a merge, rebase or the like that was begun and not finished.

use std::fs;

use anyhow::{Result, bail};

use crate::git::project::Project;

/// What an unfinished operation leaves in the git directory, and that operation's command.
const MARKERS: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

/// The git command that has to be continued or aborted, if there is one.
pub fn open_operation(project: &Project) -> Option<&'static str> {
    let git_dir = project.git_dir.as_ref()?;
    if let Some((_, command)) = MARKERS.iter().find(|(marker, _)| git_dir.join(marker).exists()) {
        return Some(command);
    }
    // Between two commits of a series, only the list of those to come is left.
    if let Ok(to_come) = fs::read_to_string(git_dir.join("sequencer/todo")) {
        return Some(if to_come.starts_with("revert") { "revert" } else { "cherry-pick" });
    }
    if !git_dir.join("reftable").exists() {
        return None;
    }
    // With the reftable format, these markers are references and not files.
    let git = project.git()?;
    let mut references = MARKERS.iter().filter(|(marker, _)| marker.ends_with("_HEAD"));
    references.find(|(marker, _)| git.commit_id(marker).is_some()).map(|(_, command)| *command)
}

pub fn ensure_no_open_operation(project: &Project) -> Result<()> {
    match open_operation(project) {
        Some(name) => bail!("a {name} is in progress; finish it or run `git {name} --abort`"),
        None => Ok(()),
    }
}
