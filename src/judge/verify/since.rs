//! Where the work to judge begins.

use anyhow::{Context, Result, bail, ensure};
use chrono::Utc;
use serde::Serialize;

use crate::policy::run::Run;
use crate::policy::text;
use crate::sys::git::Git;
use crate::sys::owner;
use crate::sys::project::Project;
use crate::sys::store::Store;

const USUAL_DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];
const DEEPEN: &str =
    "run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`";

#[derive(Serialize)]
pub struct Since {
    /// `None` outside git and before the first commit.
    pub commit: Option<String>,
    /// How it was chosen, or why there is none.
    pub why: String,
    #[serde(skip)]
    pub active_run: Option<Box<Run>>,
}

impl Since {
    pub fn find(project: &Project, revision: Option<&str>) -> Result<Since> {
        let git = project.git();
        if let Some(revision) = revision {
            let git = git.context("this is no git repository, so --since names nothing; leave it out")?;
            return named(&git, revision);
        }
        let is_active = |run: &Run| run.ledger.is_running() && owner::absence(run, Utc::now()).is_none();
        if let Some(run) = Store::of(project).latest()?.map(|state| state.run).filter(is_active) {
            let (commit, why) = (run.pins.commit.clone(), "the start of the active run".into());
            return Ok(Since { commit, why, active_run: Some(Box::new(run)) });
        }
        let Some(git) = git else { return Ok(Since::new(None, "this is no git repository")) };
        // Tells a git that refuses the repository from a repository without commits.
        git.call(["rev-parse", "--git-dir"]).bytes()?;
        match git.commit_id("HEAD") {
            Some(head) => branch_point(&git, &head),
            None => Ok(Since::new(None, "there is no commit yet")),
        }
    }

    fn new(commit: Option<String>, why: impl Into<String>) -> Since {
        Since { commit, why: why.into(), active_run: None }
    }
}

fn named(git: &Git, revision: &str) -> Result<Since> {
    let shown = text::one_line(revision, 100);
    let Some(commit) = git.commit_id(revision) else {
        ensure!(!is_shallow(git)?, "this clone is shallow and does not hold `{shown}`; {DEEPEN}");
        bail!("`{shown}` names no commit; give --since a commit, branch or tag that `git log` knows");
    };
    // Tests that a branch gained after this one left it were never here to be removed.
    Ok(match merge_base(git, &commit) {
        Some(base) if base == commit => Since::new(Some(base), shown),
        Some(base) => Since::new(Some(base), format!("the merge base with {shown}")),
        None => Since::new(Some(commit), format!("{shown} itself, since this clone shows no shared history")),
    })
}

fn branch_point(git: &Git, head: &str) -> Result<Since> {
    let branch = default_branch(git)?;
    let base = branch.as_deref().and_then(|branch| merge_base(git, branch));
    // With a single commit in the clone, a check of a push would pass whatever was pushed. So it would in a
    // clone of one branch, whose origin/HEAD is whatever its source had checked out.
    let is_usual =
        |branch: &String| USUAL_DEFAULT_BRANCHES.iter().any(|name| branch.ends_with(&format!("/{name}")));
    let is_in_doubt = || git.commit_id("HEAD^").is_none() || !branch.as_ref().is_some_and(is_usual);
    let sees_no_history = base.as_ref().is_none_or(|base| base == head && is_in_doubt());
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
    Ok(Since::new(Some(base), why))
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

fn merge_base(git: &Git, other: &str) -> Option<String> {
    git.call(["merge-base", "HEAD", other]).text().ok()
}

fn is_shallow(git: &Git) -> Result<bool> {
    Ok(git.call(["rev-parse", "--is-shallow-repository"]).text()? == "true")
}
