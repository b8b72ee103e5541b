//! Codex as a host of the hook.

use std::path::{Path, PathBuf};

use super::{CLIENT, hook, trust};
use crate::agents::hook::EventName;
use crate::agents::host::{Events, HostRow, SettingsPlaces, Template, user_folder};
use crate::agents::tools::ToolNames;

pub const ROW: HostRow = HostRow {
    name: "Codex",
    program: CLIENT.name,
    oldest_version: None,
    tested_version: [0, 177, 3],
    command: "$ralph",
    init: "ralph init --agent codex",
    // Its sandbox keeps .git read-only, and a run is complete only once its work is committed.
    how_to_start: "start `codex -s workspace-write --add-dir .git`, trust the hooks",
    wording: &WORDING,
    events: EVENTS,
    turn_key: "turn_id",
    translation: Some(hook::TRANSLATION),
    tools: &ToolNames { shell: &["Bash", "PowerShell"], read: &[], write: &[] },
    block_cap: None,
    settings: SettingsPlaces {
        shared: HOOKS_FILE,
        local: None,
        shared_reaches_subfolders: true,
        all: settings_files,
        managed: Vec::new,
        plugin: |_| None,
    },
    skill: SKILL,
    task_tools: None,
    ask_for_complaint: None,
    ask_for_hooks: Some(trust::loaded_hooks),
};

const HOOKS_FILE: &str = ".codex/hooks.json";

const EVENTS: Events = &[
    (EventName::Stop, 86_400),
    (EventName::UserPromptSubmit, 600),
    // No answer to a tool event ends Codex's turn, but one to this event refuses the tool.
    (EventName::PreToolUse, 600),
    (EventName::SessionStart, 600),
    // Codex allows no more, and warns at every start of an entry that asks for more.
    (EventName::SessionEnd, 3),
];

/// Claude Code's way to say something, and Codex's. Codex refuses a slash command that it does not know.
const WORDING: [(&str, &str); 5] = [
    ("`/ralph ", "`$ralph "),
    ("\n/ralph ", "\n$ralph "),
    ("`claude --continue`", "`codex resume`"),
    ("`claude --worktree NAME`", "`git worktree add`"),
    ("`ralph init`", "`ralph init --agent codex`"),
];

/// The hook needs no skill to hear `$ralph`. This one has the agent speak up when Codex skipped the hook.
const SKILL: &[Template] = &[
    Template {
        file: ".agents/skills/ralph/SKILL.md",
        content: include_str!("../../../templates/init/codex/SKILL.md"),
        purpose: "the $ralph command",
    },
    Template {
        file: ".agents/skills/ralph/agents/openai.yaml",
        content: include_str!("../../../templates/init/codex/openai.yaml"),
        purpose: "keeps the agent from using it unasked",
    },
];

fn settings_files(project_dir: &Path, root: &Path) -> Vec<PathBuf> {
    let users = user_folder("CODEX_HOME", ".codex").map(|folder| folder.join("hooks.json"));
    users.into_iter().chain([root.join(HOOKS_FILE), project_dir.join(HOOKS_FILE)]).collect()
}
