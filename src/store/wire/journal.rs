//! A line of the journal, which is also what `--json` prints for an event.

use chrono::{DateTime, Utc};

use super::common::{CostSourceV1, DollarsV1, GateResultV1, GateV1, PhaseV1, StatusV1, TaskV1};
use super::review::ReviewV1;
use super::{Wire, wire_enum, wire_struct};
use crate::agents::attempt::{Activity, Tokens, ToolKind};
use crate::engine::event::{Counters, Event, Level, Record, SourceAction};
use crate::engine::run::RunId;
use crate::git::CommitId;

wire_struct!(required RecordV1 for Record {
    time: DateTime<Utc>,
    #[serde(flatten)]
    event: EventV1,
});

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
wire_enum!(LevelV1 for Level { Info, Warning, Error, });
wire_enum!(SourceActionV1 for SourceAction { Commit, Rollback, Pull, Push, Task, });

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
    serde_json::to_string(&RecordV1::store(record))
}

/// `None` if the line is damaged.
pub fn decode(line: &[u8]) -> Option<Record> {
    serde_json::from_slice(line).ok().map(RecordV1::load)
}
