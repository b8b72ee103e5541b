//! Reads `stream-json`, the headless output that Claude Code defines and other clients speak too.
//!
//! A client that speaks it gives a [`Dialect`], and gets a [`StreamReader`].

mod cost;
mod event;

use chrono::{DateTime, Local};

use self::cost::StreamCost;
use self::event::{RateLimit, StreamEvent, Summary, System, words};
use super::conversation::message::{ContentBlock, ContentKind, Message, part};
use super::conversation::work::Work;
use crate::agents::attempt::{Activity, Attempt, FailureKind};
use crate::agents::failure::{self, Cause, ClientWords};
use crate::agents::notes::{DeniedTools, EarlierAnswers};
use crate::agents::notice::is_limit_notice;
use crate::agents::plain::PrintedTail;
use crate::agents::tools::{INPUT_CHARS, ToolNames};
use crate::agents::{Reader, end_of, reset, shown};
use crate::cost::money::Money;
use crate::cost::price::Overrides;
use crate::text;

/// The first refusal may only be a token that is about to be refreshed.
const ATTEMPT_THAT_DOOMS: u32 = 2;
const EXTRA_USAGE: &str = "the plan's usage limit is reached, so requests are now billed as extra usage; \
    `ralph cancel` ends the run, and --budget caps it";

/// What differs between the clients that speak the format.
pub struct Dialect {
    pub client: ClientWords,
    pub tools: &'static ToolNames,
    /// Tells the user how to allow a tool that was denied.
    pub how_to_allow: fn(&str) -> String,
}

/// Follows one process's events, and keeps what its `Attempt` will need.
pub struct StreamReader {
    dialect: &'static Dialect,
    cost: StreamCost,
    work: Work,
    /// How the process stands: its final message, or a failure's cause and words.
    ending: Option<Result<String, (Cause, String)>>,
    /// The failure that the client is retrying.
    retrying: Option<(Cause, String)>,
    has_result: bool,
    doomed: bool,
    replied: bool,
    /// The main agent's last words, unless a tool call followed them.
    closing_words: Option<String>,
    earlier_answers: EarlierAnswers,
    /// The class that the client gave to the latest API failure.
    api_error: Option<String>,
    /// When the limit resets, in Unix seconds, while the client is being turned away for a usage limit.
    limit_resets_at: Option<i64>,
    is_on_extra_usage: bool,
    denied_tools: DeniedTools,
    stray: PrintedTail,
}

impl StreamReader {
    pub fn new(dialect: &'static Dialect, model: Option<&str>, prices: &Overrides) -> Self {
        StreamReader {
            dialect,
            cost: StreamCost::new(model.unwrap_or(dialect.client.name), prices),
            work: Work::default(),
            ending: None,
            retrying: None,
            has_result: false,
            doomed: false,
            replied: false,
            closing_words: None,
            earlier_answers: EarlierAnswers::default(),
            api_error: None,
            limit_resets_at: None,
            is_on_extra_usage: false,
            denied_tools: DeniedTools::default(),
            stray: PrintedTail::default(),
        }
    }

    fn system(&mut self, event: &StreamEvent, system: System) -> Option<Activity> {
        match event.subtype.as_deref()? {
            "init" => {
                // A second `init` starts another turn, after background work.
                self.has_result = false;
                self.cost.model = text::one_line(&system.model?, INPUT_CHARS);
                None
            }
            "api_retry" => {
                let class = event.error_text().unwrap_or_default();
                let status =
                    system.error_status.map_or("no answer".into(), |status| format!("HTTP {status}"));
                let what = format!("the request failed ({status}, {})", text::one_line(&class, INPUT_CHARS));
                let cause = cause_of_class(&class).unwrap_or(Cause::Unknown);
                self.doomed = cause != Cause::Unknown && system.attempt >= ATTEMPT_THAT_DOOMS;
                self.retrying = Some((cause, what.clone()));
                Some(Activity::Warning {
                    text: format!("{what}; retry {} of {}", system.attempt, system.max_retries),
                })
            }
            "error" => {
                let text = shown(&event.error_text().or(system.content).unwrap_or("unknown error".into()));
                self.ending = Some(Err((Cause::Unknown, text.clone())));
                Some(Activity::Error { text })
            }
            "permission_denied" => self.denied(&system.tool_name?),
            "informational" => Some(Activity::Warning { text: shown(&system.content?) }),
            _ => None,
        }
    }

    fn denied(&mut self, tool: &str) -> Option<Activity> {
        self.denied_tools.report(tool, self.dialect.how_to_allow)
    }

    fn assistant(&mut self, event: &StreamEvent, message: &Message) -> Vec<Activity> {
        let is_main = event.parent_tool_use_id.is_none();
        if let Some(class) = part::<String>(event.error) {
            // The client wrote this message itself, and the result repeats it.
            if is_main {
                self.api_error = Some(class);
            }
            return Vec::new();
        }
        self.cost.message(message);
        self.replied = true;
        self.doomed = false;
        self.api_error = None;
        self.retrying = None;

        let mut texts = message.texts();
        let calls = message.blocks().iter().filter(|block| block.kind == ContentKind::ToolUse);
        let calls = calls.map(|block| {
            self.dialect.tools.call(&block.id, &block.name, &part(block.input).unwrap_or_default())
        });
        let activities: Vec<_> =
            texts.iter().map(|text| Activity::Text { text: shown(text) }).chain(calls).collect();
        if is_main {
            self.work.follow(message, None);
            match activities.last() {
                Some(Activity::Text { .. }) => {
                    self.closing_words = texts.pop().map(|words| end_of(&words).to_owned())
                }
                Some(_) => self.closing_words = None,
                None => {}
            }
        }
        activities
    }

    fn user(&mut self, event: &StreamEvent, message: &Message) -> Vec<Activity> {
        if event.parent_tool_use_id.is_none() {
            self.work.follow(message, event.tool_use_result);
            // The agent had ended its turn, so this is a Stop hook that sends it back.
            if let Some(answer) = self.closing_words.take() {
                self.earlier_answers.push(&answer);
            }
        }
        message
            .blocks()
            .iter()
            .filter(|block| block.kind == ContentKind::ToolResult)
            .map(tool_result)
            .collect()
    }

    fn rate_limit(&mut self, limit: &RateLimit) -> Option<Activity> {
        let is_turned_away = limit.status == "rejected" && !limit.is_using_overage;
        self.limit_resets_at = if is_turned_away { limit.resets_at } else { None };
        let was_on_extra_usage = std::mem::replace(&mut self.is_on_extra_usage, limit.is_using_overage);
        if limit.is_using_overage && !was_on_extra_usage {
            return Some(Activity::Warning { text: EXTRA_USAGE.into() });
        }
        if limit.status != "allowed_warning" {
            return None;
        }
        Some(Activity::Warning { text: "the usage limit is near".into() })
    }

    fn result(&mut self, event: &StreamEvent, summary: &Summary) -> Vec<Activity> {
        self.cost.result(summary);
        let denials = summary.permission_denials.iter().flatten();
        let mut activities: Vec<_> =
            denials.filter_map(|denial| self.denied(words(denial, "tool_name")?)).collect();

        let subtype = event.subtype.as_deref().unwrap_or_default();
        let structured = summary.structured_output.map(|answer| end_of(answer.get()));
        let message =
            structured.or(summary.result.as_deref().map(end_of)).filter(|message| !message.trim().is_empty());
        let closing_words = structured.map(str::to_owned).or(self.closing_words.take());
        let ending = match subtype {
            "error_max_turns" => {
                activities
                    .push(Activity::Warning { text: "the client's turn limit cut the agent off".into() });
                Ok(String::new())
            }
            // A final answer that crosses the budget is whole, and its claim deserves a check.
            "error_max_budget_usd" => closing_words.ok_or((Cause::Budget, error_words(event, summary))),
            // An API failure has the subtype `success` too.
            _ if summary.is_error.unwrap_or(subtype.starts_with("error")) => {
                let words = error_words(event, summary);
                Err((self.cause(summary, &words), words))
            }
            _ => match message.map(str::to_owned).or(closing_words).unwrap_or_default() {
                notice if !self.replied && is_limit_notice(&notice) => Err((Cause::UsageLimit, notice)),
                message => Ok(message),
            },
        };
        activities.extend(ending.as_ref().err().map(|(_, words)| Activity::Error { text: shown(words) }));
        self.ending = Some(ending);
        self.has_result = true;
        self.doomed = false;
        activities
    }

    /// Goes by the client's own classes, and by its words only where it gives none.
    fn cause(&self, summary: &Summary, words: &str) -> Cause {
        let mut classes =
            [&summary.api_error, &summary.terminal_reason, &self.api_error].into_iter().flatten();
        let cause = match classes.find_map(|class| cause_of_class(class)) {
            Some(cause) => cause,
            None if self.limit_resets_at.is_some() => Cause::UsageLimit,
            None if words.contains("[auto_mode_unchecked]") => Cause::Flags,
            None => failure::cause_of_response(summary.api_error_status, words),
        };
        cause.given_replies(self.replied)
    }
}

impl Reader for StreamReader {
    fn line(&mut self, line: &str) -> Vec<Activity> {
        let Ok(event) = serde_json::from_str::<StreamEvent>(line) else {
            // A client may ask for a login in plain text, and wait for an answer that cannot come.
            if !self.replied && !self.doomed && line.contains("Starting login flow") {
                self.doomed = true;
                self.ending = Some(Err((Cause::Login, "not logged in".into())));
            }
            return if self.doomed { Vec::new() } else { self.stray.push_stray(line) };
        };
        let message = || part::<Message>(event.message).unwrap_or_default();
        match event.kind.as_str() {
            "assistant" => self.assistant(&event, &message()),
            "user" => self.user(&event, &message()),
            "system" => Vec::from_iter(self.system(&event, serde_json::from_str(line).unwrap_or_default())),
            "rate_limit_event" => {
                Vec::from_iter(self.rate_limit(&part(event.rate_limit_info).unwrap_or_default()))
            }
            // A result that cannot be read is none, since it may have been an error.
            "result" => {
                serde_json::from_str(line).map_or(Vec::new(), |summary| self.result(&event, &summary))
            }
            "stream_event" if event.parent_tool_use_id.is_none() => {
                self.cost.partial(part(event.event).unwrap_or_default());
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn has_result(&self) -> bool {
        self.has_result
    }

    fn doomed(&self) -> bool {
        self.doomed
    }

    fn spent(&self) -> Money {
        self.cost.so_far()
    }

    fn finish(self: Box<Self>, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Attempt {
        let mut outcome = match self.ending.or(self.retrying.map(Err)) {
            Some(ending) => ending.map_err(|(cause, words)| self.dialect.client.failure(cause, &words, now)),
            None if self.limit_resets_at.is_some() && !self.replied => {
                Err(self.dialect.client.failure(Cause::UsageLimit, "the usage limit is reached", now))
            }
            None => {
                let said = format!("{}\n{stderr}", self.stray.text());
                Err(self.dialect.client.ended_early(exit_code, &said, self.replied, now))
            }
        };
        if let Err(failure) = &mut outcome
            && let FailureKind::UsageLimit { resets_in } = &mut failure.kind
        {
            *resets_in = self.limit_resets_at.and_then(|at| reset::at_unix_time(at, now)).or(*resets_in);
        }
        let (reported_cost, charges) = self.cost.settle();
        Attempt {
            outcome,
            earlier_answers: self.earlier_answers.0,
            reported_cost,
            reported_by_model: self.cost.shares_of(reported_cost.unwrap_or_default()),
            charges,
            tokens: self.cost.tokens(),
            tasks: self.work.tasks(),
            last_failed_command: self.work.failed_command,
        }
    }
}

/// `None` for a class that does not settle the matter.
fn cause_of_class(class: &str) -> Option<Cause> {
    match class {
        "authentication_failed" | "no_credential" => Some(Cause::Login),
        "billing_error" => Some(Cause::Credit),
        "model_not_found" => Some(Cause::Model),
        "prompt_too_long" => Some(Cause::PromptTooLong),
        "usage_limit_reached" => Some(Cause::UsageLimit),
        "budget_exhausted" => Some(Cause::Budget),
        "server_error" | "connection_failed" | "aborted_tools" | "aborted_streaming" => Some(Cause::Unknown),
        _ => None,
    }
}

/// Where there are `errors`, the `result` text is the agent's and says nothing of the failure.
fn error_words(event: &StreamEvent, summary: &Summary) -> String {
    let errors: Vec<_> =
        summary.errors.iter().flatten().filter_map(|error| words(error, "message")).collect();
    let words = match summary.terminal_reason.as_deref() {
        Some("aborted_tools" | "aborted_streaming") => Some("it was interrupted".to_owned()),
        _ if !errors.is_empty() => Some(errors.join("; ")),
        _ => event.error_text().or_else(|| summary.result.as_deref().map(shown)),
    };
    words.filter(|words| !words.is_empty()).unwrap_or_else(|| "it failed and gave no reason".into())
}

fn tool_result(block: &ContentBlock) -> Activity {
    let id = text::one_line(&block.id, INPUT_CHARS);
    Activity::ToolResult { id, exit_code: exit_code(block), failed: block.failed() }
}

/// Only a failed command's code is given, at the start of its output.
fn exit_code(result: &ContentBlock) -> Option<i32> {
    if !result.failed() {
        return None;
    }
    result.output().strip_prefix("Exit code ")?.lines().next()?.trim().parse().ok()
}
