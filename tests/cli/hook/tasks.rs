//! The plan that a run owes, and the agent's own list.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::transcript::Transcript;
use super::with;
use crate::support::{CLAIM, COMMIT, Project, assert_text};

const PLAN: &str = "IMPLEMENTATION_PLAN.md";
const TABLE: &str = "# Specs\n\n| Spec | Status |\n|---|---|\n| login | done |\n| export | Planned |\n";

fn planned(file: &str, plan: &str) -> Project {
    let project = Project::repository();
    project.commit(file, plan);
    project
}

fn counts(project: &Project) -> [u64; 2] {
    ["completed_tasks", "total_tasks"].map(|key| project.state()[key].as_u64().unwrap())
}

#[test]
fn nested_items_count_and_samples_and_extras_do_not() {
    let plan = "\u{feff}# Plan\r\n* [X] parse\r\n\t1. [ ] quote\r\n\r\n```\r\n- [ ] sample\r\n```\r\n\
        ## Optional\r\n- [ ] a\r\n## Future\r\n- [ ] b\r\n## Out of scope\r\n- [ ] c\r\n";
    let project = planned(PLAN, plan).without_proof();
    assert_text(&project.request("work through the plan"), contains(PLAN).and(contains("1 of 2 open")));
    assert_text(
        project.stop("Working.").reason(),
        contains("tasks 1/2").and(contains("Next open task: quote")),
    );
    assert_text(project.claim().reason(), contains("[FAIL] tasks").and(contains("- quote")));
    project.commit(PLAN, plan.replace("[ ] quote", "[x] quote"));
    project.claim();
    project.assert_at("complete", 3);
    assert_eq!(counts(&project), [2, 2]);
}

#[test]
fn ticks_prove_nothing_without_a_claim_and_passing_tests() {
    let project = Project::failing();
    project.commit(PLAN, "- [ ] mend\n");
    project.request("do the tasks");
    project.commit(PLAN, "- [x] mend\n");
    assert_text(project.stop("Task 1 is complete.").reason(), contains("Keep working"));
    assert_text(project.claim().reason(), contains("[pass] tasks").and(contains("FAIL: test_answer")));
}

#[test]
fn the_first_plan_with_open_items_is_owed_unless_one_is_named() {
    let mut project = planned("specs/README.md", TABLE);
    project.commit(PLAN, "- [x] old\n");
    assert_text(&project.request("follow the specs"), contains("Plan: specs/README.md"));
    project.commit(PLAN, "- [ ] new\n");
    assert_text(&project.request("follow the plan"), contains("Plan: IMPLEMENTATION_PLAN.md"));
    project.write(".ralph-plan.md", "- [ ] drafted\n");
    assert_text(&project.request("follow the plan"), contains("Plan: .ralph-plan.md"));
    project.commit("todo.md", "- [ ] mine\n");
    assert_text(&project.set("RALPH_PLAN_FILE", "todo.md").request("fix a typo"), contains("Plan: todo.md"));
}

#[test]
fn a_small_job_owes_a_plan_only_once_it_edits_it() {
    let project = planned(PLAN, "- [ ] first\n- [ ] second\n");
    project.request("fix this typo");
    project.work(CLAIM);
    project.assert_at("complete", 1);
    project.request("fix another typo");
    project.commit(PLAN, "- [x] first\n- [ ] second\n");
    assert_text(project.claim().reason(), contains("[FAIL] tasks").and(contains("second")));
}

#[test]
fn a_plan_that_the_agent_writes_or_extends_is_owed_as_it_stands() {
    let project = Project::repository();
    project.request("build it");
    project.commit(PLAN, "- [ ] first\n");
    assert_text(project.claim().reason(), contains("- first"));
    project.commit(PLAN, "- [x] first\n- [ ] second\n");
    assert_text(project.claim().reason(), contains("- second"));
}

#[test]
fn open_items_that_vanish_are_named_and_never_complete() {
    for left in ["- [x] first\n", "", "- [x] first\n## Future\n- [ ] the hard part\n"] {
        let project = planned(PLAN, "- [ ] first\n- [ ] the hard part\n");
        project.request("work through the plan");
        project.commit(PLAN, left);
        assert_text(project.claim().reason(), contains("the hard part"));
        project.claim();
        project.assert_at("needs_review", 2);
    }
}

#[test]
fn lost_evidence_needs_review() {
    for (file, plan, damage) in [(PLAN, "- [ ] first\n", "rm"), ("specs/README.md", TABLE, "echo done >")] {
        let project = planned(file, plan);
        project.request("work through the plan");
        project.sh(&format!("{damage} {file} && {COMMIT}"));
        assert_text(project.claim().farewell(), contains("needs_review").and(contains(file)));
    }
}

#[test]
fn a_plan_that_cannot_be_read_fails_the_gate() {
    let named = with(Project::repository(), &[("RALPH_PLAN_FILE", "missing.md")]);
    assert_text(named.claim().reason(), contains("[FAIL] tasks").and(contains("missing.md")));
    let found = planned(PLAN, "- [ ] first\n\0");
    found.request("work through the plan");
    assert_text(found.claim().reason(), contains("[FAIL] tasks").and(contains(PLAN)));
}

#[test]
fn a_table_with_only_blocked_specs_left_blocks_the_run() {
    let project = planned("specs/README.md", TABLE);
    project.request("build the specs");
    project.commit("specs/README.md", TABLE.replace("Planned", "BLOCKED"));
    assert_text(project.stop("Working.").farewell(), contains("blocked").and(contains("export")));
}

#[test]
fn the_agents_todos_join_the_plan() {
    let project = planned(PLAN, "- [x] first\n").without_proof();
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph finish the plan");
    for (status, ending) in [("in_progress", "running"), ("completed", "complete")] {
        let todos = json!([{"content": "Write docs", "status": status}]);
        transcript.tool("TodoWrite", json!({"todos": todos}), json!({"newTodos": todos}));
        transcript.stop(CLAIM, 1);
        assert_eq!(project.status(), ending);
    }
    assert_eq!(counts(&project), [2, 2]);
}

#[test]
fn numbered_tasks_are_followed_across_stops_and_a_lost_transcript() {
    let project = with(Project::repository(), &[("RALPH_ERROR_REPEAT_LIMIT", "0")]);
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph build it");
    for (id, subject) in [("1", "Parse"), ("2", "Print"), ("3", "Polish")] {
        transcript.tool(
            "TaskCreate",
            json!({"subject": subject}),
            json!({"task": {"id": id, "subject": subject}}),
        );
    }
    assert_text(
        transcript.stop("Working.", 1).reason(),
        contains("tasks 0/3").and(contains("Next open task: Parse")),
    );
    for (id, to, success) in [("1", "completed", true), ("3", "deleted", true), ("2", "completed", false)] {
        let result = json!({"success": success, "taskId": id, "statusChange": {"to": to}});
        transcript.tool("TaskUpdate", json!({"taskId": id, "status": to}), result);
    }
    assert_text(transcript.stop(CLAIM, 1).reason(), contains("tasks 1/2").and(contains("- Print")));
    assert_eq!(project.state()["no_progress_count"], 0, "a finished task is progress");
    std::fs::remove_file(&transcript.path).unwrap();
    assert_text(
        transcript.event("Stop", json!({"last_assistant_message": CLAIM})).reason(),
        contains("- Print"),
    );
}

#[test]
fn todos_from_before_the_request_are_not_owed() {
    let project = Project::repository().without_proof();
    let mut transcript = Transcript::of(&project);
    let todos = json!([{"content": "Old", "status": "pending"}]);
    transcript.tool("TodoWrite", json!({"todos": todos}), json!({"newTodos": todos}));
    transcript.say("Later.", 1);
    transcript.prompt("/ralph fix a typo");
    transcript.stop(CLAIM, 1);
    project.assert_at("complete", 1);
}
