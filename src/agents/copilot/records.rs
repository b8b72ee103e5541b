//! The rows of a Copilot session's `events.jsonl` that give a request's usage, its subagents' included.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use memchr::memmem;
use serde::Deserialize;

use crate::agents::records::Request;
use crate::cost::price::Usage;

const KIND: &str = "session.usage_record";

#[derive(Deserialize)]
struct UsageRow {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    timestamp: Option<DateTime<Utc>>,
    data: UsageData,
}

#[derive(Deserialize)]
struct UsageData {
    usage: CopilotUsage,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CopilotUsage {
    model: Option<String>,
    /// The input includes the cached tokens.
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
}

pub fn files(folder: &Path, session: &str, _: SystemTime) -> Vec<PathBuf> {
    vec![folder.join("session-state").join(session).join("events.jsonl")]
}

pub fn request(line: &[u8]) -> Option<Request> {
    memmem::find(line, KIND.as_bytes())?;
    let row = serde_json::from_slice::<UsageRow>(line).ok().filter(|row| row.kind == KIND)?;
    let used = row.data.usage;
    let usage = Usage::of_prompt(
        used.input_tokens,
        used.cache_read_tokens,
        used.cache_write_tokens,
        used.output_tokens,
    );
    Some(Request { id: row.id, model: used.model, usage, at: row.timestamp })
}
