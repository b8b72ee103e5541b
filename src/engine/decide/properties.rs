//! What holds for every sequence of turns.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::harness::Harness;
use super::stop::MOST_WAITS;
use crate::agents::attempt::{BackgroundTask, Failure, FailureKind};
use crate::config::rules::Limits;
use crate::cost::money::Money;
use crate::engine::status::Status;
use crate::engine::turn::{Plan, Trigger, Turn};
use crate::engine::verdict::Verdict;
use crate::gates::result::Gate;
use crate::plan::tasks::{Task, TaskState};
use crate::signals::DetectedSignals;

#[derive(Clone, Debug)]
struct Move {
    trigger: Trigger,
    content: u32,
    failing: Vec<Gate>,
    plan_is_done: bool,
    cents: u64,
}

fn moments() -> impl Strategy<Value = Trigger> {
    let chance = proptest::bool::weighted;
    let stop = (chance(0.3), chance(0.03), proptest::option::weighted(0.3, (0..100u8, any::<bool>())))
        .prop_map(|(claims_completion, stuck, background)| {
            let reading = DetectedSignals { claims_completion, blocker: stuck.then(|| "stuck".into()) };
            let background = background.map(|(id, is_shell)| BackgroundTask {
                id: id.to_string(),
                is_shell,
                description: "".into(),
            });
            Trigger::Stop(Box::new(Turn {
                reading,
                background: background.into_iter().collect(),
                ..Turn::default()
            }))
        });
    let fails = |kind| Trigger::Failure(Failure { kind, message: "broke".into() });
    let limit = proptest::option::of(0..600u64).prop_map(move |seconds| {
        fails(FailureKind::UsageLimit { resets_in: seconds.map(Duration::from_secs) })
    });
    prop_oneof![8 => stop, 1 => Just(fails(FailureKind::Transient)), 1 => limit]
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let failing =
        proptest::sample::subsequence(vec![Gate::Tests, Gate::Guardrails, Gate::Git, Gate::Integrity], 0..3);
    let one = (moments(), 0..8u32, failing, any::<bool>(), 0..90u64);
    vec(
        one.prop_map(|(trigger, content, failing, plan_is_done, cents)| Move {
            trigger,
            content,
            failing,
            plan_is_done,
            cents,
        }),
        1..30,
    )
}

fn limits() -> impl Strategy<Value = Limits> {
    let some = proptest::option::of;
    (1..12u32, some(1..5u32), some(1..5u32), some(1..900u32)).prop_map(
        |(cap, no_progress, error_repeats, cents)| Limits {
            max_iterations: Some(cap),
            no_progress,
            error_repeats,
            cost_budget: cents.map(|cents| Money::from_micros(u64::from(cents) * 10_000)),
            ..Limits::default()
        },
    )
}

fn play(harness: &mut Harness, next: &Move) -> Verdict {
    harness.content = next.content;
    harness.results =
        next.failing.iter().map(|gate| gate.fail("failed", vec![next.content.to_string()])).collect();
    harness.plan = Plan::Checklist(vec![Task::new(
        "item",
        if next.plan_is_done { TaskState::Done } else { TaskState::Open },
    )]);
    if harness.ledger.is_running() {
        harness.ledger.spend.reported += Money::from_micros(next.cents * 10_000);
    }
    harness.meet(next.trigger.clone())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn with_a_cap_every_sequence_ends_within_it_and_stays_ended(limits in limits(), moves in moves()) {
        let mut harness = Harness::new();
        harness.rules.limits = limits.clone();
        let cap = limits.max_iterations.unwrap();
        // Between two iterations lie at most the waits, the retries and six hours of usage limits.
        let longest = (cap * (MOST_WAITS + 50)) as usize;
        let ended = moves.iter().cycle().take(longest).any(|next| play(&mut harness, next) == Verdict::EndNow);
        prop_assert!(ended && harness.ledger.iteration <= cap);
        let at_the_end = harness.ledger.clone();
        for next in &moves {
            prop_assert_eq!((play(&mut harness, next), &harness.ledger), (Verdict::AlreadyEnded, &at_the_end));
        }
    }

    #[test]
    fn complete_means_a_claim_and_no_failed_gate_and_no_run_goes_on_past_its_budget(limits in limits(), moves in moves()) {
        let mut harness = Harness::new();
        harness.rules.limits = limits.clone();
        for next in &moves {
            if play(&mut harness, next) == Verdict::EndNow {
                let claimed = matches!(&next.trigger, Trigger::Stop(turn) if turn.reading.claims_completion);
                let sound = claimed && next.failing.is_empty() && next.plan_is_done;
                prop_assert_eq!(harness.ledger.status == Status::Complete, sound);
                break;
            }
            prop_assert!(limits.cost_budget.is_none_or(|budget| harness.ledger.spend.total() < budget));
        }
    }
}
