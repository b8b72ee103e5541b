//! One line of `--output-format stream-json`. A key whose type varies with the event stays unparsed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agents::conversation::message::{Message, Text, part};
use crate::agents::conversation::usage::WireUsage;
use crate::cost::price::Usage;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StreamEvent<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub parent_tool_use_id: Option<String>,
    #[serde(borrow)]
    pub message: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub event: Option<&'a RawValue>,
    #[serde(borrow)]
    pub rate_limit_info: Option<&'a RawValue>,
}

/// The keys of `system` events.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct System {
    pub model: Option<String>,
    pub tool_name: Option<String>,
    pub content: Option<String>,
    pub attempt: u32,
    pub max_retries: u32,
    pub error_status: Option<u32>,
}

/// An event of the API's own stream.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Partial<'a> {
    #[serde(borrow)]
    pub message: Option<Message<'a>>,
    pub usage: Option<WireUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RateLimit {
    pub status: String,
    pub resets_at: Option<i64>,
    /// The plan's limit is reached, and requests go on as paid extra usage.
    pub is_using_overage: bool,
}

/// The keys of a `result` event.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Summary<'a> {
    pub is_error: Option<bool>,
    pub terminal_reason: Option<String>,
    pub api_error: Option<String>,
    pub api_error_status: Option<u64>,
    #[serde(borrow)]
    pub result: Option<Text<'a>>,
    /// The answer that the client has checked against `--json-schema`.
    #[serde(borrow)]
    pub structured_output: Option<&'a RawValue>,
    pub errors: Option<Vec<Value>>,
    /// Each denial is an object from Claude Code, and a string from Amp.
    pub permission_denials: Option<Vec<Value>>,
    /// The total includes earlier processes of a resumed session, as does `session_usage`.
    pub total_cost_usd: Option<f64>,
    #[serde(rename = "modelUsage")]
    pub session_usage: Option<BTreeMap<String, ModelUsage>>,
    pub model_usage_since_last_result: Option<BTreeMap<String, ModelUsage>>,
    pub usage: Option<WireUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_creation_ephemeral1h_input_tokens: u64,
    web_search_requests: u64,
    #[serde(rename = "costUSD")]
    pub cost_usd: f64,
    cost_basis: Option<String>,
}

impl ModelUsage {
    /// The client knew no price for the model.
    pub fn is_guess(&self) -> bool {
        self.cost_basis.as_deref() == Some("unknown")
    }

    pub fn usage(&self) -> Usage {
        let cache_write_1h = self.cache_creation_ephemeral1h_input_tokens;
        Usage {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_write_5m: self.cache_creation_input_tokens.saturating_sub(cache_write_1h),
            cache_write_1h,
            cache_read: self.cache_read_input_tokens,
            web_searches: self.web_search_requests,
            ..Usage::default()
        }
    }
}

impl StreamEvent<'_> {
    /// The words of an error, whether it is a string or an object with a message.
    pub fn error_text(&self) -> Option<String> {
        [self.error, self.message]
            .into_iter()
            .find_map(|raw| words(&part(raw)?, "message").map(str::to_owned))
    }
}

/// The string itself, or the one that an object holds under `key`.
pub fn words<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.get(key).unwrap_or(value).as_str()
}
