//! The agent changes folder.

use serde_json::json;

use super::{STATE, with};
use crate::support::{Answer, CLAIM, COMMIT, FIX, Project, assert_has};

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
        assert_has(stop_in(&project, folder, CLAIM).reason(), &["FAIL: test_answer"]);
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
    assert_has(stop_in(&project, "app", "Working.").reason(), &["iteration 2/"]);
    assert_has(
        &project.sh("cd app && ralph status && ralph note Hurry && ralph cancel && ralph watch"),
        &["running", "Hurry", "cancelled"],
    );
}

#[test]
fn work_in_a_worktree_that_the_agent_entered_is_checked_there() {
    let (project, tree) = (Project::failing(), ".claude/worktrees/w");
    project.request("mend the answer");
    project.sh(&format!("git worktree add -q {tree} && cd {tree} && {FIX}"));
    assert_has(stop_in(&project, tree, CLAIM).reason(), &["[pass] tests", "[FAIL] git", "answer.txt"]);
    assert_has(&project.sh(&format!("cd {tree} && {COMMIT} && ralph status")), &["running"]);
    assert_has(project.claim().reason(), &["[FAIL] tests", "[pass] git"]);
    assert_has(stop_in(&project, tree, CLAIM).farewell(), &["complete", tree]);
}

#[test]
fn a_removed_worktree_is_not_taken_for_a_clean_one() {
    let mut project = Project::repository();
    let root = project.root.display().to_string();
    project.set("CLAUDE_PROJECT_DIR", &root).request("work");
    project.sh("git worktree add -q ../w && git init -q ../other");
    stop_in(&project, "../w", "Working.");
    project.sh("git worktree remove ../w && touch forgot");
    assert_has(stop_in(&project, "../other", CLAIM).reason(), &["forgot"]);
}

#[test]
fn each_worktree_has_a_run_of_its_own() {
    let project = Project::repository();
    project.request("work here");
    project.sh("git worktree add -q ../w");
    let there = json!({"session_id": "b", "cwd": project.folder.join("w"), "prompt": "/ralph work there"});
    project.event("UserPromptSubmit", there.clone());
    assert_has(project.event("Stop", there).reason(), &["work there"]);
    assert_eq!(project.sh("cd ../w && ralph cancel > /dev/null && git status --porcelain"), "");
    assert_has(&project.read(&format!("../w/{STATE}")), &["cancelled"]);
    project.assert_at("running", 0);
}
