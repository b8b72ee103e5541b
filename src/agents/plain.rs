//! Any other command: the prompt goes to its stdin, and its stdout is the final message.

use chrono::{DateTime, Local};

use super::attempt::{Activity, Attempt};
use super::command::CommandLine;
use super::failure::{self, Cause, ClientWords};
use super::notice::is_limit_notice;
use super::{Agent, KEPT_BYTES, Launch, Reader, Setup, end_of, shown};
use crate::cost::money::Money;
use crate::cost::price::Overrides;
use crate::text;

pub const NAME: &str = "plain";
const CLIENT: ClientWords = ClientWords { name: "the agent", login: "Log in to it, then run again." };

pub struct PlainAgent;

impl Agent for PlainAgent {
    fn name(&self) -> &'static str {
        NAME
    }

    fn launch(&self, setup: &Setup) -> Launch {
        CommandLine::new(setup.command.unwrap_or_default(), setup)
            .into_launch("the command may do anything that you may")
    }

    fn reader(&self, _: Option<&str>, _: &Overrides) -> Box<dyn Reader> {
        Box::<PrintedTail>::default()
    }
}

/// The end of what a program printed.
#[derive(Default)]
pub struct PrintedTail(String);

impl PrintedTail {
    fn push(&mut self, line: &str) {
        self.0.push_str(end_of(line.trim_end_matches(['\r', '\n'])));
        self.0.push('\n');
        // Cutting only at twice the size keeps the copying in proportion to the output.
        if self.0.len() > 2 * KEPT_BYTES {
            self.0 = end_of(&self.0).to_owned();
        }
    }

    /// Keeps and shows a line that has no place in a stream of JSON. Broken JSON may quote a tool, and is dropped.
    pub fn push_stray(&mut self, line: &str) -> Vec<Activity> {
        if line.trim().is_empty() || line.trim_start().starts_with('{') {
            return Vec::new();
        }
        self.push(line);
        vec![Activity::Warning { text: shown(line) }]
    }

    pub fn text(&self) -> &str {
        end_of(&self.0).trim_end()
    }
}

impl Reader for PrintedTail {
    fn line(&mut self, line: &str) -> Vec<Activity> {
        self.push(line);
        if line.trim().is_empty() { Vec::new() } else { vec![Activity::Text { text: shown(line) }] }
    }

    fn has_result(&self) -> bool {
        false
    }

    fn spent(&self) -> Money {
        Money::ZERO
    }

    fn finish(self: Box<Self>, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Attempt {
        let message = text::plain(self.text());
        let outcome = if is_limit_notice(&message) {
            Err(CLIENT.failure(Cause::UsageLimit, &message, now))
        } else if exit_code == Some(0) {
            Ok(message)
        } else {
            // Its output may quote any tool, so no other cause is read from the words.
            let said = failure::last_words(if stderr.trim().is_empty() { &message } else { stderr });
            let cause = if failure::could_not_start(exit_code) {
                Cause::Program
            } else if said.lines().last().is_some_and(is_limit_notice) {
                Cause::UsageLimit
            } else {
                Cause::Unknown
            };
            Err(CLIENT.failure(cause, &failure::how_it_ended(exit_code, &said), now))
        };
        Attempt::that_ended(outcome)
    }
}
