//! Which results count, and the order of checks and actions.

use super::harness::{Harness, Meanwhile, claims, says};
use crate::engine::evidence::MOST_DISTURBED_CHECKS;
use crate::engine::status::Status;
use crate::engine::turn::{Automation, Trigger, Turn};
use crate::engine::verdict::ActionKind::{Commit, MarkSafePoint, Pull, Push, RollBack, RunTasks};
use crate::engine::verdict::{ContinueReason, Verdict};
use crate::gates::result::Gate;
use crate::git::CommitId;

const GO_ON: Verdict =
    Verdict::Continue(ContinueReason { claim_rejected: false, doubted: false, wrap_up: false });
const REJECTED: Verdict =
    Verdict::Continue(ContinueReason { claim_rejected: true, doubted: false, wrap_up: false });
const EVERYTHING: Automation = Automation {
    merge: false,
    commit: true,
    test: true,
    roll_back: false,
    check_ticks: false,
    pull: true,
    push: true,
    tasks: true,
};

/// The guardrails are checked first, and the tests second.
fn during_the_tests(change: Meanwhile) -> Harness {
    let mut harness = Harness::new();
    harness.meanwhile = [Meanwhile::Nothing, change].into();
    harness
}

#[test]
fn a_pass_on_content_that_is_gone_does_not_count() {
    let mut harness = during_the_tests(Meanwhile::Edit(9));
    harness.red.push((Gate::Tests, 9));
    assert_eq!(harness.stop(claims()), REJECTED);
    assert_eq!((harness.runs_of(Gate::Tests), harness.ledger.last_green_commit), (2, None));
}

#[test]
fn a_commit_during_the_tests_has_them_run_again() {
    let mut harness = during_the_tests(Meanwhile::Commit);
    harness.stop(claims());
    assert_eq!((harness.ledger.status, harness.runs_of(Gate::Tests)), (Status::Complete, 2));
    assert_eq!(harness.ledger.last_green_commit, Some(CommitId::new("1")));
}

#[test]
fn a_project_that_never_holds_still_fails_the_gate() {
    let mut harness = Harness::new();
    harness.meanwhile = (1..100).map(Meanwhile::Edit).collect();
    assert_eq!(harness.stop(claims()), REJECTED);
    assert_eq!(harness.runs_of(Gate::Tests), MOST_DISTURBED_CHECKS);
    assert!(harness.gates[0].summary.contains("the project changed while it ran"));
}

#[test]
fn a_pass_is_reused_for_the_same_content_and_command_only() {
    let mut harness = Harness::new();
    harness.rules.limits.error_repeats = None;
    harness.rules.gates.test_command = Some("check".into());
    harness.work().failing(Gate::Git, "uncommitted").stop(claims());
    harness.head += 1;
    harness.stop(claims());
    assert_eq!((harness.runs_of(Gate::Tests), harness.runs_of(Gate::Git)), (1, 2));
    assert_eq!(harness.ledger.last_green_commit, Some(CommitId::new("1")));
    harness.work().stop(claims());
    assert_eq!(harness.runs_of(Gate::Tests), 2);
    harness.rules.gates.test_command = Some("check more".into());
    harness.stop(claims());
    assert_eq!(harness.runs_of(Gate::Tests), 3);
}

#[test]
fn neither_a_failure_nor_a_pass_from_before_a_resume_is_reused() {
    let mut harness = Harness::new();
    harness.red.push((Gate::Tests, 0));
    harness.failing(Gate::Git, "uncommitted").stop(claims());
    harness.red.clear();
    harness.stop(claims());
    harness.ledger.revive();
    harness.stop(claims());
    assert_eq!(harness.runs_of(Gate::Tests), 3);
}

#[test]
fn the_actions_come_in_order_and_each_command_runs_once() {
    let mut harness = Harness::new();
    harness.with_guardrail().work().stop(Turn { automation: EVERYTHING, ..claims() });
    assert_eq!(
        (harness.ledger.status, &harness.actions[..]),
        (Status::Complete, &[Commit, Pull, Push, RunTasks][..])
    );
    assert_eq!(harness.probed(), Gate::AS_CHECKED);
}

#[test]
fn a_failed_guardrail_holds_back_the_commit_and_the_tasks() {
    let mut harness = Harness::new();
    harness
        .with_guardrail()
        .failing(Gate::Guardrails, "lint")
        .stop(Turn { automation: EVERYTHING, ..says("") });
    assert_eq!(harness.actions, [Pull, Push]);
}

#[test]
fn what_a_pull_or_a_later_action_brings_is_checked_and_is_no_progress() {
    let pull = Automation { pull: true, ..Automation::default() };
    let tasks = Automation { tasks: true, ..Automation::default() };
    for (automation, steps_before) in [(pull, 0), (tasks, Gate::AS_CHECKED.len())] {
        let mut harness = Harness::new();
        harness.meanwhile = vec![Meanwhile::Nothing; steps_before].into();
        harness.meanwhile.push_back(Meanwhile::Edit(9));
        harness.red.push((Gate::Tests, 9));
        assert_eq!(harness.stop(Turn { automation, ..claims() }), REJECTED);
        harness.stop(says("Looking."));
        assert_eq!(harness.ledger.no_progress_count, 2);
    }
}

#[test]
fn a_rollback_takes_the_claim_and_the_progress_with_it() {
    let mut harness = Harness::new();
    harness.meet(Trigger::BeforeRevertibleTurn);
    harness.red.push((Gate::Tests, 1));
    let automation = Automation { test: true, roll_back: true, ..Automation::default() };
    assert_eq!(harness.work().stop(Turn { automation, ..claims() }), GO_ON);
    assert_eq!((harness.content, harness.ledger.no_progress_count), (0, 1));
    harness.meet(Trigger::BeforeRevertibleTurn);
    assert_eq!(
        (harness.runs_of(Gate::Tests), &harness.actions[..]),
        (2, &[MarkSafePoint, RollBack, MarkSafePoint][..])
    );
}

#[test]
fn red_tests_give_no_safe_point_and_are_not_run_again_for_one() {
    let mut harness = Harness::new();
    harness.red.push((Gate::Tests, 0));
    harness.meet(Trigger::BeforeRevertibleTurn);
    harness.meet(Trigger::BeforeRevertibleTurn);
    assert_eq!((harness.runs_of(Gate::Tests), harness.safe_point), (1, None));
}
