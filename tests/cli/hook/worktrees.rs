//! The agent changes folder.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{STATE, with};
use crate::support::{Answer, CLAIM, COMMIT, FIX, Project, assert_text};

fn stop_in(project: &Project, folder: &str, message: &str) -> Answer {
    project.hook(&[], json!({"cwd": project.root.join(folder), "last_assistant_message": message}))
}

#[test]
fn a_subfolder_a_deleted_one_and_a_nested_repository_lead_to_the_same_run() {
    let project =
        with(Project::failing(), &[("RALPH_ERROR_REPEAT_LIMIT", "0"), ("RALPH_NO_PROGRESS_LIMIT", "0")]);
    project.request("mend the answer");
    project.sh("mkdir -p app/src && git init -q vendor/lib");
    for folder in ["app/src", "deleted", "vendor/lib"] {
        assert_text(stop_in(&project, folder, CLAIM).reason(), contains("FAIL: test_answer"));
    }
    project.assert_at("running", 3);
}

#[test]
fn the_clients_project_leads_back_from_anywhere() {
    let mut project = Project::failing();
    let root = project.root.display().to_string();
    project.set("CLAUDE_PROJECT_DIR", &root).request("mend the answer");
    project.sh("git init -q ../other");
    for folder in ["../home", "../other"] {
        assert!(stop_in(&project, folder, "Working.").blocks());
    }
    project.assert_at("running", 2);
}

#[test]
fn outside_git_a_subfolder_finds_the_run_too() {
    let project = Project::folder();
    project.stop("Working.");
    project.write("app/file", "x");
    assert_text(stop_in(&project, "app", "Working.").reason(), contains("iteration 2/"));
    project
        .sh("cd app && ralph status && ralph note Hurry && ralph cancel && ralph watch")
        .stdout(contains("running").and(contains("Hurry")).and(contains("cancelled")));
}

#[test]
fn work_in_a_worktree_that_the_agent_entered_is_checked_there() {
    let (project, tree) = (Project::failing(), ".claude/worktrees/w");
    project.request("mend the answer");
    project.sh(&format!("git worktree add -q {tree} && cd {tree} && {FIX}"));
    assert_text(
        stop_in(&project, tree, CLAIM).reason(),
        contains("[pass] tests").and(contains("[FAIL] git")).and(contains("answer.txt")),
    );
    project.sh(&format!("cd {tree} && {COMMIT} && ralph status")).stdout(contains("running"));
    assert_text(project.claim().reason(), contains("[FAIL] tests").and(contains("[pass] git")));
    assert_text(stop_in(&project, tree, CLAIM).farewell(), contains("complete").and(contains(tree)));
}

#[test]
fn a_removed_worktree_is_not_taken_for_a_clean_one() {
    let mut project = Project::repository();
    let root = project.root.display().to_string();
    project.set("CLAUDE_PROJECT_DIR", &root).request("work");
    project.sh("git worktree add -q ../w && git init -q ../other");
    stop_in(&project, "../w", "Working.");
    project.sh("git worktree remove ../w && touch forgot");
    assert_text(stop_in(&project, "../other", CLAIM).reason(), contains("forgot"));
}

#[test]
fn each_worktree_has_a_run_of_its_own() {
    let project = Project::repository();
    project.request("work here");
    project.sh("git worktree add -q ../w");
    let there = json!({"session_id": "b", "cwd": project.folder.join("w"), "prompt": "/ralph work there"});
    project.event("UserPromptSubmit", there.clone());
    assert_text(project.event("Stop", there).reason(), contains("work there"));
    project.sh("cd ../w && ralph cancel > /dev/null && git status --porcelain").stdout("");
    assert_text(&project.read(&format!("../w/{STATE}")), contains("cancelled"));
    project.assert_at("running", 0);
}
