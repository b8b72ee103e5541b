//! A round of tools has ended, and another model request is about to start.

use anyhow::Result;

use super::{Call, from_ralph, meter};
use crate::agents::hook::{Action, Answer, EventName};
use crate::engine::event::{Dollars, Event};
use crate::engine::run::Run;
use crate::engine::turn::Trigger;
use crate::engine::verdict::Verdict;
use crate::messages;

pub fn handle(call: &mut Call) -> Result<Answer> {
    let prompt_id = call.input.prompt_id.as_deref();
    let Some(run) = call.live_run().or_else(|| call.own.clone().filter(|run| run.halts(prompt_id))) else {
        // A later run may have taken the place of the one that this prompt belongs to.
        let displaced =
            prompt_id.and_then(|_| call.displaced_run()).filter(|state| state.run.halts(prompt_id));
        return Ok(displaced.map(|state| halt(&state.run)).unwrap_or_default());
    };
    if run.rules.limits.cost_budget.is_some() {
        call.await_usage();
    }
    let ruling = call.supervisor.rule(&run.id, |state, events| {
        call.check_in(state, events);
        events.extend(call.input.tool_activity().map(|activity| Event::Agent { activity }));
        if meter::catch_up(state, call.transcript()) {
            events.push(Event::Spent { cost: Dollars(state.run.ledger.spend.total()) });
        }
        Some(Trigger::MidTurn { listening: call.input.agent_id.is_none() })
    })?;
    Ok(match ruling {
        Some(ruling) if ruling.run.halts(prompt_id) => halt(&ruling.run),
        Some(ruling) if ruling.verdict == (Verdict::Proceed { wrap_up: true }) => Answer {
            action: Some(Action::Inform(EventName::PostToolBatch, messages::agent::WRAP_UP.into())),
            message: from_ralph(vec![
                "80% of the budget is spent; the agent was told to commit and wrap up.".into(),
            ]),
        },
        _ => Answer::default(),
    })
}

fn halt(run: &Run) -> Answer {
    Answer {
        action: Some(Action::Halt(format!("ralph ended the run ({}).", run.ledger.status))),
        message: from_ralph(messages::user::ending(run)),
    }
}
