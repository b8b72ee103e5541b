//! Doubts, the baseline and approval.

use super::harness::{Harness, claims, says};
use crate::config::rules::ProofMode;
use crate::cost::money::Money;
use crate::engine::status::Status;
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::{ContinueReason, Verdict};
use crate::gates::result::Gate;

const DOUBTED: Verdict =
    Verdict::Continue(ContinueReason { claim_rejected: false, doubted: true, wrap_up: false });

fn doubting() -> Harness {
    Harness { doubts: vec!["first".into(), "second".into()], ..Harness::new() }
}

#[test]
fn doubts_are_put_once_and_together_and_trip_no_breaker() {
    let mut harness = doubting();
    harness.rules.limits.no_progress = Some(1);
    assert_eq!((harness.stop(claims()), harness.ledger.shown_doubts.len()), (DOUBTED, 2));
    assert_eq!((harness.stop(claims()), harness.ledger.status), (Verdict::EndNow, Status::Complete));
    assert!(!harness.ledger.halts_tools());
}

#[test]
fn no_doubt_is_put_without_a_turn_or_money_or_when_it_is_only_to_be_reported() {
    let cases: [fn(&mut Harness, &mut Turn); 4] = [
        |harness, _| harness.rules.limits.max_iterations = Some(1),
        |harness, turn| {
            harness.rules.limits.cost_budget = Some(harness.rules.limits.cost_per_iteration);
            turn.unmetered = true;
        },
        |_, turn| turn.pause = true,
        |harness, _| harness.rules.gates.proof = ProofMode::Warn,
    ];
    for prepare in cases {
        let mut harness = doubting();
        let mut turn = claims();
        prepare(&mut harness, &mut turn);
        assert_eq!((harness.stop(turn), harness.ledger.status), (Verdict::EndNow, Status::Complete));
    }
}

#[test]
fn an_answer_without_a_claim_goes_on_and_the_claim_stands_at_the_cap() {
    let mut harness = doubting();
    harness.rules.limits.max_iterations = Some(3);
    harness.work().stop(claims());
    harness.stop(says("Let me look."));
    assert_eq!(harness.ledger.status, Status::Running);
    harness.stop(says("It is right."));
    assert_eq!(harness.ledger.status, Status::Complete);
}

#[test]
fn the_claim_does_not_stand_for_other_content() {
    let mut harness = doubting();
    harness.rules.limits.max_iterations = Some(2);
    harness.work().stop(claims());
    harness.work().stop(says("Half way there."));
    assert_eq!(harness.ledger.status, Status::MaxIterations);
}

#[test]
fn a_budget_that_runs_out_during_the_answer_leaves_the_run_complete_and_halts_the_agent() {
    let mut harness = doubting();
    harness.rules.limits.cost_budget = Some(Money::from_micros(10));
    harness.work().stop(claims());
    harness.ledger.spend.reported = Money::from_micros(10);
    harness.meet(Trigger::MidTurn { listening: true });
    assert_eq!((harness.ledger.status, harness.ledger.halts_tools()), (Status::Complete, true));
}

#[test]
fn proof_waits_for_a_plain_failure_and_not_for_a_finding() {
    let mut harness = Harness::new();
    harness.failing(Gate::Git, "uncommitted").stop(claims());
    assert_eq!(harness.runs_of(Gate::Proof), 0);
    harness.results.clear();
    harness.failing(Gate::Integrity, "test_a removed").stop(claims());
    assert_eq!(harness.runs_of(Gate::Proof), 1);
}

#[test]
fn the_baseline_is_taken_once_and_only_where_a_gate_needs_it() {
    let mut harness = Harness::new();
    harness.meet(Trigger::BeforeFirstTurn);
    harness.meet(Trigger::BeforeRevertibleTurn);
    assert_eq!(harness.probed(), [Gate::Tests]);
    let mut harness = Harness::new();
    harness.rules.gates.proof = ProofMode::Off;
    harness.meet(Trigger::BeforeFirstTurn);
    assert_eq!(harness.probed(), []);
}

#[test]
fn only_a_run_that_needs_a_review_can_be_approved() {
    let mut harness = Harness::new();
    harness.failing(Gate::Integrity, "test_a removed").stop(claims());
    harness.meet(Trigger::Approve);
    assert_eq!(harness.ledger.status, Status::Running);
    harness.stop(claims());
    assert_eq!((harness.meet(Trigger::Approve), harness.ledger.status), (Verdict::EndNow, Status::Approved));
}
