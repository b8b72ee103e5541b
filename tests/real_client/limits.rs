//! The meter, and limits that hold in the middle of a turn.

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Harness, TASK, finish, step};
use crate::model::{Asker, Reply, Usage, delegate, say, shell};
use crate::support::{self, assert_text};

/// A turn that would cost ten times `dollars`.
fn spree(dollars: u64) -> Vec<Reply> {
    [vec![shell("true").costing(dollars); 10], vec![say("There is more to do.")]].concat()
}

#[test]
fn the_metered_cost_is_the_clients_own() {
    let harness = Harness::new();
    let usage = Usage { input: 700, output: 6_000, cache_read: 90_000, cache_write: 4_000 };
    let heavy = |script: Vec<Reply>| script.into_iter().map(|reply| reply.using(usage)).collect();
    harness.model.play_subagent(heavy(vec![shell("ls"), say("Seen.")]));
    // A reply of two blocks is two rows of the transcript.
    let opening = vec![delegate(false).saying("A subagent will look.")];
    let ended = harness.claude(TASK, heavy([opening, step(1, "A start."), finish()].concat()));
    harness.assert_run("complete", 2, 5);
    harness.assert_cost_matches(&ended);
}

#[test]
fn the_budget_halts_a_turn_and_the_session_is_then_free() {
    let harness = Harness::new().with("RALPH_COST_BUDGET", "5");
    let ended = harness.claude(TASK, spree(3));
    harness.assert_run("budget_exceeded", 0, 2);
    harness.assert_cost_matches(&ended);
    assert_text(&ended.shown(), contains("budget_exceeded").and(contains("raise limits.cost_budget")));

    harness.claude_again("What is in the folder?", vec![shell("ls"), say("Little.")]);
    harness.assert_run("budget_exceeded", 0, 2);
}

#[test]
fn a_budget_spent_in_a_subagent_halts_its_parent() {
    let harness = Harness::new().with("RALPH_COST_BUDGET", "5");
    harness.model.play_subagent(spree(3));
    let ended = harness.claude(TASK, [vec![delegate(false)], spree(3)].concat());
    harness.assert_run("budget_exceeded", 0, 1);
    assert_eq!(harness.model.heard(Asker::Subagent).len(), 2);
    harness.assert_cost_matches(&ended);
}

#[test]
fn a_parent_woken_by_a_halted_subagent_does_not_spend_on() {
    let harness = Harness::new().with("RALPH_COST_BUDGET", "5");
    harness.model.play_subagent([vec![shell(&harness.hold())], spree(3)].concat());
    let claude =
        harness.start_claude(&[], TASK, [vec![delegate(true), say("It is looking.")], spree(3)].concat());
    claude.await_output("waiting for background work");
    harness.release();
    let ended = claude.wait();
    harness.assert_run("budget_exceeded", 0, 2);
    assert_eq!(harness.model.heard(Asker::Subagent).len(), 3);
    assert_text(&ended.shown(), contains("budget_exceeded"));
    harness.assert_cost_matches(&ended);
}

#[test]
fn the_agent_is_told_once_to_wrap_up() {
    let harness = Harness::new().with("RALPH_COST_BUDGET", "10");
    let spending = vec![shell("true").costing(7), shell("true").costing(1)];
    harness.claude(TASK, [spending, step(1, "A start."), finish()].concat());
    harness.assert_run("complete", 2, 6);
    assert_eq!(
        [1, 2, 5].map(|request| harness.told(request).matches("80% of the budget").count()),
        [0, 1, 1]
    );
}

#[test]
fn cancel_from_another_terminal_halts_a_turn() {
    let harness = Harness::new();
    let claude = harness.start_claude(&[], TASK, [vec![shell(&harness.hold())], spree(1)].concat());
    harness.await_hold();
    harness.project.ralph(&["cancel"]).success();
    harness.release();
    assert_text(&claude.wait().shown(), contains("cancelled"));
    harness.assert_run("cancelled", 0, 1);
}

#[test]
fn cancel_ends_the_checks_and_lets_the_agent_stop() {
    let harness = Harness::new();
    let tests = harness.hold();
    let harness = harness.with("RALPH_TEST_COMMAND", &tests);
    let claude = harness.start_claude(&[], TASK, finish());
    let pid = harness.await_hold();
    harness.project.ralph(&["cancel"]).success();
    assert_text(&claude.wait().shown(), contains("cancelled"));
    harness.assert_run("cancelled", 1, 2);
    assert!(!support::is_alive(&pid));
}

#[test]
fn the_time_cap_halts_a_turn() {
    let harness = Harness::new().with("RALPH_MAX_TIME", "1s");
    let ended = harness.claude(TASK, [vec![shell("sleep 2")], spree(1)].concat());
    harness.assert_run("time_exceeded", 0, 1);
    assert_text(&ended.shown(), contains("raise limits.max_time"));
}
