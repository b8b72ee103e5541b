//! The hook in Copilot, in Gemini and in a client that ralph does not know.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use super::{STATE, with};
use crate::support::{Answer, CLAIM, COMMIT, Project, assert_text};

fn from(host: &str, project: &Project, event: &str, mut fields: Value) -> Answer {
    fields["hook_event_name"] = event.into();
    project.hook(&["--host", host, "--on-request"], fields)
}

#[test]
fn init_and_remove_keep_the_users_settings() {
    for (host, file) in [("copilot", ".github/hooks/ralph.json"), ("gemini", ".gemini/settings.json")] {
        let project = Project::failing();
        project.commit(".gemini/settings.json", "{\n\t\"theme\": \"dark\"\n}");
        project.sh(&format!("ralph init --agent {host}"));
        assert_text(&project.read(file), contains(format!("ralph hook --host {host} --on-request")));
        project.sh(&format!("ralph init --agent {host}")).stdout(contains("already set up"));
        project.sh("ralph doctor").stdout(contains("until you trust its folder"));
        project.sh("ralph init --remove");
        project.sh("git status --porcelain --ignored").stdout("");
    }
}

#[test]
fn a_missing_ralph_does_not_hold_gemini() {
    let project = Project::failing();
    project.sh("ralph init --agent gemini");
    let settings: Value = serde_json::from_str(&project.read(".gemini/settings.json")).unwrap();
    let line = settings["hooks"]["AfterAgent"][0]["hooks"][0]["command"].as_str().unwrap();
    project.command("/bin/sh").env("PATH", "/nowhere").args(["-c", line]).assert().code(1);
}

#[test]
fn advice_fits_the_host_that_the_run_recorded() {
    let project = Project::failing();
    from("gemini", &project, "BeforeAgent", json!({"prompt": "/ralph work"}));
    let stop = from("gemini", &project, "AfterAgent", json!({"prompt_response": CLAIM}));
    assert_text(stop.reason(), contains("FAIL: test_answer"));
    from("gemini", &project, "SessionEnd", json!({}));
    project.sh("ralph status").stdout(contains("`gemini --resume`"));
}

#[test]
fn ralph_lets_go_before_copilot_overrides_it_and_says_that_nothing_is_verified() {
    let project = Project::failing();
    from("copilot", &project, "UserPromptSubmit", json!({"prompt": "/ralph work"}));
    let mut answers = Vec::new();
    for turn in 0..9 {
        project.commit("work.txt", turn.to_string());
        let fields = json!({"last_assistant_message": "Working.", "stop_hook_active": turn > 0});
        answers.push(from("copilot", &project, "Stop", fields));
    }
    assert_text(answers[7].reason(), contains("tell the user that the work is not verified"));
    assert_text(answers[8].farewell(), contains("only 8 times").and(contains("not verified")));
    project.assert_at("interrupted", 9);
    from("copilot", &project, "UserPromptSubmit", json!({"prompt": "Go on."}));
    project.assert_at("running", 9);
}

#[test]
fn taking_a_hosts_entries_out_during_a_run_is_a_finding() {
    let project = Project::passing();
    project.sh(&format!("ralph init --agent gemini && {COMMIT}"));
    from("gemini", &project, "BeforeAgent", json!({"prompt": "/ralph work"}));
    project.commit(".gemini/settings.json", "{}");
    let stop = from("gemini", &project, "AfterAgent", json!({"prompt_response": CLAIM}));
    assert_text(stop.reason(), contains("[FAIL] integrity").and(contains(".gemini/settings.json")));
}

#[test]
fn an_unknown_host_is_told_once_and_never_held() {
    let project = Project::failing();
    let temporary = project.folder.display().to_string();
    let project = with(project, &[("TMPDIR", &temporary)]);
    let cursor = json!({"hook_event_name": "stop", "conversation_id": "c", "cursor_version": "2.0"});
    assert_text(project.hook(&[], cursor.clone()).farewell(), contains("does not supervise Cursor"));
    assert!(project.hook(&[], cursor).is_silent());
    assert_text(project.hook(&["--host", "zed"], json!({})).farewell(), contains("does not supervise zed"));
    assert!(!project.exists(STATE));
}
