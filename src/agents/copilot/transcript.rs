//! The rows of a Copilot transcript that give a request's usage or the agent's words.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::agents::transcript::lines;
use crate::agents::transcript::request::{Request, is_of_kind};
use crate::cost::price::Usage;

/// The client writes a reply some tens of milliseconds after it calls the hook, and later on a busy machine.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(5);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    timestamp: Option<DateTime<Utc>>,
    agent_id: Option<String>,
    data: RowData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RowData {
    usage: Option<RecordedUsage>,
    content: String,
    tool_requests: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RecordedUsage {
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
    let row = parse(line, "\"session.usage_record\"")?;
    let used = row.data.usage?;
    let usage = Usage::of_prompt(
        used.input_tokens,
        used.cache_read_tokens,
        used.cache_write_tokens,
        used.output_tokens,
    );
    Some(Request { id: row.id, model: used.model, usage, at: row.timestamp })
}

/// The reply that ends the turn. If none comes, this is the agent's last words since it was spoken to.
pub fn await_last_reply(path: &Path) -> Option<String> {
    let deadline = Instant::now() + PATIENCE;
    lines::size(path).ok()?;
    loop {
        let last = lines::find_last(path, |_, line| parse(line, ".message\"").filter(is_of_the_main_chat));
        let reply = last.filter(|row| row.kind == "assistant.message").map(|row| row.data);
        if reply.as_ref().is_some_and(|reply| reply.tool_requests.is_empty()) || Instant::now() >= deadline {
            return reply.map(|reply| reply.content);
        }
        thread::sleep(POLL);
    }
}

fn is_of_the_main_chat(row: &Row) -> bool {
    row.agent_id.is_none() && matches!(row.kind.as_str(), "assistant.message" | "user.message")
}

fn parse(line: &[u8], kind: &str) -> Option<Row> {
    if is_of_kind(line, kind) { serde_json::from_slice(line).ok() } else { None }
}
