//! Adds to what is the user's whatever changed while a run was stopped.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::{MOST_LEFT_BEHIND, Ownership, identity, name_of};
use crate::git::project::Project;
use crate::git::scratch_index::ScratchIndex;
use crate::git::tree::{FileHashes, Tree, hidden, snapshot};
use crate::git::{CommitId, Git, provenance};

/// How a run left the tree when it stopped.
pub struct LeftBehind<'a> {
    /// When the run ended, or its owner was last heard from.
    pub at: DateTime<Utc>,
    /// The run was killed, so the agent may have gone on after `at`.
    pub was_killed: bool,
    pub head: Option<&'a CommitId>,
    pub branch: Option<&'a str>,
    /// The run's own uncommitted files. After a kill, they were listed some time later.
    pub uncommitted: &'a [String],
    pub written_by_checks: &'a FileHashes,
}

impl Ownership {
    /// Adds what changed while the run was stopped, and saves it under the ref `save_as`.
    pub fn add_changes_since(
        &mut self,
        project: &Project,
        tree: &Tree,
        left: &LeftBehind,
        save_as: &str,
    ) -> Result<()> {
        let Some(git) = project.git() else { return Ok(()) };
        let runs_files: HashSet<&String> = left.uncommitted.iter().collect();
        let mut users = Tree { dirty: BTreeMap::new(), ..tree.clone() };
        for (name, file) in &tree.dirty {
            if [&self.dirty, left.written_by_checks]
                .iter()
                .any(|known| known.get(name) == Some(&file.content))
            {
                continue;
            }
            if !runs_files.contains(name) && runs_files.len() < MOST_LEFT_BEHIND {
                users.dirty.insert(name.clone(), file.clone());
            } else if identity::has_changed_after(&project.root.join(&file.path), left.at) {
                self.unclear.insert(name.clone(), file.content.clone());
            }
        }
        let mut latest = tree.head.clone();
        if !users.dirty.is_empty() {
            let saved = snapshot::save(project, &users, save_as, "Uncommitted work at the resume of a run")?;
            self.saved_on_resume.extend(users.dirty.keys().map(|name| (name.clone(), saved.clone())));
            self.dirty.extend(users.contents());
            self.add_files(&project.root, &users);
            latest = Some(saved);
        }
        if !left.was_killed && latest.as_ref() != left.head {
            let edits = isolate_edits(project, left, latest.as_ref())?;
            git.set_ref(&format!("{save_as}-edits"), &edits)?;
            self.edits_while_stopped.push(edits);
        }
        let was_never_taken = self.taken_at.is_none();
        self.add_ignored(&git, |path| was_never_taken || identity::has_changed_after(path, left.at));

        self.add_commits(&git, tree, left)?;
        let stashes =
            git.stashes().into_iter().filter(|stash| was_never_taken || stash.time >= left.at.timestamp());
        self.stashes.extend(stashes.map(|stash| stash.id.to_string()));
        if tree.branch.as_deref() != left.branch || was_never_taken {
            self.branch = tree.branch.clone();
        }
        if let Some((pinned, now)) = self.hidden.as_mut().zip(hidden::pin(&git)) {
            pinned.extend(
                now.into_iter().filter(|name| identity::has_changed_after(&project.root.join(name), left.at)),
            );
        }
        self.taken_at = Some(Utc::now());
        Ok(())
    }

    fn add_commits(&mut self, git: &Git, tree: &Tree, left: &LeftBehind) -> Result<()> {
        let commits = provenance::commits_between(git, left.head, &tree.head)?;
        let ids = commits.iter().map(|commit| &commit.id);
        if left.was_killed {
            self.unclear_commits.extend(ids.map(CommitId::to_string));
            return Ok(());
        }
        // A file that the user has committed may be published.
        let tracked = git.tracked_paths()?;
        for name in git.paths_of_commits(ids.clone())?.iter().map(|path| name_of(path)) {
            if tracked.contains(&name) {
                self.never_committed.remove(&name);
            }
        }
        self.commits.extend(ids.map(CommitId::to_string));
        Ok(())
    }
}

/// A commit of the edits from where the run stopped to `latest`. The files that the run left uncommitted stay
/// out, so that its work is still its own when the user has committed it.
fn isolate_edits(project: &Project, left: &LeftBehind, latest: Option<&CommitId>) -> Result<CommitId> {
    let index = ScratchIndex::in_repository(project)?;
    let git = index.git();
    let runs_files: HashSet<&String> = left.uncommitted.iter().collect();
    let mut edits = git.diff_commits(left.head, latest)?;
    edits.retain(|edit| !runs_files.contains(&name_of(&edit.path)) && runs_files.len() < MOST_LEFT_BEHIND);
    let tree = index.tree_with_edits(&git.tree_of(left.head)?, &edits)?;
    snapshot::commit(git, &tree, left.head.cloned().as_slice(), "Edits while a run was stopped")
}
