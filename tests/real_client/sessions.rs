//! A run across prompts, pauses and restarts of its session.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::harness::{Harness, TASK, finish, step};
use crate::model::{Asker, Usage, delegate, say, shell, tool};
use crate::support::{self, assert_text};

const WAITING: &str = "waiting for background work";

#[test]
fn a_chat_leaves_a_blocked_run_as_it_is_and_an_answer_revives_it() {
    let harness = Harness::new();
    let blocked = harness.claude(TASK, step(1, "BLOCKER: I need the number."));
    harness.assert_run("blocked", 1, 2);
    assert_text(&blocked.shown(), contains("Next: answer the agent"));

    harness.claude_again("Which number?", vec![say("The one for answer.txt.")]);
    harness.assert_run("blocked", 1, 1);

    harness.claude_again("It is 42.", [step(2, "Nearly."), finish()].concat());
    harness.assert_run("complete", 3, 4);
    assert_text(&harness.told(2), contains("The user added: It is 42."));
}

#[test]
fn status_cancel_and_a_refused_resume_call_no_model() {
    let harness = Harness::new();
    let ask = |prompt, answer: &[&str]| {
        let shown = harness.claude(prompt, Vec::new()).shown();
        for part in answer {
            assert_text(&shown, contains(*part));
        }
        assert_eq!(harness.requests(), 0, "{prompt}");
    };
    ask("/ralph status", &["No run"]);
    ask("/ralph resume", &["no run to resume"]);
    harness.claude(TASK, step(1, "BLOCKER: I need the number."));
    ask("/ralph status", &["blocked", "Mend the answer."]);
    ask("/ralph cancel", &["cancelled"]);
    harness.assert_run("cancelled", 1, 0);
}

#[test]
fn resume_goes_on_in_a_new_session_once_the_limit_is_raised() {
    let harness = Harness::new().with("RALPH_MAX_ITERATIONS", "1");
    harness.claude(TASK, step(1, "A start."));
    assert_text(
        &harness.claude("/ralph resume", Vec::new()).shown(),
        contains("raise limits.max_iterations"),
    );
    harness.assert_run("max_iterations", 1, 0);

    let harness = harness.with("RALPH_MAX_ITERATIONS", "2");
    harness.claude("/ralph resume", finish());
    harness.assert_run("complete", 2, 2);
    assert_text(&harness.told(0), contains("Task: Mend the answer."));
}

#[test]
fn a_session_that_ends_interrupts_its_run_and_brings_it_back() {
    let harness = Harness::new();
    let claude =
        harness.start_claude(&[], TASK, [step(1, "A start."), vec![shell(&harness.hold())]].concat());
    harness.await_hold();
    support::signal(&claude.child, "TERM");
    claude.wait();
    harness.assert_run("interrupted", 1, 3);

    harness.claude_again("Go on.", finish());
    harness.assert_run("complete", 2, 2);
}

#[test]
fn a_second_session_is_refused_a_run_and_stops_freely() {
    let harness = Harness::new();
    let owner = harness.start_claude(&[], TASK, vec![shell(&harness.hold())]);
    harness.await_hold();
    assert_text(
        &harness.claude("/ralph Do something else.", Vec::new()).shown(),
        contains("active run").and(contains("worktree")),
    );
    harness.assert_run("running", 0, 0);
    harness.claude("Hello.", vec![say("Hello.")]);
    harness.assert_run("running", 0, 1);

    harness.model.play(finish());
    harness.release();
    owner.wait();
    harness.assert_run("complete", 1, 2);
}

#[test]
fn waiting_for_a_background_command_is_asked_about_once_and_not_counted() {
    let harness = Harness::new();
    let build = tool(
        "Bash",
        json!({"command": harness.hold(), "description": "the build", "run_in_background": true}),
    );
    let waits = vec![build, say("The build runs."), say("Yes, I am waiting for it.")];
    let claude = harness.start_claude(&[], TASK, [waits, finish()].concat());
    claude.await_output(WAITING);
    harness.assert_run("running", 0, 3);
    assert_text(&harness.told(2), contains("Are you really waiting for \"the build\""));

    harness.release();
    claude.wait();
    harness.assert_run("complete", 1, 5);
}

#[test]
fn waiting_for_a_background_subagent_is_not_counted() {
    let harness = Harness::new();
    harness.model.play_subagent(vec![shell(&harness.hold()), say("The answer is 42.")]);
    let claude =
        harness.start_claude(&[], TASK, [vec![delegate(true), say("It is looking.")], finish()].concat());
    claude.await_output(WAITING);
    harness.assert_run("running", 0, 2);

    harness.release();
    let ended = claude.wait();
    harness.assert_run("complete", 1, 4);
    harness.assert_cost_matches(&ended);
}

#[test]
fn the_task_is_restated_after_a_compaction() {
    let harness = Harness::new();
    let fills_the_context = shell("true").using(Usage { cache_read: 990_000, ..Usage::default() });
    let ended =
        harness.claude(TASK, [vec![shell("true"), shell("true"), fills_the_context], finish()].concat());
    harness.assert_run("complete", 1, 5);
    assert_eq!(harness.model.heard(Asker::Client).len(), 1, "requests for a summary");
    assert_text(
        &harness.told(3),
        contains("Some work was done.").and(contains("Task: Mend the answer.")).and(contains("BLOCKER:")),
    );
    harness.assert_cost_matches(&ended);
}
