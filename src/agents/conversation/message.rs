//! A message of Anthropic's API, as transcripts and streams carry it.
//!
//! Large parts stay as borrowed, unparsed JSON until somebody asks for them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::usage::WireUsage;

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
    content: Option<MessageContent<'a>>,
    pub usage: Option<WireUsage>,
}

impl<'a> Message<'a> {
    pub fn blocks(&self) -> &[ContentBlock<'a>] {
        match &self.content {
            Some(MessageContent::Blocks(blocks)) => blocks,
            _ => &[],
        }
    }

    /// The text blocks that are not blank, trimmed.
    pub fn texts(&self) -> Vec<String> {
        self.content.as_ref().map(MessageContent::texts).unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ContentBlock<'a> {
    #[serde(rename = "type")]
    pub kind: ContentKind,
    /// The id of a tool call, which its result repeats.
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
pub enum ContentKind {
    Text,
    ToolUse,
    ToolResult,
    #[default]
    #[serde(other)]
    Other,
}

impl ContentBlock<'_> {
    pub fn failed(&self) -> bool {
        self.is_error == Some(true)
    }

    /// What a tool returned.
    pub fn output(&self) -> String {
        part::<MessageContent>(self.content).map(|content| content.texts().join("\n")).unwrap_or_default()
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
        MessageContent::deserialize(deserializer).map(|content| match content {
            MessageContent::Text(text) => text,
            blocks => Text(blocks.texts().join("\n").into()),
        })
    }
}

enum MessageContent<'a> {
    Text(Text<'a>),
    Blocks(Vec<ContentBlock<'a>>),
}

impl MessageContent<'_> {
    fn texts(&self) -> Vec<String> {
        match self {
            MessageContent::Text(text) => trimmed(text).into_iter().collect(),
            MessageContent::Blocks(blocks) => blocks
                .iter()
                .filter(|block| block.kind == ContentKind::Text)
                .filter_map(|block| trimmed(&part(block.text)?))
                .collect(),
        }
    }
}

/// `None` for a blank text.
fn trimmed(text: &Text) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

impl<'de: 'a, 'a> Deserialize<'de> for MessageContent<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Asked for bytes, serde_json takes a string or a list, and lets a lone surrogate through.
        deserializer.deserialize_bytes(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = MessageContent<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list of blocks")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(MessageContent::Text(Text(String::from_utf8_lossy(bytes))))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(MessageContent::Text(Text(String::from_utf8_lossy(bytes).into_owned().into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(MessageContent::Blocks)
    }
}
