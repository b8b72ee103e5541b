//! What a reader keeps of an agent's words and tool calls, whatever the format that they came in.

use std::collections::BTreeSet;

use serde_json::Value;

use super::attempt::{Activity, Attempt, Failure, ToolKind};
use super::conversation::work;
use super::plain::PrintedTail;
use super::tools::{INPUT_CHARS, ToolNames};
use super::{KEPT_BYTES, end_of};
use crate::plan::tasks::Task;
use crate::text;

const MAX_EARLIER_ANSWERS: usize = 16;
const MAX_OPEN_COMMANDS: usize = 64;
const MAX_DENIED_TOOLS: usize = 64;

/// The makings of an `Attempt`, in bounded memory. Only the main agent's words and calls belong here.
#[derive(Default)]
pub struct AttemptNotes {
    /// The model has answered at least once.
    pub replied: bool,
    pub tasks: Vec<Task>,
    pub stray: PrintedTail,
    reply: String,
    reply_led_to_a_call: bool,
    earlier_answers: EarlierAnswers,
    /// The ids and lines of the shell commands that are running.
    open_commands: Vec<(String, String)>,
    failed_command: Option<String>,
}

/// The latest messages with which the agent meant to end its turn, and was sent back.
#[derive(Default)]
pub struct EarlierAnswers(pub Vec<String>);

/// Reports each tool once.
#[derive(Default)]
pub struct DeniedTools(BTreeSet<String>);

/// How a tool call ended.
pub struct ToolOutcome<'a> {
    pub exit_code: Option<i32>,
    pub failed: bool,
    pub output: &'a str,
}

impl AttemptNotes {
    /// A reply that called no tool was an answer, so something has sent the agent back.
    pub fn begin_reply(&mut self) {
        let reply = std::mem::take(&mut self.reply);
        if !std::mem::take(&mut self.reply_led_to_a_call) {
            self.earlier_answers.push(&reply);
        }
    }

    /// Adds to the current reply.
    pub fn say(&mut self, words: &str) {
        self.replied = true;
        self.reply.push_str(end_of(words));
        // Cutting only at twice the size keeps the copying in proportion to the output.
        if self.reply.len() > 2 * KEPT_BYTES {
            self.reply = end_of(&self.reply).to_owned();
        }
    }

    pub fn reply(&self) -> &str {
        end_of(&self.reply)
    }

    pub fn reply_led_to_a_call(&self) -> bool {
        self.reply_led_to_a_call
    }

    /// For a call that the reader describes itself.
    pub fn note_a_call(&mut self) {
        self.replied = true;
        self.reply_led_to_a_call = true;
    }

    pub fn call(&mut self, tools: &ToolNames, id: &str, name: &str, input: &Value) -> Activity {
        self.note_a_call();
        let call = tools.call(id, name, input);
        if let Activity::ToolCall { id, kind: ToolKind::Shell, input, .. } = &call {
            self.open_commands.push((id.clone(), input.clone()));
            self.open_commands.drain(..self.open_commands.len().saturating_sub(MAX_OPEN_COMMANDS));
        }
        if let Some(todos) = input["todos"].as_array() {
            self.tasks = work::listed_tasks(todos);
        }
        call
    }

    pub fn result(&mut self, id: &str, outcome: &ToolOutcome) -> Activity {
        let id = text::one_line(id, INPUT_CHARS);
        let failed = outcome.failed || outcome.exit_code.is_some_and(|code| code != 0);
        if let Some(index) = self.open_commands.iter().position(|(open, _)| *open == id) {
            let (_, command) = self.open_commands.remove(index);
            self.command_ended(&command, failed, outcome.output);
        }
        Activity::ToolResult { id, exit_code: outcome.exit_code, failed }
    }

    pub fn command_ended(&mut self, command: &str, failed: bool, output: &str) {
        self.failed_command = if failed { Some(work::failed_command(command, output)) } else { None };
    }

    /// What the process printed in place of events.
    pub fn printed(&self, stderr: &str) -> String {
        format!("{}\n{stderr}", self.stray.text())
    }

    pub fn into_attempt(self, outcome: Result<String, Failure>) -> Attempt {
        Attempt {
            earlier_answers: self.earlier_answers.0,
            tasks: self.tasks,
            last_failed_command: self.failed_command,
            ..Attempt::that_ended(outcome)
        }
    }
}

impl EarlierAnswers {
    pub fn push(&mut self, answer: &str) {
        if !answer.trim().is_empty() {
            self.0.push(end_of(answer).to_owned());
            self.0.drain(..self.0.len().saturating_sub(MAX_EARLIER_ANSWERS));
        }
    }
}

impl DeniedTools {
    pub fn report(&mut self, tool: &str, how_to_allow: fn(&str) -> String) -> Option<Activity> {
        let tool = text::one_line(tool, INPUT_CHARS);
        if self.0.len() >= MAX_DENIED_TOOLS || !self.0.insert(tool.clone()) {
            return None;
        }
        Some(Activity::Denied { fix: how_to_allow(&tool), tool })
    }
}
