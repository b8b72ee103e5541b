//! Undoes an iteration with a new commit, and keeps what it did under a ref.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};

use super::objects::{Edit, Entry, Objects};
use super::{Scm, current_branch, records};
use crate::git::CommitId;
use crate::git::tree::{Tree, path_of, snapshot};
use crate::git::{Git, pulled};
use crate::os::files;
use crate::text;

/// How things stood before an iteration.
#[derive(Clone, Debug)]
pub struct Mark {
    time: DateTime<Utc>,
    branch: Option<String>,
    head: Option<CommitId>,
    trees: Trees,
    /// Files and folders that `trees` does not hold, being ignored or too large. They are never touched.
    unsaved: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug)]
struct Trees {
    committed: String,
    staged: String,
    on_disk: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rollback {
    pub reverted_commits: usize,
}

impl Scm<'_> {
    pub fn mark(&mut self) -> Result<Mark> {
        self.ensure_no_open_operation()?;
        let objects = Objects::of(self.project)?;
        let tree = Tree::read(self.project, self.own)?;
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "-unormal"];
        let status = objects.git.call(status).bytes()?;
        let mut unsaved =
            records(&status).filter_map(|line| line.strip_prefix(b"!! ")).map(path_of).collect();
        let trees = Trees {
            committed: objects.tree_of(tree.head.as_deref())?,
            staged: objects.staged()?,
            on_disk: self.save_files(&objects, &tree, &mut unsaved)?,
        };
        Ok(Mark { time: Utc::now(), branch: current_branch(&objects.git), head: tree.head, trees, unsaved })
    }

    /// Brings the content of HEAD, the index and the files back to `mark`, but for commits that the agent
    /// pulled. The ref `keep_as` gets everything as it was just before.
    pub fn roll_back(&mut self, mark: &Mark, keep_as: &str) -> Result<Rollback> {
        self.ensure_no_open_operation()?;
        let objects = Objects::of(self.project)?;
        let git = &objects.git;
        let branch = current_branch(git);
        let place = |branch: &Option<String>| branch.clone().unwrap_or("a detached HEAD".into());
        ensure!(
            branch == mark.branch,
            "the iteration began on {} and ended on {}; undo it by hand",
            place(&mark.branch),
            place(&branch)
        );

        let tree = Tree::read(self.project, self.own)?;
        let mut unsaved = mark.unsaved.clone();
        let on_disk = self.save_files(&objects, &tree, &mut unsaved)?;
        let kept = match &tree.head {
            Some(head) if objects.tree_of(Some(head))? == on_disk => head.clone(),
            head => snapshot::commit(git, &on_disk, head.as_slice(), "Uncommitted work of an iteration")?,
        };
        git.call(["update-ref", "--create-reflog", keep_as, &kept]).bytes()?;

        let (mut wanted, mut reverted, mut new_head) = (mark.trees.clone(), Vec::new(), mark.head.clone());
        if let Some(head) = tree.head.as_ref().filter(|head| !mark.descends_from(git, head)) {
            let pulled = pulled::from_remotes(git, mark.head.as_deref(), mark.time)?;
            for commit in &pulled {
                wanted.include(&objects, commit)?;
            }
            reverted = commits_since(git, mark)?;
            reverted.retain(|(id, _)| !pulled.contains(id));
            new_head =
                Some(self.revert(&objects, mark, head, &wanted.committed, &message(&reverted, keep_as))?);
        }

        git.call(["read-tree", "--reset", &wanted.staged]).bytes()?;
        if let Some(new_head) = new_head.filter(|new| Some(new) != tree.head.as_ref()) {
            let old_head = tree.head.as_deref().unwrap_or_default();
            git.call(["update-ref", "-m", "revert: roll back an iteration", "HEAD", &new_head, old_head])
                .bytes()?;
        }
        self.restore_files(&objects, &on_disk, &wanted.on_disk, &unsaved)
            .with_context(|| format!("cannot put the files back; the iteration's work is in {keep_as}"))?;
        Ok(Rollback { reverted_commits: reverted.len() })
    }

    /// The tree of the files on disk, except those in `unsaved`, which gains the ones that cannot be saved.
    fn save_files(&self, objects: &Objects, tree: &Tree, unsaved: &mut BTreeSet<PathBuf>) -> Result<String> {
        let paths = tree.dirty.values().map(|file| &file.path);
        let replaced_by_folder = |path: &Path| path.is_dir() && !path.join(".git").exists();
        let can_save = |path: PathBuf| snapshot::can_save(&path) || replaced_by_folder(&path);
        unsaved.extend(paths.filter(|path| !can_save(self.project.root.join(path))).cloned());
        let files = tree.dirty.values().filter(|file| !is_among(&file.path, unsaved));
        objects.with_files(&objects.tree_of(tree.head.as_deref())?, files)
    }

    /// A commit of `tree` on top of `head`. It runs no hooks, which could refuse the state that was.
    fn revert(
        &mut self,
        objects: &Objects,
        mark: &Mark,
        head: &str,
        tree: &str,
        message: &str,
    ) -> Result<CommitId> {
        let git = &objects.git;
        let mut args = vec!["commit-tree", tree, "-p", head];
        match mark.head.as_deref().filter(|marked| !git.is_ancestor(marked, head)) {
            // The agent amended or dropped commits. They may be published, so they rejoin the branch.
            Some(marked) => args.extend(["-p", marked]),
            None if objects.tree_of(Some(head))? == tree => return Ok(CommitId::new(head)),
            None => {}
        }
        if git.call(["config", "--bool", "commit.gpgSign"]).text().is_ok_and(|sign| sign == "true") {
            args.push("-S");
        }
        git.call_with_hooks(args).input(message).watched(self.watchdog).map(CommitId::new)
    }

    fn restore_files(
        &self,
        objects: &Objects,
        from: &str,
        to: &str,
        unsaved: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        let mut edits = objects.diff(from, to)?;
        edits.retain(|Edit { path, before, after }| {
            !is_among(path, unsaved)
                && !self.own.contains(&path.to_string_lossy())
                && !before.iter().chain(after).any(Entry::is_submodule)
        });
        let (written, removed): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| edit.after.is_some());
        for edit in removed {
            files::remove(&self.project.root.join(&edit.path), &self.project.root)?;
        }
        objects.check_out(to, written.iter().map(|edit| edit.path.as_path()))
    }
}

impl Mark {
    fn descends_from(&self, git: &Git, commit: &str) -> bool {
        self.head.as_ref().is_some_and(|head| git.is_ancestor(commit, head))
    }
}

impl Trees {
    /// Makes the changes of someone else's commit to all three trees.
    fn include(&mut self, objects: &Objects, commit: &str) -> Result<()> {
        let parent = objects.tree_of(objects.git.commit_id(&format!("{commit}^")).as_deref())?;
        let edits = objects.diff(&parent, commit)?;
        let old = self.committed.clone();
        let edits = objects.carry(&edits, &parent, &old, |_, theirs| theirs)?;
        self.committed = objects.with_edits(&old, &edits)?;
        for tree in [&mut self.staged, &mut self.on_disk] {
            *tree = objects.with_edits(tree, &objects.carry(&edits, &old, tree, |users, _| users)?)?;
        }
        Ok(())
    }
}

fn is_among(path: &Path, files_and_folders: &BTreeSet<PathBuf>) -> bool {
    path.ancestors().any(|part| files_and_folders.contains(part))
}

/// Each with its subject, newest first.
fn commits_since(git: &Git, mark: &Mark) -> Result<Vec<(String, String)>> {
    let range = mark.head.as_ref().map_or("HEAD".to_owned(), |head| format!("{head}..HEAD"));
    let log = git.call(["log", "--no-show-signature", "--format=%H %s", &range, "--"]).text()?;
    let commits = log.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
    Ok(commits.map(|(id, subject)| (id.to_owned(), subject.to_owned())).collect())
}

fn message(reverted: &[(String, String)], keep_as: &str) -> String {
    let subject = match reverted {
        [(_, subject)] => format!("Revert \"{subject}\""),
        _ => format!("Revert {} of one iteration", text::count(reverted.len(), "commit")),
    };
    let list: String = reverted.iter().map(|(id, _)| format!("This reverts commit {id}.\n")).collect();
    format!("{subject}\n\n{list}\nralph rolled the iteration back. Its work is in {keep_as}.\n")
}
