//! Names a client's failure, and says what to do about it. Only the client's own words may be passed in.

use chrono::{DateTime, Local};

use super::attempt::{Failure, FailureKind};
use super::reset;
use crate::text;

const DETAIL_CHARS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Login,
    Credit,
    Model,
    PromptTooLong,
    Flags,
    Program,
    UsageLimit,
    Budget,
    Unknown,
}

/// The phrases are in lower case. The first row that matches wins: a limit notice also speaks of buying credit.
const PHRASES: &[(Cause, &[&str])] = &[
    (Cause::UsageLimit, &["usage limit", "hit your limit", "session limit", "weekly limit", "hour limit"]),
    (
        Cause::Credit,
        &["quota exceeded", "insufficient_quota", "credit balance", "insufficient credit", "out of credit"],
    ),
    (Cause::Login, &["unauthorized", "api key", "not logged in", "/login", "login flow", "sign in again"]),
    (Cause::Login, &["missing environment variable", "authentication_error", "authentication failed"]),
    (Cause::Model, &["model_not_found", "model not found", "unknown model", "model is not supported"]),
    (Cause::Model, &["selected model (", "does not exist or you do not have access"]),
    (Cause::PromptTooLong, &["prompt is too long", "ran out of room", "exceeds the maximum length"]),
    (Cause::Flags, &["unknown option", "error: option", "unexpected argument", "invalid value", "root/sudo"]),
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
            Cause::Model => (FailureKind::Fatal, "Choose another model with --model or agent.model."),
            Cause::PromptTooLong => (FailureKind::Fatal, "Shorten the task or the prompt file."),
            Cause::Flags => (FailureKind::Fatal, "Check agent.flags and the client's own settings."),
            Cause::Program => (FailureKind::Fatal, "Install the program, or correct agent.command."),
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
        let said = last_words(said);
        let cause = match Cause::named_in(&said) {
            // It did start, so its log is no start-up error, whatever words are in it.
            cause if replied && cause != Cause::UsageLimit => Cause::Unknown,
            _ if could_not_start(exit_code) => Cause::Program,
            cause => cause,
        };
        self.failure(cause, &how_it_ended(exit_code, &said), now)
    }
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
