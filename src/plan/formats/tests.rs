use serde_json::json;

use super::*;
use crate::plan::tasks::{self, Task, TaskState};

fn read_beside(file: &str, text: &str, other: Option<&str>) -> Vec<Task> {
    let plan = PlanText { file, text, beside: &|_| other.map(str::to_owned) };
    FORMATS.iter().find_map(|format| (format.read)(&plan)).unwrap_or_default().items
}

/// The keys of the open tasks, in the order in which a run takes them if `parked` is.
fn order(mut tasks: Vec<Task>, parked: &[&str]) -> Vec<String> {
    for task in tasks.iter_mut().filter(|task| parked.contains(&task.key())) {
        task.state = TaskState::Blocked;
    }
    let mut order = Vec::new();
    while let Some(key) = tasks::next(&tasks).map(|task| task.key().to_owned()) {
        tasks.iter_mut().find(|task| task.key() == key).unwrap().state = TaskState::Done;
        order.push(key);
    }
    order
}

#[test]
fn stories_go_by_priority_and_dependencies() {
    let stories = json!({"userStories": [
        {"id": "A", "title": "a", "priority": 10, "passes": false, "status": "done", "acceptanceCriteria": ["one", "two"]},
        {"id": "B", "title": "b", "priority": 1, "passes": false, "dependsOn": ["C"]},
        {"id": "C", "title": "c", "priority": "2"},
        {"id": "D", "title": "d", "priority": 0, "passes": true},
        {"id": "E", "title": "e", "passes": false, "blocked": true, "notes": "no key"},
    ]});
    let tasks = read_beside("prd.json", &stories.to_string(), None);
    assert_eq!(order(tasks.clone(), &[]), ["C", "B", "A"]);
    assert_eq!(order(tasks.clone(), &["C"]), ["A"]);
    assert_eq!(tasks[3].criteria, ["one", "two"]);
    assert_eq!(tasks[4].reason.as_deref(), Some("no key"));
}

#[test]
fn json_that_is_broken_or_of_another_kind_holds_no_task() {
    for text in ["{\"userStories\": [\n- [x] a", "{\"tasks\": [{\"label\": \"build\"}]}", "[1]", "null"] {
        assert_eq!(read_beside("prd.json", text, None), [], "{text}");
    }
}

#[test]
fn task_master_has_tags_subtasks_and_mixed_ids() {
    let subtasks = json!([
        {"id": 1, "title": "b1", "status": "pending", "dependencies": [2]},
        {"id": 2, "title": "b2", "status": "review", "dependencies": ["3.1"]},
    ]);
    let text = json!({
        "master": {"tasks": [{"id": 9, "title": "old", "status": "pending"}]},
        "next": {"tasks": [
            {"id": "1", "title": "a", "status": "pending", "priority": "low"},
            {"id": 2, "title": "b", "status": "pending", "priority": "high", "dependencies": [1], "subtasks": subtasks},
            {"id": 3, "title": "c", "status": "cancelled", "subtasks": [{"id": 1, "title": "c1", "status": "pending"}]},
            {"id": 4, "title": "d", "status": "deferred"},
            {"id": 5, "title": "e", "status": "pending", "priority": "critical"},
        ]},
    });
    let file = ".taskmaster/tasks/tasks.json";
    assert_eq!(order(read_beside(file, &text.to_string(), None), &[]), ["9"]);
    let tasks = read_beside(file, &text.to_string(), Some(r#"{"currentTag": "next"}"#));
    assert_eq!(tasks.iter().filter(|task| task.is_done()).count(), 2);
    assert_eq!(order(tasks.clone(), &[]), ["5", "1", "2.2", "2.1", "2"]);
    assert_eq!(order(tasks, &["1"]), ["5"]);
}

#[test]
fn spec_kits_groundwork_comes_before_its_stories() {
    let text = "## Phase 1: Setup\n- [X] T001 a\n## Phase 2: Foundational (Blocking Prerequisites)\n- [ ] T002 [P] b\n\
        - [ ] T003 [P] c\n## Phase 3: User Story 1\n### Tests for User Story 1 (OPTIONAL - only if tests requested) ⚠️\n\
        - [ ] T004 [US1] d\n### Implementation\n- [ ] T005 [US1] e (depends on T004)\n## Phase 4: User Story 2\n- [ ] T006 f\n";
    let tasks = read_beside("specs/001-a/tasks.md", text, None);
    assert_eq!(order(tasks.clone(), &["T002"]), ["T003"]);
    assert_eq!(order(tasks, &["T004"]), ["T002", "T003", "T006"]);
}

#[test]
fn openspec_counts_every_box() {
    let text = "## 1. Setup\n- [x] 1.1 a\n  wrapped\n```\n- [ ] 1.2 b\n```\n## 2. Optional\n- [ ] 2.1 c\n";
    let tasks = read_beside("web/openspec/changes/add-a/tasks.md", text, None);
    assert_eq!(tasks.len(), 3);
    assert_eq!(order(tasks, &[]), ["1.2 b", "2.1 c"]);
}

#[test]
fn a_fix_plan_goes_from_high_priority_to_low() {
    let text =
        "## Lower Priority\n- [ ] a\n## Then\n- [ ] d\n## High Priority\n- [ ] b\n## Completed\n- [x] c\n";
    assert_eq!(order(read_beside("@fix_plan.md", text, None), &[]), ["b", "a", "d"]);
}
