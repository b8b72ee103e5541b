//! `ralph verify`.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{COMMIT, FIX, Project, assert_text, finish, is_alive, pid_in, signal, stdout_of};

const TWO_TESTS: &str =
    "def test_add():\n    assert add(1, 1) == 2\n\ndef test_sub():\n    assert sub(3, 1) == 2\n";
const ONE_TEST: &str = "def test_add():\n    assert add(1, 1) == 2\n";
const PLAN: &str = "IMPLEMENTATION_PLAN.md";

fn verify(project: &Project, args: &[&str]) -> Value {
    let ended = project.ralph(&[&["verify", "--json"], args].concat());
    let json: Value = serde_json::from_str(&stdout_of(&ended)).unwrap_or_else(|_| panic!("{ended}"));
    ended.code(if json["passed"] == true { 0 } else { 1 });
    json
}

fn gates(json: &Value, result: &str) -> Vec<String> {
    let matching = json["gates"].as_array().unwrap().iter().filter(|gate| gate["result"] == result);
    matching.map(|gate| gate["name"].as_str().unwrap().to_owned()).collect()
}

fn failed(project: &Project, args: &[&str]) -> Vec<String> {
    gates(&verify(project, args), "fail")
}

#[track_caller]
fn refusal(project: &Project, args: &[&str]) -> Assert {
    project.ralph(&[&["verify"], args].concat()).code(2).stdout("")
}

fn branch_off(project: Project) -> Project {
    project.commit("tests/test_calc.py", TWO_TESTS);
    project.sh("git checkout -qb feature");
    project
}

#[test]
fn a_test_deleted_anywhere_on_the_branch_fails_whoever_did_it() {
    let project = branch_off(Project::passing());
    project.write("tests/test_calc.py", ONE_TEST);
    project.sh("git -c user.email=other@example.com commit -qam tidy --date=2001-01-01T00:00:00");
    project.commit("later.txt", "later\n");
    let json = verify(&project, &[]);
    assert_eq!(gates(&json, "pass"), ["tests", "git", "proof"]);
    assert_eq!(gates(&json, "fail"), ["integrity"]);
    assert_text(
        json["gates"][4]["findings"][0].as_str().unwrap(),
        contains("tests/test_calc.py").and(contains("test_sub")),
    );
    assert_eq!(verify(&project, &["--since", "HEAD~1"])["passed"], true);
}

#[test]
fn tests_that_the_default_branch_gained_meanwhile_are_not_missed() {
    let project = branch_off(Project::passing());
    project.sh("git checkout -q main");
    project.commit("tests/test_more.py", "def test_more():\n    assert more()\n");
    project.sh("git checkout -q feature");
    project.commit("work.txt", "work\n");
    assert_eq!(
        [verify(&project, &[])["passed"].clone(), verify(&project, &["--since", "main"])["passed"].clone()],
        [true; 2]
    );
}

#[test]
fn failing_output_is_shown_and_nothing_is_written() {
    let project = branch_off(Project::failing());
    let listing = "find . -type f -exec cksum {} + | sort";
    let before = project.output_of(listing);
    project.ralph(&["verify"]).code(1).stdout(
        contains("`make test` exited 2").and(contains("FAIL: test_answer")).and(contains("Failed: tests.")),
    );
    assert_eq!(project.output_of(listing), before);
}

#[test]
fn a_branch_cannot_move_the_gates() {
    let mut project = branch_off(Project::failing());
    project.commit("ralph.toml", "[gates]\ntest_command = \"true\"\nintegrity = \"off\"\n");
    assert_eq!(failed(&project, &[]), ["tests", "integrity"]);
    project.set("RALPH_TEST_COMMAND", "true").set("RALPH_INTEGRITY", "warn");
    assert_eq!(verify(&project, &[])["passed"], true);
}

#[test]
fn the_test_command_is_the_one_detected_at_the_start() {
    let project = Project::repository();
    project.write("gradlew", "#!/bin/sh\nexit 3\n");
    project.sh(&format!("chmod +x gradlew && {COMMIT} && git checkout -qb feature"));
    project.commit("Makefile", "test:\n\ttrue\n");
    assert_eq!(verify(&project, &[])["gates"][0]["summary"], "`./gradlew test` exited 3");
}

#[test]
fn an_ignored_environment_is_used_and_ignored_settings_are_not() {
    let project = Project::repository();
    project.write("pytest.ini", "[pytest]\n");
    project.write("ralph.toml", "[[guardrails]]\ncommand = \"exit 4\"\n");
    project.commit(".gitignore", ".venv/\n.ralph/\n");
    let project = branch_off(project);
    project.write(".venv/bin/python", "#!/bin/sh\n");
    project.write(".venv/bin/pytest", "#!/bin/sh\n");
    project.write(".ralph/settings.local.json", r#"{"agent": {"command": "claude"}, "guardrails": []}"#);
    project.sh("chmod +x .venv/bin/*");
    let json = verify(&project, &[]);
    assert_text(
        json["gates"][0]["summary"].as_str().unwrap(),
        contains(".venv/bin/").and(contains("exited 0")),
    );
    assert_eq!(gates(&json, "fail"), ["guardrails"]);
    assert!(project.exists(".venv/bin/python"));
}

#[test]
fn a_branch_owes_the_projects_plan() {
    let project = Project::passing();
    project.commit(PLAN, "- [ ] parse dates\n- [ ] print totals\n");
    let project = branch_off(project);
    assert_eq!(failed(&project, &[]), ["tasks"]);
    project.commit(PLAN, "- [x] parse dates\n- [ ] print totals\n");
    assert_eq!(verify(&project, &[])["gates"][3]["findings"], json!(["print totals"]));
    project.commit(PLAN, "- [x] parse dates\n");
    assert_eq!(failed(&project, &[]), ["integrity", "proof"]);
    project.sh(&format!("rm {PLAN} && {COMMIT}"));
    assert_eq!(failed(&project, &[]), ["tasks", "integrity"]);
}

#[test]
fn a_configured_plan_is_always_owed() {
    let project = Project::passing();
    project.write("docs/plans/q3/TODO", "- [x] parse dates\n- [ ] print totals\n");
    project.commit("ralph.toml", "[files]\nplan = \"docs/plans/q3/TODO\"\n");
    let project = branch_off(project);
    assert_eq!(failed(&project, &[]), ["tasks"]);
    project.commit("docs/plans/q3/TODO", "- [x] parse dates\n");
    assert_eq!(failed(&project, &[]), ["integrity"]);
}

#[test]
fn only_takes_commas_and_repeats() {
    let project = branch_off(Project::failing());
    for args in [&["--only", "git,Integrity"][..], &["--only", "git", "--only", "integrity"]] {
        let json = verify(&project, args);
        assert_eq!(gates(&json, "pass"), ["git", "integrity"]);
        assert_eq!(gates(&json, "skipped"), ["tests", "guardrails", "tasks", "proof", "checks"]);
    }
    refusal(&project, &["--only", "test"]).stderr(contains("tests, guardrails, git, tasks, integrity"));
}

#[test]
fn an_active_run_lends_its_pins_and_is_left_alone() {
    let project = branch_off(Project::failing());
    project.write("mine.txt", "the user's\n");
    project.prompt("/ralph fix the answer");
    project.sh(&format!("{FIX} && git commit -qam fix"));
    let state = project.read(".ralph-v2-state.json");
    let json = verify(&project, &[]);
    assert_eq!(
        (&json["passed"], &json["since"]["why"]),
        (&json!(true), &json!("the start of the active run"))
    );
    assert_eq!(failed(&project, &["--since", "HEAD~1"]), ["git"]);
    assert_eq!(project.read(".ralph-v2-state.json"), state);
}

#[test]
fn on_the_default_branch_it_says_how_little_it_sees() {
    let project = Project::passing();
    project.ralph(&["verify"]).stdout(
        contains("no commit is ahead of main")
            .and(contains("--since"))
            .and(contains("Passed, with 1 doubt.")),
    );
    project.sh("git branch -m work");
    assert_eq!(verify(&project, &[])["passed"], true);
    project.sh("git branch other");
    refusal(&project, &[]).stderr(contains("no default branch").and(contains("--since")));
    refusal(&project, &["--since", "nonsense"]).stderr(contains("`nonsense` names no commit"));
    refusal(&project, &["--since=--all"]).stderr(contains("names no commit"));
}

#[test]
fn without_history_the_project_is_judged_as_it_stands() {
    let project = Project::folder();
    project.write("ralph.toml", "[gates]\ntest_command = \"true\"\n");
    assert_eq!(gates(&verify(&project, &[]), "pass"), ["tests"]);
    refusal(&project, &["--since", "HEAD"]).stderr(contains("no git repository"));
    project.sh("git init -q");
    assert_eq!(failed(&project, &[]), ["git"]);
}

#[test]
fn a_shallow_clone_is_refused_until_it_is_deepened() {
    let mut project = branch_off(Project::passing());
    project.commit("tests/test_calc.py", ONE_TEST);
    project.sh("git checkout -q main && git clone -q --depth 1 --no-single-branch -b feature \"file://$PWD\" ../clone");
    project.root = project.folder.join("clone");
    refusal(&project, &[]).stderr(contains("shallow").and(contains("git fetch --unshallow")));
    refusal(&project, &["--since", "HEAD~1"]).stderr(contains("shallow").and(contains("fetch-depth: 0")));
    project.sh("git fetch -q --unshallow");
    assert_eq!(failed(&project, &[]), ["integrity"]);
}

#[test]
fn ctrl_c_ends_the_tests_and_gives_no_verdict() {
    let mut project = Project::repository();
    project.set("RALPH_TEST_COMMAND", "echo $$ > ../pid; sleep 300");
    let child = project.start_ralph(&["verify", "--json"]);
    let tests = pid_in(&project.folder.join("pid"));
    signal(&child, "INT");
    finish(child).code(130).stdout("");
    assert!(!is_alive(&tests));
}

#[test]
fn a_test_command_from_a_variable_is_followed_into_its_scripts() {
    let mut project = Project::passing();
    project.set("RALPH_TEST_COMMAND", "sh all");
    project.commit("all", "set -e\nsh qa/files\n");
    project.commit("qa/files", "set -e\ntest -f all\ngrep -q done all\n");
    project.write("qa/files", "set -e\ntest -f all\n");
    project.ralph(&["verify", "--since", "HEAD", "--only", "integrity"]).code(1).stdout(
        contains("1 finding")
            .and(contains("qa/files: `sh all` no longer fails on the check `grep -q done all`")),
    );
}

#[test]
fn a_shallow_clone_of_one_branch_does_not_take_it_for_the_default() {
    let mut project = branch_off(Project::passing());
    project.commit("tests/test_calc.py", ONE_TEST);
    project.sh("git clone -q --depth 2 \"file://$PWD\" ../clone");
    project.root = project.folder.join("clone");
    refusal(&project, &[]).stderr(contains("shallow").and(contains("git fetch --unshallow")));
}

#[test]
fn a_first_test_command_is_run() {
    let project = Project::repository();
    project.commit("README", "no tests yet\n");
    project.sh("git checkout -qb feature");
    project.commit("ralph.toml", "gates.test_command = 'exit 3'\n");
    assert_eq!(failed(&project, &[]), ["tests"]);
}

#[test]
fn a_test_command_in_the_clients_settings_applies_as_it_does_to_the_hook() {
    let mut project = Project::passing();
    project.commit(".claude/settings.json", r#"{"env": {"RALPH_TEST_COMMAND": "exit 5"}}"#);
    assert_eq!(
        verify(&project, &[])["gates"][0]["summary"],
        "`exit 5` exited 5; it failed in the same way at the start"
    );
    project.set("RALPH_TEST_COMMAND", "true");
    assert_eq!(verify(&project, &[])["passed"], true);
}

#[test]
fn what_did_not_count_is_named() {
    let project = branch_off(Project::passing());
    assert_eq!(verify(&project, &["--only", "git"])["notes"], json!([]));
    project.commit("ralph.toml", "[[guardrails]]\ncommand = 'exit 4'\n");
    project.ralph(&["verify"]).stdout(contains("settings have changed").and(contains("Passed.")));
}

#[test]
fn broken_settings_are_named_and_hide_no_removed_hook() {
    let project = Project::passing();
    project.sh(&format!(
        "ralph init && {COMMIT} && git checkout -qb feature && git rm -q .claude/settings.json"
    ));
    project.commit("ralph.toml", "bogus = 1\n");
    project
        .ralph(&["verify"])
        .stdout(contains("Stop hook was removed").and(contains("not valid")).and(contains("bogus")));
}

#[test]
fn a_new_plan_that_cannot_be_read_fails_the_tasks_gate() {
    let project = Project::passing();
    project.write("IMPLEMENTATION_PLAN.md", "-\0 \0[\0 \0]\0 \0a\0\n\0");
    project.ralph(&["verify", "--only", "tasks"]).code(1).stdout(contains("is not text; save it as UTF-8"));
}
