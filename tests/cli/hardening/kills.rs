//! SIGKILL at seeded random moments.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::hook::transcript::Transcript;
use crate::looping::{SAY_DONE, claude_result};
use crate::support::{CLAIM, Project, finish};

const QUICK: u32 = 10;
const FULL: u32 = 500;
/// So that kills also hit the start of a run.
const ROUNDS_A_RUN: u32 = 10;

#[test]
fn the_hook_is_killed() {
    kill_the_hook(QUICK);
}

#[test]
fn the_loop_is_killed() {
    kill_the_loop(QUICK);
}

#[test]
#[ignore = "takes minutes"]
fn each_is_killed_500_times() {
    kill_the_hook(FULL);
    kill_the_loop(FULL);
}

fn kill_the_hook(kills: u32) {
    let project = never_complete();
    let (mut killer, mut transcript) = (Killer::new(&project), Transcript::of(&project));
    let path = transcript.path.clone();
    let event = |name: &str| {
        let fields = json!({"hook_event_name": name, "transcript_path": path, "prompt": "/ralph work", "last_assistant_message": CLAIM});
        project.start_hook(&["--on-request"], fields)
    };
    while killer.kills < kills {
        killer.strike("start", || event("UserPromptSubmit"));
        if killer.last["status"] != "running" {
            transcript.prompt("/ralph work");
        }
        for _ in 1..ROUNDS_A_RUN {
            transcript.say(CLAIM, 100);
            killer.strike("stop", || event("Stop"));
        }
        let counted = killer.last["iteration"].as_u64().unwrap();
        assert!(counted < ROUNDS_A_RUN.into(), "a turn was counted twice");
        assert!(transcript.stop(CLAIM, 100).blocks());
        let state = project.state();
        assert_eq!(state["iteration"], counted + 1);
        assert_eq!(
            state["spend"]["metered"][transcript.model],
            ROUNDS_A_RUN * 1_000_000,
            "each reply counts once"
        );
        killer.end_the_run();
    }
    println!("the hook: {} kills in {} calls", killer.kills, killer.calls);
}

fn kill_the_loop(kills: u32) {
    let project = never_complete();
    let turn = format!("echo $n > step.txt; {}", claude_result("RALPH_COMPLETE", 0.25));
    project.configure_agent(&project.scripted("claude", &[&turn, SAY_DONE, &turn]), "");
    project.write("notes.txt", "mine\n");
    let mut killer = Killer::new(&project);
    while killer.kills < kills {
        let earlier = killer.last["run"].clone();
        for _ in 0..ROUNDS_A_RUN {
            let (kind, job, done) = match killer.last["run"] == earlier {
                true => ("start", "--prompt=Go.", 0),
                false => ("resume", "--resume", killer.last["iteration"].as_u64().unwrap()),
            };
            let max = (done + 2).to_string();
            killer.strike(kind, || project.start_ralph(&["run", job, "--max", &max]));
            assert_ne!(killer.last["status"], "running", "its owner is gone");
        }
        killer.end_the_run();
    }
    assert_eq!(project.read("notes.txt"), "mine\n");
    println!("the loop: {} kills in {} calls", killer.kills, killer.calls);
}

/// Every claim is rejected, and no limit ends the run.
fn never_complete() -> Project {
    let mut project = Project::repository();
    project.commit("IMPLEMENTATION_PLAN.md", "- [x] a\n- [ ] b\n");
    for name in ["RALPH_MAX_ITERATIONS", "RALPH_NO_PROGRESS_LIMIT", "RALPH_ERROR_REPEAT_LIMIT"] {
        project.set(name, "0");
    }
    project.set("RALPH_TEST_COMMAND", "false").set("RALPH_PLAN_FILE", "IMPLEMENTATION_PLAN.md");
    project
}

struct Killer<'a> {
    project: &'a Project,
    random: TestRng,
    /// How long each kind of call takes. It grows until one runs to its end, so that late moments are hit too.
    spans: BTreeMap<&'static str, Duration>,
    /// What `ralph status --json` last said.
    last: Value,
    calls: u32,
    /// Only those that found the process still at work.
    kills: u32,
}

impl Killer<'_> {
    fn new(project: &Project) -> Killer<'_> {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
        Killer { project, random, spans: BTreeMap::new(), last: Value::Null, calls: 0, kills: 0 }
    }

    /// The first call of a kind is only timed. The pause picks a moment; nothing asserted depends on its length.
    fn strike(&mut self, kind: &'static str, start: impl FnOnce() -> Child) {
        let share = f64::from(self.random.next_u32()) / f64::from(u32::MAX);
        let moment = self.spans.get(kind).map_or(Duration::MAX, |span| span.mul_f64(share));
        let (mut child, began) = (start(), Instant::now());
        while began.elapsed() < moment && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(100));
        }
        child.kill().unwrap();
        self.calls += 1;
        if child.wait().unwrap().signal().is_some() {
            self.kills += 1;
            self.spans.entry(kind).and_modify(|span| *span = span.mul_f64(1.1));
        } else {
            self.spans.insert(kind, began.elapsed());
            finish(child).stderr("");
        }
        self.check();
    }

    fn check(&mut self) {
        if self.project.exists(".ralph-v2-state.json") {
            assert_ne!(self.project.status(), "complete");
        }
        let now: Value = serde_json::from_str(&self.project.output_of("ralph status --json")).unwrap();
        assert_ne!(now["status"], "complete");
        if now["run"] == self.last["run"] {
            for counter in ["iteration", "cumulative_cost", "completed_tasks"] {
                assert!(now[counter].as_f64() >= self.last[counter].as_f64(), "{} became {now}", self.last);
            }
        } else {
            assert!(self.last["status"] != "running" && now["run"].is_string(), "{} was lost", self.last);
        }
        self.last = now;
    }

    fn end_the_run(&mut self) {
        self.project.ralph(&["cancel"]);
        self.check();
        let journals = self.project.output_of("cat .git/ralph/runs/*/journal.jsonl");
        assert!(!journals.contains("restored"), "a kill was taken for tampering");
        self.project.sh("git status --porcelain -- ':!step.txt' ':!notes.txt'").stdout("");
    }
}
