//! A run across prompts, pauses and restarts of its session.

use serde_json::json;

use crate::bench::{Bench, TASK, finish, step};
use crate::model::{Asker, Usage, delegate, say, shell, tool};
use crate::support::{self, assert_has};

const WAITING: &str = "waiting for background work";

#[test]
fn a_chat_leaves_a_blocked_run_as_it_is_and_an_answer_revives_it() {
    let bench = Bench::new();
    let blocked = bench.claude(TASK, step(1, "BLOCKER: I need the number."));
    bench.assert_run("blocked", 1, 2);
    assert_has(&blocked.shown(), &["Next: answer the agent"]);

    bench.claude_again("Which number?", vec![say("The one for answer.txt.")]);
    bench.assert_run("blocked", 1, 1);

    bench.claude_again("It is 42.", [step(2, "Nearly."), finish()].concat());
    bench.assert_run("complete", 3, 4);
    assert_has(&bench.told(2), &["The user added: It is 42."]);
}

#[test]
fn status_cancel_and_a_refused_resume_call_no_model() {
    let bench = Bench::new();
    let ask = |prompt, answer: &[&str]| {
        assert_has(&bench.claude(prompt, Vec::new()).shown(), answer);
        assert_eq!(bench.requests(), 0, "{prompt}");
    };
    ask("/ralph status", &["No run"]);
    ask("/ralph resume", &["no run to resume"]);
    bench.claude(TASK, step(1, "BLOCKER: I need the number."));
    ask("/ralph status", &["blocked", "Mend the answer."]);
    ask("/ralph cancel", &["cancelled"]);
    bench.assert_run("cancelled", 1, 0);
}

#[test]
fn resume_goes_on_in_a_new_session_once_the_limit_is_raised() {
    let bench = Bench::new().with("RALPH_MAX_ITERATIONS", "1");
    bench.claude(TASK, step(1, "A start."));
    assert_has(&bench.claude("/ralph resume", Vec::new()).shown(), &["raise limits.max_iterations"]);
    bench.assert_run("max_iterations", 1, 0);

    let bench = bench.with("RALPH_MAX_ITERATIONS", "2");
    bench.claude("/ralph resume", finish());
    bench.assert_run("complete", 2, 2);
    assert_has(&bench.told(0), &["Task: Mend the answer."]);
}

#[test]
fn a_session_that_ends_interrupts_its_run_and_brings_it_back() {
    let bench = Bench::new();
    let claude = bench.start_claude(&[], TASK, [step(1, "A start."), vec![shell(&bench.hold())]].concat());
    bench.await_hold();
    support::signal(&claude.child, "TERM");
    claude.wait();
    bench.assert_run("interrupted", 1, 3);

    bench.claude_again("Go on.", finish());
    bench.assert_run("complete", 2, 2);
}

#[test]
fn a_second_session_is_refused_a_run_and_stops_freely() {
    let bench = Bench::new();
    let owner = bench.start_claude(&[], TASK, vec![shell(&bench.hold())]);
    bench.await_hold();
    assert_has(&bench.claude("/ralph Do something else.", Vec::new()).shown(), &["active run", "worktree"]);
    bench.assert_run("running", 0, 0);
    bench.claude("Hello.", vec![say("Hello.")]);
    bench.assert_run("running", 0, 1);

    bench.model.play(finish());
    bench.release();
    owner.wait();
    bench.assert_run("complete", 1, 2);
}

#[test]
fn waiting_for_a_background_command_is_asked_about_once_and_not_counted() {
    let bench = Bench::new();
    let build =
        tool("Bash", json!({"command": bench.hold(), "description": "the build", "run_in_background": true}));
    let waits = vec![build, say("The build runs."), say("Yes, I am waiting for it.")];
    let claude = bench.start_claude(&[], TASK, [waits, finish()].concat());
    claude.await_output(WAITING);
    bench.assert_run("running", 0, 3);
    assert_has(&bench.told(2), &["Are you really waiting for \"the build\""]);

    bench.release();
    claude.wait();
    bench.assert_run("complete", 1, 5);
}

#[test]
fn waiting_for_a_background_subagent_is_not_counted() {
    let bench = Bench::new();
    bench.model.play_subagent(vec![shell(&bench.hold()), say("The answer is 42.")]);
    let claude =
        bench.start_claude(&[], TASK, [vec![delegate(true), say("It is looking.")], finish()].concat());
    claude.await_output(WAITING);
    bench.assert_run("running", 0, 2);

    bench.release();
    let ended = claude.wait();
    bench.assert_run("complete", 1, 4);
    bench.assert_cost_matches(&ended);
}

#[test]
fn the_task_is_restated_after_a_compaction() {
    let bench = Bench::new();
    let fills_the_context = shell("true").using(Usage { cache_read: 990_000, ..Usage::default() });
    let ended =
        bench.claude(TASK, [vec![shell("true"), shell("true"), fills_the_context], finish()].concat());
    bench.assert_run("complete", 1, 5);
    assert_eq!(bench.model.heard(Asker::Client).len(), 1, "requests for a summary");
    assert_has(&bench.told(3), &["Some work was done.", "Task: Mend the answer.", "BLOCKER:"]);
    bench.assert_cost_matches(&ended);
}
