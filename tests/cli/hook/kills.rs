//! The hook is told to stop.

use serde_json::json;

use super::{HANG, with};
use crate::support::{Answer, CLAIM, Project, finish, is_alive, pid_in, signal, until};

#[test]
fn sigterm_ends_the_tests_and_leaves_the_turn_counted_and_unverified() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", HANG)]);
    let hook = project.start_hook(&[], json!({"last_assistant_message": CLAIM}));
    let tests = pid_in(&project.folder.join("pid"));
    signal(&hook, "TERM");
    assert!(!Answer::of(finish(hook)).blocks());
    until("the tests to end", || !is_alive(&tests));
    project.assert_at("running", 1);
}
