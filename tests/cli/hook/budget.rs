//! Metered cost, and halting an agent inside its turn.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::transcript::Transcript;
use super::{CONTEXT, with};
use crate::support::{CLAIM, Project, assert_text};

fn budgeted() -> Project {
    with(Project::repository(), &[("RALPH_COST_BUDGET", "1")])
}

#[track_caller]
fn assert_cost(project: &Project, dollars: f64, source: &str) {
    let state = project.state();
    assert_eq!((&state["cumulative_cost"], &state["cost_source"]), (&json!(dollars), &json!(source)));
}

#[test]
fn each_reply_is_counted_once_from_the_runs_start() {
    let project = Project::repository().without_proof();
    let mut transcript = Transcript::of(&project);
    transcript.say("An earlier chat.", 900);
    transcript.prompt("/ralph work");
    transcript.batch(None, 10);
    transcript.batch(Some("helper"), 20);
    assert_text(transcript.stop("Working.", 3).reason(), contains("$0.33 (metered)"));
    transcript.stop(CLAIM, 4);
    transcript.prompt_id = "second";
    transcript.prompt("Thanks.");
    transcript.stop("A later chat.", 900);
    assert_cost(&project, 0.37, "metered");
}

#[test]
fn a_run_that_starts_at_a_stop_counts_from_the_last_prompt() {
    let project = budgeted();
    let mut transcript = Transcript::of(&project);
    transcript.say("An earlier chat.", 900);
    transcript.typed("Mend the importer.", 0);
    assert_text(
        transcript.stop("Working.", 60).reason(),
        contains("Mend the importer.").and(contains("$0.60")),
    );
    assert_text(
        transcript.stop("Working.", 40).farewell(),
        contains("budget_exceeded").and(contains("RALPH_COST_BUDGET")),
    );
}

#[test]
fn an_unknown_model_is_estimated_until_it_has_a_price() {
    let project = Project::repository().without_proof();
    let mut transcript = Transcript::of(&project);
    transcript.model = "my-model";
    transcript.prompt("/ralph work");
    assert_text(transcript.stop(CLAIM, 10).farewell(), contains("my-model has no known price"));
    assert_cost(&project, 0.1, "estimated");
    project.commit("ralph.toml", "[prices.my-model]\ninput = 1\noutput = 40\n");
    transcript.prompt("/ralph work again");
    transcript.stop(CLAIM, 10);
    assert_cost(&project, 0.2, "metered");
}

#[test]
fn a_missing_or_empty_transcript_costs_the_flat_rate() {
    let project = Project::repository();
    for path in ["/dev/null", "../missing.jsonl", ".."] {
        project.write("file", path);
        assert!(
            project.hook(&[], json!({"transcript_path": path, "last_assistant_message": "Hm."})).blocks()
        );
    }
    assert_cost(&project, 1.5, "estimated");
}

#[test]
fn the_main_agent_is_told_once_to_wrap_up() {
    let project = budgeted();
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph work");
    assert!(transcript.batch(None, 79).is_silent());
    assert!(transcript.batch(Some("helper"), 1).is_silent());
    assert_text(transcript.batch(None, 1).text(CONTEXT), contains("80%").and(contains("wrap up")));
    assert!(transcript.batch(None, 1).is_silent());
    assert_text(transcript.stop("Working.", 1).reason(), contains("wrap up").not());
}

#[test]
fn a_budget_crossed_in_a_subagent_halts_every_agent_of_that_prompt() {
    let project = budgeted();
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph work");
    assert_text(transcript.batch(Some("one"), 100).halt(), contains("budget_exceeded"));
    transcript.batch(Some("two"), 10).halt();
    transcript.batch(None, 10).halt();
    assert!(transcript.stop(CLAIM, 5).is_silent());
    project.assert_at("budget_exceeded", 0);
    assert_cost(&project, 1.25, "metered");

    transcript.prompt_id = "woken";
    transcript.prompt("<task-notification>done</task-notification>").halt();
    transcript.batch(None, 0).halt();
    transcript.prompt_id = "typed";
    transcript.prompt("What happened?");
    assert!(transcript.batch(None, 10).is_silent());
    assert_cost(&project, 1.25, "metered");
}

#[test]
fn a_cancel_halts_the_owner_and_no_other_session() {
    let project = Project::repository();
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph work");
    project.sh("ralph cancel");
    assert!(transcript.event("PostToolBatch", json!({"session_id": "b"})).is_silent());
    assert_text(transcript.batch(None, 1).halt(), contains("cancelled"));
    project.event("PostToolBatch", json!({"tool_calls": [{"tool_name": null}]})).halt();
}

#[test]
fn a_halt_outlasts_another_sessions_new_run() {
    let project = budgeted();
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph work");
    project.sh("ralph cancel");
    project.prompt_from("b", "/ralph take over");
    let taken_over = project.state();
    assert_text(transcript.batch(None, 1).halt(), contains("cancelled"));
    transcript.prompt_id = "typed";
    assert!(transcript.batch(None, 1).is_silent());
    assert_eq!(project.state(), taken_over);
}

#[test]
fn a_resume_keeps_the_spend_and_leaves_out_the_chat_before_it() {
    let mut project = budgeted();
    let mut transcript = Transcript::of(&project);
    transcript.prompt("/ralph work");
    transcript.stop("Working.", 100);
    transcript.say("A chat.", 900);
    assert_text(
        transcript.prompt("/ralph resume").halt(),
        contains("cannot resume").and(contains("limits.cost_budget")),
    );
    let path = transcript.path;
    project.set("RALPH_COST_BUDGET", "2");
    project.event("UserPromptSubmit", json!({"prompt": "/ralph resume", "transcript_path": path}));
    assert!(project.event("PostToolBatch", json!({"transcript_path": path})).is_silent());
    assert_cost(&project, 1.0, "metered");
}
