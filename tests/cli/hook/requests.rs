//! What starts a run, and the `/ralph` commands.

use serde_json::json;

use super::{CONTEXT, STATE, with};
use crate::support::{CLAIM, Project, assert_has};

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
    assert_has(
        answer.message(),
        &[project.root.to_str().unwrap(), "15 iterations", "$5.00", "make test", "Plan: none"],
    );
    assert_has(answer.text(CONTEXT), &["RALPH_COMPLETE on a line", "BLOCKER:", "better than faking"]);
    project.assert_at("running", 0);
}

#[test]
fn a_task_is_data() {
    let project = Project::repository();
    let task = "it's \"[a]*\" $(touch made) `touch made`\n{{ x }} \x1b]0;title\x07 \x1b[2J";
    project.request(task);
    assert_eq!(project.status_json()["task"], task);
    let shown = [project.stop("Working.").reason().to_owned(), project.sh("ralph status")].concat();
    assert_has(&shown, &["it's \"[a]*\" $(touch made) `touch made` {{ x }}"]);
    assert!(!shown.contains('\x1b') && !project.exists("made"));
}

#[test]
fn a_task_of_a_megabyte_is_fine_and_a_huge_one_is_refused() {
    let project = Project::repository();
    assert_has(project.prompt(&format!("/ralph {}", "x".repeat(9 << 20))).halt(), &["8 MB"]);
    project.request(&"word ".repeat(200_000));
    assert!(project.stop("Working.").reason().len() < 2_000);
}

#[test]
fn help_status_and_cancel_need_no_model() {
    let project = Project::repository();
    assert_has(project.prompt("/ralph").halt(), &["/ralph TASK", "/ralph resume"]);
    assert_has(project.prompt("/ralph status").halt(), &["No run"]);
    project.request("mend the importer");
    assert_has(project.prompt("/ralph status").halt(), &["running", "mend the importer"]);
    assert_has(project.prompt("/ralph cancel").halt(), &["cancelled"]);
    project.assert_at("cancelled", 0);
}

#[test]
fn a_new_request_starts_clean_in_place_of_the_sessions_run() {
    let project = Project::failing();
    project.request("first");
    project.claim();
    assert_has(&project.request("second"), &["in place of"]);
    assert_has(project.claim().reason(), &["Task: second", "iteration 1/15", "$0.50"]);
    assert_has(&project.read(".ralph-v2-progress.log"), &["cancelled: the user started a new run"]);
}

#[test]
fn a_request_that_cannot_be_supervised_is_not_passed_on() {
    let project = Project::repository();
    project.request("first");
    project.write("ralph.toml", "[limits]\nmax_iteration = 3\n");
    assert_has(project.prompt("/ralph second").halt(), &["ralph.toml", "max_iterations"]);
    assert_eq!((project.status(), &project.state()["task"]), ("running".into(), &json!("first")));
    project.sh(&format!("rm ralph.toml; echo '{{' | tee {STATE} > .git/ralph/state.json"));
    for prompt in ["/ralph third", "Go on, and say RALPH_COMPLETE when done."] {
        assert_has(project.prompt(prompt).halt(), &["damaged"]);
    }
}

#[test]
fn a_bare_hook_gives_each_session_one_run() {
    let project = Project::passing();
    let first = project.stop("Working.");
    assert!(first.blocks());
    assert_has(first.message(), &["supervising", "make test"]);
    assert_has(project.claim().farewell(), &["complete", "pinned the project only then"]);
    assert!(project.stop_from("b", "Working.").blocks());
    project.stop_from("b", CLAIM);
    assert!(project.stop("More?").is_silent() && project.stop_from("b", "More?").is_silent());
}

#[test]
fn a_bare_hook_that_sees_prompts_starts_at_the_first() {
    let project = Project::passing();
    let prompt = |words| project.hook(&[], json!({"hook_event_name": "UserPromptSubmit", "prompt": words}));
    assert_has(prompt("Mend it.").message(), &["supervising"]);
    assert!(!project.work(CLAIM).farewell().contains("only then"));
    assert!(prompt("Thanks.").is_silent());
}

#[test]
fn a_compaction_restates_the_task() {
    let project = Project::repository();
    project.request("mend the importer");
    project.prompt("Use tabs.");
    let answer = project.event("SessionStart", json!({"source": "compact"}));
    assert_eq!(answer.text("/hookSpecificOutput/hookEventName"), "SessionStart");
    assert_has(answer.text(CONTEXT), &["mend the importer", "Use tabs.", "RALPH_COMPLETE"]);
}
