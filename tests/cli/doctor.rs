//! `ralph doctor`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{COMMIT, Project, finish, is_alive, pid_in, signal};

const SETTINGS: &str = ".claude/settings.json";

/// A passing project after `ralph init`, whose `claude` prints this version.
fn set_up(version: &str) -> Project {
    let mut project = Project::passing();
    project.sh(&format!("ralph init && {COMMIT} && mkdir ../bin"));
    project.sh(&format!("printf '#!/bin/sh\\necho {version}' > ../bin/claude && chmod +x ../bin/claude"));
    let path = format!("{}/bin:{}", project.folder.display(), project.output_of("printf %s \"$PATH\""));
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

#[test]
fn every_way_to_init_is_ready() {
    let project = healthy();
    for flags in ["", "--always", "--always --local"] {
        project.sh(&format!("ralph init {flags}"));
        project.ralph(&["doctor"]).success().stdout(
            contains("blocked an early stop")
                .and(contains("`make test` passed"))
                .and(contains("ralph is ready.")),
        );
    }
}

#[test]
fn a_project_without_the_hook_is_told_to_init() {
    Project::passing()
        .ralph(&["doctor"])
        .code(1)
        .stdout(contains("not registered").and(contains("ralph init")));
}

#[test]
fn a_project_that_uses_only_the_loop_is_ready_for_that() {
    let project = Project::passing();
    project.agent(&["true"], "");
    project
        .ralph(&["doctor"])
        .code(1)
        .stdout(contains("`ralph run` is ready.").and(contains("not ready").not()));
    project
        .ralph(&["doctor", "--loop"])
        .success()
        .stdout(contains("`ralph run` is ready.").and(contains("hook").not()));
    project.configure_agent("./gone --flag", "");
    project
        .ralph(&["doctor", "--loop"])
        .code(1)
        .stdout(contains("cannot find `./gone`").and(contains("not ready")));
    assert_eq!(project.calls(), 0);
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
        project.ralph(&["doctor"]).code(1).stdout(contains(why));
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
        project.ralph(&["doctor"]).success().stdout(contains("blocked an early stop"));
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

    let files = || project.output_of("find .. -type f | sort");
    let before = files();
    project
        .ralph(&["doctor"])
        .success()
        .stdout(contains("blocked an early stop").and(contains("no PostToolBatch entry")));
    assert_eq!(files(), before);
}

#[test]
fn on_request_needs_the_prompt_event() {
    let project = healthy();
    change_settings(&project, |settings| settings["hooks"]["UserPromptSubmit"] = json!([]));
    project.ralph(&["doctor"]).code(1).stdout(contains("no run can ever start"));
}

#[test]
fn a_short_timeout_fails_unless_the_checks_fit_in_it() {
    let project = healthy();
    set_stop_entry(&project, json!({"command": "ralph hook --on-request", "timeout": 30}));
    project.ralph(&["doctor"]).code(1).stdout(contains("may take 30s").and(contains("86400")));
    project.write("ralph.toml", "gates.timeout = '20s'\n");
    project.ralph(&["doctor"]).success().stdout(contains("ralph is ready."));
}

#[test]
fn the_block_cap_must_outlast_the_no_progress_limit() {
    let project = healthy();
    change_settings(&project, |settings| settings["env"]["RALPH_NO_PROGRESS_LIMIT"] = "9".into());
    project.ralph(&["doctor"]).code(1).stdout(contains("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"));
    for cap in ["9", "0"] {
        change_settings(&project, |settings| settings["env"]["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"] = cap.into());
        project.ralph(&["doctor"]).success().stdout(contains("ralph is ready."));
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
        project.ralph(&["doctor"]).code(1).stdout(contains(why).and(contains("home/.claude/settings.json")));
    }
    project.write(user_file, project.read(SETTINGS));
    project.ralph(&["doctor"]).success().stdout(contains("ralph is ready."));
}

#[test]
fn bad_config_and_a_missing_identity_are_both_reported() {
    let project = healthy();
    project.write("ralph.toml", "[limits]\nmax_iteration = 3\n");
    project.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    project
        .ralph(&["doctor"])
        .code(1)
        .stdout(contains("max_iterations").and(contains("user.email")).and(contains("2 problems")));
}

#[test]
fn red_tests_are_a_warning_and_tests_that_cannot_run_a_failure() {
    let project = healthy();
    project.write("answer.txt", "41\n");
    project
        .ralph(&["doctor"])
        .success()
        .stdout(contains("fails already").and(contains("FAIL: test_answer")).and(contains("1 warning")));
    project.write("ralph.toml", "gates.test_command = './no-such-runner'\n");
    project.ralph(&["doctor"]).code(1).stdout(contains("cannot run"));
    project.write("ralph.toml", "gates = { test_command = 'sleep 300', timeout = '1s' }\n");
    project.ralph(&["doctor"]).code(1).stdout(contains("did not finish"));
}

#[test]
fn an_old_client_fails_and_an_unknown_one_is_a_warning() {
    set_up("2.1.99").ralph(&["doctor"]).code(1).stdout(contains("too old").and(contains("claude update")));
    set_up("2.1.214").ralph(&["doctor"]).success().stdout(contains("older than"));
    set_up("hello").ralph(&["doctor"]).success().stdout(contains("printed no version"));
}

#[test]
fn an_interrupt_ends_the_tests_too() {
    let project = healthy();
    project.write("ralph.toml", "gates.test_command = 'echo $$ > ../pid; exec sleep 300'\n");
    let doctor = project.start_ralph(&["doctor"]);
    let tests = pid_in(&project.folder.join("pid"));
    signal(&doctor, "INT");
    finish(doctor).code(130);
    assert!(!is_alive(&tests));
}

#[test]
fn a_background_process_with_output_of_its_own_is_harmless() {
    let project = healthy();
    set_stop_entry(&project, json!({"command": "sleep 300 >/dev/null 2>&1 & ralph hook --on-request"}));
    project.ralph(&["doctor"]).success().stdout(contains("ralph is ready."));
}

#[test]
fn an_entry_that_the_client_passes_over_fails_until_init_mends_it() {
    let project = healthy();
    for (key, value) in [("timeout", json!("86400")), ("timeout", json!(0)), ("if", json!("Bash(ls)"))] {
        set_stop_entry(&project, json!({"command": "ralph hook --on-request", key: value}));
        project.ralph(&["doctor"]).code(1).stdout(contains(format!("its \"{key}\"")));
        project.sh("ralph init");
        project.ralph(&["doctor"]).success().stdout(contains("ralph is ready."));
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
        project.ralph(&["doctor"]).code(1).stdout(contains("on PostToolBatch").and(contains(why)));
    }
}

#[test]
fn a_state_that_stops_every_run_fails() {
    let project = healthy();
    project.write(".ralph-v2-state.json", r#"{"version": 99}"#);
    project.ralph(&["doctor"]).code(1).stdout(contains("newer ralph"));
}

#[test]
fn the_tests_are_tried_as_a_run_would_try_them() {
    let mut project = Project::repository();
    project
        .set("GIT_DIR", "/nowhere")
        .set("RALPH_TEST_COMMAND", "git rev-parse HEAD && echo 'Ran 0 tests in 0.000s'");
    project.ralph(&["doctor"]).stdout(contains("exited 0, but ran no test"));
}
