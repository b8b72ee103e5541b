//! What a client sends a hook, and what the hook may answer.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::policy::agent::{Activity, describe_tool};
use crate::policy::text;
use crate::policy::turn::BackgroundTask;

/// A field of an unexpected type counts as absent.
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
    /// Set inside a subagent.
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
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum EventName {
    #[default]
    Stop,
    StopFailure,
    UserPromptSubmit,
    PostToolBatch,
    SessionStart,
    SessionEnd,
    #[serde(other)]
    Other,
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
struct ToolCall {
    #[serde(deserialize_with = "lenient")]
    tool_name: String,
    tool_input: Value,
    #[serde(deserialize_with = "lenient")]
    tool_use_id: String,
}

/// What a prompt asks of ralph.
#[derive(Debug, PartialEq)]
pub enum Prompt<'a> {
    Start(&'a str),
    Status,
    Cancel,
    Resume,
    Help,
    /// Background work woke the session. This is not the user.
    Notification,
    Plain(&'a str),
}

/// The default lets the agent go on or stop as it likes, and prints nothing.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub action: Option<Action>,
    /// For the user, a line each.
    pub message: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// Send the agent back to work with this reason.
    Block(String),
    /// Add this to the agent's context.
    Inform(EventName, String),
    /// Make no further model request, and show the user this.
    Halt(String),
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
        Ok(input)
    }

    pub fn running_tasks(&self) -> Vec<BackgroundTask> {
        let running = self
            .background_tasks
            .iter()
            .filter(|task| matches!(task.status.as_deref(), None | Some("running" | "pending")));
        let describe = |task: &Background| BackgroundTask {
            id: task.id.as_str().map_or_else(|| task.id.to_string(), str::to_owned),
            is_shell: task.kind.as_deref() == Some("shell"),
            description: [&task.description, &task.command, &task.kind]
                .into_iter()
                .flatten()
                .next()
                .cloned()
                .unwrap_or_default(),
        };
        running.map(describe).collect()
    }

    pub fn tool_activity(&self) -> impl Iterator<Item = Activity> {
        self.tool_calls.iter().flatten().map(|call| {
            let (kind, input) = describe_tool(&call.tool_name, &call.tool_input);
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

impl<'a> Prompt<'a> {
    pub fn parse(prompt: &'a str) -> Prompt<'a> {
        let prompt = prompt.trim();
        if prompt.starts_with("<task-notification>") {
            return Prompt::Notification;
        }
        let (command, arguments) = prompt.split_once(char::is_whitespace).unwrap_or((prompt, ""));
        if command != "/ralph" {
            return Prompt::Plain(prompt);
        }
        let arguments = arguments.trim_start();
        let is = |words: &[&str]| words.iter().any(|word| arguments.eq_ignore_ascii_case(word));
        match () {
            () if is(&["", "help", "--help"]) => Prompt::Help,
            () if is(&["status"]) => Prompt::Status,
            () if is(&["cancel", "stop"]) => Prompt::Cancel,
            () if is(&["resume"]) => Prompt::Resume,
            () => Prompt::Start(arguments),
        }
    }
}

impl Answer {
    pub fn say(message: Vec<String>) -> Answer {
        Answer { action: None, message }
    }

    /// One JSON object, or nothing. It has no null and no unknown key: either makes a client drop it.
    pub fn render(&self) -> Option<String> {
        let mut fields = match &self.action {
            None => Map::new(),
            Some(action) => action.to_json().as_object().cloned().unwrap_or_default(),
        };
        if !self.message.is_empty() {
            fields.insert("systemMessage".into(), shown(&self.message.join("\n")).into());
        }
        (!fields.is_empty()).then(|| Value::Object(fields).to_string())
    }
}

impl Action {
    fn to_json(&self) -> Value {
        match self {
            Action::Block(reason) => json!({"decision": "block", "reason": text::plain(reason)}),
            Action::Halt(reason) => json!({"continue": false, "stopReason": shown(reason)}),
            Action::Inform(event, context) => {
                json!({"hookSpecificOutput": {"hookEventName": format!("{event:?}"), "additionalContext": text::plain(context)}})
            }
        }
    }
}

fn shown(message: &str) -> String {
    text::head(&text::plain(message), 4_500)
}

fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// A JavaScript client that cuts a string inside an emoji writes half of a surrogate pair.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        mended.push_str(before);
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, false),
            (Some(0xd800..=0xdfff), _) => (6, true),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        mended.push_str(if is_lone { "\\ufffd" } else { &escape[..length] });
        rest = &escape[length..];
    }
    mended + rest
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

    #[test]
    fn only_the_bare_words_are_commands() {
        let prompts = [
            "/ralph",
            " /ralph Status\n",
            "/ralph status page\nis broken",
            "/ralphs x",
            "<task-notification>\n",
        ];
        let expected = [
            Prompt::Help,
            Prompt::Status,
            Prompt::Start("status page\nis broken"),
            Prompt::Plain("/ralphs x"),
            Prompt::Notification,
        ];
        assert_eq!(prompts.map(Prompt::parse), expected);
    }
}
