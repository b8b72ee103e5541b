//! The hook as Codex calls it, and `ralph init --agent codex`.

use serde_json::{Value, json};

use crate::support::{Answer, COMMIT, Project, assert_has};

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

#[test]
fn commands_are_heard_and_advised_with_a_dollar() {
    let project = Project::failing();
    assert_has(prompt(&project, "$ralph\n").halt(), &["\n$ralph status"]);
    assert!(prompt(&project, "$ralphs work").is_silent());
    assert!(project.prompt("$ralph is no command in Claude Code").is_silent());
    assert_has(prompt(&project, "$ralph spend $5").message(), &["supervising"]);
    assert_has(prompt(&project, "$ralph status").halt(), &["spend $5"]);
    assert_has(prompt(&project, "$ralph cancel").halt(), &["`$ralph resume`"]);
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
    assert_has(project.claim().reason(), &["[FAIL] integrity", HOOKS]);
}

#[test]
fn init_keeps_the_users_hooks_and_remove_leaves_no_trace() {
    let project = Project::failing();
    project.commit(
        HOOKS,
        "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"beep\"}]}]}\r\n}",
    );
    project.sh("ralph init --agent codex");
    assert_has(&project.read(HOOKS), &["beep", "ralph hook --on-request", "PreToolUse"]);
    assert!(!project.exists(".claude") && !project.read(HOOKS).contains("env"));
    assert_has(&project.sh("ralph init --agent codex"), &["already set up"]);
    project.sh("ralph init && ralph init --remove");
    assert_eq!(project.sh("git status --porcelain --ignored"), "");
}

#[test]
fn removing_one_client_keeps_what_the_other_needs() {
    for (first, second) in [("claude", "codex"), ("codex", "claude")] {
        let project = Project::failing();
        project.sh(&format!("ralph init --agent {first} && {COMMIT} && ralph init --agent {second}"));
        assert_has(&project.sh(&format!("ralph init --agent {second} --remove")), &["still runs ralph"]);
        assert_eq!(project.sh("git status --porcelain --ignored"), "");
    }
}

#[test]
fn codex_has_no_local_settings() {
    let project = Project::failing();
    let done = project.ralph(&["init", "--agent", "codex", "--local"]);
    assert_eq!((done.code, project.exists(".codex")), (Some(2), false));
    assert_has(&done.stderr, &["leave out --local"]);
}
