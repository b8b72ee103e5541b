//! Looks at the project and checks gates for a run. None of this runs under the lock.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Supervisor;
use super::facts::{self, Fact};
use crate::config::model::AgentSection;
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::turn::Turn;
use crate::gates::result::Gate;
use crate::gates::review::Brief;
use crate::gates::{self, Checkout, Effects, GateReport, GateRules, Stopped};
use crate::git::delivery::IgnoredFiles;
use crate::git::own_files::OwnFiles;
use crate::git::{ContentId, Git};
use crate::plan::pin;
use crate::plan::tasks::Task;

/// How long a loop's checks may go on past its time limit, so that a last-minute claim can still pass.
const OVERTIME: Duration = Duration::from_secs(5);

impl Supervisor {
    /// Takes the project as it is now for seen, so that only later changes are progress.
    pub fn mark_seen(&self, run: &Run) -> Result<Option<Run>> {
        self.restore_documents(run);
        let checkout = self.checkout(run);
        let work = checkout.work();
        self.update(&run.id, |run, _| {
            run.ledger.see(&work);
            run.ledger.see_tasks(&checkout.plan().with(&run.transcript.tasks()));
            run.clone()
        })
    }

    /// Puts back the planner's documents that have gone missing, and keeps a copy of the others.
    pub fn restore_documents(&self, run: &Run) {
        for file in &run.job.documents {
            match self.store.backup_or_restore(file) {
                Ok(false) => {}
                Ok(true) => self
                    .warn(format!("{} was missing, so ralph restored it from its own copy.", file.display())),
                Err(error) => self.warn(format!("{error:#}")),
            }
        }
    }

    pub(super) fn checkout(&self, run: &Run) -> Checkout {
        let own = OwnFiles::of(&self.project.root, &run.files);
        Checkout::open_with(&self.project, own, run.checkout.clone(), &run.pins, self.early_status.take())
    }

    /// The plan's items as they stand now.
    pub fn tasks(&self, run: &Run) -> Vec<Task> {
        let work_tree = run.checkout.work_tree.as_deref();
        pin::current(&self.project.root, work_tree, &run.pins.plans, &mut run.checkout.plan.clone())
            .items()
            .to_vec()
    }

    pub(super) fn tasks_for(&self, facts: &[Fact], run: &Run) -> Vec<Task> {
        if facts::need_the_plan(facts, run) { self.tasks(run) } else { Vec::new() }
    }
}

/// What a decision adds to a run's own terms for one check.
#[derive(Clone, Copy)]
pub(super) struct Occasion<'a> {
    pub turn: Option<&'a Turn>,
    pub is_claim: bool,
    pub earlier: &'a [GateReport],
    pub only_items: Option<&'a [String]>,
}

pub(super) fn check(
    supervisor: &Supervisor,
    run: &Run,
    gate: Gate,
    occasion: Occasion,
    at: &mut Checkout,
) -> Result<GateReport, Stopped> {
    let Occasion { turn, is_claim, earlier, only_items } = occasion;
    let brief =
        if gate == Gate::Review { Some(review_brief(run, turn, &supervisor.own_client)) } else { None };
    let rules = GateRules {
        settings: &run.rules,
        tests_must_run: run.contract.tests_must_run,
        agents_tasks: turn.map_or(&[], |turn| &turn.own_tasks),
        obstacle_to_commits: turn.and_then(|turn| turn.obstacle_to_commits.as_deref()),
        pulls_excused_since: Some(run.started_at),
        document: turn.and_then(|turn| turn.document.as_ref()).map(|document| &document.rules),
        is_claim,
        only_items,
        earlier,
        review: brief.as_ref(),
    };
    let mut watchdog = supervisor.watchdog(run);
    let announce = |gate, command: &str| {
        supervisor.record_events(run, vec![Event::Checking { gate, command: command.to_owned() }]);
    };
    // If the state cannot be written, the next round finds that out and says so.
    let on_spend = |spent| drop(supervisor.record(run, vec![Fact::RunningCost(spent), Fact::CostChanged]));
    let mut effects = Effects {
        on_spend: &on_spend,
        logs: Some(supervisor.store.log_folder(&run.id)),
        memory: Some(supervisor.store.results_folder(&run.id)),
        log_prefix: format!("{:03}-", run.ledger.iteration),
        hook_limit: supervisor.before_slow_work(),
        deadline: deadline(run),
        ..Effects::unlogged(supervisor.output_chars, &mut watchdog, &announce)
    };
    let mut report = gates::check(gate, at, &run.pins, rules, &mut effects)?;
    report.add_earlier_findings(supervisor.still_standing(run, gate, &run.carried, &mut effects)?);
    Ok(report)
}

fn review_brief(run: &Run, turn: Option<&Turn>, own_client: &AgentSection) -> Brief {
    let criteria = run.job.criteria.iter().map(|criterion| format!("{} {}", criterion.id(), criterion.text));
    let plan = run.plan().map(|plan| format!("The plan is in {}.", plan.file));
    let requirements = run.pins.document.as_ref().map(|pin| format!("The requirements:\n\n{}", pin.text));
    // A prompt file may be all that says what a run without a plan is to do.
    let instructions = if plan.is_none() { run.job.instructions.clone() } else { None };
    let parts = [Some(run.job.task.clone()), instructions, plan, requirements];
    Brief {
        task: Vec::from_iter(parts.into_iter().flatten()).join("\n\n").trim().to_owned(),
        steering: run.steering.clone(),
        criteria: criteria.collect(),
        claim: turn.map(|turn| Run::last_words_of(&turn.message)).unwrap_or_default(),
        iteration: run.ledger.iteration,
        explanations: Vec::from_iter(run.answer_to_doubts.clone()),
        so_far: run.review.clone(),
        own_client: own_client.clone(),
        budget_left: run.rules.limits.cost_budget.map(|budget| budget - run.ledger.spend.total()),
    }
}

/// A live session's checks run to their end, since its user is there to stop them.
pub fn deadline(run: &Run) -> Option<Instant> {
    if !run.owner.is_loop {
        return None;
    }
    let left = run.rules.limits.max_time?.saturating_add(OVERTIME).saturating_sub(run.elapsed_at(run.now()));
    Instant::now().checked_add(left)
}

/// The content of each ignored inner repository that has changed in this turn.
pub(super) fn inner_work(supervisor: &Supervisor, run: &Run) -> Vec<ContentId> {
    let git = run.checkout.work_tree.as_deref().map(Git::at).or_else(|| supervisor.project.git());
    let own = OwnFiles::of(&supervisor.project.root, &run.files);
    let since = run.observed.progress_counted_at.unwrap_or(run.started_at);
    let ignored = git.as_ref().and_then(|git| IgnoredFiles::list(git, &own).ok());
    ignored.map(|ignored| ignored.content_of_repositories_changed_since(since)).unwrap_or_default()
}
