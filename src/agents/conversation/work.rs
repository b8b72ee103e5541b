//! Follows an agent's tool calls for its task list and its last shell command.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::message::{ContentBlock, ContentKind, Message, Text, part};
use crate::plan::tasks::{Task, TaskState};
use crate::text;

const TITLE_CHARS: usize = 200;
const COMMAND_CHARS: usize = 300;
const OUTPUT_HEAD_CHARS: usize = 500;
const OUTPUT_TAIL_CHARS: usize = 1500;
/// These limits are far above real use. They bound the stored state.
pub const MAX_TASKS: usize = 1000;
const MAX_OPEN_CALLS: usize = 32;

/// What the main agent's tool calls have shown so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    /// The list that TodoWrite replaces as a whole.
    pub todos: Vec<Task>,
    /// The list that TaskCreate and TaskUpdate edit, with each task's id.
    pub numbered: Vec<(String, Task)>,
    /// Calls whose result has not been seen, with each call's id.
    pub open_calls: Vec<(String, OpenCall)>,
    pub failed_command: Option<String>,
}

/// What must be remembered of a call, because its result does not repeat it.
#[derive(Clone, Debug, PartialEq)]
pub enum OpenCall {
    Shell {
        command: String,
    },
    Rename {
        title: String,
    },
    /// The new list stands from the call on, since some transcripts hold no results. An error undoes it.
    WriteTodos {
        before: Vec<Task>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolInput<'a> {
    #[serde(borrow, alias = "cmd")]
    command: Option<Text<'a>>,
    #[serde(borrow)]
    subject: Option<Text<'a>>,
    #[serde(borrow)]
    todos: Option<Vec<TaskItem<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ToolOutcome<'a> {
    #[serde(borrow)]
    new_todos: Option<Vec<TaskItem<'a>>>,
    #[serde(borrow)]
    task: Option<TaskItem<'a>>,
    success: bool,
    task_id: Option<String>,
    status_change: Option<StatusChange>,
}

#[derive(Deserialize)]
struct StatusChange {
    to: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TaskItem<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow, alias = "content")]
    subject: Text<'a>,
    status: String,
}

impl Work {
    pub fn tasks(&self) -> Vec<Task> {
        self.todos.iter().chain(self.numbered.iter().map(|(_, task)| task)).cloned().collect()
    }

    /// Follows a row without parsing it, if it is the result of a shell command that worked or of a tool
    /// that does not matter here. Those are most of a transcript's bytes. Returns whether it did.
    pub fn skim(&mut self, line: &[u8]) -> bool {
        // Inside a string the closing quote would be escaped, so a tool's output cannot pass for these.
        static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""tool_result""#));
        static NEED_PARSING: LazyLock<[Finder; 3]> =
            LazyLock::new(|| [r#""task"#, r#""newTodos""#, r#""assistant""#].map(Finder::new));
        if RESULT.find(line).is_none() || NEED_PARSING.iter().any(|key| key.find(line).is_some()) {
            return false;
        }
        let answered: Vec<_> =
            (0..self.open_calls.len()).filter(|at| holds_string(line, &self.open_calls[*at].0)).collect();
        match answered[..] {
            [] => true,
            [at] if matches!(self.open_calls[at].1, OpenCall::Shell { .. }) && !may_report_an_error(line) => {
                self.open_calls.remove(at);
                self.failed_command = None;
                true
            }
            _ => false,
        }
    }

    /// `outcome` is the structured result that the client stores beside a tool's answer.
    pub fn follow(&mut self, message: &Message, outcome: Option<&RawValue>) {
        for block in message.blocks() {
            match block.kind {
                ContentKind::ToolUse => self.open(block),
                ContentKind::ToolResult => self.close(block, outcome),
                ContentKind::Text | ContentKind::Other => {}
            }
        }
    }

    fn open(&mut self, block: &ContentBlock) {
        let input = || part::<ToolInput>(block.input).unwrap_or_default();
        let call = match block.name.as_str() {
            "Bash" | "PowerShell" => input()
                .command
                .map(|command| OpenCall::Shell { command: text::one_line(&command, COMMAND_CHARS) }),
            "TaskUpdate" => input().subject.map(|subject| OpenCall::Rename { title: title(&subject) }),
            "TodoWrite" | "todo_write" => input().todos.map(|items| {
                self.open_calls.retain(|(_, call)| !matches!(call, OpenCall::WriteTodos { .. }));
                OpenCall::WriteTodos { before: std::mem::replace(&mut self.todos, todos(&items)) }
            }),
            _ => None,
        };
        self.open_calls.extend(call.map(|call| (block.id.clone(), call)));
        if self.open_calls.len() > MAX_OPEN_CALLS {
            self.open_calls.remove(0);
        }
    }

    fn close(&mut self, block: &ContentBlock, outcome: Option<&RawValue>) {
        let position = self.open_calls.iter().rposition(|(id, _)| *id == block.id);
        match position.map(|position| self.open_calls.remove(position).1) {
            Some(OpenCall::Shell { command }) if block.failed() => {
                self.failed_command = Some(failed_command(&command, &block.output()));
            }
            Some(OpenCall::Shell { .. }) => self.failed_command = None,
            Some(OpenCall::WriteTodos { before }) if block.failed() => self.todos = before,
            _ if block.failed() => {}
            Some(OpenCall::Rename { title }) => self.apply(outcome, Some(title)),
            _ => self.apply(outcome, None),
        }
    }

    fn apply(&mut self, outcome: Option<&RawValue>, new_title: Option<String>) {
        let Some(outcome) = part::<ToolOutcome>(outcome) else { return };
        if let Some(items) = outcome.new_todos {
            self.todos = todos(&items);
        } else if let Some(item) = outcome.task
            && let Some(id) = part::<String>(item.id)
            && !item.subject.is_empty()
        {
            self.edit(id, Some(title(&item.subject)), Some(&item.status));
        } else if outcome.success
            && let Some(id) = outcome.task_id
        {
            self.edit(id, new_title, outcome.status_change.as_ref().map(|change| change.to.as_str()));
        }
    }

    fn edit(&mut self, id: String, title: Option<String>, status: Option<&str>) {
        let has_room = self.numbered.len() < MAX_TASKS;
        let known = self.numbered.iter_mut().find(|(known, _)| *known == id);
        match (known, status.map(state)) {
            (_, Some(None)) => self.numbered.retain(|(known, _)| *known != id),
            (Some((_, task)), state) => {
                task.state = state.flatten().unwrap_or(task.state);
                if let Some(title) = title {
                    task.title = title;
                }
            }
            // A task from before the run must be finished once the agent takes it up.
            (None, Some(Some(state))) if has_room => {
                let title = title.unwrap_or_else(|| self::title(&format!("Task #{id}")));
                self.numbered.push((id, Task::new(title, state)));
            }
            (None, _) => {}
        }
    }
}

/// A command with the start and the end of its output.
pub fn failed_command(command: &str, output: &str) -> String {
    let output = output.trim();
    let shown = match output.chars().nth(OUTPUT_HEAD_CHARS + OUTPUT_TAIL_CHARS) {
        None => output.to_owned(),
        Some(_) => {
            format!("{}\n{}", text::head(output, OUTPUT_HEAD_CHARS), text::tail(output, OUTPUT_TAIL_CHARS))
        }
    };
    format!("$ {}\n{}", text::one_line(command, COMMAND_CHARS), text::plain(&shown))
}

fn todos(items: &[TaskItem]) -> Vec<Task> {
    items.iter().filter_map(task).take(MAX_TASKS).collect()
}

fn task(item: &TaskItem) -> Option<Task> {
    Some(Task::new(title(&item.subject), state(&item.status)?))
}

/// A whole task list, as OpenCode and Gemini write it.
pub fn listed_tasks(items: &[serde_json::Value]) -> Vec<Task> {
    let tasks = items.iter().filter_map(|item| {
        let subject = item["content"].as_str().or(item["description"].as_str())?;
        Some(Task::new(title(subject), state(item["status"].as_str().unwrap_or_default())?))
    });
    tasks.take(MAX_TASKS).collect()
}

pub fn title(subject: &str) -> String {
    text::one_line(subject, TITLE_CHARS)
}

/// `None` for a task that is gone.
fn state(status: &str) -> Option<TaskState> {
    match status {
        "deleted" | "cancelled" => None,
        "completed" => Some(TaskState::Done),
        "in_progress" | "in-progress" => Some(TaskState::InProgress),
        _ => Some(TaskState::Open),
    }
}

fn holds_string(line: &[u8], string: &str) -> bool {
    memmem::find(line, format!("\"{string}\"").as_bytes()).is_some()
}

fn may_report_an_error(line: &[u8]) -> bool {
    const KEY: &[u8] = br#""is_error""#;
    memmem::find_iter(line, KEY).any(|at| {
        let start_of_value = line[at + KEY.len()..].iter().find(|byte| !b": \t".contains(byte));
        start_of_value != Some(&b'f')
    })
}
