//! The rows of a Codex transcript that give a request's usage.

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use memchr::memmem::Finder;
use serde::Deserialize;

use crate::agents::conversation::meter::{Meter, Reply, UNKNOWN_MODEL};
use crate::agents::conversation::usage::WireUsage;
use crate::agents::transcript::position::FilePosition;
use crate::cost::price::Usage;

/// A row names its type within this many bytes, so a long row of another kind is not searched through.
const HEAD: usize = 256;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct CodexUsage {
    /// The input includes the cached tokens.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl From<CodexUsage> for Usage {
    fn from(turn: CodexUsage) -> Usage {
        let cache_read = turn.cached_input_tokens;
        let cache_write_5m = turn.cache_write_input_tokens;
        let input = turn.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write_5m);
        Usage { input, output: turn.output_tokens, cache_read, cache_write_5m, ..Usage::default() }
    }
}

#[derive(Deserialize)]
struct UsageRow {
    timestamp: Option<DateTime<Utc>>,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    response_id: Option<String>,
    model: Option<String>,
    usage: CodexUsage,
}

pub fn is_request(line: &[u8]) -> bool {
    parse(line).is_some()
}

/// Meters the line if it is news. Returns whether it is Codex's record of a request at all.
pub fn count_request(position: &mut FilePosition, line: &[u8], meter: &mut Meter) -> bool {
    let Some(UsageRow { timestamp, payload }) = parse(line) else { return false };
    if position.admit(timestamp) {
        let reply = Reply {
            id: payload.response_id.as_deref(),
            model: payload.model.as_deref().unwrap_or(UNKNOWN_MODEL),
            usage: &WireUsage::from(Usage::from(payload.usage)),
            at: timestamp,
        };
        meter.count(&reply, &mut position.recent);
    }
    true
}

fn parse(line: &[u8]) -> Option<UsageRow> {
    static KIND: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""token_usage_record""#));
    KIND.find(line.get(..HEAD).unwrap_or(line))?;
    serde_json::from_slice(line).ok()
}
