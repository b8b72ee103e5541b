//! What a gate may do besides reading: run the user's commands in the time that is left, and keep logs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use super::proof::SuiteRun;
use super::result::{AbnormalExit, CommandRun, Gate};
use crate::config::rules::Gates;
use crate::cost::money::Money;
use crate::git::project::Project;
use crate::git::scratch::Redirection;
use crate::git::{own_files, without_location};
use crate::os::command_log::CommandLog;
use crate::os::process::{Control, Exit, Job, JobEvent};
use crate::toolchain::excerpt::excerpt;
use crate::toolchain::fingerprint::fingerprint;
use crate::toolchain::results::Reporting;

/// The surroundings of a check, which its caller provides.
pub struct Effects<'a> {
    /// The folder for logs. With `None`, no log is kept.
    pub logs: Option<PathBuf>,
    /// A folder that lasts as long as the work, for test results by content and command.
    pub memory: Option<PathBuf>,
    /// The start of each log's name.
    pub log_prefix: String,
    /// How much of a failed command's output is kept.
    pub output_chars: usize,
    /// Variables that each command gets besides ralph's own.
    pub env: BTreeMap<String, String>,
    /// What points a command at the worktree that is being checked.
    pub redirection: Option<Redirection>,
    pub hook_limit: Option<&'a HookLimit>,
    /// When the caller's time limit is up.
    pub deadline: Option<Instant>,
    /// The watchdog is asked again and again whether a command may go on.
    pub watchdog: &'a mut dyn FnMut() -> Control,
    pub on_command: &'a dyn Fn(Gate, &str),
    /// This hears what the check has spent so far, so that the money is on record if the check is cut off.
    pub on_spend: &'a dyn Fn(Money),
}

/// The client kills a hook at its timeout and lets the agent stop in silence, so checks end before it.
pub struct HookLimit {
    pub started: Instant,
    pub timeout: Duration,
    /// The settings file that sets the timeout.
    pub file: String,
}

/// The watchdog ended a command, which therefore says nothing about the project.
#[derive(Debug)]
pub struct Stopped;

impl std::error::Error for Stopped {}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the check was stopped")
    }
}

/// One run of a test command, in the project or in a copy of it.
pub(super) struct SuiteCall<'a> {
    pub gate: Gate,
    /// The command as the user is shown it.
    pub shown: &'a str,
    pub line: &'a str,
    pub folder: &'a Path,
    /// The project's root, from which the log's path is shown.
    pub root: &'a Path,
    pub env: Vec<(String, String)>,
    pub log_name: &'a str,
}

struct EndedCommand {
    exit_code: Option<i32>,
    abnormal_exit: Option<AbnormalExit>,
    output: String,
    log_file: Option<PathBuf>,
}

impl<'a> Effects<'a> {
    /// No logs, and no time limit but each command's own.
    pub fn unlogged(
        output_chars: usize,
        watchdog: &'a mut dyn FnMut() -> Control,
        on_command: &'a dyn Fn(Gate, &str),
    ) -> Effects<'a> {
        Effects {
            logs: None,
            memory: None,
            log_prefix: String::new(),
            output_chars,
            env: BTreeMap::new(),
            redirection: None,
            hook_limit: None,
            deadline: None,
            watchdog,
            on_command,
            on_spend: &|_| {},
        }
    }

    /// The commands that follow are for this tree.
    pub fn enter(&mut self, project: &Project) {
        self.redirection = Redirection::of(project);
    }

    fn variables(&self) -> BTreeMap<String, String> {
        self.redirection.iter().flat_map(Redirection::env).chain(self.env.clone()).collect()
    }

    fn line(&self, line: &str) -> String {
        self.redirection.as_ref().map_or(line.to_owned(), |redirection| redirection.command(line))
    }

    /// Runs a shell line in `folder`. Returns how it ended, and what it printed.
    pub fn run_command(
        &mut self,
        gate: Gate,
        line: &str,
        folder: &Path,
        timeout: Duration,
        log_name: &str,
    ) -> Result<(CommandRun, String), Stopped> {
        (self.on_command)(gate, line);
        let ended = self.execute(&self.line(line), folder, &self.variables(), timeout, log_name)?;
        Ok((self.command_run(line, &ended, &ended.output, folder), ended.output))
    }

    /// Runs a test command so that its runners name each test. There are no results if it did not end by itself.
    pub(super) fn run_suite(
        &mut self,
        call: &SuiteCall,
        gates: &Gates,
    ) -> Result<(CommandRun, Option<SuiteRun>), Stopped> {
        (self.on_command)(call.gate, call.shown);
        let mut env = self.variables();
        env.extend(call.env.iter().cloned());
        let reporting = Reporting::prepare(&self.line(call.line), call.folder, &std::env::temp_dir(), &env);
        env.extend(reporting.env.clone());
        let ended = self.execute(&reporting.line, call.folder, &env, gates.timeout, call.log_name)?;
        let readable = reporting.readable(&ended.output);
        let command = self.command_run(call.shown, &ended, &readable, call.root);
        if ended.exit_code.is_none() {
            return Ok((command, None));
        }
        let results = reporting.collect(&ended.output, ended.exit_code, gates.test_report.as_deref());
        let run = SuiteRun::new(&command, &readable, results);
        Ok((command, Some(run)))
    }

    pub(super) fn has_time_left(&self) -> bool {
        !self.time_allowed(Duration::MAX).0.is_zero()
    }

    fn execute(
        &mut self,
        line: &str,
        folder: &Path,
        env: &BTreeMap<String, String>,
        timeout: Duration,
        log_name: &str,
    ) -> Result<EndedCommand, Stopped> {
        let (time_allowed, when_time_is_up) = self.time_allowed(timeout);
        // Test runners take CI as the sign to run once and not to watch.
        let job = Job::shell(line, folder, time_allowed).merge_output().env("CI", "true");
        let job = env.iter().fold(job, |job, (name, value)| job.env(name, value));
        let mut log = self.log(log_name);
        let exit = without_location(job).watch(|activity| match activity {
            JobEvent::Stdout(bytes) | JobEvent::Stderr(bytes) => {
                log.write(bytes);
                Control::Continue
            }
            JobEvent::Tick => (self.watchdog)(),
        });
        let (exit_code, abnormal_exit) = match exit {
            Ok(Exit::Stopped) => return Err(Stopped),
            // The signal that ends ralph may have reached the command first.
            _ if (self.watchdog)() != Control::Continue => return Err(Stopped),
            Ok(Exit::Code(code)) => (Some(code), None),
            Ok(Exit::Killed) => (None, Some(AbnormalExit::Killed)),
            Ok(Exit::TimedOut) => (None, Some(when_time_is_up)),
            Err(error) => (None, Some(AbnormalExit::NotStarted(error.to_string()))),
        };
        let (output, log_file) = log.finish();
        Ok(EndedCommand { exit_code, abnormal_exit, output, log_file })
    }

    fn command_run(&self, line: &str, ended: &EndedCommand, output: &str, root: &Path) -> CommandRun {
        let failing_output = if ended.exit_code == Some(0) { "" } else { output };
        CommandRun {
            command: line.to_owned(),
            exit_code: ended.exit_code,
            output: excerpt(failing_output, self.output_chars),
            // How far a command got before its deadline differs from one time to the next.
            fingerprint: fingerprint(if ended.abnormal_exit.is_some() { "" } else { failing_output }),
            abnormal_exit: ended.abnormal_exit.clone(),
            log: ended.log_file.as_ref().map(|file| shown_from(root, file)),
            hint: None,
            fail_action: Default::default(),
        }
    }

    pub(super) fn log(&self, name: &str) -> CommandLog {
        match &self.logs {
            Some(logs) => CommandLog::create(logs, &format!("{}{name}", self.log_prefix)),
            None => CommandLog::default(),
        }
    }

    /// Leaves a text among the logs, and returns its path as seen from `root`.
    pub(super) fn keep(&self, name: &str, text: &str, root: &Path) -> Option<String> {
        let logs = self.logs.as_ref()?;
        let file = logs.join(name);
        fs::create_dir_all(logs).and_then(|()| fs::write(&file, text)).ok()?;
        Some(shown_from(root, &file))
    }

    /// How long a command may take, and which limit it meets if it takes longer.
    pub(super) fn time_allowed(&self, timeout: Duration) -> (Duration, AbnormalExit) {
        if let Some(hook) = self.hook_limit.filter(|hook| hook.time_left() < timeout) {
            return (
                hook.time_left(),
                AbnormalExit::HookTimeout { timeout: hook.timeout, file: hook.file.clone() },
            );
        }
        match self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            Some(left) if left < timeout => (left, AbnormalExit::OutOfTime),
            _ => (timeout, AbnormalExit::TimedOut(timeout)),
        }
    }
}

impl HookLimit {
    /// What is left once enough is set aside to end the command, ask git and answer.
    pub fn time_left(&self) -> Duration {
        let margin = (self.timeout / 10).clamp(Duration::from_millis(1500), Duration::from_secs(10));
        (self.timeout - margin.min(self.timeout / 2)).saturating_sub(self.started.elapsed())
    }
}

fn shown_from(root: &Path, file: &Path) -> String {
    own_files::within(root, file).unwrap_or_else(|| file.display().to_string())
}
