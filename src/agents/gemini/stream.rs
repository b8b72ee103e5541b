//! Reads the events of `gemini --output-format stream-json`.

use std::collections::BTreeMap;

use chrono::{DateTime, Local};
use serde::Deserialize;
use serde_json::Value;

use super::{CLIENT, TOOLS, how_to_allow};
use crate::agents::attempt::{Activity, Attempt, Failure, Tokens};
use crate::agents::failure::{self, Cause};
use crate::agents::notes::{AttemptNotes, DeniedTools, ToolOutcome};
use crate::agents::{Reader, shown};
use crate::cost::money::Money;
use crate::cost::price::{self, Charge, Overrides, Usage};

const TURN_LIMIT: &str = "FatalTurnLimitedError";
/// How the notice begins when a hook does not let the agent stop.
const SENT_BACK: &str = "Agent execution blocked";
const NO_LOGIN: i32 = 41;
/// The exit codes for bad input, a sandbox that fails, bad settings and a folder that is not trusted.
const BAD_SETUP: [i32; 4] = [42, 44, 52, 55];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    session_id: Option<String>,
    role: String,
    content: String,
    tool_id: String,
    tool_name: String,
    parameters: Value,
    status: String,
    output: Value,
    severity: String,
    message: String,
    error: Option<EventError>,
    stats: Option<Stats>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventError {
    #[serde(rename = "type")]
    kind: String,
    message: String,
}

/// The usage of the whole process, or of one model.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    /// Only the total includes thoughts, which are billed as output.
    total_tokens: u64,
    input_tokens: u64,
    output_tokens: u64,
    cached: u64,
    models: BTreeMap<String, Stats>,
}

enum Ending {
    Answered,
    /// The client ended the turn before the agent did.
    CutOff,
    Failed(String),
}

/// Follows one process's events, and keeps what its `Attempt` will need.
#[derive(Default)]
pub struct EventReader {
    prices: Overrides,
    notes: AttemptNotes,
    /// A reply comes in pieces, and is shown once it is whole.
    is_speaking: bool,
    /// The tool of the latest call, since a refusal does not name it.
    last_tool: String,
    denied: DeniedTools,
    was_looping: bool,
    last_error: Option<String>,
    ending: Option<Ending>,
    session: Option<String>,
    charges: Vec<Charge>,
    tokens: Option<Tokens>,
}

impl EventReader {
    pub fn new(prices: &Overrides) -> Self {
        EventReader { prices: prices.clone(), ..EventReader::default() }
    }

    fn event(&mut self, event: Event) -> Vec<Activity> {
        match event.kind.as_str() {
            "init" => {
                self.session = event.session_id;
                Vec::new()
            }
            "tool_use" => {
                self.last_tool = shown(&event.tool_name);
                vec![self.notes.call(&TOOLS, &event.tool_id, &event.tool_name, &event.parameters)]
            }
            "tool_result" => self.tool_result(&event),
            "error" => vec![self.notice(&event)],
            "result" => Vec::from_iter(self.result(event)),
            _ => Vec::new(),
        }
    }

    /// A shell command that fails has the status `success` and no exit code.
    fn tool_result(&mut self, event: &Event) -> Vec<Activity> {
        let output = event.output.as_str().unwrap_or_default();
        let outcome = ToolOutcome { exit_code: None, failed: event.status == "error", output };
        let mut activities = vec![self.notes.result(&event.tool_id, &outcome)];
        // A tool that would need approval is not offered at all.
        let is_denied = match event.error.as_ref().map(|error| error.kind.as_str()) {
            Some("tool_not_registered") => {
                [TOOLS.shell, TOOLS.write].concat().contains(&self.last_tool.as_str())
            }
            kind => kind == Some("policy_violation"),
        };
        if is_denied {
            activities.extend(self.denied.report(&self.last_tool, how_to_allow));
        }
        activities
    }

    /// An error event ends nothing. A hook that sends the agent back is one too.
    fn notice(&mut self, event: &Event) -> Activity {
        let text = shown(&event.message);
        self.was_looping |= text.starts_with("Loop detected");
        if event.severity == "warning" {
            return Activity::Warning { text };
        }
        self.last_error = Some(text.clone());
        Activity::Error { text }
    }

    fn result(&mut self, event: Event) -> Option<Activity> {
        self.count(&event.stats.unwrap_or_default());
        let (ending, activity) = match event.error {
            None if event.status == "success" && self.was_looping => (Ending::CutOff, None),
            None if event.status == "success" => (Ending::Answered, None),
            Some(error) if error.kind == TURN_LIMIT => (
                Ending::CutOff,
                Some(Activity::Warning { text: "the client's turn limit cut the agent off".into() }),
            ),
            Some(error) => {
                let text = shown(&error.message);
                (Ending::Failed(text.clone()), Some(Activity::Error { text }))
            }
            None => (
                Ending::Failed(self.last_error.take().unwrap_or("it failed and gave no reason".into())),
                None,
            ),
        };
        self.ending = Some(ending);
        activity
    }

    fn count(&mut self, stats: &Stats) {
        let mut used: Vec<_> =
            stats.models.iter().map(|(model, stats)| (model.as_str(), stats.usage())).collect();
        used.retain(|(_, usage)| !usage.is_empty());
        if used.is_empty() && !stats.usage().is_empty() {
            used.push((CLIENT.name, stats.usage()));
        }
        for (model, usage) in used {
            self.tokens.get_or_insert_default().add(&usage);
            price::charge_or(model, CLIENT.name, &usage, &self.prices).add_to(&mut self.charges);
        }
    }

    fn outcome(&self, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Result<String, Failure> {
        let printed = self.notes.printed(stderr);
        let words = match &self.ending {
            Some(Ending::Answered) => return Ok(self.notes.reply().to_owned()),
            Some(Ending::CutOff) => return Ok(String::new()),
            Some(Ending::Failed(message)) => message.clone(),
            None => failure::how_it_ended(exit_code, &failure::last_words(&printed)),
        };
        let cause = match exit_code {
            Some(NO_LOGIN) => Cause::Login,
            Some(code) if BAD_SETUP.contains(&code) => Cause::Flags,
            _ if self.ending.is_none() => {
                return Err(CLIENT.ended_early(exit_code, &printed, self.notes.replied, now));
            }
            _ => failure::cause_of_response(exit_code.and_then(http_status), &words),
        };
        Err(CLIENT.failure(cause.given_replies(self.notes.replied), &words, now))
    }
}

impl Reader for EventReader {
    fn line(&mut self, line: &str) -> Vec<Activity> {
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            return self.notes.stray.push_stray(line);
        };
        let is_speaking = event.kind == "message" && event.role == "assistant";
        let was_speaking = std::mem::replace(&mut self.is_speaking, is_speaking);
        if is_speaking {
            if !was_speaking {
                self.notes.begin_reply();
            }
            self.notes.say(&event.content);
            return Vec::new();
        }
        let mut activities = Vec::new();
        if was_speaking {
            activities.push(Activity::Text { text: shown(self.notes.reply()) });
        }
        if event.kind == "error" && !self.notes.reply_led_to_a_call() && event.message.starts_with(SENT_BACK)
        {
            self.notes.begin_reply();
        }
        activities.extend(self.event(event));
        activities
    }

    fn has_result(&self) -> bool {
        self.ending.is_some()
    }

    fn spent(&self) -> Money {
        self.charges.iter().map(|charge| charge.amount).sum()
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    fn finish(self: Box<Self>, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Attempt {
        let outcome = self.outcome(exit_code, stderr, now);
        Attempt { charges: self.charges, tokens: self.tokens, ..self.notes.into_attempt(outcome) }
    }
}

impl Stats {
    fn usage(&self) -> Usage {
        let output = self.output_tokens.max(self.total_tokens.saturating_sub(self.input_tokens));
        Usage::of_prompt(self.input_tokens, self.cached, 0, output)
    }
}

/// After a request fails, Gemini exits with the HTTP status, of which an exit code keeps only the last byte.
fn http_status(exit_code: i32) -> Option<u64> {
    u64::try_from(exit_code)
        .ok()
        .filter(|code| *code < 256)
        .map(|code| code + 256)
        .filter(|status| *status >= 400)
}
