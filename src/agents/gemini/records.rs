//! The rows of a Gemini chat file that give a request's usage.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::agents::records::{Request, changed_since, entries};
use crate::cost::price::Usage;

/// A chat file is named after this much of its session's id.
const ID_IN_NAME: usize = 8;

/// A reply is written again, under the same id, as its tool calls proceed.
#[derive(Deserialize)]
struct ReplyRow {
    id: Option<String>,
    timestamp: Option<DateTime<Utc>>,
    model: Option<String>,
    tokens: GeminiUsage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GeminiUsage {
    /// The input includes the cached tokens.
    input: u64,
    cached: u64,
    output: u64,
    /// Thoughts are billed as output.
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
    let ReplyRow { id, timestamp, model, tokens } = serde_json::from_slice(line).ok()?;
    let usage =
        Usage::of_prompt(tokens.input, tokens.cached, 0, tokens.output.saturating_add(tokens.thoughts));
    Some(Request { id, model, usage, at: timestamp })
}
