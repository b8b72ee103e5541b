//! Reads the events of `copilot --output-format json`. They hold no usage: that is in the session's records.

use chrono::{DateTime, Local};
use serde::Deserialize;
use serde_json::Value;

use super::{CLIENT, TOOLS, how_to_allow, words_of_reply};
use crate::agents::attempt::{Activity, Attempt, Failure};
use crate::agents::failure::{self, Cause};
use crate::agents::notes::{AttemptNotes, DeniedTools, ToolOutcome};
use crate::agents::tools::INPUT_CHARS;
use crate::agents::{Reader, reset, shown};
use crate::cost::money::Money;
use crate::text;

const MAX_OPEN_CALLS: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    /// Only a subagent's events have one.
    agent_id: Option<String>,
    /// Each kind of event has keys of its own.
    data: Value,
    session_id: Option<String>,
    exit_code: Option<i32>,
}

struct SessionError {
    class: String,
    status: Option<u64>,
    message: String,
}

/// Follows one process's events, and keeps what its `Attempt` will need.
#[derive(Default)]
pub struct EventReader {
    notes: AttemptNotes,
    /// The ids and tools of the calls under way, since a refusal does not name its tool.
    open_calls: Vec<(String, String)>,
    denied: DeniedTools,
    /// The latest error since the last reply.
    error: Option<SessionError>,
    was_aborted: bool,
    has_result: bool,
    succeeded: bool,
    session: Option<String>,
}

impl EventReader {
    fn message(&mut self, data: &Value, is_main: bool) -> Option<Activity> {
        let tool_requests = data["toolRequests"].as_array().map_or(&[][..], Vec::as_slice);
        let content = &words_of_reply(words(&data["content"]), tool_requests);
        if is_main {
            self.error = None;
            self.notes.begin_reply();
            self.notes.say(content);
        }
        if content.trim().is_empty() { None } else { Some(Activity::Text { text: shown(content) }) }
    }

    fn call(&mut self, data: &Value, is_main: bool) -> Activity {
        let (id, name) = (words(&data["toolCallId"]), words(&data["toolName"]));
        self.open_calls.push((text::one_line(id, INPUT_CHARS), text::one_line(name, INPUT_CHARS)));
        self.open_calls.drain(..self.open_calls.len().saturating_sub(MAX_OPEN_CALLS));
        if is_main {
            self.notes.call(&TOOLS, id, name, &data["arguments"])
        } else {
            TOOLS.call(id, name, &data["arguments"])
        }
    }

    fn result(&mut self, data: &Value) -> Vec<Activity> {
        let id = words(&data["toolCallId"]);
        let outcome = ToolOutcome {
            exit_code: data["shellExecution"]["exitCode"].as_i64().and_then(|code| code.try_into().ok()),
            failed: data["success"] == false,
            output: data["result"]["content"].as_str().unwrap_or(words(&data["error"]["message"])),
        };
        let mut activities = vec![self.notes.result(id, &outcome)];
        if data["error"]["code"] == "denied" {
            let call = self.open_calls.iter().rfind(|(open, _)| open == id);
            activities.extend(self.denied.report(call.map_or("a tool", |(_, name)| name), how_to_allow));
        }
        activities
    }

    fn session_error(&mut self, data: &Value, is_main: bool) -> Activity {
        let message = shown(words(&data["message"]));
        if is_main {
            let class = text::one_line(words(&data["errorType"]), INPUT_CHARS);
            self.error =
                Some(SessionError { class, status: data["statusCode"].as_u64(), message: message.clone() });
        }
        Activity::Error { text: message }
    }

    fn outcome(&self, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Result<String, Failure> {
        // An interrupted Copilot still reports the exit code 0.
        if self.was_aborted {
            return Err(CLIENT.failure(Cause::Unknown, "it was interrupted", now));
        }
        if let Some(error) = &self.error {
            return Err(CLIENT.failure(
                error.cause(now).given_replies(self.notes.replied),
                &error.message,
                now,
            ));
        }
        if self.succeeded {
            return Ok(self.notes.reply().to_owned());
        }
        Err(CLIENT.ended_early(exit_code, &self.notes.printed(stderr), self.notes.replied, now))
    }
}

impl Reader for EventReader {
    fn line(&mut self, line: &str) -> Vec<Activity> {
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            return self.notes.stray.push_stray(line);
        };
        let (data, is_main) = (&event.data, event.agent_id.is_none());
        match event.kind.as_str() {
            "assistant.message" => return Vec::from_iter(self.message(data, is_main)),
            "tool.execution_start" => return vec![self.call(data, is_main)],
            "tool.execution_complete" => return self.result(data),
            "session.error" => return vec![self.session_error(data, is_main)],
            "session.warning" => return vec![Activity::Warning { text: shown(words(&data["message"])) }],
            "assistant.turn_retry" => {
                let reason = text::one_line(words(&data["reason"]), INPUT_CHARS);
                return vec![Activity::Warning { text: format!("the request failed ({reason}); retrying") }];
            }
            "abort" if is_main => self.was_aborted = true,
            "result" => {
                self.has_result = true;
                self.succeeded = event.exit_code == Some(0);
                self.session = event.session_id;
            }
            _ => {}
        }
        Vec::new()
    }

    fn has_result(&self) -> bool {
        self.has_result
    }

    fn spent(&self) -> Money {
        Money::ZERO
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    fn finish(self: Box<Self>, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Attempt {
        let outcome = self.outcome(exit_code, stderr, now);
        self.notes.into_attempt(outcome)
    }
}

impl SessionError {
    fn cause(&self, now: DateTime<Local>) -> Cause {
        match self.class.as_str() {
            "authentication" | "authorization" => Cause::Login,
            "quota" => Cause::Credit,
            "context_limit" => Cause::PromptTooLong,
            "rate_limit" if reset::named_in(&self.message, now).is_some() => Cause::UsageLimit,
            _ => failure::cause_of_response(self.status, &self.message),
        }
    }
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
