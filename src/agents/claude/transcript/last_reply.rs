//! Finds the reply that a hook was called for, at the end of a transcript.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::row::TranscriptRow;
use super::subagent_files;
use crate::agents::transcript::lines;

/// The client writes its rows in batches, some tens of milliseconds after it calls a hook.
const PATIENCE: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(4);

/// The reply that a hook was called for.
#[derive(Clone, Copy, Debug)]
pub enum Expected<'a> {
    /// The reply's last text block.
    Text(&'a str),
    /// The id of one of its tool calls.
    ToolUse(&'a str),
}

/// The main agent's last words, unless it has been spoken to since.
pub fn last_reply(path: &Path) -> Option<String> {
    lines::find_last(path, |_, line| {
        let row = TranscriptRow::parse(line).filter(|row| !row.is_by_subagent())?;
        if row.starts_turn() { Some(None) } else { row.reply_text().map(Some) }
    })?
}

/// Waits briefly for a reply to reach the disk, so that its cost can be read.
pub fn await_reply(path: &Path, agent_id: Option<&str>, expected: Expected) {
    let deadline = Instant::now() + PATIENCE;
    while lines::size(path).is_ok() && !has_arrived(path, agent_id, expected) && Instant::now() < deadline {
        thread::sleep(POLL);
    }
}

pub fn has_arrived(path: &Path, agent_id: Option<&str>, expected: Expected) -> bool {
    let Some(agent_id) = agent_id else { return ends_with_reply(path, false, expected) };
    let name = format!("agent-{agent_id}.jsonl");
    subagent_files(path).any(|(_, file)| file.ends_with(&name) && ends_with_reply(&file, true, expected))
}

/// Looks at the file's last reply alone, so that an earlier one with the same words is not taken for it.
fn ends_with_reply(path: &Path, of_subagent: bool, expected: Expected) -> bool {
    let mut last_id = None;
    let found = lines::find_last(path, |_, line| {
        let row = TranscriptRow::parse(line).filter(|row| of_subagent || !row.is_by_subagent())?;
        if !row.is_reply() {
            // A reply that ends a turn has nothing after it; one that calls tools has their results.
            return match expected {
                Expected::Text(_) => Some(false),
                Expected::ToolUse(_) => None,
            };
        }
        let id = row.reply_id().map(str::to_owned);
        if *last_id.get_or_insert_with(|| id.clone()) != id {
            return Some(false);
        }
        match expected {
            Expected::Text(text) => row.reply_text().map(|last| last == text.trim()),
            Expected::ToolUse(id) if row.calls_tool(id) => Some(true),
            Expected::ToolUse(_) => None,
        }
    });
    found == Some(true)
}
