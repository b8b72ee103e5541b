//! The one decision. Nothing else orders a check or an action, ends a run or retries.
//!
//! `decide` reads no clock, file or process. When it lacks something it asks for it with a [`Step`], and is
//! called again with more [`Evidence`]. So slow checks run only when they are needed, and outside the lock.

mod checks;
#[cfg(test)]
mod checks_tests;
mod doubts;
#[cfg(test)]
mod doubts_tests;
mod ending;
#[cfg(test)]
mod harness;
mod limits;
#[cfg(test)]
mod merge_tests;
#[cfg(test)]
mod properties;
mod retry;
mod review;
#[cfg(test)]
mod review_tests;
mod stop;
#[cfg(test)]
mod tests;
mod tick;

use super::contract::{Claim, Contract};
use super::evidence::Evidence;
use super::ledger::Ledger;
use super::status::Status;
use super::turn::Trigger;
use super::verdict::{Decision, Probe, Step, Verdict};
use crate::agents::attempt::{Failure, FailureKind};
use crate::config::rules::Rules;

/// How the reason starts when a pull could not be merged.
pub const PULL_CONFLICT: &str = "the pull conflicts in";

/// A status and the reason for it.
type Ending = (Status, String);

pub fn decide(
    contract: Contract,
    rules: &Rules,
    ledger: &Ledger,
    trigger: &Trigger,
    evidence: &Evidence,
) -> Step {
    if let Some(settled) = &evidence.settled
        && ledger.is_running()
    {
        return ending::finish(settled, contract, rules, ledger, evidence);
    }
    let step = decide_on_trigger(contract, rules, ledger.clone(), trigger, evidence);
    let step = doubts::keep_verified_claim(step, contract, rules, ledger, trigger, evidence);
    ending::settle(step, contract, trigger, evidence)
}

fn decide_on_trigger(
    contract: Contract,
    rules: &Rules,
    mut ledger: Ledger,
    trigger: &Trigger,
    evidence: &Evidence,
) -> Step {
    let still_open = matches!(ledger.status, Status::Blocked | Status::Interrupted | Status::Paused);
    match trigger {
        // A run that is still open would otherwise wake at the user's next prompt.
        Trigger::Cancel(why) if still_open => end(ledger, (Status::Cancelled, why.clone())),
        Trigger::Approve if ledger.status == Status::NeedsReview => {
            end(ledger, (Status::Approved, "the user reviewed the work and accepted it".into()))
        }
        Trigger::Approve => decided(ledger, Verdict::AlreadyEnded),
        _ if !ledger.is_running() => decided(ledger, Verdict::AlreadyEnded),
        Trigger::Cancel(why) => end(ledger, (Status::Cancelled, why.clone())),
        Trigger::Pause(why) => end(ledger, (Status::Paused, why.clone())),
        Trigger::OwnerGone(how) => end(ledger, (Status::Interrupted, how.clone())),
        Trigger::Stop(turn) => stop::decide(contract, rules, ledger, turn, evidence, false),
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
        Trigger::NoJobIsLeft(common_cause) => {
            let Some(present) = &evidence.present else { return Step::Probe(Probe::State) };
            let left = Vec::from_iter(present.plan.items().iter().filter(|item| !item.is_done()).cloned());
            let ending = limits::money_or_time(&rules.limits, &ledger).or(common_cause.clone());
            let ending = ending.unwrap_or_else(|| stop::left_to_wait(&present.plan, &left, &ledger.parking));
            end(ledger, ending)
        }
        Trigger::Resume => match spent_limit(rules, &ledger) {
            Some(ending) => end(ledger, ending),
            None => decided(ledger, Verdict::Proceed { wrap_up: false }),
        },
        Trigger::BeforeFirstTurn => {
            let Some(present) = &evidence.present else { return Step::Probe(Probe::State) };
            let builds_a_plan = contract.claim == Claim::SignalOrSpecsDone && rules.gates.tasks;
            let blocked =
                if builds_a_plan { stop::only_parked_tasks(&present.plan, &ledger.parking) } else { None };
            if let Some(ending) = blocked.or_else(|| spent_limit(rules, &ledger)) {
                return end(ledger, ending);
            }
            match checks::take_baseline(contract, rules, &mut ledger, evidence, present) {
                Ok(reports) => {
                    let verdict = Verdict::Proceed { wrap_up: false };
                    Step::Decided(Box::new(Decision { reports, ..Decision::new(verdict, ledger) }))
                }
                Err(step) => step,
            }
        }
        Trigger::BeforeRevertibleTurn => match checks::mark_safe_point(rules, &mut ledger, evidence) {
            Ok(()) => decided(ledger, Verdict::Proceed { wrap_up: false }),
            Err(step) => step,
        },
    }
}

fn spent_limit(rules: &Rules, ledger: &Ledger) -> Option<Ending> {
    limits::money_or_time(&rules.limits, ledger)
        .or_else(|| limits::iterations(&rules.limits, ledger.iteration))
}

fn decided(ledger: Ledger, verdict: Verdict) -> Step {
    Step::Decided(Box::new(Decision::new(verdict, ledger)))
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
