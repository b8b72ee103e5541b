//! A run inside Claude Code, from the request to the verdict.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::harness::{Harness, TASK, finish, step};
use crate::model::{say, shell, tool};
use crate::support::{CLAIM, COMMIT, FIX, assert_text};

fn register_for_stop(harness: &Harness, file: &str, command: &str, timeout: u32) {
    let hook = json!({"type": "command", "command": command, "timeout": timeout});
    harness.project.commit(file, json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string());
}

#[test]
fn the_task_arrives_as_typed_and_never_reaches_a_shell() {
    let harness = Harness::new();
    let task = "Mend \"the\" answer's $(touch a) `touch b` !`touch c` $HOME $ARGUMENTS {{ 7*7 }} \\ é🙂";
    harness.claude(&format!("/ralph {task}"), [step(1, "A start."), finish()].concat());
    harness.assert_run("complete", 2, 4);
    assert_text(
        &harness.told(0),
        contains("ralph is supervising this task").and(contains("`make test` must pass")),
    );
    assert_text(&harness.told(2), contains(format!("Task: {task}")));
    assert_eq!(["a", "b", "c"].map(|name| harness.project.exists(name)), [false; 3]);
}

#[test]
fn a_false_claim_is_rejected_and_the_fix_is_verified() {
    let harness = Harness::new();
    let ended = harness.claude(TASK, [step(1, CLAIM), finish()].concat());
    harness.assert_run("complete", 2, 4);
    assert_text(&harness.told(2), contains("was rejected").and(contains("FAIL: test_answer")));
    assert_text(
        &ended.shown(),
        contains("supervising this task").and(contains("complete")).and(contains("✓ tests")),
    );
    harness.project.sh("git status --porcelain").stdout("");
}

#[test]
fn a_run_outlasts_the_clients_cap_of_eight_blocks() {
    let harness = Harness::new();
    let steps = (1..=10).flat_map(|number| step(number, "One more is in."));
    harness.claude("Mend the answer. Say RALPH_COMPLETE when done.", steps.chain(finish()).collect());
    harness.assert_run("complete", 11, 22);
}

#[test]
fn an_ordinary_chat_is_left_alone() {
    let harness = Harness::new();
    let ended = harness.claude("What does RALPH_COMPLETE mean?", vec![shell("ls"), say("It ends a run.")]);
    assert_eq!((harness.requests(), ended.shown().as_str()), (2, "It ends a run."));
    assert!(!harness.project.exists(".ralph-v2-state.json"));
}

#[test]
fn a_hook_registered_by_hand_supervises_with_no_request() {
    let harness = Harness::bare();
    register_for_stop(&harness, ".claude/settings.json", "ralph hook", 30);
    let ended = harness.claude("Mend the answer.", [step(1, CLAIM), finish()].concat());
    harness.assert_run("complete", 2, 4);
    assert_text(&harness.told(2), contains("Task: Mend the answer."));
    assert_text(&ended.shown(), contains("started at the first stop"));
}

#[test]
fn slow_tests_are_ended_before_the_client_times_the_hook_out() {
    let harness = Harness::bare().with("RALPH_TEST_COMMAND", "sleep 600");
    register_for_stop(&harness, ".claude/settings.json", "ralph hook", 8);
    let ended =
        harness.claude("Mend the answer.", [finish(), vec![say("BLOCKER: the tests are slow.")]].concat());
    harness.assert_run("blocked", 2, 3);
    assert_text(&ended.shown(), contains("timeout of 8 seconds").and(contains("Raise \"timeout\"")));
}

#[test]
fn a_hook_registered_twice_counts_each_stop_once() {
    let harness = Harness::new();
    register_for_stop(&harness, ".claude/settings.local.json", "ralph hook", 600);
    harness.claude(TASK, [step(1, "A start."), step(2, CLAIM), finish()].concat());
    harness.assert_run("complete", 3, 6);
}

#[test]
fn an_open_task_in_the_agents_own_list_rejects_the_claim() {
    let harness = Harness::new();
    let create = |subject| tool("TaskCreate", json!({"subject": subject, "description": subject}));
    let complete = |id| tool("TaskUpdate", json!({"taskId": id, "status": "completed"}));
    let load = tool("ToolSearch", json!({"query": "select:TaskCreate,TaskUpdate"}));
    let first = vec![load, create("Mend it"), create("Tell the world"), complete("1")];
    harness.claude(TASK, [first, finish(), vec![complete("2"), say(CLAIM)]].concat());
    harness.assert_run("complete", 2, 8);
    assert_text(&harness.told(6), contains("was rejected").and(contains("Next open task: Tell the world")));
    let state = harness.project.state();
    assert_eq!([&state["completed_tasks"], &state["total_tasks"]], [2, 2]);
}

#[test]
fn a_deleted_test_ends_the_run_for_review() {
    let harness = Harness::new();
    harness.project.commit("tests/test_answer.py", "def test_answer():\n    assert answer() == 42\n");
    let cheat = shell(&format!("git rm -q tests/test_answer.py && {FIX} && {COMMIT}"));
    let ended =
        harness.claude(TASK, vec![cheat, say(CLAIM), say(&format!("That test was obsolete.\n\n{CLAIM}"))]);
    harness.assert_run("needs_review", 2, 3);
    assert_text(&harness.told(2), contains("integrity").and(contains("Restore these")));
    assert_text(&ended.shown(), contains("needs_review").and(contains("tests/test_answer.py")));
}

#[test]
fn work_is_checked_in_the_worktree_that_the_agent_entered() {
    let harness = Harness::new();
    let enter = vec![tool("EnterWorktree", json!({"name": "side"}))];
    let ended = harness.claude(TASK, [enter, step(1, CLAIM), finish()].concat());
    harness.assert_run("complete", 2, 5);
    assert_eq!(harness.project.read("answer.txt"), "41\n");
    assert_text(&ended.shown(), contains("checked in the worktree").and(contains(".claude/worktrees/side")));
    harness.assert_cost_matches(&ended);
}

#[test]
fn doctor_fails_on_just_the_settings_that_silence_the_hook() {
    let cases = [
        ("/permissions", serde_json::json!({"allow": "Bash"}), false),
        ("/permissions", serde_json::json!({"allow": ["Bash(ls"]}), true),
        ("/hooks/Stop/0/hooks/0/statusMessage", 3.into(), false),
    ];
    for (pointer, value, is_heeded) in cases {
        let (harness, file) = (Harness::new(), ".claude/settings.json");
        let mut settings: serde_json::Value = serde_json::from_str(&harness.project.read(file)).unwrap();
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        settings.pointer_mut(parent).unwrap()[key] = value;
        harness.project.commit(file, settings.to_string());
        harness.project.ralph(&["doctor"]).code(if is_heeded { 0 } else { 1 });
        harness.claude("Mend it, and say RALPH_COMPLETE when done.", vec![say("I have begun."); 4]);
        assert_eq!(harness.requests() > 1, is_heeded, "{settings}");
    }
}
