//! What holds for every sequence of turns, in every kind of run.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::harness::{Harness, Meanwhile};
use super::stop::MOST_WAITS;
use crate::agents::attempt::{BackgroundTask, Failure, FailureKind};
use crate::config::rules::Limits;
use crate::cost::money::Money;
use crate::engine::contract::{Claim, Contract, GateSet};
use crate::engine::status::Status;
use crate::engine::turn::{Automation, Trigger, Turn};
use crate::engine::verdict::{ActionKind, Verdict};
use crate::gates::result::Gate;
use crate::plan::pin::Plan;
use crate::plan::tasks::{Task, TaskState};
use crate::signals::DetectedSignals;

const CONTENTS: u32 = 8;
const CONTRACTS: [Contract; 6] = [
    Contract::TASK,
    Contract::UNCHECKED,
    Contract::BUILD,
    Contract::TESTED_BUILD,
    Contract::PLAN,
    Contract::PLANNERS_DOCUMENT,
];

/// A kind of run, in a project whose gates fail on some contents.
#[derive(Clone, Debug)]
struct Scenario {
    contract: Contract,
    limits: Limits,
    automation: Automation,
    has_guardrail: bool,
    plan_is_specs: bool,
    red: Vec<(Gate, u32)>,
}

#[derive(Clone, Debug)]
struct Move {
    trigger: Trigger,
    content: u32,
    meanwhile: Vec<Meanwhile>,
    pull_conflicts: bool,
    plan_is_done: bool,
    cents: u64,
}

fn triggers() -> impl Strategy<Value = Trigger> {
    let chance = proptest::bool::weighted;
    let stop = (chance(0.3), chance(0.03), proptest::option::weighted(0.3, (0..100u8, any::<bool>())))
        .prop_map(|(claims_completion, stuck, background)| {
            let signals = DetectedSignals {
                claims_completion,
                blocker: stuck.then(|| "stuck".into()),
                ..DetectedSignals::default()
            };
            let background = background.map(|(id, may_never_end)| BackgroundTask {
                id: id.to_string(),
                may_never_end,
                description: "".into(),
            });
            Trigger::Stop(Box::new(Turn {
                signals,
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
    let change = prop_oneof![
        4 => Just(Meanwhile::Nothing),
        1 => (0..CONTENTS).prop_map(Meanwhile::Edit),
        1 => Just(Meanwhile::Commit),
    ];
    let meanwhile = prop_oneof![Just(Vec::new()), vec(change, 0..20)];
    let one = (triggers(), 0..CONTENTS, meanwhile, proptest::bool::weighted(0.03), any::<bool>(), 0..90u64);
    let one = one.prop_map(|(trigger, content, meanwhile, pull_conflicts, plan_is_done, cents)| Move {
        trigger,
        content,
        meanwhile,
        pull_conflicts,
        plan_is_done,
        cents,
    });
    vec(one, 1..30)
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

fn scenarios() -> impl Strategy<Value = Scenario> {
    let gates = [
        Gate::Tests,
        Gate::Guardrails,
        Gate::Git,
        Gate::Integrity,
        Gate::Proof,
        Gate::Checks,
        Gate::Review,
        Gate::Document,
    ];
    let failures: Vec<_> =
        gates.iter().flat_map(|gate| (0..CONTENTS).map(|content| (*gate, content))).collect();
    (select(&CONTRACTS[..]), limits(), any::<[bool; 7]>(), subsequence(failures, 0..12)).prop_map(
        |(contract, limits, [commit, test, pull, push, tasks, has_guardrail, plan_is_specs], mut red)| {
            red.retain(|(gate, _)| has_guardrail || *gate != Gate::Guardrails);
            let test = test && contract.checks_work();
            let automation = Automation {
                commit,
                test,
                roll_back: false,
                check_ticks: push,
                pull,
                merge: false,
                push,
                tasks,
            };
            Scenario { contract, limits, automation, has_guardrail, plan_is_specs, red }
        },
    )
}

impl Scenario {
    fn start(&self) -> Harness {
        let mut harness = Harness::new();
        harness.contract = self.contract;
        harness.rules.limits = self.limits.clone();
        harness.red = self.red.clone();
        harness.checks_endings = true;
        if self.has_guardrail {
            harness.with_guardrail();
        }
        harness
    }

    fn play(&self, harness: &mut Harness, next: &Move) -> Verdict {
        harness.safe_point = None;
        harness.meanwhile.clear();
        if self.automation.test {
            harness.meet(Trigger::BeforeRevertibleTurn);
        }
        harness.actions.clear();
        harness.content = next.content;
        harness.meanwhile = next.meanwhile.iter().copied().collect();
        harness.conflicts = if next.pull_conflicts { vec!["file".into()] } else { Vec::new() };
        let items =
            vec![Task::new("item", if next.plan_is_done { TaskState::Done } else { TaskState::Open })];
        harness.plan = if self.plan_is_specs { Plan::Specs(items) } else { Plan::Checklist(items) };
        if harness.ledger.is_running() {
            harness.ledger.spend.reported += Money::from_micros(next.cents * 10_000);
        }
        let mut trigger = next.trigger.clone();
        if let Trigger::Stop(turn) = &mut trigger {
            turn.automation = Automation { roll_back: harness.safe_point.is_some(), ..self.automation };
        }
        harness.meet(trigger)
    }

    fn gates(&self) -> &'static [Gate] {
        match self.contract.gates {
            GateSet::None => &[],
            GateSet::Work => &Gate::ON_A_CLAIM,
            GateSet::Document => &[Gate::Document],
        }
    }

    /// Whether the move that was just played offered the work as done, and the work is done.
    fn is_sound(&self, harness: &Harness, played: &Move) -> bool {
        let Trigger::Stop(turn) = &played.trigger else { return false };
        let signalled = turn.signals.claims_completion && !harness.actions.contains(&ActionKind::RollBack);
        let offered = match self.contract.claim {
            Claim::Signal => signalled,
            Claim::SignalOrSpecsDone => signalled || self.plan_is_specs && played.plan_is_done,
            Claim::SignalOrLastTurn => {
                signalled
                    || Some(harness.ledger.iteration) == self.limits.max_iterations
                        && turn.blocker().is_none()
            }
            Claim::EveryTurn => true,
        };
        offered
            && !(self.automation.pull && played.pull_conflicts)
            && (played.plan_is_done || !self.contract.checks_work())
            && self.gates().iter().all(|gate| !self.red.contains(&(*gate, harness.content)))
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn with_a_cap_every_sequence_ends_within_it_and_stays_ended(scenario in scenarios(), moves in moves(), is_reviewed: bool) {
        let mut harness = scenario.start();
        harness.rules.gates.review.enabled = is_reviewed;
        let cap = scenario.limits.max_iterations.unwrap();
        // Between two iterations lie at most the waits, the retries and six hours of usage limits.
        let longest = (cap * (MOST_WAITS + 50)) as usize;
        let ended = moves.iter().cycle().take(longest).any(|next| scenario.play(&mut harness, next) == Verdict::EndNow);
        prop_assert!(ended && harness.ledger.iteration <= cap);
        let at_the_end = harness.ledger.clone();
        for next in &moves {
            prop_assert_eq!(scenario.play(&mut harness, next), Verdict::AlreadyEnded);
            prop_assert_eq!((&harness.ledger, &harness.actions[..]), (&at_the_end, &[][..]));
        }
    }

    #[test]
    fn complete_means_that_each_gate_passed_on_the_delivered_content(scenario in scenarios(), moves in moves(), is_reviewed: bool) {
        let mut harness = scenario.start();
        harness.rules.gates.review.enabled = is_reviewed;
        let last = moves.iter().find(|next| scenario.play(&mut harness, next) == Verdict::EndNow);
        if let (Some(last), Status::Complete) = (last, harness.ledger.status) {
            prop_assert!(scenario.is_sound(&harness, last));
            let review = if is_reviewed && scenario.contract.checks_work() { &[Gate::Review][..] } else { &[] };
            for gate in scenario.gates().iter().chain(review) {
                prop_assert!(!scenario.red.contains(&(*gate, harness.content)));
                prop_assert!(harness.checks.contains(&(*gate, harness.content, true)), "{} saw other content", gate);
            }
        }
    }

    #[test]
    fn a_doubt_never_turns_complete_into_another_ending(scenario in scenarios(), claim in moves(), answers in moves()) {
        let claim = Move { meanwhile: Vec::new(), ..claim[0].clone() };
        let mut trusting = scenario.start();
        scenario.play(&mut trusting, &claim);
        if trusting.ledger.status != Status::Complete {
            return Ok(());
        }
        let mut doubting = scenario.start();
        doubting.doubts = vec!["doubt".into()];
        scenario.play(&mut doubting, &claim);
        for answer in answers.iter().cycle().take(2_000) {
            let is_stuck = matches!(&answer.trigger, Trigger::Stop(turn) if turn.blocker().is_some());
            let trigger = if is_stuck { claim.trigger.clone() } else { answer.trigger.clone() };
            let answer = Move { trigger, cents: answer.cents, content: trusting.content, ..claim.clone() };
            if scenario.play(&mut doubting, &answer) == Verdict::AlreadyEnded {
                break;
            }
        }
        prop_assert_eq!(doubting.ledger.status, Status::Complete);
    }

    #[test]
    fn a_sound_claim_is_complete_and_no_run_goes_on_past_its_budget(scenario in scenarios(), moves in moves()) {
        let mut harness = scenario.start();
        for next in &moves {
            let iterations = harness.ledger.iteration;
            let verdict = scenario.play(&mut harness, next);
            if harness.ledger.iteration > iterations && next.meanwhile.is_empty() {
                prop_assert_eq!(harness.ledger.status == Status::Complete, scenario.is_sound(&harness, next));
            }
            if verdict == Verdict::EndNow {
                break;
            }
            prop_assert!(scenario.limits.cost_budget.is_none_or(|budget| harness.ledger.spend.total() < budget));
        }
    }
}
