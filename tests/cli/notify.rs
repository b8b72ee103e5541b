//! `notify.command`.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{CLAIM, COMMIT, FIX, Project, assert_text, is_alive, pid_in, stdout_of};

fn notifying(command: &str) -> Project {
    let project = Project::failing();
    project.commit("ralph.toml", format!("[notify]\ncommand = '{command}'\n"));
    project.prompt("/ralph fix the answer");
    project
}

fn received(project: &Project) -> Vec<Value> {
    let lines = fs::read_to_string(project.folder.join("inbox")).unwrap_or_default();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_ending_sends_the_report_once() {
    let project = notifying("cat >> ../inbox");
    assert!(project.stop(CLAIM).blocks());
    assert_eq!(received(&project), [json!(null); 0]);
    project.sh(&format!("{FIX} && {COMMIT} && mkdir deep"));
    project.hook(&[], json!({"last_assistant_message": CLAIM, "cwd": project.root.join("deep")}));
    project.stop(CLAIM);
    project.ralph(&["cancel"]);
    let report: Value = serde_json::from_str(&stdout_of(&project.ralph(&["report", "--json"]))).unwrap();
    assert_eq!(report["status"], "complete");
    assert_eq!(received(&project), [report]);
}

#[test]
fn each_ending_of_a_resumed_run_is_sent() {
    let project = notifying("cat >> ../inbox");
    project.ralph(&["cancel"]);
    project.prompt("/ralph resume");
    project.stop("BLOCKER: I need the key");
    let statuses: Vec<_> = received(&project).iter().map(|report| report["status"].clone()).collect();
    assert_eq!(statuses, ["cancelled", "blocked"]);
}

#[test]
fn the_command_finds_the_ending_stored_and_the_lock_free() {
    let project = notifying("ralph cancel > ../said");
    project.ralph(&["cancel"]).stdout(contains("Warning").not());
    assert_text(&project.read("../said"), contains("the last run has ended (cancelled)"));
}

#[test]
fn a_failure_is_a_warning_and_changes_no_outcome() {
    let project = notifying("echo noise; echo no route >&2; exit 7");
    project.sh(&format!("{FIX} && {COMMIT}"));
    let warning = "notify.command exited 7: no route";
    assert_text(project.stop(CLAIM).message(), contains("ralph: complete").and(contains(warning)));
    assert_eq!(project.status(), "complete");
    project.ralph(&["report"]).stdout(contains(warning));
    project.prompt("/ralph another");
    project.ralph(&["cancel"]).stdout(contains("cancelled").and(contains(warning)));
}

#[test]
fn a_command_that_hangs_is_ended_within_the_hooks_timeout() {
    for event in ["Stop", "SessionEnd"] {
        let project = notifying("echo $$ > ../pid; sleep 300");
        let hook = json!({"type": "command", "command": "ralph hook", "timeout": 4});
        project.write(".claude/settings.json", json!({"hooks": {event: [{"hooks": [hook]}]}}).to_string());
        project.hook(
            &[],
            json!({"hook_event_name": event, "last_assistant_message": "BLOCKER: I need the key"}),
        );
        assert!(!is_alive(&pid_in(&project.folder.join("pid"))));
        project
            .ralph(&["report"])
            .stdout(contains("stopped at its deadline of"))
            .stdout(contains("deadline of 30s").not());
    }
}
