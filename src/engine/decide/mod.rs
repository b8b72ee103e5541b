//! The one decision. Nothing else orders a check or an action, ends a run or retries.
//!
//! `decide` reads no clock, file or process. When it lacks something it asks for it with a [`Step`], and is
//! called again with more [`Evidence`]. So slow checks run only when they are needed, and outside the lock.

mod checks;
#[cfg(test)]
mod checks_tests;
#[cfg(test)]
mod harness;
mod limits;
#[cfg(test)]
mod properties;
mod retry;
mod stop;
#[cfg(test)]
mod tests;

use super::contract::{Claim, Contract};
use super::evidence::Evidence;
use super::ledger::Ledger;
use super::status::Status;
use super::turn::Trigger;
use super::verdict::{Decision, Probe, Step, Verdict};
use crate::agents::attempt::{Failure, FailureKind};
use crate::config::rules::Rules;

/// A status and the reason for it.
type Ending = (Status, String);

pub fn decide(
    contract: Contract,
    rules: &Rules,
    ledger: &Ledger,
    trigger: &Trigger,
    evidence: &Evidence,
) -> Step {
    let mut ledger = ledger.clone();
    let still_open = matches!(ledger.status, Status::Blocked | Status::Interrupted | Status::Paused);
    match trigger {
        // A run that is still open would otherwise wake at the user's next prompt.
        Trigger::Cancel(why) if still_open => end(ledger, (Status::Cancelled, why.clone())),
        _ if !ledger.is_running() => decided(ledger, Verdict::AlreadyEnded),
        Trigger::Cancel(why) => end(ledger, (Status::Cancelled, why.clone())),
        Trigger::Pause(why) => end(ledger, (Status::Paused, why.clone())),
        Trigger::OwnerGone(how) => end(ledger, (Status::Interrupted, how.clone())),
        Trigger::Stop(turn) => stop::decide(contract, rules, ledger, turn, evidence),
        Trigger::Failure(failure) => retry::decide(rules, ledger, failure),
        Trigger::StoppedAtLimit => {
            // The agent's final figure may be below the running one. The attempt is then merely lost.
            let message = "the agent was stopped at a limit".into();
            retry::decide(rules, ledger, &Failure { kind: FailureKind::Transient, message })
        }
        Trigger::MidTurn { listening } => match limits::money_or_time(&rules.limits, &ledger) {
            Some(ending) => end(ledger, ending),
            None => {
                let wrap_up = *listening && limits::warn_of_budget(&rules.limits, &mut ledger);
                decided(ledger, Verdict::Proceed { wrap_up })
            }
        },
        Trigger::Resume => proceed_within_limits(rules, ledger),
        Trigger::BeforeFirstTurn => {
            let Some(present) = &evidence.present else { return Step::Probe(Probe::State) };
            let builds_specs = contract.claim == Claim::SignalOrSpecsDone && rules.gates.tasks;
            match stop::only_blocked_specs(&present.plan) {
                Some(ending) if builds_specs => end(ledger, ending),
                _ => proceed_within_limits(rules, ledger),
            }
        }
        Trigger::BeforeRevertibleTurn => match checks::mark_safe_point(rules, &mut ledger, evidence) {
            Ok(()) => decided(ledger, Verdict::Proceed { wrap_up: false }),
            Err(step) => step,
        },
    }
}

fn proceed_within_limits(rules: &Rules, ledger: Ledger) -> Step {
    let ending = limits::money_or_time(&rules.limits, &ledger)
        .or_else(|| limits::iterations(&rules.limits, ledger.iteration));
    match ending {
        Some(ending) => end(ledger, ending),
        None => decided(ledger, Verdict::Proceed { wrap_up: false }),
    }
}

fn decided(ledger: Ledger, verdict: Verdict) -> Step {
    Step::Decided(Box::new(Decision { verdict, ledger, reports: Vec::new(), claimed: false }))
}

fn end(mut ledger: Ledger, ending: Ending) -> Step {
    record_ending(&mut ledger, ending);
    decided(ledger, Verdict::EndNow)
}

fn record_ending(ledger: &mut Ledger, (status, reason): Ending) {
    ledger.status = status;
    ledger.reason = reason;
    ledger.before_steering = None;
}
