//! The loop under the terminal view.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use super::{SAY_DONE, STEP};
use crate::support::{COMMIT, FIX, Project, assert_text, is_alive, pid_in, signal, until};
use crate::terminal::{CTRL_C, ENTER, Terminal};

const RUN: &str = "ralph run -p Go.";
/// Leaves a grandchild that only ralph can end.
const HANG: &str = "sh -c 'echo $$ > ../pid; exec sleep 100'";
const AWAIT_GO: &str = "while [ ! -e ../go ]; do sleep 0.05; done";

fn fixes() -> String {
    format!("{FIX} && {COMMIT} && {SAY_DONE}")
}

/// With the agent in the middle of its first turn. Also returns its grandchild's pid.
fn hanging(line: &str) -> (Project, Terminal, String) {
    let project = Project::failing();
    project.agent(&[HANG, &fixes()], "");
    let terminal = project.terminal(line);
    let pid = pid_in(&project.folder.join("pid"));
    terminal.shows(&["RUNNING", "task", "main", "iter 1/15", "[s] Stop"]);
    (project, terminal, pid)
}

#[test]
fn s_stops_the_agent_and_starts_it_again_and_complete_leaves_the_summary() {
    let (project, mut terminal, pid) = hanging(RUN);
    terminal.press("s");
    terminal.shows(&["IDLE", "stopped the agent", "[s] Start"]);
    assert!(!is_alive(&pid));
    assert_eq!((project.status().as_str(), project.calls()), ("paused", 1));
    terminal.press("s");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&terminal.text(), contains("complete:").and(contains("✓ tests")));
}

#[test]
fn a_pause_waits_for_the_iteration_and_a_note_reaches_the_next_prompt() {
    let project = Project::failing();
    project.agent(&[&format!("{AWAIT_GO}; {STEP}"), &fixes()], "");
    let mut terminal = project.terminal(RUN);
    terminal.shows(&["RUNNING"]);
    until("the agent's first call", || project.calls() == 1);
    terminal.press(&format!("pnThe answer is 42.{ENTER}"));
    terminal.shows(&["RUNNING", "Pausing after this iteration", "From you: The answer is 42."]);
    fs::write(project.folder.join("go"), "").unwrap();
    terminal.shows(&["IDLE", "Iteration 1/15 done", "[s] Start"]);
    terminal.press("s");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&project.told(2), contains("The answer is 42."));
}

#[test]
fn q_ctrl_c_and_a_signal_interrupt_a_running_loop() {
    for key in [Some("q"), Some(CTRL_C), None] {
        let (project, mut terminal, pid) = hanging(RUN);
        match key {
            Some(key) => terminal.press(key),
            None => signal(&terminal.child, "TERM"),
        }
        assert_eq!(terminal.exit_code(), Some(130), "{key:?}");
        assert_text(&terminal.text(), contains("interrupted").and(contains("--resume")));
        assert!(!is_alive(&pid) && project.status() == "interrupted", "{key:?}");
    }
}

#[test]
fn a_closed_window_ends_the_agent() {
    for line in [RUN, "trap '' HUP; ralph run -p Go.; exit $?"] {
        let (project, mut terminal, pid) = hanging(line);
        terminal.hang_up();
        assert_eq!(terminal.exit_code(), Some(130), "{line}");
        assert!(!is_alive(&pid) && project.status() == "interrupted", "{line}");
    }
}

#[test]
fn q_after_a_stop_exits_as_paused() {
    let (_project, mut terminal, _) = hanging(RUN);
    terminal.press("s");
    terminal.shows(&["IDLE"]);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(7));
}

#[test]
fn q_while_a_stop_is_under_way_quits() {
    let (project, mut terminal, pid) = hanging(RUN);
    terminal.press("sq");
    assert_eq!(terminal.exit_code(), Some(7));
    assert!(!is_alive(&pid) && project.status() == "paused");
}

#[test]
fn under_nohup_the_loop_outlives_its_window() {
    let project = Project::failing();
    project.agent(&[&format!("kill -HUP $PPID; {AWAIT_GO}; {}", fixes())], "");
    let mut terminal = project.terminal("nohup ralph run -p Go. > ../output");
    until("the agent's first call", || project.calls() == 1);
    terminal.hang_up();
    fs::write(project.folder.join("go"), "").unwrap();
    until("the run to end", || project.status() != "running");
    assert_eq!(project.status(), "complete");
}

#[test]
fn another_ending_stays_until_q_and_keeps_its_exit_code() {
    let project = Project::failing();
    project.agent(&[STEP], "limits.max_iterations = 1");
    let mut terminal = project.terminal(RUN);
    terminal.shows(&["MAX ITERATIONS", "[s] Start"]);
    terminal.press("s");
    terminal.shows(&["cannot resume", "[s] Start"]);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(1));
    assert_text(&terminal.text(), contains("max_iterations").and(contains("Next:")));
}

#[test]
fn a_failed_agent_is_an_error_that_s_tries_again() {
    let project = Project::failing();
    project.agent(&["exit 1", &fixes()], "regent.max_retries = 0");
    let mut terminal = project.terminal(RUN);
    terminal.shows(&["ERROR", "[s] Start"]);
    terminal.press("s");
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn a_wait_counts_down_and_can_be_stopped() {
    let project = Project::failing();
    project.agent(&["exit 1"], "regent.retry_backoff_seconds = 300");
    let terminal = project.terminal(RUN);
    terminal.shows(&["WAITING 4:"]);
    terminal.press("s");
    terminal.shows(&["IDLE"]);
}

#[test]
fn keys_are_answered_under_a_flood_of_escape_codes() {
    let project = Project::failing();
    project.agent(&[r"while :; do printf '\033[?1049l\033[2Jflood\n'; done"], "");
    let mut terminal = project.terminal(RUN);
    terminal.shows(&["│ flood"]);
    terminal.press("s");
    terminal.shows(&["IDLE"]);
    assert!(terminal.screen().alternate_screen());
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(7));
}

#[test]
fn a_second_terminal_watches_the_loop_to_its_end() {
    let project = Project::failing();
    project.agent(&[&format!("{AWAIT_GO}; {}", fixes())], "");
    let mut plain = project.terminal("ralph run -p Go. --no-tui");
    plain.shows(&["Iteration 1"]);
    assert!(!plain.screen().alternate_screen());
    let mut watcher = project.terminal("ralph watch");
    watcher.shows(&["RUNNING", "iter 1/15"]);
    fs::write(project.folder.join("go"), "").unwrap();
    assert_eq!([plain.exit_code(), watcher.exit_code()], [Some(0); 2]);
    assert_text(&watcher.text(), contains("complete:"));
}

#[test]
fn work_that_a_stop_cut_short_is_not_vouched_for() {
    let project = Project::failing();
    let half = format!("{FIX} && {COMMIT} && touch stray && {SAY_DONE}");
    project.agent(&[&half, &format!("rm stray; echo 0 > answer.txt; {COMMIT}; {HANG}")], "");
    let mut terminal = project.terminal(RUN);
    pid_in(&project.folder.join("pid"));
    terminal.press("s");
    terminal.shows(&["IDLE"]);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(7));
    assert_text(&terminal.text(), contains("Last checked in iteration 1"));
    project.ralph(&["status"]).stdout(contains("no: the latest work was not checked"));
}
