//! A run inside Copilot and inside Gemini.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::harness::{Ended, Harness, TASK, finish, step};
use crate::model::{Reply, SUBAGENT_PROMPT, say, shell, tool};
use crate::support::{CLAIM, COMMIT, FIX, assert_text, stdout_of, until};

type Client = fn(&Harness, &str, Vec<Reply>) -> Ended;

const CLIENTS: [(&str, Client); 2] = [("copilot", Harness::copilot), ("gemini", Harness::gemini)];

fn set_up(hosts: &[&str]) -> Harness {
    let harness = Harness::bare();
    for host in hosts {
        harness.project.sh(&format!("ralph init --agent {host} && {COMMIT}"));
    }
    harness
}

fn rejects_a_false_claim_and_verifies_the_fix(harness: &Harness, client: Client) {
    let script = [step(1, CLAIM), step(2, "Working."), finish()].concat();
    client(harness, TASK, script.into_iter().map(|reply| reply.costing(1)).collect());
    harness.assert_run("complete", 3, 6);
    assert_text(&harness.told(0), contains("ralph is supervising this task"));
    assert_text(&harness.told(2), contains("FAIL: test_answer"));
    assert_eq!(harness.project.state()["cumulative_cost"], 6.0);
    harness.project.sh("ralph report --json").stdout(contains(r#""steering": []"#));
}

#[test]
fn each_is_supervised_through_its_own_entries() {
    for (host, client) in CLIENTS {
        rejects_a_false_claim_and_verifies_the_fix(&set_up(&[host]), client);
    }
}

#[test]
fn copilot_runs_claudes_entries_too_and_a_stop_counts_once() {
    for hosts in [&["claude"][..], &["claude", "copilot"]] {
        rejects_a_false_claim_and_verifies_the_fix(&set_up(hosts), Harness::copilot);
    }
}

#[test]
fn a_chat_is_left_alone() {
    for (host, client) in CLIENTS {
        let harness = set_up(&[host]);
        client(&harness, "Hello.", vec![shell("ls"), say("Hello.")]);
        assert_eq!((harness.requests(), harness.project.exists(".ralph-v2-state.json")), (2, false));
    }
}

#[test]
fn a_typed_budget_holds_within_a_turn() {
    for (host, client) in CLIENTS {
        let harness = set_up(&[host]);
        let script = vec![shell("true").costing(4), shell("touch late"), say("I stop.")];
        client(&harness, &format!("{TASK} --budget 3"), script);
        assert_eq!(harness.project.status(), "budget_exceeded", "{host}");
        assert!(!harness.project.exists("late"), "{host}");
    }
}

#[test]
fn copilots_limit_on_blocks_does_not_look_like_success() {
    let harness = set_up(&["copilot"]);
    harness.copilot(TASK, (1..12).flat_map(|number| step(number, "Working.")).collect());
    harness.assert_run("interrupted", 9, 18);
    harness.project.sh("ralph status").stdout(contains("only 8 times").and(contains("not verified")));
}

#[test]
fn a_plan_that_copilot_offers_in_plan_mode_is_a_wait() {
    let harness = set_up(&["copilot"]).with("COPILOT_ALLOW_ALL", "true");
    harness.copilot_with(&["--plan"], TASK, vec![say("I would swap the sign. Shall I?")]);
    harness.assert_run("interrupted", 0, 1);
    assert_eq!(harness.project.state()["task"], "Mend the answer.");

    harness.copilot_with(
        &["--continue", "--mode", "interactive"],
        "Yes.",
        [step(1, "Working."), finish()].concat(),
    );
    harness.assert_run("complete", 2, 4);
}

#[test]
fn a_budget_holds_within_copilots_subagents_however_deep() {
    let task = json!({"name": "sub", "description": "Helps", "prompt": SUBAGENT_PROMPT, "agent_type": "general-purpose"});
    for depth in [1, 2] {
        let harness = set_up(&["copilot"]);
        let deeper = vec![tool("task", task.clone()); depth - 1];
        let work = vec![shell("touch early"), shell("true").costing(4), shell("touch late")];
        harness.model.play_subagent([deeper, work, vec![say("I stop."); depth]].concat());
        harness.copilot(&format!("{TASK} --budget 3"), vec![tool("task", task.clone()), say("I stop.")]);
        assert_eq!(harness.project.status(), "budget_exceeded");
        assert_eq!(
            (harness.project.exists("early"), harness.project.exists("late")),
            (true, false),
            "{depth}"
        );
    }
}

/// Adds a Stop hook that asks a question once.
fn add_a_curious_hook(harness: &Harness, host: &str) {
    let (file, event) = if host == "copilot" {
        (".github/hooks/ralph.json", "Stop")
    } else {
        (".gemini/settings.json", "AfterAgent")
    };
    let ask = r#"mkdir ../asked 2>/dev/null && echo '{"decision": "block", "reason": "Any notes?"}'; true"#;
    let mut settings: Value = harness.project.read(file).parse().unwrap();
    let entry = json!({"hooks": [{"type": "command", "command": ask}]});
    settings["hooks"][event].as_array_mut().unwrap().push(entry);
    harness.project.commit(file, settings.to_string());
}

#[test]
fn another_hooks_question_is_no_steering_and_hides_no_rejection() {
    for (host, client) in CLIENTS {
        let harness = set_up(&[host]);
        add_a_curious_hook(&harness, host);
        client(&harness, TASK, [step(1, CLAIM), vec![say("No notes.")], finish()].concat());
        harness.assert_run("complete", 3, 5);
        assert_text(&harness.told(2), contains("Any notes?").and(contains("FAIL: test_answer")));
        harness.project.sh("ralph report --json").stdout(contains(r#""steering": []"#));
    }
}

#[test]
fn another_hooks_question_does_not_answer_a_blocker() {
    for (host, client) in CLIENTS {
        let harness = set_up(&[host]);
        add_a_curious_hook(&harness, host);
        client(&harness, TASK, vec![say("BLOCKER: which sign?"), say("No notes.")]);
        harness.assert_run("blocked", 1, 2);
        harness.project.sh("ralph report --json").stdout(contains(r#""steering": []"#));
    }
}

#[test]
fn a_file_that_gemini_attaches_starts_no_run() {
    let harness = set_up(&["gemini"]);
    harness.project.commit("PROMPT.md", "Fix it. When done, say RALPH_COMPLETE.\n");
    harness.gemini("Explain @PROMPT.md in a line.", vec![say("It is a prompt.")]);
    assert_text(&harness.told(0), contains("When done, say"));
    assert!(!harness.project.exists(".ralph-v2-state.json"));
}

#[test]
fn copilot_may_stop_to_wait_for_its_subagent() {
    let harness = set_up(&["copilot"]);
    let task = json!({"name": "sub", "description": "Helps", "prompt": SUBAGENT_PROMPT, "agent_type": "general-purpose", "mode": "background"});
    harness.model.play_subagent(vec![shell(&harness.hold()), say("Done.")]);
    let mut copilot = harness.project.background_command("copilot");
    copilot.args(["--allow-all-tools", "--allow-all-paths", "--trust-folder"]);
    let running =
        harness.start(&mut copilot, TASK, [vec![tool("task", task), say("I wait.")], finish()].concat());
    until("the wait", || {
        stdout_of(&harness.project.sh("cat .git/ralph/runs/*/*.jsonl; true")).contains("(a subagent)")
    });
    harness.release();
    running.wait();
    harness.assert_run("complete", 1, 4);
    harness.project.sh("ralph report --json").stdout(contains(r#""steering": []"#));
}

#[test]
fn a_claim_in_copilots_autopilot_is_heard() {
    let script = vec![shell(&format!("{FIX} && {COMMIT}")), tool("task_complete", json!({"summary": CLAIM}))];
    let harness = set_up(&["copilot"]);
    harness.copilot_with(&["--trust-folder", "--autopilot"], TASK, script.clone());
    harness.assert_run("complete", 1, 2);

    let harness = Harness::bare();
    harness.project.commit("ralph.toml", "agent.flags = ['--autopilot']\n");
    let mut ralph = harness.project.background_command("ralph");
    harness.start(ralph.args(["run", "--agent", "copilot", "-p", "Mend it."]), "", script).wait();
    harness.assert_run("complete", 1, 2);
}

#[test]
fn copilots_autopilot_neither_answers_a_blocker_nor_lifts_a_limit() {
    for (first, status) in [
        (say("BLOCKER: which sign?"), "blocked"),
        (say("Working.").costing(4), "budget_exceeded"),
        (say("Working."), "max_iterations"),
    ] {
        let harness = set_up(&["copilot"]);
        let script = vec![first, shell("touch late"), tool("task_complete", json!({"summary": "Done."}))];
        harness.copilot_with(
            &["--trust-folder", "--autopilot"],
            &format!("{TASK} --budget 3 --max 1"),
            script,
        );
        harness.assert_run(status, 1, 1);
        harness.project.sh("ralph report --json").stdout(contains(r#""steering": []"#));
    }
}
