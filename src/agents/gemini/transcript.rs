//! The rows of a Gemini transcript. A reply's row is written again, under the same id, whenever it changes.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::agents::records::{changed_since, entries};
use crate::agents::transcript::lines;
use crate::agents::transcript::request::{Request, is_of_kind};
use crate::cost::price::Usage;

/// A chat file is named after this much of its session's id.
const ID_IN_NAME: usize = 8;
const REPLY: &str = r#""type":"gemini""#;
const PROMPT: &str = r#""type":"user""#;
const API_ERROR: &str = r#""type":"error","content":"[API Error"#;

#[derive(Deserialize)]
struct ReplyRow {
    id: Option<String>,
    timestamp: Option<DateTime<Utc>>,
    #[serde(default)]
    content: serde_json::Value,
    model: Option<String>,
    tokens: Option<RecordedTokens>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordedTokens {
    /// The input includes the cached tokens, and the output leaves out the thoughts.
    input: u64,
    output: u64,
    cached: u64,
    thoughts: u64,
}

/// Each project has a folder of chats, and in it each session a folder of its subagents' chats.
pub fn files(folder: &Path, session: &str, since: SystemTime) -> Vec<PathBuf> {
    let ending = format!("-{}.jsonl", session.get(..ID_IN_NAME).unwrap_or(session));
    let mut files = Vec::new();
    for chats in entries(&folder.join("tmp")).map(|project| project.join("chats")) {
        if changed_since(&chats, since) {
            files.extend(entries(&chats).filter(|file| file.to_string_lossy().ends_with(&ending)));
            files.extend(entries(&chats.join(session)));
        }
    }
    files
}

pub fn request(line: &[u8]) -> Option<Request> {
    let row = reply_row(line)?;
    let tokens = row.tokens?;
    let usage =
        Usage::of_prompt(tokens.input, tokens.cached, 0, tokens.output.saturating_add(tokens.thoughts));
    Some(Request { id: row.id, model: row.model, usage, at: row.timestamp })
}

/// The agent's last words, which are none if it has been spoken to since.
pub fn last_reply(path: &Path) -> Option<String> {
    lines::find_last(path, |_, line| match reply_row(line) {
        Some(row) => row.content.as_str().map(str::to_owned),
        None if is_of_kind(line, PROMPT) => Some(String::new()),
        None => None,
    })
}

/// The API error that the last request ended in, if it did.
pub fn last_error(path: &Path) -> Option<String> {
    lines::find_last(path, |_, line| {
        if is_of_kind(line, API_ERROR) {
            let row: ReplyRow = serde_json::from_slice(line).ok()?;
            return Some(row.content.as_str().map(str::to_owned));
        }
        if is_of_kind(line, REPLY) || is_of_kind(line, PROMPT) { Some(None) } else { None }
    })?
}

/// Subagents write to a folder that is named by the session's id. The transcript's name ends in the start of that.
pub fn subagent_files(transcript: &Path) -> Vec<PathBuf> {
    let name = transcript.file_stem().and_then(|name| name.to_str()?.strip_prefix("session-"));
    let (Some((_, id)), Some(chats)) = (name.and_then(|name| name.rsplit_once('-')), transcript.parent())
    else {
        return Vec::new();
    };
    let entries = WalkDir::new(chats).min_depth(1).max_depth(2).into_iter();
    let of_the_session =
        entries.filter_entry(|it| it.depth() == 2 || it.file_name().to_string_lossy().starts_with(id));
    of_the_session.flatten().filter(|entry| entry.depth() == 2).map(walkdir::DirEntry::into_path).collect()
}

fn reply_row(line: &[u8]) -> Option<ReplyRow> {
    if is_of_kind(line, REPLY) { serde_json::from_slice(line).ok() } else { None }
}
