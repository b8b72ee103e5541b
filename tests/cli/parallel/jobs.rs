//! `ralph build --jobs N`.

use std::collections::BTreeSet;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use super::{DONE, MAKE_IT, PLAN, independent};
use crate::looping::{claude_result, events};
use crate::support::{Project, finish, is_alive, pid_in, signal, start, stdout_of, until};

/// Waits until the jobs `a` and `b` have both begun.
const MEET: &str = "touch ~/began-$name; until [ -e ~/began-a -a -e ~/began-b ]; do sleep 0.02; done";

fn planned(plan: &str, turn: &str, settings: &str) -> Project {
    let project = Project::passing();
    project.commit(PLAN, plan);
    project.agent(&[&format!("{MAKE_IT}; cat \"$HOME/../prompt-$n\" >> ~/told-$name; {turn}")], settings);
    project
}

fn assert_tidy(project: &Project) {
    project.sh("git status --porcelain; git branch --list 'ralph/*'; git worktree list | sed 1d").stdout("");
}

#[test]
fn independent_items_run_together_and_any_other_waits() {
    let turn = format!("{MEET}; [ $name != last ] || cat a.txt b.txt > last.txt; {DONE}");
    let project = planned(&(independent(&["a", "b"]) + "- [ ] make last\n"), &turn, "");
    let events = events(&project.ralph(&["build", "--jobs", "3", "--json"]).success());
    assert_eq!(project.read("last.txt"), "a\nb\n");
    assert_eq!(project.read(PLAN), "- [x] [P] make a\n- [x] [P] make b\n- [x] make last\n");
    assert_eq!(project.calls(), 3);
    assert_tidy(&project);

    let runs: BTreeSet<&str> = events.iter().map(|event| event["run"].as_str().unwrap()).collect();
    assert_eq!(runs.len(), 4, "the build's run and each job's");
    let report: Value = serde_json::from_str(&stdout_of(&project.ralph(&["report", "--json"]))).unwrap();
    let states = report["jobs"].as_array().unwrap().iter().map(|job| job["state"].as_str().unwrap());
    assert_eq!(Vec::from_iter(states), ["landed"; 3]);
    project.ralph(&["report"]).stdout(contains("complete").and(contains("make last")));
}

#[test]
fn only_ralph_ticks_and_only_what_has_landed() {
    let tick_all = format!("sed 's/\\[ \\]/[x]/' {PLAN} > ~/plan-$name; cp ~/plan-$name {PLAN}");
    let turn = format!(
        "{tick_all}; [ $name = a ] || {{ git add -A; git commit -qm half; echo 'BLOCKER: no token'; exit; }}; {DONE}"
    );
    let project = planned(&independent(&["a", "b"]), &turn, "");
    project.ralph(&["build", "--jobs", "2"]).code(3).stdout(contains("no token"));
    assert_eq!(project.read(PLAN), "- [x] [P] make a\n- [ ] [P] make b\n");
    assert!(project.exists("a.txt") && !project.exists("b.txt"));
    project.sh("git show $(git branch --list 'ralph/make-b-*' --format='%(refname)'):b.txt").stdout("b\n");
}

#[test]
fn a_parked_job_goes_on_with_the_users_note() {
    let turn = format!(
        "grep -q 'token is 7' ~/told-$name || [ $name = a ] || {{ echo 'BLOCKER: no token'; exit; }}; {DONE}"
    );
    let project = planned(&(independent(&["a", "b"]) + "- [ ] make last\n"), &turn, "");
    project.ralph(&["build", "--jobs", "2"]).code(3);
    assert!(!project.exists("last.txt"), "it waits for all before it");
    project.ralph(&["note", "the token is 7"]).success();
    project.ralph(&["build", "--resume"]).success();
    project.sh("cat a.txt b.txt last.txt").stdout("a\nb\nlast\n");
    assert_tidy(&project);
}

#[test]
fn a_conflict_goes_back_to_the_agent() {
    let resolve =
        "git merge $(grep -o 'git merge [0-9a-f]*' ~/told-$name | tail -1 | cut -c11-); echo both > same";
    let turn = format!(
        "{MEET}; if grep -q 'conflicts with' ~/told-$name; then {resolve}; else echo $name > same; fi; {DONE}"
    );
    let project = planned(&independent(&["a", "b"]), &turn, "");
    project.ralph(&["build", "--jobs", "2"]).success();
    project.sh("cat a.txt b.txt same").stdout("a\nb\nboth\n");
    assert_eq!(project.calls(), 3);
}

#[test]
fn a_red_merge_goes_back_to_the_agent_within_its_limits() {
    let settings = "gates.test_command = \"! test -e a.txt -a -e b.txt || ! echo too many files\"\nbuild.max_iterations = 2";
    let project =
        planned(&independent(&["a", "b"]), &format!("{MEET}; echo $n > step-$name; {DONE}"), settings);
    project.ralph(&["build", "--jobs", "2"]).code(3).stdout(contains("max_iterations"));
    assert_ne!(project.exists("a.txt"), project.exists("b.txt"));
    assert_eq!(project.calls(), 3);
    assert!(project.told(3).contains("too many files"), "{}", project.told(3));
}

#[test]
fn an_untracked_plan_is_ticked_on_disk() {
    let project = Project::passing();
    project.write(PLAN, independent(&["a", "b"]).replace('\n', "\r\n"));
    project.agent(&[&format!("{MAKE_IT}; {DONE}")], "");
    project.ralph(&["build", "--jobs", "2"]).success();
    assert_eq!(project.read(PLAN), "- [x] [P] make a\r\n- [x] [P] make b\r\n");
    project.sh("git status --porcelain").stdout(format!("?? {PLAN}\n"));
}

#[test]
fn all_jobs_share_one_budget() {
    let turn = "echo $n > step; git add -A; git commit -qm step";
    let project = planned(&independent(&["a", "b", "c"]), turn, "limits.cost_per_iteration = 1");
    project.ralph(&["build", "--jobs", "2", "--budget", "4"]).code(4);
    assert!((4..=5).contains(&project.calls()), "{} turns at $1", project.calls());
    assert_eq!(project.state()["cumulative_cost"], project.calls() as f64);
}

#[test]
fn a_usage_limit_that_one_job_meets_makes_the_others_wait() {
    let limit = r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 600))'}}'
        echo '{"type":"result","is_error":true,"terminal_reason":"api_error","api_error_status":429,"result":"limit"}'; exit 1"#;
    let waits = "grep -c '\"event\":\"waiting\"' ~/events";
    let step = format!("until [ $({waits}) = 1 ]; do sleep 0.02; done; {}", claude_result("Stepped.", 0.1));
    let turn = format!("{MEET}; if [ $name = a ]; then {limit}; fi; {step}");
    let project = planned(&independent(&["a", "b", "c"]), &turn, "agent.name = 'claude'");
    project.sh("touch ~/events");
    let build = start(
        project.background_command("/bin/sh").args(["-c", "exec ralph build --jobs 2 --json > ~/events"]),
        "",
    );
    until("both jobs to wait", || project.output_of(&format!("{waits} || true")) == "2\n");
    signal(&build, "INT");
    finish(build).code(130);
    assert_eq!(project.calls(), 2);
}

#[test]
fn an_agent_that_cannot_work_is_not_tried_on_every_item() {
    let project = planned(&independent(&["a", "b", "c", "d", "e"]), "exit 127", "");
    project.ralph(&["build", "--jobs", "1"]).failure();
    assert_eq!(project.status(), "agent_failed");
    project.sh("ls ~ | grep told").stdout("told-a\ntold-b\n");
}

#[test]
fn no_way_of_stopping_leaves_an_agent_or_loses_work() {
    for how in ["INT", "cancel", "KILL"] {
        let turn = format!(
            "[ $name = a -o -e ~/resumed ] || {{ touch half-$name; echo $$ > ~/pid-$name; exec sleep 600; }}; {DONE}"
        );
        let project = planned(&independent(&["a", "b", "c"]), &turn, "");
        let build = project.start_ralph(&["build", "--jobs", "2"]);
        let agents = ["b", "c"].map(|name| pid_in(&project.folder.join(format!("home/pid-{name}"))));
        if how == "cancel" {
            project.ralph(&["cancel"]).success();
        } else {
            signal(&build, how);
        }
        if how == "KILL" {
            finish(build).interrupted();
            until("the agents to end", || !agents.iter().any(|pid| is_alive(pid)));
        } else {
            finish(build).code(130);
            assert!(!agents.iter().any(|pid| is_alive(pid)), "{how}");
        }
        project.sh("touch ~/resumed");
        project.ralph(&["build", "--resume"]).success();
        project.sh("git ls-files 'half-*' '?.txt'").stdout("a.txt\nb.txt\nc.txt\nhalf-b\nhalf-c\n");
        assert_eq!(project.calls(), 5, "{how}");
        assert_tidy(&project);
    }
}

#[test]
fn jobs_need_a_plan_and_a_number() {
    let project = Project::passing();
    project.agent(&[DONE], "");
    project.write("PROMPT_build.md", "Build.\n");
    project.ralph(&["build", "--jobs", "2"]).code(2).stderr(contains("plan"));
    project.commit(PLAN, independent(&["a"]));
    project.ralph(&["build", "--jobs", "0"]).code(2).stderr(contains("--jobs"));
    assert_eq!(project.calls(), 0);
}

#[test]
fn a_dry_run_shows_the_prompt_that_the_first_job_gets() {
    let project = planned(&independent(&["a", "b"]), DONE, "");
    let shown = stdout_of(&project.ralph(&["build", "--jobs", "2", "--dry-run"]).success());
    let (announcement, prompt) = shown.split_once("on its stdin:\n\n").unwrap();
    assert!(
        announcement.contains("Jobs: up to 2 at once") && announcement.contains("2 of 2 open"),
        "{shown}"
    );
    project.ralph(&["build", "--jobs", "2"]).success();
    assert_eq!(project.read("../home/told-a").trim_end(), prompt.trim_end());
}

#[test]
fn the_advice_for_a_job_at_its_cap_works() {
    let turn = format!("[ $n -gt 1 ] || exit 0; {DONE}");
    let project = planned(&independent(&["a"]), &turn, "");
    project.ralph(&["build", "--jobs", "2", "--max", "1"]).code(3).stdout(contains("with a higher --max"));
    project.ralph(&["status"]).stdout(contains("apart from its jobs").and(contains("next:").not()));
    project.ralph(&["run", "--resume", "--max", "2"]).success();
}

#[test]
fn a_dry_run_knows_what_is_done_and_which_names_are_refused() {
    let turn = format!("[ $name = a ] || {{ echo 'BLOCKER: no token'; exit; }}; {DONE}");
    let project = planned(&independent(&["a", "b"]), &turn, "");
    project.ralph(&["build", "--jobs", "2"]).code(3);
    project.ralph(&["build", "--resume", "--dry-run"]).stdout(contains("1 of 2 open"));
    project.ralph(&["build", "--worktree", "../x", "--dry-run"]).code(2).stderr(contains("cannot name"));
}
