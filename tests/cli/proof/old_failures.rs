//! The `tests` gate on failures that are older than the work, and on suites in subfolders.

use predicates::str::{contains, starts_with};
use serde_json::json;

use super::{MEND, MUL, committing, green, proof, red, verdict};
use crate::support::{CLAIM, Project, assert_text};

const BREAK_ADD: &str = "rewrite calc.sh '/^add/s/+/*/'";
const ALLOW: &str = "gates.allow_failing = true\n";

fn allowing(project: Project) -> Project {
    project.commit("ralph.toml", ALLOW);
    project
}

#[test]
fn a_failure_is_named_and_its_age_is_told() {
    assert_eq!(
        verdict(&red(), "tests", &[MUL]),
        "fail: `make test` exited 2: 1 passed, 1 failed (`test_sub`); that failure is older than the change"
    );
    assert_eq!(
        verdict(&red(), "tests", &[MEND, BREAK_ADD]),
        "fail: `make test` exited 2: 1 passed, 1 failed (`test_add`)"
    );
}

#[test]
fn only_old_failures_are_allowed() {
    assert_eq!(
        verdict(&allowing(red()), "tests", &[MUL]),
        "pass: `make test` exited 2: 1 passed, 1 failed (`test_sub`); that failure is older than the change, and allowed"
    );
    assert_eq!(
        verdict(&allowing(red()), "tests", &[BREAK_ADD]),
        "fail: `make test` exited 2: 0 passed, 2 failed (`test_add` and `test_sub`); \
         older than the change: `test_sub`; new: `test_add`"
    );
    assert_text(
        &proof(&allowing(red()), &[MUL]),
        contains("doubt: no red test turned green and none was added"),
    );
}

#[test]
fn a_commit_with_allowed_failures_is_not_green() {
    let project = allowing(red());
    project.request("add multiplication");
    project.sh(&committing(&[MUL]));
    project.claim();
    project.claim();
    assert_eq!(project.state()["status"], "complete");
    assert_eq!(project.state()["observed"]["last_green_commit"], json!(null));
}

#[test]
fn allowing_is_refused_with_the_reason() {
    let refused = verdict(&allowing(Project::failing()), "tests", &["touch a"]);
    assert_text(
        &refused,
        contains("--allow-failing is refused, since the command gives no result for each test"),
    );

    let project = red();
    project.sh(&committing(&["echo 'exit 1' >> tests/cases.sh"]));
    assert_text(&verdict(&allowing(project), "tests", &[MUL]), contains("the suite did not run to its end"));
}

#[test]
fn a_failure_from_the_turn_before_the_first_stop_is_not_old() {
    let project = allowing(green());
    project.sh(&committing(&[BREAK_ADD]).replace("git add -A && git commit -qm work", ""));
    assert_text(project.hook(&[], json!({"last_assistant_message": CLAIM})).reason(), contains("test_add"));
}

#[test]
fn the_suite_of_a_changed_subfolder_runs_too() {
    for project in [green(), Project::repository()] {
        project.write("web/app.txt", "good\n");
        project.commit("web/Makefile", "test:\n\t@grep -q good app.txt\n");
        let broken = verdict(&project, "tests", &["echo bad > web/app.txt"]);
        assert_text(&broken, starts_with("fail: "));
        assert_text(&broken, contains("`cd web && make test` exited 2"));
        assert_text(
            &proof(&project, &["rewrite web/Makefile s/good/bad/"]),
            contains("finding: in web/: the suite"),
        );
    }
}

#[test]
fn a_suite_that_never_could_run_is_a_note() {
    let project = green();
    project.commit("web/Makefile", "test:\n\t@no-such-runner\n");
    assert_eq!(
        verdict(&project, "tests", &["touch web/app.txt"]),
        "pass: `make test` exited 0: 2 passed; \
         note: `cd web && make test` exited 2, and could not run at the start either"
    );
}
