//! The rows of a Codex transcript that give a request's usage.

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use memchr::memmem::Finder;
use serde::Deserialize;

use crate::agents::claude::rows::UNKNOWN_MODEL;
use crate::agents::claude::rows::message::WireUsage;
use crate::agents::claude::rows::meter::Reply;
use crate::cost::price::Usage;

/// A row names its type within this many bytes, so a long row of another kind is not searched through.
const HEAD: usize = 256;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct CodexUsage {
    /// Includes the cached ones.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl From<CodexUsage> for Usage {
    fn from(turn: CodexUsage) -> Usage {
        let (cache_read, cache_write_5m) = (turn.cached_input_tokens, turn.cache_write_input_tokens);
        let input = turn.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write_5m);
        Usage { input, output: turn.output_tokens, cache_read, cache_write_5m, ..Usage::default() }
    }
}

pub struct Request {
    pub at: Option<DateTime<Utc>>,
    id: Option<String>,
    model: Option<String>,
    usage: WireUsage,
}

#[derive(Deserialize)]
struct Row {
    timestamp: Option<DateTime<Utc>>,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    response_id: Option<String>,
    model: Option<String>,
    usage: CodexUsage,
}

impl Request {
    pub fn parse(line: &[u8]) -> Option<Request> {
        static KIND: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""token_usage_record""#));
        KIND.find(line.get(..HEAD).unwrap_or(line))?;
        let Row { timestamp, payload } = serde_json::from_slice(line).ok()?;
        let usage = Usage::from(payload.usage).into();
        Some(Request { at: timestamp, id: payload.response_id, model: payload.model, usage })
    }

    pub fn reply(&self) -> Reply<'_> {
        let model = self.model.as_deref().unwrap_or(UNKNOWN_MODEL);
        Reply { id: self.id.as_deref(), model, usage: &self.usage, at: self.at }
    }
}
