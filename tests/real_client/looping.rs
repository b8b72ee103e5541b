//! The headless loop, with each client as its agent.

use crate::bench::{Bench, Ended, finish, step};
use crate::model::{Reply, overloaded, shell};
use crate::support::{CLAIM, assert_has};

/// With the hook installed too, which has to stand down under the loop.
fn bench_for(agent: &str) -> Bench {
    let bench = Bench::new().with("RALPH_AGENT", agent);
    bench.project.commit("ralph.toml", "[regent]\nretry_backoff_seconds = 0\n");
    bench
}

#[track_caller]
fn run(bench: &Bench, flags: &[&str], script: Vec<Reply>, code: i32) -> Ended {
    let mut ralph = bench.project.command("ralph");
    let ended = bench.start(ralph.args(["run", "-p", "Mend the answer."]).args(flags), "", script).wait();
    assert_eq!(ended.code, Some(code), "the exit code");
    ended
}

/// In the output of `--json`.
fn retries(ended: &Ended) -> usize {
    ended.output.matches(r#""event":"waiting""#).count()
}

fn a_false_claim_is_rejected_and_the_fix_is_verified(agent: &str) {
    let bench = bench_for(agent);
    let ended = run(&bench, &[], [step(1, CLAIM), finish()].concat(), 0);
    bench.assert_run("complete", 2, 4);
    assert_has(&bench.told(2), &["Mend the answer.", "FAIL: test_answer"]);
    assert!(!bench.told(2).contains("step1.txt &&"), "each iteration has a fresh agent");
    assert_has(&ended.output, &["any shell command is allowed", "step1.txt"]);
}

fn the_agent_can_commit_in_a_linked_worktree(agent: &str) {
    let mut bench = bench_for(agent);
    bench.project.sh("git worktree add -q -b side ../side");
    bench.project.root = bench.project.folder.join("side");
    run(&bench, &[], finish(), 0);
    bench.assert_run("complete", 1, 2);
    assert_eq!(bench.project.sh("git show side:answer.txt main:answer.txt"), "42\n41\n");
}

fn an_overload_is_retried_and_is_no_iteration(agent: &str) {
    let bench = bench_for(agent);
    let ended = run(&bench, &["--json"], [vec![overloaded(), overloaded()], finish()].concat(), 0);
    bench.assert_run("complete", 1, 4);
    assert_eq!(retries(&ended), 2);
}

fn a_missing_login_ends_the_run_with_the_fix(agent: &str) {
    let bench = bench_for(agent).with("ANTHROPIC_API_KEY", "").with("SCRIPTED_KEY", "");
    let ended = run(&bench, &["--json"], finish(), 6);
    bench.assert_run("agent_failed", 0, 0);
    assert_has(&ended.output, &[&format!("Run `{agent}")]);
    assert_eq!(retries(&ended), 0);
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
    let bench = bench_for("claude");
    let first = step(1, "A start.").into_iter().map(|reply| reply.costing(2));
    run(&bench, &["--budget", "5"], first.chain(vec![shell("true").costing(2); 10]).collect(), 4);
    assert_eq!((bench.project.status().as_str(), bench.requests()), ("budget_exceeded", 3));
    let state = bench.project.state();
    assert_eq!(
        (state["cumulative_cost"].as_f64(), state["cost_source"].as_str()),
        (Some(6.0), Some("reported"))
    );
}
