//! The clients that run ralph as a hook.
//!
//! Each implements [`HookHost`] in its own folder, and [`Host`] is the list of them. Code that depends on the
//! host goes through the trait, and does not ask which host it is.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::attempt::BackgroundTask;
use super::hook::wire::{self, WireEvent};
use super::hook::{Answer, HookAction, HookEvent, Input};
use super::tools::ToolNames;
use super::{claude, codex, copilot, gemini};

/// A client as a host of the hook. The defaults are for one that does just as Claude Code does.
pub trait HookHost: Sync {
    /// Its events, registration, size limit and wording.
    fn row(&self) -> &'static HostRow;

    /// Whether this host sent the event. It is asked where the entry does not name its host.
    fn sent(&self, event: &WireEvent, variable: Variables) -> bool;

    /// Puts the event in ralph's terms, with its owner and its transcript.
    fn read(&self, event: WireEvent, variable: Variables) -> Input;

    fn write(&self, answer: Answer, _: HookEvent, event_name: &str) -> Value {
        wire::answer(&answer, event_name)
    }

    /// The lines that the hook prints for what `write` gave. The last is the answer.
    fn lines(&self, answer: Value) -> Vec<Value> {
        vec![answer]
    }

    /// What the host takes for the answer in a hook's stdout.
    fn answer_in<'a>(&self, stdout: &'a str) -> &'a str {
        stdout
    }

    /// The agent's final message at a stop.
    fn last_message(&self, input: &Input) -> Option<String> {
        input.last_message.clone()
    }

    /// The API error that has ended the turn, in a host that reports such an end as an ordinary stop.
    fn error_at_stop(&self, _: &Input) -> Option<String> {
        None
    }

    /// The work that goes on while the agent stops, and that will wake it.
    fn background(&self, input: &Input) -> Vec<BackgroundTask> {
        input.background.clone()
    }

    /// Whether the agent that stops may only make a plan, and then has to wait for the user.
    fn is_planning(&self, input: &Input) -> bool {
        input.names_plan_mode
    }

    /// Whether a session is known to be between two turns.
    fn is_idle(&self, _session_id: &str) -> bool {
        false
    }

    /// Whether the client's own record shows that nothing the agent does can write to the folder.
    fn forbids_writing(&self, _: &Input, _folder: &Path) -> bool {
        false
    }

    /// Waits until the transcript has the cost of the reply that the hook was called for.
    fn await_usage(&self, _: &Input) {}
}

/// Looks up a variable of the hook's environment.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    #[default]
    Claude,
    Codex,
    Copilot,
    Gemini,
}

impl Host {
    pub const ALL: [Host; 4] = [Host::Claude, Host::Codex, Host::Copilot, Host::Gemini];

    pub fn protocol(self) -> &'static dyn HookHost {
        match self {
            Host::Claude => &claude::host::ClaudeHost,
            Host::Codex => &codex::host::CodexHost,
            Host::Copilot => &copilot::host::CopilotHost,
            Host::Gemini => &gemini::host::GeminiHost,
        }
    }

    /// The others follow Claude Code's form, so an event is its own only if none of them knows it.
    pub fn that_sent(event: &WireEvent, variable: Variables) -> Host {
        Host::ALL.into_iter().rev().find(|host| host.protocol().sent(event, variable)).unwrap_or_default()
    }

    pub fn read(self, event: WireEvent, variable: Variables) -> Result<Input> {
        ensure!(
            !event.session_id.is_empty(),
            "the hook's input has no session_id; it expects the client's hook JSON"
        );
        Ok(self.protocol().read(event, variable))
    }

    /// The lines that answer an event, in this host's form and with the commands that its user types.
    pub fn write(self, mut answer: Answer, event: HookEvent) -> Vec<Value> {
        answer.message.iter_mut().for_each(|line| *line = self.reword(line));
        if let Some(HookAction::Halt(why)) = &mut answer.action {
            *why = self.reword(why);
        }
        let protocol = self.protocol();
        protocol.lines(protocol.write(answer, event, self.name_of(event)))
    }

    pub fn row(self) -> &'static HostRow {
        self.protocol().row()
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

    pub fn event_named(self, name: &str) -> HookEvent {
        self.events()
            .iter()
            .find(|(_, known, _)| *known == name)
            .map_or(HookEvent::Other, |(event, ..)| *event)
    }

    pub fn name_of(self, event: HookEvent) -> &'static str {
        self.events().iter().find(|(known, ..)| *known == event).map_or("", |(_, name, _)| name)
    }

    /// The project's files in which some host looks for ralph's hook.
    pub fn project_files() -> impl Iterator<Item = (Host, &'static str)> + Clone {
        Host::ALL.into_iter().flat_map(|host| {
            let places = &host.row().settings;
            [places.shared].into_iter().chain(places.local).map(move |file| (host, file))
        })
    }

    /// Advice that was written for Claude Code, with the commands that this client's user types.
    pub fn reword(self, advice: &str) -> String {
        let advice = advice.replace("`ralph init`", &format!("`{}`", self.init()));
        self.row().wording.iter().fold(advice, |advice, (old, new)| advice.replace(old, new))
    }
}

/// Each event that ralph listens to, with the host's name for it and its timeout in seconds.
pub type Events = &'static [(HookEvent, &'static str, u32)];

/// What is particular to one host. A field is `None` where the host has no such thing.
pub struct HostRow {
    /// What the client is called in messages.
    pub name: &'static str,
    pub program: &'static str,
    /// Older versions lack an event, a field or an answer that ralph relies on.
    pub oldest_version: Option<[u32; 3]>,
    pub tested_version: [u32; 3],

    /// What the user types to ask for a run.
    pub command: &'static str,
    /// The command line that sets this client up.
    pub init: &'static str,
    /// What the user does next, after that command line.
    pub how_to_start: &'static str,
    /// The flag with which its sandbox lets the agent write to one more folder, such as git's.
    pub flag_to_allow_a_folder: Option<&'static str>,
    /// Pairs of Claude Code's way to say something and this client's.
    pub wording: &'static [(&'static str, &'static str)],

    pub events: Events,
    /// The key under which an event names its turn.
    pub turn_key: Option<&'static str>,
    /// The most that reaches the agent whole, in UTF-16 units.
    pub longest_text: usize,
    /// The host writes a reply's cost to the transcript only after it has called the hook.
    pub usage_comes_late: bool,
    pub tools: &'static ToolNames,
    pub block_cap: Option<BlockCap>,
    /// How often after one prompt a hook may send the agent back, whatever the agent does between.
    pub most_blocks: Option<u32>,
    /// A hook's reason for sending the agent back comes through the hooks again, as a prompt.
    pub echoes_blocks: bool,

    pub settings: SettingsPlaces,
    pub entries: EntryForm,
    /// The files that give the user `command`. The first is the main one.
    pub skill: &'static [Template],
    /// The variable that gives the agent a task list when the settings make it 1.
    pub task_tools: Option<&'static str>,

    /// Asks the client why it would not load ralph's hook from a settings file.
    pub ask_for_complaint: Option<fn(&Path) -> Option<Complaint>>,
    /// Asks a client whose user must trust each hook which ones it has loaded in a folder.
    pub ask_for_hooks: Option<AskForHooks>,
    /// Whether the user has trusted a folder, in a client that skips the hooks of any other in silence.
    pub trusts_folder: Option<fn(&Path) -> bool>,
}

pub type AskForHooks = fn(&Path) -> Result<Vec<LoadedHook>>;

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
    /// Whether a session in a linked worktree reads only the main checkout's file.
    pub shared_is_the_main_checkouts: bool,
    /// Every file that a session reads. Later files win.
    pub all: fn(&SessionFolders) -> Vec<PathBuf>,
    /// Those of the files that an administrator imposes.
    pub managed: fn() -> Vec<PathBuf>,
    /// The folder of ralph's plugin, if it is installed and these settings files switch it on.
    pub plugin: fn(&[PathBuf]) -> Option<PathBuf>,
}

/// Where a session starts.
pub struct SessionFolders<'a> {
    pub start: &'a Path,
    /// The top of the working tree.
    pub root: &'a Path,
    /// The top of the repository's main working tree.
    pub main_checkout: &'a Path,
}

/// How a host's hook entries differ from Claude Code's.
pub struct EntryForm {
    /// What a `timeout` of 1 means.
    pub timeout_unit: Duration,
    /// The time that an entry gets which sets none.
    pub default_timeout: fn(HookEvent) -> Duration,
    /// The entry names its host. The hosts that came first are known by their events.
    pub names_host: bool,
    /// What follows ralph's command in a new entry.
    pub line_end: &'static str,
    /// The `version` that a file of hooks must state.
    pub file_version: Option<u32>,
}

impl EntryForm {
    pub const PLAIN: EntryForm = EntryForm {
        timeout_unit: Duration::from_secs(1),
        default_timeout: |_| Duration::from_secs(600),
        names_host: false,
        line_end: "",
        file_version: None,
    };
}

/// A file that `ralph init` creates whole, and leaves alone once the user has edited it.
pub struct Template {
    pub file: &'static str,
    pub content: &'static str,
    /// What earlier releases wrote there, which is no edit of the user's.
    pub earlier: &'static [&'static str],
    pub purpose: &'static str,
}

impl Template {
    pub fn matches(&self, content: &[u8]) -> bool {
        has_the_lines_of(self.content, content)
    }

    pub fn matches_earlier(&self, content: &[u8]) -> bool {
        self.earlier.iter().any(|earlier| has_the_lines_of(earlier, content))
    }
}

/// Git may have given the file other line endings.
fn has_the_lines_of(template: &str, content: &[u8]) -> bool {
    String::from_utf8_lossy(content).lines().eq(template.lines())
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

/// A client's file of JSON, which may have lines of comments. One that cannot be read holds nothing.
pub(super) fn read_json(file: Option<PathBuf>) -> Value {
    let text = file.and_then(|file| crate::os::files::read_text(&file).ok()?).unwrap_or_default();
    let json = String::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
    serde_json::from_str(&json).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hosts_events_are_known_without_a_flag() {
        for (json, variables, host) in [
            (r#"{"prompt_id": "1"}"#, &["COPILOT_CLI", "GEMINI_SESSION_ID"][..], Host::Claude),
            (r#"{"session_id": "1"}"#, &["COPILOT_CLI", "CLAUDE_CODE_SESSION_ID"], Host::Claude),
            (r#"{"turn_id": "1"}"#, &["COPILOT_CLI"], Host::Codex),
            (r#"{"transcript_path": "/rollout-1.jsonl"}"#, &[], Host::Codex),
            (r#"{"session_id": "2"}"#, &["COPILOT_CLI", "CLAUDE_CODE_SESSION_ID"], Host::Copilot),
            (r#"{"sessionId": "2", "stopReason": "end_turn"}"#, &[], Host::Copilot),
            (r#"{"session_id": "1"}"#, &["COPILOT_CLI", "GEMINI_SESSION_ID"], Host::Gemini),
            (r#"{"hook_event_name": "AfterAgent"}"#, &[], Host::Gemini),
        ] {
            let variable = |name: &str| variables.contains(&name).then(|| "1".to_owned());
            assert_eq!(
                Host::that_sent(&WireEvent::parse(json.as_bytes()).unwrap(), &variable),
                host,
                "{json}"
            );
        }
    }
}
