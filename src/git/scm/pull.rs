//! Brings in the upstream's commits: by rebase, else by merge, else not at all.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Scm;
use super::remote::{self, RemoteBranch};
use crate::git::own_files::OwnFiles;
use crate::git::tree::{self, Tree};
use crate::git::{CommitId, Git};
use crate::os::process::Control;
use crate::text;

/// These override the settings with which git would stash, settle conflicts or move other branches by itself.
const PLAINLY: [&str; 5] = [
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
        self.ensure_no_open_operation()?;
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
        self.ensure_nothing_in_the_way(git, head.as_ref(), theirs, &name)?;
        let Some(head) = head.filter(|head| !git.is_ancestor(head, theirs)) else {
            self.attempt(git, &["merge", "--quiet", "--ff-only", theirs])?;
            return Ok(Pull::Pulled { how: format!("fast-forwarded to {name}") });
        };

        let may_rebase = may_rebase(git, theirs)?;
        let set_aside = SetAside::take(git, head)?;
        let outcome = self.combine(git, theirs, &name, may_rebase);
        if let Some(files) = set_aside {
            files.put_back(git)?;
        }
        outcome
    }

    fn combine(&mut self, git: &Git, theirs: &CommitId, name: &str, may_rebase: bool) -> Result<Pull> {
        if may_rebase && self.attempt(git, &["rebase", "--quiet", theirs]).is_ok_and(|files| files.is_empty())
        {
            return Ok(Pull::Pulled { how: format!("rebased onto {name}") });
        }
        ensure!((self.watchdog)() == Control::Continue, "the pull was stopped");
        self.ensure_no_open_operation()?;
        let message = format!("Merge {name}");
        let merged = self.attempt(git, &["merge", "--quiet", "--ff", "--commit", "-m", &message, theirs]);
        if merged.is_err() {
            // A merge that is stopped in its first hook has changed the files, yet is not marked as open.
            without_hooks(git, &["reset", "--quiet", "--merge"])?;
        }
        let files = merged?;
        Ok(if files.is_empty() {
            Pull::Pulled { how: format!("merged {name}") }
        } else {
            Pull::Conflict { files }
        })
    }

    /// Runs a rebase or merge, and aborts it unless it goes through. Returns the files in conflict.
    fn attempt(&mut self, git: &Git, args: &[&str]) -> Result<Vec<String>> {
        let settings = PLAINLY.iter().flat_map(|setting| ["-c", setting]);
        let call = git.call_with_hooks(settings.chain(args.iter().copied())).env("GIT_EDITOR", ":");
        let Err(failure) = call.watched(self.watchdog) else { return Ok(Vec::new()) };
        let conflicts = git.conflicted_paths();
        if let Some(operation) = tree::open_operation(self.project) {
            without_hooks(git, &[operation, "--abort"])?;
        }
        let files = conflicts?;
        if files.is_empty() { Err(failure) } else { Ok(Vec::from_iter(files)) }
    }

    /// Fails if their commits change a file with uncommitted content. git would overwrite an ignored one.
    fn ensure_nothing_in_the_way(
        &self,
        git: &Git,
        head: Option<&CommitId>,
        theirs: &CommitId,
        name: &str,
    ) -> Result<()> {
        let base = head.and_then(|head| git.merge_base(head, theirs));
        ensure!(head.is_none() || base.is_some(), "{name} shares no history with this branch");
        let incoming = git.diff_commits(base.as_ref(), Some(theirs))?;
        let mut at_risk = untracked_among(git, incoming.iter().map(|edit| &edit.path))?;
        let tree = Tree::read(self.project, &OwnFiles::default())?;
        at_risk.extend(tree.dirty.into_values().map(|file| file.path));
        let in_the_way = incoming.iter().filter(|edit| at_risk.contains(&edit.path));
        let files: Vec<_> = in_the_way.map(|edit| edit.path.to_string_lossy()).collect();
        ensure!(
            files.is_empty(),
            "{name} changes files that have uncommitted work here: {}; commit or move them",
            text::one_line(&files.join(", "), 400)
        );
        Ok(())
    }
}

fn skipped(why: &str) -> Result<Pull> {
    Ok(Pull::Skipped { why: why.to_owned() })
}

/// A rebase must not rewrite a published commit, nor replay one over a file that git no longer tracks.
fn may_rebase(git: &Git, theirs: &CommitId) -> Result<bool> {
    let ours = format!("{theirs}..HEAD");
    let all = git.call(["rev-list", "--count", &ours]).text()?;
    let unpublished = git.call(["rev-list", "--count", &ours, "--not", "--remotes"]).text()?;
    if all != unpublished {
        return Ok(false);
    }
    let touched = git.exact_paths_committed_since(Some(theirs))?;
    Ok(untracked_among(git, touched.iter())?.is_empty())
}

/// Those of `paths` that are files on disk and not in the index, ignored or not.
fn untracked_among<'a>(git: &Git, paths: impl Iterator<Item = &'a PathBuf>) -> Result<BTreeSet<PathBuf>> {
    let tracked = git.list_files(&[])?;
    let mut untracked: BTreeSet<PathBuf> = paths.filter(|path| !tracked.contains(*path)).cloned().collect();
    untracked.retain(|path| git.root().join(path).symlink_metadata().is_ok_and(|file| !file.is_dir()));
    Ok(untracked)
}

/// Uncommitted changes to tracked files, taken out of the working tree. They wait under a ref of their
/// own, since every worktree shares the one stash list.
struct SetAside {
    head: CommitId,
    reference: String,
}

impl SetAside {
    fn take(git: &Git, head: CommitId) -> Result<Option<SetAside>> {
        // `git stash create` fails on an index whose file times are stale.
        without_hooks(git, &["update-index", "-q", "--refresh"])?;
        let stash = git.call(["stash", "create"]).text()?;
        if stash.is_empty() {
            return Ok(None);
        }
        let files = SetAside { head, reference: format!("refs/ralph/set-aside/{stash}") };
        git.set_ref(&files.reference, &CommitId::new(stash))?;
        files.reset(git)?;
        Ok(Some(files))
    }

    /// Puts the changes back. If they no longer apply, the pull is undone.
    fn put_back(self, git: &Git) -> Result<()> {
        let applied = self.apply(git);
        if applied.is_err() {
            self.reset(git).and_then(|()| self.apply(git)).with_context(|| {
                format!("get your uncommitted work back with `git stash apply --index {}`", self.reference)
            })?;
        }
        git.call(["update-ref", "-d", &self.reference]).run()?;
        applied.context("uncommitted work is in the way; commit it")
    }

    fn apply(&self, git: &Git) -> Result<()> {
        without_hooks(git, &["stash", "apply", "--quiet", "--index", &self.reference])
    }

    fn reset(&self, git: &Git) -> Result<()> {
        without_hooks(git, &["reset", "--quiet", "--hard", "--no-recurse-submodules", &self.head])
    }
}

/// Runs a step that must finish even though the run is being stopped.
fn without_hooks(git: &Git, args: &[&str]) -> Result<()> {
    git.call(["-c", "core.hooksPath=/dev/null"].iter().chain(args)).run()
}
