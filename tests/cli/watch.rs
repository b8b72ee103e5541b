use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};
use vt100::Color;

use crate::support::{CLAIM, COMMIT, FIX, Project, assert_text, finish, signal, stdout_of, until};
use crate::terminal::{CTRL_C, ENTER, Terminal, WHEEL_UP};

/// A hook run in its second iteration.
fn running() -> Project {
    let project = Project::failing();
    assert!(project.stop("Working.").blocks());
    project
}

fn watching(project: &Project) -> Terminal {
    let terminal = project.terminal("ralph watch");
    terminal.shows(&["my project", "RUNNING", "iter 2/15", "[q] Detach"]);
    terminal
}

fn complete(project: &Project) {
    project.sh(&format!("{FIX} && {COMMIT}"));
    project.stop(CLAIM);
}

fn colours(terminal: &Terminal) -> Vec<Color> {
    let screen = terminal.screen();
    let cells = (0..30).flat_map(|row| (0..100).map(move |column| (row, column)));
    cells.map(|(row, column)| screen.cell(row, column).unwrap().fgcolor()).collect()
}

#[test]
fn it_follows_a_hook_run_and_q_only_detaches() {
    let project = running();
    let mut terminal = watching(&project);
    project.stop(CLAIM);
    terminal.shows(&["Claim rejected", "test_answer", "iter 3/15"]);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&terminal.text(), contains("The run goes on"));
    assert_eq!(project.status(), "running");
}

#[test]
fn it_closes_when_the_run_completes_and_leaves_the_summary() {
    let project = running();
    let mut terminal = watching(&project);
    complete(&project);
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&terminal.text(), contains("complete").and(contains("✓ tests")));
}

#[test]
fn a_replay_stays_and_moves_on_to_the_next_run() {
    let project = running();
    complete(&project);
    let mut terminal = project.terminal("ralph watch");
    terminal.shows(&["COMPLETE", "Iteration 2/15"]);
    project.prompt("/ralph Add a second answer.");
    terminal.shows(&["RUNNING", "iter 1/15"]);
    terminal.press(CTRL_C);
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn a_note_and_a_pause_reach_the_run() {
    let project = running();
    let terminal = watching(&project);
    terminal.press(&format!("nTry 42, quickly{ENTER}"));
    terminal.shows(&["From you: Try 42, quickly"]);
    assert_text(project.stop("Working.").reason(), contains("Try 42, quickly"));
    terminal.press("p");
    terminal.shows(&["Pausing after this iteration"]);
    project.write("more.txt", "progress");
    project.stop("Working.");
    terminal.shows(&["IDLE"]);
    assert_eq!(project.status(), "paused");
}

#[test]
fn s_cancels_only_after_a_yes() {
    let project = running();
    let mut terminal = watching(&project);
    terminal.press("sn?");
    terminal.shows(&["any key closes this"]);
    assert_eq!(project.status(), "running");
    terminal.press(" sy");
    terminal.shows(&["CANCELLED"]);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&terminal.text(), contains("cancelled").and(contains("Next:")));
}

#[test]
fn it_notices_that_the_owner_is_gone() {
    let mut project = Project::failing();
    let mut owner = project.background_command("cat").spawn().unwrap();
    project.set("CLAUDE_PID", &owner.id().to_string()).stop("Working.");
    let terminal = watching(&project);
    owner.wait().unwrap();
    terminal.shows(&["INTERRUPTED"]);
}

#[test]
fn signals_restore_the_terminal() {
    let project = running();
    for name in ["TERM", "HUP", "INT"] {
        let mut terminal = watching(&project);
        signal(&terminal.child, name);
        assert_eq!(terminal.exit_code(), Some(130), "{name}");
    }
    assert_eq!(project.status(), "running");
}

#[test]
fn half_an_escape_sequence_does_not_keep_it_open() {
    let project = running();
    let mut terminal = watching(&project);
    terminal.press("\x1b[");
    project.stop(CLAIM);
    terminal.shows(&["Claim rejected"]);
    signal(&terminal.child, "TERM");
    assert_eq!(terminal.exit_code(), Some(130));
}

#[test]
fn it_ends_with_its_terminal_even_when_no_signal_reaches_it() {
    let project = running();
    let mut terminal = project.terminal("trap '' HUP; ralph watch; exit $?");
    terminal.shows(&["RUNNING"]);
    terminal.hang_up();
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn it_survives_any_resize() {
    let project = running();
    let terminal = watching(&project);
    for (columns, rows) in [(2, 2), (500, 200), (3, 90), (200, 2), (80, 24)] {
        terminal.resize(columns, rows);
    }
    until("the footer on the last row", || terminal.screen().rows(0, 80).last().unwrap().contains("[q]"));
    terminal.resize(140, 40);
    terminal.shows(&["same error"]);
}

#[test]
fn the_accent_is_a_setting_and_no_color_wins() {
    let mut project = running();
    project.write("ralph.toml", "[tui]\naccent_color = \"#ff8800\"\n");
    assert!(colours(&watching(&project)).contains(&Color::Rgb(255, 136, 0)));
    project.set("NO_COLOR", "1");
    assert!(colours(&watching(&project)).iter().all(|colour| *colour == Color::Default));
}

#[test]
fn a_broken_setting_is_only_a_warning() {
    let project = running();
    project.write("ralph.toml", "[tui]\naccent_colour = 1\n");
    let mut terminal = watching(&project);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&terminal.text(), contains("warning").and(contains("accent_colour")));
}

#[test]
fn keys_and_the_wheel_work_under_a_flood() {
    let project = running();
    let run = fs::read_dir(project.root.join(".git/ralph/runs")).unwrap().next().unwrap().unwrap().path();
    let mut journal = OpenOptions::new().append(true).open(run.join("journal.jsonl")).unwrap();
    let notice = json!({"time": "2026-03-01T09:00:00Z", "event": "notice", "level": "info", "text": "flood"});
    let (mut terminal, done) = (watching(&project), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in (0..200_000).take_while(|_| !done.load(SeqCst)) {
                journal.write_all(format!("{notice}\n").as_bytes()).unwrap();
            }
        });
        until("a screenful", || terminal.text().matches("flood").count() > 20);
        terminal.press("?");
        terminal.shows(&["any key closes this"]);
        until("the wheel to scroll", || {
            terminal.press(WHEEL_UP);
            terminal.text().contains("End follows")
        });
        done.store(true, SeqCst);
    });
    terminal.press(CTRL_C);
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn a_pipe_gets_plain_lines_until_the_run_ends() {
    let project = running();
    let mut watcher = project.start_ralph(&["watch"]);
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("Iteration 1/15")));
    complete(&project);
    let rest = lines.collect::<Vec<_>>().join("\n");
    assert_text(&rest, contains("Checking tests: make test").and(contains("✓ complete")));
    assert_text(&rest, contains("\x1b").not());
    finish(watcher).success();
}

#[test]
fn json_and_no_tui_replay_on_a_terminal_too() {
    let project = running();
    complete(&project);
    let event = |line| serde_json::from_str::<Value>(line).unwrap()["event"].clone();
    let json = stdout_of(&project.ralph(&["watch", "--json"]));
    assert_eq!(
        json.lines().map(event).collect::<Vec<_>>(),
        ["started", "iteration", "checking", "checking", "iteration", "ended"]
    );
    let mut terminal = project.terminal("ralph watch --no-tui");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&terminal.text(), contains("Iteration 1/15").and(contains("complete")));
}

#[test]
fn without_a_run_it_says_how_to_start_one() {
    let project = Project::repository();
    let mut terminal = project.terminal("ralph watch");
    assert_eq!(terminal.exit_code(), Some(2));
    assert_text(&terminal.text(), contains("no run to watch"));
}
