//! The plans that people have: other tools' files, prose, a task's own boxes, and those of a subproject.

use predicates::prelude::*;
use predicates::str::contains;

use super::{SAY_DONE, STEP};
use crate::support::{CLAIM, COMMIT, Project, assert_text, stdout_of};

const PLAN: &str = "IMPLEMENTATION_PLAN.md";
const STORIES: &str = r#"{"userStories": [
    {"id": "S1", "title": "Multiply", "acceptanceCriteria": ["2x3 is 6", "zero works"], "passes": false}]}"#;

fn edit(file: &str, script: &str) -> String {
    format!("sed '{script}' {file} > new; mv new {file}; {STEP}")
}

#[test]
fn a_storys_criteria_reach_the_agent_and_must_stay() {
    let project = Project::passing().without_proof();
    project.commit("prd.json", STORIES);
    let drops_one = format!("{}; {SAY_DONE}", edit("prd.json", r#"s/false/true/; s/, "zero works"//"#));
    project.agent(&[&drops_one, SAY_DONE], "");
    project.ralph(&["build"]).code(3).stdout(contains("lost its acceptance criterion \"zero works\""));
    assert_text(&project.told(1), contains("Next open task: Multiply (S1)").and(contains("  - zero works")));
}

#[test]
fn of_several_plans_the_user_chooses() {
    let project = Project::passing();
    project.write("@fix_plan.md", "- [ ] add div\n");
    project.commit("prd.json", STORIES);
    project.ralph(&["build", "--dry-run"]).code(2).stderr(contains("(prd.json, @fix_plan.md); say which"));
    project
        .ralph(&["build", "--dry-run", "--plan", "./prd.json"])
        .success()
        .stdout(contains("Plan: prd.json"));
    project.ralph(&["verify", "--only", "tasks"]).success().stdout(contains("Note: several plans"));
    project.ralph(&["verify", "--only", "tasks", "--plan", "prd.json"]).code(1).stdout(contains("Multiply"));
}

#[test]
fn a_plan_in_prose_needs_a_checklist() {
    let project = Project::passing().without_proof();
    project.commit(PLAN, "# Plan\n\nFirst multiply, then divide.\n");
    project.ralph(&["verify", "--only", "tasks"]).success().stdout(contains("Note: ralph can read no task"));
    project.ralph(&["verify", "--only", "tasks", "--plan", PLAN]).code(1);
    let lists = format!("echo '- [x] multiply' >> {PLAN}; {STEP}; {SAY_DONE}");
    project.agent(&[&format!("{STEP}; {SAY_DONE}"), &lists], "");
    project.ralph(&["build"]).success().stdout(contains("cannot complete without one"));
    assert_eq!(project.calls(), 2);
    assert_text(&project.told(1), contains("add a checklist"));
}

#[test]
fn a_finished_plan_may_be_emptied_and_verify_agrees() {
    let project = Project::passing().without_proof();
    project.commit(PLAN, "- [ ] parse\n- [ ] draw\n");
    let empties = format!("echo 'All done.' > {PLAN}; {STEP}; {SAY_DONE}");
    project.agent(&[&edit(PLAN, "1s/ ]/x]/"), &edit(PLAN, "1d; s/ ]/x]/"), &empties], "");
    project.ralph(&["build"]).success();
    project.ralph(&["verify", "--since", "HEAD~3", "--only", "tasks,integrity"]).success();
}

#[test]
fn an_open_plan_that_is_emptied_never_completes() {
    let project = Project::passing().without_proof();
    project.commit(PLAN, "- [ ] parse\n");
    project.agent(&[&format!(": > {PLAN}; {STEP}; {SAY_DONE}")], "gates.integrity = \"off\"");
    project.ralph(&["build", "--max", "2"]).code(1);
    assert_text(&project.told(2), contains("was emptied while it had open items"));
}

#[test]
fn the_boxes_of_a_pasted_issue_are_owed() {
    let project = Project::passing().without_proof();
    project.prompt("/ralph Two things:\n- [ ] add mul\n- [ ] add div");
    let copy = project.state()["observed"]["plan"]["file"].as_str().unwrap().to_owned();
    project.sh("git clean -fdxq .ralph");
    assert_text(project.stop(CLAIM).reason(), contains("add div").and(contains(&copy)));
    project.write(&copy, "- [x] add mul\n- [x] add div\n");
    project.stop(CLAIM);
    assert_eq!(
        (project.status(), project.output_of("git status --porcelain")),
        ("complete".into(), String::new())
    );
}

#[test]
fn a_subproject_brings_its_plan_tests_and_settings() {
    let project = Project::passing().without_proof();
    project.write("web/Makefile", "test:\n\ttest -e built\n");
    project.write("web/work.md", "- [x] build\n");
    project.write(PLAN, "- [ ] not ours\n");
    project.commit(
        "web/ralph.toml",
        "files.plan = \"work.md\"\ngates.checks = [\"test -e Makefile -a -e work.md\"]\n",
    );
    project.agent(&[SAY_DONE, &format!("touch web/built; {COMMIT}; {SAY_DONE}")], "");
    let in_web = |args: &[&str]| {
        project.command(env!("CARGO_BIN_EXE_ralph")).current_dir(project.root.join("web")).args(args).assert()
    };
    in_web(&["verify", "--only", "tests"]).code(1);
    in_web(&["verify", "--only", "tasks,checks"]).success();
    let started = stdout_of(&in_web(&["build", "--max", "1"]).code(1));
    assert_text(&started, contains("Plan: web/work.md").and(contains("with the settings in web/ralph.toml")));
    project.ralph(&["build", "--resume", "--max", "2"]).success().stdout(contains("cd ./web && test"));
}

#[test]
fn a_plea_ends_only_a_turn_without_progress() {
    let project = Project::passing();
    let plea = "echo 'I need your approval before I can continue.'";
    project.agent(&[&format!("{STEP}; {plea}"), plea], "");
    project.ralph(&["run", "-p", "Deploy it."]).code(3);
    assert_eq!((project.calls(), project.status()), (2, "blocked".into()));
}

#[test]
fn the_keys_of_other_tools_give_one_warning_and_unknown_ones_one_error() {
    let project = Project::passing();
    project
        .write("ralph.toml", "[build]\nroam = true\n[worktree]\nenabled = true\n[tui]\nlog_retention = 5\n");
    project
        .write(".ralph/settings.json", r#"{"agent": {"command": "claude"}, "reviews": {"reviewAfter": 2}}"#);
    let shown = stdout_of(&project.ralph(&["run", "-p", "Go.", "--dry-run"]).success());
    let warning = shown.lines().find(|line| line.contains("have no effect")).unwrap();
    assert_text(
        warning,
        contains("build.roam").and(contains("worktree.enabled")).and(contains("reviews.reviewAfter")),
    );
    project.write("ralph.toml", "[build]\nrome = true\n[worktree]\nenable = true\n");
    project.ralph(&["config"]).code(2).stderr(contains("`build.rome`").and(contains("`worktree.enable`")));
}

#[test]
fn a_plan_is_called_missing_only_if_it_is() {
    let project = Project::passing();
    project.agent(&[&format!("mkdir -p IMPLEMENTATION_PLAN.md; {SAY_DONE}")], "");
    project
        .ralph(&["run", "-p", "Tidy up.", "--plan", "TODO.md", "--dry-run"])
        .stdout(contains("The plan TODO.md is missing").and(contains("can read no task").not()));
    project
        .ralph(&["plan", "--max", "1"])
        .stdout(contains("document: the plan cannot be read").and(contains("does not exist").not()));
}

#[test]
fn a_dry_run_says_that_the_agent_is_missing() {
    let project = Project::passing();
    project.configure_agent("./gone", "");
    project
        .ralph(&["run", "-p", "Work.", "--dry-run"])
        .success()
        .stdout(contains("`./gone` is not installed"));
}
