//! The `git` gate: all of the work is committed, so that a clone of the branch has what was verified.
//!
//! Work that is plainly not committed fails the gate. Work that may only be missing from a clone, such as an
//! ignored source file or a stash, is a doubt. So is work that the user's own sandbox lets nobody commit.

use std::collections::BTreeSet;

use anyhow::Result;

use super::result::{Gate, GateResult};
use super::{Checkout, GateReport, GateRules, Objection, Pins};
use crate::git::Git;
use crate::git::delivery::{self, IgnoredFiles};
use crate::git::ownership::Whose;
use crate::git::ownership::secrets::is_named_like_a_secret;
use crate::git::tree::{self, DirtyFile, Tree};
use crate::text;

pub fn check(at: &Checkout, start: &Pins, rules: GateRules) -> GateReport {
    if !rules.settings.gates.git_clean {
        return GateReport::of(at, Gate::Git.switched_off());
    }
    let Some(git) = at.project().git() else {
        let result = match (&start.commit, &start.snapshot) {
            (None, None) => Gate::Git.skip("not a git repository"),
            _ => Gate::Git.unreadable("the repository that the run started in is gone or damaged"),
        };
        return GateReport::of(at, result);
    };
    match at.tree() {
        Ok(tree) => judge(at, start, rules, &git, tree)
            .unwrap_or_else(|error| GateReport::of(at, Gate::Git.unreadable(error))),
        Err(error) => GateReport::of(at, Gate::Git.unreadable(error)),
    }
}

fn judge(at: &Checkout, start: &Pins, rules: GateRules, git: &Git, tree: &Tree) -> Result<GateReport> {
    let owners = start.ownership.in_tree(git.root());
    let (unclear, runs): (Vec<_>, Vec<_>) =
        at.uncommitted(start).partition(|(name, file)| owners.of_change(name, file) == Whose::Unclear);
    let mut files = Vec::from_iter(runs.iter().map(|(name, file)| describe(git, name, file)));
    if let Some(pinned) = &start.ownership.hidden {
        let hidden = tree::hidden::edits(git, pinned)?;
        files.extend(hidden.iter().map(|name| format!("modified, and hidden by `git update-index`: {name}")));
    }
    let submodules = match &tree.head {
        Some(head) if start.commit.as_ref() != Some(head) => {
            delivery::submodules_since(git, start.commit.as_ref(), head)?
        }
        _ => Default::default(),
    };
    files.extend(submodules.bare_gitlinks.iter().map(|name| {
        format!(
            "an inner repository, committed as a bare gitlink, so a clone has an empty folder: {name} \
             (commit its files here, or make it a submodule)"
        )
    }));
    if let Some(operation) = tree::open_operation(at.project()) {
        let article = if operation == "am" { "a `git am`".to_owned() } else { format!("a {operation}") };
        return Ok(GateReport::of(
            at,
            Gate::Git.fail(format!("{article} is still open; finish or abort it"), files),
        ));
    }
    let only_lacks_a_commit = !files.is_empty() && files.len() == runs.len();
    // A commit during the run shows that there is a way to make one.
    let obstacle = rules.obstacle_to_commits.filter(|_| only_lacks_a_commit && tree.head == start.commit);
    if !files.is_empty() && obstacle.is_none() {
        let mut summary = format!("{} not committed", text::count(files.len(), "file"));
        let again = dirty_again(at, git, runs.iter().map(|(name, _)| *name));
        if !again.is_empty() {
            summary += &format!(
                "; {} changed again after the commit. If another hook or program writes such a file, add it to \
                 .gitignore and run `git rm --cached` on it",
                listed(&again)
            );
        }
        return Ok(GateReport::of(at, Gate::Git.fail(summary, files)));
    }

    let mut report = GateReport::of(at, passed(at, start, tree, &submodules.unpushed));
    if let Some(obstacle) = obstacle {
        report.result = Gate::Git.skip(format!("{} not committed", text::count(files.len(), "file")));
        let names = Vec::from_iter(runs.into_iter().map(|(name, _)| name.clone()));
        report.doubts.extend(doubt("uncommitted", &names, &format!("not committed. {obstacle}")));
    }
    let unclear = Vec::from_iter(unclear.into_iter().map(|(name, _)| name.clone()));
    report.doubts.extend(doubt(
        "unclear-owner",
        &unclear,
        "not committed, and ralph cannot tell whether the run or the user changed it",
    ));
    report.doubts.extend(doubts_of_delivery(at, start, git, tree)?);
    Ok(report)
}

/// The files that were not committed at the last check either, and that a commit has held since.
fn dirty_again<'a>(at: &Checkout, git: &Git, dirty: impl Iterator<Item = &'a String>) -> Vec<String> {
    let Some((head, earlier)) = &at.memory().uncommitted_at_check else { return Vec::new() };
    let mut again = Vec::from_iter(dirty.filter(|name| earlier.contains(*name)).cloned());
    if !again.is_empty() {
        let committed = git.paths_committed_since(Some(head)).unwrap_or_default();
        again.retain(|name| committed.contains(name));
    }
    again
}

fn describe(git: &Git, name: &str, file: &DirtyFile) -> String {
    let change = file.change.name();
    if git.root().join(&file.path).join(".git").exists() {
        format!("{change}: {name} (a submodule or inner repository: commit in it first, and then here)")
    } else if file.committed.is_none() && is_named_like_a_secret(&file.path) {
        format!("{change}: {name} (named like a secret: add it to .gitignore, unless it may be published)")
    } else {
        format!("{change}: {name}")
    }
}

/// The pass names what a reader would not expect of a clean tree.
fn passed(at: &Checkout, start: &Pins, tree: &Tree, unpushed: &[String]) -> GateResult {
    let excused = tree.dirty.len() - at.uncommitted(start).count();
    let mut summary = String::from("clean");
    if excused > 0 {
        summary += &format!(
            " but for {} from before the run or written by the checks",
            text::count(excused, "file")
        );
    }
    if let Some(began_on) = other_branch(at, start, tree) {
        summary += &format!("; on {}, though the run began on {began_on}", place_of(tree));
    }
    if !unpushed.is_empty() {
        summary += &format!("; push the submodule {} first, or a clone lacks its commit", listed(unpushed));
    }
    Gate::Git.pass(summary)
}

/// These need to know what was there at the start, and so apply only to a run, in the tree where it began.
fn doubts_of_delivery(at: &Checkout, start: &Pins, git: &Git, tree: &Tree) -> Result<Vec<Objection>> {
    let ownership = &start.ownership;
    let (Some(since), None) = (ownership.taken_at, &at.memory().work_tree) else { return Ok(Vec::new()) };
    let mut doubts = Vec::new();

    let ignored = IgnoredFiles::list(git, at.own_files())?;
    let sources = ignored.new_sources(ownership)?;
    doubts.extend(doubt(
        "ignored-source",
        &sources,
        "new and used by the code, but git ignores it, so a clone lacks it",
    ));
    let inner = ignored.repositories_with_work(since);
    doubts.extend(doubt("inner-repository", &inner, "an ignored inner repository with uncommitted work"));

    let Some(head) = &tree.head else { return Ok(doubts) };
    let mut branches =
        BTreeSet::from_iter(delivery::branches_left_behind(git, start.commit.as_ref(), since)?);
    if let Some(began_on) = other_branch(at, start, tree)
        && git.commit_id(&format!("refs/heads/{began_on}")).is_some_and(|tip| !git.is_ancestor(&tip, head))
    {
        branches.insert(began_on.to_owned());
    }
    let why =
        format!("a branch with commits that were not checked, since the work ended on {}", place_of(tree));
    doubts.extend(doubt("other-branch", &Vec::from_iter(branches), &why));

    let mut stashes = Vec::new();
    for stash in git.stashes().into_iter().filter(|stash| !ownership.stashes.contains(&*stash.id)) {
        // A stash on a branch that was never checked out here is another worktree's.
        let mut branches = [&tree.branch, &ownership.branch]
            .into_iter()
            .map(|name| name.as_deref().unwrap_or("(no branch)"));
        if branches.any(|branch| stash.subject.contains(&format!("n {branch}:"))) {
            stashes.push(stash.subject);
        }
    }
    doubts.extend(doubt("stash", &stashes, "stashed during the run, and so neither checked nor committed"));
    Ok(doubts)
}

/// The branch that the run began on, if another is checked out.
fn other_branch<'a>(at: &Checkout, start: &'a Pins, tree: &Tree) -> Option<&'a str> {
    let began_on = start.ownership.branch.as_deref()?;
    if at.memory().work_tree.is_some() || tree.branch.as_deref() == Some(began_on) {
        None
    } else {
        Some(began_on)
    }
}

fn place_of(tree: &Tree) -> &str {
    tree.branch.as_deref().unwrap_or("a detached HEAD")
}

fn doubt(kind: &str, subjects: &[String], why: &str) -> Option<Objection> {
    if subjects.is_empty() {
        return None;
    }
    let key = text::short_hash(format!("{kind} {}", subjects.join("\n")));
    Some(Objection { key, text: format!("{}: {why}", listed(subjects)), ..Objection::default() })
}

fn listed(names: &[String]) -> String {
    text::one_line(&names.join(", "), 300)
}
