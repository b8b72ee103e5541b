//! `ralph status` and `ralph cancel`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{HANG, with};
use crate::support::{Answer, CLAIM, Project, assert_text, finish, is_alive, pid_in, until};

#[test]
fn before_any_run_both_say_so_and_write_nothing() {
    let project = Project::folder();
    project.sh("ralph status; ralph cancel").stdout(contains("No run").and(contains("Nothing to cancel")));
    assert_eq!(project.status_json(), json!({"status": "none"}));
    project.sh("ralph status --line; ls -A").stdout("");
}

#[test]
fn status_shows_the_whole_picture() {
    let project = with(Project::failing(), &[("RALPH_MAX_ITERATIONS", "2")]);
    project.commit("IMPLEMENTATION_PLAN.md", "- [x] read\n- [ ] mend\n");
    project.request("follow the plan");
    project.claim();
    project.sh("ralph status --line").stdout("ralph iter 1/2 · tasks 1/2 · $0.50\n");
    project.stop("Hm.");
    let branch = format!("main at {}", project.output_of("git rev-parse --short HEAD").trim());
    let parts = [
        "the cap of 2 iterations",
        "follow the plan",
        &branch,
        "2/2",
        "next: mend",
        "$1.00",
        "Duration",
        "✗ tests",
    ];
    let shown = project.output_of("mkdir app && cd app && ralph status");
    for part in parts {
        assert_text(&shown, contains(part));
    }
    assert_eq!(project.status_json()["gates"][0]["result"], "fail");
}

#[test]
fn both_answer_while_the_tests_run_and_cancel_ends_them() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", HANG)]);
    let hook = project.start_hook(&[], json!({"last_assistant_message": CLAIM}));
    let tests = pid_in(&project.folder.join("pid"));
    assert_eq!(project.status_json()["iteration"], 1, "the turn is counted before the checks");
    project.sh("ralph cancel").stdout(contains("cancelled"));
    assert_text(Answer::of(finish(hook)).farewell(), contains("cancelled"));
    until("the tests to end", || !is_alive(&tests));
    assert!(project.claim().is_silent());
    project.assert_at("cancelled", 1);
}

#[test]
fn a_cancel_beats_tests_that_pass_just_after_it() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", "ralph cancel")]);
    project.claim();
    project.assert_at("cancelled", 1);
}

#[test]
fn cancel_closes_a_blocked_run_and_leaves_a_complete_one() {
    let project = Project::repository().without_proof();
    project.stop("BLOCKER: no key.");
    project.sh("ralph cancel");
    assert!(project.prompt("Here is the key.").is_silent());
    project.request("work");
    project.claim();
    project.sh("ralph cancel").stdout(contains("Nothing to cancel"));
    project.assert_at("complete", 1);
}
