//! Codex skips a hook that the user has not trusted, and says nothing. So it is asked which ones it would run.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::CLIENT;
use crate::agents::host::LoadedHook;
use crate::os::process::{Control, Job, JobEvent};

const DEADLINE: Duration = Duration::from_secs(20);
const QUESTION: &str = "hooks";

/// A hook as `hooks/list` gives it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListedHook {
    event_name: String,
    command: Option<String>,
    enabled: bool,
    trust_status: String,
}

impl From<ListedHook> for LoadedHook {
    fn from(hook: ListedHook) -> LoadedHook {
        LoadedHook {
            event: hook.event_name,
            command: hook.command,
            is_enabled: hook.enabled,
            is_trusted: matches!(hook.trust_status.as_str(), "trusted" | "managed"),
        }
    }
}

pub fn loaded_hooks(folder: &Path) -> Result<Vec<LoadedHook>> {
    let program = which::which(CLIENT.name).ok().context("Codex is not on PATH")?;
    let asker = json!({"name": "ralph", "version": env!("CARGO_PKG_VERSION")});
    let requests = [
        json!({"id": "hello", "method": "initialize", "params": {"clientInfo": asker}}),
        json!({"method": "initialized"}),
        json!({"id": QUESTION, "method": "hooks/list", "params": {"cwds": [folder.to_string_lossy()]}}),
    ];
    let input = requests.map(|request| format!("{request}\n")).concat();
    let mut stdout = Vec::new();
    let mut answer = None;
    let server = Job::new(program, folder, DEADLINE).args(["app-server"]).input(input).keep_stdin_open();
    let ended = server.watch(|activity| {
        if answer.is_none()
            && let JobEvent::Stdout(bytes) = activity
        {
            stdout.extend_from_slice(bytes);
            let mut messages = stdout.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Value>);
            answer = messages.find(|message| message["id"] == QUESTION);
        }
        if answer.is_some() { Control::Stop } else { Control::Continue }
    });
    ended.context("Codex does not start")?;
    let hooks =
        answer.and_then(|answer| Vec::<ListedHook>::deserialize(&answer["result"]["data"][0]["hooks"]).ok());
    let hooks = hooks.context("`codex app-server` did not list its hooks")?;
    Ok(hooks.into_iter().map(LoadedHook::from).collect())
}
