//! A hook that is registered twice, or with a short timeout.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use super::{HANG, ON_REQUEST, with};
use crate::support::{Answer, CLAIM, Project, assert_text, finish, is_alive, pid_in, until};

/// Sends one event through two registrations at once, and returns the one answer.
#[track_caller]
fn through_both(project: &Project, fields: Value) -> Answer {
    let hooks = [ON_REQUEST, &[]].map(|flags| project.start_hook(flags, fields.clone()));
    let mut answers = Vec::from(hooks.map(finish).map(Answer::of));
    answers.retain(|answer| !answer.is_silent());
    assert_eq!(answers.len(), 1, "{answers:?}");
    answers.remove(0)
}

#[test]
fn each_event_counts_once_though_the_agent_repeats_itself() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", "echo ran >> ../runs; false")]);
    let prompt = |words| json!({"hook_event_name": "UserPromptSubmit", "prompt": words});
    through_both(&project, prompt("/ralph work"));
    through_both(&project, prompt("/ralph other work"));
    through_both(&project, prompt("Use tabs."));
    let claim = json!({"last_assistant_message": CLAIM});
    assert_eq!(through_both(&project, claim.clone()).reason().matches("Use tabs.").count(), 1);
    through_both(&project, claim);
    project.assert_at("repeated_error", 2);
    assert_eq!(project.read("../runs"), "ran\nran\n");
    assert_text(through_both(&project, prompt("/ralph resume")).message(), contains("It was repeated_error"));
}

#[test]
fn a_plugin_and_a_setting_with_the_same_command_count_once() {
    let mut project = Project::repository();
    assert!(project.stop("Working.").blocks());
    assert!(project.set("CLAUDE_PLUGIN_ROOT", "/plugin").stop("Working.").is_silent());
    project.assert_at("running", 1);
}

#[test]
fn checks_end_before_the_registered_timeout_and_the_user_is_told_what_to_raise() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", HANG)]);
    let entry = json!({"type": "command", "command": "/opt/ralph/hooks/ralph-v2.sh", "timeout": 2});
    project
        .write("../home/.claude/settings.json", json!({"hooks": {"Stop": [{"hooks": [entry]}]}}).to_string());
    let answer = project.claim();
    assert_text(answer.reason(), contains("[FAIL] tests").and(contains("hook's timeout")));
    assert_text(
        answer.message(),
        contains("2 seconds").and(contains("\"timeout\"")).and(contains("home/.claude/settings.json")),
    );
    if project.exists("../pid") {
        let tests = pid_in(&project.folder.join("pid"));
        until("the tests to end", || !is_alive(&tests));
    }
    assert_text(project.claim().farewell(), contains("repeated_error").and(contains("Raise \"timeout\"")));
}
