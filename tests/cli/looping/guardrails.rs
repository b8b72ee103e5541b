use serde_json::{Value, json};

use super::STEP;
use crate::support::{Project, assert_has};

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
        project.expect(1, &["run", "-p", "The task."]);
        let prompt = project.told(2);
        assert_has(&prompt, &["exited 3", "Hint: Mind the tabs.", "lint says no\n", "guardrail-1.log"]);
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
    assert!(!project.expect(1, &["run", "-p", "Go."]).stdout.contains("chatter"));
    assert_has(&project.told(2), &["Iteration 2 of 2, 0 remaining.", "199999\n"]);
    assert!(project.told(2).matches("\n1").count() < 30);
}

#[test]
fn the_completion_response_counts_only_as_the_last_words() {
    let turns = [
        format!("{STEP}; echo 'DONE is not yet the case, so I go on.'"),
        format!("{STEP}; echo 'I am not DONE'"),
    ];
    let project = with_settings(&[&turns[0], &turns[1], "echo 'All in. DONE'"], json!({}));
    project.expect(0, &["run", "-p", "Go."]);
    assert_eq!(project.calls(), 3);
}

#[test]
fn without_the_settings_file_done_is_no_signal() {
    let project = Project::passing();
    project.agent(&["echo DONE"], "");
    project.expect(5, &["run", "-p", "Go."]);
}
