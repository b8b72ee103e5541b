//! Whether a run's owner is still there. A loop holds a lock, which shows in any sandbox or container. A client
//! is known only by its pid.

use chrono::{TimeDelta, Utc};

use super::run::{Owner, Run};
use crate::agents::hook::Input;
use crate::os::lock::FileLock;
use crate::os::{machine, process};
use crate::store::Store;

const LONGEST_SILENCE: TimeDelta = TimeDelta::hours(2);

/// The client that started this hook, if it says which process it is.
pub fn of_hook(input: &Input) -> Owner {
    let pid = input.owner_pid;
    Owner {
        session_id: input.session_id.clone(),
        host: Some(input.host),
        is_loop: false,
        pid,
        process_started: pid.and_then(process::start_time),
        pid_namespace: machine::pid_namespace(),
    }
}

/// This process, as a loop.
pub fn of_loop() -> Owner {
    let pid = std::process::id();
    Owner {
        session_id: format!("loop-{pid}"),
        host: None,
        is_loop: true,
        pid: Some(pid),
        process_started: process::start_time(pid),
        pid_namespace: machine::pid_namespace(),
    }
}

/// How ralph can tell that the owner is gone, if it is.
pub fn absence(run: &Run, store: &Store) -> Option<String> {
    let who = if run.owner.is_loop { "the ralph process that ran it" } else { "the agent's session" };
    match is_alive(run, store) {
        Some(true) => None,
        Some(false) => Some(format!("{who} is gone, and the work is unverified")),
        None if Utc::now() - run.updated_at > LONGEST_SILENCE => {
            Some(format!("{who} has been silent for two hours, and the work is unverified"))
        }
        None => None,
    }
}

/// `None` if that cannot be told from here.
fn is_alive(run: &Run, store: &Store) -> Option<bool> {
    let owner = &run.owner;
    if owner.is_loop
        && let Some(is_held) = FileLock::is_held(&store.presence_file(run))
    {
        return Some(is_held);
    }
    if owner.pid_namespace.is_some() && owner.pid_namespace != machine::pid_namespace() {
        return None;
    }
    Some(process::start_time(owner.pid?).is_some_and(|started| Some(started) == owner.process_started))
}
