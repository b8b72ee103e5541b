//! The caps on iterations, time and estimated cost, and the order of the decision table.

use chrono::{TimeDelta, Utc};
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::transcript::Transcript;
use super::with;
use crate::support::{CLAIM, Project, assert_text, until};

#[test]
fn by_default_an_agent_that_never_signals_gets_fifteen_turns() {
    let project = Project::folder();
    let blocks = (0..20).take_while(|turn| {
        project.write("work", turn.to_string());
        project.stop("Working.").blocks()
    });
    assert_eq!(blocks.count(), 14);
    project.assert_at("max_iterations", 15);
}

#[test]
fn a_cap_is_pinned_and_its_ending_says_what_to_raise() {
    let project = Project::repository();
    project.commit("ralph.toml", "[limits]\nmax_iterations = 2\n");
    assert!(project.work("Working.").blocks());
    project.write("ralph.toml", "[limits]\nmax_iterations = 'broken");
    assert_text(
        project.work("Working.").farewell(),
        contains("max_iterations").and(contains("2/2")).and(contains("RALPH_MAX_ITERATIONS")),
    );
    assert!(project.claim().is_silent());
    project.assert_at("max_iterations", 2);
}

#[test]
fn the_flat_rate_adds_up_exactly_and_warns_once() {
    let limits = [
        ("RALPH_COST_BUDGET", "$0,80"),
        ("RALPH_COST_PER_ITERATION", "0.1"),
        ("RALPH_NO_PROGRESS_LIMIT", "0"),
    ];
    let project = with(Project::folder(), &limits);
    let warned: Vec<_> = (1..8).filter(|_| project.stop("Working.").reason().contains("wrap up")).collect();
    assert_eq!(warned, [7]);
    assert_text(
        project.stop("Working.").farewell(),
        contains("budget_exceeded").and(contains("$0.80")).and(contains("estimated")),
    );
    assert_eq!(project.state()["cumulative_cost"], 0.8);
}

#[test]
fn the_time_cap_holds_at_a_stop_and_inside_a_turn() {
    let projects = ["Stop", "PostToolBatch"].map(|event| {
        let project = with(Project::repository(), &[("RALPH_MAX_TIME", "1s")]);
        project.request("take your time");
        (event, project)
    });
    for (event, project) in projects {
        until("the time to be up", || project.status_json()["elapsed_seconds"] != 0);
        let answer = project.event(event, json!({"last_assistant_message": "Working."}));
        assert_text(answer.message(), contains("time_exceeded").and(contains("RALPH_MAX_TIME")));
        assert_eq!(answer.0["continue"] == false, event == "PostToolBatch");
    }
}

#[test]
fn the_turn_before_a_late_start_counts_against_the_time_cap() {
    let project = with(Project::repository(), &[("RALPH_MAX_TIME", "1h")]);
    let mut transcript = Transcript::of(&project);
    transcript.typed("Take your time.", 61);
    transcript.stop("Working.", 1);
    project.assert_at("time_exceeded", 1);
}

#[test]
fn the_first_line_of_the_table_that_holds_decides() {
    let limits =
        ["RALPH_COST_BUDGET", "RALPH_MAX_ITERATIONS", "RALPH_ERROR_REPEAT_LIMIT", "RALPH_NO_PROGRESS_LIMIT"];
    for (first_limit, tests, message, status) in [
        (0, "true", CLAIM, "complete"),
        (0, "false", "BLOCKER: no key.\n\nRALPH_COMPLETE", "blocked"),
        (0, "false", CLAIM, "budget_exceeded"),
        (1, "false", CLAIM, "max_iterations"),
        (2, "false", CLAIM, "repeated_error"),
        (3, "false", CLAIM, "no_progress"),
        (4, "false", CLAIM, "running"),
    ] {
        let mut project =
            with(Project::folder(), &[("RALPH_TEST_COMMAND", tests), ("RALPH_COST_PER_ITERATION", "1")]);
        for limit in &limits[first_limit..] {
            project.set(limit, "1");
        }
        project.stop(message);
        project.assert_at(status, 1);
    }
}

#[test]
fn the_duration_never_goes_back() {
    for (event, counted) in [("StopFailure", "Duration    1h"), ("SessionEnd", "Duration    0s")] {
        let project = Project::passing();
        project.request("work");
        let mut state = project.state();
        state["updated_at"] = json!(Utc::now() - TimeDelta::minutes(90));
        state["updated_steady"] = json!(null);
        project.write(".git/ralph/state.json", state.to_string());
        project.ralph(&["status"]).stdout(contains("Duration    0s, and 1h 30m"));
        project.event(event, json!({}));
        project.ralph(&["status"]).stdout(contains(counted).and(contains("last heard from").not()));
    }
}
