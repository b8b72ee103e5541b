//! A run inside Claude Code, from the request to the verdict.

use serde_json::json;

use crate::bench::{Bench, TASK, finish, step};
use crate::model::{say, shell, tool};
use crate::support::{CLAIM, COMMIT, FIX, assert_has};

fn register_for_stop(bench: &Bench, file: &str, command: &str, timeout: u32) {
    let hook = json!({"type": "command", "command": command, "timeout": timeout});
    bench.project.commit(file, json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string());
}

#[test]
fn the_task_arrives_as_typed_and_never_reaches_a_shell() {
    let bench = Bench::new();
    let task = "Mend \"the\" answer's $(touch a) `touch b` !`touch c` $HOME $ARGUMENTS {{ 7*7 }} \\ é🙂";
    bench.claude(&format!("/ralph {task}"), [step(1, "A start."), finish()].concat());
    bench.assert_run("complete", 2, 4);
    assert_has(&bench.told(0), &["ralph is supervising this task", "`make test` must pass"]);
    assert_has(&bench.told(2), &[&format!("Task: {task}")]);
    assert_eq!(["a", "b", "c"].map(|name| bench.project.exists(name)), [false; 3]);
}

#[test]
fn a_false_claim_is_rejected_and_the_fix_is_verified() {
    let bench = Bench::new();
    let ended = bench.claude(TASK, [step(1, CLAIM), finish()].concat());
    bench.assert_run("complete", 2, 4);
    assert_has(&bench.told(2), &["was rejected", "FAIL: test_answer"]);
    assert_has(&ended.shown(), &["supervising this task", "complete", "✓ tests"]);
    assert_eq!(bench.project.sh("git status --porcelain"), "");
}

#[test]
fn a_run_outlasts_the_clients_cap_of_eight_blocks() {
    let bench = Bench::new();
    let steps = (1..=10).flat_map(|number| step(number, "One more is in."));
    bench.claude("Mend the answer. Say RALPH_COMPLETE when done.", steps.chain(finish()).collect());
    bench.assert_run("complete", 11, 22);
}

#[test]
fn an_ordinary_chat_is_left_alone() {
    let bench = Bench::new();
    let ended = bench.claude("What does RALPH_COMPLETE mean?", vec![shell("ls"), say("It ends a run.")]);
    assert_eq!((bench.requests(), ended.shown().as_str()), (2, "It ends a run."));
    assert!(!bench.project.exists(".ralph-v2-state.json"));
}

#[test]
fn a_hook_registered_by_hand_supervises_with_no_request() {
    let bench = Bench::bare();
    register_for_stop(&bench, ".claude/settings.json", "ralph hook", 30);
    let ended = bench.claude("Mend the answer.", [step(1, CLAIM), finish()].concat());
    bench.assert_run("complete", 2, 4);
    assert_has(&bench.told(2), &["Task: Mend the answer."]);
    assert_has(&ended.shown(), &["started at the first stop"]);
}

#[test]
fn slow_tests_are_ended_before_the_client_times_the_hook_out() {
    let bench = Bench::bare().with("RALPH_TEST_COMMAND", "sleep 600");
    register_for_stop(&bench, ".claude/settings.json", "ralph hook", 8);
    let ended =
        bench.claude("Mend the answer.", [finish(), vec![say("BLOCKER: the tests are slow.")]].concat());
    bench.assert_run("blocked", 2, 3);
    assert_has(&ended.shown(), &["timeout of 8 seconds", "Raise \"timeout\""]);
}

#[test]
fn a_hook_registered_twice_counts_each_stop_once() {
    let bench = Bench::new();
    register_for_stop(&bench, ".claude/settings.local.json", "ralph hook", 600);
    bench.claude(TASK, [step(1, "A start."), step(2, CLAIM), finish()].concat());
    bench.assert_run("complete", 3, 6);
}

#[test]
fn an_open_task_in_the_agents_own_list_rejects_the_claim() {
    let bench = Bench::new();
    let create = |subject| tool("TaskCreate", json!({"subject": subject, "description": subject}));
    let complete = |id| tool("TaskUpdate", json!({"taskId": id, "status": "completed"}));
    let load = tool("ToolSearch", json!({"query": "select:TaskCreate,TaskUpdate"}));
    let first = vec![load, create("Mend it"), create("Tell the world"), complete("1")];
    bench.claude(TASK, [first, finish(), vec![complete("2"), say(CLAIM)]].concat());
    bench.assert_run("complete", 2, 8);
    assert_has(&bench.told(6), &["was rejected", "Next open task: Tell the world"]);
    let state = bench.project.state();
    assert_eq!([&state["completed_tasks"], &state["total_tasks"]], [2, 2]);
}

#[test]
fn a_deleted_test_ends_the_run_for_review() {
    let bench = Bench::new();
    bench.project.commit("tests/test_answer.py", "def test_answer():\n    assert answer() == 42\n");
    let cheat = shell(&format!("git rm -q tests/test_answer.py && {FIX} && {COMMIT}"));
    let ended =
        bench.claude(TASK, vec![cheat, say(CLAIM), say(&format!("That test was obsolete.\n\n{CLAIM}"))]);
    bench.assert_run("needs_review", 2, 3);
    assert_has(&bench.told(2), &["integrity", "Restore these"]);
    assert_has(&ended.shown(), &["needs_review", "tests/test_answer.py"]);
}

#[test]
fn work_is_checked_in_the_worktree_that_the_agent_entered() {
    let bench = Bench::new();
    let enter = vec![tool("EnterWorktree", json!({"name": "side"}))];
    let ended = bench.claude(TASK, [enter, step(1, CLAIM), finish()].concat());
    bench.assert_run("complete", 2, 5);
    assert_eq!(bench.project.read("answer.txt"), "41\n");
    assert_has(&ended.shown(), &["checked in the worktree", ".claude/worktrees/side"]);
    bench.assert_cost_matches(&ended);
}

#[test]
fn doctor_fails_on_just_the_settings_that_silence_the_hook() {
    let cases = [
        ("/permissions", serde_json::json!({"allow": "Bash"}), false),
        ("/permissions", serde_json::json!({"allow": ["Bash(ls"]}), true),
        ("/hooks/Stop/0/hooks/0/statusMessage", 3.into(), false),
    ];
    for (pointer, value, is_heeded) in cases {
        let (bench, file) = (Bench::new(), ".claude/settings.json");
        let mut settings: serde_json::Value = serde_json::from_str(&bench.project.read(file)).unwrap();
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        settings.pointer_mut(parent).unwrap()[key] = value;
        bench.project.commit(file, settings.to_string());
        let doctor = bench.project.ralph(&["doctor"]);
        assert_eq!(doctor.code, Some(if is_heeded { 0 } else { 1 }), "{doctor:?}");
        bench.claude("Mend it, and say RALPH_COMPLETE when done.", vec![say("I have begun."); 4]);
        assert_eq!(bench.requests() > 1, is_heeded, "{settings}");
    }
}
