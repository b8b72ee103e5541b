//! Claude Code as a host of the hook.

use std::time::Duration;

use super::transcript::last_reply::{Expected, await_reply, last_reply};
use super::{CLIENT, TASK_TOOLS, TOOLS, schema, settings};
use crate::agents::hook::wire::WireEvent;
use crate::agents::hook::{HookEvent, Input};
use crate::agents::host::{BlockCap, EntryForm, Events, HookHost, Host, HostRow, Template, Variables};

pub struct ClaudeHost;

impl HookHost for ClaudeHost {
    fn row(&self) -> &'static HostRow {
        &ROW
    }

    fn sent(&self, _: &WireEvent, _: Variables) -> bool {
        true
    }

    fn read(&self, event: WireEvent, variable: Variables) -> Input {
        let owner_pid = variable("CLAUDE_PID").and_then(|pid| pid.trim().parse().ok());
        Input { owner_pid, ..event.into_input(Host::Claude) }
    }

    fn last_message(&self, input: &Input) -> Option<String> {
        input.last_message.clone().or_else(|| last_reply(input.transcript.as_deref()?))
    }

    fn await_usage(&self, input: &Input) {
        let text = input.last_message.as_deref().map(Expected::Text);
        let expected = input.last_tool_use_id().map(Expected::ToolUse).or(text);
        if let Some((path, expected)) = input.transcript.as_deref().zip(expected) {
            await_reply(path, input.agent_id.as_deref(), expected);
        }
    }
}

static ROW: HostRow = HostRow {
    name: "Claude Code",
    program: CLIENT.name,
    // This is the first version to send all that ralph reads, the last part being `CLAUDE_PID`.
    oldest_version: Some([2, 1, 214]),
    tested_version: [2, 1, 358],
    command: "/ralph",
    init: "ralph init",
    how_to_start: "start `claude`",
    flag_to_allow_a_folder: None,
    wording: &[],
    events: EVENTS,
    turn_key: Some("prompt_id"),
    // The client replaces a text of 10,000 with a preview.
    longest_text: 9_800,
    usage_comes_late: true,
    tools: &TOOLS,
    block_cap: Some(BlockCap { variable: "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", default: 8 }),
    most_blocks: None,
    echoes_blocks: false,
    settings: settings::PLACES,
    entries: EntryForm { default_timeout, ..EntryForm::PLAIN },
    skill: SKILL,
    task_tools: Some(TASK_TOOLS),
    ask_for_complaint: Some(schema::fatal_complaint),
    ask_for_hooks: None,
    trusts_folder: None,
};

const EVENTS: Events = &[
    // ralph gives each check a deadline of its own, so the client should never cut in.
    (HookEvent::Stop, "Stop", 86_400),
    // These may pin a big repository, or end a run and notify.
    (HookEvent::Prompt, "UserPromptSubmit", 600),
    (HookEvent::MidTurn, "PostToolBatch", 600),
    (HookEvent::SessionStart, "SessionStart", 600),
    (HookEvent::ApiFailure, "StopFailure", 60),
    // The user is waiting to leave.
    (HookEvent::SessionEnd, "SessionEnd", 60),
];

const SKILL: &[Template] = &[Template {
    file: ".claude/skills/ralph/SKILL.md",
    content: include_str!("../../../templates/init/SKILL.md"),
    earlier: &[include_str!("../../../templates/init/earlier/claude-1.md")],
    purpose: "the /ralph command",
}];

fn default_timeout(event: HookEvent) -> Duration {
    match event {
        HookEvent::Prompt => Duration::from_secs(30),
        HookEvent::SessionEnd => Duration::from_millis(1_500),
        _ => Duration::from_secs(600),
    }
}
