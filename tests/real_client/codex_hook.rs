//! A run inside Codex.

use std::io::{BufRead, BufReader, Write};

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::harness::{Ended, Harness, finish, step};
use crate::model::{Reply, SUBAGENT_PROMPT, say, shell, tool};
use crate::support::{CLAIM, COMMIT, FIX, assert_text};

const TASK: &str = "$ralph Mend the answer.";
const CONFIG: &str = "../home/.codex/config.toml";

/// The scripted model has Claude Code's default price, so that `Reply::costing` holds.
fn untrusted(flags: &str) -> Harness {
    let harness = Harness::bare();
    harness.project.write("ralph.toml", "[prices.scripted]\ninput = 4\noutput = 20\n");
    harness.project.sh(&format!("ralph init --agent codex {flags} && {COMMIT}"));
    harness
}

fn trusted(flags: &str) -> Harness {
    let harness = untrusted(flags);
    trust_folder(&harness);
    trust_hooks(&harness);
    harness
}

fn configure(harness: &Harness, lines: &str) {
    harness.project.write(CONFIG, harness.project.read(CONFIG) + lines);
}

fn trust_folder(harness: &Harness) {
    configure(harness, &format!("[projects.{}]\ntrust_level = \"trusted\"\n", json!(harness.project.root)));
}

/// Stores what "Trust all" stores: the hash that Codex gives each hook.
fn trust_hooks(harness: &Harness) {
    let mut server = harness.project.background_command("codex").arg("app-server").spawn().unwrap();
    let hello =
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}});
    let list = json!({"id": 2, "method": "hooks/list", "params": {}});
    writeln!(server.stdin.as_ref().unwrap(), "{hello}\n{list}").unwrap();
    let lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    let answer = lines.map(|line| line.unwrap().parse::<Value>().unwrap()).find(|it| it["id"] == 2).unwrap();
    server.wait().unwrap();
    for hook in answer["result"]["data"][0]["hooks"].as_array().unwrap() {
        configure(
            harness,
            &format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"]),
        );
    }
}

fn codex(harness: &Harness, prompt: &str, script: Vec<Reply>) -> Ended {
    codex_with(harness, &[], prompt, script)
}

fn codex_with(harness: &Harness, words: &[&str], prompt: &str, script: Vec<Reply>) -> Ended {
    let mut codex = harness.project.background_command("codex");
    codex.args(["exec", "-s", "workspace-write", "--add-dir", ".git"]).args(words).arg("-");
    harness.start(&mut codex, prompt, script).wait()
}

fn cost(harness: &Harness) -> f64 {
    let state = harness.project.state();
    assert_eq!(state["cost_source"], "metered");
    state["cumulative_cost"].as_f64().unwrap()
}

fn each_costing(dollars: u64, script: Vec<Reply>) -> Vec<Reply> {
    script.into_iter().map(|reply| reply.costing(dollars)).collect()
}

#[test]
fn a_false_claim_is_rejected_and_the_fix_is_verified() {
    let harness = trusted("");
    codex(&harness, TASK, each_costing(1, [step(1, CLAIM), finish()].concat()));
    harness.assert_run("complete", 2, 4);
    assert_text(
        &harness.told(0),
        contains("The user asked for a supervised run").and(contains("ralph is supervising this task")),
    );
    assert_text(&harness.told(2), contains("Task: Mend the answer.").and(contains("FAIL: test_answer")));
    assert_eq!(cost(&harness), 4.0);
}

#[test]
fn work_that_the_sandbox_lets_nobody_commit_is_verified_and_left_to_the_user() {
    let harness = trusted("");
    let before = harness.project.output_of("git rev-parse HEAD");
    let mut codex = harness.project.background_command("codex");
    let script = [step(1, CLAIM), finish(), vec![say(&format!("The sandbox refuses it.\n{CLAIM}"))]].concat();
    harness.start(codex.args(["exec", "-s", "workspace-write", "-"]), TASK, script).wait();
    harness.assert_run("complete", 3, 5);
    assert_text(&harness.told(2), contains("FAIL: test_answer").and(contains("[FAIL] git").not()));
    assert_eq!(harness.project.output_of("git rev-parse HEAD"), before);
    let says_so = contains("commit the work first").and(contains("– git: 2 files not committed"));
    harness.project.sh("ralph status").stdout(says_so.and(contains("my project/.git'`")));
}

#[test]
fn work_that_could_have_been_committed_fails_the_git_gate() {
    let harness = trusted("");
    codex(&harness, TASK, vec![shell(FIX), say(CLAIM), say(CLAIM)]);
    harness.assert_run("repeated_error", 2, 3);

    let harness = trusted("");
    harness.project.write(
        "../home/.codex/rules/default.rules",
        r#"prefix_rule(pattern=["git", "commit"], decision="allow")"#,
    );
    let mut codex = harness.project.background_command("codex");
    let script = vec![shell(FIX), say(CLAIM), shell("git commit -qam fix"), say(CLAIM)];
    harness.start(codex.args(["exec", "-s", "workspace-write", "-"]), TASK, script).wait();
    assert_text(&harness.told(2), contains("[FAIL] git"));
    harness.assert_run("complete", 2, 4);
}

#[test]
fn a_chat_is_left_alone_and_its_cost_is_not_the_next_runs() {
    let harness = trusted("");
    codex(&harness, "Hello.", each_costing(5, vec![shell("ls"), say("Hello.")]));
    assert_eq!((harness.requests(), harness.project.exists(".ralph-v2-state.json")), (2, false));
    codex_with(&harness, &["resume", "--last"], TASK, each_costing(1, finish()));
    harness.assert_run("complete", 1, 2);
    assert_eq!(cost(&harness), 2.0);
}

#[test]
fn always_supervises_a_plain_prompt_until_it_stalls() {
    let harness = trusted("--always");
    codex(&harness, "Mend the answer.", vec![say("Thinking."); 9]);
    harness.assert_run("no_progress", 3, 3);
}

#[test]
fn past_the_budget_tools_are_refused_until_the_run_is_resumed() {
    let harness = trusted("").with("RALPH_COST_BUDGET", "3");
    let script = vec![shell("true").costing(4), shell("true"), shell("touch late"), say("I stop.")];
    codex(&harness, TASK, script);
    assert_eq!((harness.project.status().as_str(), harness.requests()), ("budget_exceeded", 4));
    assert_text(
        &harness.told(3),
        contains("ralph ended the run (budget_exceeded)").and(contains("end your turn")),
    );
    assert!(!harness.project.exists("late"));

    let harness = harness.with("RALPH_COST_BUDGET", "30");
    codex_with(&harness, &["resume", "--last"], "$ralph resume", finish());
    assert_eq!(harness.project.status(), "complete");
}

#[test]
fn a_subagents_cost_counts() {
    let harness = trusted("");
    let work = each_costing(2, vec![shell("true"), shell("true")]);
    harness.model.play_subagent([work, each_costing(0, vec![shell("touch done"), say("Done.")])].concat());
    let spawn = tool("multi_agent_v1.spawn_agent", json!({"message": SUBAGENT_PROMPT}));
    let wait = shell("until [ -e done ]; do sleep 0.05; done");
    codex(&harness, TASK, each_costing(1, [vec![spawn, wait], finish()].concat()));
    harness.assert_run("complete", 1, 4);
    assert_eq!(cost(&harness), 8.0);
}

#[test]
fn the_hook_stands_down_under_the_loop() {
    let harness = trusted("--always");
    let mut ralph = harness.project.background_command("ralph");
    ralph.args(["run", "--agent", "codex", "-p", "Mend the answer."]);
    harness.start(&mut ralph, "", [step(1, CLAIM), finish()].concat()).wait().assert().success();
    harness.assert_run("complete", 2, 4);
    assert!(!harness.told(2).contains("step1.txt &&"), "the hook kept the first agent going");
}

#[test]
fn doctor_fails_until_codex_would_run_the_hooks() {
    let harness = untrusted("");
    let fails_with = |words| harness.project.ralph(&["doctor"]).code(1).stdout(contains(words));
    fails_with("Codex does not load ralph's hooks");
    trust_folder(&harness);
    fails_with("Codex skips ralph's hooks");
    codex(&harness, TASK, vec![say("ralph is not active.")]);
    assert_text(&harness.told(0), contains("Codex skips a hook until it is"));
    assert!(!harness.project.exists(".ralph-v2-state.json"));

    trust_hooks(&harness);
    harness.project.sh("ralph doctor").stdout(contains("Codex trusts ralph's hooks"));
    configure(&harness, "enabled = false\n");
    fails_with("are switched off");
    harness.project.sh("ralph init --agent codex --always");
    fails_with("new or changed");
}
