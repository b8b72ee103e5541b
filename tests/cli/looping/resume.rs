use super::{SAY_DONE, STEP};
use crate::support::{COMMIT, FIX, Project, assert_has};

#[test]
fn a_resume_keeps_the_task_and_the_counters_and_says_what_changed() {
    let project = Project::failing();
    project.agent(&[SAY_DONE, &format!("{FIX} && {COMMIT}; {SAY_DONE}")], "");
    project.expect(1, &["run", "-p", "Find the answer.", "--max", "1"]);
    assert_has(
        &project.expect(1, &["run", "--resume", "--max", "1"]).stdout,
        &["a higher --max", "raise limits.max_iterations"],
    );
    assert_has(
        &project.expect(2, &["run", "--resume", "-p", "Something else."]).stderr,
        &["Find the answer."],
    );
    assert_has(
        &project.expect(0, &["run", "--resume", "--max", "5"]).stdout,
        &["limits.max_iterations: 1 → 5"],
    );
    assert_has(&project.told(2), &["Find the answer.", "FAIL: test_answer"]);
    assert_eq!(
        (&project.state()["iteration"], &project.state()["cumulative_cost"]),
        (&2.into(), &1.0.into())
    );
    assert_has(&project.expect(2, &["run", "--resume"]).stderr, &["complete"]);
}

#[test]
fn a_resume_never_drops_the_budget_that_a_flag_gave() {
    let project = Project::passing();
    project.agent(&[STEP], "");
    project.expect(1, &["run", "-p", "Go.", "--max", "1", "--budget", "1"]);
    project.expect(4, &["run", "--resume"]);
    assert_has(&project.expect(4, &["run", "--resume"]).stdout, &["--budget"]);
    assert_eq!(project.calls(), 2);
}

#[test]
fn a_resume_keeps_the_integrity_pins() {
    let project = Project::failing();
    project.agent(&[&format!("printf 'test:\\n\\t@true\\n' > Makefile && {COMMIT}"), SAY_DONE], "");
    project.expect(1, &["run", "-p", "Go.", "--max", "1"]);
    project.expect(3, &["run", "--resume"]);
}

#[test]
fn a_resumed_plan_goes_on_to_its_build() {
    let project = Project::passing();
    let plan = format!("echo '- [x] done' > IMPLEMENTATION_PLAN.md && {COMMIT}; {SAY_DONE}");
    project.agent(&["echo 'BLOCKER: what is this for?'", &plan, SAY_DONE], "");
    project.expect(3, &["run"]);
    project.expect(0, &["run", "--resume"]);
    assert_eq!((project.calls(), &project.state()["phase"]), (3, &"build".into()));
}

#[test]
fn without_auto_continue_each_iteration_is_followed_by_a_pause() {
    let project = Project::passing();
    project.agent(&[STEP, SAY_DONE], "behavior.auto_continue = false");
    project.expect(7, &["run", "-p", "Go."]);
    project.expect(0, &["run", "--resume"]);
}

#[test]
fn a_run_in_a_worktree_says_how_to_get_back_to_it() {
    let project = Project::passing();
    project.agent(&[STEP, SAY_DONE], "");
    let capped = project.expect(1, &["run", "-p", "Go.", "--max", "1", "--worktree", "one"]);
    assert_has(&capped.stdout, &["`ralph run --resume --worktree one`"]);
    assert_has(&project.expect(2, &["run", "--resume", "--worktree", "won"]).stderr, &["no worktree `won`"]);
    assert!(!project.exists(".ralph/worktrees/won"));
    assert_has(
        &project.expect(0, &["run", "--resume", "--worktree", "one"]).stdout,
        &["`git merge ralph/one`"],
    );
}

#[test]
fn a_resume_of_another_spec_is_refused() {
    let project = Project::passing();
    project.write("specs/one.md", "# One");
    project.commit("specs/two.md", "# Two");
    project.agent(&[STEP, SAY_DONE], "");
    assert_has(
        &project.expect(1, &["build", "--spec", "one", "--max", "1"]).stdout,
        &["build.max_iterations"],
    );
    assert_has(&project.expect(2, &["build", "--spec", "two", "--resume"]).stderr, &["another task"]);
    project.expect(0, &["build", "--spec", "one", "--resume"]);
}
