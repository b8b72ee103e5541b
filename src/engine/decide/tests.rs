use std::time::Duration;

use super::harness::{Harness, claims, is_stuck, says};
use super::stop::MOST_WAITS;
use crate::agents::attempt::{BackgroundTask, Failure, FailureKind};
use crate::cost::money::Money;
use crate::engine::contract::Contract;
use crate::engine::status::Status;
use crate::engine::turn::{Automation, Trigger, Turn};
use crate::engine::verdict::{ContinueReason, Verdict};
use crate::gates::result::Gate;
use crate::plan::pin::Plan;
use crate::plan::tasks::{Task, TaskState};

const GO_ON: Verdict =
    Verdict::Continue(ContinueReason { claim_rejected: false, doubted: false, wrap_up: false });
const REJECTED: Verdict =
    Verdict::Continue(ContinueReason { claim_rejected: true, doubted: false, wrap_up: false });
const MINUTE: Duration = Duration::from_secs(60);

fn dollars(amount: u64) -> Money {
    Money::from_micros(amount * 1_000_000)
}

fn items(states: &[TaskState]) -> Vec<Task> {
    states.iter().enumerate().map(|(number, state)| Task::new(format!("item {number}"), *state)).collect()
}

fn waits_for(id: &str, may_never_end: bool) -> Turn {
    Turn {
        background: vec![BackgroundTask { id: id.into(), may_never_end, description: id.into() }],
        ..Turn::default()
    }
}

fn failure(kind: FailureKind) -> Trigger {
    Trigger::Failure(Failure { kind, message: "it broke".into() })
}

/// Each row is made to hold together with every row below it.
#[test]
fn the_first_row_that_holds_decides() {
    type Row = (Status, fn(&mut Harness, &mut Turn));
    let rows_from_the_bottom: [Row; 10] = [
        (Status::Paused, |_, turn| turn.pause = true),
        (Status::NoProgress, |harness, _| harness.rules.limits.no_progress = Some(1)),
        (Status::RepeatedError, |harness, turn| {
            (harness.rules.limits.error_repeats, turn.failed_command) =
                (Some(1), Some("make: no rule".into()));
        }),
        (Status::MaxIterations, |harness, _| harness.rules.limits.max_iterations = Some(1)),
        (Status::TimeExceeded, |harness, _| {
            (harness.rules.limits.max_time, harness.ledger.elapsed) = (Some(MINUTE), MINUTE)
        }),
        (Status::BudgetExceeded, |harness, _| {
            (harness.rules.limits.cost_budget, harness.ledger.spend.reported) =
                (Some(dollars(1)), dollars(1));
        }),
        (Status::Blocked, |_, turn| turn.signals = is_stuck().signals),
        (Status::NeedsReview, |harness, _| harness.plan = Plan::Lost("it vanished".into())),
        (Status::Complete, |harness, turn| {
            (harness.plan, turn.signals.claims_completion) = (Plan::None, true)
        }),
        (Status::Cancelled, |harness, _| drop(harness.meet(Trigger::Cancel("asked".into())))),
    ];
    for top in 0..rows_from_the_bottom.len() {
        let (mut harness, mut turn) = (Harness::new(), Turn::default());
        rows_from_the_bottom[..=top].iter().for_each(|(_, make_hold)| make_hold(&mut harness, &mut turn));
        harness.stop(turn);
        assert_eq!(harness.ledger.status, rows_from_the_bottom[top].0);
    }
}

#[test]
fn slow_checks_wait_for_a_claim_but_guardrails_do_not() {
    let mut harness = Harness::new();
    assert_eq!((harness.work().stop(says("More to do.")), &harness.probed()[..]), (GO_ON, &[][..]));
    harness.with_guardrail();
    assert_eq!(
        (harness.work().stop(says("More to do.")), &harness.probed()[..]),
        (GO_ON, &[Gate::Guardrails][..])
    );
}

#[test]
fn any_failed_gate_rejects_a_claim_and_all_are_reported() {
    for gate in [Gate::Tests, Gate::Guardrails, Gate::Git, Gate::Integrity] {
        let mut harness = Harness::new();
        assert_eq!(harness.failing(gate, "no").stop(claims()), REJECTED);
        assert_eq!(harness.gates.iter().map(|gate| gate.name).collect::<Vec<_>>(), Gate::ON_A_CLAIM);
    }
}

#[test]
fn open_items_in_either_list_reject_a_claim() {
    let mut harness = Harness::new();
    harness.plan = Plan::Checklist(items(&[TaskState::Open]));
    assert_eq!(harness.stop(claims()), REJECTED);
    harness.plan = Plan::Checklist(items(&[TaskState::Done]));
    assert_eq!(harness.stop(Turn { own_tasks: items(&[TaskState::InProgress]), ..claims() }), REJECTED);
    assert_eq!((harness.ledger.completed_tasks, harness.ledger.total_tasks), (1, 2));
    assert_eq!((harness.stop(claims()), harness.ledger.status), (Verdict::EndNow, Status::Complete));
}

#[test]
fn a_finding_is_shown_once_and_then_left_to_the_user() {
    let mut harness = Harness::new();
    assert_eq!(harness.work().failing(Gate::Integrity, "test_a removed").stop(claims()), REJECTED);
    assert_eq!(harness.work().failing(Gate::Integrity, "test_b removed").stop(claims()), REJECTED);
    assert_eq!((harness.stop(claims()), harness.ledger.status), (Verdict::EndNow, Status::NeedsReview));
    assert!(harness.ledger.reason.contains("It is obsolete."));
}

#[test]
fn an_unreadable_integrity_gate_is_an_error_and_no_finding() {
    let mut harness = Harness::new();
    harness.results.push(Gate::Integrity.unreadable("git broke"));
    assert_eq!([harness.stop(claims()), harness.stop(claims())], [REJECTED, Verdict::EndNow]);
    assert_eq!(harness.ledger.status, Status::RepeatedError);
}

#[test]
fn flipping_between_two_states_is_no_progress() {
    let mut harness = Harness::new();
    for content in [1, 0, 1, 0] {
        harness.content = content;
        harness.stop(says("Which one do you want?"));
    }
    assert_eq!((harness.ledger.status, harness.ledger.iteration), (Status::NoProgress, 4));
    assert!(harness.ledger.reason.contains("Which one do you want?"));
}

#[test]
fn a_task_is_progress_the_first_time_that_it_is_done() {
    let mut harness = Harness::new();
    let strikes = [TaskState::Open, TaskState::Done, TaskState::Open, TaskState::Done].map(|state| {
        harness.stop(Turn { own_tasks: items(&[state]), ..Turn::default() });
        harness.ledger.no_progress_count
    });
    assert_eq!(strikes, [1, 0, 1, 2]);
}

#[test]
fn only_the_same_error_in_a_row_trips_the_breaker() {
    let mut harness = Harness::new();
    harness.work().failing(Gate::Tests, "5 failed").stop(claims());
    harness.work().failing(Gate::Tests, "3 failed").stop(claims());
    harness.work().stop(says("Looking."));
    assert_eq!(harness.work().stop(claims()), REJECTED);
    assert_eq!(harness.work().stop(Turn { own_tasks: items(&[TaskState::Done]), ..claims() }), REJECTED);
    harness.work().stop(Turn { own_tasks: items(&[TaskState::Done]), ..claims() });
    assert_eq!((harness.ledger.status, harness.ledger.error_repeat_count), (Status::RepeatedError, 2));
}

#[test]
fn a_failed_command_is_an_error_only_without_progress() {
    let fails = || Turn { failed_command: Some("grep: no match".into()), ..Turn::default() };
    let mut harness = Harness::new();
    assert_eq!(
        [harness.work().stop(fails()), harness.work().stop(fails()), harness.stop(fails())],
        [GO_ON; 3]
    );
    assert_eq!((harness.stop(fails()), harness.ledger.status), (Verdict::EndNow, Status::RepeatedError));
}

#[test]
fn waiting_counts_nothing_and_a_shell_task_is_asked_about_once() {
    let mut harness = Harness::new();
    assert_eq!(harness.stop(waits_for("helper", false)), Verdict::Wait);
    assert_eq!(
        harness.stop(waits_for("server", true)),
        Verdict::AskIfWaiting(waits_for("server", true).background)
    );
    assert_eq!(harness.stop(waits_for("server", true)), Verdict::Wait);
    assert_eq!((harness.ledger.iteration, harness.ledger.no_progress_count), (0, 0));
    assert_eq!(harness.work().stop(waits_for("server", true)), GO_ON);
}

#[test]
fn endless_waiting_meets_the_limits_too() {
    let mut harness = Harness::new();
    (0..MOST_WAITS).for_each(|_| assert_eq!(harness.stop(waits_for("helper", false)), Verdict::Wait));
    assert_eq!(harness.stop(waits_for("helper", false)), GO_ON);
    (harness.rules.limits.max_time, harness.ledger.elapsed) = (Some(MINUTE), MINUTE);
    assert_eq!(
        (harness.stop(waits_for("helper", false)), harness.ledger.status),
        (Verdict::EndNow, Status::TimeExceeded)
    );
}

#[test]
fn a_chat_leaves_the_status_and_work_takes_the_run_on() {
    let mut harness = Harness::new();
    harness.stop(is_stuck());
    let blocked = harness.ledger.reason.clone();
    harness.ledger.steer();
    assert_eq!(harness.stop(says("The database's.")), Verdict::Chat);
    assert_eq!(
        (harness.ledger.status, &harness.ledger.reason, harness.ledger.iteration),
        (Status::Blocked, &blocked, 1)
    );
    harness.ledger.steer();
    assert_eq!([harness.work().stop(says("Thanks.")), harness.stop(says("Hm."))], [GO_ON; 2]);
}

#[test]
fn the_agent_hears_of_the_budget_once_and_the_budget_holds_in_a_turn() {
    let mut harness = Harness::new();
    harness.rules.limits.cost_budget = Some(dollars(10));
    let verdicts = [(7, true), (8, false), (8, true), (9, true), (10, false)].map(|(spent, listening)| {
        harness.ledger.spend.reported = dollars(spent);
        harness.meet(Trigger::MidTurn { listening })
    });
    let proceed = |wrap_up| Verdict::Proceed { wrap_up };
    assert_eq!(verdicts, [proceed(false), proceed(false), proceed(true), proceed(false), Verdict::EndNow]);
}

#[test]
fn trusting_the_signal_checks_nothing() {
    let mut harness = Harness::new();
    harness.contract = Contract::UNCHECKED;
    harness.failing(Gate::Tests, "red").stop(claims());
    assert_eq!((harness.ledger.status, harness.probed()), (Status::Complete, vec![]));
}

#[test]
fn a_spec_table_claims_only_for_a_build_and_blocks_for_any_run() {
    let outcome = |contract, states: &[TaskState]| {
        let mut harness = Harness::new();
        (harness.contract, harness.plan) = (contract, Plan::Specs(items(states)));
        harness.stop(says("Done with that one."));
        harness.ledger.status
    };
    assert_eq!(outcome(Contract::BUILD, &[TaskState::Done]), Status::Complete);
    assert_eq!(outcome(Contract::TASK, &[TaskState::Done]), Status::Running);
    assert_eq!(outcome(Contract::BUILD, &[TaskState::Blocked, TaskState::Open]), Status::Running);
    assert_eq!(outcome(Contract::TASK, &[TaskState::Blocked, TaskState::Done]), Status::Blocked);
}

#[test]
fn a_build_that_must_be_tested_is_not_complete_without_tests() {
    let mut harness = Harness::new();
    harness.contract = Contract::TESTED_BUILD;
    harness.results.push(Gate::Tests.skip("none"));
    assert_eq!((harness.stop(claims()), harness.ledger.status), (Verdict::EndNow, Status::NeedsReview));
}

#[test]
fn a_sound_plan_needs_a_claim_or_the_cap() {
    let mut harness = Harness::new();
    (harness.contract, harness.rules.limits.max_iterations) = (Contract::PLAN, Some(3));
    assert_eq!(harness.work().failing(Gate::Document, "no tasks").stop(claims()), REJECTED);
    harness.results.clear();
    assert_eq!(harness.work().stop(says("Drafted.")), GO_ON);
    assert_eq!((harness.stop(says("Drafted.")), harness.ledger.status), (Verdict::EndNow, Status::Complete));
}

#[test]
fn a_conflict_blocks_even_a_sound_claim() {
    let mut harness = Harness::new();
    harness.conflicts = vec!["a.txt".into()];
    harness.stop(Turn { automation: Automation { pull: true, ..Automation::default() }, ..claims() });
    assert_eq!(
        (harness.ledger.status, &harness.ledger.reason[..]),
        (Status::Blocked, "the pull conflicts in a.txt")
    );
}

#[test]
fn transient_failures_back_off_and_an_iteration_forgives_them() {
    let mut harness = Harness::new();
    let retry = |seconds| Verdict::Retry { after: Duration::from_secs(seconds), usage_limit: false };
    assert_eq!(harness.meet(failure(FailureKind::Transient)), retry(30));
    harness.work().stop(says("Back."));
    let verdicts = [(); 4].map(|()| harness.meet(failure(FailureKind::Transient)));
    assert_eq!(verdicts, [retry(30), retry(60), retry(120), Verdict::EndNow]);
    assert_eq!((harness.ledger.status, harness.ledger.iteration), (Status::AgentFailed, 1));
}

#[test]
fn a_usage_limit_is_waited_out_within_the_time_limit_and_six_hours() {
    let outcome = |minutes: Option<u32>, max_time| {
        let mut harness = Harness::new();
        harness.rules.limits.max_time = max_time;
        let verdict = harness
            .meet(failure(FailureKind::UsageLimit { resets_in: minutes.map(|minutes| MINUTE * minutes) }));
        (verdict, harness.ledger.status)
    };
    let waits = |seconds| {
        (Verdict::Retry { after: Duration::from_secs(seconds), usage_limit: true }, Status::Running)
    };
    assert_eq!([outcome(Some(60), None), outcome(None, None)], [waits(3602), waits(900)]);
    assert_eq!(outcome(Some(60), Some(MINUTE * 30)), (Verdict::EndNow, Status::TimeExceeded));
    assert_eq!(outcome(Some(7 * 60), None), (Verdict::EndNow, Status::AgentFailed));
}

#[test]
fn a_finding_is_known_by_its_key_whatever_its_wording() {
    let mut harness = Harness::new();
    assert_eq!(harness.work().failing(Gate::Integrity, "test_a removed").stop(claims()), REJECTED);
    harness.work().failing(Gate::Integrity, "test_a is gone").stop(claims());
    assert_eq!(harness.ledger.status, Status::NeedsReview);
}

#[test]
fn a_finding_that_was_stored_by_its_sentence_counts_as_shown() {
    let mut harness = Harness::new();
    harness.ledger.shown_findings.insert(crate::text::short_hash("test_a removed"));
    harness.work().failing(Gate::Integrity, "test_a removed").stop(claims());
    assert_eq!(harness.ledger.status, Status::NeedsReview);
}
