//! Puts a decision into its run, and makes the events that tell of it.

use chrono::Utc;

use crate::cost::money::Dollars;
use crate::engine::event::{Counters, Event};
use crate::engine::evidence::Evidence;
use crate::engine::run::{Check, Run, Totals};
use crate::engine::turn::Turn;
use crate::engine::verdict::{Decision, Verdict};
use crate::gates::GateReport;
use crate::gates::result::{Gate, GateResult};

pub fn decision(run: &mut Run, decision: Decision, evidence: &Evidence, turn: Option<&Turn>) -> Vec<Event> {
    let Decision { verdict, ledger, mut reports, claimed, at_tick, at_ending, .. } = decision;
    run.ledger = ledger;
    let mut events = Vec::new();
    reports.extend(at_tick);
    reports.sort_by_key(|report| report.result.name);
    if let (Verdict::Continue(_) | Verdict::EndNow, Some(iteration), Some(turn)) =
        (&verdict, evidence.iteration, turn)
    {
        let check = check_of(run, reports, evidence, claimed);
        events.extend(iteration_event(run, iteration, turn, evidence, claimed, check.gates.clone()));
        // Guardrails alone do not take the place of a fuller picture.
        let is_fuller = check.gates.iter().any(|gate| gate.name == Gate::Tests)
            || !check.gates.is_empty() && run.gates().len() <= check.gates.len();
        if claimed || is_fuller {
            run.last_check = Some(check);
        }
    }
    if !at_ending.is_empty() {
        run.last_check = Some(check_of(run, at_ending, evidence, claimed));
    }
    if verdict == Verdict::EndNow {
        run.pause_requested = false;
        events.push(Event::ended(run));
    }
    events
}

fn check_of(run: &mut Run, reports: Vec<GateReport>, evidence: &Evidence, claimed: bool) -> Check {
    let mut check = Check {
        iteration: run.ledger.iteration,
        commit: run.observed.head.clone(),
        is_unclaimed: !claimed && run.contract.checks_work(),
        had_uncommitted_files: evidence.present.as_ref().is_some_and(|present| !present.is_as_committed),
        ..Check::default()
    };
    for mut report in reports {
        if report.result.failed() {
            check.findings.extend(report.findings);
            check.only_old_failures |= report.only_old_failures;
        }
        if let Some(comparison) = report.comparison {
            run.observed.comparison = comparison;
        }
        if check.is_unclaimed {
            // A doubt is about work that was offered as done.
            report.result.doubts.clear();
        }
        check.gates.push(report.result);
    }
    check
}

fn iteration_event(
    run: &mut Run,
    iteration: u32,
    turn: &Turn,
    evidence: &Evidence,
    claimed: bool,
    gates: Vec<GateResult>,
) -> Option<Event> {
    let own_tasks = if evidence.was_rolled_back() { &[][..] } else { &turn.own_tasks };
    let items = evidence.present.as_ref()?.plan.items();
    run.name_next_task(items, own_tasks);
    run.observed.progress_counted_at = Some(Utc::now());
    let now = Totals { cost: run.ledger.spend.total(), elapsed: run.ledger.elapsed };
    let before = std::mem::replace(&mut run.last_totals, now);
    Some(Event::Iteration {
        claimed,
        cost: Dollars(now.cost - before.cost),
        tokens: turn.tokens,
        seconds: now.elapsed.saturating_sub(before.elapsed).as_secs_f64(),
        gates,
        counters: Counters { iteration, ..Counters::of(run) },
        tasks: [&run.ledger.parking.applied_to(items), own_tasks].concat(),
    })
}
