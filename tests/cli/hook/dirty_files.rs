//! Uncommitted files that are not the agent's.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::transcript::Transcript;
use super::with;
use crate::support::{Project, assert_text};

const OWN_WORK: &str = "echo staged > README.md && git add README.md && echo edited > README.md \
    && echo mine > 'my \"notes\" é' && rm answer.txt && ln -s nowhere link";

fn saved(project: &Project) -> String {
    project.output_of("git for-each-ref --format='%(refname)' refs/ralph").trim().to_owned()
}

#[test]
fn the_users_work_is_saved_untouched_and_excused() {
    let project = with(Project::passing(), &[("RALPH_TEST_COMMAND", "true")]).without_proof();
    project.sh(OWN_WORK);
    project.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    let picture = "git status --porcelain; git diff; git diff --cached; git stash list; git log --oneline";
    let before = project.output_of(picture);
    assert_text(&project.request("work"), contains("4 uncommitted files").and(contains(saved(&project))));
    assert_eq!(project.output_of(picture), before);
    let name = saved(&project);
    let show = format!("git show {name}:README.md {name}^2:README.md {name}:'my \"notes\" é' {name}:link");
    project.sh(&show).stdout("edited\nstaged\nmine\nnowhere");
    project.claim();
    project.assert_at("complete", 1);
}

#[test]
fn a_file_that_the_agent_changes_is_no_longer_excused() {
    let project = Project::folder();
    project.sh("git init -q && echo mine | tee kept > changed");
    project.request("work");
    project.write("changed", "the agent's");
    assert_text(project.claim().reason(), contains("1 file not committed").and(contains("changed")));
}

#[test]
fn work_that_the_agent_discards_is_reported_and_can_be_restored() {
    for history in ["true", "git commit -q --allow-empty -m first"] {
        let project = Project::folder();
        project.sh(&format!("git init -q && {history} && echo mine > notes"));
        project.request("work");
        project.sh("git clean -fdxq && git gc -q --prune=now");
        let restore = format!("git restore --source {} -- ", saved(&project));
        assert_text(project.claim().farewell(), contains("notes is gone").and(contains(&restore)));
        project.sh(&format!("{restore} notes && cat notes")).stdout("mine\n");
    }
}

#[test]
fn a_run_that_starts_at_a_stop_excuses_nothing() {
    let project = Project::repository();
    project.write("whose", "x");
    assert_text(project.claim().reason(), contains("whose"));
}

#[test]
fn what_the_checks_rewrite_is_excused_and_the_agents_edit_is_not() {
    let project =
        with(Project::passing(), &[("RALPH_TEST_COMMAND", "echo x >> report; echo x >> README.md")]);
    project.request("work");
    project.write("README.md", "the agent's edit\n");
    assert_text(project.claim().reason(), contains("1 file not committed").and(contains("README.md")));
    project.sh("git commit -qam readme");
    project.claim();
    project.assert_at("complete", 2);
}

#[test]
fn a_file_that_a_formatter_touches_must_still_be_committed() {
    let project = Project::repository();
    project.commit("ralph.toml", "[[guardrails]]\ncommand = \"echo formatted > new.py\"\n");
    project.write("new.py", "unformatted");
    assert_text(project.claim().reason(), contains("[FAIL] git").and(contains("new.py")));
}

const MANY_FILES: &str = "mkdir data && for n in $(seq 600); do echo mine > data/$n; done";
const LISTS: &str = "ls .git/ralph/runs/*/lists-*";

#[test]
fn many_files_stay_the_users_and_out_of_the_state() {
    let project = with(Project::passing(), &[("RALPH_TEST_COMMAND", "echo $$ > output")]).without_proof();
    project.sh(MANY_FILES);
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph work");
    assert!(transcript.batch(None, 1).is_silent());
    assert_text(&project.read(".ralph-v2-state.json"), contains("data/").not());
    for change in ["one", "two", "three"] {
        project.write("data/7", change);
        assert_text(project.claim().reason(), contains("1 file not committed").and(contains("data/7")));
        project.sh("git add data/7 && git commit -qm work");
        project.stop("Going on.");
    }
    assert_eq!(project.output_of(LISTS).lines().count(), 2);
    project.claim();
    assert_eq!(project.status(), "complete");
}

#[test]
fn an_ending_in_a_batch_knows_the_users_many_files() {
    let project = with(Project::passing(), &[("RALPH_TEST_COMMAND", "true")]);
    project.sh(MANY_FILES);
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph work --budget 1");
    project.sh("rm data/7 && echo work > new");
    let ending = transcript.batch(None, 200);
    assert_eq!(project.state()["observed"]["uncommitted"], json!(["new"]));
    assert_text(ending.message(), contains("data/7"));
    assert_text(transcript.batch(None, 1).message(), contains("data/7"));
}

#[test]
fn a_damaged_list_is_named_and_never_read_as_an_empty_one() {
    let project = with(Project::passing(), &[("RALPH_TEST_COMMAND", "true")]);
    project.sh(MANY_FILES);
    project.request("work");
    project.write(project.output_of(LISTS).trim(), "{}");
    assert_text(project.claim().message(), contains("lists-").and(contains("is missing or damaged")));
    project.sh("rm .git/ralph/state.json .ralph-v2-state.json");
    assert_text(&project.request("work"), contains("600 uncommitted files"));
}
