//! The check after an iteration that finishes an item. It only informs the next prompt, and ends no run.

use super::checks::TurnChecks;
use crate::engine::ledger::Ledger;
use crate::engine::verdict::{Probe, Step};
use crate::gates::GateReport;
use crate::gates::result::{Gate, GateResult};
use crate::plan::pin::Plan;

pub fn reports(checks: &TurnChecks, plan: &Plan) -> Result<Vec<GateReport>, Step> {
    let finished = checks.ledger.newly_done(plan.items());
    if finished.is_empty() || !checks.contract.checks_work() {
        return Ok(Vec::new());
    }
    let tests = checks.report(Gate::Tests)?;
    let Some(of_the_items) = checks.evidence.item_checks.clone() else {
        return Err(Step::Probe(Probe::ItemChecks(
            finished.iter().map(|item| item.key().to_owned()).collect(),
        )));
    };
    Ok(vec![tests, checks.report(Gate::Integrity)?, of_the_items])
}

/// The failures that are not the start's. A finding is among them once, since the agent may stand by its change.
pub fn newly_wrong(ledger: &mut Ledger, reports: &[GateReport]) -> Vec<GateResult> {
    let mut results = Vec::new();
    for report in reports.iter().filter(|report| report.result.failed() && !report.only_old_failures) {
        let mut result = report.result.clone();
        if !report.findings.is_empty() {
            let new =
                report.findings.iter().filter(|finding| ledger.known_faults.insert(finding.key.clone()));
            result.findings = new.map(|finding| finding.text.clone()).collect();
            if result.findings.is_empty() {
                continue;
            }
        } else if result.name == Gate::Tests
            && result.failed_commands().all(|run| ledger.known_faults.contains(&run.fingerprint))
        {
            continue;
        }
        results.push(result);
    }
    results
}
