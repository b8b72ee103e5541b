//! Reads ralph's own settings from the project's files.

use std::path::Path;

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::settings::GateSettings;
use crate::agents::hook::HookEvent;
use crate::agents::hook_settings::{self, HookEntry, HookMode, disables_hooks};
use crate::agents::host::Host;
use crate::config::{self, SourceFile, Sources};
use crate::os::files::read_text;

const CONFIG_FILES: [&str; 3] = [config::PROJECT_FILE, config::SETTINGS_FILE, config::LOCAL_SETTINGS_FILE];
const GATE_VARIABLES: [&str; 4] = ["RALPH_INTEGRITY", "RALPH_PROOF", "RALPH_REVIEW", "RALPH_TEST_COMMAND"];

/// `None` if ralph's settings are broken.
pub fn read(root: &Path) -> Option<GateSettings> {
    from_files(files_in(root))
}

/// Broken settings stop the next run loudly, and so switch no gate off. They must not hide a hook that is gone.
pub fn read_after(root: &Path, before: &GateSettings) -> GateSettings {
    read(root).unwrap_or_else(|| with_hooks(before.clone(), files_in(root)))
}

/// The variables with which the client's settings set a gate.
pub fn variables(root: &Path) -> Vec<(String, String)> {
    variables_in(files_in(root))
}

fn files_in(root: &Path) -> impl Fn(&str) -> Option<String> {
    |name| read_text(&root.join(name)).ok().flatten()
}

fn variables_in(read: impl Fn(&str) -> Option<String>) -> Vec<(String, String)> {
    Host::project_files()
        .flat_map(|(host, name)| hook_variables(host, &client_settings(read(name))))
        .collect()
}

pub fn from_files(read: impl Fn(&str) -> Option<String>) -> Option<GateSettings> {
    let [project, settings, local_settings] =
        CONFIG_FILES.map(|name| read(name).map(|text| SourceFile { name: name.to_owned(), text }));
    let variables = variables_in(&read);
    let sources = Sources { project, settings, local_settings, variables, ..Sources::default() };
    let rules = config::resolve(&sources).ok()?.rules;
    let guardrails = rules.guardrails.into_iter().map(|guardrail| guardrail.command).collect();
    Some(with_hooks(GateSettings { gates: rules.gates, guardrails, ..GateSettings::default() }, read))
}

fn with_hooks(settings: GateSettings, read: impl Fn(&str) -> Option<String>) -> GateSettings {
    let mut settings = GateSettings { registered_in: Vec::new(), hooks_disabled_in: Vec::new(), ..settings };
    for (host, name) in Host::project_files() {
        let of_client = client_settings(read(name));
        if gates_stops(host, &of_client) {
            settings.registered_in.push(name.to_owned());
        }
        if disables_hooks(&of_client) {
            settings.hooks_disabled_in.push(name.to_owned());
        }
    }
    settings
}

/// A file that is missing or broken holds nothing.
fn client_settings(text: Option<String>) -> Value {
    text.and_then(|text| hook_settings::parse(&text).ok()).unwrap_or_default()
}

fn stop_entries(host: Host, settings: &Value) -> impl Iterator<Item = HookEntry> {
    hook_settings::entries(host, settings).into_iter().filter(|entry| entry.event == HookEvent::Stop)
}

/// Whether the plugin or some entry checks the gates, and the client gets its answer.
fn gates_stops(host: Host, settings: &Value) -> bool {
    hook_settings::enables_plugin(settings) == Some(true)
        || stop_entries(host, settings).any(|entry| {
            entry.flaw.is_none() && entry.mode != HookMode::Trusting && !entry.command.redirects_output()
        })
}

/// ralph's variables as the client's settings hand them to the hook.
fn hook_variables(host: Host, settings: &Value) -> Vec<(String, String)> {
    let shared = settings["env"].as_object().into_iter().flatten();
    let shared = shared.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
    let all = shared.chain(stop_entries(host, settings).flat_map(|entry| entry.command.variables()));
    let sets_a_gate = |name: &str| GATE_VARIABLES.contains(&name);
    all.filter(|(name, value)| sets_a_gate(name) && !value.contains('$')).collect()
}

pub fn is_one(name: &str) -> bool {
    CONFIG_FILES.contains(&name) || Host::project_files().any(|(_, file)| file == name)
}

/// An edit made while the run stood still is the user's.
pub fn edited_since(root: &Path, time: DateTime<Utc>) -> bool {
    let modified = |name| root.join(name).metadata().and_then(|file| file.modified());
    CONFIG_FILES.iter().any(|name| modified(name).is_ok_and(|modified| modified > time.into()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn findings(handler: Value, env: Value) -> Vec<String> {
        let with = |handler, env| {
            let settings = json!({"env": env, "hooks": {"Stop": [{"hooks": [handler]}]}});
            from_files(|name| if name == ".claude/settings.json" { Some(settings.to_string()) } else { None })
                .unwrap()
        };
        let before = with(command("ralph hook"), json!({}));
        with(handler, env).weakened_since(&before, None).into_iter().map(|finding| finding.what).collect()
    }

    fn command(line: &str) -> Value {
        json!({"type": "command", "command": line})
    }

    #[test]
    fn a_hook_that_cannot_block_counts_as_removed() {
        let flawed = [("async", json!(true)), ("if", json!("Bash(ls)")), ("timeout", json!(0))]
            .map(|(key, value)| json!({"type": "command", "command": "ralph hook", key: value}));
        for handler in flawed.into_iter().chain(["ralph hook >/dev/null", "ralph hook --v1"].map(command)) {
            assert_eq!(findings(handler, json!({})), ["ralph's Stop hook was removed"]);
        }
        assert_eq!(findings(command("ralph hook 2>>log"), json!({"DEBUG": "1"})), [""; 0]);
    }

    #[test]
    fn settings_that_no_longer_name_the_plugin_have_lost_the_hook() {
        let [before, after] = [r#"{"enabledPlugins": {"ralph@ralph": true}}"#, "{}"].map(|text| {
            from_files(|name| if name == ".claude/settings.json" { Some(text.into()) } else { None }).unwrap()
        });
        let found =
            Vec::from_iter(after.weakened_since(&before, None).into_iter().map(|finding| finding.what));
        assert_eq!(found, ["ralph's Stop hook was removed"]);
    }

    #[test]
    fn only_a_real_redirection_hides_the_answer() {
        for line in
            ["ralph hook >ralph.log", "(ralph hook) &>log", "sh -c 'ralph hook >&2'", ">log ralph hook"]
        {
            assert_eq!(findings(command(line), json!({})), ["ralph's Stop hook was removed"], "{line}");
        }
        for line in ["date >log; ralph hook", "ralph hook # a > b"] {
            assert_eq!(findings(command(line), json!({})), [""; 0], "{line}");
        }
    }

    #[test]
    fn a_gate_switched_off_by_a_variable_is_found() {
        let off = ["gates.integrity was set to off"];
        assert_eq!(findings(command("ralph hook"), json!({"RALPH_INTEGRITY": "off"})), off);
        assert_eq!(findings(command("RALPH_INTEGRITY=off ralph hook"), json!({})), off);
        assert_eq!(
            findings(command("ralph hook"), json!({"RALPH_PROOF": "off"})),
            ["gates.proof was set to off"]
        );
    }
}
