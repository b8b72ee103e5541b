//! The hook as Codex calls it, and `ralph init --agent codex`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{Answer, COMMIT, Project, assert_text, stdout_of};

const HOOKS: &str = ".codex/hooks.json";

fn from_codex(project: &Project, event: &str, mut fields: Value) -> Answer {
    if fields["turn_id"].is_null() {
        fields["turn_id"] = "turn".into();
    }
    project.event(event, fields)
}

fn prompt(project: &Project, words: &str) -> Answer {
    from_codex(project, "UserPromptSubmit", json!({"prompt": words}))
}

/// A stop in a session whose turns had these settings.
fn stop_after_turns(project: &Project, turns: &[Value], message: &str) -> Answer {
    let rows =
        turns.iter().map(|payload| format!("{}\n", json!({"type": "turn_context", "payload": payload})));
    project.write("../rollout-1.jsonl", String::from_iter(rows));
    let transcript = project.folder.join("rollout-1.jsonl");
    from_codex(project, "Stop", json!({"transcript_path": transcript, "last_assistant_message": message}))
}

#[test]
fn a_stop_in_plan_mode_is_a_wait_until_the_mode_changes() {
    let project = Project::failing();
    prompt(&project, "$ralph work");
    let [plan, default] = ["plan", "default"].map(|mode| json!({"collaboration_mode": {"mode": mode}}));
    let waited = stop_after_turns(&project, &[default.clone(), plan.clone()], "");
    assert_text(waited.message(), contains("waiting for your answer to the plan"));
    assert_eq!(project.state()["iteration"], 0);
    for (iteration, later) in [(1, default), (2, json!({"collaboration_mode": 7}))] {
        stop_after_turns(&project, &[plan.clone(), later], "Soon.");
        assert_eq!(project.state()["iteration"], iteration);
    }
}

#[test]
fn a_sandbox_excuses_uncommitted_work_only_if_no_commit_got_through() {
    let read_only = json!({"path": {"type": "special", "value": {"kind": "root"}}, "access": "read"});
    let sandbox = [
        json!({"approval_policy": "never", "permission_profile": {"file_system": {"entries": [read_only]}}}),
    ];
    for (commits, expected) in [(false, "complete"), (true, "repeated_error")] {
        let project = Project::passing();
        prompt(&project, "$ralph work");
        if commits {
            project.commit("first.txt", "work\n");
        }
        project.write("second.txt", "work\n");
        for _ in 0..2 {
            stop_after_turns(&project, &sandbox, "RALPH_COMPLETE");
        }
        assert_eq!(project.status(), expected);
    }
}

#[test]
fn commands_are_heard_and_advised_with_a_dollar() {
    let project = Project::failing();
    assert_text(prompt(&project, "$ralph\n").halt(), contains("\n$ralph status"));
    assert!(prompt(&project, "$ralphs work").is_silent());
    assert!(project.prompt("$ralph is no command in Claude Code").is_silent());
    assert_text(prompt(&project, "$ralph spend $5").message(), contains("supervising"));
    let in_a_new_turn = json!({"prompt": "$ralph status", "turn_id": "next"});
    assert_text(from_codex(&project, "UserPromptSubmit", in_a_new_turn).halt(), contains("spend $5"));
    assert_text(prompt(&project, "$ralph cancel").halt(), contains("`$ralph resume`"));
}

#[test]
fn a_run_that_never_committed_is_told_of_the_sandbox() {
    for commits in [false, true] {
        let project = Project::passing();
        prompt(&project, "$ralph work");
        if commits {
            project.commit("first.txt", "work\n");
        }
        project.write("second.txt", "work\n");
        for _ in 0..2 {
            from_codex(&project, "Stop", json!({"last_assistant_message": "RALPH_COMPLETE"}));
        }
        let status = project.ralph(&["status"]).stdout(contains("repeated_error"));
        assert_eq!(stdout_of(&status).contains("start it with `--add-dir`"), !commits);
    }
}

#[test]
fn a_skill_that_was_picked_from_the_list_starts_a_run() {
    let project = Project::failing();
    prompt(&project, "[$ralph](/my project/.agents/skills/ralph/SKILL.md) fix it");
    assert_eq!(project.status_json()["task"], "fix it");
}

#[test]
fn init_in_a_worktree_points_to_the_main_checkout() {
    let project = Project::failing();
    project
        .sh("git worktree add -q ../other && cd ../other && ! ralph init --agent codex")
        .stderr(contains("main checkout"));
}

#[test]
fn after_a_cancel_tools_are_refused_in_subagents_too_until_the_next_prompt() {
    let project = Project::failing();
    prompt(&project, "$ralph work");
    project.sh("ralph cancel");
    for fields in [json!({}), json!({"agent_id": "sub", "turn_id": "its own"})] {
        let answer = from_codex(&project, "PreToolUse", fields);
        assert_eq!(answer.text("/hookSpecificOutput/permissionDecision"), "deny");
        // Codex would drop the whole answer for this key.
        assert_eq!(answer.0.get("continue"), None);
    }
    from_codex(&project, "UserPromptSubmit", json!({"prompt": "Hello.", "turn_id": "next"}));
    assert!(from_codex(&project, "PreToolUse", json!({"turn_id": "next"})).is_silent());
}

#[test]
fn taking_its_entries_out_during_a_run_is_a_finding_though_claudes_remain() {
    let project = Project::passing();
    project.sh(&format!("ralph init && ralph init --agent codex && {COMMIT}"));
    prompt(&project, "$ralph work");
    project.commit(HOOKS, "{}");
    assert_text(project.claim().reason(), contains("[FAIL] integrity").and(contains(HOOKS)));
}

#[test]
fn init_keeps_the_users_hooks_and_remove_leaves_no_trace() {
    let project = Project::failing();
    project.commit(
        HOOKS,
        "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"beep\"}]}]}\r\n}",
    );
    project.sh("ralph init --agent codex");
    assert_text(
        &project.read(HOOKS),
        contains("beep").and(contains("ralph hook --on-request")).and(contains("PreToolUse")),
    );
    assert!(!project.exists(".claude") && !project.read(HOOKS).contains("env"));
    project.sh("ralph init --agent codex").stdout(contains("already set up"));
    project.sh("ralph init && ralph init --remove");
    project.sh("git status --porcelain --ignored").stdout("");
}

#[test]
fn removing_one_client_keeps_what_the_other_needs() {
    for (first, second) in [("claude", "codex"), ("codex", "claude")] {
        let project = Project::failing();
        project.sh(&format!("ralph init --agent {first} && {COMMIT} && ralph init --agent {second}"));
        project.sh(&format!("ralph init --agent {second} --remove")).stdout(contains("still runs ralph"));
        project.sh("git status --porcelain --ignored").stdout("");
    }
}

#[test]
fn codex_has_no_local_settings() {
    let project = Project::failing();
    project.ralph(&["init", "--agent", "codex", "--local"]).code(2).stderr(contains("leave out --local"));
    assert!(!project.exists(".codex"));
}

#[test]
fn a_new_chat_can_take_up_a_run_that_nobody_is_working_on() {
    for (source, last_row, is_told, is_free) in [
        ("clear", "task_started", false, false),
        ("clear", "task_complete", true, true),
        ("startup", "task_started", false, false),
        ("startup", "turn_aborted", false, true),
    ] {
        let project = Project::failing();
        from_codex(&project, "UserPromptSubmit", json!({"prompt": "$ralph work", "session_id": "old"}));
        let row = json!({"type": "event_msg", "payload": {"type": last_row}});
        project.write("../home/.codex/sessions/2026/01/01/rollout-1-old.jsonl", format!("{row}\n"));
        let started = from_codex(&project, "SessionStart", json!({"source": source}));
        assert_eq!(started.0.to_string().contains("`$ralph resume`"), is_told, "{source} {last_row}");
        let resumed = prompt(&project, "$ralph resume");
        assert_eq!(resumed.0.to_string().contains("the run is resumed"), is_free, "{source} {last_row}");
    }
}
