//! `ralph hook --v1`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{STATE, with};
use crate::support::{Answer, CLAIM, Project, assert_text};

fn stop(project: &Project, message: &str) -> Answer {
    project.hook(&["--v1"], json!({"last_assistant_message": message}))
}

#[test]
fn the_signal_is_trusted_and_the_files_have_the_old_names() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", "touch ran; false")]);
    project.write("IMPLEMENTATION_PLAN.md", "- [ ] open\n");
    assert!(stop(&project, "Not RALPH_COMPLETE yet.").blocks());
    assert_text(stop(&project, CLAIM).farewell(), contains("complete").and(contains("no tests ran")));
    assert_text(&project.read(".ralph-state.json"), contains("\"status\": \"complete\""));
    assert_eq!(project.read(".ralph-progress.log").lines().count(), 2);
    project.sh("git status --porcelain").stdout("?? IMPLEMENTATION_PLAN.md\n");
    assert!(!project.exists(STATE));
}

#[test]
fn the_caps_the_no_progress_breaker_and_blockers_hold() {
    for (limits, message, status, turns) in [
        (&[("RALPH_MAX_ITERATIONS", "2")][..], "Working.", "max_iterations", 2),
        (&[("RALPH_COST_BUDGET", "1")], "Working.", "budget_exceeded", 2),
        (&[], "Error: it still fails", "no_progress", 3),
        (&[], "BLOCKER: no key.", "blocked", 1),
    ] {
        let project = with(Project::folder(), limits);
        assert_eq!((1..9).find(|_| !stop(&project, message).blocks()), Some(turns));
        assert_eq!(project.status_json()["status"], status);
    }
}
