//! Commits the agent's work and none of the user's.

use anyhow::{Context, Result, ensure};

use super::Scm;
use crate::git::merge::OnConflict;
use crate::git::output::{Change, FileEdit, Version};
use crate::git::ownership::Whose;
use crate::git::ownership::secrets::is_named_like_a_secret;
use crate::git::scratch_index::{IN_CONFLICT, ScratchIndex, index_info};
use crate::git::tree::{FileHashes, Tree, ensure_no_open_operation, snapshot};
use crate::git::{CommitId, Git, TreeId};
use crate::text;

const LONGEST_DESCRIPTION: usize = 12_000;

/// The trees of HEAD and of the commit to be made.
struct Proposal {
    from: TreeId,
    to: TreeId,
}

impl Scm<'_> {
    /// A summary and the start of the diff that `commit` would commit.
    pub fn uncommitted(&mut self, leave_out: &FileHashes) -> Result<Option<String>> {
        let index = ScratchIndex::in_repository(self.project)?;
        let Some(Proposal { from, to }) = self.propose(&index, leave_out)? else { return Ok(None) };
        // A file over the threshold is named and not shown.
        let command = ["-c", "core.bigFileThreshold=1m", "diff-tree", "-r"];
        let format = ["--stat=100", "--stat-count=60", "--patch", "--find-renames", &from, &to];
        let diff = index.git().call(command.into_iter().chain(format)).text()?;
        Ok(Some(text::plain(&text::head(&diff, LONGEST_DESCRIPTION))))
    }

    /// Commits every change but ralph's own files, the user's work, new files that are named like secrets, and
    /// the files of `leave_out` that still have that content. Returns the commit, if there was anything to commit.
    pub fn commit(&mut self, leave_out: &FileHashes, message: &str) -> Result<Option<CommitId>> {
        let index = ScratchIndex::in_repository(self.project)?;
        let git = index.git();
        let Some(Proposal { from, to }) = self.propose(&index, leave_out)? else { return Ok(None) };
        let staged = index.staged_tree()?;
        index.load_for_commit(&to)?;
        let call = index.call_with_hooks(&["commit", "--quiet", "--cleanup=whitespace", "--file=-"]);
        let outcome = call.input(message.replace('\0', "")).watched(self.watchdog);

        // HEAD says what happened: a hook may have changed the content, or been stopped after the commit.
        let head = git.head();
        let committed = git.tree_of(head.as_ref())?;
        if committed == from {
            return outcome.map(|_| None);
        }
        self.catch_up_users_index(git, &staged, &from, &committed)?;
        Ok(head)
    }

    /// Gives the user's index the changes of the new commit, and keeps what the user had staged.
    fn catch_up_users_index(
        &self,
        git: &Git,
        staged: &TreeId,
        from: &TreeId,
        committed: &TreeId,
    ) -> Result<()> {
        let mut edits = git.diff_trees(staged, committed)?;
        edits.retain(|edit| !self.is_users(edit) && !self.own.contains(&edit.path.to_string_lossy()));
        let mut shared = git.diff_trees(from, committed)?;
        shared.retain(|edit| self.is_users(edit));
        edits.extend(git.carry_edits(&shared, from, staged, OnConflict::KeepTheTrees)?);
        let update = git.call(["update-index", "-z", "--index-info"]).input(index_info(&edits));
        update.run().context("the commit was made, but git's index is behind it")
    }

    fn is_users(&self, edit: &FileEdit) -> bool {
        self.ownership.dirty.contains_key(&*edit.path.to_string_lossy())
    }

    fn propose(&self, index: &ScratchIndex, leave_out: &FileHashes) -> Result<Option<Proposal>> {
        ensure_no_open_operation(self.project)?;
        let git = index.git();
        let tree = Tree::read(self.project, self.own)?;
        ensure!(tree.dirty.values().all(|file| file.change != Change::Conflicted), IN_CONFLICT);
        let owners = self.ownership.in_tree(&self.project.root);
        let changed = tree.dirty.iter().filter(|(name, file)| {
            owners.of_change(name, file) == Whose::Run
                && leave_out.get(*name) != Some(&file.content)
                && !(file.committed.is_none() && is_named_like_a_secret(&file.path))
        });
        let from = git.tree_of(tree.head.as_ref())?;
        let on_disk = index.tree_with_files(&from, changed.map(|(_, file)| file))?;
        let mut edits = Vec::new();
        for edit in git.diff_trees(&from, &on_disk)? {
            if !self.is_users(&edit) {
                edits.push(edit);
            } else if let Some(after) = self.without_users_part(git, &edit)? {
                edits.push(FileEdit { after, ..edit });
            }
        }
        let to = index.tree_with_edits(&from, &edits)?;
        if to == from {
            return Ok(None);
        }
        Ok(Some(Proposal { from, to }))
    }

    /// What to commit of a file that both the user and the agent changed. `None` if their changes overlap.
    fn without_users_part(&self, git: &Git, edit: &FileEdit) -> Result<Option<Version>> {
        let saved = self.ownership.snapshot_of(&edit.path.to_string_lossy(), self.snapshot);
        let Some(saved) = saved else { return Ok(None) };
        let (original, users) = &snapshot::edit_in(git, saved, &edit.path)?;
        let committed = &edit.before;
        let on_disk = &edit.after;
        if original == users {
            // The snapshot could not hold the user's version.
            return Ok(None);
        }
        if original.is_none() && committed.is_some() || has_change(git, committed, original, users)? {
            // The agent has committed the user's part already.
            Ok(Some(on_disk.clone()))
        } else if has_change(git, committed, users, original)? {
            // HEAD has none of the user's part, so undoing that part on disk leaves the agent's.
            git.apply_change(on_disk, users, original)
        } else {
            git.apply_change(committed, users, on_disk)
        }
    }
}

/// Whether making the change from one version to another would leave `file` as it is.
pub fn has_change(git: &Git, file: &Version, from: &Version, to: &Version) -> Result<bool> {
    Ok(git.apply_change(file, from, to)?.as_ref() == Some(file))
}
