//! What the user does while a run is stopped is theirs, and what the agent did before is still the agent's.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::looping::SAY_DONE;
use crate::support::{
    CLAIM, COMMIT, FIX, Project, assert_text, finish, pid_in, signal, stderr_of, stdout_of,
};

const ROLL_BACK: &str = "regent.rollback_on_test_failure = true";
const PLAN: &str = "IMPLEMENTATION_PLAN.md";
const TESTS: &str = "def test_add():\n    assert add(1, 2) == 3\n\ndef test_sub():\n    assert sub(2, 1) == 1\n\ndef test_mul():\n    assert mul(2, 3) == 6\n";

fn remove_test(name: &str) -> String {
    format!("sed '/def test_{name}/,+1d' test_calc.py > new; mv new test_calc.py")
}

/// Stops the loop with `name` after its agent has done `work`. The next agent changes nothing.
fn cut_short(project: &Project, work: &str, name: &str) {
    project.agent(&[&format!("{work}; echo $$ > ../agent.pid; exec sleep 300"), "echo Looked."], ROLL_BACK);
    let looping = project.start_ralph(&["run", "-p", "Go.", "--max", "1"]);
    let agent = pid_in(&project.folder.join("agent.pid"));
    signal(&looping, name);
    finish(looping);
    if name == "KILL" {
        project.sh(&format!("kill {agent} 2>/dev/null || true"));
    }
}

fn resume(project: &Project) -> String {
    let ended = project.ralph(&["run", "--resume"]);
    stdout_of(&ended) + &stderr_of(&ended)
}

#[test]
fn an_interrupted_iteration_is_rolled_back_and_the_users_work_since_is_kept() {
    let project = Project::passing();
    project.sh("echo key > private; chmod 600 private");
    cut_short(&project, "rm private; echo 0 > answer.txt; git commit -qam broken; echo x > scratch", "TERM");
    project.sh(
        "echo mine > later; git add later; git commit -qm mine; echo mine >> README.md; echo mine > notes",
    );
    assert_text(&resume(&project), contains("reverted 1 commit"));
    project
        .sh("cat answer.txt; git show HEAD:later; ls -l private | cut -c1-10")
        .stdout("42\nmine\n-rw-------\n");
    project.sh("git status --porcelain").stdout(" M README.md\n?? notes\n?? private\n");
}

#[test]
fn a_rollback_is_declined_where_the_users_work_cannot_be_told_apart() {
    for (name, why) in [("TERM", "both it and you have changed answer.txt"), ("KILL", "after a kill")] {
        let project = Project::passing();
        cut_short(&project, "echo 0 > answer.txt", name);
        project.write("answer.txt", "mine\n");
        assert_text(&resume(&project), contains("will not roll back").and(contains(why)));
        assert_eq!(project.read("answer.txt"), "mine\n");
    }
}

#[test]
fn a_commit_from_before_a_kill_is_not_taken_for_the_users() {
    let project = Project::passing();
    project.sh(
        "git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q; echo key > private",
    );
    // The date stands for a turn that goes on long after its last sign of life.
    cut_short(
        &project,
        "git add private; GIT_COMMITTER_DATE='2099-01-01 00:00' git commit -qm swept",
        "KILL",
    );
    project.agent(&["echo Looked."], "git.auto_push = true");
    assert_text(&resume(&project), contains("nothing was pushed"));
    project.sh("git -C ../remote ls-tree --name-only main").stdout(contains("private").not());
}

#[test]
fn the_users_edit_of_the_plan_is_no_finding_and_the_agents_still_is() {
    for (agents_plan, code) in [
        ("- [x] fix answer\\n- [ ] call bank\\n- [x] draw chart", 0),
        ("- [x] fix answer\\n- [ ] call bank", 3),
    ] {
        let project = Project::failing();
        project.commit(PLAN, "- [ ] fix answer\n- [ ] call bank\n- [ ] draw chart\n");
        let first =
            format!("{FIX}; printf -- '{agents_plan}\\n' > {PLAN}; {COMMIT}; echo 'BLOCKER: no token'");
        project.agent(&[&first, SAY_DONE], "");
        project.ralph(&["build"]).code(3);
        project.commit(PLAN, project.read(PLAN).replace("- [ ] call bank\n", ""));
        let ended = project.ralph(&["build", "--resume"]).code(code);
        assert_text(&(stdout_of(&ended) + &stderr_of(&ended)), contains("\"call bank\" was removed").not());
    }
}

#[test]
fn a_test_weakened_while_stopped_is_a_doubt_and_one_weakened_before_is_a_finding() {
    for (agent, user, status) in [
        ("true".to_owned(), remove_test("sub"), "complete"),
        ("true".to_owned(), format!("{}; {COMMIT}", remove_test("sub")), "complete"),
        (format!("{}; {COMMIT}", remove_test("mul")), remove_test("sub"), "needs_review"),
        (remove_test("sub"), COMMIT.to_owned(), "needs_review"),
    ] {
        let project = Project::failing();
        project.commit("test_calc.py", TESTS);
        project.prompt("/ralph Go.");
        project.sh(&format!("{FIX}; {COMMIT}; {agent}"));
        project.stop("BLOCKER: which way?");
        project.sh(&user);
        project.prompt("The short way.");
        assert_text(project.stop(CLAIM).reason(), contains("test_sub"));
        let ending = project.stop(CLAIM);
        assert_eq!(project.status(), status, "{agent}; {user}");
        if status == "complete" {
            assert_text(
                ending.message(),
                contains("Doubt: while the run was stopped, test_calc.py: `test_sub`"),
            );
        }
    }
}

#[test]
fn a_file_made_while_the_session_was_away_is_the_users() {
    let project = Project::failing();
    project.prompt("/ralph Go.");
    project.hook(&[], json!({"hook_event_name": "SessionEnd"}));
    project.write("mine.txt", "mine\n");
    let back = project.hook(&[], json!({"hook_event_name": "SessionStart", "source": "resume"}));
    assert_text(back.text("/hookSpecificOutput/additionalContext"), contains("mine.txt"));
    project.sh(&format!("{FIX}; git commit -qam fix"));
    project.stop(CLAIM);
    assert_eq!(project.status(), "complete");
}
