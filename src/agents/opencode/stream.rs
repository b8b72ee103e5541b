//! Reads the events of `opencode run --format json`. There is no closing event, and a step is one request.

use chrono::{DateTime, Local};
use serde::Deserialize;
use serde_json::Value;

use super::{CLIENT, SUBAGENT_TOOL, TOOLS, how_to_allow};
use crate::agents::attempt::{Activity, Attempt, Failure, Tokens};
use crate::agents::failure::{self, Cause};
use crate::agents::notes::{AttemptNotes, DeniedTools, ToolOutcome};
use crate::agents::{Reader, shown};
use crate::cost::money::Money;
use crate::cost::price::{self, Charge, Overrides, Usage};

const MAX_HELD_RESULTS: usize = 256;
/// How a tool's error begins when it needed approval, and when a rule denies it.
const REFUSALS: [&str; 2] = ["The user rejected permission", "The user has specified a rule"];
/// OpenCode answers a bad flag with nothing but its help, which begins so.
const HELP: &str = "opencode run [message..]";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    part: Part,
    /// Each kind of error has keys of its own.
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    text: String,
    tool: String,
    #[serde(rename = "callID")]
    call_id: String,
    state: Value,
    reason: String,
    tokens: StepTokens,
    cost: Option<f64>,
}

/// Each token is in exactly one count.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StepTokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: CacheTokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CacheTokens {
    read: u64,
    write: u64,
}

/// Follows one process's events, and keeps what its `Attempt` will need.
#[derive(Default)]
pub struct EventReader {
    model: String,
    prices: Overrides,
    notes: AttemptNotes,
    /// A step's cost comes after its tools' results. They wait for it, so that the budget is checked with it.
    held_results: Vec<Activity>,
    denied: DeniedTools,
    used_subagents: bool,
    /// Why the latest step ended, unless another has begun.
    step_ending: Option<String>,
    error: Option<(Cause, String)>,
    reported: Option<Money>,
    charges: Vec<Charge>,
    tokens: Option<Tokens>,
}

impl EventReader {
    pub fn new(model: &str, prices: &Overrides) -> Self {
        EventReader { model: model.to_owned(), prices: prices.clone(), ..EventReader::default() }
    }

    fn text(&mut self, text: &str) -> Activity {
        if !self.notes.reply().is_empty() {
            self.notes.say("\n\n");
        }
        self.notes.say(text);
        Activity::Text { text: shown(text) }
    }

    /// A tool appears only once it has finished.
    fn tool(&mut self, part: &Part) -> Activity {
        let state = &part.state;
        let call = self.notes.call(&TOOLS, &part.call_id, &part.tool, &state["input"]);
        let error = state["error"].as_str().unwrap_or_default();
        let outcome = ToolOutcome {
            exit_code: state["metadata"]["exit"].as_i64().and_then(|code| code.try_into().ok()),
            failed: state["status"] == "error" || part.tool == "invalid",
            output: state["output"].as_str().unwrap_or(error),
        };
        self.used_subagents |= part.tool == SUBAGENT_TOOL;
        let result = self.notes.result(&part.call_id, &outcome);
        if self.held_results.len() < MAX_HELD_RESULTS {
            self.held_results.push(result);
        }
        if REFUSALS.iter().any(|refusal| error.starts_with(refusal)) {
            self.held_results.extend(self.denied.report(&part.tool, how_to_allow));
        }
        call
    }

    fn count(&mut self, part: &Part) {
        let StepTokens { input, output, reasoning, cache } = &part.tokens;
        let usage = Usage {
            input: *input,
            output: output.saturating_add(*reasoning),
            cache_read: cache.read,
            cache_write_5m: cache.write,
            ..Usage::default()
        };
        self.tokens.get_or_insert_default().add(&usage);
        match part.cost.and_then(Money::from_dollars).filter(|cost| *cost > Money::ZERO) {
            Some(cost) => *self.reported.get_or_insert_default() += cost,
            None if usage.is_empty() => {}
            // OpenCode gives zero for a model whose price it does not know, and on a subscription.
            None => price::charge(&self.model, &usage, &self.prices).add_to(&mut self.charges),
        }
    }

    fn error(&mut self, error: &Value) -> Activity {
        let (name, data) = (error["name"].as_str().unwrap_or("an error"), &error["data"]);
        let mut message = shown(data["message"].as_str().unwrap_or(name));
        let cause = match name {
            "ProviderAuthError" => Cause::Login,
            "ProviderModelNotFoundError" => Cause::Model,
            "ContextOverflowError" => Cause::PromptTooLong,
            _ => {
                let words = format!("{message} {}", data["responseBody"].as_str().unwrap_or_default());
                failure::cause_of_response(data["statusCode"].as_u64(), &words)
            }
        };
        if name == "UnknownError" && cause == Cause::Unknown && !self.notes.replied {
            message.push_str(" OpenCode says the same of a provider that is not set up, so check --model");
        }
        self.error = Some((cause, message.clone()));
        Activity::Error { text: message }
    }

    fn outcome(&self, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Result<String, Failure> {
        if let Some((cause, message)) = &self.error {
            return Err(CLIENT.failure(cause.given_replies(self.notes.replied), message, now));
        }
        if self.has_result() {
            return Ok(self.notes.reply().to_owned());
        }
        match &self.step_ending {
            // A refused tool, or the model's limit on its output, ended the turn before the agent did.
            Some(_) if exit_code == Some(0) => Ok(String::new()),
            None if !self.notes.replied && stderr.contains(HELP) => {
                Err(CLIENT.failure(Cause::Flags, "it does not accept one of its flags", now))
            }
            _ => Err(CLIENT.ended_early(exit_code, &self.notes.printed(stderr), self.notes.replied, now)),
        }
    }
}

impl Reader for EventReader {
    fn line(&mut self, line: &str) -> Vec<Activity> {
        let Ok(Event { kind, part, error }) = serde_json::from_str(line) else {
            return self.notes.stray.push_stray(line);
        };
        match kind.as_str() {
            "step_start" => {
                self.step_ending = None;
                self.error = None;
                self.notes.begin_reply();
                Vec::new()
            }
            "text" => vec![self.text(&part.text)],
            "tool_use" => vec![self.tool(&part)],
            "step_finish" => {
                self.count(&part);
                self.step_ending = Some(part.reason);
                std::mem::take(&mut self.held_results)
            }
            "error" => vec![self.error(&error)],
            _ => Vec::new(),
        }
    }

    /// Some providers give the reason `stop` also for a step that calls tools.
    fn has_result(&self) -> bool {
        self.step_ending.as_deref() == Some("stop") && !self.notes.reply_led_to_a_call()
    }

    fn spent(&self) -> Money {
        self.charges.iter().map(|charge| charge.amount).chain(self.reported).sum()
    }

    fn left_out_subagents(&self) -> bool {
        self.used_subagents
    }

    fn finish(self: Box<Self>, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Attempt {
        let outcome = self.outcome(exit_code, stderr, now);
        let reported_by_model = self.reported.map(|cost| (self.model.clone(), cost)).into_iter().collect();
        Attempt {
            reported_cost: self.reported,
            reported_by_model,
            charges: self.charges,
            tokens: self.tokens,
            ..self.notes.into_attempt(outcome)
        }
    }
}
