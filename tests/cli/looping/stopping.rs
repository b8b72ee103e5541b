use std::io::{BufRead, BufReader};
use std::process::Child;

use predicates::prelude::*;
use predicates::str::contains;

use crate::support::{Project, finish, is_alive, pid_in, signal, until};

/// Its child ignores every signal that can be ignored.
const STUBBORN: &str = r#"sh -c 'trap "" INT TERM HUP; echo $$ > ../pid; while :; do sleep 1; done' & wait"#;

fn under_way(project: &Project) -> (Child, String) {
    let looping = project.start_ralph(&["run", "-p", "Go."]);
    (looping, pid_in(&project.folder.join("pid")))
}

#[test]
fn a_signal_ends_every_descendant_and_saves_the_state() {
    for name in ["INT", "TERM", "HUP"] {
        let project = Project::passing();
        project.agent(&[STUBBORN], "");
        let (looping, descendant) = under_way(&project);
        signal(&looping, name);
        finish(looping).append_context("signal", name).code(130);
        assert_eq!((is_alive(&descendant), project.calls()), (false, 1), "{name}");
        assert_eq!(project.status(), "interrupted");
    }
}

#[test]
fn cancel_reaches_the_agent_and_the_tests_alike() {
    for (turn, settings) in
        [(STUBBORN, ""), ("echo RALPH_COMPLETE", "gates.test_command = 'echo $$ > ../pid; exec sleep 300'")]
    {
        let project = Project::passing();
        project.agent(&[turn], settings);
        let (looping, descendant) = under_way(&project);
        project.ralph(&["cancel"]).success();
        finish(looping).code(130).stdout(contains("cancelled"));
        assert_eq!((is_alive(&descendant), &project.status()[..]), (false, "cancelled"));
    }
}

#[test]
fn a_signal_during_the_tests_is_no_verdict() {
    let project = Project::passing();
    project.agent(
        &["echo RALPH_COMPLETE"],
        "gates.test_command = 'trap \"exit 0\" TERM; echo $$ > ../pid; sleep 300 & wait'",
    );
    let (looping, _) = under_way(&project);
    signal(&looping, "INT");
    finish(looping).code(130);
    assert_eq!(project.status(), "interrupted");
}

#[test]
fn a_closed_pipe_interrupts_the_run() {
    let project = Project::passing();
    project.agent(&["while :; do echo more; sleep 0.05; done"], "");
    let mut looping = project.start_ralph(&["run", "-p", "Go."]);
    BufReader::new(looping.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    finish(looping).code(130).stderr("");
    assert_eq!(project.status(), "interrupted");
}

#[test]
#[cfg(target_os = "linux")]
fn a_loop_that_is_killed_takes_its_agent_along_and_reads_as_interrupted() {
    let project = Project::passing();
    project.agent(&["echo $$ > ../pid; exec sleep 300"], "");
    let (looping, agent) = under_way(&project);
    signal(&looping, "KILL");
    finish(looping);
    until("the agent to end", || !is_alive(&agent));
    project.ralph(&["status"]).success().stdout(contains("interrupted"));
}

#[test]
fn a_reader_that_stalls_holds_up_neither_the_time_limit_nor_a_signal() {
    let project = Project::passing();
    project.agent(&["echo $$ > ../pid; yes 'a line of output' | head -n 20000; exec sleep 300"], "");
    let mut looping = project.start_ralph(&["run", "-p", "Go.", "--max-time", "4s"]);
    let agent = pid_in(&project.folder.join("pid"));
    until("the time limit", || project.status() == "time_exceeded");
    assert!(!is_alive(&agent));
    signal(&looping, "TERM");
    until("ralph to exit", || looping.try_wait().unwrap().is_some());
}

#[test]
fn a_loop_does_not_judge_a_turn_of_the_runs_next_owner() {
    let project = Project::passing();
    let resume = project
        .hook_input(serde_json::json!({"hook_event_name": "UserPromptSubmit", "prompt": "/ralph resume"}));
    project.write("../resume.json", resume);
    let hand_over = "ralph cancel && env -u RALPH_UNDER_LOOP ralph hook < ../resume.json";
    project.agent(&[&format!("({hand_over}) > /dev/null; echo RALPH_COMPLETE")], "");
    project.ralph(&["run", "-p", "Go."]).code(130);
    let state = project.state();
    assert_eq!(
        (&state["status"], &state["session_id"], &state["iteration"]),
        (&"running".into(), &"a".into(), &0.into())
    );
}

#[test]
fn a_loop_is_known_by_its_lock_where_its_pid_cannot_be_seen() {
    let project = Project::passing();
    let hide_pid = "sed -i.old 's/\"pid\": [0-9]*/\"pid\": 4000000/' .git/ralph/state.json";
    project.agent(&[&format!("{hide_pid}; ralph status > ../seen")], "");
    project.ralph(&["run", "-p", "Go.", "--max", "1"]).code(1);
    assert!(project.read("../seen").contains("Status      running"));
}

#[test]
fn the_time_of_a_turn_outlasts_a_kill() {
    let project = Project::passing();
    project.agent(&["while [ -e ../calls ]; do sleep 0.1; done"], "");
    let looping = project.start_ralph(&["run", "-p", "Wait."]);
    until("the agent to start", || project.calls() == 1);
    let before = project.state()["updated_at"].clone();
    until("the clock to be stored", || project.state()["updated_at"] != before);
    signal(&looping, "KILL");
    project.sh("rm ../calls");
    finish(looping);
    project.ralph(&["status"]).stdout(contains("interrupted").and(contains("Duration    0s").not()));
}
