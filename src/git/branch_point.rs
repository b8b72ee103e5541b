//! Finds the commit at which the work on a branch began.

use anyhow::{Context, Result, bail, ensure};

use super::{CommitId, Git};
use crate::text;

pub struct BranchPoint {
    pub commit: CommitId,
    /// How the commit was chosen, for the user.
    pub why: String,
}

impl BranchPoint {
    fn new(commit: CommitId, why: String) -> BranchPoint {
        BranchPoint { commit, why }
    }
}

const USUAL_DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];

const DEEPEN: &str =
    "run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`";

/// Where HEAD left the history of `revision`.
pub fn from_revision(git: &Git, revision: &str) -> Result<BranchPoint> {
    let shown = text::one_line(revision, 100);
    let Some(commit) = git.commit_id(revision) else {
        ensure!(!is_shallow(git)?, "this clone is shallow and does not hold `{shown}`; {DEEPEN}");
        bail!("`{shown}` names no commit; give --since a commit, branch or tag that `git log` knows");
    };
    // Tests that a branch gained after this one left it were never here to be removed.
    Ok(match merge_base(git, &commit) {
        Some(base) if base == commit => BranchPoint::new(base, shown),
        Some(base) => BranchPoint::new(base, format!("the merge base with {shown}")),
        None => BranchPoint::new(commit, format!("{shown} itself, since this clone shows no shared history")),
    })
}

/// Where HEAD left the default branch. `None` if there is no commit yet.
pub fn from_default_branch(git: &Git) -> Result<Option<BranchPoint>> {
    // This tells a git that refuses the repository from a repository without commits.
    git.check_repository()?;
    let Some(head) = git.head() else { return Ok(None) };
    let branch = default_branch(git)?;
    let base = branch.as_deref().and_then(|branch| merge_base(git, branch));
    // With a single commit in the clone, a check of a push would pass whatever was pushed. So it would in a
    // clone of one branch, whose origin/HEAD is whatever its source had checked out.
    let is_usual =
        |branch: &String| USUAL_DEFAULT_BRANCHES.iter().any(|name| branch.ends_with(&format!("/{name}")));
    let is_in_doubt = || git.commit_id("HEAD^").is_none() || !branch.as_ref().is_some_and(is_usual);
    let sees_no_history = base.as_ref().is_none_or(|base| *base == head && is_in_doubt());
    if sees_no_history && is_shallow(git)? {
        bail!("this clone is too shallow to show where the work began; {DEEPEN}");
    }
    let branch = branch.context(
        "there is no default branch to compare with (origin/HEAD, main, master or trunk); fetch it, or say where the work began with --since REV",
    )?;
    let name = branch.splitn(3, '/').last().unwrap_or(&branch);
    let base = base.with_context(|| {
        format!("this branch shares no history with {name}; say where the work began with --since REV")
    })?;
    let why = if base == head {
        format!("no commit is ahead of {name}; --since REV looks further back")
    } else {
        format!("the merge base with {name}")
    };
    Ok(Some(BranchPoint::new(base, why)))
}

/// Its full ref. A remote's word comes first, since that is where a pull request goes.
fn default_branch(git: &Git) -> Result<Option<String>> {
    let listing =
        git.call(["for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"]).text()?;
    let refs: Vec<(&str, &str)> =
        listing.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
    let remotes = git.call(["remote"]).text()?;
    let mut remotes: Vec<&str> = remotes.lines().collect();
    remotes.sort_by_key(|remote| *remote != "origin");
    let configured = git.call(["config", "init.defaultBranch"]).text().ok();
    let names = || ["HEAD"].into_iter().chain(USUAL_DEFAULT_BRANCHES).chain(configured.as_deref());

    let places = remotes.iter().map(|remote| format!("refs/remotes/{remote}")).chain(["refs/heads".into()]);
    let mut candidates = places.flat_map(|place| names().map(move |name| format!("{place}/{name}")));
    let found = candidates.find_map(|candidate| refs.iter().find(|(name, _)| *name == candidate));
    let only_branch = refs.first().filter(|_| refs.len() == 1 && remotes.is_empty());
    Ok(found.or(only_branch).map(|(name, target)| if target.is_empty() { name } else { target }.to_string()))
}

fn merge_base(git: &Git, other: &str) -> Option<CommitId> {
    git.call(["merge-base", "HEAD", other]).text().ok().map(CommitId::new)
}

fn is_shallow(git: &Git) -> Result<bool> {
    Ok(git.call(["rev-parse", "--is-shallow-repository"]).text()? == "true")
}
