//! The rows of a Claude Code transcript. The format is internal to the client, so every field is optional.

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::conversation::message::{ContentKind, Message, part};
use crate::agents::conversation::meter::{Reply, UNKNOWN_MODEL};

/// How the client starts the rows that it writes in the user's name.
const NOT_TYPED: &[&str] = &[
    "<task-notification>",
    "<system-reminder>",
    "<local-command-",
    // A built-in command, which runs locally. One that prompts the model starts with `<command-message>`.
    "<command-name>",
    "<bash-",
    "<ide_",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
];

/// Something that the user typed.
#[derive(Clone, Debug, PartialEq)]
pub struct TypedPrompt {
    pub text: String,
    pub at: Option<DateTime<Utc>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TranscriptRow<'a> {
    #[serde(rename = "type")]
    kind: Option<Speaker>,
    #[serde(borrow)]
    pub message: Message<'a>,
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
    #[serde(borrow)]
    timestamp: Option<&'a RawValue>,
    request_id: Option<String>,
    requested_model: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Speaker {
    User,
    Assistant,
}

impl<'a> TranscriptRow<'a> {
    /// `None` for a bad line, and for any row that is not part of the conversation.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        static MESSAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""message""#));
        MESSAGE.find(line)?;
        // Checking the whole line once is quicker than letting the parser check each key.
        let line = str::from_utf8(line).ok()?.trim_start_matches('\u{feff}');
        serde_json::from_str(line).ok().filter(|row: &TranscriptRow| row.kind.is_some())
    }

    pub fn at(&self) -> Option<DateTime<Utc>> {
        DateTime::parse_from_rfc3339(part(self.timestamp)?).ok().map(|at| at.to_utc())
    }

    pub fn is_reply(&self) -> bool {
        self.kind == Some(Speaker::Assistant)
    }

    /// Older clients keep subagents' rows in the main file.
    pub fn is_by_subagent(&self) -> bool {
        self.is_sidechain == Some(true)
    }

    /// The id that all the rows of one reply share.
    pub fn reply_id(&self) -> Option<&str> {
        self.message.id.as_deref().or(self.request_id.as_deref()).filter(|id| !id.is_empty())
    }

    pub fn reply(&self) -> Option<Reply<'_>> {
        if !self.is_reply() {
            return None;
        }
        let usage = self.message.usage.as_ref()?;
        // The client prices the model that it asked for, whichever answered.
        let mut models = [&self.requested_model, &self.message.model].into_iter().flatten();
        let model = models.find(|model| !model.is_empty()).map_or(UNKNOWN_MODEL, String::as_str);
        Some(Reply { id: self.reply_id(), model, usage, at: self.at() })
    }

    /// The last text block of a reply, as a Stop hook would be sent it.
    pub fn reply_text(&self) -> Option<String> {
        if !self.is_reply() || self.is_api_error_message == Some(true) {
            return None;
        }
        self.message.texts().pop()
    }

    pub fn calls_tool(&self, id: &str) -> bool {
        self.message.blocks().iter().any(|block| block.kind == ContentKind::ToolUse && block.id == id)
    }

    /// Whether the model is spoken to here, by anyone but a tool.
    pub fn starts_turn(&self) -> bool {
        !self.is_reply() && !self.message.blocks().iter().any(|block| block.kind == ContentKind::ToolResult)
    }

    pub fn prompt(&self) -> Option<TypedPrompt> {
        let made_by_client = [self.is_meta, self.is_compact_summary, self.is_sidechain].contains(&Some(true));
        if made_by_client || !self.starts_turn() {
            return None;
        }
        let mut texts = self.message.texts();
        texts.retain(|text| !NOT_TYPED.iter().any(|start| text.starts_with(start)));
        if texts.is_empty() {
            return None;
        }
        let text = texts.join("\n");
        Some(TypedPrompt { text: slash_command(&text).unwrap_or(text), at: self.at() })
    }
}

/// The command as it was typed, from the tags that the client stores it in.
fn slash_command(text: &str) -> Option<String> {
    let (_, rest) = text.strip_prefix("<command-message>")?.split_once("<command-name>")?;
    let (name, rest) = rest.split_once("</command-name>")?;
    let arguments =
        rest.split_once("<command-args>").and_then(|(_, rest)| rest.rsplit_once("</command-args>"));
    Some(
        arguments
            .map_or(name.to_owned(), |(arguments, _)| format!("{name} {arguments}").trim_end().to_owned()),
    )
}
