//! Puts ralph's entries into parsed settings, and takes them out again.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::command::{self, HookCommand};
use super::{entries, handlers};
use crate::agents::hook::HookEvent;
use crate::agents::host::Host;

/// Registers `line` for every event, in place where ralph has an entry already.
pub fn register(settings: &mut Value, client: Host, line: &str) -> Result<()> {
    // A run reads its limits at the prompt, so variables set for the Stop entry must reach the new ones.
    let stop = handlers(&settings["hooks"][client.name_of(HookEvent::Stop)]).find_map(invocation_of);
    let words = stop.into_iter().flat_map(|stop| stop.assignments).chain([line.to_owned()]);
    let form = &client.row().entries;
    let new_line = words.collect::<Vec<_>>().join(" ") + form.line_end;

    let settings = settings.as_object_mut().context("it does not hold a JSON object")?;
    if let Some(version) = form.file_version {
        settings.entry("version").or_insert(json!(version));
    }
    let hooks = object(settings, "hooks")?;
    for (_, event, seconds) in client.events().iter().copied() {
        let timeout = Duration::from_secs(seconds.into()).div_duration_f64(form.timeout_unit).round() as u32;
        let groups = hooks.entry(event).or_insert(json!([])).as_array_mut();
        let groups = groups.with_context(|| format!("its \"hooks.{event}\" is not a list"))?;
        let mut found = false;
        retain_handlers(groups, |handler| match invocation_of(handler) {
            None => true,
            Some(doubled) if found && doubled.alone => false,
            Some(_) => {
                found = true;
                upgrade(handler, line, form.line_end, timeout);
                true
            }
        });
        if !found {
            groups.push(json!({"hooks": [{"type": "command", "command": new_line, "timeout": timeout}]}));
        }
    }
    if let Some(variable) = client.row().task_tools {
        object(settings, "env")?.entry(variable).or_insert(json!("1"));
    }
    Ok(())
}

/// Undoes `register`, given the settings as they were before it.
pub fn unregister(settings: &mut Value, before: &Value) {
    let Some(settings) = settings.as_object_mut() else { return };
    if let Some(hooks) = settings.get_mut("hooks").and_then(Value::as_object_mut) {
        hooks.retain(|event, groups| {
            let Some(groups) = groups.as_array_mut().filter(|groups| !groups.is_empty()) else { return true };
            let earlier = &before["hooks"][event];
            let mut originals = handlers(earlier).filter(|handler| invocation_of(handler).is_some());
            retain_handlers(groups, |handler| {
                let Some(ours) = invocation_of(handler) else { return true };
                let Some(original) = originals.next() else { return !ours.alone };
                handler.clone_from(original);
                true
            });
            !groups.is_empty() || !earlier.is_null()
        });
    }
    if let Some(env) = settings.get_mut("env").and_then(Value::as_object_mut) {
        for variable in task_tools_variables() {
            if env.get(variable).is_some_and(|value| value == "1") && before["env"][variable].is_null() {
                env.shift_remove(variable);
            }
        }
    }
    settings.retain(|key, value| {
        !matches!(key.as_str(), "hooks" | "env") || *value != json!({}) || !before[key].is_null()
    });
    if settings.len() == 1 && before["version"].is_null() {
        settings.shift_remove("version");
    }
}

/// The variables that `register` may have set, for any client.
pub fn task_tools_variables() -> impl Iterator<Item = &'static str> {
    Host::ALL.into_iter().filter_map(|client| client.row().task_tools)
}

/// Whether `register` wrote these settings. People register ralph by hand for Stop alone.
pub fn was_initialised(host: Host, settings: &Value) -> bool {
    entries(host, settings).iter().any(|entry| !matches!(entry.event, HookEvent::Stop | HookEvent::Other))
}

fn invocation_of(handler: &Value) -> Option<command::Invocation> {
    command::invocation(&HookCommand::of(handler)?.to_string())
}

/// Replaces ralph's part of the command, and keeps what the user put around it and a longer timeout.
fn upgrade(handler: &mut Value, line: &str, line_end: &str, least_timeout: u32) {
    let Some(old) = HookCommand::of(handler).map(|command| command.to_string()) else { return };
    let Some(fields) = handler.as_object_mut() else { return };
    let upgraded = |own: &str| if old.ends_with(own) { format!("{line}{line_end}") } else { line.to_owned() };
    if let Some(new) = command::with_invocation(&old, upgraded).filter(|new| *new != old) {
        fields.insert("command".into(), new.into());
        fields.shift_remove("args");
    }
    if fields.get("timeout").and_then(Value::as_f64).is_none_or(|timeout| timeout < least_timeout.into()) {
        fields.insert("timeout".into(), least_timeout.into());
    }
    fields.shift_remove("async");
    fields.shift_remove("if");
}

/// Also drops each group that this leaves empty.
fn retain_handlers(groups: &mut Vec<Value>, mut keep: impl FnMut(&mut Value) -> bool) {
    groups.retain_mut(|group| match group.get_mut("hooks").and_then(Value::as_array_mut) {
        Some(handlers) if !handlers.is_empty() => {
            handlers.retain_mut(&mut keep);
            !handlers.is_empty()
        }
        _ => true,
    });
}

fn object<'a>(settings: &'a mut Map<String, Value>, key: &str) -> Result<&'a mut Map<String, Value>> {
    let value = settings.entry(key).or_insert(json!({}));
    value.as_object_mut().with_context(|| format!("its \"{key}\" is not an object"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TASK_TOOLS: &str = "CLAUDE_CODE_ENABLE_TODO_TOOLS";
    const LINE: &str = "ralph hook --on-request";

    fn registered(mut settings: Value) -> Value {
        register(&mut settings, Host::Claude, LINE).unwrap();
        settings
    }

    fn stop_handlers(commands: &[&str]) -> Value {
        let handlers = commands.iter().map(|command| json!({"type": "command", "command": command}));
        json!({"hooks": {"Stop": [{"hooks": handlers.collect::<Vec<_>>()}]}})
    }

    fn commands(settings: &Value, event: &str) -> Vec<Value> {
        handlers(&settings["hooks"][event]).map(|handler| handler["command"].clone()).collect()
    }

    #[test]
    fn registering_is_idempotent_and_can_be_undone() {
        for before in [
            json!({}),
            json!({"env": {}, "z": {}, "hooks": {"Stop": [], "PreToolUse": [{"hooks": []}]}}),
            json!({"env": {TASK_TOOLS: "1"}}),
            json!({"env": {TASK_TOOLS: "0"}}),
            stop_handlers(&["/home/ralph/notify", "A=1 ~/ralph-v2.sh", "true"]),
            json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "ralph", "args": ["hook"]}]}]}}),
        ] {
            let mut settings = registered(before.clone());
            assert_eq!(entries(Host::Claude, &settings).len(), Host::Claude.events().len(), "{before}");
            assert_eq!(registered(settings.clone()), settings);
            unregister(&mut settings, &before);
            assert_eq!(settings.to_string(), before.to_string());
        }
    }

    #[test]
    fn an_upgrade_keeps_what_surrounds_ralph_and_shares_its_variables() {
        let settings = registered(stop_handlers(&["lint >&2; A='1 2' bash x/ralph-v2.sh 2>log", "true"]));
        assert_eq!(commands(&settings, "Stop"), ["lint >&2; A='1 2' ralph hook --on-request 2>log", "true"]);
        assert_eq!(commands(&settings, "SessionEnd"), ["A='1 2' ralph hook --on-request"]);
    }

    #[test]
    fn doubled_entries_become_one() {
        assert_eq!(commands(&registered(stop_handlers(&["ralph hook", "ralph-v2.sh"])), "Stop"), [LINE]);
    }

    #[test]
    fn a_command_that_does_more_than_run_ralph_is_never_removed() {
        let mut settings = registered(stop_handlers(&["lint && ralph hook"]));
        unregister(&mut settings, &Value::Null);
        assert_eq!(commands(&settings, "Stop"), ["lint && ralph hook --on-request"]);
    }
}
