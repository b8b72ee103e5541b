//! The requests that compact a conversation. The client keeps them out of the transcript, in a file of their own.

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::agents::conversation::usage::WireUsage;

/// The file lies within a session's folder of subagents.
pub const FILE_NAME: &str = "calls.jsonl.record";

/// Half of a request: one row names the model, and the next gives the usage.
#[derive(Deserialize)]
pub struct Compaction {
    attachment: Attachment,
    pub timestamp: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
struct Attachment {
    source: String,
    sent: Option<Sent>,
    came: Option<Came>,
}

#[derive(Deserialize)]
struct Sent {
    model: String,
}

#[derive(Deserialize)]
struct Came {
    usage: WireUsage,
}

impl Compaction {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok().filter(|row: &Self| row.attachment.source == "compact")
    }

    pub fn model(&self) -> Option<&str> {
        self.attachment.sent.as_ref().map(|sent| sent.model.as_str())
    }

    pub fn usage(&self) -> Option<&WireUsage> {
        self.attachment.came.as_ref().map(|came| &came.usage)
    }
}
