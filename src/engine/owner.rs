//! Whether a run's owner is still there.

use chrono::{DateTime, TimeDelta, Utc};

use super::run::{Owner, Run};
use crate::os::process;

const LONGEST_SILENCE: TimeDelta = TimeDelta::hours(2);

/// The client that started this hook, if it says which process it is.
pub fn of_hook(session_id: &str) -> Owner {
    let pid = std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.trim().parse().ok());
    Owner {
        session_id: session_id.to_owned(),
        is_loop: false,
        pid,
        process_started: pid.and_then(process::start_time),
    }
}

/// This process, as a loop.
pub fn of_loop() -> Owner {
    let pid = std::process::id();
    Owner {
        session_id: format!("loop-{pid}"),
        is_loop: true,
        pid: Some(pid),
        process_started: process::start_time(pid),
    }
}

/// How ralph can tell that the owner is gone, if it is.
pub fn absence(run: &Run, now: DateTime<Utc>) -> Option<String> {
    let who = if run.owner.is_loop { "the ralph process that ran it" } else { "the agent's session" };
    match run.owner.pid {
        Some(pid)
            if process::start_time(pid).is_some_and(|started| Some(started) == run.owner.process_started) =>
        {
            None
        }
        Some(_) => Some(format!("{who} is gone, and the work is unverified")),
        None if now - run.updated_at > LONGEST_SILENCE => {
            Some(format!("{who} has been silent for two hours, and the work is unverified"))
        }
        None => None,
    }
}
