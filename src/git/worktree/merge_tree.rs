//! The tree in which a branch is merged and checked before the user's branch moves. Nobody works in it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Place, Worktree};
use crate::git::project::Project;
use crate::git::scm::pull::plain_options;
use crate::git::scm::restore::commit_tree;
use crate::git::scm::shield::NO_HOOKS;
use crate::git::scratch::{self, Replacement};
use crate::git::{CommitId, Git, TreeId, dependencies, output};
use crate::os::lock::FileLock;
use crate::os::process::Control;
use crate::text;

const LOCK: &str = "ralph-merge.lock";
/// This file is in the tree's git directory while a process uses the tree, so it shows a use that was cut off.
const IN_USE: &str = "ralph-in-use";

/// Holding one is the right to merge into its project, so merges go one at a time.
pub struct MergeTree {
    pub worktree: Worktree,
    into: Project,
    _lock: FileLock,
}

pub enum Combined {
    Commit(CommitId),
    Conflict(Vec<String>),
}

/// Merges a file in which git found a conflict. It gets the path and our, the base's and their text.
pub type Resolver<'a> = &'a dyn Fn(&str, [&str; 3]) -> Option<String>;

impl MergeTree {
    /// Waits for other merges to end. `None` if the watchdog ends the wait.
    pub fn open(
        into: &Project,
        place: &Place,
        watchdog: &mut dyn FnMut() -> Control,
    ) -> Result<Option<MergeTree>> {
        let git_dir = into.git_dir.as_ref().context("this is no git repository")?;
        let Some(lock) = FileLock::wait_while(&git_dir.join(LOCK), || watchdog() == Control::Continue)?
        else {
            return Ok(None);
        };
        let name = format!("merge-{:.8}", text::short_hash(into.root.as_os_str().as_encoded_bytes()));
        if let Some(left) = Worktree::find(into, &name).filter(|left| left.git_dir().join(IN_USE).exists()) {
            left.remove(into)?;
        }
        let worktree =
            Worktree::find_or_add(into, &name, place, |head| Ok(vec!["--detach".into(), head.to_string()]))?;
        fs::write(worktree.git_dir().join(IN_USE), "").context("cannot write in the git directory")?;
        Ok(Some(MergeTree { worktree, into: into.clone(), _lock: lock }))
    }

    /// Leaves the tree for the next merge, which then finds its builds warm.
    pub fn keep(self) {
        // If the file stays, the next merge makes a new tree.
        let _ = fs::remove_file(self.worktree.git_dir().join(IN_USE));
    }

    pub fn remove(self) -> Result<()> {
        self.worktree.remove(&self.into)
    }

    /// Makes the tree hold this commit, and nothing else but ignored files.
    pub fn check_out(&self, commit: &CommitId) -> Result<()> {
        for input in self.worktree.record().inputs.keys() {
            scratch::delete(&self.worktree.project.root.join(input))?;
        }
        let git = self.worktree.git();
        git.call(NO_HOOKS.into_iter().chain(["checkout", "--quiet", "--force", "--detach", commit])).run()?;
        git.call(["clean", "--quiet", "--force", "-d"]).run()
    }

    /// Removes the packages that were lent for an earlier merge.
    pub fn drop_packages(&self) -> Result<()> {
        let root = &self.worktree.project.root;
        let mut finder = dependencies::Finder::new(root);
        for entry in self.worktree.git().ignored_paths()? {
            if let Some(folder) = finder.folder_at_or_above(entry.components().as_path()) {
                scratch::delete(&root.join(folder))?;
            }
        }
        Ok(())
    }

    /// Merges `tip` into `head`. The files in `kept` stay as `head` has them, or lacks them.
    pub fn combine(
        &self,
        [head, tip]: [&CommitId; 2],
        kept: &[PathBuf],
        resolve: Resolver,
        message: &str,
    ) -> Result<Combined> {
        let project = &self.worktree.project;
        let git = self.worktree.git();
        if git.is_ancestor(tip, head) {
            return Ok(Combined::Commit(head.clone()));
        }
        let is_ahead = git.is_ancestor(head, tip);
        let (merged, conflicts) =
            if is_ahead { (git.tree_of(Some(tip))?, BTreeSet::new()) } else { self.merge(head, tip)? };
        let ours = git.tree_of(Some(head))?;
        let mut replacements = Vec::new();
        for path in kept {
            replacements.push((path.clone(), git.version_in(&ours, path)?.into()));
        }
        let mut unresolved = Vec::new();
        for name in conflicts.into_iter().filter(|name| !kept.iter().any(|path| path == Path::new(name))) {
            match self.resolved(&name, [head, tip], resolve) {
                Some(text) => replacements.push((name.into(), Replacement::Bytes(text.into_bytes()))),
                None => unresolved.push(name),
            }
        }
        if !unresolved.is_empty() {
            return Ok(Combined::Conflict(unresolved));
        }
        let tree = if replacements.is_empty() {
            merged.clone()
        } else {
            scratch::replace(project, &merged, replacements)?
        };
        if is_ahead && tree == merged {
            return Ok(Combined::Commit(tip.clone()));
        }
        commit_tree(&git, &tree, &[head, tip], message, &mut || Control::Continue).map(Combined::Commit)
    }

    /// A commit on top of `parent` that gives one file this text.
    pub fn commit_file(
        &self,
        parent: &CommitId,
        file: &str,
        text: String,
        message: &str,
    ) -> Result<CommitId> {
        let git = self.worktree.git();
        let edit = (file.into(), Replacement::Bytes(text.into_bytes()));
        let tree = scratch::replace(&self.worktree.project, &git.tree_of(Some(parent))?, [edit])?;
        commit_tree(&git, &tree, &[parent], message, &mut || Control::Continue)
    }

    /// The text of a plain file in a commit, if it is UTF-8.
    pub fn text_in(&self, commit: &CommitId, file: &str) -> Option<String> {
        let project = &self.worktree.project;
        String::from_utf8(
            scratch::file_in(project, &scratch::tree_of(project, Some(commit)).ok()?, file).ok()??,
        )
        .ok()
    }

    /// The merged tree without the files in conflict, and their names.
    fn merge(&self, head: &CommitId, tip: &CommitId) -> Result<(TreeId, BTreeSet<String>)> {
        self.check_out(head)?;
        let git: Git = self.worktree.git();
        let settings = plain_options().chain(NO_HOOKS);
        let merge = ["merge", "--quiet", "--no-ff", "--no-commit", "--no-verify-signatures", tip];
        let mut conflicts = BTreeSet::new();
        if let Err(failure) = git.call_with_hooks(settings.chain(merge)).run() {
            conflicts.extend(output::names(
                &git.call(["diff-files", "-z", "--name-only", "--diff-filter=U"]).bytes()?,
            ));
            if conflicts.is_empty() {
                return Err(failure);
            }
            git.call(["update-index", "--force-remove", "-z", "--stdin"]).input_paths(&conflicts).run()?;
        }
        Ok((TreeId::new(git.call(["write-tree"]).text()?), conflicts))
    }

    fn resolved(&self, name: &str, [head, tip]: [&CommitId; 2], resolve: Resolver) -> Option<String> {
        let base = self.worktree.git().merge_base(head, tip)?;
        resolve(name, [&self.text_in(head, name)?, &self.text_in(&base, name)?, &self.text_in(tip, name)?])
    }
}
