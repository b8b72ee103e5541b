//! What a hook may answer.

use serde_json::{Map, Value, json};

use super::{EventName, Input};
use crate::text;

/// The hook's reply to one event. The default lets the agent go on or stop as it likes, and prints nothing.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub action: Option<HookAction>,
    /// The lines to show the user.
    pub message: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum HookAction {
    /// Send the agent back to work with this reason.
    Block(String),
    /// Add this to the agent's context.
    Inform(EventName, String),
    /// Make no further model request, and show the user this.
    Halt(String),
    /// Do not run the tool, and tell the agent this.
    Deny(String),
}

impl Answer {
    pub fn say(message: Vec<String>) -> Answer {
        Answer { action: None, message }
    }

    /// The answer as the client that sent `input` needs it.
    pub fn fitted_to(self, input: &Input) -> Answer {
        match &input.client.row().translation {
            Some(translation) => (translation.fit_answer)(self, input),
            None => self,
        }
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
        if fields.is_empty() { None } else { Some(Value::Object(fields).to_string()) }
    }
}

impl HookAction {
    fn to_json(&self) -> Value {
        match self {
            HookAction::Block(reason) => json!({"decision": "block", "reason": text::plain(reason)}),
            HookAction::Halt(reason) => json!({"continue": false, "stopReason": shown(reason)}),
            HookAction::Deny(reason) => {
                json!({"hookSpecificOutput": {"hookEventName": EventName::PreToolUse.name(),
                "permissionDecision": "deny", "permissionDecisionReason": text::plain(reason)}})
            }
            HookAction::Inform(event, context) => {
                json!({"hookSpecificOutput": {"hookEventName": event.name(), "additionalContext": text::plain(context)}})
            }
        }
    }
}

fn shown(message: &str) -> String {
    text::head(&text::plain(message), 4_500)
}
