//! Claude Code's transcript files: the session's own, and one for each subagent. Of Codex's, only the usage is read.

mod cursor;
mod lines;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use walkdir::WalkDir;

pub use self::cursor::Cursor;
use super::claude::rows::{Row, compaction};

/// The client writes its rows in batches, some tens of milliseconds after it calls a hook.
const PATIENCE: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(4);

/// The reply that a hook was called for.
#[derive(Clone, Copy, Debug)]
pub enum Expected<'a> {
    /// Its last text block.
    Text(&'a str),
    /// The id of one of its tool calls.
    ToolUse(&'a str),
}

/// The main agent's last words, unless it has been spoken to since.
pub fn last_reply(path: &Path) -> Option<String> {
    lines::find_last(path, |_, line| {
        let row = Row::parse(line).filter(|row| !row.is_by_subagent())?;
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

fn has_arrived(path: &Path, agent_id: Option<&str>, expected: Expected) -> bool {
    let Some(agent_id) = agent_id else { return ends_with_reply(path, false, expected) };
    let name = format!("agent-{agent_id}.jsonl");
    subagent_files(path).any(|(_, file)| file.ends_with(&name) && ends_with_reply(&file, true, expected))
}

/// Looks at the file's last reply alone, so that an earlier one with the same words is not taken for it.
fn ends_with_reply(path: &Path, of_subagent: bool, expected: Expected) -> bool {
    let mut last_id = None;
    let found = lines::find_last(path, |_, line| {
        let row = Row::parse(line).filter(|row| of_subagent || !row.is_by_subagent())?;
        if !row.is_reply() {
            // A reply that ends a turn has nothing after it; one that calls tools has their results.
            return matches!(expected, Expected::Text(_)).then_some(false);
        }
        let id = row.reply_id().map(str::to_owned);
        if *last_id.get_or_insert_with(|| id.clone()) != id {
            return Some(false);
        }
        match expected {
            Expected::Text(text) => row.reply_text().map(|last| last == text.trim()),
            Expected::ToolUse(id) => row.calls_tool(id).then_some(true),
        }
    });
    found == Some(true)
}

/// Each subagent's transcript and the record of compactions, with its path within their folder.
fn subagent_files(transcript: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let folder = transcript.with_extension("").join("subagents");
    WalkDir::new(&folder).sort_by_file_name().into_iter().flatten().filter_map(move |entry| {
        let name = entry.path().strip_prefix(&folder).ok()?.to_str()?.to_owned();
        (name.ends_with(".jsonl") || name.ends_with(compaction::FILE_NAME)).then(|| (name, entry.into_path()))
    })
}
