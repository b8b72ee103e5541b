//! The rows of a Copilot transcript that give a request's usage, the agent's words or the session's mode.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use chrono::{DateTime, Utc};
use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::{closing_summary, words_of_reply};
use crate::agents::records::entries;
use crate::agents::transcript::lines;
use crate::agents::transcript::request::{Request, is_of_kind};
use crate::cost::price::Usage;

/// The client writes a reply some tens of milliseconds after it calls the hook, and later on a busy machine.
const PATIENCE: Duration = Duration::from_secs(2);
/// A file that is known to be behind is worth more: a busy disk holds the client's writes up for seconds.
const PATIENCE_WHEN_BEHIND: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(5);
const SESSIONS: &str = "session-state";
/// A subagent's session is among this many that were written to last.
const MOST_SESSIONS_AT_WORK: usize = 16;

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
    tool_requests: Vec<Value>,
    #[serde(alias = "newMode")]
    agent_mode: Option<String>,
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

pub fn file(folder: &Path, session: &str) -> PathBuf {
    folder.join(SESSIONS).join(session).join("events.jsonl")
}

pub fn files(folder: &Path, session: &str, _: SystemTime) -> Vec<PathBuf> {
    vec![file(folder, session)]
}

/// The session that an agent works in. A subagent has no transcript, and its rows go to that session's.
pub fn session_of(folder: &Path, agent: &str) -> Option<String> {
    if is_kept(&file(folder, agent)) {
        return Some(agent.to_owned());
    }
    let mut sessions = Vec::new();
    for session in entries(&folder.join(SESSIONS)) {
        let id = session.file_name()?.to_string_lossy().into_owned();
        let changed = file(folder, &id).metadata().and_then(|it| it.modified()).ok();
        sessions.push((Reverse(changed), id));
    }
    sessions.sort();
    let mark = format!(r#""agentId":"{agent}""#);
    let mut latest = sessions.into_iter().map(|(_, id)| id).take(MOST_SESSIONS_AT_WORK);
    latest.find(|id| {
        lines::find_last(&file(folder, id), |_, line| memmem::find(line, mark.as_bytes())).is_some()
    })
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
pub fn await_last_reply(path: &Path, stopped_at: Option<DateTime<Utc>>) -> Option<String> {
    let began = Instant::now();
    if !is_kept(path) {
        return None;
    }
    loop {
        let is_current = stopped_at.is_none_or(|time| reaches(path, time));
        let last = lines::find_last(path, |_, line| parse(line, ".message\"").filter(is_of_the_main_chat));
        let reply = last.filter(|row| row.kind == "assistant.message").map(|row| row.data);
        let ends_a_turn = reply.as_ref().is_some_and(|reply| {
            reply.tool_requests.is_empty() || closing_summary(&reply.tool_requests).is_some()
        });
        let patience = if is_current { PATIENCE } else { PATIENCE_WHEN_BEHIND };
        if is_current && ends_a_turn || began.elapsed() >= patience {
            return reply.map(|reply| words_of_reply(&reply.content, &reply.tool_requests));
        }
        thread::sleep(POLL);
    }
}

/// Each prompt names its mode, and a plan that the user accepts changes the mode within the turn.
pub fn is_in_plan_mode(path: &Path) -> bool {
    let latest = lines::find_last(path, |_, line| {
        let row = parse(line, "\"session.mode_changed\"").or_else(|| parse(line, "\"user.message\""));
        row.filter(|row| row.agent_id.is_none())
    });
    latest.is_some_and(|row| row.data.agent_mode.as_deref() == Some("plan"))
}

/// Waits for all that happened before `time`. The client writes only once it has been quiet for a moment.
pub fn await_rows(path: &Path, time: DateTime<Utc>) {
    let began = Instant::now();
    while is_kept(path) && !reaches(path, time) && began.elapsed() < PATIENCE {
        thread::sleep(POLL);
    }
}

/// The client makes the session's folder at once, and the file only with its first write.
fn is_kept(path: &Path) -> bool {
    path.parent().is_some_and(Path::is_dir)
}

/// The file may lack all of a quick turn, and then ends with the turn before. The client logs a hook's call too.
fn reaches(path: &Path, time: DateTime<Utc>) -> bool {
    #[derive(Deserialize)]
    struct Stamp {
        timestamp: DateTime<Utc>,
    }
    if !lines::size(path).is_ok_and(|size| size > 0) {
        return false;
    }
    let last = lines::find_last(path, |_, line| serde_json::from_slice::<Stamp>(line).ok());
    last.is_none_or(|row| row.timestamp >= time)
}

fn is_of_the_main_chat(row: &Row) -> bool {
    row.agent_id.is_none() && matches!(row.kind.as_str(), "assistant.message" | "user.message")
}

fn parse(line: &[u8], kind: &str) -> Option<Row> {
    if is_of_kind(line, kind) { serde_json::from_slice(line).ok() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_ends_with_the_turn_before_has_not_reached_the_stop() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let stopped_at = "2026-01-01T00:00:02Z".parse().unwrap();
        let reply = r#"{"type":"assistant.message","data":{"content":"Working."},"timestamp":"2026-01-01T00:00:01Z"}"#;
        let stop = r#"{"type":"hook.start","data":{},"timestamp":"2026-01-01T00:00:02Z"}"#;
        for (text, expected) in [(format!("{reply}\n"), false), (format!("{reply}\n{stop}\n"), true)] {
            std::fs::write(file.path(), text).unwrap();
            assert_eq!(reaches(file.path(), stopped_at), expected);
        }
    }

    #[test]
    fn plan_mode_ends_when_the_main_chat_leaves_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let planning = r#"{"type":"user.message","data":{"agentMode":"plan"}}"#;
        for (next, expected) in [
            (r#"{"type":"user.message","data":{},"agentId":"sub"}"#, true),
            (r#"{"type":"user.message","data":{}}"#, false),
            (r#"{"type":"session.mode_changed","data":{"newMode":"autopilot"}}"#, false),
        ] {
            std::fs::write(file.path(), format!("{planning}\n{next}\n")).unwrap();
            assert_eq!(is_in_plan_mode(file.path()), expected, "{next}");
        }
    }

    #[test]
    fn a_file_that_is_not_there_yet_is_waited_for() {
        let folder = tempfile::tempdir().unwrap();
        let (path, stopped_at) =
            (folder.path().join("events.jsonl"), "2026-01-01T00:00:02Z".parse().unwrap());
        assert!(!reaches(&path, stopped_at));
        assert!(!reaches(tempfile::NamedTempFile::new().unwrap().path(), stopped_at));
        let reply =
            r#"{"type":"assistant.message","data":{"content":"Done."},"timestamp":"2026-01-01T00:00:02Z"}"#;
        thread::scope(|scope| {
            scope.spawn(|| std::fs::write(&path, format!("{reply}\n")).unwrap());
            assert_eq!(await_last_reply(&path, Some(stopped_at)).as_deref(), Some("Done."));
        });
        assert_eq!(await_last_reply(&folder.path().join("other/events.jsonl"), Some(stopped_at)), None);
    }
}
