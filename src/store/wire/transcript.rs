//! How far a run has read its session's transcripts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize, Serializer, ser};

use super::common::TaskV1;
use super::{Wire, wire_enum, wire_struct};
use crate::agents::transcript::{Cursor, FilePosition, OpenCall, Paid, Recent, Work};
use crate::cost::money::Money;

wire_struct!(CursorV1 for Cursor {
    since: Option<DateTime<Utc>>,
    prompted: Option<DateTime<Utc>>,
    main: FilePositionV1,
    subagents: BTreeMap<String, FilePositionV1>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    threads: BTreeMap<PathBuf, FilePositionV1>,
    compacting_model: Option<String>,
    work: WorkV1,
});

wire_struct!(FilePositionV1 for FilePosition {
    offset: u64,
    skip_before: Option<DateTime<Utc>>,
    newest: Option<DateTime<Utc>>,
    recent: RecentV1,
});

wire_struct!(WorkV1 for Work {
    todos: Vec<TaskV1>,
    numbered: Vec<(String, TaskV1)>,
    open_calls: Vec<(String, OpenCallV1)>,
    failed_command: Option<String>,
});

wire_enum!(OpenCallV1 for OpenCall {
    Shell { command: String },
    Rename { title: String },
    WriteTodos { before: Vec<TaskV1> },
});

/// Each reply's key, with what it was charged and when it was written.
#[derive(Serialize, Deserialize)]
pub(super) struct RecentV1(#[serde(serialize_with = "on_one_line")] Vec<(u64, (Money, Option<i64>))>);

/// Indented, this list would be most of the state, which every call of the hook reads.
fn on_one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::value::to_raw_value(value).map_err(ser::Error::custom)?.serialize(serializer)
}

impl Wire for RecentV1 {
    type Domain = Recent;

    fn store(recent: &Recent) -> Self {
        RecentV1(recent.0.iter().map(|&(key, Paid(amount, at))| (key, (amount, at))).collect())
    }

    fn load(self) -> Recent {
        Recent(self.0.into_iter().map(|(key, (amount, at))| (key, Paid(amount, at))).collect())
    }
}
