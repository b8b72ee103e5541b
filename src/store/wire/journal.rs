//! A line of the journal, which is also what `--json` prints for an event.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::common::{CostSourceV1, DollarsV1, GateResultV1, GateV1, PhaseV1, StatusV1, TaskV1};
use super::review::ReviewV1;
use super::{Wire, wire_enum, wire_struct};
use crate::agents::attempt::{Activity, Tokens, ToolKind};
use crate::engine::event::{Counters, Event, JobState, JobSummary, Level, Record, SourceAction};
use crate::engine::run::RunId;
use crate::git::CommitId;

#[derive(Serialize, Deserialize)]
struct RecordV1 {
    time: DateTime<Utc>,
    #[serde(flatten)]
    event: EventV1,
    /// The event `started` has this key as its own.
    #[serde(flatten)]
    source: SourceV1,
}

#[derive(Serialize, Deserialize)]
struct SourceV1 {
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<RunId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<String>,
}

wire_enum!(#[serde(tag = "event")] EventV1 for Event {
    Started {
        run: RunId,
        project: String,
        phase: Option<PhaseV1>,
        resumed: bool,
        announcement: Vec<String>,
        #[serde(rename = "standing")]
        counters: CountersV1,
        tasks: Vec<TaskV1>
    },
    Turn { iteration: u32 },
    Agent { activity: ActivityV1 },
    Spent { cost: DollarsV1 },
    Steered { text: String },
    Checking { gate: GateV1, command: String },
    Review { review: ReviewV1 },
    Iteration {
        claimed: bool,
        cost: DollarsV1,
        tokens: Option<TokensV1>,
        seconds: f64,
        gates: Vec<GateResultV1>,
        #[serde(rename = "standing")]
        counters: CountersV1,
        tasks: Vec<TaskV1>
    },
    Waiting { why: String, until: Option<DateTime<Utc>> },
    Source { action: SourceActionV1, ok: bool, text: String },
    Job {
        summary: JobSummaryV1,
        #[serde(rename = "standing")]
        counters: CountersV1,
        tasks: Vec<TaskV1>
    },
    AutoContinue { next: String },
    Notice { level: LevelV1, text: String },
    Ended {
        reason: String,
        summary: Vec<String>,
        #[serde(default)]
        gates: Vec<GateResultV1>,
        #[serde(rename = "standing")]
        counters: CountersV1
    },
    #[serde(other)]
    Unknown,
});

wire_enum!(#[serde(tag = "type")] ActivityV1 for Activity {
    Text { text: String },
    ToolCall { id: String, name: String, kind: ToolKindV1, input: String },
    ToolResult { id: String, exit_code: Option<i32>, failed: bool },
    Denied { tool: String, fix: String },
    Warning { text: String },
    Error { text: String },
});

wire_enum!(ToolKindV1 for ToolKind { Read, Write, Shell, Other, });
wire_enum!(JobStateV1 for JobState { Running, Landed, Parked, Stopped, });
wire_enum!(LevelV1 for Level { Info, Warning, Error, });
wire_enum!(SourceActionV1 for SourceAction { Commit, Rollback, Pull, Push, Task, });

wire_struct!(JobSummaryV1 for JobSummary {
    name: String,
    title: String,
    state: JobStateV1,
    detail: String,
    iterations: u32,
    cost: DollarsV1,
});

wire_struct!(required TokensV1 for Tokens {
    input: u64,
    output: u64,
});

wire_struct!(CountersV1 for Counters {
    status: StatusV1,
    iteration: u32,
    max_iterations: Option<u32>,
    completed_tasks: usize,
    total_tasks: usize,
    cumulative_cost: DollarsV1,
    cost_source: CostSourceV1,
    cost_budget: Option<DollarsV1>,
    elapsed_seconds: u64,
    max_seconds: Option<u64>,
    no_progress_count: u32,
    no_progress_limit: Option<u32>,
    error_repeat_count: u32,
    error_repeat_limit: Option<u32>,
    branch: Option<String>,
    last_commit_hash: Option<CommitId>,
});

/// One line of JSON, without its newline.
pub fn encode(record: &Record) -> serde_json::Result<String> {
    let run = record.run.clone().filter(|_| !matches!(record.event, Event::Started { .. }));
    let source = SourceV1 { run, job: record.job.clone() };
    serde_json::to_string(&RecordV1 { time: record.time, event: Wire::store(&record.event), source })
}

/// `None` if the line is damaged.
pub fn decode(line: &[u8]) -> Option<Record> {
    let RecordV1 { time, event, source } = serde_json::from_slice(line).ok()?;
    Some(Record { time, event: event.load(), run: source.run, job: source.job })
}
