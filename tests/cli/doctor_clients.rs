//! What `ralph doctor` learns from a client's own folders and from its version.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::support::Project;

/// A passing project, with a `program` on the PATH that prints `version`.
fn with_client(program: &str, version: &str) -> Project {
    let mut project = Project::passing();
    project.write(&format!("../bin/{program}"), format!("#!/bin/sh\necho '{version}'\n"));
    project.sh("chmod +x ../bin/*");
    let path = format!("{}/bin:{}", project.folder.display(), project.output_of("printf %s \"$PATH\""));
    project.set("PATH", &path);
    project
}

#[test]
fn a_copilot_that_drops_the_hooks_words_is_too_old() {
    for (version, code, words) in [
        ("1.0.64", 1, "version 1.0.64 is too old"),
        ("1.0.65", 0, "version 1.0.65 is older than"),
        ("1.1.0", 0, "version 1.1.0\n"),
    ] {
        let project = with_client("copilot", &format!("GitHub Copilot CLI {version}."));
        project.sh("ralph init --agent copilot");
        project.ralph(&["doctor"]).code(code).stdout(contains(words));
    }
}

#[test]
fn the_plugin_is_found_in_a_plugins_folder_that_was_moved() {
    let mut project = with_client("claude", "2.1.358");
    let install = json!({"installPath": concat!(env!("CARGO_MANIFEST_DIR"), "/plugin")});
    project
        .write("../moved/installed_plugins.json", json!({"plugins": {"ralph@ralph": [install]}}).to_string());
    project.write("../home/.claude/settings.json", r#"{"enabledPlugins": {"ralph@ralph": true}}"#);
    project.ralph(&["doctor"]).code(1).stdout(contains("not registered"));

    let moved = project.folder.join("moved").display().to_string();
    project.set("CLAUDE_CODE_PLUGIN_CACHE_DIR", &moved);
    project.ralph(&["doctor"]).success().stdout(contains("the plugin blocked an early stop"));
}

#[test]
fn only_an_administrators_settings_can_lock_hooks_out() {
    let project = with_client("claude", "2.1.358");
    project.sh("ralph init");
    let locks = json!({"strictPluginOnlyCustomization": true, "allowManagedHooksOnly": true});
    project.write("../home/.claude/settings.json", locks.to_string());
    project.ralph(&["doctor"]).success().stdout(contains("allows only").not());
    project.write("../home/.claude/remote-settings.json", locks.to_string());
    project.ralph(&["doctor"]).code(1).stdout(contains("remote-settings.json allows only"));
}
