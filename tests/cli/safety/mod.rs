//! What a clone would lack rejects a claim or is named, and git's surroundings do not mislead a run.

mod odd_repositories;
mod while_stopped;

use predicates::prelude::*;
use predicates::str::contains;

use crate::looping::{SAY_DONE, STEP};
use crate::support::{COMMIT, FIX, Project, assert_text, stderr_of, stdout_of};

/// Runs one turn of `agent` that ends with a claim, and returns the exit code and all that ralph said.
fn claim(project: &Project, agent: &str) -> (i32, String) {
    project.agent(&[&format!("{agent}; {SAY_DONE}")], "");
    let ended = project.ralph(&["run", "-p", "Go.", "--max", "1"]);
    (ended.get_output().status.code().unwrap(), stdout_of(&ended) + &stderr_of(&ended))
}

#[test]
fn work_that_a_clone_may_lack_is_named() {
    let cases = [
        ("mkdir lib; echo 'ok=1' > lib/util.sh; echo '. lib/util.sh' > main.sh", "lib/util.sh: new and used"),
        (
            "mkdir -p src/build; echo 1 > src/build/step.py; echo 'import build.step' > src/a.py",
            "src/build/step.py: new",
        ),
        ("git init -q lib/a/b; echo x > lib/a/b/x", "lib/a/b: an ignored inner repository"),
        ("echo more >> README.md; git stash -q", "stashed during the run"),
        (
            "git switch -qc side; echo x > x; git add x; git commit -qm x; git switch -q main",
            "side: a branch with commits",
        ),
        ("git switch -qc side", "on side, though the run began on main"),
    ];
    for (agent, cause) in cases {
        let project = Project::failing();
        project.commit(".gitignore", "lib/\nbuild/\n");
        let (code, said) = claim(&project, &format!("{agent}; {FIX}; {COMMIT}"));
        assert_text(&said, contains(cause));
        assert_eq!(code, 0);
    }
}

#[test]
fn what_was_there_before_and_build_output_raise_no_doubt() {
    let project = Project::failing();
    project.commit(".gitignore", "lib/\nbuild/\n");
    project.sh("mkdir lib; echo 1 > lib/answer.sh; echo mine >> README.md; git stash -q");
    let agent =
        format!("mkdir build; echo 1 > build/answer.js; {FIX}; {COMMIT}; touch .bashrc; chmod 444 .bashrc");
    let (code, said) = claim(&project, &agent);
    assert_text(&said, contains("git: clean\n").and(contains("stash").or(contains("ignores")).not()));
    assert_eq!(code, 0);
}

#[test]
fn a_bare_gitlink_and_work_in_a_quiet_submodule_reject_the_claim() {
    let inner = "git init -q web; echo x > web/x; git -C web add x; git -C web commit -qm x";
    let project = Project::failing();
    let (code, said) = claim(&project, &format!("{inner}; {FIX}; {COMMIT}"));
    assert_text(&said, contains("bare gitlink"));
    assert_ne!(code, 0);

    project.sh("git config diff.ignoreSubmodules all; git rm -q ralph.toml; git commit -qm again");
    let (code, said) = claim(&project, "echo y > web/x");
    assert_text(&said, contains("modified: web"));
    assert_ne!(code, 0);
}

#[test]
fn children_start_no_maintenance_and_keep_the_users_settings() {
    let mut project = Project::failing();
    project.set("GIT_CONFIG_COUNT", "1").set("GIT_CONFIG_KEY_0", "my.key").set("GIT_CONFIG_VALUE_0", "kept");
    claim(&project, "for key in gc.auto maintenance.auto my.key; do git config $key; done > ../seen");
    assert_eq!(project.read("../seen"), "0\nfalse\nkept\n");
}

#[test]
fn a_repository_that_only_variables_name_is_checked() {
    let mut project = Project::failing();
    project.agent(&[&format!("{FIX}; {SAY_DONE}"), &format!("{COMMIT}; {SAY_DONE}")], "");
    project.sh("mv .git ../elsewhere.git");
    let root = project.root.display().to_string();
    project.set("GIT_DIR", "../elsewhere.git").set("GIT_WORK_TREE", &root);
    project.ralph(&["run", "-p", "Go.", "--max", "2"]).success();
    assert_text(&project.told(2), contains("modified: answer.txt"));
}

#[test]
fn a_worktree_is_found_again_with_a_separate_git_directory() {
    let project = Project::failing();
    project.agent(&["echo Begun.", &format!("{FIX}; {COMMIT}; {SAY_DONE}")], "");
    project.sh("git init -q --separate-git-dir ../elsewhere.git");
    project.ralph(&["run", "-p", "Go.", "--max", "1", "--worktree", "a"]).failure();
    project.ralph(&["run", "--resume", "--max", "3", "--worktree", "a"]).success();
}

#[test]
fn work_in_an_ignored_inner_repository_is_progress_once() {
    let project = Project::failing();
    project.commit(".gitignore", "repos/\n");
    project.sh("git init -q repos/team/api");
    let commit = "cd repos/team/api; echo $n > step; git add step; git commit -qm step";
    project.agent(
        &[commit, "echo $n > repos/team/api/step", commit, commit, "echo Thinking."],
        "limits.no_progress = 2",
    );
    project.ralph(&["run", "-p", "Go."]).code(5);
    assert_eq!(project.state()["iteration"], 6);
}

#[test]
fn the_summary_names_the_users_work_that_the_agent_committed() {
    let project = Project::failing();
    project.commit("list.txt", "1\n2\n3\n4\n5\n6\n");
    project.sh("echo mine >> README.md; echo mine >> list.txt; echo mine > notes.txt; echo mine > kept.txt");
    let own_part = "git stash -q -- list.txt; sed 1s/1/one/ list.txt > new; mv new list.txt; git commit -qm own list.txt; git stash pop -q";
    let (_, said) = claim(
        &project,
        &format!("{own_part}; {FIX}; git add answer.txt README.md notes.txt; git commit -qm work"),
    );
    assert_text(&said, contains("committed work of yours in README.md, notes.txt."));
    assert_text(&said, contains("were yours, not the run's: kept.txt, list.txt."));
}

#[test]
fn a_commit_is_green_only_if_it_is_what_was_tested() {
    for (users_work, is_green) in
        [(FIX, false), ("echo 1 > helper.sh", false), ("echo mine > notes.md", true)]
    {
        let project = if users_work == FIX { Project::failing() } else { Project::passing() };
        project.sh(users_work);
        assert_eq!(claim(&project, "echo x > new; git add new; git commit -qm new new").0, 0);
        let report = stdout_of(&project.ralph(&["report"]));
        assert_eq!(!report.contains("tests passed: none that ralph saw"), is_green, "{report}");
        assert_eq!(!report.contains("with uncommitted files"), is_green, "{report}");
    }
}

#[test]
fn only_a_loop_on_the_default_branch_names_the_worktree_flag() {
    let project = Project::failing();
    project.agent(&[STEP], "");
    for (branch, times) in [("main", 1), ("-c topic", 0)] {
        project.sh(&format!("git switch -q {branch}"));
        let ended = project.ralph(&["run", "-p", "Go.", "--max", "2"]);
        assert_eq!((stdout_of(&ended) + &stderr_of(&ended)).matches("--worktree").count(), times);
    }
}
