//! Blockers, no progress and repeated errors.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::transcript::Transcript;
use super::with;
use crate::support::{CLAIM, COMMIT, Project, assert_text};

#[test]
fn a_blocker_ends_the_run_for_good_and_shows_the_request() {
    let project = Project::repository();
    assert!(project.work("No blockers so far; I mended the ad blocker.").blocks());
    assert_text(
        project.work("I cannot proceed until you approve the migration.").farewell(),
        contains("approve the migration"),
    );
    assert!(project.work("Working.").is_silent());
    project.assert_at("blocked", 2);
}

#[test]
fn a_question_asked_three_times_is_shown() {
    let (project, question) = (Project::repository(), "Postgres or SQLite?");
    project.request("add a database");
    assert!(project.stop(question).blocks());
    assert_text(project.stop(question).reason(), contains("One more"));
    assert_text(project.stop(question).farewell(), contains("no_progress").and(contains(question)));
}

#[test]
fn progress_is_content_that_the_run_has_not_seen() {
    let project = with(Project::repository(), &[("RALPH_NO_PROGRESS_LIMIT", "0")]);
    project.commit(".gitignore", "ignored\n");
    project.request("work");
    for (action, strikes) in [
        ("git commit -q --allow-empty -m nothing", 1),
        ("touch README.md; echo x > ignored", 2),
        ("echo a > file", 0),
        (COMMIT, 1),
        ("echo b > file", 0),
        ("echo a > file", 1),
        ("echo b > file && git commit -qam flip", 2),
        ("git commit -q --amend -m reworded && git checkout -qb other", 3),
        ("git mv file moved", 0),
        ("git rm -qf moved", 1),
        ("rm README.md", 0),
    ] {
        project.sh(action);
        project.stop("Working.");
        assert_eq!(project.state()["no_progress_count"], strikes, "{action}");
    }
}

#[test]
fn what_the_checks_write_is_no_progress() {
    let project = Project::repository();
    project.commit("ralph.toml", "[[guardrails]]\ncommand = \"echo x >> report\"\n");
    (0..3).for_each(|_| drop(project.stop("Working.")));
    project.assert_at("no_progress", 3);
}

#[test]
fn the_same_failure_twice_ends_the_run_whatever_its_timings() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", "cat ../output; exit 1")]);
    project.write("../output", "FAIL a\nFAIL b\n5 failed in 0.31s\n");
    project.work(CLAIM);
    project.write("../output", "FAIL a\nFAIL b\n3 failed in 0.31s (pid 41)\n");
    assert!(project.work(CLAIM).blocks(), "a new count is a new error");
    project.write("../output", "FAIL b\n\x1b[31mFAIL a\x1b[0m\n3 failed in 2.07s (pid 977)\n");
    assert_text(project.work(CLAIM).farewell(), contains("repeated_error").and(contains("FAIL b")));
    assert_eq!(project.state()["last_error_hash"].as_str().unwrap().len(), 64);
}

#[test]
fn an_error_must_stand_in_a_row_and_a_finished_task_resets_it() {
    let (project, error) = (Project::repository(), "It still fails:\nError: cannot find module 'csv'");
    project.commit("IMPLEMENTATION_PLAN.md", "- [ ] a\n- [ ] b\n");
    for message in [error, "Working.", error] {
        assert!(project.work(message).blocks());
    }
    project.write("IMPLEMENTATION_PLAN.md", "- [x] a\n- [ ] b\n");
    assert!(project.work(error).blocks());
    assert_text(project.work(error).farewell(), contains("repeated_error").and(contains("csv")));
}

#[test]
fn a_failing_shell_command_is_an_error_only_in_a_turn_with_no_progress() {
    let project = Project::repository();
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph deploy");
    for content in ["a", "b", "b", "b"] {
        project.write("file", content);
        transcript.tool("Bash", json!({"command": "deploy"}), json!("Exit code 1\npermission denied"));
        transcript.stop("Trying again.", 1);
    }
    project.assert_at("repeated_error", 4);
}
