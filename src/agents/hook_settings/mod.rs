//! Finds and edits ralph's hook entries in a host's settings. Every host, and the plugin, has them in one form.

mod command;
mod edit;
pub mod files;

use std::time::Duration;

use serde_json::Value;

pub use self::command::{HookCommand, HookMode, with_invocation};
pub use self::edit::{register, task_tools_variables, unregister, was_initialised};
use super::hook::EventName;

/// The plugin's name, and its marketplace's.
pub const PLUGIN: &str = "ralph@ralph";

/// How long the client lets a hook run when its entry does not say.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// One place where a settings file runs ralph's hook.
#[derive(Clone, Debug, PartialEq)]
pub struct HookEntry {
    pub event: String,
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

pub fn entries(settings: &Value) -> Vec<HookEntry> {
    let events = settings["hooks"].as_object().into_iter().flatten();
    events.flat_map(|(event, groups)| handlers(groups).filter_map(|handler| entry(event, handler))).collect()
}

/// Whether these settings run ralph when the agent stops.
pub fn supervises_stops(settings_text: &str) -> bool {
    parse(settings_text).is_ok_and(|settings| {
        enables_plugin(&settings) == Some(true)
            || entries(&settings).iter().any(|entry| entry.event == EventName::Stop)
    })
}

/// Whether these settings switch every hook off, or the plugin with no Stop entry in its place.
pub fn disables_hooks(settings_text: &str) -> bool {
    parse(settings_text).is_ok_and(|settings| {
        settings["disableAllHooks"] == true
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

fn entry(event: &str, handler: &Value) -> Option<HookEntry> {
    let command = HookCommand::of(handler)?;
    let timeout = handler["timeout"].as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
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
        event: event.to_owned(),
        mode: command.mode()?,
        command,
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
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
            entries(&with_handler("Stop", handler))[0].timeout.as_secs_f64()
        });
        assert_eq!(seconds, [30.0, 0.5, 600.0, 600.0, 600.0]);
    }
}
