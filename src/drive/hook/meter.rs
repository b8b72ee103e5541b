//! Keeps a run's spend up with its transcript.

use std::path::Path;

use super::Call;
use crate::sys::store::State;
use crate::sys::transcript::{self, Expected};

/// Adds what is new. Returns false if there is nothing to meter.
pub fn catch_up(state: &mut State, transcript: Option<&Path>) -> bool {
    let charges = transcript.and_then(|path| state.transcript.advance(path, &state.run.rules.prices));
    let spend = &mut state.run.ledger.spend;
    charges.iter().for_each(|charges| spend.meter(charges));
    charges.is_some() && !spend.metered.is_empty()
}

impl Call<'_> {
    /// The client calls the hook a moment before it writes the reply's usage.
    pub(super) fn await_usage(&self) {
        let text = self.input.last_assistant_message.as_deref().map(Expected::Text);
        if let Some((path, expected)) =
            self.transcript().zip(self.input.last_tool_use_id().map(Expected::ToolUse).or(text))
        {
            transcript::await_reply(path, self.input.agent_id.as_deref(), expected);
        }
    }

    /// Without a budget no turn waits for its usage, except the last, so that the total is whole.
    pub(super) fn meter_last_reply_at_the_end(&mut self) {
        let (Some(path), Some(message)) =
            (self.input.transcript_path.clone(), self.input.last_assistant_message.clone())
        else {
            return;
        };
        self.judge.before_ending = Some(Box::new(move |state| {
            transcript::await_reply(&path, None, Expected::Text(&message));
            catch_up(state, Some(&path));
        }));
    }
}
