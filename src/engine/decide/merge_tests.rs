//! A job of a build, which is complete only once it is merged.

use super::harness::{Harness, claims, says};
use crate::engine::status::Status;
use crate::engine::turn::{Automation, Turn};
use crate::engine::verdict::ActionKind;
use crate::gates::result::Gate;

fn of_a_job(turn: Turn) -> Turn {
    Turn { automation: Automation { merge: true, ..Automation::default() }, ..turn }
}

#[test]
fn only_a_claim_that_has_passed_and_has_no_doubt_waiting_is_merged() {
    let mut harness = Harness::new();
    harness.red = vec![(Gate::Tests, 2)];
    for turn in [says("Working."), claims()] {
        harness.work().stop(of_a_job(turn));
    }
    harness.doubts = vec!["doubt".into()];
    harness.work().stop(of_a_job(claims()));
    let merges_so_far = harness.actions.len();
    assert_eq!((harness.ledger.status == Status::Complete, merges_so_far), (false, 0));
    harness.stop(of_a_job(claims()));
    assert_eq!((harness.ledger.status, &harness.actions[..]), (Status::Complete, &[ActionKind::Merge][..]));
}

#[test]
fn a_merge_that_fails_rejects_the_claim_and_trips_the_breaker() {
    let mut harness = Harness::new();
    harness.red = (1..9).map(|content| (Gate::Merge, content)).collect();
    while harness.ledger.is_running() {
        harness.work().stop(of_a_job(claims()));
    }
    assert_eq!(
        (harness.ledger.status, harness.actions.len()),
        (Status::RepeatedError, harness.ledger.iteration as usize)
    );
}
