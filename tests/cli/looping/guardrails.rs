use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use super::STEP;
use crate::support::{Project, assert_text};

fn with_settings(turns: &[&str], mut settings: Value) -> Project {
    let project = Project::passing();
    settings["agent"] = json!({"command": project.scripted("agent", turns)});
    project.commit(".ralph/settings.json", settings.to_string());
    project
}

#[test]
fn a_failed_guardrail_goes_where_its_action_says() {
    let place = |action: &str| {
        let guardrail =
            json!({"command": "echo lint says no; exit 3", "failAction": action, "hint": "Mind the tabs."});
        let project = with_settings(&[STEP], json!({"maximumIterations": 2, "guardrails": [guardrail]}));
        project.ralph(&["run", "-p", "The task."]).code(1);
        let prompt = project.told(2);
        assert_text(
            &prompt,
            contains("exited 3")
                .and(contains("Hint: Mind the tabs."))
                .and(contains("lint says no\n"))
                .and(contains("guardrail-1.log")),
        );
        prompt.find("The task.").map(|task| task < prompt.find("Mind the tabs.").unwrap())
    };
    assert_eq!(["APPEND", "PREPEND", "REPLACE"].map(place), [Some(true), Some(false), None]);
}

#[test]
fn the_output_is_cut_and_the_count_is_given_as_set() {
    let settings = json!({
        "maximumIterations": 2, "outputTruncateChars": 200, "includeIterationCountInPrompt": true, "streamAgentOutput": false,
        "guardrails": [{"command": "seq 100000 199999; exit 1"}],
    });
    let project = with_settings(&[&format!("{STEP}; echo chatter")], settings);
    project.ralph(&["run", "-p", "Go."]).code(1).stdout(contains("chatter").not());
    assert_text(&project.told(2), contains("Iteration 2 of 2, 0 remaining.").and(contains("199999\n")));
    assert!(project.told(2).matches("\n1").count() < 30);
}

#[test]
fn the_completion_response_counts_only_as_the_last_words() {
    let turns = [
        format!("{STEP}; echo 'DONE is not yet the case, so I go on.'"),
        format!("{STEP}; echo 'I am not DONE'"),
    ];
    let project = with_settings(&[&turns[0], &turns[1], "echo 'All in. DONE'"], json!({}));
    project.ralph(&["run", "-p", "Go."]).success();
    assert_eq!(project.calls(), 3);
}

#[test]
fn without_the_settings_file_done_is_no_signal() {
    let project = Project::passing();
    project.agent(&["echo DONE"], "");
    project.ralph(&["run", "-p", "Go."]).code(5);
}
