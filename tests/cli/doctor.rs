//! `ralph doctor`.

use serde_json::{Value, json};

use crate::support::{COMMIT, Project, assert_has, finish, is_alive, pid_in, signal};

const SETTINGS: &str = ".claude/settings.json";

/// A passing project after `ralph init`, whose `claude` prints this version.
fn set_up(version: &str) -> Project {
    let mut project = Project::passing();
    project.sh(&format!("ralph init && {COMMIT} && mkdir ../bin"));
    project.sh(&format!("printf '#!/bin/sh\\necho {version}' > ../bin/claude && chmod +x ../bin/claude"));
    let path = format!("{}/bin:{}", project.folder.display(), project.sh("printf %s \"$PATH\""));
    project.set("PATH", &path);
    project
}

fn healthy() -> Project {
    set_up("2.1.358")
}

fn change_settings(project: &Project, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    change(&mut settings);
    project.write(SETTINGS, settings.to_string());
}

fn set_stop_entry(project: &Project, mut handler: Value) {
    handler["type"] = "command".into();
    change_settings(project, |settings| settings["hooks"]["Stop"][0]["hooks"][0] = handler);
}

#[track_caller]
fn assert_doctor(project: &Project, code: i32, parts: &[&str]) {
    let done = project.ralph(&["doctor"]);
    assert_eq!(done.code, Some(code), "{}{}", done.stdout, done.stderr);
    assert_has(&done.stdout, parts);
}

#[test]
fn every_way_to_init_is_ready() {
    let project = healthy();
    for flags in ["", "--always", "--always --local"] {
        project.sh(&format!("ralph init {flags}"));
        assert_doctor(&project, 0, &["blocked an early stop", "`make test` passed", "ralph is ready."]);
    }
}

#[test]
fn a_project_without_the_hook_is_told_to_init() {
    assert_doctor(&Project::passing(), 1, &["not registered", "ralph init"]);
}

#[test]
fn a_command_that_the_client_would_not_heed_fails() {
    let project = healthy();
    for (command, why) in [
        ("echo hi; ralph hook --on-request", "other than one JSON object"),
        ("ralph hook --on-request; echo {}", "other than one JSON object"),
        ("ralph hook --on-request >/dev/null", "let an unfinished run stop"),
        ("ralph hook --on-request --bogus", "--bogus"),
        ("sleep 300 & ralph hook --on-request", "holds its output open"),
        ("hooks/ralph-v2.sh", "exited with 127"),
    ] {
        set_stop_entry(&project, json!({"command": command}));
        assert_doctor(&project, 1, &[why]);
    }
}

#[test]
fn both_forms_resolve_the_project_folder() {
    let project = healthy();
    project.sh("ln -s \"$(command -v ralph)\" ralph");
    for handler in [
        json!({"command": "\"$CLAUDE_PROJECT_DIR\"/ralph hook --on-request"}),
        json!({"command": "${CLAUDE_PROJECT_DIR}/ralph", "args": ["hook", "--on-request"]}),
    ] {
        set_stop_entry(&project, handler);
        assert_doctor(&project, 0, &["blocked an early stop"]);
    }
}

#[test]
fn the_rehearsal_touches_nothing_of_a_real_run() {
    let mut project = healthy();
    let outside = |name: &str| project.folder.join(name).display().to_string();
    let [state, log, ran] = ["state", "log", "ran"].map(outside);
    let config = format!("notify.command = 'touch {ran}'\n[[guardrails]]\ncommand = 'touch {ran}'\n");
    project.write("../home/config/ralph/config.toml", format!("files.progress = '{log}'\n{config}"));
    let config_home = outside("home/config");
    project.set("XDG_CONFIG_HOME", &config_home).set("RALPH_STATE_FILE", &state);
    let command =
        format!("cd \"$CLAUDE_PROJECT_DIR\" && RALPH_MAX_ITERATIONS=1 RALPH_STATE_FILE='{state}' ralph hook");
    project.commit(SETTINGS, json!({"env": {"RALPH_PROGRESS_FILE": log}}).to_string());
    change_settings(&project, |settings| {
        settings["hooks"] = json!({"Stop": [{"hooks": [{"type": "command", "command": command}]}]});
    });

    let files = || project.sh("find .. -type f | sort");
    let before = files();
    assert_doctor(&project, 0, &["blocked an early stop", "no PostToolBatch entry"]);
    assert_eq!(files(), before);
}

#[test]
fn on_request_needs_the_prompt_event() {
    let project = healthy();
    change_settings(&project, |settings| settings["hooks"]["UserPromptSubmit"] = json!([]));
    assert_doctor(&project, 1, &["no run can ever start"]);
}

#[test]
fn a_short_timeout_fails_unless_the_checks_fit_in_it() {
    let project = healthy();
    set_stop_entry(&project, json!({"command": "ralph hook --on-request", "timeout": 30}));
    assert_doctor(&project, 1, &["may take 30s", "86400"]);
    project.write("ralph.toml", "gates.timeout = '20s'\n");
    assert_doctor(&project, 0, &["ralph is ready."]);
}

#[test]
fn the_block_cap_must_outlast_the_no_progress_limit() {
    let project = healthy();
    change_settings(&project, |settings| settings["env"]["RALPH_NO_PROGRESS_LIMIT"] = "9".into());
    assert_doctor(&project, 1, &["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"]);
    for cap in ["9", "0"] {
        change_settings(&project, |settings| settings["env"]["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"] = cap.into());
        assert_doctor(&project, 0, &["ralph is ready."]);
    }
}

#[test]
fn other_settings_files_can_break_the_set_up() {
    let project = healthy();
    let user_file = "../home/.claude/settings.json";
    for (settings, why) in [
        (project.read(SETTINGS).replace(" --on-request", ""), "registered twice"),
        (r#"{"disableAllHooks": true}"#.to_owned(), "switches every hook off"),
        ("{".to_owned(), "not valid JSON"),
    ] {
        project.write(user_file, settings);
        assert_doctor(&project, 1, &[why, "home/.claude/settings.json"]);
    }
    project.write(user_file, project.read(SETTINGS));
    assert_doctor(&project, 0, &["ralph is ready."]);
}

#[test]
fn bad_config_and_a_missing_identity_are_both_reported() {
    let project = healthy();
    project.write("ralph.toml", "[limits]\nmax_iteration = 3\n");
    project.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    assert_doctor(&project, 1, &["max_iterations", "user.email", "2 problems"]);
}

#[test]
fn red_tests_are_a_warning_and_tests_that_cannot_run_a_failure() {
    let project = healthy();
    project.write("answer.txt", "41\n");
    assert_doctor(&project, 0, &["fails already", "FAIL: test_answer", "1 warning"]);
    project.write("ralph.toml", "gates.test_command = './no-such-runner'\n");
    assert_doctor(&project, 1, &["cannot run"]);
    project.write("ralph.toml", "gates = { test_command = 'sleep 300', timeout = '1s' }\n");
    assert_doctor(&project, 1, &["did not finish"]);
}

#[test]
fn an_old_client_fails_and_an_unknown_one_is_a_warning() {
    assert_doctor(&set_up("1.0.128"), 1, &["too old", "claude update"]);
    assert_doctor(&set_up("2.1.99"), 0, &["older than"]);
    assert_doctor(&set_up("hello"), 0, &["printed no version"]);
}

#[test]
fn an_interrupt_ends_the_tests_too() {
    let project = healthy();
    project.write("ralph.toml", "gates.test_command = 'echo $$ > ../pid; exec sleep 300'\n");
    let doctor = project.start_ralph(&["doctor"], "");
    let tests = pid_in(&project.folder.join("pid"));
    signal(&doctor, "INT");
    assert_eq!(finish(doctor).code, Some(130));
    assert!(!is_alive(&tests));
}

#[test]
fn a_background_process_with_output_of_its_own_is_harmless() {
    let project = healthy();
    set_stop_entry(&project, json!({"command": "sleep 300 >/dev/null 2>&1 & ralph hook --on-request"}));
    assert_doctor(&project, 0, &["ralph is ready."]);
}

#[test]
fn an_entry_that_the_client_passes_over_fails_until_init_mends_it() {
    let project = healthy();
    for (key, value) in [("timeout", json!("86400")), ("timeout", json!(0)), ("if", json!("Bash(ls)"))] {
        set_stop_entry(&project, json!({"command": "ralph hook --on-request", key: value}));
        assert_doctor(&project, 1, &[&format!("its \"{key}\"")]);
        project.sh("ralph init");
        assert_doctor(&project, 0, &["ralph is ready."]);
    }
}

#[test]
fn the_entry_that_holds_limits_inside_a_turn_is_rehearsed_too() {
    let project = healthy();
    for (command, why) in
        [("/gone/ralph hook", "exited with 127"), ("ralph hook >/dev/null", "cancelled run go on")]
    {
        change_settings(&project, |settings| {
            settings["hooks"]["PostToolBatch"][0]["hooks"][0]["command"] = command.into();
        });
        assert_doctor(&project, 1, &["on PostToolBatch", why]);
    }
}

#[test]
fn a_state_that_stops_every_run_fails() {
    let project = healthy();
    project.write(".ralph-v2-state.json", r#"{"version": 99}"#);
    assert_doctor(&project, 1, &["newer ralph"]);
}
