//! A result counts only for the content that it was taken on.

use predicates::str::contains;

use super::with;
use crate::support::{COMMIT, Project, assert_text};

/// The tests pass while `answer.txt` holds 42. They count their runs, and do `meanwhile` in the first.
fn project_where(meanwhile: &str) -> Project {
    let command = format!(
        "echo run >> ../runs; grep -qx 42 answer.txt || exit 1; [ -e ../once ] || {{ touch ../once; {meanwhile}; }}"
    );
    let project = with(Project::passing(), &[("RALPH_TEST_COMMAND", &command)]).without_proof();
    project.request("work");
    project
}

fn runs(project: &Project) -> usize {
    project.read("../runs").lines().count()
}

#[test]
fn a_change_that_lands_during_the_tests_is_tested() {
    for change in
        ["echo 0 > answer.txt", "echo 0 > answer.txt; git commit -qam other", "git checkout -q HEAD^"]
    {
        let project = project_where(change);
        assert_text(project.claim().reason(), contains("[FAIL] tests"));
        assert_eq!(project.state()["observed"]["last_green_commit"], serde_json::Value::Null, "{change}");
    }
}

#[test]
fn a_harmless_commit_during_the_tests_is_the_green_one() {
    let project = project_where("git commit -q --allow-empty -m other");
    project.claim();
    project.assert_at("complete", 1);
    assert_eq!(runs(&project), 2);
    assert_eq!(
        project.state()["observed"]["last_green_commit"],
        project.output_of("git rev-parse HEAD").trim()
    );
}

#[test]
fn verify_tests_what_lands_during_its_tests() {
    let project = project_where("echo 0 > answer.txt; git commit -qam other");
    project.ralph(&["verify"]).code(1).stdout(contains("Failed: tests"));
}

#[test]
fn tests_that_commit_every_time_cannot_pass() {
    let project = with(Project::passing(), &[("RALPH_TEST_COMMAND", "git commit -q --allow-empty -m again")]);
    assert_text(project.claim().reason(), contains("the project changed while it ran"));
}

#[test]
fn forgetting_to_commit_costs_no_second_run_even_if_the_tests_write_a_report() {
    let project = project_where("date > report.txt");
    project.write("work.txt", "done\n");
    assert_text(project.claim().reason(), contains("[FAIL] git"));
    project.sh("git add work.txt && git commit -qm work");
    project.claim();
    project.assert_at("complete", 2);
    assert_eq!(runs(&project), 1);
    assert_eq!(
        project.state()["observed"]["last_green_commit"],
        project.output_of("git rev-parse HEAD").trim()
    );
}

#[cfg(unix)]
#[test]
fn a_change_of_mode_alone_is_tested_and_committing_one_is_not() {
    let project =
        with(Project::repository(), &[("RALPH_TEST_COMMAND", "./check"), ("RALPH_ERROR_REPEAT_LIMIT", "9")]);
    project.commit("IMPLEMENTATION_PLAN.md", "- [ ] never done\n");
    project.request("follow the plan");
    project.sh("printf '#!/bin/sh\\necho run >> ../runs\\n' > check && chmod +x check");
    assert_text(project.claim().reason(), contains("[pass] tests"));
    project.sh(COMMIT);
    assert_text(project.claim().reason(), contains("[pass] tests"));
    assert_eq!(runs(&project), 1);
    project.sh(&format!("chmod -x check && {COMMIT}"));
    assert_text(project.claim().reason(), contains("[FAIL] tests"));
}

#[test]
fn a_checks_fix_must_be_committed_and_a_file_that_always_changes_is_named() {
    let project =
        with(Project::passing(), &[("RALPH_TEST_COMMAND", "echo 43 > answer.txt; echo x >> README.md")]);
    project.request("work");
    assert_text(project.claim().reason(), contains("1 file not committed\n  - modified: answer.txt"));
    project.sh("git commit -qm fix answer.txt");
    assert_text(project.claim().farewell(), contains("the checks rewrite README.md at every run"));
    project.assert_at("complete", 2);
}
