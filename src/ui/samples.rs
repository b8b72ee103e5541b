//! Events for the views' tests.

use chrono::{DateTime, TimeDelta, Utc};

use crate::agents::attempt::{Activity, Tokens, ToolKind};
use crate::cost::money::{Dollars, Money};
use crate::cost::spend::CostSource;
use crate::engine::event::{Counters, Event, Record, SourceAction};
use crate::engine::run::Phase;
use crate::engine::run::RunId;
use crate::engine::status::Status;
use crate::gates::result::{Gate, GateResult};
use crate::messages::events::Clock;
use crate::plan::tasks::{Task, TaskState};

pub const UTC: Clock = Clock(|time| time.fixed_offset());

pub fn at(seconds: i64) -> DateTime<Utc> {
    "2026-03-01T09:00:00Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::seconds(seconds)
}

/// One event a second.
pub fn timed(events: Vec<Event>) -> Vec<Record> {
    (0..).zip(events).map(|(second, event)| Record::at(at(second), event)).collect()
}

pub fn counters(iteration: u32) -> Counters {
    Counters {
        iteration,
        max_iterations: Some(10),
        completed_tasks: iteration as usize,
        total_tasks: 4,
        cumulative_cost: dollars(0.4 * f64::from(iteration)),
        cost_source: CostSource::Reported,
        cost_budget: Some(dollars(5.0)),
        elapsed_seconds: 95 * u64::from(iteration),
        no_progress_limit: Some(3),
        error_repeat_count: iteration / 2,
        error_repeat_limit: Some(2),
        branch: Some("main".into()),
        last_commit_hash: Some(crate::git::CommitId::new("4f2a9c1d0e")),
        ..Counters::default()
    }
}

fn tasks(done: usize) -> Vec<Task> {
    let titles = [
        "Parse the cart",
        "Round the totals",
        "Show prices in 日本円 and in every other currency",
        "Document it",
    ];
    let state = |index| if index < done { TaskState::Done } else { TaskState::Open };
    titles.into_iter().enumerate().map(|(index, title)| Task::new(title, state(index))).collect()
}

pub fn started(resumed: bool) -> Event {
    Event::Started {
        run: RunId::new("first"),
        project: "shop".into(),
        phase: Some(Phase::Build),
        resumed,
        announcement: vec!["Limits: 10 iterations, a budget of $5.00".into(), "Tests: `make test`".into()],
        counters: counters(0),
        tasks: tasks(0),
    }
}

pub fn says(text: &str) -> Event {
    Event::Agent { activity: Activity::Text { text: text.into() } }
}

pub fn call(name: &str, kind: ToolKind, input: &str) -> Event {
    Event::Agent {
        activity: Activity::ToolCall { id: input.into(), name: name.into(), kind, input: input.into() },
    }
}

pub fn result(input: &str, exit_code: Option<i32>) -> Event {
    let failed = exit_code.is_some_and(|code| code != 0);
    Event::Agent { activity: Activity::ToolResult { id: input.into(), exit_code, failed } }
}

pub fn checking() -> Event {
    Event::Checking { gate: Gate::Tests, command: "make test".into() }
}

pub fn iteration(number: u32, cost: f64, gates: Vec<GateResult>) -> Event {
    Event::Iteration {
        claimed: !gates.is_empty(),
        cost: dollars(cost),
        tokens: Some(Tokens { input: 48_200, output: 950 }),
        seconds: 95.2,
        gates,
        counters: counters(number),
        tasks: tasks(number as usize),
    }
}

pub fn two_iterations() -> Vec<Event> {
    let gates = vec![
        Gate::Tests.fail("`make test` exited 2", vec!["FAIL: test_rounding".into()]),
        Gate::Guardrails.skip("none configured"),
        Gate::Git.pass("the tree is clean"),
        Gate::Tasks.fail("2 of 4 still open", vec!["Show prices in 日本円".into()]),
    ];
    vec![
        started(false),
        Event::Turn { iteration: 1 },
        says("I will start with the parser.\nThen the totals."),
        call("Read", ToolKind::Read, "src/cart.py"),
        result("src/cart.py", None),
        call("Edit", ToolKind::Write, "src/価格.py"),
        call("Bash", ToolKind::Shell, "make test"),
        result("make test", Some(2)),
        iteration(1, 0.55, Vec::new()),
        Event::Source { action: SourceAction::Push, ok: true, text: "main to origin".into() },
        Event::AutoContinue { next: "Round the totals".into() },
        Event::Turn { iteration: 2 },
        call("Bash", ToolKind::Shell, "git commit -am 'Round the totals'"),
        result("git commit -am 'Round the totals'", Some(0)),
        checking(),
        iteration(2, 0.25, gates),
        Event::Turn { iteration: 3 },
    ]
}

pub fn troubles() -> Vec<Event> {
    vec![
        Event::Steered { text: "Use banker's rounding".into() },
        Event::Agent {
            activity: Activity::Denied { tool: "WebFetch".into(), fix: "Allow it in agent.flags.".into() },
        },
        Event::Source { action: SourceAction::Pull, ok: false, text: "origin is unreachable".into() },
        Event::Agent { activity: Activity::Error { text: "API error 529: overloaded".into() } },
        Event::Waiting { why: "retry 1 of 3".into(), until: Some(at(111)) },
    ]
}

pub fn ended(status: Status) -> Event {
    let counters = Counters { status, ..counters(2) };
    let summary = vec![format!("{status}: the reason"), counters.line(), "Next: what to do.".into()];
    Event::Ended { reason: "the reason".into(), summary, gates: Vec::new(), counters }
}

fn dollars(amount: f64) -> Dollars {
    Dollars(Money::from_dollars(amount).unwrap())
}
