//! The review's place in the decision.

use super::harness::{Harness, Meanwhile, claims};
use crate::agents::attempt::{Failure, FailureKind};
use crate::engine::status::Status;
use crate::engine::turn::Trigger;
use crate::engine::verdict::Verdict;
use crate::gates::result::Gate;

fn reviewed() -> Harness {
    let mut harness = Harness::new();
    harness.rules.gates.review.enabled = true;
    harness.checks_endings = true;
    harness
}

#[test]
fn the_review_waits_for_failures_findings_and_doubts() {
    let mut harness = reviewed();
    for gate in [Gate::Tests, Gate::Integrity] {
        harness.work().failing(gate, gate.name()).stop(claims());
        harness.results.clear();
    }
    harness.doubts = vec!["doubt".into()];
    harness.work().stop(claims());
    assert_eq!((harness.runs_of(Gate::Review), harness.ledger.status), (0, Status::Running));
    harness.stop(claims());
    assert_eq!((harness.runs_of(Gate::Review), harness.ledger.status), (1, Status::Complete));
}

#[test]
fn a_claim_that_waited_for_an_answer_is_not_complete_without_its_review() {
    let mut harness = reviewed();
    harness.doubts = vec!["doubt".into()];
    harness.work().stop(claims());
    harness.meet(Trigger::Failure(Failure { kind: FailureKind::Fatal, message: "no login".into() }));
    assert_eq!((harness.runs_of(Gate::Review), harness.ledger.status), (0, Status::AgentFailed));
}

#[test]
fn the_same_finding_in_every_round_trips_no_breaker_and_ends_with_the_last() {
    let mut harness = reviewed();
    harness.red = (1..9).map(|content| (Gate::Review, content)).collect();
    while harness.work().stop(claims()) != Verdict::EndNow {}
    assert_eq!((harness.runs_of(Gate::Review), harness.ledger.status), (3, Status::NeedsReview));
}

#[test]
fn a_verdict_on_content_that_has_gone_counts_for_nothing() {
    let mut harness = reviewed();
    harness.red = vec![(Gate::Review, 7)];
    harness.meanwhile = [Meanwhile::Nothing; 7].into_iter().chain([Meanwhile::Edit(7)]).collect();
    harness.work().stop(claims());
    assert_eq!((harness.runs_of(Gate::Review), harness.runs_of(Gate::Tests)), (2, 2));
    assert_eq!(harness.ledger.status, Status::Running);
}
