//! Runs the `git` program, so that the user's own configuration applies.

pub mod blobs;
pub mod branch_point;
pub mod export;
pub mod gitignore;
pub mod history;
pub mod output;
pub mod own_files;
pub mod project;
pub mod pulled;
pub mod scm;
pub mod tree;

mod ids;
mod setup;

pub use self::ids::{CommitId, ContentId};
pub use self::setup::with_home;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::os::process::{Activity, Control, Exit, Job, Output};
use crate::text;

const DEADLINE: Duration = Duration::from_secs(300);

/// Set inside git's own hooks, and would point every command at another repository.
pub const LOCATION_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// Makes git, ssh and credential helpers fail where they would ask a person.
pub const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("GCM_INTERACTIVE", "never"),
];

/// Lets `job` find its repository from its folder, even when ralph runs inside one of git's hooks.
pub fn without_location(job: Job) -> Job {
    LOCATION_VARIABLES.iter().fold(job, Job::env_remove)
}

/// Makes any git that `job` runs fail where it would ask a person.
pub fn without_prompts(job: Job) -> Job {
    NO_PROMPTS.iter().fold(job, |job, (name, value)| job.env(name, value))
}

#[derive(Clone)]
pub struct Git {
    root: PathBuf,
    /// The folder that stands in for the user's home, if the user's settings must not apply.
    home: Option<PathBuf>,
}

/// One git command, not yet run.
pub struct Call {
    job: Job,
    name: String,
}

impl Git {
    pub fn at(root: &Path) -> Self {
        Git { root: root.to_owned(), home: None }
    }

    /// A git that reads `home/.gitconfig` and none of the user's settings.
    pub fn isolated(root: &Path, home: &Path) -> Self {
        Git { root: root.to_owned(), home: Some(home.to_owned()) }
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
        let mut words = args.iter().map(|arg| arg.to_string_lossy());
        let name =
            format!("git {}", words.find(|word| word != "-c" && !word.contains('=')).unwrap_or_default());
        let mut job = Job::new("git", &self.root, DEADLINE).args(["--no-optional-locks"]).args(args);
        if let Some(home) = &self.home {
            job = with_home(job, home);
        }
        Call { job: without_prompts(without_location(job)), name }
    }

    /// The commit that `revision` names, if there is one.
    pub fn commit_id(&self, revision: &str) -> Option<CommitId> {
        self.call(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .text()
            .ok()
            .map(CommitId::new)
    }

    /// The value of a setting, unless it is unset or empty.
    pub fn config(&self, key: &str) -> Option<String> {
        self.call(["config", "--get", key]).text().ok().filter(|value| !value.is_empty())
    }

    pub fn tracks(&self, file: &Path) -> bool {
        let args = ["--literal-pathspecs", "ls-files", "--"].map(Path::new).into_iter().chain([file]);
        self.call(args).bytes().is_ok_and(|listed| !listed.is_empty())
    }

    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> bool {
        self.call(["merge-base", "--is-ancestor", ancestor, of]).bytes().is_ok()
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
        stdout_of(&self.name, self.job.capture())
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// Like `text`, for a command that may be slow: the watchdog can end it.
    pub fn watched(self, watchdog: &mut dyn FnMut() -> Control) -> Result<String> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let exit = self.job.watch(|activity| {
            match activity {
                Activity::Stdout(bytes) => stdout.extend_from_slice(bytes),
                Activity::Stderr(bytes) => stderr.extend_from_slice(bytes),
                Activity::Tick => return watchdog(),
            }
            Control::Continue
        });
        let stdout = stdout_of(&self.name, exit.map(|exit| Output { exit, stdout, stderr }))?;
        Ok(String::from_utf8_lossy(&stdout).trim_end().to_owned())
    }

    /// Its stdout without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end().to_owned())
    }
}

fn stdout_of(name: &str, output: io::Result<Output>) -> Result<Vec<u8>> {
    let output = output.context("cannot run git; install it and put it on PATH")?;
    match output.exit {
        Exit::Code(0) => Ok(output.stdout),
        Exit::TimedOut => bail!("`{name}` did not finish in {}", text::duration(DEADLINE)),
        Exit::Stopped => bail!("`{name}` was stopped"),
        _ => {
            let words = [output.stderr, output.stdout].join(&b'\n');
            bail!("`{name}` failed: {}", text::one_line(&String::from_utf8_lossy(&words), 600))
        }
    }
}
