//! A run stored in format version 1 must always open. Never edit its fixture: add another.

use std::fs;
use std::path::PathBuf;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Deserializer, Value, json};

use super::STATE;
use crate::support::{Project, assert_text};

const STORED: &str = include_str!("../../fixtures/format-1/state.json");
const JOURNAL: &str = include_str!("../../fixtures/format-1/journal.jsonl");
const PLANNER_STATE: &str = include_str!("../../fixtures/format-1/planner-state.json");
const ORIGINALS: &str = include_str!("../../fixtures/format-1/init-originals.json");
const APPROVALS: &str = include_str!("../../fixtures/format-1/approvals-removed.json");
const WORKTREE: &str = include_str!("../../fixtures/format-1/worktree.json");
const RESULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/results");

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

/// A finding's key and the hash of its tests are part of the format.
#[test]
fn a_stored_approval_still_lets_its_finding_through() {
    let project = Project::repository();
    project.commit("test_calc.py", "def test_add():\n    assert add(2, 3) == 5\n");
    project.commit("test_calc.py", "# No tests.\n");
    let verify = ["verify", "--since", "HEAD^", "--only", "integrity"];
    project.ralph(&verify).code(1);
    project.write(".git/ralph/approvals.json", APPROVALS);
    project.ralph(&verify).success();
}

#[test]
fn a_stored_worktree_is_known_by_its_name_and_needs_no_second_set_up() {
    let project = Project::passing().without_proof();
    project.agent(&["echo 'BLOCKER: enough.'"], "");
    project.sh("git worktree add -q -b ralph/search ../elsewhere");
    project.write(".git/worktrees/elsewhere/ralph-name", "search");
    project.write(".git/worktrees/elsewhere/ralph-worktree-1.json", WORKTREE);
    project.write(".git/ralph/worktrees/search/state.json", STORED);
    project.sh("ralph status").stdout(contains("search").and(contains("max_iterations")));

    project
        .sh("! ralph run -p Go. --worktree search 2>&1")
        .stdout(contains("enough").and(contains("Preparing").not()));
    project.sh("! ralph run -p Go. --worktree fresh 2>&1").stdout(contains("Preparing"));
}

/// The run in which `RESULTS` was written, before its first claim, and its folder of results.
fn with_a_red_suite() -> (Project, PathBuf) {
    let mut project = Project::repository();
    project.set("RALPH_TEST_COMMAND", r#"echo >> "$HOME/runs"; sh suite.sh; exit 1"#);
    project.write(".gitignore", "dist\n");
    project.write("dist/index.js", "");
    project.write("package.json", "{}");
    project.commit("suite.sh", r"printf 'not ok 1 - adds\nok 2 - halves\nok 3 - later # SKIP\n1..3\n'");
    project.request("work");
    project.commit("index.js", "41\n");
    let run = project.root.join(".git/ralph/runs").join(project.state()["id"].as_str().unwrap());
    (project, run.join("logs/results"))
}

#[test]
fn stored_results_spare_the_runs_in_a_copy() {
    let (project, results) = with_a_red_suite();
    fs::create_dir_all(&results).unwrap();
    for file in fs::read_dir(RESULTS).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), results.join(file.file_name())).unwrap();
    }
    assert_text(project.claim().reason(), contains("`adds`"));
    assert_eq!(project.read("../home/runs").lines().count(), 1);
}

/// Results are read and written through the same keys, so one that is still written is still read.
#[test]
fn the_same_suites_store_all_that_they_did() {
    let (project, results) = with_a_red_suite();
    project.claim();
    for suite in [
        "echo 'No module named calc'",
        r"printf 'FAIL\tcalc/text [build failed]\nFAIL\n'",
        "echo '1 failed, 2 passed in 0.01s'",
        r"mkdir ../once 2>/dev/null && printf 'not '; printf 'ok 1 - adds\nnot ok 2 - halves\n1..2\n'",
    ] {
        project.commit("suite.sh", suite);
        project.claim();
    }
    // The last suite is flaky, which shows only when it runs again.
    project.claim();

    for file in fs::read_dir(RESULTS).unwrap().map(Result::unwrap) {
        let stored = values_in(file.path());
        let written = results.join(file.file_name());
        // Which trees are run in a copy is no part of the format.
        if stored[0].get("Ok").is_none() || written.exists() {
            assert_holds(&values_in(written), &stored, &file.file_name().to_string_lossy());
        }
    }
}

fn values_in(file: PathBuf) -> Value {
    let bytes = fs::read(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    Deserializer::from_slice(&bytes).into_iter::<Value>().map(Result::unwrap).collect()
}
