//! Codex as a host of the hook.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::turn_settings::TurnSettings;
use super::{CLIENT, rollout, trust};
use crate::agents::hook::wire::{self, WireEvent};
use crate::agents::hook::{Answer, HookAction, HookEvent, Input};
use crate::agents::host::{
    EntryForm, Events, HookHost, Host, HostRow, SessionFolders, SettingsPlaces, Template, Variables,
    user_folder,
};
use crate::agents::records::entries;
use crate::agents::tools::ToolNames;
use crate::os::files;

pub struct CodexHost;

impl HookHost for CodexHost {
    fn row(&self) -> &'static HostRow {
        &ROW
    }

    /// The events of a whole session have no turn, and there the transcript's name tells.
    fn sent(&self, event: &WireEvent, _: Variables) -> bool {
        let transcript = event.transcript_path.as_ref().and_then(|path| path.file_name()?.to_str());
        event.prompt_id.is_none()
            && (event.turn_id.is_some() || transcript.is_some_and(|name| name.starts_with("rollout-")))
    }

    fn read(&self, mut event: WireEvent, _: Variables) -> Input {
        let turn_id = event.turn_id.take();
        let mut input = event.into_input(Host::Codex);
        // A subagent is a thread with turns and a transcript of its own.
        if input.agent_id.is_some() {
            input.thread = input.transcript.take();
        } else {
            input.prompt_id = turn_id;
        }
        if let Some(rest) = after_mention(input.prompt.trim_start()) {
            input.prompt = format!("/ralph {rest}");
        }
        input
    }

    fn write(&self, mut answer: Answer, event: HookEvent, event_name: &str) -> Value {
        if event == HookEvent::MidTurn {
            return wire::answer_before_tool(answer, event_name);
        }
        // Codex would show both the reason for a halt and the message.
        if answer.action == Some(HookAction::Halt(answer.message.join("\n"))) {
            answer.message.clear();
        }
        wire::answer(&answer, event_name)
    }

    fn is_planning(&self, input: &Input) -> bool {
        TurnSettings::read(input.transcript.as_deref()).is_plan_mode()
    }

    fn is_idle(&self, session_id: &str) -> bool {
        user_folder("CODEX_HOME", ".codex").is_some_and(|home| rollout::is_between_turns(&home, session_id))
    }

    fn forbids_writing(&self, input: &Input, folder: &Path) -> bool {
        TurnSettings::read(input.transcript.as_deref()).forbids_writing(folder)
            && !has_a_rule_for_git(input.cwd.as_deref())
    }
}

/// A saved rule lets its command out of the sandbox.
fn has_a_rule_for_git(cwd: Option<&Path>) -> bool {
    let of_projects = cwd.into_iter().flat_map(Path::ancestors).map(|folder| folder.join(".codex"));
    let folders = user_folder("CODEX_HOME", ".codex").into_iter().chain(of_projects);
    let mut rules = folders.flat_map(|folder| entries(&folder.join("rules")));
    rules.any(|file| files::read_text(&file).ok().flatten().is_none_or(|text| text.contains("git")))
}

/// What follows `$ralph`, which comes as a link to the skill if it was picked from a list.
fn after_mention(prompt: &str) -> Option<&str> {
    match prompt.strip_prefix("[$ralph](") {
        Some(link) => link.split_once(".md)").or(link.split_once(')')).map(|(_, rest)| rest),
        None => prompt
            .strip_prefix("$ralph")
            .filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)),
    }
}

static ROW: HostRow = HostRow {
    name: "Codex",
    program: CLIENT.name,
    oldest_version: None,
    tested_version: [0, 177, 3],
    command: "$ralph",
    init: "ralph init --agent codex",
    // Its sandbox keeps .git read-only, which would leave the work uncommitted.
    how_to_start: "start `codex -s workspace-write --add-dir .git`, trust the hooks",
    flag_to_allow_a_folder: Some("--add-dir"),
    wording: &WORDING,
    events: EVENTS,
    turn_key: Some("turn_id"),
    longest_text: 9_800,
    usage_comes_late: false,
    tools: &ToolNames { shell: &["Bash", "PowerShell"], read: &[], write: &[] },
    block_cap: None,
    most_blocks: None,
    echoes_blocks: false,
    settings: SettingsPlaces {
        shared: HOOKS_FILE,
        local: None,
        shared_reaches_subfolders: true,
        shared_is_the_main_checkouts: true,
        all: settings_files,
        managed: Vec::new,
        plugin: |_| None,
    },
    entries: EntryForm::PLAIN,
    skill: SKILL,
    task_tools: None,
    ask_for_complaint: None,
    ask_for_hooks: Some(trust::loaded_hooks),
    trusts_folder: None,
};

const HOOKS_FILE: &str = ".codex/hooks.json";

const EVENTS: Events = &[
    (HookEvent::Stop, "Stop", 86_400),
    (HookEvent::Prompt, "UserPromptSubmit", 600),
    // No answer to a tool event ends Codex's turn, but one to this event refuses the tool.
    (HookEvent::MidTurn, "PreToolUse", 600),
    (HookEvent::SessionStart, "SessionStart", 600),
    // Codex allows no more, and warns at every start of an entry that asks for more.
    (HookEvent::SessionEnd, "SessionEnd", 3),
];

/// Claude Code's way to say something, and Codex's. Codex refuses a slash command that it does not know.
const WORDING: [(&str, &str); 4] = [
    ("`/ralph ", "`$ralph "),
    ("\n/ralph ", "\n$ralph "),
    ("`claude --continue`", "`codex resume`"),
    ("`claude --worktree NAME`", "`git worktree add`"),
];

/// The hook needs no skill to hear `$ralph`. This one has the agent speak up when Codex skipped the hook.
const SKILL: &[Template] = &[
    Template {
        file: ".agents/skills/ralph/SKILL.md",
        content: include_str!("../../../templates/init/codex/SKILL.md"),
        earlier: &[include_str!("../../../templates/init/earlier/codex-1.md")],
        purpose: "the $ralph command",
    },
    Template {
        file: ".agents/skills/ralph/agents/openai.yaml",
        content: include_str!("../../../templates/init/codex/openai.yaml"),
        earlier: &[],
        purpose: "keeps the agent from using it unasked",
    },
];

/// In a linked worktree, Codex reads the files at the same places in the main checkout.
fn settings_files(folders: &SessionFolders) -> Vec<PathBuf> {
    let users = user_folder("CODEX_HOME", ".codex").map(|folder| folder.join("hooks.json"));
    let start = folders.start.strip_prefix(folders.root).map(|inside| folders.main_checkout.join(inside));
    let projects = [folders.main_checkout.to_owned()].into_iter().chain(start);
    users.into_iter().chain(projects.map(|folder| folder.join(HOOKS_FILE))).collect()
}
