//! Turns Codex's hook events into ralph's terms, and ralph's answers into Codex's.

use std::mem::take;

use crate::agents::hook::{Answer, EventName, HookAction, Input, ToolCall};
use crate::agents::host::Translation;

pub const TRANSLATION: Translation = Translation { recognises, read_input, fit_answer };

/// The events of a whole session have no turn, and there the transcript's name tells.
fn recognises(input: &Input) -> bool {
    let transcript = input.transcript_path.as_ref().and_then(|path| path.file_name()?.to_str());
    input.prompt_id.is_none()
        && (input.turn_id.is_some() || transcript.is_some_and(|name| name.starts_with("rollout-")))
}

fn read_input(input: &mut Input) {
    // A subagent is a thread with turns and a transcript of its own.
    if input.agent_id.is_some() {
        input.thread = input.transcript_path.take();
    } else {
        input.prompt_id = input.turn_id.take();
    }
    if input.prompt.split_whitespace().next() == Some(input.client.command()) {
        input.prompt = input.prompt.replacen('$', "/", 1);
    }
    // Codex has no event for a round of tools. This one serves the same end: a look at the limits inside a turn.
    if input.event == EventName::PreToolUse {
        input.event = EventName::PostToolBatch;
        input.tool_calls = Some(vec![ToolCall {
            tool_name: take(&mut input.tool_name),
            tool_input: take(&mut input.tool_input),
            tool_use_id: take(&mut input.tool_use_id),
        }]);
    }
}

fn fit_answer(answer: Answer, input: &Input) -> Answer {
    let action = answer.action.map(|action| match (action, input.event) {
        (HookAction::Halt(why), EventName::PostToolBatch) => {
            HookAction::Deny(format!("{why} Use no more tools, and end your turn now."))
        }
        (HookAction::Inform(_, context), EventName::PostToolBatch) => {
            HookAction::Inform(EventName::PreToolUse, context)
        }
        (HookAction::Halt(why), _) => HookAction::Halt(input.client.reword(&why)),
        (action, _) => action,
    });
    let mut message: Vec<_> = answer.message.iter().map(|line| input.client.reword(line)).collect();
    // Codex would show both the reason for a halt and the message.
    if action == Some(HookAction::Halt(message.join("\n"))) {
        message.clear();
    }
    Answer { action, message }
}
