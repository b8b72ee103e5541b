//! `ralph build` with the status table as its plan.

use predicates::prelude::*;
use predicates::str::contains;

use super::SAY_DONE;
use crate::support::{COMMIT, FIX, Project, assert_text};

fn with_specs(project: Project) -> Project {
    project.write("specs/login.md", "# Login\n");
    project.write("specs/002-search/spec.md", "# Search\n");
    let rows = "| [Signing in](login.md) | Ready |\n| 002-search | Ready |\n";
    project.commit("specs/README.md", format!("| Spec | Status |\n|---|---|\n{rows}"));
    project
}

fn mark(spec: &str, status: &str) -> String {
    format!("sed '/{spec}/s/Ready/{status}/' specs/README.md > table; mv table specs/README.md; {COMMIT}")
}

#[test]
fn it_continues_until_all_are_done_and_the_gates_agree() {
    let project = with_specs(Project::failing());
    let turns = [&*mark("login", "Done"), &mark("search", "Done"), &format!("{FIX}; {COMMIT}")];
    project.agent(&turns, "");
    project.ralph(&["build"]).success().stdout(contains("Auto-continue: 002-search"));
    assert_text(&project.read(".ralph-v2-progress.log"), contains("auto-continue: 002-search"));
    assert_text(&project.told(3), contains("FAIL: test_answer"));
}

#[test]
fn only_blocked_specs_left_block_the_run() {
    let project = with_specs(Project::passing());
    project.agent(&[&mark("login", "Blocked"), &mark("search", "Done")], "");
    project.ralph(&["build"]).code(3);
    assert_eq!(project.status(), "blocked");
    assert_eq!(project.state()["iteration"], 2);
}

#[test]
fn no_turn_is_paid_for_until_a_spec_is_ready() {
    let project = with_specs(Project::passing()).without_proof();
    project.agent(&[&mark("login", "Done")], "");
    project.sh(&format!("{}; {}", mark("login", "Blocked"), mark("search", "Done")));
    project.ralph(&["build"]).code(3).stdout(contains("only blocked specs are left: Signing in"));
    assert_eq!(project.state()["iteration"], 0);

    project.sh(&format!("sed s/Blocked/Ready/ specs/README.md > table; mv table specs/README.md; {COMMIT}"));
    project.ralph(&["build", "--resume"]).success();
}

#[test]
fn a_lost_table_needs_review() {
    let losses = [
        ("rm specs/README.md", "vanished"),
        ("echo All done > specs/README.md", "lost its status table"),
        ("rm specs/README.md; mkdir specs/README.md", "cannot be read"),
    ];
    for (loss, cause) in losses {
        let project = with_specs(Project::passing());
        project.agent(&[&format!("{loss}; {COMMIT}")], "");
        project.ralph(&["build"]).code(3).stdout(contains(cause));
        assert_eq!(project.status(), "needs_review");
    }
}

#[test]
fn without_auto_continue_it_pauses_after_each_iteration() {
    let project = with_specs(Project::passing()).without_proof();
    let turns = [&*mark("login", "Done"), &mark("search", "Done")];
    project.agent(&turns, "[behavior]\nauto_continue = false\n");
    project.ralph(&["build"]).code(7);
    project.ralph(&["build", "--resume"]).success();
}

#[test]
fn one_spec_is_built_alone() {
    let project = with_specs(Project::passing()).without_proof();
    project.agent(&[&mark("search", "Done")], "");
    project.ralph(&["build", "--spec", "search"]).success();
}

#[test]
fn a_spec_outside_the_table_owes_its_own_tasks() {
    let project = with_specs(Project::passing()).without_proof();
    project.write("specs/003-pay/spec.md", "# Pay\n");
    project.write("specs/003-pay/tasks.md", "- [ ] Take cards\n");
    let tick = format!("echo '- [x] Take cards' > specs/003-pay/tasks.md; {COMMIT}; {SAY_DONE}");
    project.agent(&[SAY_DONE, &tick], "");
    project.ralph(&["build", "--spec", "3"]).success();
    assert_eq!(project.state()["iteration"], 2);
}

#[test]
fn a_spec_goes_by_its_file_folder_number_or_row() {
    let project = with_specs(Project::passing());
    project.agent(&[SAY_DONE], "");
    let rehearse = |name| project.ralph(&["build", "--dry-run", "--spec", name]);
    for name in ["LOGIN", "specs/login.md", "signing in"] {
        rehearse(name).stdout(contains("specs/login.md"));
    }
    for name in ["002-Search", "specs/002-search/", "2", "002"] {
        rehearse(name).stdout(contains("specs/002-search/spec.md"));
    }
    rehearse("log").stderr(contains("no spec `log`").and(contains("002-search, login")));
    project.write("specs/002-sort.md", "");
    rehearse("2").stderr(contains("several").and(contains("specs/002-sort.md")));
}
