//! The one decision. Nothing else ends a run or retries.

#[cfg(test)]
mod harness;
mod limits;
#[cfg(test)]
mod properties;
mod retry;
mod stop;
#[cfg(test)]
mod tests;

use super::ledger::Ledger;
use super::status::Status;
use super::turn::{Evidence, Trigger};
use super::verdict::{Decision, Step, Verdict};
use crate::config::rules::{Goal, Rules};
use crate::gates::result::GateResult;

/// A status and the reason for it.
type Ending = (Status, String);

pub fn decide(rules: &Rules, ledger: &Ledger, trigger: &Trigger, evidence: &Evidence) -> Step {
    let mut ledger = ledger.clone();
    let still_open = matches!(ledger.status, Status::Blocked | Status::Interrupted | Status::Paused);
    match trigger {
        // These would otherwise wake at the user's next prompt.
        Trigger::Cancel(why) if still_open => end(ledger, (Status::Cancelled, why.clone()), Vec::new()),
        _ if !ledger.is_running() => rule(ledger, Verdict::AlreadyEnded),
        Trigger::Cancel(why) => end(ledger, (Status::Cancelled, why.clone()), Vec::new()),
        Trigger::Pause(why) => end(ledger, (Status::Paused, why.clone()), Vec::new()),
        Trigger::OwnerGone(how) => end(ledger, (Status::Interrupted, how.clone()), Vec::new()),
        Trigger::Stop(turn) => stop::decide(rules, ledger, turn, evidence),
        Trigger::Failure(failure) => retry::decide(rules, ledger, failure),
        Trigger::MidTurn { listening } => match limits::money_or_time(&rules.limits, &ledger) {
            Some(ending) => end(ledger, ending, Vec::new()),
            None => {
                let wrap_up = *listening && limits::warn_of_budget(&rules.limits, &mut ledger);
                rule(ledger, Verdict::Proceed { wrap_up })
            }
        },
        Trigger::BeforeFirstTurn => {
            let builds_a_plan = rules.goal == Goal::Built && rules.gates.tasks;
            let plan = evidence.survey.as_ref().filter(|_| builds_a_plan).map(|survey| &survey.plan);
            let ending = (plan.and_then(stop::only_blocked_specs))
                .or_else(|| limits::money_or_time(&rules.limits, &ledger))
                .or_else(|| limits::iterations(&rules.limits, ledger.iteration));
            match ending {
                Some(ending) => end(ledger, ending, Vec::new()),
                None => rule(ledger, Verdict::Proceed { wrap_up: false }),
            }
        }
    }
}

fn rule(ledger: Ledger, verdict: Verdict) -> Step {
    Step::Decided(Box::new(Decision { verdict, ledger, gates: Vec::new() }))
}

fn end(mut ledger: Ledger, (status, reason): Ending, gates: Vec<GateResult>) -> Step {
    ledger.status = status;
    ledger.reason = reason;
    ledger.before_steering = None;
    Step::Decided(Box::new(Decision { verdict: Verdict::EndNow, ledger, gates }))
}
