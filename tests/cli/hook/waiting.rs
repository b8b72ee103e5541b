//! Stops while background work runs.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::with;
use crate::support::{Answer, CLAIM, Project, assert_text};

fn stop_beside(project: &Project, id: &str, kind: &str, message: &str) -> Answer {
    let tasks = json!([{"id": id, "type": kind, "status": "running", "description": "the build"}]);
    project.hook(&[], json!({"last_assistant_message": message, "background_tasks": tasks}))
}

#[test]
fn waiting_for_a_subagent_counts_nothing() {
    let project = Project::repository();
    project.request("work");
    for _ in 0..4 {
        assert_text(
            stop_beside(&project, "1", "subagent", "Waiting.").farewell(),
            contains("waiting").and(contains("the build")),
        );
    }
    project.assert_at("running", 0);
    assert_eq!(
        (&project.state()["no_progress_count"], &project.state()["cumulative_cost"]),
        (&json!(0), &json!(0.0))
    );
}

#[test]
fn the_agent_is_asked_once_about_each_shell_task() {
    let project = Project::repository();
    let asked = ["1", "1", "2", "2"].map(|id| stop_beside(&project, id, "shell", "Waiting.").blocks());
    assert_eq!(asked, [true, false, true, false]);
    project.assert_at("running", 0);
}

#[test]
fn progress_a_claim_a_blocker_or_finished_work_is_no_wait() {
    let project = Project::failing();
    project.request("work");
    project.write("new", "x");
    assert!(stop_beside(&project, "1", "subagent", "Waiting.").blocks());
    assert_text(stop_beside(&project, "1", "subagent", CLAIM).reason(), contains("rejected"));
    let finished = json!([{"id": "1", "type": "subagent", "status": "completed"}]);
    assert!(project.hook(&[], json!({"background_tasks": finished})).blocks());
    stop_beside(&project, "1", "subagent", "BLOCKER: I need a key.");
    project.assert_at("blocked", 4);
}

#[test]
fn endless_waiting_meets_a_limit() {
    let project = with(Project::folder(), &[("RALPH_NO_PROGRESS_LIMIT", "1")]);
    (0..51).for_each(|_| drop(stop_beside(&project, "1", "subagent", "Waiting.")));
    project.assert_at("no_progress", 1);
}
