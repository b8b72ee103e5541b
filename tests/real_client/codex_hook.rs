//! A run inside Codex.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::bench::{Bench, Ended, finish, step};
use crate::model::{Reply, SUBAGENT_PROMPT, say, shell, tool};
use crate::support::{CLAIM, COMMIT, assert_has};

const TASK: &str = "$ralph Mend the answer.";
const CONFIG: &str = "../home/.codex/config.toml";

/// The scripted model has Claude Code's default price, so that `Reply::costing` holds.
fn untrusted(flags: &str) -> Bench {
    let bench = Bench::bare();
    bench.project.write("ralph.toml", "[prices.scripted]\ninput = 4\noutput = 20\n");
    bench.project.sh(&format!("ralph init --agent codex {flags} && {COMMIT}"));
    bench
}

fn trusted(flags: &str) -> Bench {
    let bench = untrusted(flags);
    trust_folder(&bench);
    trust_hooks(&bench);
    bench
}

fn configure(bench: &Bench, lines: &str) {
    bench.project.write(CONFIG, bench.project.read(CONFIG) + lines);
}

fn trust_folder(bench: &Bench) {
    configure(bench, &format!("[projects.{}]\ntrust_level = \"trusted\"\n", json!(bench.project.root)));
}

/// Stores what "Trust all" stores: the hash that Codex gives each hook.
fn trust_hooks(bench: &Bench) {
    let mut server = bench.project.command("codex").arg("app-server").spawn().unwrap();
    let hello =
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}});
    let list = json!({"id": 2, "method": "hooks/list", "params": {}});
    writeln!(server.stdin.as_ref().unwrap(), "{hello}\n{list}").unwrap();
    let lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    let answer = lines.map(|line| line.unwrap().parse::<Value>().unwrap()).find(|it| it["id"] == 2).unwrap();
    server.wait().unwrap();
    for hook in answer["result"]["data"][0]["hooks"].as_array().unwrap() {
        configure(bench, &format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"]));
    }
}

fn codex(bench: &Bench, prompt: &str, script: Vec<Reply>) -> Ended {
    codex_with(bench, &[], prompt, script)
}

fn codex_with(bench: &Bench, words: &[&str], prompt: &str, script: Vec<Reply>) -> Ended {
    let mut codex = bench.project.command("codex");
    codex.args(["exec", "-s", "workspace-write", "--add-dir", ".git"]).args(words).arg("-");
    bench.start(&mut codex, prompt, script).wait()
}

fn cost(bench: &Bench) -> f64 {
    let state = bench.project.state();
    assert_eq!(state["cost_source"], "metered");
    state["cumulative_cost"].as_f64().unwrap()
}

fn each_costing(dollars: u64, script: Vec<Reply>) -> Vec<Reply> {
    script.into_iter().map(|reply| reply.costing(dollars)).collect()
}

#[test]
fn a_false_claim_is_rejected_and_the_fix_is_verified() {
    let bench = trusted("");
    codex(&bench, TASK, each_costing(1, [step(1, CLAIM), finish()].concat()));
    bench.assert_run("complete", 2, 4);
    assert_has(&bench.told(0), &["The user asked for a supervised run", "ralph is supervising this task"]);
    assert_has(&bench.told(2), &["Task: Mend the answer.", "FAIL: test_answer"]);
    assert_eq!(cost(&bench), 4.0);
}

#[test]
fn a_chat_is_left_alone_and_its_cost_is_not_the_next_runs() {
    let bench = trusted("");
    codex(&bench, "Hello.", each_costing(5, vec![shell("ls"), say("Hello.")]));
    assert_eq!((bench.requests(), bench.project.exists(".ralph-v2-state.json")), (2, false));
    codex_with(&bench, &["resume", "--last"], TASK, each_costing(1, finish()));
    bench.assert_run("complete", 1, 2);
    assert_eq!(cost(&bench), 2.0);
}

#[test]
fn always_supervises_a_plain_prompt_until_it_stalls() {
    let bench = trusted("--always");
    codex(&bench, "Mend the answer.", vec![say("Thinking."); 9]);
    bench.assert_run("no_progress", 3, 3);
}

#[test]
fn past_the_budget_tools_are_refused_until_the_run_is_resumed() {
    let bench = trusted("").with("RALPH_COST_BUDGET", "3");
    let script = vec![shell("true").costing(4), shell("true"), shell("touch late"), say("I stop.")];
    codex(&bench, TASK, script);
    assert_eq!((bench.project.status().as_str(), bench.requests()), ("budget_exceeded", 4));
    assert_has(&bench.told(3), &["ralph ended the run (budget_exceeded)", "end your turn"]);
    assert!(!bench.project.exists("late"));

    let bench = bench.with("RALPH_COST_BUDGET", "30");
    codex_with(&bench, &["resume", "--last"], "$ralph resume", finish());
    assert_eq!(bench.project.status(), "complete");
}

#[test]
fn a_subagents_cost_counts() {
    let bench = trusted("");
    let work = each_costing(2, vec![shell("true"), shell("true")]);
    bench.model.play_subagent([work, each_costing(0, vec![shell("touch done"), say("Done.")])].concat());
    let spawn = tool("multi_agent_v1.spawn_agent", json!({"message": SUBAGENT_PROMPT}));
    let wait = shell("until [ -e done ]; do sleep 0.05; done");
    codex(&bench, TASK, each_costing(1, [vec![spawn, wait], finish()].concat()));
    bench.assert_run("complete", 1, 4);
    assert_eq!(cost(&bench), 8.0);
}

#[test]
fn the_hook_stands_down_under_the_loop() {
    let bench = trusted("--always");
    let mut ralph = bench.project.command("ralph");
    ralph.args(["run", "--agent", "codex", "-p", "Mend the answer."]);
    assert_eq!(bench.start(&mut ralph, "", [step(1, CLAIM), finish()].concat()).wait().code, Some(0));
    bench.assert_run("complete", 2, 4);
    assert!(!bench.told(2).contains("step1.txt &&"), "the hook kept the first agent going");
}

#[test]
fn doctor_fails_until_codex_would_run_the_hooks() {
    let bench = untrusted("");
    let fails_with = |words| {
        let done = bench.project.ralph(&["doctor"]);
        assert_has(&done.stdout, &[words]);
        assert_eq!(done.code, Some(1));
    };
    fails_with("Codex does not load ralph's hooks");
    trust_folder(&bench);
    fails_with("Codex skips ralph's hooks");
    codex(&bench, TASK, vec![say("ralph is not active.")]);
    assert_has(&bench.told(0), &["Codex skips a hook until it is"]);
    assert!(!bench.project.exists(".ralph-v2-state.json"));

    trust_hooks(&bench);
    assert_has(&bench.project.sh("ralph doctor"), &["Codex trusts ralph's hooks"]);
    configure(&bench, "enabled = false\n");
    fails_with("are switched off");
    bench.project.sh("ralph init --agent codex --always");
    fails_with("new or changed");
}
