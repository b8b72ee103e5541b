//! The JSON of hooks as Claude Code defines it, which the other hosts follow in the main.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::{Answer, HookAction, HookEvent, Input, WakeUp};
use crate::agents::attempt::{Activity, BackgroundTask};
use crate::agents::host::Host;
use crate::text;

/// An event as some client sent it. A field of an unexpected type counts as absent.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct WireEvent {
    #[serde(deserialize_with = "lenient")]
    pub hook_event_name: Option<String>,
    #[serde(deserialize_with = "lenient", alias = "sessionId")]
    pub session_id: String,
    #[serde(deserialize_with = "lenient")]
    cwd: Option<PathBuf>,
    #[serde(deserialize_with = "lenient", alias = "transcriptPath")]
    pub transcript_path: Option<PathBuf>,
    #[serde(deserialize_with = "lenient")]
    pub prompt_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub turn_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    agent_id: String,
    #[serde(deserialize_with = "lenient")]
    pub parent_agent_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    prompt: String,
    #[serde(deserialize_with = "lenient")]
    pub source: String,
    #[serde(deserialize_with = "lenient")]
    permission_mode: String,
    #[serde(deserialize_with = "lenient")]
    stop_hook_active: bool,
    #[serde(deserialize_with = "lenient")]
    last_assistant_message: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub prompt_response: Option<String>,
    #[serde(deserialize_with = "lenient", alias = "stopReason")]
    pub stop_reason: Option<String>,
    timestamp: Option<Value>,
    #[serde(deserialize_with = "lenient")]
    background_tasks: Vec<Background>,
    #[serde(deserialize_with = "lenient")]
    session_crons: Vec<Cron>,
    tool_calls: Option<Vec<ToolCall>>,
    /// These three are the one call of an event that comes for each tool.
    #[serde(deserialize_with = "lenient")]
    tool_name: String,
    tool_input: Value,
    #[serde(deserialize_with = "lenient")]
    tool_use_id: String,
    #[serde(deserialize_with = "lenient")]
    cursor_version: Option<String>,
    #[serde(deserialize_with = "lenient")]
    conversation_id: Option<String>,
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
struct Cron {
    id: Value,
    #[serde(deserialize_with = "lenient")]
    prompt: String,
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

impl WireEvent {
    pub fn parse(bytes: &[u8]) -> Result<WireEvent> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        ensure!(!text.is_empty(), "the hook got nothing on stdin; it expects the client's hook JSON");
        ensure!(
            text.starts_with('{'),
            "the hook's stdin is not a JSON object; it expects the client's hook JSON"
        );
        serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
            .context("the hook's stdin is not valid hook JSON")
    }

    /// The name of a client that runs Claude Code's hooks, and that ralph has no host for.
    pub fn unknown_sender(&self) -> Option<&'static str> {
        let names_no_session = self.session_id.is_empty() && self.conversation_id.is_some();
        match &self.cursor_version {
            Some(_) => Some("Cursor"),
            None if names_no_session => Some("this client"),
            None => None,
        }
    }

    /// Whatever the sender calls its session by.
    pub fn any_session(&self) -> &str {
        self.conversation_id.as_deref().unwrap_or(&self.session_id)
    }

    /// All that needs no knowledge of the host but its names for events and tools.
    pub fn into_input(self, host: Host) -> Input {
        let WireEvent { tool_name, tool_input, tool_use_id, .. } = self;
        let one_call =
            if tool_name.is_empty() { None } else { Some(ToolCall { tool_name, tool_input, tool_use_id }) };
        let calls = self.tool_calls.into_iter().flatten().chain(one_call);
        let wake_ups =
            self.session_crons.into_iter().map(|cron| WakeUp { id: id_of(&cron.id), prompt: cron.prompt });
        Input {
            host,
            event: self.hook_event_name.map_or(HookEvent::Stop, |name| host.event_named(&name)),
            session_id: self.session_id,
            owner_pid: None,
            cwd: self.cwd,
            transcript: self.transcript_path,
            prompt_id: self.prompt_id,
            agent_id: Some(self.agent_id).filter(|id| !id.is_empty()),
            thread: None,
            prompt: without_leading_context(&self.prompt).to_owned(),
            is_nudge: false,
            follows_compaction: self.source == "compact",
            follows_clear: self.source == "clear",
            may_follow_clear: self.source == "clear",
            follows_block: self.stop_hook_active,
            names_plan_mode: self.permission_mode == "plan",
            sent_at: self.timestamp.and_then(|time| match time.as_i64() {
                Some(milliseconds) => chrono::DateTime::from_timestamp_millis(milliseconds),
                None => serde_json::from_value(time).ok(),
            }),
            last_message: self.last_assistant_message,
            background: self.background_tasks.iter().filter_map(Background::running).collect(),
            wake_ups: wake_ups.collect(),
            tool_calls: calls.map(|call| call.activity(host)).collect(),
        }
    }
}

impl Background {
    fn running(&self) -> Option<BackgroundTask> {
        if !matches!(self.status.as_deref(), None | Some("running" | "pending")) {
            return None;
        }
        let description = self.description.as_ref().or(self.command.as_ref()).or(self.kind.as_ref());
        Some(BackgroundTask {
            id: id_of(&self.id),
            may_never_end: matches!(self.kind.as_deref(), Some("shell" | "monitor" | "teammate")),
            description: description.cloned().unwrap_or_default(),
        })
    }
}

impl ToolCall {
    fn activity(self, host: Host) -> Activity {
        let (kind, input) = host.row().tools.describe(&self.tool_name, &self.tool_input);
        Activity::ToolCall { id: self.tool_use_id, name: text::one_line(&self.tool_name, 80), kind, input }
    }
}

/// One JSON object, which may be empty. It has no null and no unknown key: either makes a client drop it.
pub fn answer(answer: &Answer, event_name: &str) -> Value {
    let mut fields = match &answer.action {
        None => json!({}),
        Some(HookAction::Block(reason)) => json!({"decision": "block", "reason": text::plain(reason)}),
        Some(HookAction::Halt(reason)) => json!({"continue": false, "stopReason": shown(reason)}),
        Some(HookAction::Inform(context)) => {
            json!({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text::plain(context)}})
        }
    };
    if !answer.message.is_empty() {
        fields["systemMessage"] = shown(&answer.message.join("\n")).into();
    }
    fields
}

/// As `answer`, for a host in which no hook can end a turn. The nearest thing is to refuse each tool.
pub fn answer_before_tool(halt_or_other: Answer, event_name: &str) -> Value {
    let Some(HookAction::Halt(why)) = halt_or_other.action else { return answer(&halt_or_other, event_name) };
    let reason = text::plain(&format!("{why} Use no more tools, and end your turn now."));
    let mut fields = answer(&Answer::say(halt_or_other.message), event_name);
    fields["hookSpecificOutput"] = json!({"hookEventName": event_name, "permissionDecision": "deny", "permissionDecisionReason": reason});
    fields
}

pub fn shown(message: &str) -> String {
    text::head(&text::plain(message), 4_500)
}

/// An editor puts what is open or selected before the user's words, and Gemini what other hooks have said.
fn without_leading_context(mut prompt: &str) -> &str {
    while let Some((tag, rest)) = prompt.trim_start().strip_prefix('<').and_then(|rest| rest.split_once('>'))
        && (tag.starts_with("ide_") || tag == "hook_context")
        && let Some((_, after)) = rest.rsplit_once(&format!("</{tag}>"))
    {
        prompt = after;
    }
    prompt
}

fn id_of(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// A JavaScript client that cuts a string inside an emoji writes half of a surrogate pair.
fn without_lone_surrogates(json: &str) -> String {
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        repaired.push_str(before);
        let (length, is_lone) = match (escaped_unit(escape), escape.get(6..).and_then(escaped_unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, false),
            (Some(0xd800..=0xdfff), _) => (6, true),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        repaired.push_str(if is_lone { "\\ufffd" } else { &escape[..length] });
        rest = &escape[length..];
    }
    repaired + rest
}

/// The UTF-16 code unit of the `\uXXXX` that the text starts with.
fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input(json: &str) -> Input {
        WireEvent::parse(json.as_bytes()).unwrap().into_input(Host::Claude)
    }

    #[test]
    fn odd_fields_and_half_an_emoji_are_survived() {
        let input = input(
            r#"{"session_id":"a","cwd":7,"background_tasks":null,"new":{},
            "last_assistant_message":"\ud83d\ude00 \\ud83d \ud83d"}"#,
        );
        assert_eq!((input.event, input.cwd), (HookEvent::Stop, None));
        assert_eq!(input.last_message.unwrap(), "😀 \\ud83d \u{fffd}");
    }

    #[test]
    fn what_a_client_puts_before_the_prompt_is_not_the_users() {
        let prompt = "<ide_opened_file>a</ide_opened_file>\n<ide_selection>b </ide_selection> c</ide_selection>/ralph <b>";
        assert_eq!(input(&json!({"prompt": prompt}).to_string()).prompt, "/ralph <b>");
    }
}
