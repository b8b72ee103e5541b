//! Runs one of the user's commands, and keeps its log.

use std::time::Duration;

use chrono::Utc;

use super::{HookLimit, Prober, Stopped};
use crate::gates::result::{AbnormalExit, CommandRun, Gate};
use crate::git::{LOCATION_VARIABLES, own_files};
use crate::os::command_log::CommandLog;
use crate::os::process::{Activity, Control, Exit, Job};
use crate::toolchain::excerpt::excerpt;
use crate::toolchain::fingerprint::fingerprint;

/// How long a loop's checks may go on past its time limit, so that a last-minute claim can still pass.
const OVERTIME: Duration = Duration::from_secs(5);

impl Prober<'_> {
    /// Also returns what it printed.
    pub(super) fn run_command(
        &mut self,
        gate: Gate,
        line: &str,
        log_name: &str,
    ) -> Result<(CommandRun, String), Stopped> {
        (self.on_command)(gate, line);
        let timeout = self.run.rules.gates.timeout;
        let hook_limit = self.hook_limit.filter(|limit| limit.time_left() < timeout);
        let max_time = self.run.rules.limits.max_time.filter(|_| self.run.owner.is_loop);
        let time_left = max_time
            .map(|limit| limit.saturating_add(OVERTIME).saturating_sub(self.run.elapsed_at(Utc::now())))
            .filter(|left| *left < timeout);
        let folder = self.work_tree().root;
        // Test runners take CI as the sign to run once and not to watch.
        let job =
            Job::shell(line, &folder, hook_limit.map(HookLimit::time_left).or(time_left).unwrap_or(timeout))
                .env("CI", "true");

        let mut log = CommandLog::create(&self.logs, &format!("{:03}-{log_name}", self.run.ledger.iteration));
        let exit = LOCATION_VARIABLES.iter().fold(job, Job::env_remove).watch(|activity| match activity {
            Activity::Stdout(bytes) | Activity::Stderr(bytes) => {
                log.write(bytes);
                Control::Continue
            }
            Activity::Tick => (self.watchdog)(),
        });
        let (exit_code, trouble) = match (exit, hook_limit) {
            (Ok(Exit::Stopped), _) => return Err(Stopped),
            // The signal that ends ralph may have reached the command first.
            _ if (self.watchdog)() != Control::Continue => return Err(Stopped),
            (Ok(Exit::Code(code)), _) => (Some(code), None),
            (Ok(Exit::Killed), _) => (None, Some(AbnormalExit::Killed)),
            (Ok(Exit::TimedOut), None) if time_left.is_some() => (None, Some(AbnormalExit::OutOfTime)),
            (Ok(Exit::TimedOut), None) => (None, Some(AbnormalExit::TimedOut(timeout))),
            (Ok(Exit::TimedOut), Some(limit)) => {
                (None, Some(AbnormalExit::HookTimeout { timeout: limit.timeout, file: limit.file.clone() }))
            }
            (Err(error), _) => (None, Some(AbnormalExit::NotStarted(error.to_string()))),
        };
        let (output, path) = log.finish();
        let failing_output = if exit_code == Some(0) { "" } else { &output };
        let run = CommandRun {
            command: line.to_owned(),
            exit_code,
            output: excerpt(failing_output, self.output_chars),
            // How far a command got before its deadline differs from one time to the next.
            fingerprint: fingerprint(if trouble.is_some() { "" } else { failing_output }),
            trouble,
            log: path
                .map(|path| own_files::within(&folder, &path).unwrap_or_else(|| path.display().to_string())),
            hint: None,
            fail_action: Default::default(),
        };
        Ok((run, output))
    }
}
