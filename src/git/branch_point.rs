//! Finds the commit at which the work on a branch began.

use anyhow::{Context, Result, bail, ensure};

use super::{CommitId, Git, output};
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
    Ok(match git.merge_base("HEAD", &commit) {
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
    let base = branch.as_deref().and_then(|branch| git.merge_base("HEAD", branch));
    let sees_no_history = match &base {
        Some(base) => *base == head && !is_truly_level(git, &head, branch.as_deref()),
        None => true,
    };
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

/// The name of the default branch, if that is the one that is checked out.
pub fn checked_out_default(git: &Git) -> Option<String> {
    let default = default_branch(git).ok()??;
    let name = default.strip_prefix("refs/heads/").or_else(|| default.splitn(4, '/').nth(3))?;
    git.current_branch().filter(|branch| branch == name)
}

/// Whether it can be believed that HEAD is not ahead of the default branch. With a single commit in the
/// clone, a check of a push would pass whatever was pushed. So it would in a clone of one branch, whose
/// origin/HEAD is whatever its source had checked out.
fn is_truly_level(git: &Git, head: &CommitId, default_branch: Option<&str>) -> bool {
    let name = default_branch.and_then(|branch| branch.rsplit('/').next());
    name.is_some_and(|name| USUAL_DEFAULT_BRANCHES.contains(&name)) && git.first_parent(head).is_some()
}

/// The full ref of the default branch. A remote's comes first, since that is where a pull request goes.
fn default_branch(git: &Git) -> Result<Option<String>> {
    let listing =
        git.call(["for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"]).text()?;
    let references = Vec::from_iter(output::references(&listing));
    let remotes = git.call(["remote"]).text()?;
    let mut remotes = Vec::from_iter(remotes.lines());
    remotes.sort_by_key(|remote| *remote != "origin");
    let mut places = Vec::from_iter(remotes.iter().map(|remote| format!("refs/remotes/{remote}")));
    places.push("refs/heads".into());
    let configured = git.config("init.defaultBranch");

    for place in places {
        for name in ["HEAD"].into_iter().chain(USUAL_DEFAULT_BRANCHES).chain(configured.as_deref()) {
            let candidate = format!("{place}/{name}");
            if let Some(found) = references.iter().find(|reference| reference.name == candidate) {
                return Ok(Some(found.target.to_owned()));
            }
        }
    }
    match references.as_slice() {
        [only] if remotes.is_empty() => Ok(Some(only.target.to_owned())),
        _ => Ok(None),
    }
}

fn is_shallow(git: &Git) -> Result<bool> {
    Ok(git.call(["rev-parse", "--is-shallow-repository"]).text()? == "true")
}
