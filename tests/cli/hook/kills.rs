//! The hook is killed.

use std::time::Instant;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use super::{HANG, STATE, with};
use crate::support::{Answer, CLAIM, Project, is_alive, pid_in, signal, until};

#[test]
fn sigkill_at_any_moment_leaves_a_state_that_opens_and_never_goes_back() {
    let unlimited = ["RALPH_MAX_ITERATIONS", "RALPH_NO_PROGRESS_LIMIT", "RALPH_ERROR_REPEAT_LIMIT"]
        .map(|name| (name, "0"));
    let mut project = with(Project::repository(), &unlimited);
    project.set("RALPH_TEST_COMMAND", "false").request("work");
    let began = Instant::now();
    project.claim();
    let (whole_call, mut counted) = (began.elapsed(), 1);
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    for _ in 0..30 {
        let mut hook = project.start_hook(&[], json!({"last_assistant_message": CLAIM}));
        // The pause picks the moment; nothing asserted depends on its length.
        std::thread::sleep(whole_call * (random.next_u32() % 1000) / 1000);
        hook.kill().unwrap();
        hook.wait().unwrap();
        let iteration = project.status_json()["iteration"].as_u64().unwrap();
        assert!((counted..=counted + 1).contains(&iteration), "{counted} became {iteration}");
        assert_eq!(project.status(), "running", "{STATE} must open");
        counted = iteration;
    }
    assert!(project.claim().blocks());
    project.assert_at("running", counted + 1);
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn sigterm_ends_the_tests_and_leaves_the_turn_counted_and_unverified() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", HANG)]);
    let hook = project.start_hook(&[], json!({"last_assistant_message": CLAIM}));
    let tests = pid_in(&project.folder.join("pid"));
    signal(&hook, "TERM");
    assert!(!Answer::of(hook).blocks());
    until("the tests to end", || !is_alive(&tests));
    project.assert_at("running", 1);
}
