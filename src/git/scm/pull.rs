//! Brings in the upstream's commits: by rebase, else by merge, else not at all.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::in_the_way::{listed, work_in_the_way};
use super::modes::FileModes;
use super::remote::{self, RemoteBranch};
use super::shield::Shield;
use super::{Scm, submodules};
use crate::git::output::{self, FileEdit};
use crate::git::own_files::OwnFiles;
use crate::git::tree::{self, ensure_no_open_operation, hidden};
use crate::git::{CommitId, Git, provenance};
use crate::os::process::Control;

/// These override the settings with which git would stash, settle conflicts, or move files, submodules or other
/// branches by itself.
const PLAIN_SETTINGS: [&str; 7] = [
    "merge.directoryRenames=false",
    "submodule.recurse=false",
    "merge.autoStash=false",
    "rebase.autoStash=false",
    "rebase.autoSquash=false",
    "rebase.updateRefs=false",
    "rerere.enabled=false",
];

/// How a pull ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Pull {
    UpToDate,
    /// `how` reads like "rebased onto origin/main".
    Pulled {
        how: String,
    },
    /// Everything is as it was before the pull.
    Conflict {
        files: Vec<String>,
    },
    Skipped {
        why: String,
    },
    Failed {
        why: String,
    },
}

impl Scm<'_> {
    pub fn pull(&mut self) -> Pull {
        self.try_pull().unwrap_or_else(|error| Pull::Failed { why: format!("{error:#}") })
    }

    fn try_pull(&mut self) -> Result<Pull> {
        let git = &self.project.require_git()?;
        ensure_no_open_operation(self.project)?;
        let Some(branch) = git.current_branch() else { return skipped(remote::DETACHED) };
        let source =
            RemoteBranch::upstream_of(git, &branch).or_else(|| RemoteBranch::on_origin(git, &branch));
        let Some(source) = source else { return skipped(remote::NO_REMOTE) };
        let name = source.name();

        let fetch = remote::call(git, &["fetch", "--quiet", "--", &source.remote, &source.reference()]);
        match fetch.watched(self.watchdog) {
            Err(error) if error.to_string().to_lowercase().contains("couldn't find remote ref") => {
                return skipped(&format!("{name} does not exist yet"));
            }
            fetched => fetched?,
        };
        let theirs = &git.commit_id("FETCH_HEAD").with_context(|| format!("{name} names no commit"))?;
        let head = git.head();
        if head.as_ref().is_some_and(|head| git.is_ancestor(theirs, head)) {
            return Ok(Pull::UpToDate);
        }
        let base = head.as_ref().and_then(|head| git.merge_base(head, theirs));
        ensure!(head.is_none() || base.is_some(), "{name} shares no history with this branch");
        let incoming = git.diff_commits(base.as_ref(), Some(theirs))?;
        let tree = hidden::read_all(self.project, &OwnFiles::default())?;
        let uncommitted = tree.dirty.values().map(|file| file.path.clone()).collect();
        let in_the_way = work_in_the_way(git, &uncommitted, &incoming)?;
        ensure!(
            in_the_way.is_empty(),
            "{name} changes files that have uncommitted work here: {}; commit or move them",
            listed(&in_the_way)
        );
        self.prepare_submodules(git, &incoming)?;

        let ours = provenance::commits_between(git, Some(theirs), &head)?;
        let replayed = git.edits_of(ours.iter().map(|commit| &commit.id))?;
        let modes = FileModes::of(git.root(), incoming.iter().chain(&replayed).map(|edit| &edit.path));
        let outcome = match &head {
            Some(head) if !ours.is_empty() => {
                let may_rebase = may_rebase(git, theirs, &uncommitted, &replayed)?;
                let shield = Shield::raise(self.project, head, &tree)?;
                let outcome = self.combine(&shield, theirs, &name, may_rebase);
                shield.lower().and(outcome)
            }
            _ => self
                .attempt(&Shield::none(git), &["merge", "--quiet", "--ff-only", theirs])
                .map(|_| Pull::Pulled { how: format!("fast-forwarded to {name}") }),
        };
        modes.restore();
        // A pull that is stopped in its last hook has been made all the same.
        submodules::follow(git, &git.diff_commits(head.as_ref(), git.head().as_ref())?)?;
        outcome
    }

    fn combine(&mut self, shield: &Shield, theirs: &CommitId, name: &str, may_rebase: bool) -> Result<Pull> {
        if may_rebase
            && self.attempt(shield, &["rebase", "--quiet", theirs]).is_ok_and(|files| files.is_empty())
        {
            return Ok(Pull::Pulled { how: format!("rebased onto {name}") });
        }
        ensure!((self.watchdog)() == Control::Continue, "the pull was stopped");
        ensure_no_open_operation(self.project)?;
        let message = format!("Merge {name}");
        let merged = self.attempt(shield, &["merge", "--quiet", "--ff", "--commit", "-m", &message, theirs]);
        if merged.is_err() {
            // A merge that is stopped in its first hook has changed the files, yet is not marked as open.
            shield.call_without_hooks(&["reset", "--quiet", "--merge"]).run()?;
        }
        let files = merged?;
        Ok(if files.is_empty() {
            Pull::Pulled { how: format!("merged {name}") }
        } else {
            Pull::Conflict { files }
        })
    }

    /// Runs a rebase or merge, and aborts it unless it goes through. Returns the files in conflict.
    fn attempt(&mut self, shield: &Shield, args: &[&str]) -> Result<Vec<String>> {
        let call = shield.call_with_hooks(&Vec::from_iter(plain_options().chain(args.iter().copied())));
        let Err(failure) = call.env("GIT_EDITOR", ":").watched(self.watchdog) else { return Ok(Vec::new()) };
        let conflicts =
            shield.call_without_hooks(&["diff-files", "-z", "--name-only", "--diff-filter=U"]).bytes();
        if let Some(operation) = tree::open_operation(self.project) {
            shield.call_without_hooks(&["-c", "submodule.recurse=false", operation, "--abort"]).run()?;
        }
        let files = BTreeSet::from_iter(output::names(&conflicts?));
        if files.is_empty() { Err(failure) } else { Ok(Vec::from_iter(files)) }
    }
}

pub fn plain_options<'a>() -> impl Iterator<Item = &'a str> {
    PLAIN_SETTINGS.into_iter().flat_map(|setting| ["-c", setting])
}

fn skipped(why: &str) -> Result<Pull> {
    Ok(Pull::Skipped { why: why.to_owned() })
}

/// A rebase must not rewrite a published commit, nor replay one over anything that is not committed.
fn may_rebase(
    git: &Git,
    theirs: &CommitId,
    uncommitted: &BTreeSet<PathBuf>,
    replayed: &[FileEdit],
) -> Result<bool> {
    let ours = format!("{theirs}..HEAD");
    let all = git.call(["rev-list", "--count", &ours]).text()?;
    let unpublished = git.call(["rev-list", "--count", &ours, "--not", "--remotes"]).text()?;
    // A rebase first goes back to their commit, and so writes the files from before ours as well.
    let mut written = git.diff_commits(git.head().as_ref(), Some(theirs))?;
    written.extend_from_slice(replayed);
    Ok(all == unpublished && work_in_the_way(git, uncommitted, &written)?.is_empty())
}
