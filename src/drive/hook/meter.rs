//! Keeps a run's spend up with its transcript.

use anyhow::Result;

use super::HookCall;
use crate::agents::hook::Answer;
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
    pub(super) fn await_usage(&self) {
        self.input.host.protocol().await_usage(self.input);
    }

    /// Without a budget no turn waits for its usage, except the last, so that the total is whole.
    pub(super) fn last_reply(&self) -> Option<LastReply> {
        if !self.input.host.row().usage_comes_late {
            return None;
        }
        Some(LastReply { transcript: self.input.transcript.clone()?, text: self.input.last_message.clone()? })
    }

    /// What the transcript has gained since the run last read it.
    pub(super) fn catch_up(&self, run: &Run) -> Fact {
        Fact::TranscriptGrew(Box::new(TranscriptNews::read(run, self.transcript())))
    }
}
