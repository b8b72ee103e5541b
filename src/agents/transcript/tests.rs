use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::claude::last_reply::{has_arrived, last_reply};
use super::*;
use crate::cost::money::Money;
use crate::cost::price::{Charge, Overrides};
use crate::plan::tasks::{Task, TaskState};

/// A transcript that grows, and a cursor that is stored and loaded between reads.
struct GrowingTranscript {
    folder: TempDir,
    path: PathBuf,
    cursor: Cursor,
}

impl GrowingTranscript {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        GrowingTranscript { path: folder.path().join("a/session.jsonl"), folder, cursor: Cursor::default() }
    }

    fn add(&self, rows: &[Value]) {
        append(&self.path, lines_of(rows));
    }

    fn add_to_subagent(&self, name: &str, rows: &[Value]) {
        append(&self.path.with_extension("").join("subagents").join(name), lines_of(rows));
    }

    fn charges(&mut self) -> Option<Vec<Charge>> {
        self.cursor.advance(&self.path, &Overrides::new())
    }

    fn cents(&mut self) -> u64 {
        total(&self.charges().unwrap()).micros() / 10_000
    }
}

fn lines_of(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    OpenOptions::new().create(true).append(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

fn total(charges: &[Charge]) -> Money {
    charges.iter().map(|charge| charge.amount).sum()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transcripts").join(name)
}

fn second(number: i64) -> DateTime<Utc> {
    DateTime::from_timestamp(1_800_000_000 + number, 0).unwrap()
}

fn with(mut row: Value, key: &str, value: impl serde::Serialize) -> Value {
    row[key] = json!(value);
    row
}

fn at(number: i64, row: Value) -> Value {
    with(row, "timestamp", second(number))
}

fn reply(id: &str, cents: u64) -> Value {
    let usage = json!({"input_tokens": null, "output_tokens": cents * 500});
    json!({"type": "assistant", "message": {"id": id, "model": "claude-opus-5-6", "usage": usage}})
}

fn says(id: &str, text: &str) -> Value {
    json!({"type": "assistant", "message": {"id": id, "content": [{"type": "text", "text": text}]}})
}

fn user(text: &str) -> Value {
    json!({"type": "user", "message": {"content": text}})
}

fn call(id: &str, name: &str, input: Value) -> Value {
    let block = json!({"type": "tool_use", "id": id, "name": name, "input": input});
    json!({"type": "assistant", "message": {"id": format!("reply-{id}"), "content": [block]}})
}

fn answer(id: &str, failed: bool, output: &str) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": id, "is_error": failed, "content": output});
    json!({"type": "user", "message": {"content": [block]}})
}

fn outcome(result: Value) -> Value {
    with(answer("t", false, ""), "toolUseResult", result)
}

#[test]
fn a_real_session_costs_what_the_client_reported() {
    let path = fixture("session.jsonl");
    let (mut cursor, prompt) = Cursor::at_last_prompt(Some(&path));
    assert_eq!(prompt.unwrap().text, "/ralph mend <sub> it");
    assert_eq!(total(&cursor.advance(&path, &Overrides::new()).unwrap()).dollars(), 1.6614);
    assert_eq!(cursor.tasks(), [Task::new("A2", TaskState::Done), Task::new("B", TaskState::Open)]);
    assert_eq!(cursor.last_failed_command(), Some("$ echo boom; exit 3\nExit code 3\nboom"));
    assert_eq!(last_reply(&path).as_deref(), Some("Second."));
    assert_eq!(cursor.advance(&path, &Overrides::new()), Some(Vec::new()));
}

#[test]
fn a_real_fork_owes_its_own_replies_and_compaction_but_not_the_copied_history() {
    let path = fixture("fork.jsonl");
    let before_the_file =
        Cursor::at_end(Some(&fixture("not-yet.jsonl")), "2026-12-25T06:47:12.930Z".parse().unwrap());
    let (at_a_stop, prompt) = Cursor::at_last_prompt(Some(&path));
    assert_eq!(prompt.unwrap().text, "fork prompt");
    for mut cursor in [before_the_file, at_a_stop] {
        // The client's total went from 1.6614 to 1.6934.
        assert_eq!(total(&cursor.advance(&path, &Overrides::new()).unwrap()).dollars(), 0.032);
    }
}

#[test]
fn nothing_before_the_start_counts() {
    let mut session = GrowingTranscript::new();
    session.add(&[reply("a", 100), call("t", "TodoWrite", json!({"todos": [{"content": "old"}]}))]);
    session.add_to_subagent("agent-old.jsonl", &[reply("b", 100)]);
    session.cursor = Cursor::at_end(Some(&session.path), second(10));
    session.add(&[reply("c", 1)]);
    session.add_to_subagent("agent-old.jsonl", &[reply("d", 2)]);
    session.add_to_subagent("workflows/w/agent-new.jsonl", &[at(9, reply("e", 100)), at(10, reply("f", 4))]);
    assert_eq!((session.cents(), session.cursor.tasks()), (7, Vec::new()));
}

#[test]
fn a_reply_counts_once_and_then_only_its_growth() {
    let mut session = GrowingTranscript::new();
    session.add(&[reply("a", 1), reply("b", 10), reply("a", 1)]);
    assert_eq!(session.cents(), 11);
    session.add(&[reply("b", 10), reply("a", 3), reply("a", 2)]);
    session.add_to_subagent("agent-fork.jsonl", &[reply("b", 10)]);
    assert_eq!(session.cents(), 2);
    session.add(&[reply("a", 3), reply("", 5), reply("", 5)]);
    assert_eq!(session.cents(), 10);
}

#[test]
fn an_id_that_is_reused_after_a_prompt_is_a_new_reply() {
    let mut session = GrowingTranscript::new();
    session.add(&[at(1, reply("a", 1)), at(2, user("Go on."))]);
    assert_eq!(session.cents(), 1);
    session.add(&[at(1, reply("a", 1))]);
    assert_eq!(session.cents(), 0);
    session.add(&[at(3, reply("a", 1)), at(4, reply("a", 1))]);
    assert_eq!(session.cents(), 1);
}

#[test]
fn the_requested_model_and_each_advisor_are_priced() {
    let mut session = GrowingTranscript::new();
    let mut row = with(reply("a", 100), "requestedModel", "claude-sonnet-5-6[1m]");
    row["message"]["usage"]["cache_creation_input_tokens"] = json!(300_000);
    row["message"]["usage"]["cache_creation"] = json!({"ephemeral_1h_input_tokens": 100_000});
    row["message"]["usage"]["iterations"] = json!([
        {"type": "message", "output_tokens": 50_000},
        {"type": "advisor_message", "model": "new-model", "input_tokens": 1000},
    ]);
    session.add(&[row.clone(), row, with(reply("error", 0), "requestedModel", "<synthetic>")]);
    let charges = session.charges().unwrap();
    let charges: Vec<_> =
        charges.iter().map(|c| (c.model.as_str(), c.amount.dollars(), c.known_price)).collect();
    assert_eq!(charges, [("claude-sonnet-5-6", 1.4, true), ("new-model", 0.004, false)]);
}

#[test]
fn a_moved_or_cut_file_is_not_counted_again() {
    let mut session = GrowingTranscript::new();
    let history: Vec<_> = (0..200).map(|number| at(number, reply(&format!("m{number}"), 1))).collect();
    session.add(&history);
    session.add_to_subagent("agent-1.jsonl", &[reply("s", 1)]);
    assert_eq!(session.cents(), 201);

    fs::rename(session.folder.path().join("a"), session.folder.path().join("b")).unwrap();
    assert_eq!(session.charges(), None);
    session.path = session.folder.path().join("b/session.jsonl");
    assert_eq!(session.cents(), 0);

    fs::write(&session.path, lines_of(&history[..50])).unwrap();
    session.add(&[at(300, reply("new", 5))]);
    assert_eq!(session.cents(), 5);
}

#[test]
fn bad_and_huge_lines_are_passed_over() {
    let mut session = GrowingTranscript::new();
    session.add(&[user("Start.")]);
    append(
        &session.path,
        b"\n\xff\xfe\"message\"\n[1]\n{\"type\":\"assistant\",\"message\":7}\n{\"message\":\n",
    );
    session.add(&[answer("t", false, &"x".repeat(20_000_000))]);
    let half_an_emoji = r#""content":[{"type":"text","text":"cut \ud83d"}],"model""#;
    append(&session.path, format!("{}\r\n", reply("a", 3).to_string().replace(r#""model""#, half_an_emoji)));
    assert_eq!(session.cents(), 3);
    assert!(last_reply(&session.path).unwrap().starts_with("cut \u{fffd}"));
    assert_eq!(Cursor::at_last_prompt(Some(&session.path)).1.unwrap().text, "Start.");
}

#[test]
fn a_folder_is_no_transcript() {
    let folder = TempDir::new().unwrap();
    assert_eq!(Cursor::at_last_prompt(Some(folder.path())), (Cursor::default(), None));
    assert_eq!(Cursor::default().advance(folder.path(), &Overrides::new()), None);
}

#[test]
fn only_what_the_user_typed_is_a_prompt() {
    let mut session = GrowingTranscript::new();
    let blocks = json!([{"type": "text", "text": "<ide_opened_file>a</ide_opened_file>"}, {"type": "text", "text": "Fix it."}]);
    session.add(&[user("Earlier."), outcome(json!({"task": {"id": "1", "subject": "A"}})), reply("a", 100)]);
    session.add_to_subagent("agent-1.jsonl", &[at(1, reply("s", 100)), at(6, reply("t", 2))]);
    session.add(&[
        at(5, json!({"type": "user", "message": {"content": blocks}})),
        reply("b", 1),
        answer("t", false, "output"),
        user("Stop hook feedback:\nGo on."),
        user("<task-notification>done</task-notification>"),
        user("[Request interrupted by user]"),
        with(user("Caveat."), "isMeta", true),
        with(user("Summary."), "isCompactSummary", true),
        with(user("A subagent's brief."), "isSidechain", true),
    ]);
    let prompt;
    (session.cursor, prompt) = Cursor::at_last_prompt(Some(&session.path));
    assert_eq!(prompt, Some(TypedPrompt { text: "Fix it.".into(), at: Some(second(5)) }));
    assert_eq!((session.cents(), session.cursor.tasks()), (3, vec![Task::new("A", TaskState::Open)]));
}

#[test]
fn tasks_follow_results() {
    let mut session = GrowingTranscript::new();
    let create = |id: &str| outcome(json!({"task": {"id": id, "subject": id}}));
    let update = |id: &str, success, to: &str| {
        outcome(json!({"success": success, "taskId": id, "statusChange": {"to": to}}))
    };
    session.add(&[create("1"), create("2"), create("3"), with(create("4"), "isSidechain", true)]);
    session.add_to_subagent("agent-1.jsonl", &[create("5")]);
    session.add(&[
        update("1", true, "in_progress"),
        update("2", false, "completed"),
        update("3", true, "deleted"),
    ]);
    session.charges();
    assert_eq!(
        session.cursor.tasks(),
        [Task::new("1", TaskState::InProgress), Task::new("2", TaskState::Open)]
    );
}

#[test]
fn a_todo_list_stands_unless_its_call_fails() {
    let mut session = GrowingTranscript::new();
    let write =
        |id, status: &str| call(id, "TodoWrite", json!({"todos": [{"content": "A", "status": status}]}));
    for (row, state) in [
        (write("1", "pending"), TaskState::Open),
        (write("2", "completed"), TaskState::Done),
        (answer("2", true, "No such tool"), TaskState::Open),
        (outcome(json!({"newTodos": [{"content": "A", "status": "in_progress"}]})), TaskState::InProgress),
    ] {
        session.add(&[row]);
        session.charges();
        assert_eq!(session.cursor.tasks(), [Task::new("A", state)]);
    }
}

#[test]
fn only_the_last_shell_command_of_a_turn_is_its_failure() {
    let mut session = GrowingTranscript::new();
    let shell = |id| call(id, "Bash", json!({"command": "make"}));
    for (rows, failed) in [
        (vec![shell("1")], false),
        (vec![answer("1", true, &"long\n".repeat(9000)), answer("read", false, "")], true),
        (vec![shell("2"), answer("2", false, ""), answer("read", true, "")], false),
        (vec![shell("3"), answer("3", true, "")], true),
    ] {
        session.add(&rows);
        session.charges();
        assert_eq!(session.cursor.last_failed_command().is_some_and(|report| report.len() < 2100), failed);
    }
    session.cursor.begin_turn();
    assert_eq!(session.cursor.last_failed_command(), None);
}

#[test]
fn a_reply_from_before_the_latest_feedback_is_not_this_turns() {
    let session = GrowingTranscript::new();
    session.add(&[says("a", " Done.\n"), with(says("b", "A subagent."), "isSidechain", true)]);
    assert_eq!(last_reply(&session.path).as_deref(), Some("Done."));
    assert!(has_arrived(&session.path, None, Expected::Text("Done.")));

    session.add(&[with(user("Stop hook feedback:\nNo."), "isMeta", true)]);
    assert_eq!(last_reply(&session.path), None);
    assert!(!has_arrived(&session.path, None, Expected::Text("Done.")));
    await_reply(&session.path, None, Expected::Text("Done."));

    session.add(&[says("c", "Done.")]);
    assert!(has_arrived(&session.path, None, Expected::Text("Done.")));
}

#[test]
fn a_tool_call_is_awaited_in_its_own_agents_file() {
    let session = GrowingTranscript::new();
    session.add(&[call("main", "Agent", json!({}))]);
    let arrived = |agent, id| has_arrived(&session.path, agent, Expected::ToolUse(id));
    assert_eq!(
        [arrived(None, "main"), arrived(Some("7"), "main"), arrived(Some("7"), "sub")],
        [true, false, false]
    );
    session.add_to_subagent("w/agent-7.jsonl", &[call("sub", "Bash", json!({})), answer("sub", false, "")]);
    assert_eq!([arrived(None, "sub"), arrived(Some("7"), "sub")], [false, true]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_total_does_not_depend_on_where_reads_fall(
        rows in prop::collection::vec((0..12_usize, 1..9_u64), 1..60),
        chunk in 40..900_usize,
    ) {
        let mut largest = [0; 12];
        rows.iter().for_each(|&(id, cents)| largest[id] = cents.max(largest[id]));
        let rows: Vec<_> = rows.iter().map(|(id, cents)| reply(&id.to_string(), *cents)).collect();
        let mut session = GrowingTranscript::new();
        let mut cents = 0;
        for bytes in lines_of(&rows).as_bytes().chunks(chunk) {
            append(&session.path, bytes);
            cents += session.cents();
        }
        prop_assert_eq!(cents, largest.iter().sum::<u64>());
    }

    #[test]
    fn lines_read_the_same_from_either_end(lengths in prop::collection::vec(prop_oneof![0..3_usize, 65_533..65_538_usize], 1..6)) {
        let session = GrowingTranscript::new();
        let written: Vec<_> = lengths.iter().map(|length| "x".repeat(*length) + "\n").collect();
        append(&session.path, written.concat());
        let mut read = Vec::new();
        lines::find_last(&session.path, |_, line| {
            read.insert(0, String::from_utf8_lossy(line).into_owned());
            None::<()>
        });
        read.retain(|line| !line.is_empty());
        prop_assert!(read == written);
    }
}
