//! Prompts typed into a run.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::with;
use crate::support::{CLAIM, Project, assert_text};

#[test]
fn a_prompt_joins_the_task_and_resets_the_breakers_but_keeps_the_pins() {
    let project = Project::failing();
    project.request("mend the answer");
    project.work(CLAIM);
    project.write("left-over", "x");
    project.prompt("Look in answer.txt.");
    assert_eq!(project.state()["error_repeat_count"], 0);
    assert_text(
        project.claim().reason(),
        contains("mend the answer")
            .and(contains("Look in answer.txt."))
            .and(contains("iteration 2/"))
            .and(contains("left-over")),
    );
}

#[test]
fn a_chat_passes_uncounted_even_after_an_interrupted_turn() {
    let project = Project::repository();
    project.request("work");
    project.write("half-done", "x");
    project.prompt("What are you doing?");
    assert_text(project.stop("Writing a file.").farewell(), contains("chat").and(contains("still running")));
    project.assert_at("running", 0);
    project.prompt("Go on.");
    assert!(project.work("Working.").blocks());
    assert!(project.stop("Thinking.").blocks(), "only the turn that answers the user can be a chat");
}

#[test]
fn an_answer_revives_a_blocked_run_and_a_question_does_not() {
    let project = Project::passing();
    project.request("deploy");
    project.stop("BLOCKER: I need the password.");
    project.prompt("Which password?");
    assert!(!project.stop("The database's.").blocks());
    project.assert_at("blocked", 1);
    project.sh("ralph status").stdout(contains("I need the password"));
    project.prompt("It is in the vault.");
    project.work(CLAIM);
    project.assert_at("complete", 2);
}

#[test]
fn an_answer_to_a_blocker_at_the_cap_says_that_it_buys_one_turn() {
    let project = with(Project::repository(), &[("RALPH_MAX_ITERATIONS", "1")]);
    project.request("deploy");
    project.stop("BLOCKER: I need the password.");
    assert_text(project.prompt("It is in the vault.").message(), contains("cap").and(contains("last")));
    project.work("Working.");
    project.assert_at("max_iterations", 2);
}

#[test]
fn a_notification_and_another_session_do_not_steer() {
    let project = Project::repository();
    project.request("deploy");
    project.stop("BLOCKER: I need the password.");
    assert!(project.prompt("<task-notification>\ndone\n</task-notification>").is_silent());
    assert!(project.prompt_from("b", "It is in the vault.").is_silent());
    project.assert_at("blocked", 1);
}

#[test]
fn a_prompt_revives_no_other_ending() {
    let project = with(Project::repository(), &[("RALPH_NO_PROGRESS_LIMIT", "1")]);
    project.request("work");
    project.stop("Hm.");
    assert!(project.prompt("Go on.").is_silent() && project.work("Working.").is_silent());
    project.assert_at("no_progress", 1);
}

#[test]
fn a_blocked_run_waits_for_its_answer_while_another_session_has_a_run() {
    let project = Project::repository().without_proof();
    project.request("deploy");
    project.stop("BLOCKER: I need the password.");
    project.prompt_from("b", "/ralph fix a typo");
    assert_text(project.prompt("It is in the vault.").farewell(), contains("not supervised"));
    project.stop_from("b", CLAIM);
    project.prompt("Go on.");
    assert_text(project.work("Working.").reason(), contains("Task: deploy").and(contains("iteration 2/")));
}

#[test]
fn words_to_a_busy_agent_neither_make_its_turn_a_chat_nor_end_it() {
    let project = Project::repository();
    let typed = |words, id| project.event("UserPromptSubmit", json!({"prompt": words, "prompt_id": id}));
    typed("/ralph work", "first");
    project.commit("step", "x");
    typed("Floats too.", "first");
    let status = typed("/ralph status", "first");
    assert_text(status.message(), contains("running"));
    assert!(status.0.get("continue").is_none());
    assert_text(project.stop("Noted.").reason(), contains("Floats too."));
    assert_eq!(project.state()["no_progress_count"], 0);

    typed("What is left?", "second");
    typed("In short.", "second");
    assert_text(project.stop("Little.").farewell(), contains("chat"));
    project.assert_at("running", 1);
}
