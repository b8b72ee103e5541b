//! What a client sends a hook, and what the hook may answer.

use std::mem::take;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use super::attempt::{Activity, BackgroundTask, describe_tool};
use super::host::Client;
use crate::text;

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
    #[serde(skip)]
    pub client: Client,
    /// The transcript of the Codex subagent that the event comes from, in place of `transcript_path`.
    #[serde(skip)]
    pub thread: Option<PathBuf>,
    /// Codex's name for `prompt_id`.
    #[serde(deserialize_with = "lenient")]
    turn_id: Option<String>,
    /// The one call of a `PreToolUse`.
    #[serde(deserialize_with = "lenient")]
    tool_name: String,
    tool_input: Value,
    #[serde(deserialize_with = "lenient")]
    tool_use_id: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum EventName {
    #[default]
    Stop,
    StopFailure,
    UserPromptSubmit,
    PostToolBatch,
    PreToolUse,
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
    /// Do not run the tool, and tell the agent this.
    Deny(String),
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
        if input.is_from_codex() {
            input.translate_from_codex();
        }
        Ok(input)
    }

    /// The events of a whole session have no turn, and there the transcript's name tells.
    fn is_from_codex(&self) -> bool {
        let transcript = self.transcript_path.as_ref().and_then(|path| path.file_name()?.to_str());
        self.prompt_id.is_none()
            && (self.turn_id.is_some() || transcript.is_some_and(|name| name.starts_with("rollout-")))
    }

    fn translate_from_codex(&mut self) {
        self.client = Client::Codex;
        // A subagent is a thread with turns and a transcript of its own.
        self.prompt_id = self.turn_id.take_if(|_| self.agent_id.is_none());
        self.thread = self.transcript_path.take_if(|_| self.agent_id.is_some());
        if self.prompt.split_whitespace().next() == Some("$ralph") {
            self.prompt = self.prompt.replacen('$', "/", 1);
        }
        // Codex has no event for a round of tools. This one serves the same end: a look at the limits inside a turn.
        if self.event == EventName::PreToolUse {
            self.event = EventName::PostToolBatch;
            self.tool_calls = Some(vec![ToolCall {
                tool_name: take(&mut self.tool_name),
                tool_input: take(&mut self.tool_input),
                tool_use_id: take(&mut self.tool_use_id),
            }]);
        }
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
        // The plugin's command may carry the plugin's name.
        if !matches!(command, "/ralph" | "/ralph:ralph") {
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

    /// The answer as the client that sent `input` needs it.
    pub fn fitted_to(self, input: &Input) -> Answer {
        if input.client != Client::Codex {
            return self;
        }
        let action = self.action.map(|action| match (action, input.event) {
            (Action::Halt(why), EventName::PostToolBatch) => {
                Action::Deny(format!("{why} Use no more tools, and end your turn now."))
            }
            (Action::Inform(_, context), EventName::PostToolBatch) => {
                Action::Inform(EventName::PreToolUse, context)
            }
            (Action::Halt(why), _) => Action::Halt(input.client.reword(&why)),
            (action, _) => action,
        });
        let mut message: Vec<_> = self.message.iter().map(|line| input.client.reword(line)).collect();
        // Codex shows both.
        if action == Some(Action::Halt(message.join("\n"))) {
            message.clear();
        }
        Answer { action, message }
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
            Action::Deny(reason) => json!({"hookSpecificOutput": {"hookEventName": "PreToolUse",
                "permissionDecision": "deny", "permissionDecisionReason": text::plain(reason)}}),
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
