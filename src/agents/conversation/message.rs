//! A message of Anthropic's API, as transcripts and streams carry it.
//!
//! Large parts stay as borrowed, unparsed JSON until somebody asks for them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::cost::price::{self, Charge, Overrides, Usage};

/// `None` if the part is missing or has another shape.
pub fn part<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message<'a> {
    pub id: Option<String>,
    pub model: Option<String>,
    #[serde(borrow)]
    content: Option<Content<'a>>,
    pub usage: Option<WireUsage>,
}

impl<'a> Message<'a> {
    pub fn blocks(&self) -> &[Block<'a>] {
        match &self.content {
            Some(Content::Blocks(blocks)) => blocks,
            _ => &[],
        }
    }

    /// The text blocks that are not blank, trimmed.
    pub fn texts(&self) -> Vec<String> {
        self.content.as_ref().map(Content::texts).unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: BlockKind,
    /// Of a tool call, also in its result.
    #[serde(alias = "tool_use_id")]
    pub id: String,
    pub name: String,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    is_error: Option<bool>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockKind {
    Text,
    ToolUse,
    ToolResult,
    #[default]
    #[serde(other)]
    Other,
}

impl Block<'_> {
    pub fn failed(&self) -> bool {
        self.is_error == Some(true)
    }

    /// What a tool returned.
    pub fn output(&self) -> String {
        part::<Content>(self.content).map(|content| content.texts().join("\n")).unwrap_or_default()
    }
}

/// A JSON string, with a replacement character where a cut has left half a surrogate pair.
#[derive(Default)]
pub struct Text<'a>(Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Content::deserialize(deserializer).map(|content| match content {
            Content::Text(text) => text,
            blocks => Text(blocks.texts().join("\n").into()),
        })
    }
}

enum Content<'a> {
    Text(Text<'a>),
    Blocks(Vec<Block<'a>>),
}

impl Content<'_> {
    fn texts(&self) -> Vec<String> {
        let trimmed = |text: &Text| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        match self {
            Content::Text(text) => trimmed(text).into_iter().collect(),
            Content::Blocks(blocks) => blocks
                .iter()
                .filter(|block| block.kind == BlockKind::Text)
                .filter_map(|block| trimmed(&part(block.text)?))
                .collect(),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Asked for bytes, serde_json takes a string or a list, and lets a lone surrogate through.
        deserializer.deserialize_bytes(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list of blocks")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(Text(String::from_utf8_lossy(bytes))))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(Text(String::from_utf8_lossy(bytes).into_owned().into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Content::Blocks)
    }
}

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

/// The token counts alone.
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
            (!usage.is_empty())
                .then(|| price::charge(request.model.as_deref().unwrap_or(model), &usage, overrides))
        })
    }
}
