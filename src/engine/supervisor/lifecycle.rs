//! Starting a run, and reviving one.

use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, Utc};

use super::Supervisor;
use crate::config::Config;
use crate::config::rules::Goal;
use crate::engine::decide::decide;
use crate::engine::event::{Counters, Event};
use crate::engine::ledger::Ledger;
use crate::engine::run::{Mark, Owner, Phase, Run};
use crate::engine::status::Status;
use crate::engine::turn::{Evidence, Trigger};
use crate::engine::verdict::{Step, Verdict};
use crate::gates::integrity::settings_files;
use crate::git::own_files::{self, OwnFiles, RunFiles};
use crate::git::tree::{Committed, Tree, hidden, snapshot};
use crate::messages;
use crate::os::process;
use crate::plan::{pin, tasks};
use crate::store::State;
use crate::toolchain::detect;

/// Who is to own a run.
#[derive(Clone)]
pub struct Seat {
    pub session_id: String,
    pub owner: Owner,
}

impl Seat {
    /// This process, as a loop.
    pub fn of_loop() -> Seat {
        let pid = std::process::id();
        let owner = Owner { is_loop: true, pid: Some(pid), process_started: process::start_time(pid) };
        Seat { session_id: format!("loop-{pid}"), owner }
    }
}

pub struct NewRun {
    pub seat: Seat,
    pub task: String,
    pub phase: Option<Phase>,
    pub plan: pin::Choice,
    pub late: Option<StartedAtStop>,
    /// The phase before this one, whose spend and time it shares.
    pub after: Option<Ledger>,
}

/// The run starts at a stop, with one turn already behind it.
pub struct StartedAtStop {
    pub turn_began: Option<DateTime<Utc>>,
}

pub enum ResumeResult {
    Revived {
        run: Run,
        changes: Vec<String>,
    },
    /// Nothing was changed. The run is as it would end again at once.
    LimitStillSpent(Run),
}

impl Supervisor {
    /// Pins the project and starts a run. The inner error is the run that is active already.
    pub fn begin(
        &self,
        config: &Config,
        opening: NewRun,
        adjust: impl FnOnce(&mut State),
    ) -> Result<Result<Run, Box<Run>>> {
        let (run, tree) = self.pin(config, opening);
        own_files::hide(&self.project, &[&run.files.state, &run.files.progress])?;
        let mut state = State { run, ..State::default() };
        adjust(&mut state);
        let run = &mut state.run;
        if let Some((git, inherited)) = self.project.git().zip(run.pins.snapshot.as_ref()) {
            git.call(["update-ref", &Run::snapshot_ref(&run.id), inherited]).bytes()?;
        } else if self.project.git_dir.is_some() && !run.pins.dirty.is_empty() {
            let saved = snapshot::save(
                &self.project,
                &tree,
                &Run::snapshot_ref(&run.id),
                "Uncommitted work at the start of a run",
            );
            run.pins.snapshot =
                Some(saved.context("cannot save your uncommitted work before the run (check the free space and the permissions, or commit or stash it)")?);
        }

        let mut transaction = self.store.lock()?;
        let previous = transaction.load()?.map(|loaded| loaded.state);
        if let Some(active) = previous.as_ref().filter(|previous| previous.run.ledger.is_running()) {
            return Ok(Err(Box::new(active.run.clone())));
        }
        transaction.replace(previous.as_ref(), &state)?;
        self.tell(
            &state.run,
            vec![self.started(&state.run, false, messages::user::announcement(&state.run))],
        );
        Ok(Ok(state.run))
    }

    /// The run that `begin` would start.
    pub fn preview(&self, config: &Config, opening: NewRun) -> Run {
        self.pin(config, opening).0
    }

    /// Revives the run for the user, with the limits and commands as they are now.
    pub fn revive(
        &self,
        id: &str,
        config: &Config,
        seat: Seat,
        adjust: impl FnOnce(&mut State),
    ) -> Result<ResumeResult> {
        let revival = self.update(id, |state, events| {
            let before = &state.run;
            if before.ledger.status == Status::Complete {
                bail!("the last run is complete, so there is nothing to resume; start a new one");
            }
            if before.ledger.is_running() && before.session_id != seat.session_id {
                bail!(messages::user::taken(before));
            }
            let mut revived = state.clone();
            adjust(&mut revived);
            let run = &mut revived.run;
            if settings_files::edited_since(&self.project.root, before.updated_at) {
                run.pins.safeguards = settings_files::read(&self.project.root);
            }
            run.rules = before.rules.reread(&config.rules);
            (run.session_id, run.owner, run.updated_at) = (seat.session_id, seat.owner, Utc::now());
            run.ledger.revive();
            if let Step::Decided(decision) =
                decide(&run.rules, &run.ledger, &Trigger::BeforeFirstTurn, &Evidence::default())
                && decision.verdict == Verdict::EndNow
            {
                return Ok(ResumeResult::LimitStillSpent(Run { ledger: decision.ledger, ..revived.run }));
            }
            let mut changes = vec![format!("It was {}", before.ledger.status)];
            changes.extend(messages::user::changes(&before.rules, &run.rules));
            events.push(self.started(run, true, changes.clone()));
            *state = revived;
            Ok(ResumeResult::Revived { run: state.run.clone(), changes })
        })?;
        revival.context("another run has just taken its place; see `ralph status`")?
    }

    /// Makes an earlier run the latest again, unless one is active. Returns whether it did.
    pub fn restore(&self, earlier: &State) -> Result<bool> {
        let mut transaction = self.store.lock()?;
        let latest = transaction.load()?.map(|loaded| loaded.state);
        let vacant = latest.as_ref().is_none_or(|latest| !latest.run.ledger.is_running());
        if vacant {
            transaction.replace(latest.as_ref(), earlier)?;
        }
        Ok(vacant)
    }

    pub fn started(&self, run: &Run, resumed: bool, announcement: Vec<String>) -> Event {
        let tasks = pin::current(&self.project.root, &mut run.clone()).items().to_vec();
        let (project, counters) = (run.project.clone(), Counters::of(run));
        Event::Started {
            run: run.id.clone(),
            project,
            phase: run.phase,
            resumed,
            announcement,
            counters,
            tasks,
        }
    }

    fn pin(&self, config: &Config, opening: NewRun) -> (Run, Tree) {
        let NewRun { seat, task, phase, plan, late, after } = opening;
        let (root, now) = (&self.project.root, Utc::now());
        let defaults = if config.rules.goal == Goal::Trusted { RunFiles::v1() } else { RunFiles::default() };
        let mut run = Run {
            id: self.store.new_run_id(now, &seat.session_id),
            session_id: seat.session_id,
            owner: seat.owner,
            project: config.project_name.clone().unwrap_or_else(|| self.project.name()),
            phase,
            task,
            started_at: now,
            updated_at: now,
            root: root.to_string_lossy().into_owned(),
            files: RunFiles {
                state: config.files.state.clone().unwrap_or(defaults.state),
                progress: config.files.progress.clone().unwrap_or(defaults.progress),
            },
            rules: config.rules.clone(),
            ..Run::default()
        };
        if let Some(Ledger { spend, elapsed, .. }) = after {
            run.last_mark = Mark { cost: spend.total(), elapsed };
            (run.ledger.spend, run.ledger.elapsed) = (spend, elapsed);
        }
        let turn_began = late.as_ref().and_then(|late| late.turn_began);
        if run.rules.goal.has_gates() {
            run.rules.gates.test_command =
                run.rules.gates.test_command.take().or_else(|| detect::detect(root));
            run.pins.safeguards = settings_files::read(root);
            pin::pin(root, plan, turn_began.map(SystemTime::from), &mut run);
        }
        let items = run.observed.plan.as_ref().map_or(&[][..], |plan| &plan.items);
        run.next_task = tasks::next(items).map(|task| task.title.clone());
        run.ledger.see_tasks(items);

        // If git cannot be asked now, the git gate says why when it matters.
        let tree = Tree::read(&self.project, &OwnFiles::of(root, &run.files)).unwrap_or_default();
        (run.branch, run.last_commit_hash, run.pins.commit) =
            (tree.branch.clone(), tree.head.clone(), tree.head.clone());
        run.observed.committed = Committed { head: tree.head.clone(), ..Committed::default() };
        run.pins.content = tree.digest(&run.observed.committed, |_| false);
        run.observed.content = run.pins.content.clone();
        run.pins.late = late.is_some();
        run.pins.hidden = self.project.git().and_then(|git| hidden::pin(&git));
        if late.is_none() && self.project.git_dir.is_some() {
            run.pins.dirty = tree.contents();
        }
        if !turn_began.is_some_and(|began| self.changed_since(&tree, began)) {
            run.ledger.see(&run.pins.content);
        }
        if let Some(began) = turn_began.filter(|began| *began < now) {
            run.started_at = began;
            run.ledger.elapsed += (now - began).to_std().unwrap_or_default();
        }
        (run, tree)
    }

    /// Whether the turn before a late start left anything, so that it earns no strike.
    fn changed_since(&self, tree: &Tree, began: DateTime<Utc>) -> bool {
        let modified =
            |path| self.project.root.join(path).symlink_metadata().and_then(|file| file.modified());
        let committed_at =
            || self.project.git()?.call(["log", "-1", "--format=%ct"]).text().ok()?.parse::<i64>().ok();
        tree.dirty.values().any(|file| modified(&file.path).is_ok_and(|time| time >= began.into()))
            || committed_at().is_some_and(|time| time >= began.timestamp())
    }
}
