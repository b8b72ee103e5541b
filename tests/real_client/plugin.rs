//! The plugin, loaded from this checkout or installed from it.

use crate::bench::{Bench, Ended, TASK, finish, step};
use crate::model::{Reply, say, shell};
use crate::support::{CLAIM, assert_has};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin");

fn claude_with(bench: &Bench, plugin: &str, prompt: &str, script: Vec<Reply>) -> Ended {
    bench.start_claude(&["--plugin-dir", plugin], prompt, script).wait()
}

#[test]
fn each_manifest_passes_strict_validation() {
    let bench = Bench::bare();
    for path in [ROOT, PLUGIN, &format!("{ROOT}/.claude-plugin/plugin.json")] {
        assert_has(
            &bench.project.sh(&format!("claude plugin validate --strict '{path}'")),
            &["Validation passed"],
        );
    }
}

#[test]
fn either_folder_runs_a_loop_under_either_name() {
    for (plugin, prompt) in [(ROOT, TASK), (PLUGIN, "/ralph:ralph Mend the answer.")] {
        let bench = Bench::bare();
        let ended = claude_with(&bench, plugin, prompt, [step(1, CLAIM), finish()].concat());
        bench.assert_run("complete", 2, 4);
        bench.assert_cost_matches(&ended);
        assert_has(
            &bench.told(0),
            &["The user asked for a supervised run", "ralph is supervising this task"],
        );
        assert_has(&bench.told(2), &["Task: Mend the answer.", "FAIL: test_answer"]);
        assert_eq!(bench.project.sh("git status --porcelain"), "");
    }
}

#[test]
fn once_installed_it_holds_the_budget_and_doctor_finds_it() {
    let bench = Bench::bare().with("RALPH_COST_BUDGET", "3");
    bench.project.sh(&format!("claude plugin marketplace add '{ROOT}' && claude plugin install ralph@ralph"));
    assert_has(&bench.project.sh("ralph doctor"), &["the plugin blocked an early stop"]);
    bench.claude(TASK, vec![shell("true").costing(2); 5]);
    assert_eq!((bench.project.status().as_str(), bench.requests()), ("budget_exceeded", 2));

    bench.project.sh("claude plugin disable ralph@ralph");
    assert_has(&bench.project.ralph(&["doctor"]).stdout, &["not registered"]);
}

#[test]
fn beside_the_settings_each_event_is_answered_once() {
    let bench = Bench::new();
    let ended = claude_with(&bench, PLUGIN, TASK, [step(1, "A start."), step(2, CLAIM), finish()].concat());
    bench.assert_run("complete", 3, 6);
    assert_eq!(ended.shown().matches("supervising this task").count(), 1);
}

#[test]
fn without_the_program_it_says_how_to_install_it_and_blocks_nothing() {
    let bench = Bench::bare();
    let path = bench.project.sh("printf %s \"$PATH\"");
    let without: Vec<_> =
        path.split(':').filter(|dir| !std::path::Path::new(dir).join("ralph").exists()).collect();
    let bench = bench.with("PATH", &without.join(":"));
    let ended = claude_with(&bench, PLUGIN, TASK, vec![shell("true"), say("Not done.")]);
    assert_eq!((ended.code, bench.requests()), (Some(0), 2));
    assert_has(&ended.shown(), &["ralph is not installed", "install.sh"]);
}
