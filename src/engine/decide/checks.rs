//! The order of checks and actions after a turn, and which results count.
//!
//! Each function returns `Err` with the step that must be taken before it can answer.

use super::limits;
use crate::config::rules::{ProofMode, Rules};
use crate::engine::contract::{Contract, GateSet};
use crate::engine::evidence::{ActionOutcome, Evidence, ProjectState, reports_in_stages};
use crate::engine::ledger::{Ledger, Pass};
use crate::engine::turn::Automation;
use crate::engine::verdict::{Action, ActionKind, Probe, Step};
use crate::gates::GateReport;
use crate::gates::result::{AbnormalExit, Gate, GateResult, Outcome};

/// What is known about the project as it is now.
pub struct TurnChecks<'a> {
    pub contract: Contract,
    pub rules: &'a Rules,
    pub ledger: &'a Ledger,
    pub evidence: &'a Evidence,
}

impl TurnChecks<'_> {
    /// Orders the commit, the rollback and the pull. They come before the gates, which must see what they leave.
    pub fn act_before_gates(&self, automation: Automation) -> Result<(), Step> {
        let evidence = self.evidence;
        if !evidence.is_past(ActionKind::Commit) && self.guardrails_pass()? && automation.commit {
            let ask_for_message = limits::money_or_time(&self.rules.limits, self.ledger).is_none();
            return Err(Step::Act(Action::Commit { ask_for_message }));
        }
        if automation.test && !evidence.is_past(ActionKind::RollBack) {
            let tests = self.report(Gate::Tests)?.result;
            if automation.roll_back && broke(&tests) {
                return Err(Step::Act(Action::RollBack(Box::new(tests))));
            }
        }
        if automation.pull && !evidence.is_past(ActionKind::Pull) {
            return Err(Step::Act(Action::Pull));
        }
        Ok(())
    }

    /// The reports that a turn is judged on, in the order in which they are shown.
    pub fn gate_reports(&self, claimed: bool) -> Result<Vec<GateReport>, Step> {
        let gates: &[Gate] = match self.contract.gates {
            GateSet::None => &[],
            GateSet::Document => &[Gate::Document],
            GateSet::Work if claimed => &Gate::AS_CHECKED,
            GateSet::Work if self.rules.guardrails.is_empty() => &[],
            GateSet::Work => &[Gate::Guardrails],
        };
        reports_in_stages(gates, |gate| known_report(gate, self.rules, self.ledger, self.evidence))
            .map_err(|(gate, earlier)| Step::Probe(Probe::Gate(gate, earlier)))
    }

    /// Orders the merge of a job's work, which every gate has passed. A merge that fails rejects the claim.
    pub fn merge(&self) -> Result<GateReport, Step> {
        let present = self.evidence.present.as_ref().ok_or(Step::Probe(Probe::State))?;
        let result = match self.evidence.merge().ok_or(Step::Act(Action::Merge))? {
            ActionOutcome::Merged(result) => (**result).clone(),
            ActionOutcome::NeedsTheUser(why) => Gate::Merge.fail(why, Vec::new()),
            _ => Gate::Merge.fail("it was cut short; claim completion again", Vec::new()),
        };
        Ok(GateReport::new(present.content.clone(), present.head.clone(), result))
    }

    /// Orders the push and the user's other tasks.
    pub fn act_after_gates(&self, automation: Automation) -> Result<(), Step> {
        let evidence = self.evidence;
        if evidence.conflicts().is_some() {
            return Ok(());
        }
        if automation.push && !evidence.is_past(ActionKind::Push) {
            return Err(Step::Act(Action::Push));
        }
        if automation.tasks && !evidence.is_past(ActionKind::RunTasks) && self.guardrails_pass()? {
            return Err(Step::Act(Action::RunTasks));
        }
        Ok(())
    }

    fn guardrails_pass(&self) -> Result<bool, Step> {
        if !self.contract.checks_work() || self.rules.guardrails.is_empty() {
            return Ok(true);
        }
        Ok(!self.report(Gate::Guardrails)?.result.failed())
    }

    pub fn report(&self, gate: Gate) -> Result<GateReport, Step> {
        known_report(gate, self.rules, self.ledger, self.evidence)
            .ok_or(Step::Probe(Probe::Gate(gate, Vec::new())))
    }
}

/// Has the tests run before the first paid call, where a gate will need to know how they stood.
pub fn take_baseline(
    contract: Contract,
    rules: &Rules,
    ledger: &mut Ledger,
    evidence: &Evidence,
    present: &ProjectState,
) -> Result<Vec<GateReport>, Step> {
    let is_needed = rules.gates.proof != ProofMode::Off || rules.gates.allow_failing;
    if !is_needed || !contract.checks_work() || ledger.iteration > 0 {
        return Ok(Vec::new());
    }
    let tests = TurnChecks { contract, rules, ledger, evidence }.report(Gate::Tests)?;
    // What the tests wrote is not the first turn's progress.
    if evidence.after_turn.as_ref().is_some_and(|before| before.work != present.work) {
        ledger.see(&present.work);
    }
    remember(rules, ledger, evidence, present);
    ledger.known_faults.extend(tests.result.failed_commands().map(|run| run.fingerprint.clone()));
    Ok(vec![tests])
}

/// Has the project marked for a rollback, if its tests pass.
pub fn mark_safe_point(rules: &Rules, ledger: &mut Ledger, evidence: &Evidence) -> Result<(), Step> {
    let present = evidence.present.as_ref().ok_or(Step::Probe(Probe::State))?;
    if ledger.tests_failed_on.as_ref() != Some(&present.content)
        && !evidence.is_past(ActionKind::MarkSafePoint)
    {
        let tests = known_report(Gate::Tests, rules, ledger, evidence)
            .ok_or(Step::Probe(Probe::Gate(Gate::Tests, Vec::new())))?;
        if tests.result.result == Outcome::Pass {
            return Err(Step::Act(Action::MarkSafePoint));
        }
    }
    if !evidence.reports.is_empty() {
        // What the tests wrote is not the coming turn's progress.
        ledger.see(&present.work);
    }
    remember(rules, ledger, evidence, present);
    Ok(())
}

/// Keeps what later turns can use of the results for the present content.
pub fn remember(rules: &Rules, ledger: &mut Ledger, evidence: &Evidence, present: &ProjectState) {
    for gate in Gate::AS_CHECKED.into_iter().filter(|gate| gate.runs_commands()) {
        let Some(report) = known_report(gate, rules, ledger, evidence) else { continue };
        let passed = report.result.result == Outcome::Pass;
        if gate == Gate::Tests {
            ledger.tests_failed_on = if passed { None } else { Some(report.content.clone()) };
            // The gate also passes with failures that are allowed, but that commit is not green.
            let is_green = passed && report.result.commands.iter().all(|command| command.passed());
            if is_green && !report.ran_no_test && present.is_as_committed {
                ledger.last_green_commit = present.head.clone();
            }
        }
        if passed {
            ledger.passes.retain(|pass| pass.result.name != gate);
            ledger.passes.push(Pass {
                content: report.content,
                result: report.result,
                ran_no_test: report.ran_no_test,
            });
        }
    }
}

/// The gate's report for the present content: from this decision, or a pass from an earlier one.
fn known_report(gate: Gate, rules: &Rules, ledger: &Ledger, evidence: &Evidence) -> Option<GateReport> {
    if let Some(report) = evidence.report(gate) {
        return Some(report);
    }
    let present = evidence.present.as_ref()?;
    let pass = ledger.passes.iter().find(|pass| pass.result.name == gate)?;
    if pass.content != present.content || !ran_the_present_commands(&pass.result, rules) {
        return None;
    }
    let report = GateReport::new(pass.content.clone(), present.head.clone(), pass.result.clone());
    Some(GateReport { ran_no_test: pass.ran_no_test, ..report })
}

fn ran_the_present_commands(result: &GateResult, rules: &Rules) -> bool {
    let mut ran = result.commands.iter().map(|run| &run.command);
    match (result.name, &rules.gates.test_command) {
        (Gate::Guardrails, _) => ran.eq(rules.guardrails.iter().map(|guardrail| &guardrail.command)),
        // The suites of subfolders come after it, and follow from the content.
        (_, Some(command)) if rules.test_command_is_detected => ran.next() == Some(command),
        (_, Some(command)) => ran.eq([command]),
        // A command that was detected stays the run's.
        (_, None) => true,
    }
}

/// Tests that the run's time limit cut short say nothing against the turn.
fn broke(tests: &GateResult) -> bool {
    tests.failed_commands().any(|run| run.abnormal_exit != Some(AbnormalExit::OutOfTime))
}
