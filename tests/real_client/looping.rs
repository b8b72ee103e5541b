//! The headless loop, with each client as its agent.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::harness::{Ended, Harness, finish, step};
use crate::model::{Reply, SUBAGENT_PROMPT, bad_key, overloaded, say, shell, tool};
use crate::support::{self, CLAIM, assert_text};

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

fn cost(harness: &Harness) -> f64 {
    harness.project.state()["cumulative_cost"].as_f64().unwrap()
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
    assert_eq!(cost(&harness), 0.016);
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
    let harness =
        harness_for(agent).with("ANTHROPIC_API_KEY", "").with("SCRIPTED_KEY", "").with("GEMINI_API_KEY", "");
    // These two take any key for a provider of the user's own, so the model has to refuse it.
    let is_refused = ["copilot", "opencode"].contains(&agent);
    let ended = run(&harness, &["--json"], if is_refused { vec![bad_key(); 5] } else { finish() }, 6);
    harness.assert_run("agent_failed", 0, if is_refused { harness.requests() } else { 0 });
    ended.assert().stdout(contains(format!("Run `{agent}")));
    ended.assert().stdout(contains(RETRY).not());
}

/// The agent spends the budget with its first request, and would then work for ever.
fn the_budget_holds_within_a_turn(agent: &str) {
    let harness = harness_for(agent);
    let script = vec![shell("sleep 1").costing(2), shell(&harness.hold()).costing(0)];
    run(&harness, &["--budget", "1"], script, 4);
    assert_eq!((harness.project.status().as_str(), cost(&harness)), ("budget_exceeded", 2.0));
}

fn a_cancel_ends_the_agents_tools_and_keeps_its_cost(agent: &str) {
    let harness = harness_for(agent);
    let mut ralph = harness.project.background_command("ralph");
    let script = vec![shell("true").costing(1), shell(&harness.hold()).costing(0)];
    let running = harness.start(ralph.args(["run", "-p", "Mend the answer."]), "", script);
    let tool = harness.await_hold();
    harness.project.ralph(&["cancel"]).success();
    running.wait();
    assert_eq!((harness.project.status().as_str(), cost(&harness)), ("cancelled", 1.0));
    assert!(!support::is_alive(&tool));
}

macro_rules! with_clients {
    ($($agent:ident: $scenarios:tt),* $(,)?) => { $(with_clients!($agent $scenarios);)* };
    ($agent:ident [$($scenario:ident),* $(,)?]) => {
        mod $agent {
            with_clients!($agent tests
                a_false_claim_is_rejected_and_the_fix_is_verified,
                a_missing_login_ends_the_run_with_the_fix,
                $($scenario,)*
            );
        }
    };
    ($agent:ident tests $($scenario:ident,)*) => {
        $(#[test] fn $scenario() { super::$scenario(stringify!($agent)) })*
    };
}

// Copilot and OpenCode retry an overload themselves, for longer than a test should take.
with_clients! {
    claude: [the_agent_can_commit_in_a_linked_worktree, an_overload_is_retried_and_is_no_iteration],
    codex: [
        the_agent_can_commit_in_a_linked_worktree,
        an_overload_is_retried_and_is_no_iteration,
        the_budget_holds_within_a_turn,
    ],
    copilot: [
        the_agent_can_commit_in_a_linked_worktree,
        the_budget_holds_within_a_turn,
        a_cancel_ends_the_agents_tools_and_keeps_its_cost,
    ],
    opencode: [
        the_agent_can_commit_in_a_linked_worktree,
        the_budget_holds_within_a_turn,
        a_cancel_ends_the_agents_tools_and_keeps_its_cost,
    ],
    gemini: [
        the_agent_can_commit_in_a_linked_worktree,
        the_budget_holds_within_a_turn,
        a_cancel_ends_the_agents_tools_and_keeps_its_cost,
    ],
}

#[test]
fn a_subagent_of_codex_is_stopped_at_the_budget() {
    let harness = harness_for("codex");
    let spending = [shell("sleep 2").costing(2), shell(&harness.hold()).costing(2)];
    harness.model.play_subagent(spending.into());
    let spawn = tool("multi_agent_v1.spawn_agent", json!({"message": SUBAGENT_PROMPT}));
    run(&harness, &["--budget", "1"], vec![spawn.costing(0), shell(&harness.hold()).costing(0)], 4);
    assert_eq!(harness.project.status(), "budget_exceeded");
    assert!(cost(&harness) >= 2.0);
}

#[test]
fn codexs_own_read_only_sandbox_stands() {
    let harness = harness_for("codex");
    let config = "../home/.codex/config.toml";
    harness.project.write(config, format!("sandbox_mode = 'read-only'\n{}", harness.project.read(config)));
    let ended = run(&harness, &[], vec![shell("touch written"), say("BLOCKER: I cannot write.")], 3);
    ended.assert().stdout(contains("is read-only"));
    assert!(!harness.project.root.join("written").exists());
}

#[test]
fn a_claim_survives_the_answer_to_another_stop_hook() {
    let harness = harness_for("claude");
    let asks = r#"grep -q '"stop_hook_active":true' && exit 0; echo 'Anything to note?' >&2; exit 2"#;
    let settings = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": asks}]}]}});
    harness.project.write("../home/.claude/settings.json", settings.to_string());
    run(&harness, &[], [finish(), vec![say("Nothing to note.")]].concat(), 0);
    harness.assert_run("complete", 1, 3);
}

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
