//! A flake, or a copy that does not behave like the project, is never held against the work.

use predicates::prelude::*;
use predicates::str::{contains, starts_with};

use super::{MUL, MUL_TEST, NEW_RULE, committing, green, proof};
use crate::support::{Project, assert_text};

#[test]
fn a_copy_that_loads_the_projects_code_is_not_believed() {
    for edits in [&[MUL, MUL_TEST][..], &[NEW_RULE]] {
        let project = green();
        project.write("../home/place", project.root.join("calc.sh").to_str().unwrap());
        project.sh(&committing(&["rewrite tests/run.sh '1s|^|CALC=$(cat \"$HOME/place\"); |'"]));
        assert_text(
            &proof(&project, edits),
            starts_with("skipped: not checked: ").and(contains("do not load the copy's code")),
        );
    }
}

#[test]
fn a_copy_in_which_the_tests_cannot_pass_is_not_believed() {
    let project = green();
    project.write("../home/place", project.root.to_str().unwrap());
    project.sh(&committing(&[
        "rewrite tests/run.sh '1s|^|[ \"$PWD\" = \"$(cat \"$HOME/place\")\" ] \\|\\| exit 1; |'",
    ]));
    assert_text(
        &proof(&project, &[NEW_RULE]),
        starts_with("skipped: not checked: ").and(contains("\n").not()),
    );
}

#[test]
fn a_flake_is_named_and_is_no_finding() {
    let project = green();
    // The second and the third run are the baseline and the originals.
    let flake = r#"echo 'is test_luck "$(wc -l < "$HOME/runs" | grep -cw "[23]")" 0' >> tests/cases.sh"#;
    project.sh(&committing(&[flake]));
    assert_eq!(
        proof(&project, &[MUL, MUL_TEST]),
        "pass: 1 new test fails without the change; flaky: `test_luck`"
    );
}

#[test]
fn the_users_files_stay_as_they_are() {
    let project = green();
    project.sh(&committing(&["echo ran.log > .gitignore", "echo 'echo >> ran.log' >> tests/cases.sh"]));
    proof(&project, &[NEW_RULE]);
    assert_eq!([project.read("ran.log"), project.output_of("git status --short")], ["\n", ""]);
}

#[test]
fn a_build_that_the_copy_lacks_proves_nothing() {
    for need in [". ./dist/built.sh", "[ -f dist/built.sh ] || exit 1"] {
        for edits in [&[MUL][..], &[MUL, MUL_TEST]] {
            let project = green();
            project.write("dist/built.sh", "true\n");
            project.sh(&committing(&["echo dist > .gitignore", &format!("echo '{need}' >> calc.sh")]));
            assert_text(
                &proof(&project, edits),
                starts_with("skipped: not checked: ").and(contains("\n").not()),
            );
        }
    }
}

/// A green project whose tests load a build that git ignores, and that the test command does not make.
fn built() -> Project {
    let project = green();
    project.write("package.json", "{}");
    project.sh(&committing(&["echo dist > .gitignore", "rewrite tests/run.sh 's|./calc.sh|dist/calc.sh|'"]));
    project
}

const BUILD: &str = "mkdir -p dist; cp calc.sh dist";

#[test]
fn the_originals_get_the_final_build_and_the_starts_code_does_not() {
    let not_checked = "(the tests need the start's build of `dist`; let the test command build first)";
    assert_text(
        &proof(&built(), &[NEW_RULE, BUILD]),
        contains(not_checked).and(contains("\ndoubt: `test_add` was edited")).and(contains("finding").not()),
    );
    assert_text(
        &proof(&built(), &[MUL, MUL_TEST, BUILD]),
        starts_with("skipped: not checked: ").and(contains(not_checked)).and(contains("\n").not()),
    );
}

#[test]
fn a_build_of_unchanged_code_serves_every_corner() {
    let project = built();
    project.sh(&committing(&[BUILD, "rewrite tests/cases.sh '/test_sub/s/ 2$/ 3/'"]));
    assert_text(
        &proof(&project, &["rewrite tests/cases.sh '/test_sub/s/ 3$/ 2/'"]),
        contains("`test_sub` was red"),
    );
}

#[test]
fn a_runners_settings_may_move_to_another_file() {
    let project = green();
    project.write("setup.cfg", "[metadata]\nname = calc\n[tool:pytest]\nneeded = 1\n");
    project.sh(&committing(&["rewrite tests/run.sh '1s/^/cat *.cfg *.toml | grep -q needed || exit 1; /'"]));
    project.write("pyproject.toml", "[project]\nname = 'calc'\n[tool.pytest]\nneeded = 1\n");
    assert_eq!(
        proof(&project, &["rm setup.cfg", MUL, MUL_TEST]),
        "pass: 1 new test fails without the change"
    );
}
