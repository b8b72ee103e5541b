//! A session starts, is compacted, fails or ends.

use anyhow::Result;

use super::{HookCall, from_ralph};
use crate::agents::hook::{Answer, HookAction};
use crate::engine::event::Counters;
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, Submission};
use crate::engine::turn::Trigger;
use crate::{messages, text};

pub fn started(call: &mut HookCall) -> Result<Answer> {
    if call.input.may_follow_clear && call.own.is_none() {
        return after_clear(call);
    }
    let obstacle = call.restore_run(|status| status == Status::Interrupted)?;
    let Some(before) = call.live_run() else { return Ok(Answer::say(from_ralph(Vec::from_iter(obstacle)))) };
    let is_a_new_start = !call.input.follows_compaction;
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
        action: Some(HookAction::Inform(messages::agent::context(&run, true))),
        message: from_ralph(message),
    })
}

/// A cleared chat is a new session, and the user would not know that the run stayed with the old one.
fn after_clear(call: &HookCall) -> Result<Answer> {
    let is_of_this_client = |run: &Run| !run.owner.is_loop && run.owner.pid == call.input.owner_pid;
    let Some(mut run) = call.supervisor.latest()?.filter(is_of_this_client) else {
        return Ok(Answer::default());
    };
    if call.input.follows_clear {
        // The end of the old session may not have been heard yet. With no pid, the run may be another window's.
        run = if run.owner.pid.is_some() {
            left_behind(call, run)?
        } else {
            taken_from_an_idle_chat(call, run)?
        };
    }
    let is_waiting = matches!(run.ledger().status, Status::Interrupted | Status::Blocked);
    if !is_waiting || call.supervisor.record(&run, vec![call.unless_duplicate()])?.is_none() {
        return Ok(Answer::default());
    }
    Ok(Answer::say(from_ralph(vec![format!(
        "the run \"{}\" is waiting, and nothing checks this new chat. `/ralph resume` takes it up here, and `/ralph cancel` ends it.",
        text::one_line(&run.job.task, 80)
    )])))
}

/// Frees a run whose own chat is between turns, in a host that ends no session when the user opens another.
pub fn taken_from_an_idle_chat(call: &HookCall, run: Run) -> Result<Run> {
    let is_anothers = run.ledger().is_running() && !run.is_owned_by(&call.input.session_id);
    if is_anothers && call.input.host.protocol().is_idle(&run.owner.session_id) {
        left_behind(call, run)
    } else {
        Ok(run)
    }
}

fn left_behind(call: &HookCall, run: Run) -> Result<Run> {
    if !run.ledger().is_running() {
        return Ok(run);
    }
    let gone = Submission::of(Trigger::OwnerGone("its chat was cleared before the work was verified".into()));
    Ok(call.supervisor.submit(&run, gone)?.decided().map_or(run, |decision| decision.run))
}

pub fn ended(call: &mut HookCall) -> Result<Answer> {
    // The chat may have stood idle for hours before it was closed, so that time is not counted.
    interrupt(call, Vec::new(), "the agent's session ended before the work was verified".into())?;
    Ok(Answer::default())
}

pub fn failed(call: &mut HookCall) -> Result<Answer> {
    cut_off(call, call.input.last_message.as_deref().unwrap_or("an API error"))
}

/// The client could not get a reply. That is no iteration, and blocking would only ask again.
pub fn cut_off(call: &HookCall, notice: &str) -> Result<Answer> {
    let why = format!("the agent was cut off ({})", text::one_line(notice, 300));
    if !interrupt(call, vec![Fact::OwnerKeptWorking], why.clone())? {
        return Ok(Answer::default());
    }
    Ok(Answer::say(from_ralph(vec![format!(
        "{why}. Nothing is counted, and the run goes on at your next prompt in this session."
    )])))
}

/// Returns whether the session had a run.
fn interrupt(call: &HookCall, mut facts: Vec<Fact>, how: String) -> Result<bool> {
    let Some(run) = call.live_run() else { return Ok(false) };
    facts.push(call.catch_up(&run));
    let submission = Submission::with(facts, Trigger::OwnerGone(how));
    Ok(call.supervisor.submit(&run, submission)?.decided().is_some())
}
