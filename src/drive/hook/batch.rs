//! A round of tools has ended, and another model request is about to start.

use anyhow::Result;

use super::{HookCall, from_ralph};
use crate::agents::hook::{Answer, HookAction};
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::supervisor::{Fact, Submission, TranscriptNews};
use crate::engine::turn::Trigger;
use crate::engine::verdict::Verdict;
use crate::messages;

pub fn handle(call: &mut HookCall) -> Result<Answer> {
    let prompt_id = call.input.prompt_id.as_deref();
    let Some(run) = call.live_run().or_else(|| call.own.clone().filter(|run| run.halts(prompt_id))) else {
        // A later run may have taken the place of the one that this prompt belongs to.
        let displaced = prompt_id.and_then(|_| call.displaced_run()).filter(|run| run.halts(prompt_id));
        return displaced.map_or(Ok(Answer::default()), |run| halt(call, run));
    };
    if run.rules.limits.cost_budget.is_some() {
        call.await_usage();
    }
    let news = TranscriptNews::read(&run, call.transcript());
    let is_metered = news.is_metered;
    let mut facts = vec![call.check_in(), Fact::TranscriptGrew(Box::new(news))];
    facts.extend(
        call.input
            .tool_calls
            .iter()
            .cloned()
            .map(|activity| Fact::Happened(Box::new(Event::Agent { activity }))),
    );
    if is_metered {
        facts.push(Fact::CostChanged);
    }
    let trigger = Trigger::MidTurn { listening: call.input.agent_id.is_none() };
    // Under a subagent the main one is still at work, and only the ending stops it.
    let submission =
        Submission { may_check_ending: call.input.agent_id.is_none(), ..Submission::with(facts, trigger) };
    let decision = call.supervisor.submit(&run, submission)?.decided();
    Ok(match decision {
        Some(decision) if decision.run.halts(prompt_id) => halt(call, decision.run)?,
        Some(decision) if decision.verdict == (Verdict::Proceed { wrap_up: true }) => Answer {
            action: Some(HookAction::Inform(messages::agent::WRAP_UP.into())),
            message: from_ralph(vec![
                "80% of the budget is spent; the agent was told to commit and wrap up.".into(),
            ]),
        },
        _ => Answer::default(),
    })
}

fn halt(call: &HookCall, run: Run) -> Result<Answer> {
    let run = &call.supervisor.store.with_lists(run)?;
    Ok(Answer {
        action: Some(HookAction::Halt(format!("ralph ended the run ({}).", run.ledger().status))),
        message: from_ralph(messages::user::ending(run)),
    })
}
