//! When a claim is reviewed, and when the review is left to the user.

use super::checks::TurnChecks;
use super::{Ending, limits};
use crate::config::rules::Rules;
use crate::engine::ledger::Ledger;
use crate::engine::status::Status;
use crate::engine::verdict::{Probe, Step};
use crate::gates::GateReport;
use crate::gates::result::Gate;
use crate::gates::review::history::Impasse;
use crate::text;

/// The review's report for a claim that the free gates have judged. `None` if the run has no review.
pub fn report(
    checks: &TurnChecks,
    free: &[GateReport],
    puts_doubts: bool,
) -> Result<Option<GateReport>, Step> {
    let TurnChecks { contract, rules, ledger, evidence } = checks;
    let Some(present) = &evidence.present else { return Err(Step::Probe(Probe::State)) };
    if !contract.checks_work() || !rules.gates.review.enabled {
        return Ok(None);
    }
    let result = if free.iter().any(|report| report.result.failed()) || evidence.conflicts().is_some() {
        Gate::Review.skip("not run until the other gates pass")
    } else if let Some(report) = evidence.report(Gate::Review) {
        return Ok(Some(report));
    } else if puts_doubts {
        Gate::Review.skip("not run until the doubts are answered")
    } else if let Some((_, spent)) = limits::money_or_time(&rules.limits, ledger) {
        Gate::Review.fail(format!("not run, since {spent}"), Vec::new())
    } else {
        return Err(Step::Probe(Probe::Gate(Gate::Review, free.to_vec())));
    };
    Ok(Some(GateReport::new(present.content.clone(), present.head.clone(), result)))
}

/// Ends a run whose review has failed, if another turn would not settle it. `said` is the agent's side.
pub fn ending(
    failed: &GateReport,
    rules: &Rules,
    ledger: &Ledger,
    iteration: u32,
    said: &str,
) -> Option<Ending> {
    let review = failed.review.as_ref()?;
    let why = match review.impasse(iteration, rules.gates.review.max_rounds)? {
        // A reviewer that a limit cut off has not failed, and that limit ends the run.
        Impasse::NoVerdict(_) if limits::money_or_time(&rules.limits, ledger).is_some() => return None,
        Impasse::NoVerdict(why) => {
            return Some((
                Status::NeedsReview,
                format!("the other gates pass, but the reviewer gave no verdict: {why}"),
            ));
        }
        Impasse::NothingChanged => "the agent claimed completion again with nothing changed".to_owned(),
        Impasse::NoRoundLeft => {
            format!("the review has had its {}", text::count(review.rounds.len(), "round"))
        }
    };
    let findings = Vec::from_iter(failed.findings.iter().map(|finding| finding.text.as_str()));
    let reviewers_side = match &findings[..] {
        [] => "The latest work is not reviewed".to_owned(),
        findings => format!("The reviewer found: {}", text::one_line(&findings.join("; "), 1_000)),
    };
    Some((Status::NeedsReview, format!("{why}. {reviewers_side}. The agent said: \"{said}\"")))
}
