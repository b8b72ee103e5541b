//! A run stored in format version 1 must always open. Never edit its fixture: add another.

use predicates::str::contains;
use serde_json::{Value, json};

use super::STATE;
use crate::support::{Project, assert_text};

const STORED: &str = include_str!("../../fixtures/format-1/state.json");
const JOURNAL: &str = include_str!("../../fixtures/format-1/journal.jsonl");
const PLANNER_STATE: &str = include_str!("../../fixtures/format-1/planner-state.json");
const ORIGINALS: &str = include_str!("../../fixtures/format-1/init-originals.json");

fn with_the_stored_run() -> Project {
    let project = Project::repository();
    project.write(STATE, STORED);
    project.write(".git/ralph/state.json", STORED);
    project.write(".git/ralph/runs/20261225-074139-ca978112/journal.jsonl", JOURNAL);
    project
}

/// Keys may be added, but none may go or change.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value, path: &str) {
    match expected {
        Value::Object(keys) => {
            for (key, value) in keys {
                let inner = found.get(key).unwrap_or_else(|| panic!("{path}/{key} is gone"));
                assert_holds(inner, value, &format!("{path}/{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(found.as_array().map(Vec::len), Some(items.len()), "{path}");
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| assert_holds(&found[at], item, &format!("{path}/{at}")));
        }
        _ => assert_eq!(found, expected, "{path}"),
    }
}

#[test]
fn status_reads_the_state() {
    let gates = ["fail", "pass", "pass", "fail", "pass"].map(|result| json!({"result": result}));
    let expected = json!({"version": 1, "status": "max_iterations", "session_id": "a", "task": "follow the plan",
        "iteration": 2, "max_iterations": 2, "no_progress_count": 1, "error_repeat_count": 1, "max_seconds": 3600,
        "completed_tasks": 2, "total_tasks": 3, "cumulative_cost": 0.7, "cost_source": "metered", "cost_budget": 5.0,
        "test_command": "make test", "gates": gates});
    assert_holds(&with_the_stored_run().status_json(), &expected, "");
}

#[test]
fn the_report_reads_the_journal() {
    let report = serde_json::from_str(&with_the_stored_run().output_of("ralph report --json")).unwrap();
    let iterations =
        json!([{"claimed": false, "cost": 0.3}, {"failed_gates": ["tests", "tasks"], "cost": 0.4}]);
    assert_holds(&report, &json!({"iterations": iterations}), "");
}

/// A key that is renamed would otherwise be read as its default, in silence.
#[test]
fn writing_the_state_again_loses_nothing() {
    let project = with_the_stored_run();
    project.sh(&format!("rm {STATE} && ralph cancel"));
    assert_holds(&project.state(), &serde_json::from_str(STORED).unwrap(), "");
}

/// The store's file names are part of its format.
#[test]
fn the_planners_copy_is_found_after_a_clean() {
    let project = Project::repository();
    let requirements = "# Goal\n.\n# Features\n- a\n# Acceptance criteria\n- AC1: it is 42\n# Constraints\n- b\n# Assumptions\n- c\n";
    project.write(".ralph-requirements.md", requirements);
    project.write(".git/ralph/copy-dc67fcb6-.ralph-planner-state.json", PLANNER_STATE);
    project.agent(&["echo 'BLOCKER: enough.'"], "");
    project.ralph(&["planner", "--phase", "2"]).code(3);
    assert_text(&project.told(1), contains("Find the answer"));
}

#[test]
fn what_init_kept_is_given_back() {
    let project = Project::repository();
    project.sh("ralph init");
    project.write(".git/ralph/init/originals.json", ORIGINALS);
    project.sh("ralph init --remove");
    assert_eq!(
        project.read(".claude/settings.json"),
        "{ \"env\": {\"CLAUDE_CODE_ENABLE_TODO_TOOLS\": \"1\"} }\n"
    );
}
