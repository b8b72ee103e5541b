//! `ralph merge`.

use predicates::prelude::*;
use predicates::str::contains;

use super::{DONE, PLAN};
use crate::support::{FIX, Project};

/// Two finished runs, `one` and `two`, of which the first is merged.
fn with_one_merged(turns: [&str; 2], settings: &str) -> Project {
    let project = Project::passing();
    project.agent(&[&format!("{}; {DONE}", turns[0]), &format!("{}; {DONE}", turns[1])], settings);
    project.run_in("one").success();
    project.run_in("two").success();
    project.ralph(&["merge", "one"]).success();
    project
}

#[test]
fn a_merge_lands_removes_the_worktree_and_keeps_the_evidence() {
    let project = with_one_merged(["touch a", "touch b"], "");
    project.write("README.md", "my edit\n");
    project.ralph(&["merge", "two"]).success().stdout(contains("tests").and(contains("Merged at")));
    project
        .sh("cat a b; git status --porcelain; git worktree list | wc -l | tr -d ' '")
        .stdout(" M README.md\n1\n");
    project.ralph(&["report", "--worktree", "two"]).success().stdout(contains("complete"));
    project.ralph(&["merge", "two"]).code(2).stderr(contains("merged already"));
}

#[test]
fn a_conflict_changes_nothing() {
    let project = with_one_merged(["echo a > same", "echo b > same"], "");
    let before = project.checkout();
    project.ralph(&["merge", "two"]).code(1).stdout(contains("conflicts in same"));
    assert_eq!(project.checkout(), before);
    project.sh("cd .ralph/worktrees/two; git merge -q main; echo ab > same; git commit -qam both");
    project.ralph(&["merge", "two"]).success();
    assert_eq!(project.read("same"), "ab\n");
}

#[test]
fn two_green_branches_may_be_red_together() {
    let project = with_one_merged(["touch a", "touch b"], "gates.test_command = \"! test -e a -a -e b\"");
    let before = project.checkout();
    project.ralph(&["merge", "two"]).code(1).stdout(contains("A gate fails on the merged content"));
    assert_eq!(project.checkout(), before);
}

#[test]
fn a_test_that_is_deleted_after_the_run_is_found_at_the_merge() {
    let project = Project::passing();
    project.commit("test_a.py", "def test_a():\n    assert f() == 1\n");
    project.agent(&[&format!("touch a; {DONE}")], "");
    project.run_in("one").success();
    project.sh("cd .ralph/worktrees/one && git rm -q test_a.py && git commit -qm tidy");
    project.ralph(&["merge", "one"]).code(1).stdout(contains("test_a").and(contains("--allow KEY")));
    assert!(project.exists("test_a.py"));
}

#[test]
fn the_users_uncommitted_and_ignored_files_are_never_replaced() {
    let project = with_one_merged(["touch a", "echo theirs | tee README.md > local"], "");
    project.write(".git/info/exclude", "local\n.ralph\n");
    for file in ["README.md", "local"] {
        project.write(file, "mine\n");
        let before = project.checkout();
        project.ralph(&["merge", "two"]).code(1).stdout(contains(format!("uncommitted work in {file}")));
        assert_eq!((project.checkout(), project.read(file)), (before, "mine\n".into()));
        project.sh("git checkout -q README.md");
    }
}

#[test]
fn a_worktree_that_holds_more_than_was_merged_is_kept() {
    let project = Project::failing();
    project.commit(".gitignore", ".env\n*.db\n");
    project.write(".env", "A=1\n");
    project.agent(&[&format!("{FIX}; {DONE}")], "");
    project.run_in("one").success();
    project.write(".ralph/worktrees/one/results.db", "a night's work\n");
    project.ralph(&["merge", "one"]).success().stdout(contains("no commit holds results.db."));
    assert_eq!(project.read(".ralph/worktrees/one/results.db"), "a night's work\n");
}

#[test]
fn only_a_finished_run_is_merged() {
    let project = Project::passing();
    project.agent(&["touch a; git add a; git commit -qm a"], "limits.max_iterations = 1");
    project.run_in("one").code(1);
    project.ralph(&["merge", "one"]).code(2).stderr(contains("max_iterations"));
    project.ralph(&["merge", "won"]).code(2).stderr(contains("won"));
    assert!(!project.exists("a"));
}

#[test]
fn neighbouring_rows_merge_and_other_specs_may_stay_open() {
    let project = Project::passing();
    let rows = ["a", "b", "c"].map(|name| {
        project.write(&format!("specs/{name}.md"), format!("# {name}\n"));
        format!("| [{name}]({name}.md) | Ready |\n")
    });
    project.commit("specs/README.md", format!("| Spec | Status |\n|---|---|\n{}", rows.concat()));
    let mark = "sed \"$((n + 2))s/Ready/Done/\" specs/README.md > ~/table; cp ~/table specs/README.md";
    project.agent(&[&format!("touch f$n; {mark}; {DONE}")], "");
    for name in ["a", "b"] {
        project.ralph(&["build", "--spec", name, "--worktree", name]).success();
    }
    for name in ["a", "b"] {
        project.ralph(&["merge", name]).success();
    }
    assert!(
        project.read("specs/README.md").ends_with("Done |\n| [b](b.md) | Done |\n| [c](c.md) | Ready |\n")
    );
}

#[test]
fn the_ticks_of_an_untracked_plan_come_home() {
    let project = Project::passing();
    project.commit(".gitignore", PLAN);
    project.write(PLAN, "- [ ] a\n");
    project.agent(&[&format!("touch a; echo '- [x] a' > {PLAN}; {DONE}")], "");
    project.ralph(&["build", "--worktree", "one"]).success();
    project.write(PLAN, "- [ ] a\n- [ ] added meanwhile\n");
    project.ralph(&["merge", "one"]).success();
    assert_eq!(project.read(PLAN), "- [x] a\n- [ ] added meanwhile\n");
}
