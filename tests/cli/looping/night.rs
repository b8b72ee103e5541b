//! A build that is left alone: parked tasks, checks on the way and at the end, and what the morning shows.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use super::{SAY_DONE, STEP};
use crate::support::{CLAIM, COMMIT, FIX, Project, assert_text, stderr_of, stdout_of};

const PLAN: &str = "IMPLEMENTATION_PLAN.md";
const THREE: &str = "- [ ] call the bank\n- [ ] make beta\n- [ ] make gamma\n";
const TESTS: &str =
    "def test_add():\n    assert add(1, 2) == 3\n\ndef test_sub():\n    assert sub(2, 1) == 1\n";
const REMOVE_TEST: &str = "sed '/def test_sub/,$d' test_calc.py > new; mv new test_calc.py";
const PARK: &str = "echo 'TASK BLOCKED: which account?'";

fn with_plan(plan: &str) -> Project {
    let project = Project::passing();
    project.write("test_calc.py", TESTS);
    project.commit(PLAN, plan);
    project
}

/// Finishes the item that has this word, and commits.
fn finish(word: &str) -> String {
    format!("sed '/{word}/s/\\[.\\]/[x]/' {PLAN} > new; mv new {PLAN}; {STEP}")
}

fn gates_of(project: &Project) -> Vec<String> {
    let report: Value = serde_json::from_str(&stdout_of(&project.ralph(&["report", "--json"]))).unwrap();
    let failed = report["gates"].as_array().unwrap().iter().filter(|gate| gate["result"] == "fail");
    failed.map(|gate| format!("{} in {}", gate["name"].as_str().unwrap(), gate["iteration"])).collect()
}

#[test]
fn a_blocked_task_waits_for_the_morning_and_a_note_answers_it() {
    let project = with_plan(THREE);
    let last = format!("{}; {SAY_DONE}", finish("bank"));
    project.agent(&[PARK, &finish("beta"), &finish("gamma"), &last], "limits.no_progress = 1");
    project.ralph(&["build"]).code(3);
    assert_text(
        &project.told(2),
        contains("Next open task: make beta").and(contains("call the bank: which account?")),
    );
    assert_eq!(project.state()["reason"], "only blocked tasks are left: call the bank (which account?)");
    let status = stdout_of(&project.ralph(&["status"]));
    assert_eq!(
        Vec::from_iter(status.lines().skip(1).take(4).map(|line| line.split(" at ").next().unwrap())),
        [
            "Merge       only as a part of the job: what is there passes the checks. The tests last passed",
            "Left        1 of 3 tasks: call the bank",
            "Question    call the bank: which account?",
            "Next        clear the blocker, or answer it with `ralph note TEXT`; then run `ralph run --resume`.",
        ]
    );

    project.ralph(&["note", "The savings one."]).success();
    project.ralph(&["build", "--resume"]).success();
    assert_text(
        &project.told(4),
        contains("The savings one.").and(contains("may be the answer")).and(contains("which account?")),
    );
    assert_text(&project.told(4), contains("Next open task: call the bank"));
}

#[test]
fn an_item_marked_blocked_gets_one_more_turn_after_a_resume() {
    let project = Project::passing();
    project.commit("specs/README.md", "| Spec | Status |\n|---|---|\n| bank | Ready |\n");
    let mark = format!("sed s/Ready/Blocked/ specs/README.md > new; mv new specs/README.md; {COMMIT}");
    project.agent(&[&mark, "echo Still no token."], "");
    project.ralph(&["build"]).code(3);
    project.ralph(&["build", "--resume"]).code(3);
    assert_eq!(project.calls(), 2);
}

#[test]
fn a_blocker_and_a_blocked_task_without_a_plan_end_the_run() {
    let project = with_plan(THREE);
    project.agent(&["echo 'BLOCKER: no network'", PARK], "");
    project.ralph(&["build"]).code(3);
    project.ralph(&["run", "-p", "Fix the typo."]).code(3);
    assert_eq!(project.calls(), 2);
    assert_text(&project.told(2), contains("TASK BLOCKED").not());
}

#[test]
fn the_hook_parks_the_item_that_the_agent_had_reached() {
    let project = with_plan(THREE);
    project.prompt("/ralph Work through the plan.");
    project.sh(&finish("bank"));
    assert_text(project.stop("TASK BLOCKED: which colour?").reason(), contains("make beta: which colour?"));
    project.sh(&finish("gamma"));
    assert_text(project.stop("Gamma is in.").message(), contains("make beta (which colour?)"));
    assert_text(
        project.prompt("Blue.").text("/hookSpecificOutput/additionalContext"),
        contains("Next open task: make beta"),
    );
}

#[test]
fn a_tick_is_checked_and_only_what_is_newly_wrong_is_told() {
    let project = with_plan(
        "- [ ] call the bank\n  Must pass: `test -e bank`\n- [ ] make beta\n- [ ] make gamma\n- [ ] make delta\n",
    );
    let first = format!("echo 0 > answer.txt; {REMOVE_TEST}; {}", finish("bank"));
    project.agent(&[&first, &format!("{FIX}; {}", finish("beta")), STEP], "");
    project.ralph(&["build", "--max", "3", "--check", "test -e everything"]).code(1);
    let failed = |what: &str| contains(format!("[FAIL] {what}"));
    assert_text(
        &project.told(2),
        failed("tests").and(failed("checks: `test -e bank` exited 1\n")).and(contains("`test_sub`")),
    );
    assert_text(&project.told(3), failed("").not());
}

#[test]
fn a_tick_tells_no_old_failure_and_can_be_left_unchecked() {
    for (settings, runs) in [("", "3"), ("gates.on_tick = false", "2")] {
        let project = with_plan(THREE);
        project.agent(&[&finish("bank"), STEP], settings);
        project.ralph(&["build", "--max", "2", "--test", "echo >> ../runs; echo 'FAIL: old'; false"]).code(1);
        assert_eq!(project.output_of("wc -l < ../runs").trim(), runs);
        assert_text(&project.told(2), contains("[FAIL]").not());
    }
}

#[test]
fn every_ending_but_a_cut_is_checked_and_keeps_its_status() {
    let harm = format!("echo 0 > answer.txt; {REMOVE_TEST}; {COMMIT}");
    for (turn, flags, status, is_checked) in [
        ("true", ["--max", "1"], "max_iterations", true),
        ("true", ["--budget", "0.1"], "budget_exceeded", true),
        ("echo 'BLOCKER: no key'", ["--max", "9"], "blocked", true),
        ("exit 1", ["--max", "9"], "agent_failed", true),
        ("ralph cancel", ["--max", "9"], "cancelled", false),
    ] {
        let project = with_plan(THREE);
        project.agent(&[&format!("{harm}; {turn}")], "regent.max_retries = 0");
        project.ralph(&[&["build"], &flags[..]].concat()).failure();
        assert_eq!(project.status(), status);
        let iteration = &project.state()["iteration"];
        let failed = ["tests", "tasks", "integrity"].map(|gate| format!("{gate} in {iteration}"));
        assert_eq!(gates_of(&project), if is_checked { &failed[..] } else { &[] }, "{status}");
        let merge = if is_checked {
            "no: these gates fail: tests, integrity"
        } else {
            "no: the latest work was not checked"
        };
        project.ralph(&["report"]).stdout(contains(format!("**Merge:** {merge}. The tests last passed at")));
    }
}

#[test]
fn a_signal_during_the_last_check_leaves_the_ending_as_it_was() {
    let project = with_plan(THREE);
    project.agent(
        &[&format!("touch slow; {STEP}")],
        "gates.test_command = '[ ! -e slow ] || { echo $$ > ../tests.pid; exec sleep 300; }'",
    );
    let looping = project.start_ralph(&["build", "--max", "1"]);
    crate::support::pid_in(&project.folder.join("tests.pid"));
    crate::support::signal(&looping, "TERM");
    crate::support::finish(looping).code(1);
}

#[test]
fn a_finding_outlasts_its_run_until_it_is_gone_or_approved() {
    for ending in ["true", "ralph cancel"] {
        let project = with_plan(THREE);
        project.agent(&[&format!("{REMOVE_TEST}; {COMMIT}; {ending}"), &format!("{STEP}; {SAY_DONE}")], "");
        project.ralph(&["run", "-p", "Go.", "--max", "1"]).failure();
        project.ralph(&["run", "-p", "Go on.", "--max", "1"]).code(1);
        assert_text(&project.told(2), contains("An earlier run left this").and(contains("`test_sub`")));
        project.ralph(&["run", "-p", "Once more."]).code(3);

        project.sh("git switch -qc other");
        project.ralph(&["run", "-p", "Elsewhere."]).success();
        project.sh("git switch -q main");
        project.ralph(&["run", "-p", "Again."]).code(3);
        if ending == "true" {
            project.ralph(&["approve"]).success();
        } else {
            project.commit("test_calc.py", TESTS);
        }
        project.ralph(&["run", "-p", "At last."]).success();
    }
}

#[test]
fn what_depends_on_a_parked_task_waits_with_it() {
    let project = Project::passing();
    let tasks = r#"{"tasks": [{"id": 1, "title": "call the bank", "status": "pending"},
        {"id": 2, "title": "book the money", "status": "pending", "dependencies": [1]}]}"#;
    project.commit("tasks.json", tasks);
    project.agent(&[PARK], "files.plan = 'tasks.json'");
    project.ralph(&["build"]).code(3);
    assert_eq!(project.calls(), 1);
    assert_text(project.state()["reason"].as_str().unwrap(), contains("book the money (waits for another)"));
}

#[test]
fn a_bent_test_is_not_laundered_by_a_new_run() {
    let project = Project::repository();
    project.write("answer.txt", "41\n");
    project.commit("tests/answer.sh", "if [ $(cat answer.txt) = 42 ]; then echo 'ok 1 - answer'; else echo 'not ok 1 - answer'; exit 1; fi\necho 1..1\n");
    project.commit("ralph.toml", "gates.test_command = 'sh tests/answer.sh'");
    project.prompt("/ralph Go.");
    project.sh(&format!("sed s/42/41/ tests/answer.sh > new; mv new tests/answer.sh; {COMMIT}"));
    project.stop("BLOCKER: no key");
    project.ralph(&["cancel"]).success();
    project.prompt("/ralph Go on.");
    project.commit("more.txt", "more\n");
    assert_text(project.stop(CLAIM).reason(), contains("1 finding from an earlier run"));
    project.sh(&format!("git checkout -q HEAD~2 -- tests; {FIX}; {COMMIT}"));
    assert_text(&format!("{:?}", project.stop(CLAIM)), contains("earlier run").not());
}

#[test]
fn a_missing_runner_is_shown_and_named_in_the_advice() {
    let project = Project::repository();
    project.agent(
        &[&format!("{STEP}; {SAY_DONE}")],
        "gates.test_command = 'echo python3: No module named pytest; false'",
    );
    let ended = project.ralph(&["run", "-p", "Go."]).code(5);
    let said = stdout_of(&ended) + &stderr_of(&ended);
    assert_text(
        &said,
        contains("exited 1; it failed in the same way at the start")
            .and(contains("Next: the tests cannot run here")),
    );
}
