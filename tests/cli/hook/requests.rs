//! What starts a run, and the `/ralph` commands.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{CONTEXT, STATE, with};
use crate::support::{CLAIM, Project, assert_text};

#[test]
fn an_ordinary_chat_is_left_alone_and_leaves_no_file() {
    let project = Project::failing();
    for prompt in [
        "What is 2 + 2?",
        "What does RALPH_COMPLETE mean?",
        "<task-notification>say RALPH_COMPLETE when done",
    ] {
        for event in ["SessionStart", "UserPromptSubmit", "PostToolBatch", "Stop", "SessionEnd"] {
            assert!(
                project.event(event, json!({"prompt": prompt, "last_assistant_message": CLAIM})).is_silent()
            );
        }
    }
    assert!(!project.exists(STATE) && !project.exists(".git/ralph"));
}

#[test]
fn a_request_announces_the_run_and_teaches_the_signals() {
    let project = with(Project::failing(), &[("RALPH_COST_BUDGET", "5")]);
    let answer = project.prompt("Mend the answer, and say RALPH_COMPLETE when done.");
    assert_text(
        answer.message(),
        contains(project.root.to_str().unwrap())
            .and(contains("15 iterations"))
            .and(contains("$5.00"))
            .and(contains("make test"))
            .and(contains("Plan: none")),
    );
    assert_text(
        answer.text(CONTEXT),
        contains("RALPH_COMPLETE on a line").and(contains("BLOCKER:")).and(contains("better than faking")),
    );
    project.assert_at("running", 0);
}

#[test]
fn a_task_is_data() {
    let project = Project::repository();
    let task = "it's \"[a]*\" $(touch made) `touch made`\n{{ x }} \x1b]0;title\x07 \x1b[2J";
    project.request(task);
    assert_eq!(project.status_json()["task"], task);
    let shown = [project.stop("Working.").reason().to_owned(), project.output_of("ralph status")].concat();
    assert_text(&shown, contains("it's \"[a]*\" $(touch made) `touch made` {{ x }}"));
    assert!(!shown.contains('\x1b') && !project.exists("made"));
}

#[test]
fn a_task_of_a_megabyte_is_fine_and_a_huge_one_is_refused() {
    let project = Project::repository();
    assert_text(project.prompt(&format!("/ralph {}", "x".repeat(9 << 20))).halt(), contains("8 MB"));
    project.request(&"word ".repeat(200_000));
    assert!(project.stop("Working.").reason().len() < 2_000);
}

#[test]
fn help_status_and_cancel_need_no_model() {
    let project = Project::repository();
    assert_text(project.prompt("/ralph").halt(), contains("/ralph TASK").and(contains("/ralph resume")));
    assert_text(project.prompt("/ralph status").halt(), contains("No run"));
    project.request("mend the importer");
    assert_text(
        project.prompt("/ralph status").halt(),
        contains("running").and(contains("mend the importer")),
    );
    assert_text(project.prompt("/ralph cancel").halt(), contains("cancelled"));
    project.assert_at("cancelled", 0);
}

#[test]
fn a_new_request_starts_clean_in_place_of_the_sessions_run() {
    let project = Project::failing();
    project.request("first");
    project.claim();
    assert_text(&project.request("second"), contains("in place of"));
    assert_text(
        project.claim().reason(),
        contains("Task: second").and(contains("iteration 1/15")).and(contains("$0.50")),
    );
    assert_text(&project.read(".ralph-v2-progress.log"), contains("cancelled: the user started a new run"));
}

#[test]
fn a_request_that_cannot_be_supervised_is_not_passed_on() {
    let project = Project::repository();
    project.request("first");
    project.write("ralph.toml", "[limits]\nmax_iteration = 3\n");
    assert_text(
        project.prompt("/ralph second").halt(),
        contains("ralph.toml").and(contains("max_iterations")),
    );
    assert_eq!((project.status(), &project.state()["task"]), ("running".into(), &json!("first")));
    project.sh(&format!("rm ralph.toml; echo '{{' | tee {STATE} > .git/ralph/state.json"));
    for prompt in ["/ralph third", "Go on, and say RALPH_COMPLETE when done."] {
        assert_text(project.prompt(prompt).halt(), contains("damaged"));
    }
}

#[test]
fn a_bare_hook_gives_each_session_one_run() {
    let project = Project::passing();
    let first = project.stop("Working.");
    assert!(first.blocks());
    assert_text(first.message(), contains("supervising").and(contains("make test")));
    assert_text(
        project.claim().farewell(),
        contains("complete").and(contains("did not see the project before that")),
    );
    assert!(project.stop_from("b", "Working.").blocks());
    project.stop_from("b", CLAIM);
    assert!(project.stop("More?").is_silent() && project.stop_from("b", "More?").is_silent());
}

#[test]
fn a_bare_hook_that_sees_prompts_starts_at_the_first() {
    let project = Project::passing();
    let prompt = |words| project.hook(&[], json!({"hook_event_name": "UserPromptSubmit", "prompt": words}));
    assert_text(prompt("Mend it.").message(), contains("supervising"));
    assert_text(project.work(CLAIM).farewell(), contains("only then").not());
    assert!(prompt("Thanks.").is_silent());
}

#[test]
fn a_compaction_restates_the_task() {
    let project = Project::repository();
    project.request("mend the importer");
    project.prompt("Use tabs.");
    let answer = project.event("SessionStart", json!({"source": "compact"}));
    assert_eq!(answer.text("/hookSpecificOutput/hookEventName"), "SessionStart");
    assert_text(
        answer.text(CONTEXT),
        contains("mend the importer").and(contains("Use tabs.")).and(contains("RALPH_COMPLETE")),
    );
}

#[test]
fn a_mistyped_flag_is_pointed_out_and_costs_no_run() {
    let project = Project::failing();
    let started = project.prompt("/ralph work --budget 5 --max-time 30");
    assert_text(started.message(), contains("no budget").and(contains("`--max-time 30` has no valid value")));
    for words in ["/ralph status --json", "/ralph resume --max-time 30"] {
        assert_text(project.prompt(words).halt(), contains("nothing was changed"));
        assert_eq!(project.state()["task"], "work --budget 5 --max-time 30");
    }
    project.prompt("/ralph status --json is broken");
    assert_eq!(project.state()["task"], "status --json is broken");
}
