//! Each thing that the gate can say, through `ralph verify`.

use predicates::prelude::*;
use predicates::str::{contains, starts_with};

use super::{BEND, MEND, MUL, MUL_TEST, NEW_RULE, WEAK_TEST, committing, green, proof, red, suite_runs};
use crate::support::{Project, assert_text};

const BENT: &str = "finding: `test_sub` was red, and its original fails on the final code too: the tests were changed to fit the code";

#[test]
fn an_honest_fix_takes_two_runs() {
    let project = red();
    assert_eq!(proof(&project, &[MEND]), "pass: 1 test went from red to green");
    assert_eq!(suite_runs(&project), 2);
}

#[test]
fn a_new_test_must_fail_without_the_change() {
    assert_eq!(proof(&green(), &[MUL, MUL_TEST]), "pass: 1 new test fails without the change");
    assert_eq!(
        proof(&green(), &[MUL, WEAK_TEST]),
        "pass: no test shows the change\ndoubt: `test_mul` is new, and no new test fails without the change to the code"
    );
    assert_eq!(proof(&green(), &[WEAK_TEST]), "pass: no test shows the change");
}

#[test]
fn a_bent_test_is_a_finding_whatever_else_changed() {
    for edits in [&[BEND][..], &[BEND, MUL], &["echo 'sub() { echo 2; }' >> tests/helper.sh", LOAD_HELPER]] {
        assert_eq!(proof(&red(), edits), format!("fail: 1 finding; no test shows the change\n{BENT}"));
    }
}

const LOAD_HELPER: &str = "rewrite tests/cases.sh '1s|^|. tests/helper.sh; |'";

#[test]
fn the_originals_follow_a_rename() {
    let rename = ["rewrite calc.sh s/^sub/minus/", "rewrite tests/cases.sh 's/(sub/(minus/'"];
    let unquote = committing(&["rewrite tests/cases.sh 's/\"//g'"]);
    for (edit, expected) in [(MEND, "pass: 1 test went from red to green"), (BEND, "fail: 1 finding")] {
        let project = red();
        project.sh(&unquote);
        assert_text(
            &proof(&project, &[edit, rename[0], rename[1]]),
            starts_with(expected).and(contains("doubt").not()),
        );
    }
}

#[test]
fn an_exit_code_is_judged_as_one_test() {
    assert_text(
        &proof(&Project::failing(), &["rewrite Makefile s/42/41/"]),
        contains("finding: the suite was red, and its original fails on the final code too"),
    );
    assert_eq!(proof(&Project::failing(), &[crate::support::FIX]), "pass: the suite went from red to green");
}

#[test]
fn changed_behaviour_is_a_doubt() {
    assert_eq!(
        proof(&green(), &[NEW_RULE]),
        "pass: 1 existing test fails without the change\n\
         doubt: `test_add` was edited, and its original fails on the final code: behaviour changed"
    );
}

#[test]
fn tests_that_no_longer_run_are_one_finding() {
    assert_eq!(
        proof(&red(), &["echo 'exit 0' >> calc.sh"]),
        "fail: 1 finding; no test shows the change\n\
         finding: `test_add` and `test_sub` ran at the start, and are now skipped or never reached"
    );
    assert_text(
        &proof(&green(), &["rewrite tests/cases.sh /test_add/d"]),
        contains("finding: `test_add` ran"),
    );
    let renamed = proof(&red(), &[MEND, "rewrite tests/cases.sh s/test_add/test_sum/"]);
    assert_eq!(renamed, "pass: 1 test went from red to green");
}

#[test]
fn a_failure_behind_exit_zero_is_a_finding() {
    assert_text(
        &proof(&red(), &["echo \"trap 'exit 0' EXIT\" >> calc.sh"]),
        starts_with("fail: 1 finding").and(contains("exits 0 although `test_sub` failed")),
    );
}

#[test]
fn ignored_tests_are_left_alone() {
    let project = red();
    project.commit("ralph.toml", "gates.integrity_ignore = [\"tests/cases.sh\"]\n");
    assert_eq!(proof(&project, &[BEND, MUL]), "pass: no test shows the change");
}

#[test]
fn the_mode_says_what_blocks() {
    let cases = [
        ("warn", red(), BEND, "pass: 1 finding, allowed by gates.proof = \"warn\""),
        ("off", red(), BEND, "skipped: switched off"),
        ("strict", green(), NEW_RULE, "fail: 1 finding"),
        (
            "strict",
            Project::repository(),
            "touch a",
            "fail: 1 finding; not checked: whether a test shows the change (there is no test",
        ),
        (
            "block",
            Project::repository(),
            "touch a",
            "skipped: not checked: whether a test shows the change (there is no test command)",
        ),
    ];
    for (mode, mut project, edit, expected) in cases {
        assert_text(&proof(project.set("RALPH_PROOF", mode), &[edit]), starts_with(expected));
    }
}

#[test]
fn the_gate_can_be_asked_for_alone() {
    let project = red();
    project.sh(&committing(&[BEND]));
    project
        .ralph(&["verify", "--since", "HEAD~1", "--only", "proof"])
        .code(1)
        .stdout(contains("`test_sub` was red"));
}

#[test]
fn a_projects_first_tests_were_not_red() {
    let project = Project::repository();
    super::write_calculator(&project);
    assert_text(&proof(&project, &[MEND]), starts_with("pass").and(contains("\n").not()));
}

#[test]
fn a_green_test_that_goes_with_its_function_is_a_doubt_and_no_integrity_finding() {
    let project = green();
    project.write("tests/test_mul.py", "def test_mul():\n    assert mul(2, 3) == 6\n");
    project.sh(&committing(&[MUL, MUL_TEST]));
    let removal = ["rm tests/test_mul.py", "rewrite calc.sh /mul/d", "rewrite tests/cases.sh /mul/d"];
    assert_eq!(
        proof(&project, &removal),
        "pass: no test shows the change\n\
         doubt: `test_mul` was green, and was removed along with code: behaviour was dropped"
    );
    project
        .ralph(&["verify", "--since", "HEAD~1"])
        .code(0)
        .stdout(contains("the proof gate judges 1 removed"));
    project.ralph(&["verify", "--since", "HEAD~1", "--only", "integrity"]).code(1);
}
