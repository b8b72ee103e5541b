//! The check before a run ends short, so that the report can say what state the work is in.
//!
//! The ending is settled first, and nothing that the check finds or takes changes it.

use super::checks::{self, TurnChecks};
use crate::config::rules::Rules;
use crate::engine::contract::Contract;
use crate::engine::evidence::Evidence;
use crate::engine::ledger::Ledger;
use crate::engine::status::Status;
use crate::engine::turn::Trigger;
use crate::engine::verdict::{Decision, Probe, Step, Verdict};
use crate::gates::GateReport;
use crate::gates::result::Gate;

/// Holds back an ending that is to be checked.
pub fn settle(step: Step, contract: Contract, trigger: &Trigger, evidence: &Evidence) -> Step {
    let Step::Decided(decision) = step else { return step };
    let status = decision.ledger.status;
    let must_end_at_once = matches!(status, Status::Cancelled | Status::Interrupted | Status::TimeExceeded);
    let is_to_be_checked = decision.verdict == Verdict::EndNow
        && evidence.may_check_ending
        && contract.checks_work()
        && !status.is_final()
        && !must_end_at_once
        && !matches!(trigger, Trigger::BeforeFirstTurn);
    if is_to_be_checked { Step::Settle(decision) } else { Step::Decided(decision) }
}

/// `ledger` is the stored one, whose cost and clock have gone on since `settled`.
pub fn finish(
    settled: &Decision,
    contract: Contract,
    rules: &Rules,
    ledger: &Ledger,
    evidence: &Evidence,
) -> Step {
    let mut decision = Box::new(settled.clone());
    decision.ledger.spend = ledger.spend.clone();
    decision.ledger.elapsed = ledger.elapsed;
    if !evidence.may_check_ending {
        return Step::Decided(decision);
    }
    let Some(present) = &evidence.present else { return Step::Probe(Probe::State) };
    if ledger.iteration == 0 && ledger.has_seen(&present.work) {
        return Step::Decided(decision);
    }
    match reports(&TurnChecks { contract, rules, ledger, evidence }) {
        Ok(reports) => decision.at_ending = reports,
        Err(step) => return step,
    }
    // Nobody pays for a review of work that ends short, but one that was made of this content still holds.
    let reviews =
        settled.reports.iter().filter(|it| it.result.name == Gate::Review && it.content == present.content);
    decision.at_ending.extend(reviews.cloned());
    checks::remember(rules, &mut decision.ledger, evidence, present);
    Step::Decided(decision)
}

/// Open tasks do not hold up the proof here, or a bent test would pass unseen into the next run.
fn reports(checks: &TurnChecks) -> Result<Vec<GateReport>, Step> {
    let mut reports = checks.gate_reports(true)?;
    if !reports.iter().any(|report| report.result.name == Gate::Tests && report.result.failed()) {
        reports.retain(|report| report.result.name != Gate::Proof);
        let proof = checks.evidence.report(Gate::Proof);
        reports.push(proof.ok_or_else(|| Step::Probe(Probe::Gate(Gate::Proof, reports.clone())))?);
        reports.sort_by_key(|report| report.result.name);
    }
    Ok(reports)
}
