//! The clients that run ralph as a hook. They share the form of their hook settings and of their events.
//!
//! All else about one is a [`HostRow`] in its own folder, and [`Host`] is the list of those rows. Code that
//! depends on the host reads the row, and does not ask which host it is.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::hook::{Answer, EventName, Input};
use super::tools::ToolNames;
use super::{claude, codex};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    #[default]
    Claude,
    Codex,
}

impl Host {
    pub const ALL: [Host; 2] = [Host::Claude, Host::Codex];

    pub const fn row(self) -> &'static HostRow {
        match self {
            Host::Claude => &claude::host::ROW,
            Host::Codex => &codex::host::ROW,
        }
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn program(self) -> &'static str {
        self.row().program
    }

    pub fn command(self) -> &'static str {
        self.row().command
    }

    pub fn init(self) -> &'static str {
        self.row().init
    }

    pub fn events(self) -> Events {
        self.row().events
    }

    /// Advice that was written for Claude Code, with the commands that this client's user types.
    pub fn reword(self, advice: &str) -> String {
        self.row().wording.iter().fold(advice.to_owned(), |advice, (old, new)| advice.replace(old, new))
    }
}

/// Each event that ralph listens to, with its timeout in seconds.
pub type Events = &'static [(EventName, u32)];

/// What is particular to one host. A field is `None` where the host has no such thing.
pub struct HostRow {
    /// What the client is called in messages.
    pub name: &'static str,
    pub program: &'static str,
    /// Older versions lack events that `ralph init` registers.
    pub oldest_version: Option<[u32; 3]>,
    pub tested_version: [u32; 3],

    /// What the user types to ask for a run.
    pub command: &'static str,
    /// The command line that sets this client up.
    pub init: &'static str,
    /// What the user does next, after that command line.
    pub how_to_start: &'static str,
    /// Pairs of Claude Code's way to say something and this client's.
    pub wording: &'static [(&'static str, &'static str)],

    pub events: Events,
    /// The key under which an event names its turn.
    pub turn_key: &'static str,
    pub translation: Option<Translation>,
    pub tools: &'static ToolNames,
    pub block_cap: Option<BlockCap>,

    pub settings: SettingsPlaces,
    /// The files that give the user `command`. The first is the main one.
    pub skill: &'static [Template],
    /// The variable that gives the agent a task list when the settings make it 1.
    pub task_tools: Option<&'static str>,

    /// Asks the client why it would not load ralph's hook from a settings file.
    pub ask_for_complaint: Option<fn(&Path) -> Option<Complaint>>,
    /// Asks a client whose user must trust each hook which ones it has loaded in a folder.
    pub ask_for_hooks: Option<AskForHooks>,
}

pub type AskForHooks = fn(&Path) -> Result<Vec<LoadedHook>>;

/// How a host's events and answers differ from the terms of `hook`.
pub struct Translation {
    /// Whether this host sent the event.
    pub recognises: fn(&Input) -> bool,
    pub read_input: fn(&mut Input),
    pub fit_answer: fn(Answer, &Input) -> Answer,
}

/// How often in a row a client lets a hook block a stop, with no tool call between.
pub struct BlockCap {
    pub variable: &'static str,
    pub default: u32,
}

/// Where a client looks for hooks.
pub struct SettingsPlaces {
    /// The project's file that a team commits.
    pub shared: &'static str,
    /// The project's file that is one user's alone.
    pub local: Option<&'static str>,
    /// Whether a session that starts in a subfolder reads the shared file of the repository's root.
    pub shared_reaches_subfolders: bool,
    /// Every file for a session's folder and its repository's root. Later files win.
    pub all: fn(&Path, &Path) -> Vec<PathBuf>,
    /// Those of the files that an administrator imposes.
    pub managed: fn() -> Vec<PathBuf>,
    /// The folder of ralph's plugin, if it is installed and these settings files switch it on.
    pub plugin: fn(&[PathBuf]) -> Option<PathBuf>,
}

/// A file that `ralph init` creates whole and never overwrites.
pub struct Template {
    pub file: &'static str,
    pub content: &'static str,
    pub purpose: &'static str,
}

impl Template {
    /// Whether `content` is the template's, whatever line endings git has given it.
    pub fn matches(&self, content: &[u8]) -> bool {
        String::from_utf8_lossy(content).lines().eq(self.content.lines())
    }
}

/// A client's objection to one key of a settings file.
pub struct Complaint {
    pub key: String,
    pub why: String,
}

/// A hook that a client has found in its settings.
pub struct LoadedHook {
    /// The event's name, which may differ in case from the one in the settings.
    pub event: String,
    pub command: Option<String>,
    pub is_enabled: bool,
    pub is_trusted: bool,
}

/// A client's folder for all projects: the one that `variable` names, else `name` in the user's home.
pub(super) fn user_folder(variable: &str, name: &str) -> Option<PathBuf> {
    let configured = env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    configured.or_else(|| Some(env::home_dir()?.join(name)))
}
