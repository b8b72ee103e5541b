//! A session starts, is compacted, fails or ends.

use anyhow::Result;

use super::{HookCall, from_ralph};
use crate::agents::hook::{Answer, EventName, HookAction};
use crate::engine::event::Counters;
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, Submission};
use crate::engine::turn::Trigger;
use crate::{messages, text};

pub fn started(call: &mut HookCall) -> Result<Answer> {
    let obstacle = call.restore_run(|status| status == Status::Interrupted)?;
    let Some(before) = call.live_run() else { return Ok(Answer::say(from_ralph(Vec::from_iter(obstacle)))) };
    let is_a_new_start = call.input.source != "compact";
    let mut facts = vec![call.check_in()];
    if is_a_new_start {
        facts.extend(call.supervisor.changes_while_stopped(&before)?);
        // The time before a session starts is not the run's, even where no pid tells of a new client.
        facts.push(Fact::ClockStoodStill);
    }
    let Some(run) = call.supervisor.record(&before, facts)?.filter(|run| run.ledger().is_running()) else {
        return Ok(Answer::default());
    };
    let mut message = Vec::new();
    if is_a_new_start {
        let counters = Counters::of(&run).line();
        message.push(format!("this session's run goes on, and `/ralph cancel` ends it.\n{counters}"));
    }
    Ok(Answer {
        action: Some(HookAction::Inform(EventName::SessionStart, messages::agent::context(&run, true))),
        message: from_ralph(message),
    })
}

pub fn ended(call: &mut HookCall) -> Result<Answer> {
    interrupt(call, "the agent's session ended before the work was verified".into())?;
    Ok(Answer::default())
}

pub fn failed(call: &mut HookCall) -> Result<Answer> {
    cut_off(call, call.input.last_assistant_message.as_deref().unwrap_or("an API error"))
}

/// The client could not get a reply. That is no iteration, and blocking would only ask again.
pub fn cut_off(call: &HookCall, notice: &str) -> Result<Answer> {
    let why = format!("the agent was cut off ({})", text::one_line(notice, 300));
    if !interrupt(call, why.clone())? {
        return Ok(Answer::default());
    }
    Ok(Answer::say(from_ralph(vec![format!(
        "{why}. Nothing is counted, and the run goes on at your next prompt in this session."
    )])))
}

/// Returns whether the session had a run.
fn interrupt(call: &HookCall, how: String) -> Result<bool> {
    let Some(run) = call.live_run() else { return Ok(false) };
    let submission = Submission::with(vec![call.catch_up(&run)], Trigger::OwnerGone(how));
    Ok(call.supervisor.submit(&run, submission)?.decided().is_some())
}
