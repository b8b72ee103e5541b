//! What a client sends a hook.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::EventName;
use crate::agents::attempt::{Activity, BackgroundTask};
use crate::agents::host::Host;
use crate::text;

/// One event, in the same terms whichever client sent it. A field of an unexpected type counts as absent.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Input {
    #[serde(rename = "hook_event_name", deserialize_with = "lenient")]
    pub event: EventName,
    #[serde(deserialize_with = "lenient")]
    pub session_id: String,
    #[serde(deserialize_with = "lenient")]
    pub cwd: Option<PathBuf>,
    #[serde(deserialize_with = "lenient")]
    pub transcript_path: Option<PathBuf>,
    #[serde(deserialize_with = "lenient")]
    pub prompt_id: Option<String>,
    /// The subagent that the event comes from, if any.
    #[serde(deserialize_with = "lenient")]
    pub agent_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub prompt: String,
    /// Why a session starts.
    #[serde(deserialize_with = "lenient")]
    pub source: String,
    #[serde(deserialize_with = "lenient")]
    pub last_assistant_message: Option<String>,
    #[serde(deserialize_with = "lenient")]
    background_tasks: Vec<Background>,
    pub(in crate::agents) tool_calls: Option<Vec<ToolCall>>,
    #[serde(skip)]
    pub client: Host,
    /// The transcript of the Codex subagent that the event comes from, in place of `transcript_path`.
    #[serde(skip)]
    pub thread: Option<PathBuf>,
    /// Codex's name for `prompt_id`.
    #[serde(deserialize_with = "lenient")]
    pub(in crate::agents) turn_id: Option<String>,
    /// The one call of a `PreToolUse`.
    #[serde(deserialize_with = "lenient")]
    pub(in crate::agents) tool_name: String,
    pub(in crate::agents) tool_input: Value,
    #[serde(deserialize_with = "lenient")]
    pub(in crate::agents) tool_use_id: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Background {
    id: Value,
    #[serde(rename = "type")]
    kind: Option<String>,
    status: Option<String>,
    description: Option<String>,
    command: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::agents) struct ToolCall {
    #[serde(deserialize_with = "lenient")]
    pub(in crate::agents) tool_name: String,
    pub(in crate::agents) tool_input: Value,
    #[serde(deserialize_with = "lenient")]
    pub(in crate::agents) tool_use_id: String,
}

impl Input {
    pub fn parse(bytes: &[u8]) -> Result<Input> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        ensure!(!text.is_empty(), "the hook got nothing on stdin; it expects the client's hook JSON");
        ensure!(
            text.starts_with('{'),
            "the hook's stdin is not a JSON object; it expects the client's hook JSON"
        );
        let mut input: Input = serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
            .context("the hook's stdin is not valid hook JSON")?;
        ensure!(
            !input.session_id.is_empty(),
            "the hook's input has no session_id; it expects the client's hook JSON"
        );
        input.agent_id.take_if(|id| id.is_empty());
        for client in Host::ALL {
            if let Some(translation) = &client.row().translation
                && (translation.recognises)(&input)
            {
                input.client = client;
                (translation.read_input)(&mut input);
                break;
            }
        }
        Ok(input)
    }

    pub fn running_tasks(&self) -> Vec<BackgroundTask> {
        self.background_tasks.iter().filter(|task| task.is_running()).map(Background::to_task).collect()
    }

    pub fn tool_activity(&self) -> impl Iterator<Item = Activity> {
        self.tool_calls.iter().flatten().map(|call| {
            let (kind, input) = self.client.row().tools.describe(&call.tool_name, &call.tool_input);
            Activity::ToolCall {
                id: call.tool_use_id.clone(),
                name: text::one_line(&call.tool_name, 80),
                kind,
                input,
            }
        })
    }

    pub fn last_tool_use_id(&self) -> Option<&str> {
        Some(&self.tool_calls.as_ref()?.last()?.tool_use_id)
    }
}

impl Background {
    fn is_running(&self) -> bool {
        matches!(self.status.as_deref(), None | Some("running" | "pending"))
    }

    fn to_task(&self) -> BackgroundTask {
        let description = self.description.as_ref().or(self.command.as_ref()).or(self.kind.as_ref());
        BackgroundTask {
            id: self.id.as_str().map_or_else(|| self.id.to_string(), str::to_owned),
            is_shell: self.kind.as_deref() == Some("shell"),
            description: description.cloned().unwrap_or_default(),
        }
    }
}

fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// A JavaScript client that cuts a string inside an emoji writes half of a surrogate pair.
fn without_lone_surrogates(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        mended.push_str(before);
        let (length, is_lone) = match (escaped_unit(escape), escape.get(6..).and_then(escaped_unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, false),
            (Some(0xd800..=0xdfff), _) => (6, true),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        mended.push_str(if is_lone { "\\ufffd" } else { &escape[..length] });
        rest = &escape[length..];
    }
    mended + rest
}

/// The UTF-16 code unit of the `\uXXXX` that the text starts with.
fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_fields_and_half_an_emoji_are_survived() {
        let json = r#"{"session_id":"a","cwd":7,"background_tasks":null,"new":{},
            "last_assistant_message":"\ud83d\ude00 \\ud83d \ud83d"}"#;
        let input = Input::parse(json.as_bytes()).unwrap();
        assert_eq!((input.event, input.cwd), (EventName::Stop, None));
        assert_eq!(input.last_assistant_message.unwrap(), "😀 \\ud83d \u{fffd}");
    }
}
