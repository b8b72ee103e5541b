//! Brings in the upstream's commits: by rebase, else by merge, else not at all.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::objects::Objects;
use super::remote::{self, RemoteBranch};
use super::{Scm, current_branch, records};
use crate::git::Git;
use crate::git::own_files::OwnFiles;
use crate::git::tree::{self, Tree, path_of};
use crate::os::process::Control;
use crate::text;

/// Overrides the settings with which git would stash, settle conflicts or move other branches by itself.
const PLAINLY: [&str; 5] = [
    "merge.autoStash=false",
    "rebase.autoStash=false",
    "rebase.autoSquash=false",
    "rebase.updateRefs=false",
    "rerere.enabled=false",
];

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
        let skipped = |why: &str| Ok(Pull::Skipped { why: why.to_owned() });
        let git = &self.git()?;
        self.ensure_no_open_operation()?;
        let Some(branch) = current_branch(git) else { return skipped(remote::DETACHED) };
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
        let head = git.commit_id("HEAD");
        if head.as_ref().is_some_and(|head| git.is_ancestor(theirs, head)) {
            return Ok(Pull::UpToDate);
        }
        self.ensure_nothing_in_the_way(git, head.as_deref(), theirs, &name)?;
        let Some(head) = head.filter(|head| !git.is_ancestor(head, theirs)) else {
            self.attempt(git, &["merge", "--quiet", "--ff-only", theirs])?;
            return Ok(Pull::Pulled { how: format!("fast-forwarded to {name}") });
        };

        let may_rebase = self.may_rebase(git, theirs)?;
        let set_aside = SetAside::take(git, head.to_string())?;
        let outcome = self.combine(git, theirs, &name, may_rebase);
        set_aside.map_or(Ok(()), |files| files.put_back(git)).and(outcome)
    }

    fn combine(&mut self, git: &Git, theirs: &str, name: &str, may_rebase: bool) -> Result<Pull> {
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
        let conflicts = git.call(["diff-files", "-z", "--name-only", "--diff-filter=U"]).bytes();
        if let Some(operation) = tree::open_operation(self.project) {
            without_hooks(git, &[operation, "--abort"])?;
        }
        let files: BTreeSet<String> =
            records(&conflicts?).map(|file| String::from_utf8_lossy(file).into_owned()).collect();
        if files.is_empty() { Err(failure) } else { Ok(Vec::from_iter(files)) }
    }

    /// Fails if their commits change a file with uncommitted content. git would overwrite an ignored one.
    fn ensure_nothing_in_the_way(
        &self,
        git: &Git,
        head: Option<&str>,
        theirs: &str,
        name: &str,
    ) -> Result<()> {
        let objects = Objects::of(self.project)?;
        let base = head.map(|head| git.call(["merge-base", head, theirs]).text()).transpose();
        let base = base.ok().with_context(|| format!("{name} shares no history with this branch"))?;
        let incoming = objects.diff(&objects.tree_of(base.as_deref())?, theirs)?;
        let mut at_risk = self.untracked_among(git, incoming.iter().map(|edit| edit.path.clone()))?;
        at_risk.extend(
            Tree::read(self.project, &OwnFiles::default())?.dirty.into_values().map(|file| file.path),
        );
        let in_the_way = incoming.iter().filter(|edit| at_risk.contains(&edit.path));
        let files: Vec<_> = in_the_way.map(|edit| edit.path.to_string_lossy()).collect();
        ensure!(
            files.is_empty(),
            "{name} changes files that have uncommitted work here: {}; commit or move them",
            text::one_line(&files.join(", "), 400)
        );
        Ok(())
    }

    /// A rebase must not rewrite a published commit, nor replay one over a file that git no longer tracks.
    fn may_rebase(&self, git: &Git, theirs: &str) -> Result<bool> {
        let ours = format!("{theirs}..HEAD");
        let count = |limit: &[&str]| git.call(["rev-list", "--count", &ours].iter().chain(limit)).text();
        let log =
            ["log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", &ours, "--"];
        let touched = git.call(log).bytes()?;
        Ok(count(&[])? == count(&["--not", "--remotes"])?
            && self.untracked_among(git, records(&touched).map(path_of))?.is_empty())
    }

    /// Those of `paths` that are files on disk and not in the index, ignored or not.
    fn untracked_among(&self, git: &Git, paths: impl Iterator<Item = PathBuf>) -> Result<BTreeSet<PathBuf>> {
        let tracked: BTreeSet<PathBuf> =
            records(&git.call(["ls-files", "-z"]).bytes()?).map(path_of).collect();
        let is_file =
            |path: &PathBuf| self.project.root.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir());
        Ok(paths.filter(|path| !tracked.contains(path) && is_file(path)).collect())
    }
}

/// Uncommitted changes to tracked files, taken out of the working tree. They wait under a ref of their
/// own, since every worktree shares the one stash list.
struct SetAside {
    head: String,
    reference: String,
}

impl SetAside {
    fn take(git: &Git, head: String) -> Result<Option<SetAside>> {
        // `git stash create` fails on an index whose file times are stale.
        without_hooks(git, &["update-index", "-q", "--refresh"])?;
        let stash = git.call(["stash", "create"]).text()?;
        if stash.is_empty() {
            return Ok(None);
        }
        let files = SetAside { head, reference: format!("refs/ralph/set-aside/{stash}") };
        git.call(["update-ref", &files.reference, &stash]).bytes()?;
        files.reset(git).map(|()| Some(files))
    }

    /// If they no longer apply, the pull is undone.
    fn put_back(self, git: &Git) -> Result<()> {
        let apply = || without_hooks(git, &["stash", "apply", "--quiet", "--index", &self.reference]);
        let applied = apply();
        if applied.is_err() {
            self.reset(git).and_then(|()| apply()).with_context(|| {
                format!("get your uncommitted work back with `git stash apply --index {}`", self.reference)
            })?;
        }
        git.call(["update-ref", "-d", &self.reference]).bytes()?;
        applied.context("uncommitted work is in the way; commit it")
    }

    fn reset(&self, git: &Git) -> Result<()> {
        without_hooks(git, &["reset", "--quiet", "--hard", "--no-recurse-submodules", &self.head])
    }
}

/// For a step that must finish even though the run is being stopped.
fn without_hooks(git: &Git, args: &[&str]) -> Result<()> {
    git.call(["-c", "core.hooksPath=/dev/null"].iter().chain(args)).bytes().map(drop)
}
