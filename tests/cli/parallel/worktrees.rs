//! How a worktree is prepared, and how its run is reached from the root.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use super::DONE;
use crate::support::{FIX, Project, finish, is_alive, pid_in, stdout_of};

fn needing_ignored_files(settings: &str) -> Project {
    let project = Project::failing();
    project.commit(".gitignore", ".env\ndeps/\n");
    project.write(".env", "A=1\n");
    project.write("deps/library", "");
    let command = "gates.test_command = \"cat .env deps/library && make test\"";
    project.agent(&[&format!("{FIX}; {DONE}")], &format!("{command}\n{settings}"));
    project
}

#[test]
fn ignored_files_come_along_unasked() {
    needing_ignored_files("").run_in("one").success();
}

#[test]
fn the_settings_say_what_is_copied_and_what_is_made() {
    let project = needing_ignored_files(
        "[worktree]\ncopy = [\".env\"]\nsetup = \"mkdir deps && echo new > deps/library\"",
    );
    project.run_in("one").success();
    assert_eq!(project.read(".ralph/worktrees/one/deps/library"), "new\n");
    assert_eq!(project.read("deps/library"), "");
}

#[test]
fn no_agent_starts_where_the_tests_cannot_run() {
    let project = needing_ignored_files("worktree.copy = [\".env\"]");
    project.commit("answer.txt", "42\n");
    project.run_in("one").code(2).stderr(contains("no agent was started").and(contains("deps/library")));
    assert_eq!(project.calls(), 0);
}

#[test]
fn a_set_up_that_failed_is_tried_again() {
    let project =
        needing_ignored_files("[worktree]\ncopy = [\".env\", \"deps/**\"]\nsetup = \"cat ~/ready\"");
    project.run_in("one").code(2).stderr(contains("worktree.setup failed").and(contains("ready")));
    assert_eq!(project.calls(), 0);
    project.sh("touch ~/ready");
    project.run_in("one").success();
}

#[test]
fn tests_that_load_the_main_checkout_are_not_believed() {
    let project = Project::repository();
    project.write("answer.py", "42\n");
    project.commit("Makefile", format!("test:\n\t@grep -qx 42 '{}/answer.py'\n", project.root.display()));
    project.agent(&[&format!("echo broken > answer.py; {DONE}")], "");
    project.run_in("one").code(2).stderr(contains("they load other code"));
    assert_eq!(project.calls(), 0);
    assert_eq!(project.read(".ralph/worktrees/one/answer.py"), "42\n");
}

#[test]
fn a_worktree_stays_where_it_was_made() {
    let project = Project::passing();
    project.agent(&[&format!("pwd > place; {DONE}")], "worktree.dir = \"../trees\"");
    project.run_in("one").success();
    let place = project.output_of("git show ralph/one:place");
    assert!(place.starts_with(project.folder.join("trees").to_str().unwrap()), "{place}");
    project.sh("sed -i.old '/worktree.dir/d' ralph.toml && rm ralph.toml.old && git commit -qam back");
    project.ralph(&["merge", "one"]).success();
}

#[test]
fn vitest_would_collect_a_worktree_in_the_project() {
    let project = Project::passing();
    project.commit("package.json", r#"{"devDependencies": {"vitest": "3"}}"#);
    project.agent(&[&format!("touch new; {DONE}")], "gates.test_command = \"make test\"");
    project.run_in("one").success().stderr(contains("Vitest").and(contains("worktree.dir")));
}

#[test]
fn the_root_sees_steers_and_cancels_a_run_in_a_worktree() {
    let project = Project::passing();
    project.agent(&["echo $$ > ~/pid; exec sleep 600", "touch new"], "");
    let looping = project.start_ralph(&["run", "-p", "Search.", "--worktree", "search"]);
    let agent = pid_in(&project.folder.join("home/pid"));
    project.ralph(&["status"]).stdout(contains("search  running"));
    let all: Value = serde_json::from_str(&stdout_of(&project.ralph(&["status", "--json"]))).unwrap();
    assert_eq!(all["worktrees"]["search"]["status"], "running");
    project.ralph(&["status", "--worktree", "search"]).success().stdout(contains("Search."));
    project.ralph(&["status", "--worktree", "serch"]).code(2).stderr(contains("serch"));
    project.ralph(&["note", "use", "a", "trie", "--worktree", "search"]).success();
    project.ralph(&["cancel"]).stdout(contains("ralph cancel --worktree search"));
    assert!(is_alive(&agent));
    project.ralph(&["cancel", "--worktree", "search"]).success();
    finish(looping).code(130);
    assert!(!is_alive(&agent));
    project.ralph(&["run", "--resume", "--max", "2", "--worktree", "search"]).code(1);
    assert!(project.told(2).contains("use a trie\n"), "{}", project.told(2));
}

#[test]
fn the_evidence_outlives_a_worktree_that_git_removed() {
    let project = Project::failing();
    project.agent(&[&format!("{FIX}; {DONE}")], "");
    project.run_in("one").success();
    project.sh("git worktree remove --force .ralph/worktrees/one");
    project.ralph(&["report", "--worktree", "one"]).success().stdout(contains("complete"));
    project.ralph(&["merge", "one"]).code(2).stderr(contains("git merge ralph/one"));
}

#[test]
fn lent_packages_are_not_committed_and_an_install_leaves_the_users_alone() {
    let project = Project::failing();
    let install = "rm -r node_modules/left; mkdir node_modules/left; echo new | tee node_modules/left/index.js > node_modules/answer.js";
    project.agent(
        &[&format!("{FIX}; {install}; {DONE}")],
        "gates.test_command = \"cat node_modules/left/index.js && make test\"",
    );
    project.write("node_modules/left/index.js", "old\n");
    project.run_in("one").success().stdout(contains("oubt").not());
    project.ralph(&["merge", "one"]).success().stdout(contains("worktree is removed"));
    project.sh("git ls-files node_modules; cat node_modules/left/index.js").stdout("old\n");
}

#[test]
fn a_run_that_changed_nothing_is_not_offered_for_a_merge() {
    let project = Project::passing();
    project.agent(&["echo RALPH_COMPLETE"], "");
    project.run_in("one").success().stdout(contains("changed nothing").and(contains("ralph merge").not()));
}
