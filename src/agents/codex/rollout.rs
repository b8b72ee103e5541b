//! Codex's transcripts: where a session's are, and the rows that give a request's usage or end a turn.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Days, Utc};
use memchr::memmem;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::agents::records::{changed_since, entries};
use crate::agents::transcript::lines;
use crate::agents::transcript::request::{Request, is_of_kind};
use crate::cost::price::Usage;

/// A file names its session within this many bytes, and a subagent's file names the session that it works for.
const FILE_HEAD: u64 = 1024;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct CodexUsage {
    /// The input includes the cached tokens.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl From<CodexUsage> for Usage {
    fn from(turn: CodexUsage) -> Usage {
        Usage::of_prompt(
            turn.input_tokens,
            turn.cached_input_tokens,
            turn.cache_write_input_tokens,
            turn.output_tokens,
        )
    }
}

#[derive(Deserialize)]
struct UsageRow {
    timestamp: Option<DateTime<Utc>>,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    response_id: Option<String>,
    model: Option<String>,
    usage: CodexUsage,
}

pub fn request(line: &[u8]) -> Option<Request> {
    if !is_of_kind(line, r#""token_usage_record""#) {
        return None;
    }
    let UsageRow { timestamp, payload } = serde_json::from_slice(line).ok()?;
    Some(Request {
        id: payload.response_id,
        model: payload.model,
        usage: payload.usage.into(),
        at: timestamp,
    })
}

/// Each thread has a file in the folder of the local day on which it began, which is at most a day from UTC's.
pub fn files(folder: &Path, session: &str, since: SystemTime) -> Vec<PathBuf> {
    let first = DateTime::<Utc>::from(since).date_naive() - Days::new(1);
    let last = Utc::now().date_naive() + Days::new(1);
    let days = first.iter_days().take_while(|day| *day <= last);
    let files = days.flat_map(|day| entries(&folder.join(day.format("sessions/%Y/%m/%d").to_string())));
    files.filter(|file| changed_since(file, since) && belongs_to(file, session)).collect()
}

/// Whether the last turn in a session's own transcript has ended, by itself or at the user's Esc.
pub fn is_between_turns(folder: &Path, session: &str) -> bool {
    let name_ending = format!("-{session}.jsonl");
    let mut files = WalkDir::new(folder.join("sessions")).into_iter().flatten();
    let Some(file) = files.find(|file| file.file_name().to_string_lossy().ends_with(&name_ending)) else {
        return false;
    };
    let marks = [(r#""task_started""#, false), (r#""task_complete""#, true), (r#""turn_aborted""#, true)];
    let latest =
        lines::find_last(file.path(), |_, line| marks.iter().find(|(kind, _)| is_of_kind(line, kind)));
    latest.is_some_and(|(_, has_ended)| *has_ended)
}

fn belongs_to(file: &Path, session: &str) -> bool {
    let mut head = Vec::new();
    file.is_file()
        && File::open(file).and_then(|file| file.take(FILE_HEAD).read_to_end(&mut head)).is_ok()
        && memmem::find(&head, format!(r#"_id":"{session}""#).as_bytes()).is_some()
}
