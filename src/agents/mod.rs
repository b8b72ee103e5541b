//! The agent clients: how each is started headless, what its output means, and how it hosts ralph's hook.
//!
//! Each client has a folder, and the other modules serve them all. Only three places name those folders:
//! `CLIENTS` below lists the headless clients, `host` the hosts of the hook, and `transcript` the formats
//! of their transcripts. Nothing here knows of runs, gates or the store.

mod amp;
pub mod attempt;
mod claude;
mod codex;
mod command;
mod conversation;
mod copilot;
mod failure;
mod feed;
mod gemini;
pub mod hook;
pub mod hook_settings;
pub mod host;
mod notes;
pub mod notice;
mod opencode;
mod plain;
mod records;
mod reset;
pub mod run;
mod stream_json;
#[cfg(test)]
mod tests;
mod tools;
pub mod transcript;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use chrono::{DateTime, Local};

use self::attempt::{Activity, Attempt};
pub use self::plain::NAME as PLAIN;
use self::records::Records;
use crate::cost::money::Money;
use crate::cost::price::Overrides;
use crate::text;

/// Every client that can run headless. The first is the default.
#[rustfmt::skip]
const CLIENTS: &[fn() -> Box<dyn Agent>] = &[
    || Box::new(claude::Claude),
    || Box::new(codex::Codex),
    || Box::new(copilot::Copilot),
    || Box::new(opencode::OpenCode),
    || Box::new(gemini::Gemini),
    || Box::new(amp::Amp),
];

/// This is set for an agent that ralph has started. ralph judges its turns itself, so the hook stands down.
pub const UNDER_LOOP: &str = "RALPH_UNDER_LOOP";

/// Clients take instructions, hooks or servers from the files and folders of these names, at any depth.
const READ_BY_CLIENTS: &str = "AGENTS.md AGENTS.override.md AGENT.md CLAUDE.md CLAUDE.local.md GEMINI.md \
    copilot-instructions.md opencode.json opencode.jsonc .agents .aider.conf.yml .amp .claude .codex .cursor \
    .cursorrules .gemini .mcp.json .opencode";

/// The most of one message that is shown while the agent works.
const SHOWN_CHARS: usize = 10_000;
/// The most of a final message that is read for signals, which takes many times its size in memory.
const KEPT_BYTES: usize = 256 << 10;

/// A client's headless side. It builds a command line and a reader, and starts no process itself.
pub trait Agent: Send + Sync {
    /// The client's name in the settings, which is also the name of its program.
    fn name(&self) -> &'static str;

    /// The prompt goes to the program's stdin.
    fn launch(&self, setup: &Setup) -> Launch;

    /// As `launch`, for a process that is to read and not write, and whose final message is JSON of this schema.
    /// A client with no options for that has only the prompt to go by.
    fn launch_reviewer(&self, setup: &Setup, _: &AnswerSchema) -> anyhow::Result<Launch> {
        Ok(self.launch(setup))
    }

    /// `model` is priced when the stream names none.
    fn reader(&self, model: Option<&str>, prices: &Overrides) -> Box<dyn Reader>;
}

/// Follows one process's stdout, in bounded memory.
pub trait Reader: Send {
    fn line(&mut self, line: &str) -> Vec<Activity>;

    /// The final result has arrived, so a client that lingers may be ended.
    fn has_result(&self) -> bool;

    /// The client is waiting or retrying in vain, and should be ended.
    fn doomed(&self) -> bool {
        false
    }

    /// The cost so far, as far as the stream shows it.
    fn spent(&self) -> Money;

    /// The session's id, by which the client's records of it are found.
    fn session(&self) -> Option<&str> {
        None
    }

    /// Subagents have worked, and the stream does not say what they cost.
    fn left_out_subagents(&self) -> bool {
        false
    }

    /// `exit_code` is `None` if a signal ended the process.
    fn finish(self: Box<Self>, exit_code: Option<i32>, stderr: &str, now: DateTime<Local>) -> Attempt;
}

/// What the user's settings and the run ask of one launch. A client uses what it has options for.
pub struct Setup<'a> {
    pub command: Option<&'a str>,
    pub flags: &'a [String],
    pub model: Option<&'a str>,
    pub max_turns: Option<u32>,
    pub skip_permissions: bool,
    pub is_root: bool,
    pub budget_left: Option<Money>,
    /// Where the agent works.
    pub folder: &'a Path,
    /// The absolute paths of the git directory and the common one. There are none outside git.
    pub git_dirs: &'a [PathBuf],
    /// Only the disk can tell `/my tools/agent` from `/bin/sh tools/agent`.
    pub is_file: &'a dyn Fn(&str) -> bool,
    /// Looks up a variable that the client will inherit.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

/// A JSON Schema, in both forms that clients take it in.
pub struct AnswerSchema<'a> {
    pub text: &'a str,
    pub file: &'a Path,
}

/// The process to start for one attempt.
#[derive(Clone, Debug)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(&'static str, String)>,
    pub file: Option<FileOption>,
    /// What the agent may do, in plain words.
    pub permissions: String,
    /// The model that the client is asked for, by a setting or by the user's flags.
    pub model: Option<String>,
    /// For a client whose stream does not show its whole cost as it arises.
    pub records: Option<Records>,
}

/// An option that takes a file, which is written for the one process.
#[derive(Clone, Debug)]
pub struct FileOption {
    option: &'static str,
    extension: &'static str,
    content: &'static str,
}

impl Launch {
    fn with_env(mut self, name: &'static str, value: impl Into<String>) -> Launch {
        self.env.push((name, value.into()));
        self
    }
}

/// The agent of this name, else the one that the command runs, else the default.
pub fn choose(name: Option<&str>, command: Option<&str>) -> anyhow::Result<Box<dyn Agent>> {
    if let Some(command) = command
        && crate::os::shell::words(command).is_none_or(|words| words.is_empty())
        && !command::is_bare_path(command)
    {
        bail!("agent.command is blank or has an unclosed quote: {}", text::one_line(command, 200));
    }
    let name = name.map(|name| name.trim().to_lowercase());
    match (name.as_deref(), command) {
        (None, None) => Ok(CLIENTS[0]()),
        (None, Some(command)) => Ok(run_by(command).unwrap_or_else(|| Box::new(plain::PlainAgent))),
        (Some(plain::NAME), Some(_)) => Ok(Box::new(plain::PlainAgent)),
        (Some(plain::NAME), None) => bail!("the agent `plain` needs a program: set agent.command"),
        (Some(name), _) => clients().find(|client| client.name() == name).with_context(|| {
            let known = clients().map(|client| client.name()).collect::<Vec<_>>().join(", ");
            let name = text::one_line(name, 60);
            format!("unknown agent `{name}`: choose one of {known}, or set only agent.command for any other program")
        }),
    }
}

pub fn is_read_by_a_client(path: &Path) -> bool {
    path.iter().any(|part| READ_BY_CLIENTS.split_whitespace().any(|name| part.eq_ignore_ascii_case(name)))
}

fn clients() -> impl Iterator<Item = Box<dyn Agent>> {
    CLIENTS.iter().map(|client| client())
}

fn run_by(command: &str) -> Option<Box<dyn Agent>> {
    command::program_names(command)
        .into_iter()
        .find_map(|name| clients().find(|client| client.name() == name))
}

/// The message, made safe for a terminal and cut to a bounded length.
fn shown(message: &str) -> String {
    text::plain(&text::head(message.trim_end(), SHOWN_CHARS))
}

/// A long message keeps its end, where the signal is.
fn end_of(message: &str) -> &str {
    &message[message.ceil_char_boundary(message.len().saturating_sub(KEPT_BYTES))..]
}
