//! A doubt is put to the agent once, and never costs a run its `complete`.

use super::{end, spent_limit, stop};
use crate::config::rules::{ProofMode, Rules};
use crate::engine::contract::Contract;
use crate::engine::evidence::Evidence;
use crate::engine::ledger::Ledger;
use crate::engine::status::Status;
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::{Probe, Step, Verdict};
use crate::gates::GateReport;
use crate::gates::tasks;

/// The keys of the doubts that the agent has yet to hear.
pub fn unheard(rules: &Rules, ledger: &Ledger, reports: &[GateReport]) -> Vec<String> {
    if rules.gates.proof == ProofMode::Warn {
        return Vec::new();
    }
    let keys = reports.iter().flat_map(|report| &report.doubts).map(|doubt| &doubt.key);
    keys.filter(|key| !ledger.shown_doubts.contains(*key)).cloned().collect()
}

/// Whether a claim that passes is held back for the agent to answer doubts, which takes another turn.
pub fn are_to_be_put(rules: &Rules, ledger: &Ledger, turn: &Turn, reports: &[GateReport]) -> bool {
    !unheard(rules, ledger, reports).is_empty() && !turn.pause && spent_limit(rules, ledger).is_none()
}

/// Where `step` ends a run short whose claim was only waiting for an answer, that claim stands, if the project
/// is still as it was verified. `ledger` is the one from before the step.
pub fn keep_verified_claim(
    step: Step,
    contract: Contract,
    rules: &Rules,
    ledger: &Ledger,
    trigger: &Trigger,
    evidence: &Evidence,
) -> Step {
    let (Step::Decided(decision), Some(verified)) = (&step, &ledger.doubted_content) else { return step };
    if decision.verdict != Verdict::EndNow
        || !decision.ledger.status.is_exhausted()
        || matches!(trigger, Trigger::Resume)
    {
        return step;
    }
    let Some(present) = &evidence.present else { return Step::Probe(Probe::State) };
    if present.content != *verified {
        return step;
    }
    if let (Trigger::Stop(turn), Some(_)) = (trigger, evidence.iteration) {
        return stop::decide(contract, rules, ledger.clone(), turn, evidence, true);
    }
    // The gates judged this content. Only whether it is committed, and a plan outside git, can have changed.
    let plan_is_open = rules.gates.tasks && tasks::judge(&present.plan, &[]).failed();
    let is_uncommitted = rules.gates.git_clean && present.head.is_some() && !present.is_committed;
    // A review waits for the answer too, so it is still to come.
    if plan_is_open || is_uncommitted || rules.gates.review.enabled {
        return step;
    }
    let reason = format!(
        "every gate that applies passed. The agent's answer was cut short: {}",
        decision.ledger.reason
    );
    end(decision.ledger.clone(), (Status::Complete, reason))
}
