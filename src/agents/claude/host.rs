//! Claude Code as a host of the hook.

use super::{CLIENT, TASK_TOOLS, TOOLS, schema, settings};
use crate::agents::hook::EventName;
use crate::agents::host::{BlockCap, Events, HostRow, Template};

pub const ROW: HostRow = HostRow {
    name: "Claude Code",
    program: CLIENT.name,
    oldest_version: Some([2, 1, 0]),
    tested_version: [2, 1, 358],
    command: "/ralph",
    init: "ralph init",
    how_to_start: "start `claude`",
    wording: &[],
    events: EVENTS,
    turn_key: "prompt_id",
    translation: None,
    tools: &TOOLS,
    block_cap: Some(BlockCap { variable: "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", default: 8 }),
    settings: settings::PLACES,
    skill: SKILL,
    task_tools: Some(TASK_TOOLS),
    ask_for_complaint: Some(schema::fatal_complaint),
    ask_for_hooks: None,
};

const EVENTS: Events = &[
    // ralph gives each check a deadline of its own, so the client should never cut in.
    (EventName::Stop, 86_400),
    // These may pin a big repository, or end a run and notify.
    (EventName::UserPromptSubmit, 600),
    (EventName::PostToolBatch, 600),
    (EventName::SessionStart, 600),
    (EventName::StopFailure, 60),
    // The user is waiting to leave. Without a timeout the client allows 1.5 seconds.
    (EventName::SessionEnd, 60),
];

const SKILL: &[Template] = &[Template {
    file: ".claude/skills/ralph/SKILL.md",
    content: include_str!("../../../templates/init/SKILL.md"),
    purpose: "the /ralph command",
}];
