//! Tells `notify.command` that a run has ended.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::Utc;

use super::Supervisor;
use crate::engine::event::{Event, Record};
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::git::without_location;
use crate::os::process::{Control, Exit, Job, JobEvent};
use crate::text;

const DEADLINE: Duration = Duration::from_secs(30);
/// Checks that used up the hook's time still leave this much of the margin that they keep.
const SHORTEST_DEADLINE: Duration = Duration::from_millis(500);
const STDERR_KEPT: usize = 4_000;

impl Supervisor {
    /// Call it once the ending is stored and the lock released: the command may itself run ralph.
    pub(super) fn notify(&self, run: &Run) {
        let goes_on = self.more_phases_follow && run.ledger.status == Status::Complete;
        let Some(line) = run.rules.notify_command.as_deref().filter(|_| !goes_on) else { return };
        if let Err(error) = self.send_report(line, run) {
            let warning = format!("notify.command {error:#}");
            // Whoever waited in vain for the message finds why in the report, if it can be written.
            let _ = self.store.record(&run.id, &[Record::at(Utc::now(), Event::warning(&warning))]);
            self.warn(warning);
        }
    }

    fn send_report(&self, line: &str, run: &Run) -> Result<()> {
        let report = serde_json::to_string(&self.report(run, true))? + "\n";
        let time_left = self.before_slow_work().map_or(DEADLINE, |limit| limit.time_left());
        let deadline = time_left.clamp(SHORTEST_DEADLINE, DEADLINE);
        let job = Job::shell(line, &self.project.root, deadline).input(report);

        // The signal that ended the run does not stop the news of it. One more does.
        let signals_before = self.interrupt.control();
        let mut stderr = Vec::new();
        let exit = without_location(job).watch(|activity| {
            if let JobEvent::Stderr(bytes) = activity {
                stderr.extend(bytes.iter().take(STDERR_KEPT - stderr.len()));
            }
            if self.interrupt.control() > signals_before { Control::Kill } else { Control::Continue }
        });
        let said = text::one_line(&String::from_utf8_lossy(&stderr), 300);
        match exit.context("could not start")? {
            Exit::Code(0) => Ok(()),
            Exit::Code(code) if said.is_empty() => bail!("exited {code}"),
            Exit::Code(code) => bail!("exited {code}: {said}"),
            Exit::TimedOut => bail!("was stopped at its deadline of {}", text::duration(deadline)),
            Exit::Killed | Exit::Stopped => bail!("was killed"),
        }
    }
}
