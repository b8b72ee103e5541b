//! Tells the commits that others made from those of the run.
//!
//! Authors prove nothing, since a teammate may share the agent's identity. The reflogs tell which
//! commits were made in this clone and which arrived in it.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::output::{self, CommitNode, ReflogEntry};
use super::{CommitId, Git};

/// How the action in a reflog's message starts, if that action writes a commit.
const WRITING_COMMANDS: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];
/// How the action ends for a step of a rebase that writes a commit.
const WRITING_STEPS: [&str; 7] =
    ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"];

/// The commits that HEAD gained since `start` and that others made: they were fetched or are older than
/// the run, and the run did not write them.
pub fn made_by_others(git: &Git, start: Option<&CommitId>, since: DateTime<Utc>) -> Result<Vec<CommitNode>> {
    let Some(head) = git.head() else { return Ok(Vec::new()) };
    let mut new = commits_between(git, start, [&head])?;
    if new.is_empty() {
        return Ok(new);
    }
    let since = since.timestamp();
    let reflogs = Reflogs::read(git)?;
    let mut own = reflogs.written_here(start, since);
    if reflogs.head.is_empty() {
        // Without a reflog, the committer is all there is to go by.
        let identity = git.committer().unwrap_or_default();
        let by_the_user = new.iter().filter(|commit| identity.contains(&format!("<{}>", commit.committer)));
        own.extend(by_the_user.map(|commit| commit.id.clone()));
    }
    new.retain(|commit| !own.contains(&commit.id));
    if new.is_empty() {
        return Ok(new);
    }
    let fetched = commits_between(git, start, &reflogs.fetched_tips(git)?)?;
    let fetched: BTreeSet<CommitId> = fetched.into_iter().map(|commit| commit.id).collect();
    new.retain(|commit| fetched.contains(&commit.id) || commit.time < since);
    Ok(new)
}

/// Those commits of others that a remote holds, oldest first, without merges.
pub fn from_remotes(git: &Git, start: Option<&CommitId>, since: DateTime<Utc>) -> Result<Vec<CommitId>> {
    let theirs = made_by_others(git, start, since)?;
    let theirs: BTreeSet<CommitId> = theirs.into_iter().map(|commit| commit.id).collect();
    let mut published = commits_between(git, start, &remote_tips(git)?)?;
    published.retain(|commit| theirs.contains(&commit.id) && !commit.is_merge());
    Ok(published.into_iter().rev().map(|commit| commit.id).collect())
}

/// The commits that were written in this working tree since the run began.
pub fn written_on_head(
    git: &Git,
    start: Option<&CommitId>,
    since: DateTime<Utc>,
) -> Result<BTreeSet<CommitId>> {
    let mut reflogs = Reflogs::read(git)?;
    reflogs.others.clear();
    reflogs.head.retain(|entry| entry.time >= since.timestamp());
    Ok(reflogs.written_here(start, since.timestamp()))
}

/// The commits that lead to `tips` and not to `start`, newest first.
pub fn commits_between<'a>(
    git: &Git,
    start: Option<&CommitId>,
    tips: impl IntoIterator<Item = &'a CommitId>,
) -> Result<Vec<CommitNode>> {
    let mut request: String = tips.into_iter().map(|tip| format!("{tip}\n")).collect();
    if let Some(start) = start {
        request += &format!("^{start}\n");
    }
    let format = "--format=%H%x09%P%x09%ct%x09%ce";
    let list = git.call(["rev-list", "--topo-order", "--ignore-missing", format, "--stdin"]);
    Ok(output::commit_nodes(&list.input(request).bytes()?).collect())
}

pub fn remote_tips(git: &Git) -> Result<Vec<CommitId>> {
    Ok(output::commit_ids(&git.call(["rev-parse", "--remotes"]).text()?))
}

/// The moves of HEAD and of all other references, the newest of each first.
struct Reflogs {
    head: Vec<ReflogEntry>,
    others: Vec<ReflogEntry>,
}

impl Reflogs {
    fn read(git: &Git) -> Result<Reflogs> {
        let format = "--format=%H%x09%gD%x09%gs";
        // Another worktree that is just being made has a HEAD that git refuses to read.
        let log = git.call([
            "log",
            "--walk-reflogs",
            "--single-worktree",
            "--all",
            "--no-show-signature",
            "--date=unix",
            format,
        ]);
        let (head, others) =
            output::reflog_entries(&log.bytes()?).partition(|entry| entry.reference == "HEAD");
        Ok(Reflogs { head, others })
    }

    /// The commits that were written in this clone since the run began.
    fn written_here(&self, start: Option<&CommitId>, since: i64) -> BTreeSet<CommitId> {
        let on_head =
            self.head.iter().take_while(|entry| Some(&entry.commit) != start || entry.time >= since);
        let elsewhere = self.others.iter().filter(|entry| entry.time > since);
        let written = on_head.chain(elsewhere).filter(|entry| wrote_its_commit(entry));
        written.map(|entry| entry.commit.clone()).collect()
    }

    /// Every commit at which a fetch or a pull is known to have arrived.
    fn fetched_tips(&self, git: &Git) -> Result<BTreeSet<CommitId>> {
        let of_remotes = self.others.iter().filter(|entry| entry.reference.starts_with("refs/remotes/"));
        let (pushes, fetches): (Vec<_>, Vec<_>) =
            of_remotes.partition(|entry| entry.message == "update by push");
        let pulls = self.head.iter().filter(|entry| {
            entry.message.starts_with("pull")
                && !wrote_its_commit(entry)
                && !entry.message.contains("(finish)")
        });
        let mut tips = BTreeSet::from_iter(remote_tips(git)?);
        tips.retain(|tip| pushes.iter().all(|push| push.commit != *tip));
        tips.extend(fetches.into_iter().chain(pulls).map(|entry| entry.commit.clone()));
        tips.extend(git.commit_id("FETCH_HEAD"));
        Ok(tips)
    }
}

/// Whether the commit was written here, as opposed to a reference moving to one that existed.
fn wrote_its_commit(entry: &ReflogEntry) -> bool {
    let (action, detail) = entry.message.split_once(": ").unwrap_or((&entry.message, ""));
    if detail.starts_with("Merge made by") {
        return true;
    }
    // After `commit`, the detail is the commit's own subject.
    if detail == "fast-forward" && !action.starts_with("commit") {
        return false;
    }
    WRITING_COMMANDS.iter().any(|command| action.starts_with(command))
        || WRITING_STEPS.iter().any(|step| action.ends_with(step))
}
