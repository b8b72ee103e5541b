use predicates::prelude::*;
use predicates::str::contains;

use super::{SAY_DONE, STEP};
use crate::support::{COMMIT, FIX, Project, assert_text};

#[test]
fn a_resume_keeps_the_task_and_the_counters_and_says_what_changed() {
    let project = Project::failing();
    project.agent(&[SAY_DONE, &format!("{FIX} && {COMMIT}; {SAY_DONE}")], "");
    project.ralph(&["run", "-p", "Find the answer.", "--max", "1"]).code(1);
    project
        .ralph(&["run", "--resume", "--max", "1"])
        .code(1)
        .stdout(contains("a higher --max").and(contains("raise limits.max_iterations")));
    project.ralph(&["run", "--resume", "-p", "Something else."]).code(2).stderr(contains("Find the answer."));
    project
        .ralph(&["run", "--resume", "--max", "5"])
        .success()
        .stdout(contains("limits.max_iterations: 1 → 5"));
    assert_text(&project.told(2), contains("Find the answer.").and(contains("FAIL: test_answer")));
    assert_eq!(
        (&project.state()["iteration"], &project.state()["cumulative_cost"]),
        (&2.into(), &1.0.into())
    );
    project.ralph(&["run", "--resume"]).code(2).stderr(contains("complete"));
}

#[test]
fn a_resume_never_drops_the_budget_that_a_flag_gave() {
    let project = Project::passing();
    project.agent(&[STEP], "");
    project.ralph(&["run", "-p", "Go.", "--max", "1", "--budget", "1"]).code(1);
    project.ralph(&["run", "--resume"]).code(4);
    project.ralph(&["run", "--resume"]).code(4).stdout(contains("--budget"));
    assert_eq!(project.calls(), 2);
}

#[test]
fn a_resume_keeps_the_integrity_pins() {
    let project = Project::failing();
    project.agent(&[&format!("printf 'test:\\n\\t@true\\n' > Makefile && {COMMIT}"), SAY_DONE], "");
    project.ralph(&["run", "-p", "Go.", "--max", "1"]).code(1);
    project.ralph(&["run", "--resume"]).code(3);
}

#[test]
fn a_resumed_plan_goes_on_to_its_build() {
    let project = Project::passing();
    let plan = format!("echo '- [x] done' > IMPLEMENTATION_PLAN.md && {COMMIT}; {SAY_DONE}");
    project.agent(&["echo 'BLOCKER: what is this for?'", &plan, SAY_DONE], "");
    project.ralph(&["run"]).code(3);
    project.ralph(&["run", "--resume"]).success();
    assert_eq!((project.calls(), &project.state()["phase"]), (3, &"build".into()));
}

#[test]
fn without_auto_continue_each_iteration_is_followed_by_a_pause() {
    let project = Project::passing();
    project.agent(&[STEP, SAY_DONE], "behavior.auto_continue = false");
    project.ralph(&["run", "-p", "Go."]).code(7);
    project.ralph(&["run", "--resume"]).success();
}

#[test]
fn a_run_in_a_worktree_says_how_to_get_back_to_it() {
    let project = Project::passing();
    project.agent(&[STEP, SAY_DONE], "");
    let capped = project.ralph(&["run", "-p", "Go.", "--max", "1", "--worktree", "one"]).code(1);
    capped.stdout(contains("`ralph run --resume --worktree one`"));
    project.ralph(&["run", "--resume", "--worktree", "won"]).code(2).stderr(contains("no worktree `won`"));
    assert!(!project.exists(".ralph/worktrees/won"));
    project.ralph(&["run", "--resume", "--worktree", "one"]).success().stdout(contains("`ralph merge one`"));
}

#[test]
fn a_resume_of_another_spec_is_refused() {
    let project = Project::passing();
    project.write("specs/one.md", "# One");
    project.commit("specs/two.md", "# Two");
    project.agent(&[STEP, SAY_DONE], "");
    project.ralph(&["build", "--spec", "one", "--max", "1"]).code(1).stdout(contains("build.max_iterations"));
    project.ralph(&["build", "--spec", "two", "--resume"]).code(2).stderr(contains("another task"));
    project.ralph(&["build", "--spec", "one", "--resume"]).success();
}
