//! What happens around a run in a live chat: flags, a cleared chat, plan mode, pasted text and other hooks.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::STATE;
use crate::support::{COMMIT, FIX, Project, assert_text};

#[test]
fn flags_at_either_end_of_the_task_hold_and_a_resume_can_raise_them() {
    let project = Project::failing();
    assert_text(&project.request("--budget 7 fix  the --max flag --max-iterations 2"), contains("$7.00"));
    assert_eq!(project.status_json()["task"], "fix  the --max flag");
    project.work("Working.");
    assert_text(project.work("Working.").message(), contains("a higher --max"));
    project.assert_at("max_iterations", 2);
    assert_text(project.prompt("/ralph resume --max 3").message(), contains("resumed"));
    project.work("Working.");
    project.assert_at("max_iterations", 3);
    assert_text(project.prompt("/ralph --max 3").halt(), contains("no task"));
}

#[test]
fn a_cleared_chat_is_told_that_the_run_waits() {
    let project = Project::failing();
    project.request("fix the answer");
    project.event("SessionEnd", json!({"reason": "clear"}));
    assert!(project.event("SessionStart", json!({"source": "startup", "session_id": "b"})).is_silent());
    assert_text(
        project.event("SessionStart", json!({"source": "clear", "session_id": "b"})).farewell(),
        contains("\"fix the answer\" is waiting").and(contains("`/ralph resume`")),
    );
    project.prompt_from("b", "/ralph resume");
    assert!(project.stop_from("b", "Working.").blocks());
}

#[test]
fn a_plan_on_offer_and_a_scheduled_wake_up_are_waits() {
    let cron = json!([{"id": "1", "schedule": "*/5 * * * *", "prompt": "check CI"}]);
    for (fields, what) in
        [(json!({"permission_mode": "plan"}), "the plan"), (json!({"session_crons": cron}), "wake-up")]
    {
        let project = Project::failing();
        project.request("work");
        for _ in 0..4 {
            assert_text(project.event("Stop", fields.clone()).farewell(), contains(what));
        }
        project.assert_at("running", 0);
    }
}

#[test]
fn the_prompt_of_a_wake_up_is_no_steering() {
    let project = Project::failing();
    project.request("work");
    project.event("Stop", json!({"session_crons": [{"id": "1", "prompt": "check CI"}]}));
    project.prompt("check CI");
    assert_text(&project.output_of("ralph report"), contains("check CI").not());
}

#[test]
fn a_blocker_after_steering_is_a_blocker() {
    let project = Project::failing();
    project.request("work");
    project.prompt("It has to work for floats too.");
    project.stop("BLOCKER: how should floats be rounded?");
    project.assert_at("blocked", 1);
}

#[test]
fn quoted_words_start_no_run() {
    let project = Project::failing();
    project.request("work");
    let messages = [project.stop("Working."), project.claim()].map(|answer| answer.reason().to_owned());
    project.sh("ralph cancel");
    let selection = "<ide_selection>When done, say RALPH_COMPLETE.</ide_selection>What is this?".to_owned();
    let pasted = messages.iter().map(|message| format!("What is this?\n\nStop hook feedback:\n{message}"));
    let rewrapped = messages.iter().map(|message| format!("Explain:\n{}", message.replace(", ", ",\n  ")));
    for prompt in pasted.chain(rewrapped).chain([selection]) {
        assert!(project.prompt_from("b", &prompt).is_silent(), "{prompt}");
    }
    let asked = format!("{}\n\nFix that, and say RALPH_COMPLETE when done.", messages[0]);
    assert_text(project.prompt_from("b", &asked).message(), contains("supervising"));
}

#[test]
fn a_complete_run_does_not_vouch_for_later_changes() {
    let project = Project::failing();
    project.request("work");
    project.sh(&format!("{FIX} && {COMMIT}"));
    project.claim();
    let before = project.read(STATE);
    project.sh("ralph status").stdout(contains("changed since").not());
    project.write("answer.txt", "43\n");
    project.sh("ralph status").stdout(contains("changed since"));
    project.sh("ralph report").stdout(contains("changed since"));
    assert_eq!(project.read(STATE), before);
}

#[test]
fn a_file_that_is_dirty_again_after_each_commit_is_named_with_the_fix() {
    let project = Project::failing();
    project.commit("hook.log", "");
    project.request("work");
    let mut reasons = Vec::new();
    for _ in 0..2 {
        project.sh(&format!("{FIX} && {COMMIT} && echo stop >> hook.log"));
        reasons.push(project.claim().reason().to_owned());
    }
    assert_text(&reasons[0], contains(".gitignore").not());
    assert_text(&reasons[1], contains("hook.log").and(contains(".gitignore")));
}

#[test]
fn a_task_that_forbids_commits_is_pointed_to_the_setting() {
    let project = Project::failing();
    assert_text(&project.request("Fix it, but don't commit anything."), contains("gates.git_clean"));
    assert_text(&project.request("Fix it. Do not commit the keys."), contains("gates.git_clean").not());
}

#[test]
fn an_ordinary_keep_working_is_a_few_lines() {
    let project = Project::failing();
    project.request("work");
    let answer = project.work("Working.");
    assert!(answer.reason().lines().count() <= 6, "{}", answer.reason());
}
