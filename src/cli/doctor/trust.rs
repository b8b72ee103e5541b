//! Codex skips a hook that the user has not trusted, and says nothing. So it is asked which ones it would run.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wiring::HookSetup;
use crate::agents::hook_settings::files::Registration;
use crate::agents::host::Client;
use crate::cli::checklist::Item;
use crate::os::process::{Activity, Control, Job};

const DEADLINE: Duration = Duration::from_secs(20);
const QUESTION: &str = "hooks";
const TRUST_THEM: &str = "start `codex` here, and trust ralph's hooks when it asks or in `/hooks`";

/// A hook that Codex has loaded.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Loaded {
    event_name: String,
    command: Option<String>,
    enabled: bool,
    trust_status: String,
}

pub fn check(wiring: &HookSetup) -> Option<Item> {
    if wiring.client != Client::Codex || wiring.registrations.is_empty() {
        return None;
    }
    Some(match ask(&wiring.project_dir) {
        Ok(loaded) => compare(&wiring.registrations, &loaded),
        Err(error) => Item::warning("trust", format!("unknown, because {error:#}"), TRUST_THEM),
    })
}

fn compare(registered: &[Registration], loaded: &[Loaded]) -> Item {
    let hooks_where = |holds: fn(Option<&Loaded>) -> bool| {
        let found = |entry: &Registration| {
            let command = Some(entry.command.to_string());
            loaded
                .iter()
                .find(|hook| hook.event_name.eq_ignore_ascii_case(&entry.event) && hook.command == command)
        };
        let events = registered.iter().filter(|entry| holds(found(entry))).map(|entry| entry.event.as_str());
        match events.collect::<Vec<_>>() {
            events if events.is_empty() => None,
            events if events.len() == registered.len() => Some("ralph's hooks".to_owned()),
            events => Some(format!("ralph's hooks for {}", events.join(", "))),
        }
    };
    let is_untrusted = |hook: Option<&Loaded>| {
        hook.is_some_and(|hook| !matches!(&*hook.trust_status, "trusted" | "managed"))
    };
    if let Some(hooks) = hooks_where(|hook| hook.is_none()) {
        let fix = "start `codex` here and trust the folder, then the hooks; `features.hooks` must not be off";
        Item::failure("trust", format!("Codex does not load {hooks}"), fix)
    } else if let Some(hooks) = hooks_where(is_untrusted) {
        Item::failure("trust", format!("Codex skips {hooks}, which are new or changed"), TRUST_THEM)
    } else if let Some(hooks) = hooks_where(|hook| hook.is_some_and(|hook| !hook.enabled)) {
        Item::failure("trust", format!("{hooks} are switched off"), "switch them on in Codex's `/hooks`")
    } else {
        Item::good("trust", "Codex trusts ralph's hooks")
    }
}

fn ask(folder: &Path) -> Result<Vec<Loaded>> {
    let program = which::which("codex").ok().context("Codex is not on PATH")?;
    let asker = json!({"name": "ralph", "version": env!("CARGO_PKG_VERSION")});
    let requests = [
        json!({"id": "hello", "method": "initialize", "params": {"clientInfo": asker}}),
        json!({"method": "initialized"}),
        json!({"id": QUESTION, "method": "hooks/list", "params": {"cwds": [folder.to_string_lossy()]}}),
    ];
    let input = requests.map(|request| format!("{request}\n")).concat();
    let (mut stdout, mut answer) = (Vec::new(), None);
    let server = Job::new(program, folder, DEADLINE).args(["app-server"]).input(input).keep_stdin_open();
    let ended = server.watch(|activity| {
        if let (Activity::Stdout(bytes), None) = (activity, &answer) {
            stdout.extend_from_slice(bytes);
            let mut messages = stdout.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Value>);
            answer = messages.find(|message| message["id"] == QUESTION);
        }
        if answer.is_some() { Control::Stop } else { Control::Continue }
    });
    ended.context("Codex does not start")?;
    let hooks = answer.and_then(|answer| Vec::deserialize(&answer["result"]["data"][0]["hooks"]).ok());
    hooks.context("`codex app-server` did not list its hooks")
}
