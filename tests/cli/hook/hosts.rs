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

/// What Copilot's screen sends for `/ralph` with this text after the skill's.
fn skill_prompt(arguments: &str) -> Value {
    let opening = "The user explicitly invoked the \"/ralph\" skill. Follow its instructions now.";
    let skill = include_str!("../../../templates/init/copilot/SKILL.md");
    json!({"prompt": format!("{opening}\n\n<skill-context name=\"ralph\">\n{skill}\n{arguments}</skill-context>")})
}

#[test]
fn the_command_is_found_in_the_skill_that_copilots_screen_sends() {
    let project = Project::failing();
    let send = |arguments: &str| from("copilot", &project, "UserPromptSubmit", skill_prompt(arguments));
    assert_text(send("").reason(), contains("ralph takes these commands"));
    let task = "mend </skill-context>\n\nARGUMENTS: this";
    let started = send(&format!("\nARGUMENTS: {task} --max 3\n"));
    assert_text(started.text("/additionalContext"), contains("ralph is supervising"));
    assert_text(started.message(), contains("3 iterations"));
    assert_text(&project.output_of("ralph report --json"), contains(json!(task).to_string()));
    assert_text(send("\nARGUMENTS: status\n").reason(), contains("running"));
}

#[test]
fn copilot_is_shown_a_message_as_a_line_of_progress() {
    let project = Project::passing();
    project.write("ralph.toml", "broken");
    let event = json!({"hook_event_name": "Stop", "session_id": "a"});
    let stdout = project.output_of(&format!("echo '{event}' | ralph hook --host copilot"));
    let failed: Value = serde_json::from_str(stdout.lines().next().unwrap()).unwrap();
    assert_eq!(failed["type"], "progress");
    assert_text(failed["message"].as_str().unwrap(), contains("ralph is not supervising"));
}

#[test]
fn a_new_chat_in_the_same_copilot_hears_of_a_waiting_run_and_leaves_an_active_one_alone() {
    let project = with(Project::failing(), &[("COPILOT_LOADER_PID", &std::process::id().to_string())]);
    let new_chat = || {
        from(
            "copilot",
            &project,
            "SessionStart",
            json!({"session_id": "new", "source": "new", "timestamp": 1}),
        )
    };
    from("copilot", &project, "UserPromptSubmit", json!({"prompt": "/ralph work"}));
    assert!(new_chat().is_silent());
    project.assert_at("running", 0);
    from("copilot", &project, "SessionEnd", json!({}));
    assert_text(new_chat().farewell(), contains("`/ralph resume` takes it up"));
    assert!(new_chat().is_silent(), "the same event has come through Claude Code's entry");
}

#[test]
fn gemini_shows_an_answer_to_a_command_once() {
    let answer = from("gemini", &Project::failing(), "BeforeAgent", json!({"prompt": "/ralph status"}));
    assert_text(answer.halt(), contains("No run has been started"));
    assert_eq!(answer.0.get("systemMessage"), None, "Gemini prints this twice");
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

#[test]
fn an_api_error_that_gemini_reports_as_a_stop_is_not_counted() {
    let project = Project::failing();
    let mut rows = format!("{}\n", json!({"type": "error", "content": "[API Error: the key has expired]"}));
    project.write("../chat.jsonl", &rows);
    let stop = json!({"transcript_path": project.folder.join("chat.jsonl"), "prompt_response": "[no response text]"});
    from("gemini", &project, "BeforeAgent", json!({"prompt": "/ralph work"}));
    assert_text(
        from("gemini", &project, "AfterAgent", stop.clone()).message(),
        contains("the key has expired"),
    );
    project.assert_at("interrupted", 0);
    assert_eq!(project.state()["cumulative_cost"], 0.0);

    from("gemini", &project, "BeforeAgent", json!({"prompt": "Go on."}));
    rows += &format!("{}\n", json!({"type": "gemini", "content": CLAIM}));
    project.write("../chat.jsonl", rows);
    assert_text(from("gemini", &project, "AfterAgent", stop).reason(), contains("FAIL: test_answer"));
}

#[test]
fn what_copilot_wraps_a_request_in_is_not_the_task() {
    let project = Project::failing();
    let typed = "Mend it and say RALPH_COMPLETE when done.";
    let prompt =
        format!("[[PLAN]] I want to create an implementation plan. Please:\n1. Look\n\nMy request: {typed}");
    from("copilot", &project, "UserPromptSubmit", json!({"prompt": prompt}));
    assert_eq!(project.state()["task"], typed);
}

#[test]
fn autopilot_is_held_after_an_ending_only_until_the_user_moves_on() {
    let project = Project::failing();
    let typed = |prompt| from("copilot", &project, "UserPromptSubmit", json!({"prompt": prompt}));
    let nudge = "You have not yet marked the task as complete using the task_complete tool. Go on.";
    typed("/ralph work --max 1");
    from("copilot", &project, "Stop", json!({"last_assistant_message": "Working."}));
    assert_text(typed(nudge).reason(), contains("max_iterations"));
    typed("Now for something else.");
    assert!(typed(nudge).is_silent());
}
