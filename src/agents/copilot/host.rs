//! Copilot CLI as a host of the hook. It also runs the entries that were made for Claude Code.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::{background, transcript};
use crate::agents::attempt::BackgroundTask;
use crate::agents::hook::wire::{self, WireEvent};
use crate::agents::hook::{Answer, HookAction, HookEvent, Input};
use crate::agents::host::{
    self, EntryForm, Events, HookHost, Host, HostRow, SessionFolders, SettingsPlaces, Template, Variables,
};
use crate::agents::tools::ToolNames;
use crate::text;

/// In plan mode this stands before each prompt, also before a hook's reason for sending the agent back.
const PLAN_MODE_MARK: &str = "[[PLAN]] ";
/// On a screen, the user's words in that mode come at the end of these instructions.
const PLAN_REQUEST: &str = "I want to create an implementation plan.";
const AUTOPILOT_NUDGE: &str = "You have not yet marked the task as complete using the task_complete tool.";

pub struct CopilotHost;

impl HookHost for CopilotHost {
    fn row(&self) -> &'static HostRow {
        &ROW
    }

    /// A client that Copilot has started inherits its variable, so the event must not be another's.
    fn sent(&self, event: &WireEvent, variable: Variables) -> bool {
        let is_anothers = event.prompt_id.is_some()
            || Host::Codex.protocol().sent(event, variable)
            || variable("CLAUDE_CODE_SESSION_ID").as_ref() == Some(&event.session_id);
        !is_anothers && (event.stop_reason.is_some() || variable("COPILOT_CLI").is_some())
    }

    fn read(&self, mut event: WireEvent, variable: Variables) -> Input {
        let folder = user_folder();
        // A subagent has a session of its own, but its work and its cost are those of the user's session.
        if let Some(parent) = event.parent_agent_id.take() {
            event.session_id =
                folder.as_ref().and_then(|it| transcript::session_of(it, &parent)).unwrap_or(parent);
        }
        // An entry in Copilot's own spelling gets input that names no event, and only a stop can be told.
        let is_unnamed = event.hook_event_name.is_none() && event.stop_reason.is_none();
        let is_new = event.source == "new";
        let mut input = event.into_input(Host::Copilot);
        if is_unnamed {
            input.event = HookEvent::Other;
        }
        input.owner_pid = variable("COPILOT_LOADER_PID").and_then(|pid| pid.parse().ok());
        input.may_follow_clear = is_new && input.owner_pid.is_some();
        if let Some(typed) = input.prompt.strip_prefix(PLAN_MODE_MARK) {
            let request =
                typed.strip_prefix(PLAN_REQUEST).and_then(|rest| rest.split_once("\n\nMy request: "));
            input.prompt = request.map_or(typed, |(_, request)| request).to_owned();
        }
        input.is_nudge = input.prompt.starts_with(AUTOPILOT_NUDGE);
        if let Some(arguments) = skill_arguments(&input.prompt) {
            input.prompt = format!("/ralph {arguments}");
        }
        // Only a stop says where the transcript is.
        let usual = folder.map(|folder| transcript::file(&folder, &input.session_id));
        input.transcript = input.transcript.or(usual);
        input
    }

    fn write(&self, answer: Answer, event: HookEvent, event_name: &str) -> Value {
        match &answer.action {
            _ if event == HookEvent::MidTurn => wire::answer_before_tool(answer, event_name),
            Some(HookAction::Inform(context)) => {
                let context = text::plain(context);
                let mut fields = wire::answer(&Answer::say(answer.message.clone()), event_name);
                fields["additionalContext"] = context.into();
                fields
            }
            Some(HookAction::Halt(why)) => json!({"decision": "block", "reason": wire::shown(why)}),
            Some(HookAction::Block(_)) | None => wire::answer(&answer, event_name),
        }
    }

    /// Copilot never shows a `systemMessage`, but it does show a line of progress before the answer.
    fn lines(&self, answer: Value) -> Vec<Value> {
        let progress = answer.get("systemMessage").map(|words| json!({"type": "progress", "message": words}));
        progress.into_iter().chain([answer]).collect()
    }

    fn answer_in<'a>(&self, mut stdout: &'a str) -> &'a str {
        while let Some((line, rest)) = stdout.split_once('\n')
            && serde_json::from_str::<Value>(line).is_ok_and(|line| line["type"] == "progress")
        {
            stdout = rest;
        }
        stdout
    }

    fn last_message(&self, input: &Input) -> Option<String> {
        input
            .last_message
            .clone()
            .or_else(|| transcript::await_last_reply(input.transcript.as_deref()?, input.sent_at))
    }

    fn background(&self, input: &Input) -> Vec<BackgroundTask> {
        input.transcript.as_deref().map(background::running).unwrap_or_default()
    }

    fn is_planning(&self, input: &Input) -> bool {
        input.transcript.as_deref().is_some_and(transcript::is_in_plan_mode)
    }

    fn await_usage(&self, input: &Input) {
        if let Some((path, time)) = input.transcript.as_deref().zip(input.sent_at) {
            transcript::await_rows(path, time);
        }
    }
}

/// What the user typed after `/ralph`. On a screen, Copilot gives the hook the whole skill in place of that.
fn skill_arguments(prompt: &str) -> Option<&str> {
    let (opening, skill) = prompt.split_once("\n\n<skill-context name=\"ralph\">\n")?;
    if opening.contains('\n') || !opening.starts_with("The user explicitly invoked") {
        return None;
    }
    let (skill, _) = skill.rsplit_once("</skill-context>")?;
    Some(skill.split_once("\n\nARGUMENTS: ").map_or("", |(_, arguments)| arguments))
}

static ROW: HostRow = HostRow {
    name: "Copilot",
    program: "copilot",
    // This is the first version to give the agent what a hook adds to a prompt.
    oldest_version: Some([1, 0, 65]),
    tested_version: [1, 0, 102],
    command: "/ralph",
    init: "ralph init --agent copilot",
    how_to_start: "start `copilot`, trust the folder",
    flag_to_allow_a_folder: None,
    wording: &[
        ("`claude --continue`", "`copilot --continue`"),
        ("`claude --worktree NAME`", "`git worktree add`"),
    ],
    events: EVENTS,
    turn_key: None,
    longest_text: 9_800,
    usage_comes_late: false,
    // An entry in Claude Code's form is told Claude Code's names for the tools.
    tools: &ToolNames { shell: &["Bash"], read: &["Read", "Grep", "Glob"], write: &["Write", "Edit"] },
    block_cap: None,
    most_blocks: Some(8),
    echoes_blocks: true,
    settings: SettingsPlaces {
        shared: HOOKS_FILE,
        local: None,
        shared_reaches_subfolders: true,
        shared_is_the_main_checkouts: false,
        all: settings_files,
        managed: Vec::new,
        plugin: |_| None,
    },
    entries: EntryForm {
        default_timeout: |_| Duration::from_secs(30),
        names_host: true,
        file_version: Some(1),
        ..EntryForm::PLAIN
    },
    skill: &[Template {
        file: ".github/skills/ralph/SKILL.md",
        content: include_str!("../../../templates/init/copilot/SKILL.md"),
        earlier: &[],
        purpose: "the /ralph command",
    }],
    task_tools: None,
    ask_for_complaint: None,
    ask_for_hooks: None,
    trusts_folder: Some(trusts_folder),
};

const HOOKS_FILE: &str = ".github/hooks/ralph.json";

const EVENTS: Events = &[
    (HookEvent::Stop, "Stop", 86_400),
    (HookEvent::Prompt, "UserPromptSubmit", 600),
    // No answer after a tool ends Copilot's turn, but one to this event refuses the tool.
    (HookEvent::MidTurn, "PreToolUse", 600),
    (HookEvent::SessionStart, "SessionStart", 600),
    (HookEvent::SessionEnd, "SessionEnd", 60),
];

fn user_folder() -> Option<PathBuf> {
    host::user_folder("COPILOT_HOME", ".copilot")
}

fn settings_files(folders: &SessionFolders) -> Vec<PathBuf> {
    let claudes = &Host::Claude.row().settings;
    let projects = [claudes.shared].into_iter().chain(claudes.local).chain([HOOKS_FILE]);
    let users = user_folder().map(|folder| folder.join("hooks/ralph.json"));
    users.into_iter().chain(projects.map(|file| folders.root.join(file))).collect()
}

fn trusts_folder(folder: &Path) -> bool {
    let config = host::read_json(user_folder().map(|folder| folder.join("config.json")));
    let mut trusted = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    env::var("COPILOT_ALLOW_ALL").is_ok_and(|value| value == "true")
        || trusted.any(|above| folder.starts_with(above))
}
