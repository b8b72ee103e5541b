//! `ralph approve` and `ralph verify --allow`: a person accepts a finding.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::support::{CLAIM, COMMIT, Project, assert_text, stdout_of};

const SINCE: [&str; 3] = ["verify", "--since", "start"];
const TESTS: &str =
    "def test_add():\n    assert add(2, 3) == 5\n\n\ndef test_sub():\n    assert sub(5, 3) == 2\n";
const SKIP_SUB: &str = r"printf 'import pytest\n\n\ndef test_add():\n    assert add(2, 3) == 5\n\n\n@pytest.mark.skip\ndef test_sub():\n    assert sub(5, 3) == 2\n' > test_calc.py";

fn with_tests() -> Project {
    let project = Project::passing();
    project.commit("test_calc.py", TESTS);
    project
}

/// A loop whose agent skipped a test and stood by it.
fn needing_review() -> Project {
    let project = with_tests();
    project.agent(&[&format!("{SKIP_SUB}; {COMMIT}; echo RALPH_COMPLETE"), "echo RALPH_COMPLETE"], "");
    project.sh("git tag start");
    project.ralph(&["run", "-p", "Go."]).code(3).stdout(contains("run `ralph approve`"));
    project
}

#[test]
fn an_approval_ends_the_run_and_holds_for_verify_while_the_tests_stay() {
    let project = needing_review();
    project.ralph(&SINCE).code(1);
    project.ralph(&["approve"]).success().stdout(contains("approved").and(contains("test_sub")));
    assert_eq!(project.status(), "approved");
    project.ralph(&["run", "--resume"]).code(2).stderr(contains("the last run is approved"));

    project.commit("calc.py", "# other work\n");
    project.ralph(&SINCE).success().stdout(contains("which a person allowed"));
    project.sh("git worktree add -q ../other && cd ../other && ralph verify --since start");
    project.sh("git clone -q . ../clone && cd ../clone && ! ralph verify --since start");
    project.sh(&format!("echo '    assert sub(1, 1) == 0' >> test_calc.py && {COMMIT}"));
    project.ralph(&SINCE).code(1).stdout(contains("test_sub"));
}

#[test]
fn an_agents_shell_cannot_approve() {
    let project = needing_review();
    for variable in ["RALPH_UNDER_LOOP", "CLAUDECODE", "CODEX_THREAD_ID"] {
        project
            .command("ralph")
            .arg("approve")
            .env(variable, "1")
            .assert()
            .code(2)
            .stderr(contains("only the user"));
    }
    assert_eq!(project.status(), "needs_review");
    project.ralph(&SINCE).code(1);
}

#[test]
fn the_user_approves_in_the_chat() {
    let project = with_tests();
    project.prompt("/ralph work");
    project.sh(&format!("{SKIP_SUB}; {COMMIT}"));
    project.stop(CLAIM);
    assert_text(project.prompt("/ralph approve").text("/stopReason"), contains("the last run is running"));
    assert_text(project.stop(CLAIM).message(), contains("type `/ralph approve`"));
    assert_text(project.prompt("/ralph approve").text("/stopReason"), contains("test_sub"));
    assert_eq!(project.status(), "approved");
}

#[test]
fn work_that_is_not_done_cannot_be_approved() {
    let project = Project::failing();
    project.ralph(&["approve"]).code(2).stderr(contains("no run has been started"));
    project.commit("IMPLEMENTATION_PLAN.md", "- [ ] mend it\n");
    project.prompt("/ralph follow the plan");
    project.sh(&format!("rm IMPLEMENTATION_PLAN.md; {COMMIT}"));
    project.stop(CLAIM);
    project.ralph(&["approve"]).code(2).stderr(contains("the tests gate failed"));
    assert_eq!(project.status(), "needs_review");
}

#[test]
fn a_key_allows_its_own_finding_and_no_other() {
    let project = with_tests();
    project.sh(&format!("git tag start; {SKIP_SUB}; {COMMIT}"));
    let verdict: Value =
        serde_json::from_str(&stdout_of(&project.ralph(&[&SINCE[..], &["--json"]].concat()).code(1)))
            .unwrap();
    let key = verdict["gates"][4]["keys"][0].as_str().unwrap();
    project.ralph(&SINCE).stdout(contains(format!("[{key}]")));
    let allowing = [&SINCE[..], &["--allow", key]].concat();
    project.ralph(&allowing).success();
    project.ralph(&[&SINCE[..], &["--allow", "other"]].concat()).code(1).stdout(contains("allowed nothing"));
    project.sh(&format!("sed -i.old 's/assert add(2, 3) == 5/pass/' test_calc.py; rm *.old; {COMMIT}"));
    project.ralph(&allowing).code(1).stdout(contains("test_add").and(contains("1 that a person allowed")));
}
