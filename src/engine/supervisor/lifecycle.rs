//! Starting a run, and resuming one.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use chrono::{DateTime, Utc};

use super::Supervisor;
use super::facts::{self, Fact};
use crate::config::Config;
use crate::cost::spend::Spend;
use crate::engine::contract::{Contract, GateSet};
use crate::engine::decide::decide;
use crate::engine::event::Event;
use crate::engine::evidence::Evidence;
use crate::engine::run::{Assignment, Owner, Run, RunId, Totals};
use crate::engine::turn::Trigger;
use crate::engine::verdict::{Step, Verdict};
use crate::gates::integrity::settings_files;
use crate::gates::{DocumentPin, Pins, review};
use crate::git::ContentId;
use crate::git::own_files::{self, OwnFiles, RunFiles};
use crate::git::ownership::Ownership;
use crate::git::run_refs;
use crate::git::tree::{Committed, Tree, snapshot};
use crate::messages;
use crate::plan::in_task::TaskChecklist;
use crate::plan::pin;
use crate::store::Reading;
use crate::toolchain::detect::detect;

/// All that a driver says about a run that is to start.
pub struct NewRun<'a> {
    pub owner: Owner,
    pub job: Assignment,
    pub contract: Contract,
    pub plan: pin::Choice,
    /// The planner's document that the run must leave as it is.
    pub document: Option<DocumentPin>,
    pub at_stop: Option<StartedAtStop>,
    /// One budget and one clock cover all phases.
    pub spent_before: SpentBefore,
    /// The run whose pins hold for this one too, so that what the agent did while it planned is still its doing.
    pub pinned_by: Option<&'a Run>,
    pub facts: Vec<Fact>,
}

/// The run starts at a stop, with one turn already behind it.
pub struct StartedAtStop {
    pub turn_began: Option<DateTime<Utc>>,
}

/// The money and time that earlier phases took.
#[derive(Clone, Default)]
pub struct SpentBefore {
    pub spend: Spend,
    pub elapsed: Duration,
}

pub enum ResumeResult {
    Resumed {
        run: Run,
        changes: Vec<String>,
    },
    /// Nothing was changed. The run is as it would end again at once.
    LimitStillSpent(Run),
}

impl SpentBefore {
    pub fn by(run: &Run) -> SpentBefore {
        SpentBefore { spend: run.ledger.spend.clone(), elapsed: run.ledger.elapsed }
    }
}

impl Supervisor {
    /// Pins the project and starts a run. The inner error is the run that is active already.
    pub fn begin(&self, config: &Config, new: NewRun) -> Result<Result<Run, Box<Run>>> {
        let checklist = if let pin::Choice::InTask(it) = &new.plan { Some(it.clone()) } else { None };
        let (mut run, tree) = self.pin(config, new);
        self.store.ensure_may_write(&run.files.state)?;
        own_files::hide(&self.project, &[&run.files.state, &run.files.progress])?;
        self.save_uncommitted_work(&mut run, &tree)?;
        self.carry_findings(&mut run);
        let tasks = run.plan().map(|plan| plan.items.clone()).unwrap_or_default();
        let started = Event::started(&run, false, messages::user::announcement(&run), tasks);

        let mut transaction = self.lock()?;
        let previous = transaction.load(Reading::Whole)?.map(|loaded| loaded.run);
        // A stop beside this one may have started the session's one run, which may even have ended since.
        let was_first =
            |previous: &Run| run.pins.taken_at_stop && previous.is_owned_by(&run.owner.session_id);
        if let Some(active) =
            previous.as_ref().filter(|previous| previous.ledger.is_running() || was_first(previous))
        {
            return Ok(Err(Box::new(active.clone())));
        }
        if let Some(TaskChecklist { file, text }) = checklist.filter(|_| run.plan().is_some()) {
            own_files::hide(&self.project, &[Path::new(own_files::TASK_CHECKLISTS)])?;
            self.store.write_afresh(Path::new(&file), text.as_bytes())?;
            run.job.documents.push(file.into());
        }
        transaction.replace(previous.as_ref(), &run)?;
        self.show_presence(&run);
        self.record_events(&run, vec![started]);
        drop(transaction);
        self.prune(&run.id, config.tui.log_retention);
        // A loop has refused to start by now, but a live session goes on with or without ralph.
        if !run.owner.is_loop
            && run.contract.checks_work()
            && run.rules.gates.review.enabled
            && let Err(error) = review::check_readiness(&self.project, &run.rules, &self.own_client)
        {
            self.warn(format!("No claim can pass as things are: {error:#}"));
        }
        Ok(Ok(run))
    }

    /// Drops the oldest runs, and those of their refs that hold nothing of their own. A ref that stays does no harm.
    fn prune(&self, current: &RunId, logs_kept: Option<u32>) {
        let dropped = self.store.prune(current, logs_kept);
        let Some(git) = self.project.git() else { return };
        for id in dropped {
            let _ = run_refs::prune(&git, &id);
        }
    }

    /// The run that `begin` would start.
    pub fn preview(&self, config: &Config, new: NewRun) -> Run {
        self.pin(config, new).0
    }

    /// Resumes the run for the user, with the limits and commands as they are now.
    pub fn resume(
        &self,
        run: &Run,
        config: &Config,
        owner: Owner,
        mut facts: Vec<Fact>,
    ) -> Result<ResumeResult> {
        let tasks = self.tasks(run);
        let settings = self.settings_after_stop(run);
        facts.extend(self.changes_while_stopped(run)?);
        let result = self.update(&run.id, |stored, events| {
            if stored.ledger.status.is_final() {
                bail!(
                    "the last run is {}, so there is nothing to resume; start a new one",
                    stored.ledger.status
                );
            }
            if stored.ledger.is_running() && stored.owner.session_id != owner.session_id {
                bail!(messages::user::taken(stored));
            }
            let mut run = stored.clone();
            // No fact of a resume can be dropped.
            let _ = facts::apply(facts, &mut run, &tasks, events);
            run.pins.settings = settings;
            run.rules = stored.rules.reread(&config.rules);
            run.owner = owner;
            run.skip_clock();
            run.ledger.revive();
            run.usage_limit_until = None;
            run.take_up_parked(&tasks);
            if let Step::Decided(decision) =
                decide(run.contract, &run.rules, &run.ledger, &Trigger::Resume, &Evidence::default())
                && decision.verdict == Verdict::EndNow
            {
                return Ok(ResumeResult::LimitStillSpent(Run { ledger: decision.ledger, ..run }));
            }
            let mut changes = vec![format!("It was {}", stored.ledger.status)];
            changes.extend(messages::user::changes(&stored.rules, &run.rules));
            events.push(Event::started(&run, true, changes.clone(), tasks));
            self.show_presence(&run);
            *stored = run.clone();
            Ok(ResumeResult::Resumed { run, changes })
        })?;
        result.context("another run has just taken its place; see `ralph status`")?
    }

    /// Makes an earlier run the latest again, with what other phases have spent since. `None` if a run is active.
    pub fn restore(&self, id: &RunId, spent: Option<SpentBefore>) -> Result<Option<Run>> {
        let Some(mut earlier) = self.store.archived(id) else { return Ok(None) };
        if let Some(spent) = spent {
            earlier.ledger.spend = spent.spend;
            earlier.ledger.elapsed = spent.elapsed;
        }
        let mut transaction = self.lock()?;
        let latest = transaction.load(Reading::Whole)?.map(|loaded| loaded.run);
        if latest.as_ref().is_some_and(|latest| latest.ledger.is_running()) {
            return Ok(None);
        }
        transaction.replace(latest.as_ref(), &earlier)?;
        Ok(Some(earlier))
    }

    fn pin(&self, config: &Config, new: NewRun) -> (Run, Tree) {
        let root = &self.project.root;
        let now = Utc::now();
        let defaults = if new.contract.gates == GateSet::None { RunFiles::v1() } else { RunFiles::default() };
        let mut run = Run {
            id: self.store.new_run_id(now, &new.owner.session_id),
            owner: new.owner,
            job: new.job,
            contract: new.contract,
            rules: config.rules.clone(),
            project: config.project_name.clone().unwrap_or_else(|| self.project.name()),
            root: root.to_string_lossy().into_owned(),
            files: RunFiles {
                state: config.files.state.clone().unwrap_or(defaults.state),
                progress: config.files.progress.clone().unwrap_or(defaults.progress),
            },
            started_at: now,
            last_totals: Totals { cost: new.spent_before.spend.total(), elapsed: new.spent_before.elapsed },
            ..Run::default()
        };
        run.skip_clock();
        run.ledger.spend = new.spent_before.spend;
        run.ledger.elapsed = new.spent_before.elapsed;
        run.notices.extend(messages::user::subproject(config));
        run.notices.extend(config.warning.clone());
        run.rules.signals.learn_promises(&run.job.task);
        run.rules.signals.learn_promises(run.job.instructions.as_deref().unwrap_or_default());
        run.pins.document = new.document;
        run.pins.taken_at_stop = new.at_stop.is_some();
        let turn_began = new.at_stop.and_then(|stop| stop.turn_began);
        if run.contract.checks_work() {
            self.pin_gates(&mut run, new.plan, turn_began);
        }
        let tree = self.pin_tree(&mut run, turn_began);
        if !turn_began.is_some_and(|began| self.changed_since(&tree, began)) {
            run.ledger.see(&run.pins.content);
        }
        if let Some(began) = turn_began.filter(|began| *began < now) {
            run.started_at = began;
            run.ledger.elapsed += (now - began).to_std().unwrap_or_default();
        }
        if let Some(earlier) = new.pinned_by {
            let Pins { commit, snapshot, ownership, settings, .. } = earlier.pins.clone();
            run.pins = Pins { commit, snapshot, ownership, settings, ..run.pins };
            run.started_at = earlier.started_at;
        }
        // A run that has just been made has seen no event, so none is a duplicate.
        let _ = facts::apply(new.facts, &mut run, &[], &mut Vec::new());
        (run, tree)
    }

    /// Pins the test command, the settings and the plan.
    fn pin_gates(&self, run: &mut Run, plan: pin::Choice, turn_began: Option<DateTime<Utc>>) {
        let root = &self.project.root;
        if run.rules.gates.test_command.is_none() {
            run.rules.gates.test_command = detect(root);
            run.rules.test_command_is_detected = true;
        }
        run.pins.settings = settings_files::read(root);
        let mut plans =
            pin::pin(root, run.rules.subproject.as_deref(), plan, turn_began.map(SystemTime::from));
        if run.pins.taken_at_stop {
            plans.keep_checks_from_before(&self.project, turn_began);
        }
        if let Some(plan) = &plans.chosen {
            run.name_next_task(&plan.items, &[]);
            run.ledger.see_tasks(&plan.items);
        }
        if !plans.rivals.is_empty() {
            let rivals = messages::user::several_plans(&plans.rivals);
            run.notices.push(format!(
                "Note: {rivals}. Until then, the run must finish the one that the agent edits"
            ));
        }
        run.pins.plans = plans.candidates;
        run.checkout.plan = plans.chosen;
    }

    fn pin_tree(&self, run: &mut Run, turn_began: Option<DateTime<Utc>>) -> Tree {
        let tree = Tree::read(&self.project, &OwnFiles::of(&self.project.root, &run.files)).unwrap_or_else(
            |error| {
                self.warn(format!("No claim can pass until git works here: {error:#}"));
                Tree::default()
            },
        );
        run.checkout.committed = Committed { head: tree.head.clone(), ..Committed::default() };
        run.pins.commit = tree.head.clone();
        run.pins.content = ContentId::new(tree.digest(&run.checkout.committed, |_| false));
        run.pins.ownership = if run.pins.taken_at_stop {
            Ownership::take_after_turn(&self.project, &tree, turn_began)
        } else {
            Ownership::take(&self.project, &tree)
        };
        run.observed.head = tree.head.clone();
        run.observed.branch = tree.branch.clone();
        run.observed.work = run.pins.content.clone();
        tree
    }

    fn save_uncommitted_work(&self, run: &mut Run, tree: &Tree) -> Result<()> {
        let Some(git) = self.project.git() else { return Ok(()) };
        let name = run.id.snapshot_ref();
        if let Some(inherited) = &run.pins.snapshot {
            git.set_ref(&name, inherited)?;
        } else if !run.pins.ownership.dirty.is_empty() {
            let saved = snapshot::save(&self.project, tree, &name, "Uncommitted work at the start of a run").context(
                "cannot save your uncommitted work before the run (check the free space and the permissions, or commit or stash it)",
            )?;
            run.pins.snapshot = Some(saved);
        }
        Ok(())
    }

    /// Whether the turn before a start at a stop left anything, so that it earns no strike.
    fn changed_since(&self, tree: &Tree, began: DateTime<Utc>) -> bool {
        let has_newer_file = tree.dirty.values().any(|file| {
            let modified =
                self.project.root.join(&file.path).symlink_metadata().and_then(|file| file.modified());
            modified.is_ok_and(|time| time >= began.into())
        });
        has_newer_file
            || self
                .project
                .git()
                .and_then(|git| git.head_committed_at())
                .is_some_and(|time| time >= began.timestamp())
    }
}
