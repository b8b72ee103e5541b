//! Finds and edits ralph's hook entries in a host's settings. Every host, and the plugin, has them in one form.

mod command;
mod edit;
pub mod files;

use std::time::Duration;

use serde_json::Value;

pub use self::command::{HookCommand, HookMode, with_invocation};
pub use self::edit::{register, task_tools_variables, unregister, was_initialised};
use super::hook::HookEvent;
use super::host::Host;

/// The plugin's name, and its marketplace's.
pub const PLUGIN: &str = "ralph@ralph";

/// One place where a settings file runs ralph's hook.
#[derive(Clone, Debug, PartialEq)]
pub struct HookEntry {
    pub event: HookEvent,
    /// The event as the file spells it.
    pub event_name: String,
    pub command: HookCommand,
    pub mode: HookMode,
    pub timeout: Duration,
    pub flaw: Option<Flaw>,
}

/// Why the client would never act on an entry's answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    Async,
    /// Its `if` is a rule about one tool call, which a stop never meets.
    Conditional,
    /// The client drops an entry whose timeout is not a positive number.
    BadTimeout,
}

pub fn parse(settings_text: &str) -> serde_json::Result<Value> {
    match settings_text.trim_start_matches('\u{feff}') {
        blank if blank.trim().is_empty() => Ok(Value::Object(Default::default())),
        text => serde_json::from_str(text),
    }
}

pub fn entries(host: Host, settings: &Value) -> Vec<HookEntry> {
    let events = settings["hooks"].as_object().into_iter().flatten();
    events
        .flat_map(|(name, groups)| handlers(groups).filter_map(move |handler| entry(host, name, handler)))
        .collect()
}

/// Whether these settings of Claude Code's run ralph when the agent stops.
pub fn supervises_stops(settings_text: &str) -> bool {
    parse(settings_text).is_ok_and(|settings| {
        enables_plugin(&settings) == Some(true)
            || entries(Host::Claude, &settings).iter().any(|entry| entry.event == HookEvent::Stop)
    })
}

/// Whether these settings switch every hook off, or the plugin with no Stop entry in its place.
pub fn disables_hooks(settings_text: &str) -> bool {
    parse(settings_text).is_ok_and(|settings| {
        settings["disableAllHooks"] == true
            || settings["hooksConfig"]["enabled"] == false
            || enables_plugin(&settings) == Some(false) && !supervises_stops(settings_text)
    })
}

/// `None` if these settings leave that to others.
pub fn enables_plugin(settings: &Value) -> Option<bool> {
    settings["enabledPlugins"][PLUGIN].as_bool()
}

/// An event holds matcher groups, and each group holds handlers.
fn handlers(groups: &Value) -> impl Iterator<Item = &Value> {
    groups.as_array().into_iter().flatten().filter_map(|group| group["hooks"].as_array()).flatten()
}

fn entry(host: Host, event_name: &str, handler: &Value) -> Option<HookEntry> {
    let command = HookCommand::of(handler)?;
    let form = &host.row().entries;
    let event = host.event_named(event_name);
    let seconds = handler["timeout"].as_f64().map(|units| units * form.timeout_unit.as_secs_f64());
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let timeout = timeout.filter(|timeout| !timeout.is_zero());
    let flaw = if handler["async"] == true {
        Some(Flaw::Async)
    } else if handler.get("if").is_some() {
        Some(Flaw::Conditional)
    } else if handler.get("timeout").is_some() && timeout.is_none() {
        Some(Flaw::BadTimeout)
    } else {
        None
    };
    Some(HookEntry {
        event,
        event_name: event_name.to_owned(),
        mode: command.mode()?,
        command,
        timeout: timeout.unwrap_or((form.default_timeout)(event)),
        flaw,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_handler(event: &str, handler: Value) -> Value {
        json!({"hooks": {event: [{"hooks": [{"type": "command", "command": "true"}, handler]}]}})
    }

    #[test]
    fn only_a_stop_entry_supervises_stops() {
        let handler = json!({"type": "command", "command": "ralph hook"});
        assert!(supervises_stops(&format!("\u{feff}{}", with_handler("Stop", handler.clone()))));
        assert!(!supervises_stops(&with_handler("SessionEnd", handler).to_string()));
    }

    #[test]
    fn odd_settings_hold_no_entry_and_disable_nothing() {
        for text in ["", "{", "[]", "3", r#"{"hooks":[]}"#, r#"{"hooks":{"Stop":[1,{"hooks":[null]}]}}"#] {
            assert!(!supervises_stops(text) && !disables_hooks(text), "{text}");
        }
        assert!(disables_hooks(r#"{"disableAllHooks": true}"#));
    }

    #[test]
    fn a_missing_or_unusable_timeout_is_the_clients_default() {
        let seconds = [json!(30), json!(0.5), json!(null), json!(-1), json!("9")].map(|timeout| {
            let handler = json!({"type": "command", "command": "ralph hook", "timeout": timeout});
            entries(Host::Claude, &with_handler("Stop", handler))[0].timeout.as_secs_f64()
        });
        assert_eq!(seconds, [30.0, 0.5, 600.0, 600.0, 600.0]);
    }
}
