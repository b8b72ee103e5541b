//! Whatever is wrong, the hook exits 0, lets the agent stop, and says why.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{STATE, with};
use crate::support::{Answer, CLAIM, Project, assert_text};

#[test]
fn broken_stdin_changes_no_run() {
    let project = Project::passing();
    project.request("work");
    let deep = format!(r#"{{"session_id": "a", "cwd": {}"#, "[".repeat(10_000));
    for stdin in ["", " \n", "{", "[]", "null", "RALPH_COMPLETE", "{}", r#"{"session_id": 7}"#, &deep] {
        assert_text(
            Answer::of(project.command("ralph").arg("hook").write_stdin(stdin).assert()).farewell(),
            contains("not supervising").and(contains("JSON")),
        );
    }
    project.assert_at("running", 0);
}

#[test]
fn a_bad_flag_is_named() {
    let project = Project::folder();
    for flag in ["--nope", "extra", "--v1=yes"] {
        assert_text(
            project.hook(&[flag], json!({})).farewell(),
            contains(flag.split('=').next().unwrap()).and(contains("registered")),
        );
    }
}

#[test]
fn bad_settings_are_named_and_start_no_run() {
    for (variable, value) in
        [("RALPH_COST_BUDGET", "lots"), ("RALPH_MAX_ITERATIONS", "-1"), ("RALPH_MAX_TIME", "soon")]
    {
        assert_text(with(Project::folder(), &[(variable, value)]).claim().farewell(), contains(variable));
    }
    let project = Project::folder();
    project.write("ralph.toml", "[limits\n");
    assert_text(project.claim().farewell(), contains("ralph.toml"));
    assert!(!project.exists(STATE));
}

#[test]
fn an_empty_test_command_is_not_a_passing_one() {
    let project = with(Project::failing(), &[("RALPH_TEST_COMMAND", " ")]);
    project.commit("ralph.toml", "[gates]\ntest_command = \"\"\n");
    assert_text(project.claim().reason(), contains("FAIL: test_answer"));
}

#[test]
fn a_state_that_cannot_be_written_is_never_complete() {
    for (is_running, obstacle) in
        [(false, STATE), (true, STATE), (false, ".git/ralph/lock"), (true, ".git/ralph/lock")]
    {
        let project = Project::repository();
        if is_running {
            project.request("work");
        }
        project.sh(&format!("rm -f {obstacle} && mkdir -p {obstacle}/full"));
        assert_text(project.claim().farewell(), contains("cannot write").and(contains(obstacle)));
        assert_ne!(project.status_json()["status"], "complete");
    }
}

#[test]
fn a_progress_log_that_cannot_be_written_costs_only_a_warning() {
    let project = Project::repository();
    project.sh("mkdir .ralph-v2-progress.log");
    let answer = project.stop("Working.");
    assert!(answer.blocks());
    assert_text(answer.message(), contains("cannot write .ralph-v2-progress.log"));
}

#[test]
fn odd_fields_and_unknown_events_are_passed_over() {
    let project = Project::repository();
    assert!(project.hook(&[], json!({"hook_event_name": "FromTheFuture"})).is_silent());
    let odd = json!({"hook_event_name": null, "cwd": 7, "transcript_path": [], "background_tasks": "none",
        "agent_id": "", "new": {}, "session_id": "../../a b", "last_assistant_message": CLAIM});
    assert_text(project.hook(&[], odd).farewell(), contains("ralph: complete"));
}

#[test]
fn a_missing_git_program_fails_the_gate() {
    let project = with(Project::repository(), &[("PATH", "/nowhere")]);
    assert_text(project.claim().reason(), contains("[FAIL] git"));
}
