use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Local, TimeZone};
use serde_json::{Value, json};

use crate::agents::attempt::FailureKind::{self, BudgetReached, Fatal, Transient, UsageLimit};
use crate::agents::attempt::{Activity, Attempt, Tokens, ToolKind};
use crate::agents::{Reader, choose};
use crate::cost::money::Money;
use crate::cost::price::{Overrides, PriceOverride};
use crate::plan::tasks::{Task, TaskState};

const ROOT_REFUSAL: &str =
    "--dangerously-skip-permissions cannot be used with root/sudo privileges for security reasons\n";
const NOT_A_REPO: &str = "Not inside a trusted directory and --skip-git-repo-check was not specified.\n";
const NO_AUTHENTICATION: &str = "Error: No authentication information found.\n";
const NO_GEMINI_KEY: &str =
    "When using Gemini API, you must specify the GEMINI_API_KEY environment variable.\n";
const UNTRUSTED: &str = "\u{1b}[31mGemini CLI is not running in a trusted directory.\n";
const PROSE: &str = "One bug.\n\nReview comment:\n\n- [P1] Wrong value — /project/a.txt:1-1\n  a is wrong.";
const AN_HOUR: FailureKind = UsageLimit { resets_in: Some(Duration::from_secs(3600)) };

/// The file, its exit code (-1 for a signal), its stderr, the outcome, and the cost that the stream shows, in micro-dollars.
type Capture = (&'static str, i32, &'static str, Result<&'static str, FailureKind>, u64);

const CAPTURES: &[Capture] = &[
    ("amp/not-logged-in.txt", -1, "", Err(Fatal), 0),
    ("claude/auto-mode-unavailable.jsonl", 1, "", Err(Fatal), 16_000),
    ("claude/connection-refused.jsonl", 1, "", Err(Transient), 0),
    ("claude/credit-exhausted.jsonl", 1, "", Err(Fatal), 0),
    ("claude/heartbeat.jsonl", 0, "", Ok("DONE"), 16_000),
    ("claude/http-401.jsonl", 1, "", Err(Fatal), 0),
    ("claude/http-429-long-retry-after.jsonl", 1, "", Err(Transient), 0),
    ("claude/http-429-recovered.jsonl", 0, "", Ok("DONE"), 8_000),
    ("claude/http-429.jsonl", 1, "", Err(Transient), 0),
    ("claude/http-500.jsonl", 1, "", Err(Transient), 0),
    ("claude/http-529.jsonl", 1, "", Err(Transient), 0),
    ("claude/max-budget.jsonl", 1, "", Err(BudgetReached), 840_000),
    ("claude/max-turns.jsonl", 1, "", Ok(""), 16_000),
    ("claude/not-logged-in.jsonl", 1, "", Err(Fatal), 0),
    ("claude/partial-messages.jsonl", 0, "", Ok("DONE"), 16_000),
    ("claude/permission-denied.jsonl", 0, "", Ok("DONE"), 40_000),
    ("claude/prompt-too-long.jsonl", 1, "", Err(Fatal), 0),
    ("claude/resume-unknown.jsonl", 1, "", Err(Fatal), 0),
    ("claude/resumed.jsonl", 0, "", Ok("DONE"), 8_000),
    ("claude/review-bad-verdict.jsonl", 1, "", Err(Transient), 40_000),
    ("claude/review-no-verdict.jsonl", 0, "", Ok("Looks fine."), 16_000),
    ("claude/review.jsonl", 0, "", Ok(r#"{"verdict":"reject","findings":["a.txt:1 is wrong"]}"#), 24_000),
    ("claude/root-refusal.jsonl", 1, ROOT_REFUSAL, Err(Fatal), 0),
    ("claude/sigint.jsonl", 0, "", Err(Transient), 8_000),
    ("claude/sigterm.jsonl", 143, "", Err(Transient), 4_020),
    ("claude/stop-hook.jsonl", 0, "", Ok("two"), 16_000),
    ("claude/structured-output-missing.jsonl", 0, "", Ok("DONE"), 16_000),
    ("claude/structured-output.jsonl", 0, "", Ok(r#"{"done":true}"#), 16_000),
    ("claude/subagent.jsonl", 0, "", Ok("C"), 32_000),
    ("claude/success.jsonl", 0, "", Ok("DONE"), 16_000),
    ("claude/tool-errors.jsonl", 0, "", Ok("DONE"), 40_000),
    ("claude/two-results.jsonl", 0, "", Ok("second"), 24_000),
    ("claude/unknown-model.jsonl", 1, "", Err(Fatal), 0),
    ("claude/usage-limit.jsonl", 1, "", Err(AN_HOUR), 4_000),
    ("codex/connection-refused.jsonl", 1, "", Err(Transient), 0),
    ("codex/file-change.jsonl", 0, "", Ok("DONE"), 16_000),
    ("codex/http-401.jsonl", 1, "", Err(Fatal), 0),
    ("codex/http-429.jsonl", 1, "", Err(Transient), 0),
    ("codex/http-500.jsonl", 1, "", Err(Transient), 0),
    ("codex/http-503.jsonl", 1, "", Err(Transient), 0),
    ("codex/no-key.jsonl", 1, "", Err(Fatal), 0),
    ("codex/not-a-repo.jsonl", 1, NOT_A_REPO, Err(Fatal), 0),
    ("codex/prompt-too-long.jsonl", 1, "", Err(Fatal), 0),
    ("codex/quota.jsonl", 1, "", Err(Fatal), 0),
    ("codex/resumed.jsonl", 0, "", Ok("DONE"), 24_100),
    ("codex/review-bad-verdict.jsonl", 0, "", Ok("Looks fine."), 8_000),
    ("codex/review-subcommand.jsonl", 0, "", Ok(PROSE), 0),
    ("codex/review.jsonl", 0, "", Ok(r#"{"verdict": "reject", "findings": ["a.txt:1 is wrong"]}"#), 32_000),
    ("codex/sandbox-denied-invisible.jsonl", 0, "", Ok("DONE"), 16_000),
    ("codex/sigterm.jsonl", 1, "", Err(Transient), 0),
    ("codex/stop-hook.jsonl", 0, "", Ok("two"), 16_000),
    ("codex/success.jsonl", 0, "", Ok("DONE"), 16_100),
    ("codex/tool-error.jsonl", 0, "", Ok("DONE"), 16_000),
    ("codex/unfinished-command.jsonl", 0, "", Ok("DONE"), 16_000),
    ("codex/usage-limit.jsonl", 1, "", Err(AN_HOUR), 0),
    ("copilot/400.jsonl", 1, "", Err(Transient), 0),
    ("copilot/401.jsonl", 1, "", Err(Fatal), 0),
    ("copilot/429.jsonl", 1, "", Err(Transient), 0),
    ("copilot/500.jsonl", 1, "", Err(Transient), 0),
    ("copilot/denied.jsonl", 0, "", Ok("DONE"), 0),
    ("copilot/hook-block.jsonl", 0, "", Ok("SECOND"), 0),
    ("copilot/hook-exit2.jsonl", 0, "", Ok("DONE"), 0),
    ("copilot/no-login.jsonl", 1, NO_AUTHENTICATION, Err(Fatal), 0),
    ("copilot/prompt-too-long.jsonl", 1, "", Err(Fatal), 0),
    ("copilot/retry-after.jsonl", 1, "", Err(Transient), 0),
    ("copilot/sigint-group.jsonl", -1, "", Err(Transient), 0),
    ("copilot/slow-command.jsonl", 0, "", Ok("AFTER"), 0),
    ("copilot/subagent.jsonl", 0, "", Ok("DONE"), 0),
    ("copilot/success.jsonl", 0, "", Ok("DONE"), 0),
    ("copilot/tool-error.jsonl", 0, "", Ok("DONE"), 0),
    ("gemini/bad-key.jsonl", 144, "", Err(Fatal), 0),
    ("gemini/daily-quota.jsonl", 173, "", Err(UsageLimit { resets_in: None }), 0),
    ("gemini/hook-block.jsonl", 0, "", Ok("SECOND"), 24_100),
    ("gemini/hook-continue-false.jsonl", 0, "", Ok("Working."), 8_100),
    ("gemini/hook-exit2.jsonl", 0, "", Ok("DONE"), 16_000),
    ("gemini/http-429.jsonl", 173, "", Err(Transient), 0),
    ("gemini/http-500.jsonl", 244, "", Err(Transient), 0),
    ("gemini/loop-detected.jsonl", 0, "", Ok(""), 32_000),
    ("gemini/max-turns.jsonl", 53, "", Ok(""), 16_000),
    ("gemini/no-key.jsonl", 41, NO_GEMINI_KEY, Err(Fatal), 0),
    ("gemini/sigterm.jsonl", 143, "", Err(Transient), 0),
    ("gemini/stop-hook.jsonl", 0, "", Ok("two"), 16_000),
    ("gemini/success.jsonl", 0, "", Ok("DONE"), 16_000),
    ("gemini/tool-error.jsonl", 0, "", Ok("DONE"), 24_000),
    ("gemini/tool-not-allowed.jsonl", 0, "", Ok("DONE"), 16_000),
    ("gemini/untrusted.jsonl", 55, UNTRUSTED, Err(Fatal), 0),
    ("opencode/401.jsonl", 1, "", Err(Fatal), 0),
    ("opencode/429.jsonl", 1, "", Err(Transient), 0),
    ("opencode/500.jsonl", 1, "", Err(Transient), 0),
    ("opencode/denied.jsonl", 0, "", Ok(""), 12_150),
    ("opencode/no-key.jsonl", 1, "", Err(Fatal), 0),
    ("opencode/plugin-run.jsonl", 0, "", Ok("DONE"), 6_000),
    ("opencode/sigint.jsonl", -1, "", Err(Transient), 0),
    ("opencode/subagent.jsonl", 0, "", Ok("DONE"), 18_000),
    ("opencode/success.jsonl", 0, "", Ok("DONE"), 12_150),
    ("opencode/tool-error.jsonl", 0, "", Ok("DONE"), 18_000),
    ("opencode/unknown-provider.jsonl", 1, "", Err(Transient), 0),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/streams")
}

/// An hour before the limit in that agent's capture resets.
fn now(agent: &str) -> DateTime<Local> {
    match agent {
        "claude" => Local.timestamp_opt(1_798_183_357 - 3600, 0).unwrap(),
        _ => Local.with_ymd_and_hms(2026, 12, 25, 6, 24, 59).unwrap(),
    }
}

struct Replay {
    agent: String,
    reader: Box<dyn Reader>,
    activities: Vec<Activity>,
}

impl Replay {
    fn priced(agent: &str, stream: &str, prices: &Overrides) -> Self {
        let mut reader = choose(Some(agent), Some("program")).unwrap().reader(None, prices);
        let activities = stream.lines().flat_map(|line| reader.line(line)).collect();
        Replay { agent: agent.to_owned(), reader, activities }
    }

    fn text(agent: &str, stream: &str) -> Self {
        Replay::priced(agent, stream, &Overrides::new())
    }

    fn events(agent: &str, events: &[Value]) -> Self {
        Replay::text(agent, &events.iter().map(|event| format!("{event}\n")).collect::<String>())
    }

    /// The first `count` lines of a capture.
    fn cut(file: &str, count: usize) -> Self {
        let stream = fs::read_to_string(folder().join(file)).unwrap();
        Replay::text(
            file.split('/').next().unwrap(),
            &stream.split_inclusive('\n').take(count).collect::<String>(),
        )
    }

    fn capture(file: &str) -> Self {
        Replay::cut(file, usize::MAX)
    }

    fn finish(self, exit_code: i32, stderr: &str) -> Attempt {
        self.reader.finish(Some(exit_code).filter(|code| *code >= 0), stderr, now(&self.agent))
    }

    fn outcome(self, exit_code: i32, stderr: &str) -> Result<String, FailureKind> {
        self.finish(exit_code, stderr).outcome.map_err(|failure| failure.kind)
    }
}

fn says(text: &str) -> Value {
    let usage = json!({"input_tokens": 1000, "output_tokens": 200});
    json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}], "usage": usage}})
}

#[test]
fn every_capture_is_classified_and_costed() {
    for &(file, exit_code, stderr, outcome, micros) in CAPTURES {
        let replay = Replay::capture(file);
        let spent = replay.reader.spent();
        let attempt = replay.finish(exit_code, stderr);
        assert_eq!(
            attempt.outcome.as_deref().map_err(|failure| failure.kind),
            outcome,
            "{file}: {attempt:?}"
        );
        let cost = attempt.reported_cost.unwrap_or(attempt.charges.iter().map(|charge| charge.amount).sum());
        assert_eq!([cost.micros(), spent.micros()], [micros; 2], "{file}");
    }
    let on_disk =
        walkdir::WalkDir::new(folder()).min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    assert_eq!(on_disk.collect::<BTreeSet<_>>(), CAPTURES.iter().map(|row| folder().join(row.0)).collect());
}

#[test]
fn a_failure_gives_the_cause_and_the_fix() {
    let message = |file| Replay::capture(file).finish(1, "").outcome.unwrap_err().message;
    assert_eq!(
        message("claude/credit-exhausted.jsonl"),
        "claude: Credit balance is too low. Add credit to the account, or use another key."
    );
    assert_eq!(message("amp/not-logged-in.txt"), "amp: not logged in. Run `amp login`, or set AMP_API_KEY.");
}

#[test]
fn a_client_that_retries_in_vain_is_doomed_early() {
    for (file, lines, doomed, kind) in [
        ("claude/http-401.jsonl", 2, false, Fatal),
        ("claude/http-401.jsonl", 3, true, Fatal),
        ("claude/http-500.jsonl", 9, false, Transient),
        ("codex/http-401.jsonl", 5, true, Fatal),
        ("codex/http-500.jsonl", 8, false, Transient),
        ("codex/connection-refused.jsonl", 9, true, Transient),
        ("amp/not-logged-in.txt", 1, true, Fatal),
    ] {
        let replay = Replay::cut(file, lines);
        assert_eq!((replay.reader.doomed(), replay.reader.has_result()), (doomed, false), "{file}");
        assert_eq!(replay.outcome(-1, ""), Err(kind), "{file}");
    }
}

#[test]
fn a_killed_attempt_still_has_a_cost() {
    let stream = fs::read_to_string(folder().join("claude/partial-messages.jsonl")).unwrap();
    let attempt = Replay::cut("claude/partial-messages.jsonl", stream.lines().count() - 1).finish(-1, "");
    assert_eq!((attempt.reported_cost, attempt.charges[0].amount.micros()), (None, 16_000));
}

#[test]
fn a_lingering_client_keeps_its_result_and_pays_for_what_follows() {
    let result = json!({"type": "result", "is_error": false, "result": "First.", "total_cost_usd": 1.0});
    assert!(Replay::events("claude", std::slice::from_ref(&result)).reader.has_result());
    let replay =
        Replay::events("claude", &[result, json!({"type": "system", "subtype": "init"}), says("More.")]);
    assert_eq!((replay.reader.has_result(), replay.reader.spent().micros()), (false, 1_008_000));
    assert_eq!(replay.outcome(-1, ""), Ok("First.".into()));
}

#[test]
fn tool_calls_are_shown_with_their_results() {
    for (file, id, name) in
        [("claude/tool-errors.jsonl", "toolu_1_0", "Bash"), ("codex/tool-error.jsonl", "item_1", "Shell")]
    {
        let input = "echo out; echo err >&2; exit 3".to_owned();
        let call = Activity::ToolCall { id: id.into(), name: name.into(), kind: ToolKind::Shell, input };
        let pair = [call, Activity::ToolResult { id: id.into(), exit_code: Some(3), failed: true }];
        assert!(Replay::capture(file).activities.windows(2).any(|shown| shown == pair), "{file}");
    }
    let attempt = Replay::capture("codex/tool-error.jsonl").finish(0, "");
    assert_eq!(attempt.last_failed_command.as_deref(), Some("$ echo out; echo err >&2; exit 3\nout\nerr"));
    assert_eq!(attempt.tokens, Some(Tokens { input: 2000, output: 400 }));
}

#[test]
fn each_denied_tool_is_reported_once_with_its_fix() {
    let activities = Replay::capture("claude/permission-denied.jsonl").activities;
    let denied = activities.iter().filter_map(|activity| match activity {
        Activity::Denied { tool, fix } if fix.contains("--allowedTools") => Some(tool.as_str()),
        _ => None,
    });
    assert_eq!(denied.collect::<Vec<_>>(), ["Bash", "Write"]);
}

#[test]
fn words_in_a_tool_result_or_a_reply_classify_nothing() {
    let alarming = "You've hit your usage limit. Invalid API key.";
    let tool = json!({"type": "user", "message": {"content": [{"type": "tool_result", "is_error": true, "content": alarming}]}});
    assert_eq!(Replay::events("claude", &[tool.clone(), says(alarming)]).outcome(1, ""), Err(Transient));
    let result = json!({"type": "result", "is_error": false, "result": alarming});
    assert_eq!(Replay::events("claude", &[tool, says(alarming), result]).outcome(0, ""), Ok(alarming.into()));
    assert_eq!(
        Replay::text("plain", "401 Unauthorized: test_usage limit failed").outcome(1, ""),
        Err(Transient)
    );
}

#[test]
fn a_system_error_fails_the_attempt_unless_a_good_result_follows() {
    let error = json!({"type": "system", "subtype": "error", "error": "bad \u{1b}[31mAPI key"});
    let replay = Replay::events("claude", std::slice::from_ref(&error));
    assert_eq!(replay.activities, [Activity::Error { text: "bad API key".into() }]);
    assert_eq!(replay.outcome(0, ""), Err(Transient));
    let result = json!({"type": "result", "subtype": "success", "result": "Fine."});
    assert_eq!(Replay::events("claude", &[error, result]).outcome(0, ""), Ok("Fine.".into()));
}

#[test]
fn a_final_answer_that_crosses_the_budget_is_kept() {
    let result =
        json!({"type": "result", "subtype": "error_max_budget_usd", "is_error": true, "total_cost_usd": 3});
    assert_eq!(
        Replay::events("claude", &[says("RALPH_COMPLETE"), result]).outcome(1, ""),
        Ok("RALPH_COMPLETE".into())
    );
}

#[test]
fn a_context_that_fills_up_mid_turn_is_worth_a_fresh_try() {
    let result = json!({"type": "result", "is_error": true, "terminal_reason": "prompt_too_long"});
    assert_eq!(Replay::events("claude", &[says("Reading."), result]).outcome(1, ""), Err(Transient));
}

#[test]
fn a_price_that_the_client_guessed_gives_way_to_the_users() {
    let used = json!({"local": {"inputTokens": 1_000_000, "costUSD": 4.0, "costBasis": "unknown"}});
    let stream =
        json!({"type": "result", "result": "Hi.", "total_cost_usd": 4.0, "modelUsage": used}).to_string();
    let dollar = Money::from_dollars(1.0);
    let own = Overrides::from([(
        "local".into(),
        PriceOverride { input: dollar, output: dollar, ..PriceOverride::default() },
    )]);
    for (prices, dollars, known) in [(Overrides::new(), 4.0, false), (own, 1.0, true)] {
        let Attempt { reported_cost, charges, .. } = Replay::priced("claude", &stream, &prices).finish(0, "");
        assert_eq!(
            (reported_cost, charges[0].amount.dollars(), charges[0].known_price),
            (None, dollars, known)
        );
    }
}

#[test]
fn the_agents_own_list_is_read() {
    let created = json!({
        "type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t"}]},
        "tool_use_result": {"task": {"id": "1", "subject": "A"}},
    });
    let mut by_a_subagent = created.clone();
    by_a_subagent["parent_tool_use_id"] = json!("agent");
    by_a_subagent["tool_use_result"]["task"]["id"] = json!("2");
    let listed = json!({"type": "item.updated", "item": {"type": "todo_list", "items": [{"text": "A", "completed": false}]}});
    for replay in [Replay::events("claude", &[created, by_a_subagent]), Replay::events("codex", &[listed])] {
        assert_eq!(replay.finish(0, "").tasks, [Task::new("A", TaskState::Open)]);
    }
}

#[test]
fn amps_documented_shape_is_read() {
    let echo =
        json!({"type": "user", "message": {"content": [{"type": "text", "text": "Say RALPH_COMPLETE"}]}});
    let done = json!({"type": "result", "subtype": "success", "is_error": false, "result": "Hi.", "permission_denials": ["Bash"]});
    let replay = Replay::events("amp", &[echo, says("Looking."), says("Hi."), done]);
    assert!(matches!(
        replay.activities[..],
        [Activity::Text { .. }, Activity::Text { .. }, Activity::Denied { .. }]
    ));
    let Attempt { outcome, charges, .. } = replay.finish(0, "");
    assert_eq!(
        (outcome, charges[0].amount.micros(), charges[0].known_price),
        (Ok("Hi.".into()), 16_000, false)
    );

    for (error, kind) in [("Insufficient credit balance", Fatal), ("Stream timed out", Transient)] {
        let failed =
            json!({"type": "result", "subtype": "error_during_execution", "is_error": true, "error": error});
        assert_eq!(Replay::events("amp", &[failed]).outcome(1, ""), Err(kind));
    }
}

#[test]
fn a_plain_command_is_judged_by_its_exit_code() {
    assert_eq!(
        Replay::text("plain", "One.\r\n\r\n\u{1b}[1mTwo.\r\n").outcome(0, "noise"),
        Ok("One.\n\nTwo.".into())
    );
    assert_eq!(Replay::text("plain", "RALPH_COMPLETE").outcome(1, ""), Err(Transient));
    assert_eq!(Replay::text("plain", "").outcome(127, "sh: agent: not found"), Err(Fatal));
}

#[test]
fn a_bare_limit_notice_is_no_turn() {
    let notice = "You've hit your limit · resets in 1 hour";
    for (agent, exit_code) in [("plain", 0), ("plain", 1), ("claude", 0), ("codex", 1)] {
        assert_eq!(Replay::text(agent, notice).outcome(exit_code, ""), Err(AN_HOUR), "{agent}");
    }
}

#[test]
fn a_long_output_keeps_its_end() {
    let long = vec!["日本語".repeat(1000); 70].join("\n");
    let claude = serde_json::json!({"type": "result", "is_error": false, "result": long});
    let codex =
        serde_json::json!({"type": "item.completed", "item": {"type": "agent_message", "text": long}});
    let codex = format!("{codex}\n{{\"type\":\"turn.completed\"}}");
    for (agent, output) in [("plain", long.clone()), ("claude", claude.to_string()), ("codex", codex)] {
        let message = Replay::text(agent, &output).outcome(0, "").unwrap();
        assert!((250_000..=256 * 1024).contains(&message.len()) && long.ends_with(&message), "{agent}");
    }
}

#[test]
fn a_limit_is_classified_by_how_long_it_lasts() {
    let in_a_week = UsageLimit { resets_in: Some(Duration::from_secs(7 * 86_400 + 22)) };
    for (status, words, kind) in [
        (
            429,
            "Quota exceeded for aiplatform.googleapis.com/input_tokens_per_minute_per_base_model.",
            Transient,
        ),
        (429, "Quota exceeded for quota metric 'Requests per day'.", UsageLimit { resets_in: None }),
        (429, "Server is temporarily limiting requests (not your usage limit)", Transient),
        (
            400,
            "You have reached your specified API usage limits. You will regain access on 2027-01-01 at 06:22 UTC.",
            in_a_week,
        ),
    ] {
        let result = json!({"type": "result", "is_error": true, "api_error_status": status, "result": words});
        assert_eq!(Replay::events("claude", &[result]).outcome(1, ""), Err(kind), "{words}");
    }
    assert_eq!(
        Replay::text("plain", "API Error: 429 Quota exceeded: tokens per minute").outcome(1, ""),
        Err(Transient)
    );
    for (message, kind) in [
        ("You hit your spend cap set by the owner of your workspace.", Fatal),
        ("To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.", Fatal),
        (
            "You've hit your usage limit. Upgrade to Plus to continue using Codex, or try again in 1 hour.",
            AN_HOUR,
        ),
    ] {
        let failed = json!({"type": "turn.failed", "error": {"message": message}});
        assert_eq!(Replay::events("codex", &[failed]).outcome(1, ""), Err(kind), "{message}");
    }
    for (class, message, kind) in
        [("quota", "You have no quota", Fatal), ("rate_limit", "Please try again in 1 hour.", AN_HOUR)]
    {
        let error = json!({"type": "session.error", "data": {"errorType": class, "message": message}});
        assert_eq!(Replay::events("copilot", &[error]).outcome(1, ""), Err(kind), "{message}");
    }
}

#[test]
fn paid_extra_usage_is_announced_once_and_is_no_limit() {
    let info = json!({"status": "rejected", "resetsAt": 1_798_999_999, "overageStatus": "allowed", "isUsingOverage": true});
    let limit = json!({"type": "rate_limit_event", "rate_limit_info": info});
    let failed =
        json!({"type": "result", "is_error": true, "api_error_status": 400, "result": "Bad request"});
    let replay = Replay::events("claude", &[limit.clone(), limit, failed]);
    assert!(
        matches!(&replay.activities[..], [Activity::Warning { text }, Activity::Error { .. }] if text.contains("extra usage"))
    );
    assert_eq!(replay.outcome(1, ""), Err(Transient));
}

#[test]
fn an_answer_that_a_hook_sent_back_is_kept() {
    for (file, earlier) in [
        ("claude/stop-hook.jsonl", &["one"][..]),
        ("codex/stop-hook.jsonl", &["one"]),
        ("gemini/stop-hook.jsonl", &["one"]),
        ("gemini/hook-block.jsonl", &["DONE"]),
        ("copilot/hook-block.jsonl", &["DONE"]),
        ("claude/success.jsonl", &[]),
        ("codex/success.jsonl", &[]),
        ("copilot/subagent.jsonl", &[]),
        ("gemini/success.jsonl", &[]),
        ("opencode/success.jsonl", &[]),
    ] {
        assert_eq!(Replay::capture(file).finish(0, "").earlier_answers, earlier, "{file}");
    }
}

#[test]
fn the_newer_clients_show_failed_commands_and_refusals() {
    for file in ["copilot/tool-error.jsonl", "opencode/tool-error.jsonl"] {
        let replay = Replay::capture(file);
        let failed =
            |shown: &Activity| matches!(shown, Activity::ToolResult { exit_code: Some(3), failed: true, .. });
        assert!(replay.activities.iter().any(failed), "{file}");
        let command = replay.finish(0, "").last_failed_command.unwrap();
        assert!(command.starts_with("$ echo out; echo err >&2; exit 3\nout\nerr"), "{command}");
    }
    for (file, name) in [
        ("copilot/denied.jsonl", "bash"),
        ("opencode/denied.jsonl", "read"),
        ("gemini/tool-not-allowed.jsonl", "run_shell_command"),
    ] {
        let denied = |shown: &Activity| matches!(shown, Activity::Denied { tool, .. } if tool == name);
        assert!(Replay::capture(file).activities.iter().any(denied), "{file}");
    }
    assert!(Replay::capture("opencode/subagent.jsonl").reader.left_out_subagents());
}

#[test]
fn a_bad_flag_is_fatal_although_the_help_follows_it() {
    let help = "  --option  what it does\n".repeat(100);
    for (agent, stderr) in
        [("gemini", "Unknown argument: nope\n"), ("opencode", "opencode run [message..]\n")]
    {
        assert_eq!(Replay::text(agent, "").outcome(1, &format!("{stderr}{help}")), Err(Fatal), "{agent}");
    }
}

#[test]
fn tokens_that_opencode_calls_free_are_metered() {
    let step = json!({"type": "step_finish", "part": {"reason": "stop", "cost": 0, "tokens": {"output": 40_000, "reasoning": 10_000}}});
    let Attempt { reported_cost, charges, .. } = Replay::events("opencode", &[step]).finish(0, "");
    assert_eq!((reported_cost, charges[0].amount.dollars()), (None, 1.0));
}
