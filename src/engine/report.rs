//! The evidence of one run. Its JSON is public: `ralph report --json` prints it, and `notify.command`
//! reads it.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::event::{Counters, Event, JobSummary, Level, Record, SourceAction};
use super::run::{Phase, Run, RunId};
use super::status::Status;
use crate::agents::attempt::{Activity, Tokens};
use crate::cost::money::{Dollars, Money};
use crate::cost::spend::{CostSource, Spend};
use crate::gates::integrity::analysis::Finding;
use crate::gates::result::{Gate, GateResult, Outcome};
use crate::gates::review::history::Review;
use crate::git::CommitId;
use crate::git::history::{CommitSummary, FileChange};
use crate::messages::{self, morning};
use crate::plan::tasks::{Criterion, Task};

/// What `ralph history` lists.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub run: RunId,
    pub project: String,
    pub phase: Option<Phase>,
    pub task: String,
    #[serde(flatten)]
    pub counters: Counters,
    pub reason: String,
    pub started_at: DateTime<Utc>,
    pub ended_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub overview: Overview,
    /// Whether the work can be merged, and what is left of it, each as a phrase.
    pub merge: Option<String>,
    pub left: Option<String>,
    /// Each parked task with what it needs.
    pub questions: Vec<String>,
    pub doubts: Vec<String>,
    pub answer_to_doubts: Option<String>,
    pub steering: Vec<String>,
    pub start_commit: Option<CommitId>,
    pub last_green_commit: Option<CommitId>,
    pub gates: Vec<CheckedGate>,
    /// The review is `None` in a run that has none.
    pub review: Option<Review>,
    /// The oldest first.
    pub commits: Vec<CommitSummary>,
    pub files: Vec<FileChange>,
    pub uncommitted: Vec<String>,
    /// Whether the integrity gate has run, which the next five lists come from.
    pub tests_compared: bool,
    pub tests_added: Vec<String>,
    pub tests_changed: Vec<String>,
    pub tests_removed: Vec<String>,
    /// These are files.
    pub tests_not_compared: Vec<String>,
    pub worth_a_look: Vec<String>,
    pub tasks: Vec<Task>,
    /// Those of the planner's requirements.
    pub criteria: Vec<CheckedCriterion>,
    /// The jobs of a build with `--jobs`, in the order in which they began.
    pub jobs: Vec<JobSummary>,
    pub iterations: Vec<Iteration>,
    pub cost_by_model: Vec<ModelCost>,
    pub last_words: String,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub next: String,
}

#[derive(Debug, Serialize)]
pub struct CheckedGate {
    #[serde(flatten)]
    pub gate: GateResult,
    pub iteration: u32,
    pub commit: Option<CommitId>,
    /// What was checked is not that commit alone.
    pub with_uncommitted_files: bool,
}

#[derive(Debug, Serialize)]
pub struct CheckedCriterion {
    #[serde(flatten)]
    pub criterion: Criterion,
    /// The `Must pass:` commands of its tasks.
    pub checks: Vec<CriterionCheck>,
}

#[derive(Debug, Serialize)]
pub struct CriterionCheck {
    pub task: String,
    pub command: String,
    /// The result is `Skipped` if the last check of the gates did not run the command.
    pub result: Outcome,
    pub exit_code: Option<i32>,
}

#[derive(Debug, Serialize)]
pub struct Iteration {
    pub iteration: u32,
    pub claimed: bool,
    pub failed_gates: Vec<Gate>,
    pub cost: Dollars,
    pub tokens: Option<Tokens>,
    pub seconds: f64,
    pub commit: Option<CommitId>,
}

#[derive(Debug, Serialize)]
pub struct ModelCost {
    /// `None` where no model is known.
    pub model: Option<String>,
    pub cost: Dollars,
    pub source: CostSource,
}

impl Overview {
    pub fn of(run: &Run, now: DateTime<Utc>) -> Overview {
        Overview {
            run: run.id.clone(),
            project: run.project.clone(),
            phase: run.job.phase,
            task: run.job.task.clone(),
            counters: Counters::at(run, now),
            reason: run.ledger.reason.clone(),
            started_at: run.started_at,
            ended_at: if run.ledger.is_running() { None } else { Some(run.updated_at) },
        }
    }
}

impl Report {
    /// All that the run's state tells. The journal and git add the rest.
    pub fn of(run: &Run, is_latest: bool, now: DateTime<Utc>) -> Report {
        let comparison = &run.observed.comparison;
        let gates = run.last_check.iter().flat_map(|check| {
            let iteration = check.iteration;
            let commit = &check.commit;
            check.gates.iter().cloned().map(move |gate| CheckedGate {
                gate,
                iteration,
                commit: commit.clone(),
                with_uncommitted_files: check.had_uncommitted_files,
            })
        });
        let compared = |gate: &GateResult| gate.name == Gate::Integrity && gate.result != Outcome::Skipped;
        Report {
            overview: Overview::of(run, now),
            merge: morning::merge(run),
            left: morning::left(run),
            questions: morning::questions(run),
            doubts: run.doubts().cloned().collect(),
            answer_to_doubts: run.doubts().next().and(run.answer_to_doubts.clone()),
            steering: run.steering.clone(),
            start_commit: run.pins.commit.clone(),
            last_green_commit: run.ledger.last_green_commit.clone(),
            gates: gates.collect(),
            review: if run.rules.gates.review.enabled { Some(run.review.clone()) } else { None },
            commits: Vec::new(),
            files: Vec::new(),
            uncommitted: if run.ledger.is_running() { Vec::new() } else { run.observed.uncommitted.clone() },
            tests_compared: run.gates().iter().any(compared),
            tests_added: comparison.tests_added.clone(),
            tests_changed: comparison.tests_changed.clone(),
            tests_removed: comparison.removed_tests(),
            tests_not_compared: comparison.unread_files().into_iter().map(String::from).collect(),
            worth_a_look: comparison.worth_a_look.iter().map(Finding::to_string).collect(),
            tasks: run.plan().map(|plan| plan.items.clone()).unwrap_or_default(),
            criteria: run.job.criteria.iter().map(|criterion| with_checks(criterion, run)).collect(),
            jobs: Vec::new(),
            iterations: Vec::new(),
            cost_by_model: cost_by_model(&run.ledger.spend.merged()),
            last_words: run.last_words.clone(),
            notes: messages::user::notes(run),
            warnings: Vec::new(),
            next: next(run, is_latest),
        }
    }

    /// Takes the journal's records in their order.
    pub fn learn(&mut self, record: Record) {
        match record.event {
            Event::Agent { activity: Activity::Denied { tool, fix } } => {
                self.warn(format!("{tool} was denied; {fix}"))
            }
            Event::Notice { level: Level::Warning | Level::Error, text } => self.warn(text),
            _ if record.job.is_some() => {}
            Event::Source { action, ok, text } => {
                // Only the last try of an action says how things stand.
                let failed = format!("{} failed: ", messages::events::source_action(action).1);
                if action != SourceAction::Task {
                    self.warnings.retain(|warning| !warning.starts_with(&failed));
                }
                if !ok {
                    self.warn(failed + &text);
                }
            }
            Event::Job { summary, tasks, .. } => {
                self.tasks = tasks;
                match self.jobs.iter_mut().find(|known| known.name == summary.name) {
                    Some(known) => *known = summary,
                    None => self.jobs.push(summary),
                }
            }
            Event::Started { tasks, .. } if !tasks.is_empty() => self.tasks = tasks,
            Event::Iteration { claimed, cost, tokens, seconds, gates, counters, tasks } => {
                self.tasks = tasks;
                self.iterations.push(Iteration {
                    iteration: counters.iteration,
                    claimed,
                    failed_gates: gates.iter().filter(|gate| gate.failed()).map(|gate| gate.name).collect(),
                    cost,
                    tokens,
                    seconds,
                    commit: counters.last_commit_hash,
                });
            }
            _ => {}
        }
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// What a turn that was cut off, a chat or an earlier phase cost.
    pub fn cost_outside_iterations(&self) -> Money {
        let judged = self.iterations.iter().map(|iteration| iteration.cost.0);
        let judged = judged.chain(self.jobs.iter().map(|job| job.cost.0)).sum();
        self.overview.counters.cumulative_cost.0 - judged
    }
}

fn with_checks(criterion: &Criterion, run: &Run) -> CheckedCriterion {
    let mut checks = Vec::new();
    if let Some(plan) = run.plan() {
        let gate = run.gates().iter().find(|gate| gate.name == Gate::Checks);
        for check in &plan.checks {
            let task = check.item.and_then(|item| plan.items.get(item));
            let (Some(task), Some(command)) = (task, check.command()) else { continue };
            if !criterion.tasks.contains(&task.title) {
                continue;
            }
            let ran = gate.and_then(|gate| gate.commands.iter().find(|ran| ran.command == command));
            checks.push(CriterionCheck {
                task: task.title.clone(),
                command: command.to_owned(),
                result: ran
                    .map_or(Outcome::Skipped, |ran| if ran.passed() { Outcome::Pass } else { Outcome::Fail }),
                exit_code: ran.and_then(|ran| ran.exit_code),
            });
        }
    }
    CheckedCriterion { criterion: criterion.clone(), checks }
}

fn cost_by_model(spend: &Spend) -> Vec<ModelCost> {
    let metered = spend.metered.iter().map(|(model, cost)| {
        let is_priced = !spend.unpriced_models.contains(model);
        (Some(model.clone()), *cost, if is_priced { CostSource::Metered } else { CostSource::Estimated })
    });
    let reported = spend
        .reported_by_model
        .iter()
        .map(|(model, cost)| (Some(model.clone()), *cost, CostSource::Reported));
    let unnamed = spend.reported - spend.reported_by_model.values().copied().sum();
    let rest = [(None, unnamed, CostSource::Reported), (None, spend.flat, CostSource::Estimated)];
    let parts = metered.chain(reported).chain(rest.into_iter().filter(|(_, cost, _)| *cost > Money::ZERO));
    parts.map(|(model, cost, source)| ModelCost { model, cost: Dollars(cost), source }).collect()
}

fn next(run: &Run, is_latest: bool) -> String {
    match (run.ledger.status, morning::next_step(run)) {
        (Status::Running, _) => "let it run, or end it with `ralph cancel`.".into(),
        (_, None) if run.contract.checks_document() => "read the document, then build from it.".into(),
        (_, None) if run.observed.merged_at.is_some() => "nothing.".into(),
        (_, None) if morning::changed_nothing(run) => "see whether the task needed a change at all.".into(),
        (_, None) if morning::lacks_a_commit(run) => "review the changes, then commit them.".into(),
        (_, None) => "review the changes, then merge them.".into(),
        _ if !is_latest => "a later run has taken this one's place; see `ralph history`.".into(),
        (_, Some(step)) => step.replace("in `ralph report`", "in this report"),
    }
}
