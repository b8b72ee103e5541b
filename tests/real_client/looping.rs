//! The headless loop, with each client as its agent.

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Ended, Harness, finish, step};
use crate::model::{Reply, overloaded, shell};
use crate::support::{CLAIM, assert_text};

/// With the hook installed too, which has to stand down under the loop.
fn harness_for(agent: &str) -> Harness {
    let harness = Harness::new().with("RALPH_AGENT", agent);
    harness.project.commit("ralph.toml", "[regent]\nretry_backoff_seconds = 0\n");
    harness
}

#[track_caller]
fn run(harness: &Harness, flags: &[&str], script: Vec<Reply>, code: i32) -> Ended {
    let mut ralph = harness.project.background_command("ralph");
    let ended = harness.start(ralph.args(["run", "-p", "Mend the answer."]).args(flags), "", script).wait();
    ended.assert().code(code);
    ended
}

/// The event that `--json` prints for each retry.
const RETRY: &str = r#""event":"waiting""#;

fn a_false_claim_is_rejected_and_the_fix_is_verified(agent: &str) {
    let harness = harness_for(agent);
    let ended = run(&harness, &[], [step(1, CLAIM), finish()].concat(), 0);
    harness.assert_run("complete", 2, 4);
    assert_text(&harness.told(2), contains("Mend the answer.").and(contains("FAIL: test_answer")));
    assert!(!harness.told(2).contains("step1.txt &&"), "each iteration has a fresh agent");
    ended.assert().stdout(contains("any shell command is allowed").and(contains("step1.txt")));
}

fn the_agent_can_commit_in_a_linked_worktree(agent: &str) {
    let mut harness = harness_for(agent);
    harness.project.sh("git worktree add -q -b side ../side");
    harness.project.root = harness.project.folder.join("side");
    run(&harness, &[], finish(), 0);
    harness.assert_run("complete", 1, 2);
    harness.project.sh("git show side:answer.txt main:answer.txt").stdout("42\n41\n");
}

fn an_overload_is_retried_and_is_no_iteration(agent: &str) {
    let harness = harness_for(agent);
    let ended = run(&harness, &["--json"], [vec![overloaded(), overloaded()], finish()].concat(), 0);
    harness.assert_run("complete", 1, 4);
    ended.assert().stdout(contains(RETRY).count(2));
}

fn a_missing_login_ends_the_run_with_the_fix(agent: &str) {
    let harness = harness_for(agent).with("ANTHROPIC_API_KEY", "").with("SCRIPTED_KEY", "");
    let ended = run(&harness, &["--json"], finish(), 6);
    harness.assert_run("agent_failed", 0, 0);
    ended.assert().stdout(contains(format!("Run `{agent}")));
    ended.assert().stdout(contains(RETRY).not());
}

macro_rules! with_each_client {
    ($($scenario:ident),* $(,)?) => {
        mod claude {
            $(#[test] fn $scenario() { super::$scenario("claude") })*
        }
        mod codex {
            $(#[test] fn $scenario() { super::$scenario("codex") })*
        }
    };
}

with_each_client![
    a_false_claim_is_rejected_and_the_fix_is_verified,
    the_agent_can_commit_in_a_linked_worktree,
    an_overload_is_retried_and_is_no_iteration,
    a_missing_login_ends_the_run_with_the_fix,
];

#[test]
fn claude_code_is_handed_what_is_left_of_the_budget() {
    let harness = harness_for("claude");
    let first = step(1, "A start.").into_iter().map(|reply| reply.costing(2));
    run(&harness, &["--budget", "5"], first.chain(vec![shell("true").costing(2); 10]).collect(), 4);
    assert_eq!((harness.project.status().as_str(), harness.requests()), ("budget_exceeded", 3));
    let state = harness.project.state();
    assert_eq!(
        (state["cumulative_cost"].as_f64(), state["cost_source"].as_str()),
        (Some(6.0), Some("reported"))
    );
}

/// When this fails too, the fault lies with a client or the scripted model, and not with ralph.
#[test]
fn copilot_and_gemini_follow_the_script_on_their_own() {
    for client in [Harness::copilot, Harness::gemini] {
        let harness = Harness::bare();
        client(&harness, "Mend the answer.", finish()).assert().success().stdout(contains("RALPH_COMPLETE"));
        harness.project.sh("git show HEAD:answer.txt").stdout("42\n");
    }
}
