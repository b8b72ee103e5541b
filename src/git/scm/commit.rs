//! Commits the agent's work and none of the user's.

use anyhow::{Context, Result, ensure};

use super::objects::{Edit, IN_CONFLICT, Objects, Version};
use super::{Contents, Scm};
use crate::git::CommitId;
use crate::git::output::Change;
use crate::git::tree::{Tree, snapshot};
use crate::text;

const LONGEST_DESCRIPTION: usize = 12_000;

/// The trees of HEAD and of the commit to be made.
struct Proposal {
    from: String,
    to: String,
}

impl Scm<'_> {
    /// A summary and the start of the diff that `commit` would commit.
    pub fn uncommitted(&mut self, leave_out: &Contents) -> Result<Option<String>> {
        let objects = Objects::of(self.project)?;
        let Some(Proposal { from, to }) = self.propose(&objects, leave_out)? else { return Ok(None) };
        // A file over the threshold is named and not shown.
        let command = ["-c", "core.bigFileThreshold=1m", "diff-tree", "-r"];
        let format = ["--stat=100", "--stat-count=60", "--patch", "--find-renames"];
        let diff = objects.git.call(command.into_iter().chain(format).chain([&*from, &to]));
        Ok(Some(text::plain(&text::head(&diff.text()?, LONGEST_DESCRIPTION))))
    }

    /// Commits every change but ralph's own files, the user's earlier work, and the files of `leave_out`
    /// that still have that content. Returns the commit, if there was anything to commit.
    pub fn commit(&mut self, leave_out: &Contents, message: &str) -> Result<Option<CommitId>> {
        let objects = Objects::of(self.project)?;
        let Some(Proposal { from, to }) = self.propose(&objects, leave_out)? else { return Ok(None) };
        let (git, staged) = (&objects.git, objects.staged()?);
        objects.stage(&to)?;
        let call = git.call_with_hooks(["commit", "--quiet", "--cleanup=whitespace", "--file=-"]);
        let outcome = objects.in_scratch(call).input(message.replace('\0', "")).watched(self.watchdog);

        // HEAD says what happened: a hook may have changed the content, or been stopped after the commit.
        let head = git.commit_id("HEAD");
        let committed = objects.tree_of(head.as_deref())?;
        if committed == from {
            return outcome.map(|_| None);
        }
        let (mut edits, mut shared) = (objects.diff(&staged, &committed)?, objects.diff(&from, &committed)?);
        edits.retain(|edit| !self.is_users(edit) && !self.own.contains(&edit.path.to_string_lossy()));
        shared.retain(|edit| self.is_users(edit));
        edits.extend(objects.carry(&shared, &from, &staged, |staged, _| staged)?);
        objects.staging(&edits).bytes().context("the commit was made, but git's index is behind it")?;
        Ok(head)
    }

    fn is_users(&self, edit: &Edit) -> bool {
        self.users_files.contains_key(&*edit.path.to_string_lossy())
    }

    fn propose(&self, objects: &Objects, leave_out: &Contents) -> Result<Option<Proposal>> {
        self.ensure_no_open_operation()?;
        let tree = Tree::read(self.project, self.own)?;
        ensure!(tree.dirty.values().all(|file| file.change != Change::Conflicted), IN_CONFLICT);
        let changed = tree.dirty.iter().filter(|(name, file)| {
            [leave_out, self.users_files].iter().all(|known| known.get(*name) != Some(&file.content))
        });
        let from = objects.tree_of(tree.head.as_deref())?;
        let on_disk = objects.with_files(&from, changed.map(|(_, file)| file))?;
        let mut edits = Vec::new();
        for edit in objects.diff(&from, &on_disk)? {
            if !self.is_users(&edit) {
                edits.push(edit);
            } else if let Some(after) = self.without_users_part(objects, &edit)? {
                edits.push(Edit { after, ..edit });
            }
        }
        let to = objects.with_edits(&from, &edits)?;
        Ok((to != from).then_some(Proposal { from, to }))
    }

    /// What to commit of a file that both the user and the agent changed. `None` if their changes overlap.
    fn without_users_part(&self, objects: &Objects, edit: &Edit) -> Result<Option<Version>> {
        let Some(saved) = self.snapshot else { return Ok(None) };
        let start = objects.tree_of(snapshot::head_of(&objects.git, saved).as_deref())?;
        let (original, users) = (&objects.version(&start, &edit.path)?, &objects.version(saved, &edit.path)?);
        let (committed, on_disk) = (&edit.before, &edit.after);
        if original == users {
            // The snapshot could not hold the user's version.
            return Ok(None);
        }
        let leaves_as_is =
            |change| Ok::<_, anyhow::Error>(objects.apply(committed, change)?.as_ref() == Some(committed));
        if original.is_none() && committed.is_some() || leaves_as_is([original, users])? {
            // The agent has committed the user's part already.
            Ok(Some(on_disk.clone()))
        } else if leaves_as_is([users, original])? {
            objects.apply(on_disk, [users, original])
        } else {
            objects.apply(committed, [users, on_disk])
        }
    }
}
