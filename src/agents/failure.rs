//! Names a client's failure, and says what to do about it. Only the client's own words may be passed in.

use chrono::{DateTime, Local};

use super::attempt::{Failure, FailureKind};
use super::reset;
use crate::text;

const DETAIL_CHARS: usize = 500;
const USAGE_ERROR_LINES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Login,
    Credit,
    /// The account's plan or cap allows no more.
    Plan,
    Model,
    PromptTooLong,
    Flags,
    Program,
    UsageLimit,
    Budget,
    Unknown,
}

/// These pass within moments, although they speak of a quota or a usage limit.
const BRIEF_THROTTLES: &[&str] =
    &["not your usage limit", "per minute", "per_minute", "perminute", "per-minute", "quota exceeded for "];

/// The phrases are in lower case. The first row that matches wins: a limit notice also speaks of buying credit.
const PHRASES: &[(Cause, &[&str])] = &[
    (Cause::UsageLimit, &["daily quota", "per day", "per_day", "perday", "quota will reset"]),
    (Cause::Unknown, BRIEF_THROTTLES),
    (Cause::UsageLimit, &["usage limit", "hit your limit", "session limit", "weekly limit", "hour limit"]),
    (Cause::Plan, &["spend cap", "upgrade to plus"]),
    (
        Cause::Credit,
        &["quota exceeded", "insufficient_quota", "credit balance", "insufficient credit", "out of credit"],
    ),
    (Cause::Login, &["unauthorized", "api key", "not logged in", "/login", "login flow", "sign in again"]),
    (Cause::Login, &["missing environment variable", "authentication_error", "authentication failed"]),
    (Cause::Login, &["no authentication information"]),
    (Cause::Model, &["flag is not available", "is not found for api version"]),
    (Cause::Model, &["model_not_found", "model not found", "unknown model", "model is not supported"]),
    (Cause::Model, &["selected model (", "does not exist or you do not have access"]),
    (Cause::PromptTooLong, &["prompt is too long", "ran out of room", "exceeds the maximum length"]),
    (Cause::PromptTooLong, &["model's prompt budget", "exceeds the maximum number of tokens"]),
    (Cause::Flags, &["unknown argument", "cannot be used with"]),
    (Cause::Flags, &["unknown option", "error: option", "unexpected argument", "invalid value"]),
    (
        Cause::Flags,
        &["no conversation found", "is already in use", "trusted directory", "error loading config"],
    ),
];

impl Cause {
    pub fn named_in(message: &str) -> Cause {
        let message = text::head(message, DETAIL_CHARS * 4).to_lowercase();
        let row = PHRASES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| message.contains(phrase)));
        row.map_or(Cause::Unknown, |(cause, _)| *cause)
    }

    /// A conversation that outgrew the context is cured by a fresh one; a first prompt that does is not.
    pub fn given_replies(self, replied: bool) -> Cause {
        if self == Cause::PromptTooLong && replied { Cause::Unknown } else { self }
    }
}

/// For a request that failed, with its HTTP status if the client gives one.
pub fn cause_of_response(status: Option<u64>, words: &str) -> Cause {
    match status {
        Some(401 | 403) => Cause::Login,
        Some(402) => Cause::Credit,
        Some(404) => Cause::Model,
        Some(500..) => Cause::Unknown,
        _ => Cause::named_in(words),
    }
}

/// What a client is called in messages, and how to log in to it.
#[derive(Clone, Copy)]
pub struct ClientWords {
    pub name: &'static str,
    pub login: &'static str,
}

impl ClientWords {
    pub fn failure(self, cause: Cause, detail: &str, now: DateTime<Local>) -> Failure {
        let (kind, fix) = match cause {
            Cause::Login => (FailureKind::Fatal, self.login),
            Cause::Credit => (FailureKind::Fatal, "Add credit to the account, or use another key."),
            Cause::Plan => {
                (FailureKind::Fatal, "Raise the account's cap or change its plan, or use another key.")
            }
            Cause::Model => (FailureKind::Fatal, "Choose another model with --model or agent.model."),
            Cause::PromptTooLong => (FailureKind::Fatal, "Shorten the task or the prompt file."),
            Cause::Flags => (FailureKind::Fatal, "Check agent.flags and the client's own settings."),
            Cause::Program => (FailureKind::Fatal, "Install the program, or correct agent.command."),
            Cause::UsageLimit if is_brief_throttle(detail) => (FailureKind::Transient, ""),
            Cause::UsageLimit => (FailureKind::UsageLimit { resets_in: reset::named_in(detail, now) }, ""),
            Cause::Budget => (FailureKind::BudgetReached, ""),
            Cause::Unknown => (FailureKind::Transient, ""),
        };
        let detail = text::one_line(&text::head(detail, DETAIL_CHARS * 4), DETAIL_CHARS);
        let message = format!("{}: {}. {fix}", self.name, detail.trim_end_matches('.'));
        Failure { kind, message: message.trim_end().to_owned() }
    }

    /// For a process that ended with no result. `said` is what it printed instead.
    pub fn ended_early(
        self,
        exit_code: Option<i32>,
        said: &str,
        replied: bool,
        now: DateTime<Local>,
    ) -> Failure {
        // The reason for a usage error comes first, and the whole help may follow it.
        let usage_error = said
            .lines()
            .take(USAGE_ERROR_LINES)
            .find(|line| !replied && Cause::named_in(line) == Cause::Flags);
        let said = last_words(usage_error.filter(|_| said.len() > DETAIL_CHARS).unwrap_or(said));
        let cause = match Cause::named_in(&said) {
            // It did start, so its log is no start-up error, whatever words are in it.
            cause if replied && cause != Cause::UsageLimit => Cause::Unknown,
            _ if could_not_start(exit_code) => Cause::Program,
            cause => cause,
        };
        self.failure(cause, &how_it_ended(exit_code, &said), now)
    }
}

fn is_brief_throttle(words: &str) -> bool {
    let lowered = text::head(words, DETAIL_CHARS * 4).to_lowercase();
    Cause::named_in(words) == Cause::Unknown && BRIEF_THROTTLES.iter().any(|phrase| lowered.contains(phrase))
}

/// The codes with which a shell reports a program that is missing or not executable.
pub fn could_not_start(exit_code: Option<i32>) -> bool {
    matches!(exit_code, Some(126 | 127))
}

pub fn last_words(output: &str) -> String {
    text::tail(output.trim(), DETAIL_CHARS - 60)
}

pub fn how_it_ended(exit_code: Option<i32>, said: &str) -> String {
    let ending = match exit_code {
        Some(0) => "exited without a result".to_owned(),
        Some(code) => format!("exited with code {code}"),
        None => "was ended by a signal".to_owned(),
    };
    if said.is_empty() { ending } else { format!("{ending}: {said}") }
}
