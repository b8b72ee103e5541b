//! Commit, rollback, pull, push and worktrees, through `ralph run`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::SAY_DONE;
use crate::support::{COMMIT, FIX, Project, assert_text, finish, is_alive, pid_in, signal};

const RUN: &[&str] = &["run", "-p", "Go."];
const BREAK: &str = "echo 0 > answer.txt";
const ROLL_BACK: &str = "[regent]\nrollback_on_test_failure = true\n";
const SYNC: &str = "[git]\nauto_pull_rebase = true\nauto_push = true\n";
const GUARDED: &str = "[[guardrails]]\ncommand = 'make test'\n";

fn with_tasks(project: &Project, command: &str, tasks: &[&str]) {
    let agent = project.folder.join("agent");
    let settings = json!({"agent": {"command": agent}, "scm": {"command": command, "tasks": tasks}});
    project.commit(".ralph/settings.json", settings.to_string());
}

/// Gives the project a remote, to which a teammate has pushed this change.
pub fn teammate_pushes(project: &Project, change: &str) {
    project.sh("git clone -q --bare . ../remote && git remote add origin ../remote && git clone -q ../remote ../mate");
    project.sh(&format!("cd ../mate && {change} && {COMMIT} && git push -q"));
}

#[test]
fn the_commit_task_waits_for_the_guardrails_and_leaves_the_users_work() {
    let project = Project::failing();
    project.agent(&["echo x > new", &format!("{FIX}; {SAY_DONE}"), "echo Mend it"], GUARDED);
    with_tasks(&project, "git", &["commit", "tag done"]);
    project.sh("echo mine >> README.md; git add README.md; echo mine > notes");
    project.ralph(RUN).success();
    assert_eq!(project.state()["iteration"], 2);
    assert_text(&project.told(3), contains("commit message").and(contains("answer.txt")));
    project.sh("git show --format=%s --name-only done").stdout("Mend it\n\nanswer.txt\nnew\n");
    project.sh("git status --porcelain").stdout("M  README.md\n?? notes\n");
}

#[test]
fn git_named_by_its_path_commits_new_files_too() {
    let project = Project::passing();
    project.agent(&[&format!("echo x > new; {SAY_DONE}"), "exit 1"], "regent.max_retries = 0");
    with_tasks(&project, project.output_of("command -v git").trim(), &["commit"]);
    project.ralph(RUN).success();
    project.sh("git show --format=%s --name-only").stdout("Save the work of iteration 1\n\nnew\n");
}

#[test]
fn the_agent_hears_of_a_hook_that_refuses_the_commit() {
    let project = Project::passing();
    let turns = ["echo x > bad", "echo Add", &format!("mv bad good; {SAY_DONE}"), "echo Add"];
    project.agent(&turns, "");
    with_tasks(&project, "git", &["commit"]);
    project.write(".git/hooks/pre-commit", "#!/bin/sh\n[ ! -e bad ] || { echo no bad files; exit 1; }\n");
    project.sh("chmod +x .git/hooks/pre-commit");
    project.ralph(RUN).success();
    assert_text(&project.told(3), contains("no bad files"));
}

#[test]
fn a_signal_ends_a_slow_commit_hook() {
    let project = Project::passing();
    project.agent(&["echo x > new", "echo Add"], SYNC);
    with_tasks(&project, "git", &["commit", "tag late"]);
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho $$ > ../hook.pid\nexec sleep 300\n");
    project.sh("chmod +x .git/hooks/pre-commit");
    let ralph = project.start_ralph(RUN);
    let hook = pid_in(&project.folder.join("hook.pid"));
    signal(&ralph, "TERM");
    finish(ralph).code(130);
    assert!(!is_alive(&hook));
    project.sh("git status --porcelain; git tag").stdout("?? new\n");
}

#[test]
fn an_iteration_that_breaks_the_tests_is_undone_with_its_claim() {
    let project = Project::passing();
    let turns = [&*format!("{BREAK}; {COMMIT}; echo x > loose; {SAY_DONE}"), SAY_DONE];
    project.agent(&turns, ROLL_BACK);
    project.sh("git tag start; echo mine > notes");
    project.ralph(RUN).success();
    project.sh("git diff start HEAD; git status --porcelain").stdout("?? notes\n");
    let kept = project.output_of("git for-each-ref --format='%(refname)' refs/ralph | grep iteration-1");
    assert_text(&project.told(2), contains(kept.trim()).and(contains("FAIL: test_answer")));
    project.sh(&format!("git show {}:loose", kept.trim())).stdout("x\n");
}

#[test]
fn a_rollback_unticks_a_plan_that_git_does_not_see() {
    let project = Project::passing();
    project.agent(&[&format!("{BREAK}; echo '- [x] Mend it' > .ralph-plan.md")], ROLL_BACK);
    project.write(".ralph-plan.md", "- [ ] Mend it\n");
    project.ralph(&["build", "--max", "1"]).code(1);
    assert_eq!(project.read(".ralph-plan.md"), "- [ ] Mend it\n");
}

#[test]
fn tests_that_already_failed_roll_nothing_back() {
    let project = Project::failing();
    project.agent(&[&format!("{BREAK}; {COMMIT}")], ROLL_BACK);
    project.ralph(&["run", "-p", "Go.", "--max", "1"]).code(1);
    assert_eq!(project.read("answer.txt"), "0\n");
}

#[test]
fn a_merge_left_open_costs_the_rollback_and_not_the_run() {
    let project = Project::passing();
    let open = format!(
        "git switch -qc side; echo x > new; {COMMIT}; git switch -q main; git merge -q --no-ff --no-commit side"
    );
    project.agent(&[&open, &format!("{COMMIT}; {SAY_DONE}")], ROLL_BACK);
    project.ralph(RUN).success();
}

#[test]
fn what_was_pulled_is_verified_before_the_run_is_complete() {
    let project = Project::passing();
    let turns = [&*format!("echo x > new; {COMMIT}; {SAY_DONE}"), &format!("{FIX}; {COMMIT}; {SAY_DONE}")];
    project.agent(&turns, &format!("{SYNC}{ROLL_BACK}"));
    teammate_pushes(&project, BREAK);
    project.ralph(RUN).success();
    assert_text(&project.told(2), contains("FAIL: test_answer"));
    assert_eq!(project.output_of("git -C ../remote rev-parse main"), project.output_of("git rev-parse HEAD"));
}

#[test]
fn a_conflict_blocks_the_run_even_on_a_true_claim() {
    let project = Project::failing();
    project.agent(&[&format!("{FIX}; {COMMIT}; {SAY_DONE}")], SYNC);
    teammate_pushes(&project, BREAK);
    project.ralph(RUN).code(3).stdout(contains("answer.txt"));
    assert_eq!(project.status(), "blocked");
    project.sh("git status --porcelain --branch; cat answer.txt").stdout("## main\n42\n");
}

#[test]
fn an_unreachable_remote_is_a_warning() {
    let project = Project::failing();
    project.agent(&[&format!("{FIX}; {COMMIT}; {SAY_DONE}")], SYNC);
    project.sh("git remote add origin ../gone");
    project.ralph(RUN).success().stdout(contains("`git fetch` failed").and(contains("`git push` failed")));
    project.ralph(&["report"]).stdout(contains("Push failed").and(contains("Pull failed")));
}

#[test]
fn a_worktree_has_its_own_branch_and_run() {
    let project = Project::failing();
    project
        .agent(&[&format!("{FIX}; git commit -qam work; {SAY_DONE}")], "build.prompt_file = 'my/prompt.txt'");
    project.write("my/prompt.txt", "Mend the answer.");
    project.ralph(&["build", "--worktree", "one"]).success();
    assert_text(&project.told(1), contains("Mend the answer."));
    project
        .sh("git show main:answer.txt ralph/one:answer.txt; git status --porcelain")
        .stdout("41\n42\n?? my/\n");
    assert!(!project.exists(".ralph-v2-state.json"));
}

#[test]
fn the_agent_hears_of_a_rollback_across_a_pause_and_only_once() {
    let project = Project::passing();
    project.agent(
        &["echo 0 > answer.txt", "touch new"],
        "regent.rollback_on_test_failure = true\nbehavior.auto_continue = false",
    );
    project.ralph(&["run", "-p", "Go."]).code(7);
    project.ralph(&["run", "--resume"]).code(7);
    project.ralph(&["run", "--resume"]).code(7);
    assert_eq!([2, 3].map(|call| project.told(call).contains("rolled all of its work back")), [true, false]);
}

#[test]
fn tests_that_outlast_the_time_limit_are_stopped_and_roll_nothing_back() {
    let project = Project::passing();
    project.agent(&[&format!("touch slow; {SAY_DONE}")], "regent.rollback_on_test_failure = true");
    project
        .ralph(&["run", "-p", "Go.", "--max-time", "5s", "--test", "test ! -e slow || sleep 300"])
        .code(4)
        .stdout(contains("stopped at the run's time limit"));
    assert!(project.exists("slow"));
}
