//! The plugin, loaded from this checkout or installed from it.

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Ended, Harness, TASK, finish, step};
use crate::model::{Reply, say, shell};
use crate::support::{CLAIM, assert_text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin");

fn claude_with(harness: &Harness, plugin: &str, prompt: &str, script: Vec<Reply>) -> Ended {
    harness.start_claude(&["--plugin-dir", plugin], prompt, script).wait()
}

#[test]
fn each_manifest_passes_strict_validation() {
    let harness = Harness::bare();
    for path in [ROOT, PLUGIN, &format!("{ROOT}/.claude-plugin/plugin.json")] {
        harness
            .project
            .sh(&format!("claude plugin validate --strict '{path}'"))
            .stdout(contains("Validation passed"));
    }
}

#[test]
fn either_folder_runs_a_loop_under_either_name() {
    for (plugin, prompt) in [(ROOT, TASK), (PLUGIN, "/ralph:ralph Mend the answer.")] {
        let harness = Harness::bare();
        let ended = claude_with(&harness, plugin, prompt, [step(1, CLAIM), finish()].concat());
        harness.assert_run("complete", 2, 4);
        harness.assert_cost_matches(&ended);
        assert_text(
            &harness.told(0),
            contains("The user asked for a supervised run").and(contains("ralph is supervising this task")),
        );
        assert_text(&harness.told(2), contains("Task: Mend the answer.").and(contains("FAIL: test_answer")));
        harness.project.sh("git status --porcelain").stdout("");
    }
}

#[test]
fn once_installed_it_holds_the_budget_and_doctor_finds_it() {
    let harness = Harness::bare().with("RALPH_COST_BUDGET", "3");
    harness
        .project
        .sh(&format!("claude plugin marketplace add '{ROOT}' && claude plugin install ralph@ralph"));
    harness.project.sh("ralph doctor").stdout(contains("the plugin blocked an early stop"));
    harness.claude(TASK, vec![shell("true").costing(2); 5]);
    assert_eq!((harness.project.status().as_str(), harness.requests()), ("budget_exceeded", 2));

    harness.project.sh("claude plugin disable ralph@ralph");
    harness.project.ralph(&["doctor"]).stdout(contains("not registered"));
}

#[test]
fn doctor_finds_it_where_a_variable_has_moved_the_plugins() {
    let harness = Harness::bare();
    let moved = harness.project.folder.join("moved");
    let harness = harness.with("CLAUDE_CODE_PLUGIN_CACHE_DIR", moved.to_str().unwrap());
    let project = &harness.project;
    project.sh(&format!("claude plugin marketplace add '{ROOT}' && claude plugin install ralph@ralph"));
    assert!(moved.join("installed_plugins.json").exists());
    project.sh("ralph doctor").stdout(contains("the plugin blocked an early stop"));
}

#[test]
fn beside_the_settings_each_event_is_answered_once() {
    let harness = Harness::new();
    let ended = claude_with(&harness, PLUGIN, TASK, [step(1, "A start."), step(2, CLAIM), finish()].concat());
    harness.assert_run("complete", 3, 6);
    assert_text(&ended.shown(), contains("supervising this task").count(1));
}

#[test]
fn without_the_program_it_says_how_to_install_it_and_blocks_nothing() {
    let harness = Harness::bare();
    let path = harness.project.output_of("printf %s \"$PATH\"");
    let without: Vec<_> =
        path.split(':').filter(|dir| !std::path::Path::new(dir).join("ralph").exists()).collect();
    let harness = harness.with("PATH", &without.join(":"));
    let ended = claude_with(&harness, PLUGIN, TASK, vec![shell("true"), say("Not done.")]);
    ended.assert().success();
    assert_eq!(harness.requests(), 2);
    assert_text(&ended.shown(), contains("ralph is not installed").and(contains("install.sh")));
}
