//! Runs one git command, with a deadline and with nobody at the keyboard.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, Result, bail};

use super::{Git, without_location};
use crate::os::process::{Control, Exit, Job, JobEvent, Output, StartedJob};
use crate::text;

const DEADLINE: Duration = Duration::from_secs(300);

/// These make git, ssh and credential helpers fail where they would ask a person.
const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("GCM_INTERACTIVE", "never"),
];

/// Makes any git that `job` runs fail where it would ask a person.
pub fn without_prompts(job: Job) -> Job {
    NO_PROMPTS.iter().fold(job, |job, (name, value)| job.env(name, value))
}

/// Keeps the user's git settings from `job` and its children. They read `home/.gitconfig` alone.
pub fn with_home(mut job: Job, home: &Path) -> Job {
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_") {
            job = job.env_remove(name);
        }
    }
    for name in ["HOME", "USERPROFILE", "XDG_CONFIG_HOME"] {
        job = job.env(name, home);
    }
    job.env("GIT_CONFIG_NOSYSTEM", "1")
}

/// One git command, not yet run. Any exit code but 0 is an error that carries git's own words.
pub struct GitCall {
    job: Job,
    /// How errors name the command, such as `git commit`.
    name: String,
}

/// A git command that runs until `bytes` has waited for it.
#[must_use]
pub struct StartedCall {
    job: io::Result<StartedJob>,
    name: String,
}

impl Git {
    /// A local command that runs none of the user's hooks.
    pub(super) fn call(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> GitCall {
        let call = self.call_with_hooks(args);
        GitCall { job: call.job.quick(), ..call }
    }

    /// A command that may run hooks, sign or reach a remote. It cannot ask for a password.
    pub(super) fn call_with_hooks(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> GitCall {
        let args: Vec<_> = args.into_iter().map(|arg| arg.as_ref().to_owned()).collect();
        let mut words = args.iter().map(|arg| arg.to_string_lossy());
        let subcommand = words.find(|word| word != "-c" && !word.contains('='));
        let name = format!("git {}", subcommand.unwrap_or_default());
        let job = Job::new("git", &self.root, DEADLINE).args(["--no-optional-locks"]).args(args);
        let mut job = without_location(job);
        if let Some(home) = &self.home {
            job = with_home(job, home);
        }
        GitCall { job: without_prompts(job), name }
    }
}

impl GitCall {
    /// Adds an argument at the end, such as a path that may not be UTF-8.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        GitCall { job: self.job.args([arg]), ..self }
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        GitCall { job: self.job.env(name, value), ..self }
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        GitCall { job: self.job.input(bytes), ..self }
    }

    /// Gives these paths to a command that has `-z --stdin`.
    pub fn input_paths(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut list = Vec::new();
        for path in paths {
            list.extend(path.as_ref().as_os_str().as_encoded_bytes());
            list.push(0);
        }
        self.input(list)
    }

    /// Runs the command for its effect.
    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// Runs the command and returns its stdout.
    pub fn bytes(self) -> Result<Vec<u8>> {
        self.start().bytes()
    }

    pub fn start(self) -> StartedCall {
        StartedCall { job: self.job.start(), name: self.name }
    }

    /// Runs the command and returns its stdout without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(trimmed(&self.bytes()?))
    }

    /// Like `text`, for a command that may be slow: the watchdog can end it.
    pub fn watched(self, watchdog: &mut dyn FnMut() -> Control) -> Result<String> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let exit = self.job.watch(|activity| {
            match activity {
                JobEvent::Stdout(bytes) => stdout.extend_from_slice(bytes),
                JobEvent::Stderr(bytes) => stderr.extend_from_slice(bytes),
                JobEvent::Tick => return watchdog(),
            }
            Control::Continue
        });
        let output = exit.map(|exit| Output { exit, stdout, stderr });
        Ok(trimmed(&stdout_of(&self.name, output)?))
    }
}

impl StartedCall {
    pub fn bytes(self) -> Result<Vec<u8>> {
        stdout_of(&self.name, self.job.and_then(StartedJob::capture))
    }
}

fn trimmed(stdout: &[u8]) -> String {
    String::from_utf8_lossy(stdout).trim_end().to_owned()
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
