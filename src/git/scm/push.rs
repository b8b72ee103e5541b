//! Publishes the current branch under its own name.

use anyhow::{Result, ensure};

use super::Scm;
use super::remote::{self, RemoteBranch};
use crate::git::output;
use crate::git::tree::ensure_no_open_operation;
use crate::text;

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

    /// Fails if a push would publish a file that the user had kept out of git.
    pub fn ensure_nothing_of_the_users_is_pushed(&self) -> Result<()> {
        let Some(git) = self.project.git() else { return Ok(()) };
        let files = self.ownership.unpushed_private_files(&git, self.start)?;
        ensure!(
            files.is_empty(),
            "nothing was pushed, since the run committed files of yours that were untracked or ignored: {}; \
             take them out of the commits, or push by hand if they may be published",
            text::one_line(&files.join(", "), 300)
        );
        Ok(())
    }

    fn try_push(&mut self) -> Result<Push> {
        let git = self.project.require_git()?;
        ensure_no_open_operation(self.project)?;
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

        self.ensure_nothing_of_the_users_is_pushed()?;

        // The target never takes the upstream's name, since a branch made from origin/main has main as its upstream.
        let target = RemoteBranch { remote, branch };
        let mut args = vec!["push", "--porcelain"];
        if upstream.is_none_or(|upstream| upstream.remote == target.remote && upstream != target) {
            args.push("--set-upstream");
        }
        if remote::is_on_this_machine(&git, &target.remote) {
            // The receiving git is then ralph's child as well, and gets none of the sender's settings.
            args.push("--receive-pack=git -c receive.autogc=false receive-pack");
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
