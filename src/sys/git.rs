//! Runs the `git` program, so that the user's own configuration applies.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::process::{Exit, Job};
use crate::policy::text;

const DEADLINE: Duration = Duration::from_secs(300);

/// Set inside git's own hooks, and would point every command at another repository.
pub const LOCATION_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

#[derive(Clone)]
pub struct Git {
    root: PathBuf,
}

/// One git command, not yet run.
pub struct Call {
    job: Job,
    name: String,
}

impl Git {
    pub fn at(root: &Path) -> Self {
        Git { root: root.to_owned() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A local command that runs none of the user's hooks.
    pub fn call(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        let call = self.call_with_hooks(args);
        Call { job: call.job.quick(), ..call }
    }

    /// A command that may run hooks, sign or reach a remote. It cannot ask for a password.
    pub fn call_with_hooks(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        let args: Vec<_> = args.into_iter().map(|arg| arg.as_ref().to_owned()).collect();
        let name = format!("git {}", args.first().map(|arg| arg.to_string_lossy()).unwrap_or_default());
        let job = Job::new("git", &self.root, DEADLINE)
            .args(["--no-optional-locks"])
            .args(args)
            .env("GIT_TERMINAL_PROMPT", "0");
        Call { job: LOCATION_VARIABLES.iter().fold(job, Job::env_remove), name }
    }

    /// The commit that `revision` names, if there is one.
    pub fn commit_id(&self, revision: &str) -> Option<String> {
        self.call(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .text()
            .ok()
    }
}

impl Call {
    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Call { job: self.job.env(name, value), ..self }
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Call { job: self.job.input(bytes), ..self }
    }

    /// Its stdout. Any exit code but 0 is an error that carries git's own words.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let output = self.job.capture().context("cannot run git; install it and put it on PATH")?;
        match output.exit {
            Exit::Code(0) => Ok(output.stdout),
            Exit::TimedOut => bail!("`{}` did not finish in {}", self.name, text::duration(DEADLINE)),
            _ => {
                let words = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
                bail!("`{}` failed: {}", self.name, text::one_line(&String::from_utf8_lossy(words), 600))
            }
        }
    }

    /// Its stdout without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end().to_owned())
    }
}
