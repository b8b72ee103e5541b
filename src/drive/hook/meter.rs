//! Keeps a run's spend up with its transcript.

use anyhow::Result;

use super::HookCall;
use crate::agents::hook::Answer;
use crate::agents::host::Host;
use crate::agents::transcript::{self, Expected};
use crate::engine::run::Run;
use crate::engine::supervisor::{Fact, LastReply, TranscriptNews};

/// Codex gives a subagent its task as a prompt, which is the one sure word of where its transcript is.
pub fn thread_prompted(call: &mut HookCall) -> Result<Answer> {
    if let Some((run, thread)) = call.live_run().zip(call.input.thread.as_deref()) {
        call.supervisor.record(&run, vec![Fact::SubagentStarted(thread.to_owned())])?;
    }
    Ok(Answer::default())
}

impl HookCall<'_> {
    /// Claude Code calls the hook a moment before it writes the reply's usage. Codex writes it before a stop.
    pub(super) fn await_usage(&self) {
        if self.input.client == Host::Codex {
            return;
        }
        let text = self.input.last_assistant_message.as_deref().map(Expected::Text);
        if let Some((path, expected)) =
            self.transcript().zip(self.input.last_tool_use_id().map(Expected::ToolUse).or(text))
        {
            transcript::await_reply(path, self.input.agent_id.as_deref(), expected);
        }
    }

    /// Without a budget no turn waits for its usage, except the last, so that the total is whole.
    pub(super) fn last_reply(&self) -> Option<LastReply> {
        if self.input.client != Host::Claude {
            return None;
        }
        Some(LastReply {
            transcript: self.input.transcript_path.clone()?,
            text: self.input.last_assistant_message.clone()?,
        })
    }

    /// What the transcript has gained since the run last read it.
    pub(super) fn catch_up(&self, run: &Run) -> Fact {
        Fact::TranscriptGrew(Box::new(TranscriptNews::read(run, self.transcript())))
    }
}
