//! Gemini CLI as a host of the hook.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{TOOLS, transcript};
use crate::agents::hook::wire::WireEvent;
use crate::agents::hook::{HookEvent, Input};
use crate::agents::host::{
    self, EntryForm, Events, HookHost, Host, HostRow, SessionFolders, SettingsPlaces, Template, Variables,
};

/// What follows this line is the text of the files that the user has named after an `@`.
const ATTACHED_FILES: &str = "\n--- Content from referenced files ---\n";

pub struct GeminiHost;

impl HookHost for GeminiHost {
    fn row(&self) -> &'static HostRow {
        &ROW
    }

    fn sent(&self, event: &WireEvent, variable: Variables) -> bool {
        matches!(event.hook_event_name.as_deref(), Some("AfterAgent" | "BeforeAgent" | "AfterTool"))
            || variable("GEMINI_SESSION_ID").as_ref() == Some(&event.session_id)
    }

    fn read(&self, mut event: WireEvent, _: Variables) -> Input {
        let mut input =
            Input { last_message: event.prompt_response.take(), ..event.into_input(Host::Gemini) };
        if let Some(end_of_typed) = input.prompt.find(ATTACHED_FILES) {
            input.prompt.truncate(end_of_typed);
        }
        input
    }

    fn error_at_stop(&self, input: &Input) -> Option<String> {
        transcript::last_error(input.transcript.as_deref()?)
    }

    /// The event joins all that the agent has said since the user's prompt, earlier claims included.
    fn last_message(&self, input: &Input) -> Option<String> {
        input.transcript.as_deref().and_then(transcript::last_reply).or_else(|| input.last_message.clone())
    }
}

static ROW: HostRow = HostRow {
    name: "Gemini",
    program: "gemini",
    oldest_version: None,
    tested_version: [0, 72, 0],
    command: "/ralph",
    init: "ralph init --agent gemini",
    how_to_start: "start `gemini`, trust the folder",
    flag_to_allow_a_folder: None,
    wording: &[
        ("`claude --continue`", "`gemini --resume`"),
        ("`claude --worktree NAME`", "`git worktree add`"),
    ],
    events: EVENTS,
    turn_key: None,
    longest_text: 9_800,
    usage_comes_late: false,
    tools: &TOOLS,
    block_cap: None,
    most_blocks: None,
    echoes_blocks: true,
    settings: SettingsPlaces {
        shared: SETTINGS_FILE,
        local: None,
        shared_reaches_subfolders: false,
        shared_is_the_main_checkouts: false,
        all: settings_files,
        managed: Vec::new,
        plugin: |_| None,
    },
    entries: EntryForm {
        timeout_unit: Duration::from_millis(1),
        default_timeout: |_| Duration::from_secs(60),
        names_host: true,
        // Gemini reads the shell's 127 as "block", so a missing ralph would hold every chat. It only warns of a 1.
        line_end: if cfg!(windows) { "" } else { " || exit 1" },
        file_version: None,
    },
    skill: &[Template {
        file: ".gemini/commands/ralph.toml",
        content: include_str!("../../../templates/init/gemini/ralph.toml"),
        earlier: &[],
        purpose: "the /ralph command",
    }],
    task_tools: None,
    ask_for_complaint: None,
    ask_for_hooks: None,
    trusts_folder: Some(trusts_folder),
};

const SETTINGS_FILE: &str = ".gemini/settings.json";

const EVENTS: Events = &[
    (HookEvent::Stop, "AfterAgent", 86_400),
    (HookEvent::Prompt, "BeforeAgent", 600),
    (HookEvent::MidTurn, "AfterTool", 600),
    (HookEvent::SessionStart, "SessionStart", 600),
    (HookEvent::SessionEnd, "SessionEnd", 60),
];

/// The variable moves the home, and not the folder in it.
fn user_file(name: &str) -> Option<PathBuf> {
    Some(host::user_folder("GEMINI_CLI_HOME", "")?.join(name))
}

fn settings_files(folders: &SessionFolders) -> Vec<PathBuf> {
    user_file(SETTINGS_FILE).into_iter().chain([folders.start.join(SETTINGS_FILE)]).collect()
}

/// The rule for the deepest folder decides.
fn trusts_folder(folder: &Path) -> bool {
    let rules = host::read_json(user_file(".gemini/trustedFolders.json"));
    let covering = rules.as_object().into_iter().flatten().filter(|(path, rule)| {
        let path = Path::new(path);
        folder.starts_with(if *rule == "TRUST_PARENT" { path.parent().unwrap_or(path) } else { path })
    });
    env::var("GEMINI_CLI_TRUST_WORKSPACE").is_ok_and(|value| value == "true")
        || host::read_json(user_file(SETTINGS_FILE))["security"]["folderTrust"]["enabled"] == false
        || covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, rule)| rule != "DO_NOT_TRUST")
}
