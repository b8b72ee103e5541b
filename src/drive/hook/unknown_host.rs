//! A client that runs ralph's hook, and whose events ralph cannot read. Its agent is never held.

use std::fs::File;
use std::{env, io};

use serde_json::Value;

use crate::agents::hook::Answer;
use crate::agents::hook::wire::{self, WireEvent};
use crate::agents::host::Host;
use crate::text;

/// Says so once in each session.
pub fn answer(name: &str, event: &WireEvent) -> Value {
    // The mark is a temporary file, since a chat that ralph does not supervise should leave nothing in the project.
    let mark = env::temp_dir()
        .join(format!("ralph-told-{}", text::short_hash(format!("{name} {}", event.any_session()))));
    let was_told = File::create_new(mark).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
    let mut message = Vec::new();
    if !was_told {
        message.push(format!(
            "ralph does not supervise {}, so nothing is checked here. Its hook knows the hosts {}; \
             `ralph verify` checks the work of any agent.",
            text::one_line(name, 60),
            Host::ALL.map(Host::program).join(", ")
        ));
    }
    wire::answer(&Answer::say(message), "")
}
