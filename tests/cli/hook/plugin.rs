//! The plugin's files, and its hook beside one in the settings.

use std::fs;
use std::path::Path;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{Answer, Project, assert_text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn shipped(file: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(file)).unwrap()
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Runs the plugin's entry for an event as the client would.
fn through_plugin(project: &Project, event: &str, mut fields: Value) -> Answer {
    let hooks = parsed(&shipped("plugin/hooks/hooks.json"));
    fields["hook_event_name"] = event.into();
    fields["session_id"] = "a".into();
    let mut shell = project.command("/bin/sh");
    shell.args(["-c", hooks["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()]);
    shell.env("CLAUDE_PLUGIN_ROOT", format!("{ROOT}/plugin"));
    Answer::of(shell.write_stdin(fields.to_string()).assert())
}

#[test]
fn the_plugin_has_the_events_timeouts_and_command_that_init_writes() {
    let project = Project::repository();
    project.sh("ralph init");
    let timeouts = |text: &str| {
        let hooks = parsed(text)["hooks"].as_object().unwrap().clone();
        Vec::from_iter(
            hooks.into_iter().map(|(event, groups)| (event, groups[0]["hooks"][0]["timeout"].clone())),
        )
    };
    assert_eq!(
        timeouts(&shipped("plugin/hooks/hooks.json")),
        timeouts(&project.read(".claude/settings.json"))
    );
    assert_eq!(shipped("plugin/skills/ralph/SKILL.md"), project.read(".claude/skills/ralph/SKILL.md"));
}

#[test]
fn the_checkouts_root_is_the_same_plugin() {
    assert_eq!(shipped("hooks/hooks.json").replace("}/plugin/", "}/"), shipped("plugin/hooks/hooks.json"));
    let mut manifest = parsed(&shipped("plugin/.claude-plugin/plugin.json"));
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    manifest["skills"] = "./plugin/skills".into();
    assert_eq!(parsed(&shipped(".claude-plugin/plugin.json")), manifest);
}

#[test]
fn it_leaves_to_the_settings_each_event_that_they_answer() {
    let project = Project::failing();
    let register = |in_background: bool| {
        let entry = json!({"type": "command", "command": "ralph hook", "async": in_background});
        project.write(
            "../home/.claude/settings.json",
            json!({"hooks": {"Stop": [{"hooks": [entry]}]}}).to_string(),
        );
    };
    let stop = || through_plugin(&project, "Stop", json!({"last_assistant_message": "Working."}));
    register(false);
    assert_text(
        through_plugin(&project, "UserPromptSubmit", json!({"prompt": "/ralph work"})).message(),
        contains("supervising"),
    );
    assert!(stop().is_silent());
    project.assert_at("running", 0);
    register(true);
    assert!(stop().blocks());
}

#[test]
fn switching_it_off_during_a_run_is_a_finding() {
    let project = Project::passing();
    let settings = |is_on: bool| json!({"enabledPlugins": {"ralph@ralph": is_on}}).to_string();
    project.commit(".claude/settings.json", settings(true));
    project.request("work");
    project.commit(".claude/settings.json", settings(false));
    assert_text(
        project.claim().reason(),
        contains("[FAIL] integrity").and(contains(".claude/settings.json")),
    );
}
