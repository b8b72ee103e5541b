use std::fs;
use std::path::Path;

use chrono::{DateTime, Local, TimeDelta, Utc};
use serde_json::json;
use tempfile::TempDir;

use super::launching::{launch, plain_setup};
use crate::agents::Setup;
use crate::agents::attempt::{Attempt, Tokens};
use crate::agents::records::RecordMeter;
use crate::cost::money::Money;
use crate::cost::price::{Overrides, PriceOverride};

const SESSION: &str = "0cb916db-26aa-40f2-86b5-1ba81b225fd2";

fn meter(agent: &str, home: &TempDir, prices: &Overrides, since: DateTime<Utc>) -> RecordMeter {
    let variable =
        |name: &str| ["HOME", "USERPROFILE"].contains(&name).then(|| home.path().display().to_string());
    let launch =
        launch(Some(agent), &["--session-id", SESSION], Setup { variable: &variable, ..plain_setup() });
    RecordMeter::new(launch.records.unwrap(), prices, since)
}

fn write(home: &TempDir, file: &str, content: &str) {
    let file = home.path().join(file);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

fn settled(meter: RecordMeter, streamed: Option<Tokens>) -> Attempt {
    let mut attempt = Attempt { tokens: streamed, ..Attempt::that_ended(Ok(String::new())) };
    meter.settle(&mut attempt);
    attempt
}

/// A thread of `session` that has made one request for a million output tokens.
fn codex_thread(home: &TempDir, name: &str, session: &str, at: DateTime<Utc>) {
    let opening = json!({"type": "session_meta", "payload": {"session_id": session, "id": name}});
    let payload = json!({"response_id": name, "model": "gpt", "usage": {"output_tokens": 1_000_000}});
    let request = json!({"timestamp": at, "type": "token_usage_record", "payload": payload});
    let day = Local::now().format("%Y/%m/%d");
    write(home, &format!(".codex/sessions/{day}/rollout-{name}.jsonl"), &format!("{opening}\n{request}\n"));
}

#[test]
fn recorded_sessions_cost_what_their_requests_used() {
    for (agent, file) in [
        ("copilot", format!(".copilot/session-state/{SESSION}/events.jsonl")),
        ("gemini", ".gemini/tmp/p/chats/session-2026-12-25T15-15-0cb916db.jsonl".into()),
        ("gemini", format!(".gemini/tmp/p/chats/{SESSION}/subagent.jsonl")),
    ] {
        let home = TempDir::new().unwrap();
        let fixture =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/records/{agent}.jsonl"));
        write(&home, &file, &fs::read_to_string(fixture).unwrap());
        let mut meter = meter(agent, &home, &Overrides::new(), DateTime::UNIX_EPOCH);
        meter.advance(Some(SESSION));
        meter.advance(Some(SESSION));
        assert_eq!(meter.spent(), Some(Money::from_micros(24_100)), "{file}");
        assert_eq!(settled(meter, None).tokens, Some(Tokens { input: 3500, output: 600 }), "{file}");
    }
}

#[test]
fn codexs_subagents_count_and_other_sessions_and_earlier_requests_do_not() {
    let (home, now) = (TempDir::new().unwrap(), Utc::now());
    let dollar = Money::from_dollars(1.0);
    let price = PriceOverride { input: dollar, output: dollar, ..PriceOverride::default() };
    let mut meter = meter("codex", &home, &Overrides::from([("codex".into(), price)]), now);
    meter.advance(Some(SESSION));
    assert_eq!(meter.spent(), None);

    codex_thread(&home, "main", SESSION, now);
    codex_thread(&home, "subagent", SESSION, now);
    codex_thread(&home, "earlier", SESSION, now - TimeDelta::seconds(1));
    codex_thread(&home, "stranger", "another-session", now);
    meter.advance(Some(SESSION));
    let spend = settled(meter, Some(Tokens { input: 0, output: 1_000_000 })).spend();
    assert_eq!((spend.total().dollars(), spend.unpriced_models.len()), (2.0, 0));
}

#[test]
fn a_stream_that_counted_more_than_the_records_stands() {
    let (home, now) = (TempDir::new().unwrap(), Utc::now());
    codex_thread(&home, "main", SESSION, now);
    let mut meter = meter("codex", &home, &Overrides::new(), now);
    meter.advance(Some(SESSION));
    let streamed = Some(Tokens { input: 5, output: 1_000_000 });
    assert_eq!(settled(meter, streamed).tokens, streamed);
}

#[test]
#[cfg(unix)]
fn records_are_looked_for_where_the_command_puts_them() {
    let variable = |name: &str| (name == "HOME").then(|| "/home".to_owned());
    for (command, folder) in [
        ("codex", "/home/.codex"),
        ("CODEX_HOME=~/work codex", "/home/work"),
        ("env CODEX_HOME=/x codex", "/x"),
    ] {
        let launch =
            launch(None, &[], Setup { command: Some(command), variable: &variable, ..plain_setup() });
        assert_eq!(launch.records.unwrap().folder, Path::new(folder));
    }
}
