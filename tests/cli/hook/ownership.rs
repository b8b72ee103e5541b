//! One session owns a run, until it goes away.

use std::process::Child;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{CONTEXT, STATE, with};
use crate::support::{Answer, CLAIM, Project, assert_text, finish};

/// Stands in for the client's process. It lives until it is waited for, or dropped.
fn start_client(project: &mut Project) -> Child {
    let client = project.background_command("cat").spawn().unwrap();
    project.set("CLAUDE_PID", &client.id().to_string());
    client
}

/// Makes it look as if the owner was last heard from long ago.
fn age(project: &Project, minutes: i64) {
    let mut state = project.state();
    state["updated_at"] = json!(chrono::Utc::now() - chrono::TimeDelta::minutes(minutes));
    for file in [STATE, ".git/ralph/state.json"] {
        project.write(file, state.to_string());
    }
}

#[test]
fn another_session_and_a_subagent_change_nothing() {
    let project = Project::passing();
    project.request("work");
    project.work("Working.");
    let before = [STATE, ".ralph-v2-progress.log"].map(|file| project.read(file));
    for event in ["SessionStart", "UserPromptSubmit", "PostToolBatch", "Stop", "StopFailure", "SessionEnd"] {
        let fields = json!({"hook_event_name": event, "session_id": "b", "prompt": "Hi.", "last_assistant_message": CLAIM});
        assert!(
            project.event(event, fields.clone()).is_silent() && project.hook(&[], fields).is_silent(),
            "{event}"
        );
    }
    for event in ["SubagentStop", "Stop"] {
        assert!(project.event(event, json!({"agent_id": "x", "last_assistant_message": CLAIM})).is_silent());
    }
    assert_eq!([STATE, ".ralph-v2-progress.log"].map(|file| project.read(file)), before);
}

#[test]
fn a_second_request_is_told_why_not_and_what_to_do() {
    let project = Project::repository();
    project.request("work");
    let before = project.state();
    for prompt in ["/ralph other work", "Do it, then say RALPH_COMPLETE."] {
        assert_text(
            project.prompt_from("b", prompt).halt(),
            contains("another session").and(contains("--worktree")).and(contains("ralph cancel")),
        );
    }
    assert_eq!(project.state(), before);
}

#[test]
fn of_requests_made_at_once_exactly_one_wins() {
    let project = Project::repository();
    project.write("mine", "x");
    let request = |session| json!({"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": "/ralph work"});
    let hooks = ["a", "b", "c", "d"].map(|session| project.start_hook(&[], request(session)));
    let refused =
        hooks.map(finish).map(Answer::of).into_iter().filter(|answer| answer.0["continue"] == false);
    assert_eq!(refused.count(), 3);
}

#[test]
fn an_ended_session_interrupts_its_run_and_resumes_it_with_its_counters() {
    let project = Project::repository();
    project.request("mend the importer");
    project.stop("Hm.");
    assert!(project.event("SessionEnd", json!({})).is_silent());
    project.assert_at("interrupted", 1);
    assert_text(
        project.event("SessionStart", json!({"source": "resume"})).text(CONTEXT),
        contains("mend the importer"),
    );
    project.stop("Hm.");
    project.stop("Hm.");
    project.assert_at("no_progress", 3);
}

#[test]
fn a_run_lasts_as_long_as_its_clients_process() {
    let mut project = Project::repository();
    let mut client = start_client(&mut project);
    project.request("work");
    age(&project, 600);
    assert_eq!(project.status_json()["status"], "running");
    client.wait().unwrap();
    project.sh("ralph status").stdout(contains("interrupted").and(contains("unverified")));
}

#[test]
fn without_a_pid_two_silent_hours_free_the_tree() {
    let project = Project::repository();
    project.request("work");
    age(&project, 119);
    project.prompt_from("b", "/ralph other work").halt();
    age(&project, 121);
    project.prompt_from("b", "/ralph other work");
    assert_eq!(project.state()["session_id"], "b");
}

#[test]
fn the_time_without_a_client_is_not_the_runs() {
    let mut project = with(Project::repository(), &[("RALPH_MAX_TIME", "1h")]);
    let mut killed = start_client(&mut project);
    project.work("Working.");
    killed.wait().unwrap();
    age(&project, 600);
    let mut resumed = start_client(&mut project);
    assert!(project.work("Working.").blocks());
    age(&project, 600);
    project.work("That took long.");
    project.assert_at("time_exceeded", 3);
    resumed.wait().unwrap();
}

#[test]
fn an_interrupted_run_comes_back_after_another_took_its_place() {
    for (event, fields) in
        [("SessionStart", json!({"source": "resume"})), ("UserPromptSubmit", json!({"prompt": "Go on."}))]
    {
        let project = Project::repository().without_proof();
        project.request("the long job");
        project.work("Working.");
        project.event("SessionEnd", json!({}));
        project.prompt_from("b", "/ralph fix a typo");
        assert_text(project.event(event, fields.clone()).farewell(), contains("not supervised"));
        project.stop_from("b", CLAIM);
        project.event(event, fields);
        project.assert_at("running", 1);
        assert_eq!(project.state()["task"], "the long job");
    }
}

#[test]
fn a_run_that_changed_hands_does_not_come_back_as_it_once_was() {
    let project = Project::repository().without_proof();
    project.request("the long job");
    project.event("SessionEnd", json!({}));
    project.stop_from("b", CLAIM);
    project.event("SessionStart", json!({"source": "resume"}));
    project.event("SessionEnd", json!({}));
    project.prompt_from("c", "/ralph resume");
    project.stop_from("c", CLAIM);
    assert!(project.event("SessionStart", json!({"source": "resume"})).is_silent());
    project.assert_at("complete", 1);
}

#[test]
fn a_usage_limit_or_an_api_error_is_no_iteration() {
    let project = Project::repository();
    project.request("work");
    for (event, notice) in
        [("Stop", "You've hit your session limit · resets 7pm (UTC)"), ("StopFailure", "API Error: 529")]
    {
        assert_text(
            project.event(event, json!({"last_assistant_message": notice})).farewell(),
            contains(notice),
        );
        project.assert_at("interrupted", 0);
        project.prompt("Go on.");
        project.assert_at("running", 0);
    }
    assert!(project.work("I added a banner for when the usage limit is reached.").blocks());
}
