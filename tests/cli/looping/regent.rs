use predicates::prelude::*;
use predicates::str::contains;

use super::{SAY_DONE, claude_result, events};
use crate::support::{Project, assert_text, is_alive, pid_in};

const AT_ONCE: &str = "regent.retry_backoff_seconds = 0";

fn as_claude(turns: &[&str], settings: &str) -> Project {
    let project = Project::passing();
    project.configure_agent(&project.scripted("claude", turns), settings);
    project
}

fn replay(capture: &str) -> String {
    format!("cat '{}/tests/fixtures/streams/claude/{capture}.jsonl'; exit 1", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_failed_attempt_is_retried_and_is_no_iteration_but_costs() {
    let failed = r#"echo '{"type":"result","subtype":"error_during_execution","is_error":true,"total_cost_usd":0.25}'; exit 1"#;
    let project = as_claude(&[failed, &replay("http-529"), &claude_result("RALPH_COMPLETE", 1.0)], AT_ONCE)
        .without_proof();
    project.ralph(&["run", "-p", "Go.", "--budget", "5"]).success();
    let state = project.state();
    assert_eq!(
        (&state["iteration"], &state["cumulative_cost"], &state["cost_source"]),
        (&1.into(), &1.25.into(), &"reported".into())
    );
    assert_text(&project.read("../arguments-3"), contains("--max-budget-usd\n4.75\n"));
}

#[test]
fn retries_run_out_and_the_error_is_shown() {
    let project = Project::passing();
    project.agent(&["echo 'no such table' >&2; exit 1"], AT_ONCE);
    project
        .ralph(&["run", "-p", "Go."])
        .code(6)
        .stdout(contains("4 attempts failed").and(contains("no such table")));
    assert_eq!((project.calls(), &project.state()["iteration"]), (4, &0.into()));
}

#[test]
fn what_only_the_user_can_mend_is_not_retried() {
    for (capture, fix) in
        [("not-logged-in", "log in"), ("credit-exhausted", "Add credit"), ("unknown-model", "--model")]
    {
        let project = as_claude(&[&replay(capture)], AT_ONCE);
        project.ralph(&["run", "-p", "Go."]).code(6).stdout(contains(fix));
        assert_eq!((project.calls(), &project.status()[..]), (1, "agent_failed"));
    }
    let project = Project::passing();
    project.configure_agent("no-such-agent", "");
    project
        .ralph(&["run", "-p", "Go."])
        .code(6)
        .stdout(contains("no-such-agent").and(contains("Install it")));
}

#[test]
fn a_usage_limit_is_waited_out_and_the_iteration_is_done_again() {
    let limit = r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 1))'}}'
        echo '{"type":"assistant","error":"rate_limit","is_api_error_message":true,"message":{"content":[]}}'
        echo '{"type":"result","subtype":"success","is_error":true,"terminal_reason":"api_error","result":"limit"}'; exit 1"#;
    let project =
        as_claude(&[limit, &claude_result("RALPH_COMPLETE", 1.0)], "regent.max_retries = 0").without_proof();
    let events = events(&project.ralph(&["run", "-p", "Go.", "--json"]).success());
    assert!(events.iter().any(|event| event["event"] == "waiting" && event["until"].is_string()));
    assert_eq!(project.state()["iteration"], 1);
}

#[test]
fn silence_ends_the_attempt_and_its_commit_is_still_progress() {
    let project = Project::passing();
    let hangs = "git commit -q --allow-empty -m x; touch new; echo warming up >&2; sleep 300 & echo $! > ../pid; wait";
    project.agent(&[hangs, "true"], &format!("{AT_ONCE}\nregent.hang_timeout_seconds = 2"));
    project.ralph(&["run", "-p", "Go.", "--max", "1"]).code(1).stdout(contains("silent for 2s"));
    assert_eq!(project.state()["no_progress_count"], 0);
    assert!(!is_alive(&pid_in(&project.folder.join("pid"))));
}

#[test]
fn a_client_that_lingers_is_ended_and_its_result_kept() {
    let project = as_claude(&[&format!("{}; exec sleep 300", claude_result("RALPH_COMPLETE", 1.0))], "");
    project.ralph(&["run", "-p", "Go."]).success();
}

#[test]
fn the_time_limit_holds_inside_a_turn_and_inside_a_backoff() {
    for turn in ["exec sleep 300", "exit 1"] {
        let project = Project::passing();
        project.agent(&[turn, SAY_DONE], "regent.retry_backoff_seconds = 300");
        project.ralph(&["run", "-p", "Go.", "--max-time", "1s"]).code(4);
        assert_eq!((&project.status()[..], project.calls()), ("time_exceeded", 1));
    }
}

#[test]
fn the_budget_holds_inside_a_turn_when_the_client_ignores_it() {
    let reply = r#"echo '{"type":"assistant","message":{"id":"m","model":"claude-opus-5-6","usage":{"output_tokens":150000},"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"true"}}]}}'
        echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":""}]}}'; exec sleep 300"#;
    let project = as_claude(&[reply], "");
    project.ralph(&["run", "-p", "Go.", "--budget", "2"]).code(4);
    assert_eq!(project.state()["cumulative_cost"], 3.0);
}

#[test]
fn an_answer_that_arrives_along_with_the_spent_budget_is_judged() {
    let project = Project::passing();
    let tool_result =
        r#"echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}'"#;
    let at_once =
        format!("({tool_result}; {}) > ../stream; cat ../stream", claude_result("RALPH_COMPLETE", 2.0));
    project.agent(&[&at_once], "agent.name = 'claude'");
    project.ralph(&["run", "-p", "Go.", "--budget", "1"]).success().stdout(contains("$2.00 of $1.00"));
}

#[test]
fn a_reported_cost_is_put_down_to_its_models() {
    let project = Project::passing().without_proof();
    let result = r#"echo '{"type":"result","is_error":false,"result":"RALPH_COMPLETE","total_cost_usd":3,
        "modelUsage":{"large":{"costUSD":2.5},"small":{"costUSD":0.5}}}' | tr -d '\n'"#;
    project.agent(&[result], "agent.name = 'claude'");
    project.ralph(&["run", "-p", "Go."]).success();
    project
        .ralph(&["report"])
        .success()
        .stdout(contains("| `large` | $2.50 | reported |").and(contains("| `small` | $0.50 | reported |")))
        .stdout(contains("own total").not());
}

#[test]
fn the_report_says_how_to_allow_a_denied_tool() {
    let project = Project::passing();
    let denied = r#"echo '{"type":"result","is_error":false,"permission_denials":[{"tool_name":"Bash"}]}'"#;
    project.agent(&[denied], "agent.name = 'claude'");
    project.ralph(&["run", "-p", "Go.", "--max", "1"]).code(1);
    project.ralph(&["report"]).success().stdout(contains("Bash was denied").and(contains("allowedTools")));
}
