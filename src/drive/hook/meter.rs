//! Keeps a run's spend up with its transcript.

use std::path::Path;

use anyhow::Result;

use super::Call;
use crate::agents::hook::Answer;
use crate::agents::host::Client;
use crate::agents::transcript::{self, Expected};
use crate::store::State;

/// Adds what is new. Returns false if there is nothing to meter.
pub fn catch_up(state: &mut State, transcript: Option<&Path>) -> bool {
    let charges = match transcript {
        Some(path) => state.transcript.advance(path, &state.run.rules.prices),
        None => state.transcript.advance_threads(&state.run.rules.prices),
    };
    let spend = &mut state.run.ledger.spend;
    charges.iter().for_each(|charges| spend.meter(charges));
    charges.is_some() && !spend.metered.is_empty()
}

/// Codex gives a subagent its task as a prompt, which is the one sure word of where its transcript is.
pub fn thread_prompted(call: &mut Call) -> Result<Answer> {
    if let Some((run, thread)) = call.live_run().zip(call.input.thread.as_deref()) {
        call.supervisor.update(&run.id, |state, _| state.transcript.follow_thread(thread))?;
    }
    Ok(Answer::default())
}

impl Call<'_> {
    /// Claude Code calls the hook a moment before it writes the reply's usage. Codex writes it before a stop.
    pub(super) fn await_usage(&self) {
        if self.input.client == Client::Codex {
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
    pub(super) fn meter_last_reply_at_the_end(&mut self) {
        let (Client::Claude, Some(path), Some(message)) = (
            self.input.client,
            self.input.transcript_path.clone(),
            self.input.last_assistant_message.clone(),
        ) else {
            return;
        };
        self.supervisor.before_ending = Some(Box::new(move |state| {
            transcript::await_reply(&path, None, Expected::Text(&message));
            catch_up(state, Some(&path));
        }));
    }
}
