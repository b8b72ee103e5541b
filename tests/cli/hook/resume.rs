//! `/ralph resume`.

use predicates::prelude::*;
use predicates::str::contains;

use super::{CONTEXT, with};
use crate::support::{CLAIM, Project, assert_text};

#[test]
fn a_spent_limit_must_be_raised_and_the_change_is_logged() {
    let mut project = with(Project::repository(), &[("RALPH_MAX_ITERATIONS", "1")]);
    project.request("mend the importer");
    project.work("Working.");
    assert_text(
        project.prompt("/ralph resume").halt(),
        contains("cannot resume").and(contains("limits.max_iterations")),
    );
    project.assert_at("max_iterations", 1);

    let resumed = project.set("RALPH_MAX_ITERATIONS", "3").prompt("/ralph resume");
    assert_text(resumed.text(CONTEXT), contains("mend the importer"));
    assert_text(resumed.message(), contains("limits.max_iterations: 1 → 3"));
    assert_text(&project.read(".ralph-v2-progress.log"), contains("limits.max_iterations: 1 → 3"));
    assert_text(project.work("Working.").reason(), contains("iteration 2/3").and(contains("$1.00")));
}

#[test]
fn the_breakers_start_again_and_the_commands_are_read_again() {
    let mut project = with(Project::repository(), &[("RALPH_TEST_COMMAND", "false")]).without_proof();
    project.request("work");
    project.claim();
    project.claim();
    project.assert_at("repeated_error", 2);
    project.prompt("/ralph resume");
    assert!(project.claim().blocks());
    project.sh("ralph cancel");
    project.set("RALPH_TEST_COMMAND", "true").prompt("/ralph resume");
    project.claim();
    project.assert_at("complete", 4);
}

#[test]
fn a_resume_launders_neither_a_weakened_test_nor_a_dirty_file() {
    let project = Project::failing();
    project.request("mend the answer");
    project.commit("Makefile", "test:\n\t@true\n");
    project.write("forgot", "x");
    project.sh("ralph cancel");
    project.prompt_from("b", "/ralph resume");
    assert_text(project.stop_from("b", CLAIM).reason(), contains("[FAIL] integrity").and(contains("forgot")));
    assert!(project.claim().is_silent(), "the run has a new owner");
}

#[test]
fn no_run_a_complete_one_and_anothers_active_one_cannot_be_resumed() {
    let project = Project::repository().without_proof();
    assert_text(project.prompt("/ralph resume").halt(), contains("no run"));
    project.request("work");
    assert_text(project.prompt_from("b", "/ralph resume").halt(), contains("another session"));
    project.claim();
    assert_text(project.prompt("/ralph resume").halt(), contains("complete"));
}

#[test]
fn a_session_resumes_its_own_run_after_anothers_has_completed() {
    let project = Project::repository().without_proof();
    project.request("the long job");
    project.work("Working.");
    project.sh("ralph cancel");
    project.prompt_from("b", "/ralph fix a typo");
    project.stop_from("b", CLAIM);
    assert_text(project.prompt("/ralph resume").text(CONTEXT), contains("the long job"));
    project.assert_at("running", 1);
}

#[test]
fn a_hook_that_sees_no_prompts_does_not_promise_to_hear_one() {
    let ending = Project::repository().stop("BLOCKER: I need the password.");
    assert_text(ending.farewell(), contains("ralph init").and(contains("/ralph resume")));
}
