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

/// Whether these settings switch every hook off, or the plugin with no Stop entry in its place.
pub fn disables_hooks(settings: &Value) -> bool {
    settings["disableAllHooks"] == true
        || settings["hooksConfig"]["enabled"] == false
        || enables_plugin(settings) == Some(false)
            && entries(Host::Claude, settings).iter().all(|entry| entry.event != HookEvent::Stop)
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
    fn only_a_stop_entry_stands_in_for_the_plugin() {
        for (event, is_disabled) in [("Stop", false), ("SessionEnd", true)] {
            let mut settings = with_handler(event, json!({"type": "command", "command": "ralph hook"}));
            settings["enabledPlugins"] = json!({PLUGIN: false});
            assert_eq!(disables_hooks(&parse(&format!("\u{feff}{settings}")).unwrap()), is_disabled);
        }
    }

    #[test]
    fn odd_settings_hold_no_entry_and_disable_nothing() {
        for text in ["", "[]", "3", r#"{"hooks":[]}"#, r#"{"hooks":{"Stop":[1,{"hooks":[null]}]}}"#] {
            let settings = parse(text).unwrap();
            assert!(entries(Host::Claude, &settings).is_empty() && !disables_hooks(&settings), "{text}");
        }
        assert!(disables_hooks(&json!({"disableAllHooks": true})));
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
