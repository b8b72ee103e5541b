//! Takes a run's own commits back with one new commit. It rewrites no history, and keeps the user's work and
//! the commits of others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};

use super::history::CommitSummary;
use super::output::{FileEdit, TreeEntry, Version};
use super::own_files::OwnFiles;
use super::ownership::Ownership;
use super::project::Project;
use super::scm::in_the_way::{is_of_submodule, listed, untracked_in_the_way};
use super::scm::{has_change, restore, submodules};
use super::scratch_index::{ScratchIndex, index_info};
use super::tree::{self, hidden, snapshot};
use super::{CommitId, Git, TreeId, provenance};
use crate::os::process::Control;
use crate::text;

/// This is how git itself names a reverted commit.
const REVERTS: &str = "This reverts commit ";

/// The run that is to be undone.
pub struct RunToUndo<'a> {
    pub id: &'a str,
    pub started_at: DateTime<Utc>,
    /// HEAD when the run began.
    pub start: Option<&'a CommitId>,
    /// HEAD when the run ended.
    pub end: &'a CommitId,
    pub snapshot: Option<&'a CommitId>,
    pub ownership: &'a Ownership,
}

/// What an undo will do. Working it out changes no file, and fails if the undo would have to be declined.
#[derive(Debug, PartialEq)]
pub struct UndoPlan {
    /// The commits to revert, the oldest first.
    pub reverted: Vec<CommitSummary>,
    /// The commits of others from the time of the run, which stay.
    pub kept: Vec<CommitSummary>,
    /// What the new commit changes. With no edits, there is nothing to undo.
    pub edits: Vec<FileEdit>,
    /// The user's files that the run had committed, which are uncommitted again afterwards.
    pub given_back: Vec<PathBuf>,
    head: CommitId,
    staged: Vec<FileEdit>,
    on_disk: Vec<FileEdit>,
}

pub fn plan(project: &Project, run: &RunToUndo) -> Result<UndoPlan> {
    tree::ensure_no_open_operation(project)?;
    let index = ScratchIndex::in_repository(project)?;
    let git = index.git();
    let head = git.head().filter(|head| git.is_ancestor(run.end, head)).with_context(|| {
        format!(
            "the run ended at commit {}, which this branch does not have; switch to its branch",
            run.end.short()
        )
    })?;
    let (reverted, kept) = commits_of(git, run, &head)?;
    let committed = git.tree_of(Some(&head))?;
    let edits = reverse_edits(git, &committed, &reverted)?;

    let staged = git.entries_of(&index.staged_tree()?)?;
    let tree = hidden::read_all(project, &OwnFiles::default())?;
    let on_disk = git.entries_of(&snapshot::tree_of_files(&index, &tree)?)?;
    let unsaved = snapshot::left_out(&project.root, &tree);
    let mut plan = UndoPlan {
        reverted,
        kept,
        edits: Vec::new(),
        given_back: Vec::new(),
        head,
        staged: Vec::new(),
        on_disk: Vec::new(),
    };
    let mut conflicts = BTreeSet::new();
    for edit in &edits {
        let users = with_users_part(git, run, edit)?;
        if users.is_some() {
            plan.given_back.push(edit.path.clone());
        }
        let staged = carried(git, edit, &staged, &edit.after)?;
        let on_disk = carried(git, edit, &on_disk, users.as_ref().unwrap_or(&edit.after))?;
        match staged.zip(on_disk) {
            Some((staged, on_disk)) if !unsaved.contains(&edit.path) => {
                plan.staged.push(staged);
                plan.on_disk.extend(Some(on_disk).filter(|edit| edit.before != edit.after));
            }
            _ => drop(conflicts.insert(edit.path.clone())),
        }
    }
    let replaced = plan.on_disk.iter().filter(|edit| edit.before.is_some()).map(|edit| edit.path.clone());
    conflicts.extend(untracked_in_the_way(&project.root, &replaced.collect(), &plan.on_disk));
    ensure!(
        conflicts.is_empty(),
        "uncommitted work is in the way: {}; commit or move it",
        listed(&conflicts)
    );
    Ok(UndoPlan { edits, ..plan })
}

/// Carries out a plan that the user has seen, unless the project has changed since. Returns the new commit.
pub fn apply(project: &Project, run: &RunToUndo, shown: &UndoPlan) -> Result<CommitId> {
    ensure!(
        plan(project, run)? == *shown,
        "the project has changed meanwhile, so nothing was undone; try again"
    );
    ensure!(!shown.edits.is_empty(), "there is nothing to undo");
    let index = ScratchIndex::in_repository(project)?;
    let git = index.git();
    let base = git.tree_of(Some(&shown.head))?;
    let tree = index.tree_with_edits(&base, &shown.edits)?;
    let files = index.tree_with_edits(&base, &shown.on_disk)?;
    let list = shown.reverted.iter().rev().map(|commit| format!("{}\n", revert_line(&commit.id)));
    let commits = text::count(shown.reverted.len(), "commit");
    let message = format!("Revert {commits} of ralph's run {}\n\n{}", run.id, String::from_iter(list));
    let commit = restore::commit_tree(git, &tree, &[&shown.head], &message, &mut || Control::Continue)?;

    git.call(["update-index", "-z", "--index-info"]).input(index_info(&shown.staged)).run()?;
    git.call(["update-ref", "-m", "revert: undo a run", "HEAD", &commit, &shown.head]).run()?;
    let plain_files = Vec::from_iter(shown.on_disk.iter().filter(|edit| !is_of_submodule(edit)).cloned());
    restore::write_edits(&index, &plain_files, &files)
        .context("the commit was made, but the files are behind it")?;
    for edit in &plain_files {
        restore::remove_new_folders(&project.root, &edit.path, run.started_at);
    }
    submodules::follow(git, &shown.on_disk)?;
    Ok(commit)
}

/// Whether the checked-out branch has the run's commits, and later commits have reverted them all.
pub fn is_undone(git: &Git, run: &RunToUndo) -> bool {
    let Some(head) = git.head().filter(|head| head != run.end && git.is_ancestor(run.end, head)) else {
        return false;
    };
    match (commits_of(git, run, run.end), commits_of(git, run, &head)) {
        (Ok((made, _)), Ok((standing, _))) => !made.is_empty() && standing.is_empty(),
        _ => false,
    }
}

/// The run's commits that no later commit has reverted, and the commits of others among them.
fn commits_of(
    git: &Git,
    run: &RunToUndo,
    head: &CommitId,
) -> Result<(Vec<CommitSummary>, Vec<CommitSummary>)> {
    let theirs = provenance::made_by_others(git, run.start, run.started_at)?;
    let theirs: BTreeSet<CommitId> = theirs.into_iter().map(|commit| commit.id).collect();
    let since = format!("{}..{head}", run.end);
    let reverted = reverted_in(
        &git.call(["log", "--no-show-signature", "--topo-order", "-z", "--format=%H%n%B", &since, "--"])
            .text()?,
    );
    let mut summaries: BTreeMap<CommitId, CommitSummary> =
        git.commits(run.start, run.end)?.into_iter().map(|commit| (commit.id.clone(), commit)).collect();
    let mut own = Vec::new();
    let mut kept = Vec::new();
    for commit in provenance::commits_between(git, run.start, [run.end])?.into_iter().rev() {
        let Some(summary) = summaries.remove(&commit.id) else { continue };
        if theirs.contains(&commit.id) || run.ownership.may_be_users(&commit.id) {
            kept.push(summary);
        } else if !commit.is_merge() && !reverted.contains(&*commit.id) {
            own.push(summary);
        }
    }
    Ok((own, kept))
}

/// The commits that a log, the latest first, takes back. A revert that was itself reverted takes back none.
fn reverted_in(log: &str) -> BTreeSet<String> {
    let mut reverted = BTreeSet::new();
    for (id, message) in log.split('\0').filter_map(|entry| entry.split_once('\n')) {
        if !reverted.contains(id) {
            let named = message.lines().filter_map(|line| line.strip_prefix(REVERTS)?.strip_suffix('.'));
            reverted.extend(named.map(str::to_owned));
        }
    }
    reverted
}

fn revert_line(commit: &CommitId) -> String {
    format!("{REVERTS}{commit}.")
}

/// The edits that take `commits` out of `tree`.
fn reverse_edits(git: &Git, tree: &TreeId, commits: &[CommitSummary]) -> Result<Vec<FileEdit>> {
    let files = git.entries_of(tree)?;
    let mut edits: BTreeMap<PathBuf, FileEdit> = BTreeMap::new();
    for made in git.edits_of(commits.iter().rev().map(|commit| &commit.id))? {
        let present = files.get(&made.path).cloned();
        let edit = FileEdit { path: made.path.clone(), before: present.clone(), after: present };
        let edit = edits.entry(made.path.clone()).or_insert(edit);
        edit.after = git.apply_change(&edit.after, &made.after, &made.before)?.with_context(|| {
            format!("other commits have changed the same lines of {}; revert by hand", made.path.display())
        })?;
    }
    Ok(edits.into_values().filter(|edit| edit.before != edit.after).collect())
}

/// What the file is to hold on disk, if the edit takes out something of the user's that the run committed.
fn with_users_part(git: &Git, run: &RunToUndo, edit: &FileEdit) -> Result<Option<Version>> {
    let name = edit.path.to_string_lossy();
    let was_dirty = run.ownership.dirty.contains_key(&*name);
    let Some(saved) = run.ownership.snapshot_of(&name, run.snapshot).filter(|_| was_dirty) else {
        // Nothing says what the user's version was, so the file stays as it is.
        let is_users = was_dirty
            || run.ownership.hidden.as_ref().is_some_and(|hidden| hidden.contains(&*name))
            || edit.after.is_none() && run.ownership.in_tree(git.root()).was_never_committed(&edit.path);
        return Ok(if is_users { Some(edit.before.clone()) } else { None });
    };
    let (original, users) = snapshot::edit_in(git, saved, &edit.path)?;
    if has_change(git, &edit.before, &users, &original)? {
        // The user's part was never committed.
        return Ok(None);
    }
    Ok(Some(git.apply_change(&edit.after, &original, &users)?.unwrap_or_else(|| edit.before.clone())))
}

/// The edit that takes the file in `files` along from the committed version to `to`. `None` on a conflict.
fn carried(
    git: &Git,
    edit: &FileEdit,
    files: &BTreeMap<PathBuf, TreeEntry>,
    to: &Version,
) -> Result<Option<FileEdit>> {
    let before = files.get(&edit.path).cloned();
    let after = git.apply_change(&before, &edit.before, to)?;
    Ok(after.map(|after| FileEdit { path: edit.path.clone(), before, after }))
}
