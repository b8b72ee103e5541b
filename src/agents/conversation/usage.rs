//! The tokens that one request to the model used, and their price.

use serde::Deserialize;

use crate::cost::price::{self, Charge, Overrides, Usage};

/// The API's `usage`, in which any field may be null.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct WireUsage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheWrites>,
    server_tool_use: Option<ServerTools>,
    speed: Option<String>,
    inference_geo: Option<String>,
    iterations: Option<Vec<WireUsage>>,
    /// Only an entry of `iterations` has a type and a model.
    #[serde(rename = "type")]
    kind: Option<String>,
    model: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct CacheWrites {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Clone, Copy, Deserialize)]
struct ServerTools {
    web_search_requests: Option<u64>,
}

/// Only the token counts are carried over.
impl From<Usage> for WireUsage {
    fn from(tokens: Usage) -> Self {
        WireUsage {
            input_tokens: Some(tokens.input),
            output_tokens: Some(tokens.output),
            cache_read_input_tokens: Some(tokens.cache_read),
            cache_creation_input_tokens: Some(tokens.cache_write_5m),
            ..WireUsage::default()
        }
    }
}

impl WireUsage {
    /// Completes the counts that close a streamed reply with those that opened it.
    pub fn or(self, opening: &WireUsage) -> WireUsage {
        WireUsage {
            input_tokens: self.input_tokens.max(opening.input_tokens),
            cache_read_input_tokens: self.cache_read_input_tokens.max(opening.cache_read_input_tokens),
            cache_creation_input_tokens: self
                .cache_creation_input_tokens
                .max(opening.cache_creation_input_tokens),
            cache_creation: self.cache_creation.or(opening.cache_creation),
            speed: self.speed.or_else(|| opening.speed.clone()),
            inference_geo: self.inference_geo.or_else(|| opening.inference_geo.clone()),
            ..self
        }
    }

    pub fn usage(&self) -> Usage {
        let split = self.cache_creation.unwrap_or_default();
        let cache_write_1h = split.ephemeral_1h_input_tokens.unwrap_or(0);
        let other_writes = self.cache_creation_input_tokens.unwrap_or(0).saturating_sub(cache_write_1h);
        Usage {
            input: self.input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            cache_write_5m: other_writes.max(split.ephemeral_5m_input_tokens.unwrap_or(0)),
            cache_write_1h,
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            web_searches: self.server_tool_use.and_then(|tools| tools.web_search_requests).unwrap_or(0),
            fast: self.speed.as_deref() == Some("fast"),
            us_only: self.inference_geo.as_deref() == Some("us"),
        }
    }

    /// The request itself, then each advisor that it consulted. A part that used nothing is `None`.
    pub fn charges(&self, model: &str, overrides: &Overrides) -> impl Iterator<Item = Option<Charge>> {
        let steps = self.iterations.iter().flatten();
        let advice = steps.filter(|step| step.kind.as_deref() == Some("advisor_message"));
        std::iter::once(self).chain(advice).map(move |request| {
            let usage = request.usage();
            if usage.is_empty() {
                return None;
            }
            Some(price::charge(request.model.as_deref().unwrap_or(model), &usage, overrides))
        })
    }
}
