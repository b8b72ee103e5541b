//! A session starts, is compacted, fails or ends.

use anyhow::Result;

use super::{Call, from_ralph, meter};
use crate::agents::hook::{Action, Answer, EventName};
use crate::engine::event::Counters;
use crate::engine::status::Status;
use crate::engine::turn::Trigger;
use crate::{messages, text};

pub fn started(call: &mut Call) -> Result<Answer> {
    let obstacle = call.restore_run(|status| status == Status::Interrupted)?;
    let Some(before) = call.live_run() else { return Ok(Answer::say(from_ralph(Vec::from_iter(obstacle)))) };
    let updated = call.supervisor.update(&before.id, |state, events| {
        call.check_in(state, events);
        // The time before a session starts is not the run's, even where no pid tells of a new client.
        if call.input.source != "compact" {
            state.run.updated_at = chrono::Utc::now();
        }
        state.run.clone()
    })?;
    let Some(run) = updated.filter(|run| run.ledger.is_running()) else { return Ok(Answer::default()) };
    let resumed = (call.input.source != "compact").then(|| {
        format!("this session's run goes on, and `/ralph cancel` ends it.\n{}", Counters::of(&run).line())
    });
    Ok(Answer {
        action: Some(Action::Inform(EventName::SessionStart, messages::agent::context(&run, true))),
        message: from_ralph(resumed.into_iter().collect()),
    })
}

pub fn ended(call: &mut Call) -> Result<Answer> {
    interrupt(call, "the agent's session ended before the work was verified".into())?;
    Ok(Answer::default())
}

pub fn failed(call: &mut Call) -> Result<Answer> {
    cut_off(call, call.input.last_assistant_message.as_deref().unwrap_or("an API error"))
}

/// The client could not get a reply. That is no iteration, and blocking would only ask again.
pub fn cut_off(call: &Call, notice: &str) -> Result<Answer> {
    let why = format!("the agent was cut off ({})", text::one_line(notice, 300));
    let said = interrupt(call, why.clone())?.then(|| {
        format!("{why}. Nothing is counted, and the run goes on at your next prompt in this session.")
    });
    Ok(Answer::say(from_ralph(said.into_iter().collect())))
}

fn interrupt(call: &Call, how: String) -> Result<bool> {
    let Some(run) = call.live_run() else { return Ok(false) };
    let ruling = call.supervisor.rule(&run.id, |state, _| {
        meter::catch_up(state, call.transcript());
        Some(Trigger::OwnerGone(how))
    });
    Ok(ruling?.is_some())
}
