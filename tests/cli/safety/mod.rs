//! What a clone would lack rejects a claim or is named, and git's surroundings do not mislead a run.

use predicates::prelude::*;
use predicates::str::contains;

use crate::looping::SAY_DONE;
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
