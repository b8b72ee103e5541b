//! The commands and subagents that a Copilot session has left running. Its stop event does not list them.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::agents::attempt::BackgroundTask;
use crate::agents::transcript::lines;
use crate::agents::transcript::request::is_of_kind;
use crate::toolchain::pattern::{Pattern, re};

/// Work that was last heard of longer ago than this is not waited for, so that a long session costs no more.
const LOOK_BACK_BYTES: u64 = 4 << 20;
/// The last line of a shell tool's result, which names the shell and says how it stands.
static SHELL_NOTE: Pattern = re(r"\A<(?:command [a-z ]*)?(?:shellId|id): ([^ >]+)");

pub fn running(transcript: &Path) -> Vec<BackgroundTask> {
    let earliest = lines::size(transcript).unwrap_or(0).saturating_sub(LOOK_BACK_BYTES);
    let mut latest = BTreeMap::new();
    lines::find_last(transcript, |offset, line| {
        if let Some((task, is_running)) = news_in(line) {
            latest.entry(task.id.clone()).or_insert((task, is_running));
        }
        // Work may end with no word when the client's process does, or when the user stops the turn.
        let is_a_break = is_of_kind(line, r#""session.resume""#) || is_of_kind(line, r#""type":"abort""#);
        if offset < earliest || is_a_break { Some(()) } else { None }
    });
    latest.into_values().filter(|(_, is_running)| *is_running).map(|(task, _)| task).collect()
}

/// The work that a row speaks of, and whether it still runs.
fn news_in(line: &[u8]) -> Option<(BackgroundTask, bool)> {
    let kinds = [r#""subagent."#, r#""system.notification""#, r#""tool.execution_complete""#];
    if !kinds.iter().any(|kind| is_of_kind(line, kind)) {
        return None;
    }
    let row: Value = serde_json::from_slice(line).ok()?;
    let data = &row["data"];
    match row["type"].as_str()? {
        "subagent.started" => {
            Some((subagent(row["agentId"].as_str()?), data["executionMode"] == "background"))
        }
        "subagent.completed" | "subagent.failed" => Some((subagent(row["agentId"].as_str()?), false)),
        "system.notification" => Some((shell(data["kind"]["shellId"].as_str()?), false)),
        "tool.execution_complete" if row["agentId"].is_null() => {
            let note = data["result"]["content"].as_str()?.lines().last()?;
            let is_running = note.contains("started in background") || note.contains("is still running");
            let [id] = SHELL_NOTE.groups(note)?;
            Some((shell(id), is_running))
        }
        _ => None,
    }
}

fn subagent(id: &str) -> BackgroundTask {
    BackgroundTask { id: id.to_owned(), may_never_end: false, description: "a subagent".into() }
}

fn shell(id: &str) -> BackgroundTask {
    BackgroundTask {
        id: format!("shell {id}"),
        may_never_end: true,
        description: format!("the command in shell {id}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn result(content: &str) -> Value {
        json!({"type": "tool.execution_complete", "data": {"result": {"content": content}}})
    }

    #[test]
    fn the_last_word_on_each_piece_of_work_decides() {
        let started = result("<command started in background with shellId: 1>");
        let subagent =
            json!({"type": "subagent.started", "data": {"executionMode": "background"}, "agentId": "a"});
        for (last, expected) in [
            (result("done\n<shellId: 2 completed with exit code 0>"), "a, shell 1"),
            (result("<command with shellId: 2 is still running after 30 seconds.>"), "a, shell 1, shell 2"),
            (result("built\n<shellId: 1 completed with exit code 0>"), "a"),
            (result("<command with id: 1 stopped>"), "a"),
            (json!({"type": "system.notification", "data": {"kind": {"shellId": "1"}}}), "a"),
            (json!({"type": "subagent.completed", "data": {}, "agentId": "a"}), "shell 1"),
            (json!({"type": "session.resume", "data": {}}), ""),
            (json!({"type": "abort", "data": {}}), ""),
        ] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(file.path(), format!("{started}\n{subagent}\n{last}\n")).unwrap();
            let ids = Vec::from_iter(running(file.path()).into_iter().map(|task| task.id));
            assert_eq!(ids.join(", "), expected, "{last}");
        }
    }
}
