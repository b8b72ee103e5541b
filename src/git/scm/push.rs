//! Publishes the current branch under its own name.

use anyhow::Result;

use super::Scm;
use super::remote::{self, RemoteBranch};
use crate::git::output;

/// How a push ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Push {
    Pushed { to: String },
    UpToDate,
    Skipped { why: String },
    Failed { why: String },
}

impl Scm<'_> {
    pub fn push(&mut self) -> Push {
        self.try_push().unwrap_or_else(|error| Push::Failed { why: format!("{error:#}") })
    }

    fn try_push(&mut self) -> Result<Push> {
        let git = self.project.require_git()?;
        self.ensure_no_open_operation()?;
        let Some(branch) = git.current_branch() else { return skipped(remote::DETACHED) };
        if git.head().is_none() {
            return skipped("there are no commits yet");
        }
        let upstream = RemoteBranch::upstream_of(&git, &branch);
        let remote = git
            .config(&format!("branch.{branch}.pushRemote"))
            .or_else(|| git.config("remote.pushDefault"))
            .or_else(|| Some(upstream.as_ref()?.remote.clone()))
            .or_else(|| Some(RemoteBranch::on_origin(&git, &branch)?.remote));
        let Some(remote) = remote else { return skipped(remote::NO_REMOTE) };

        // The target never takes the upstream's name, since a branch made from origin/main has main as its upstream.
        let target = RemoteBranch { remote, branch };
        let mut args = vec!["push", "--porcelain"];
        if upstream.is_none_or(|upstream| upstream.remote == target.remote && upstream != target) {
            args.push("--set-upstream");
        }
        let refspec = format!("{0}:{0}", target.reference());
        args.extend(["--", &target.remote, &refspec]);
        let report = remote::call(&git, &args).watched(self.watchdog)?;
        if output::is_pushed_already(&report, &refspec) {
            return Ok(Push::UpToDate);
        }
        Ok(Push::Pushed { to: target.name() })
    }
}

fn skipped(why: &str) -> Result<Push> {
    Ok(Push::Skipped { why: why.to_owned() })
}
