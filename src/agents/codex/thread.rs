//! Reads the events of `codex exec --json`.

use chrono::{DateTime, Local};
use serde::Deserialize;

use super::CLIENT;
use super::rollout::CodexUsage;
use crate::agents::attempt::{Activity, Attempt, Tokens, ToolKind};
use crate::agents::conversation::message::Text;
use crate::agents::conversation::work::{self, MAX_TASKS};
use crate::agents::failure::{self, Cause};
use crate::agents::notes::AttemptNotes;
use crate::agents::tools::INPUT_CHARS;
use crate::agents::{Reader, shown};
use crate::cost::money::Money;
use crate::cost::price::{self, Charge, Overrides, Usage};
use crate::os::shell::sh_words;
use crate::plan::tasks::{Task, TaskState};
use crate::text;

/// The first refusal may only be a token that is about to be refreshed.
const REFUSALS_THAT_DOOM: u32 = 2;
/// Without a network the client retries for ever, and its notices would keep a hang timer from firing.
const NETWORK_WAITS_THAT_DOOM: u32 = 6;
const MAX_OPEN_ITEMS: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ThreadEvent<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    item: Option<ThreadItem<'a>>,
    #[serde(borrow)]
    message: Option<Text<'a>>,
    error: Option<Note>,
    usage: Option<CodexUsage>,
    thread_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ThreadItem<'a> {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    status: Option<String>,
    /// The one thing that each kind of item is about.
    #[serde(borrow, alias = "message", alias = "command", alias = "query", alias = "tool")]
    text: Text<'a>,
    #[serde(borrow)]
    aggregated_output: Option<Text<'a>>,
    exit_code: Option<i32>,
    changes: Vec<Note>,
    items: Vec<Note>,
}

/// An error, a changed file or a task.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Note {
    #[serde(alias = "message", alias = "path")]
    text: String,
    completed: bool,
}

/// Follows one process's events, and keeps what its `Attempt` will need.
#[derive(Default)]
pub struct ThreadReader {
    model: String,
    prices: Overrides,
    /// How the turn ended: well, or with this message.
    ending: Option<Result<(), String>>,
    notes: AttemptNotes,
    /// The latest error event and the retries of each kind, since the last sign of life.
    last_error: Option<String>,
    refusals: u32,
    network_waits: u32,
    open_items: Vec<String>,
    usage: Option<Usage>,
    thread: Option<String>,
    used_subagents: bool,
}

impl ThreadReader {
    pub fn new(model: &str, prices: &Overrides) -> Self {
        ThreadReader { model: model.to_owned(), prices: prices.clone(), ..ThreadReader::default() }
    }

    fn item(&mut self, item: &ThreadItem, completed: bool) -> Vec<Activity> {
        if item.kind == "error" {
            return vec![Activity::Warning { text: shown(&item.text) }];
        }
        self.notes.replied = true;
        self.last_error = None;
        self.refusals = 0;
        self.network_waits = 0;
        match item.kind.as_str() {
            "agent_message" if completed => {
                self.notes.begin_reply();
                self.notes.say(&item.text);
                vec![Activity::Text { text: shown(&item.text) }]
            }
            "todo_list" => {
                self.notes.tasks = item.items.iter().map(task).take(MAX_TASKS).collect();
                Vec::new()
            }
            "command_execution" => {
                let command = without_shell(&item.text);
                if completed {
                    let output = item.aggregated_output.as_deref().unwrap_or_default();
                    self.notes.command_ended(&command, item.failed(), output);
                }
                self.tool(item, completed, ("Shell", ToolKind::Shell), &command)
            }
            "file_change" => {
                let paths: Vec<_> = item.changes.iter().map(|change| change.text.as_str()).collect();
                self.tool(item, completed, ("Edit", ToolKind::Write), &paths.join(", "))
            }
            "web_search" => self.tool(item, completed, ("WebSearch", ToolKind::Read), &item.text),
            "mcp_tool_call" => self.tool(item, completed, ("MCP", ToolKind::Other), &item.text),
            "collab_tool_call" => {
                self.used_subagents = true;
                self.tool(item, completed, ("Subagent", ToolKind::Other), &item.text)
            }
            _ => Vec::new(),
        }
    }

    /// A call is shown once, at its first event, which may also be its last.
    fn tool(
        &mut self,
        item: &ThreadItem,
        completed: bool,
        (name, kind): (&str, ToolKind),
        input: &str,
    ) -> Vec<Activity> {
        let id = text::one_line(&item.id, INPUT_CHARS);
        let mut activities = Vec::new();
        if !self.open_items.contains(&id) {
            self.notes.note_a_call();
            let input = text::one_line(&shown(input), INPUT_CHARS);
            activities.push(Activity::ToolCall { id: id.clone(), name: name.into(), kind, input });
            self.open_items.push(id.clone());
            self.open_items.drain(..self.open_items.len().saturating_sub(MAX_OPEN_ITEMS));
        }
        if completed {
            self.open_items.retain(|open| *open != id);
            activities.push(Activity::ToolResult { id, exit_code: item.exit_code, failed: item.failed() });
        }
        if item.status.as_deref() == Some("declined") {
            let fix = r#"allow it in Codex's rules, or add "--sandbox=danger-full-access" to agent.flags"#;
            activities.push(Activity::Denied { tool: name.into(), fix: fix.into() });
        }
        activities
    }

    /// An error event ends nothing: it is a retry, or comes just before `turn.failed`.
    fn error(&mut self, message: String) -> Vec<Activity> {
        if !self.doomed() && Cause::named_in(&message) == Cause::Login {
            self.refusals += 1;
        }
        if !self.doomed() && message.contains("waiting for network") {
            self.network_waits += 1;
        }
        self.last_error = Some(message.clone());
        if message.starts_with("Reconnecting") {
            vec![Activity::Warning { text: message }]
        } else {
            vec![Activity::Error { text: message }]
        }
    }

    fn charge(&self) -> Option<Charge> {
        self.usage.map(|usage| price::charge(&self.model, &usage, &self.prices))
    }
}

impl Reader for ThreadReader {
    fn line(&mut self, line: &str) -> Vec<Activity> {
        let Ok(event) = serde_json::from_str::<ThreadEvent>(line) else {
            return self.notes.stray.push_stray(line);
        };
        match (event.kind.as_str(), &event.item) {
            ("item.started" | "item.updated", Some(item)) => return self.item(item, false),
            ("item.completed", Some(item)) => return self.item(item, true),
            ("error", _) => return self.error(shown(&event.message.unwrap_or_default())),
            ("thread.started", _) => self.thread = event.thread_id,
            ("turn.started", _) => self.ending = None,
            ("turn.completed", _) => {
                self.ending = Some(Ok(()));
                self.usage = event.usage.map(Usage::from).or(self.usage);
            }
            ("turn.failed", _) => {
                let message = shown(&event.error.unwrap_or_default().text);
                self.ending = Some(Err(message.clone()));
                if self.last_error.as_ref() != Some(&message) {
                    return vec![Activity::Error { text: message }];
                }
            }
            _ => {}
        }
        Vec::new()
    }

    fn has_result(&self) -> bool {
        self.ending.is_some()
    }

    fn doomed(&self) -> bool {
        self.refusals >= REFUSALS_THAT_DOOM || self.network_waits >= NETWORK_WAITS_THAT_DOOM
    }

    fn spent(&self) -> Money {
        self.charge().map_or(Money::ZERO, |charge| charge.amount)
    }

    fn session(&self) -> Option<&str> {
        self.thread.as_deref()
    }

    fn left_out_subagents(&self) -> bool {
        self.used_subagents
    }

    fn finish(self: Box<Self>, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Attempt {
        let charges = self.charge().into_iter().collect();
        let outcome = match self.ending.or(self.last_error.map(Err)) {
            Some(Ok(())) => Ok(self.notes.reply().to_owned()),
            Some(Err(message)) => Err(CLIENT.failure(
                Cause::named_in(&message).given_replies(self.notes.replied),
                &message,
                now,
            )),
            None if exit_code == Some(2) => {
                // The reason for a usage error comes first, and the whole synopsis after it.
                let reason = stderr.lines().find(|line| line.starts_with("error")).unwrap_or(stderr);
                Err(CLIENT.failure(Cause::Flags, &failure::how_it_ended(exit_code, reason), now))
            }
            None => Err(CLIENT.ended_early(exit_code, &self.notes.printed(stderr), self.notes.replied, now)),
        };
        let tokens = self.usage.map(|usage| Tokens { input: usage.prompt_tokens(), output: usage.output });
        Attempt { charges, tokens, ..self.notes.into_attempt(outcome) }
    }
}

impl ThreadItem<'_> {
    fn failed(&self) -> bool {
        matches!(self.status.as_deref(), Some("failed" | "declined"))
            || self.exit_code.is_some_and(|code| code != 0)
    }
}

fn task(todo: &Note) -> Task {
    let state = if todo.completed { TaskState::Done } else { TaskState::Open };
    Task::new(work::title(&todo.text), state)
}

/// The command inside `/bin/bash -lc '…'`.
fn without_shell(command: &str) -> String {
    match sh_words(command).as_deref() {
        Some([_, flag, inner]) if flag == "-lc" || flag == "-c" => inner.clone(),
        _ => command.to_owned(),
    }
}
