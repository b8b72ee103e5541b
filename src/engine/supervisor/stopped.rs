//! How a run leaves the project when it ends, and what the user has changed when it goes on.

use anyhow::{Context, Result};
use chrono::Utc;

use super::Supervisor;
use super::facts::Fact;
use crate::engine::owner;
use crate::engine::run::{Observed, Run};
use crate::engine::status::Status;
use crate::gates::integrity::settings::GateSettings;
use crate::gates::integrity::settings_files;
use crate::gates::{Checkout, Pins};
use crate::git::ownership::{LeftBehind, MOST_LEFT_BEHIND};
use crate::plan::pin::{self, PlanPin};
use crate::plan::users_edit;

/// A run's pins and plan, moved on by what changed while it was stopped.
pub struct TakenOver {
    pins: Pins,
    plan: Option<PlanPin>,
}

impl TakenOver {
    pub(super) fn apply_to(self, run: &mut Run) {
        run.pins = self.pins;
        run.checkout.plan = self.plan;
        run.observed.progress_counted_at = Some(Utc::now());
    }
}

impl Supervisor {
    /// `run.observed` with all that an ending adds. `checkout` is the project as it is now.
    pub(super) fn observe_ending(&self, run: &Run, checkout: &Checkout, ending: Status) -> Observed {
        let mut observed = run.observed.clone();
        if !run.ledger.is_running() || self.tree_is_gone {
            // The run had stopped already, and what has changed since then is not its work.
            return observed;
        }
        observed.was_killed = owner::absence(run, &self.store).is_some();
        // A turn that is cut off is never looked at, and what it committed is still the run's.
        observed.head =
            if observed.was_killed { self.head_of(run) } else { checkout.head().cloned().or(observed.head) };
        observed.work = checkout.work();
        observed.uncommitted.clear();
        observed.plan_at_ending = if ending == Status::Complete { None } else { self.present_plan(run) };
        let (Some(git), Ok(_)) = (checkout.project().git(), checkout.tree()) else { return observed };
        let Pins { commit, snapshot, ownership, .. } = &run.pins;
        if ending != Status::Complete {
            let names = checkout.uncommitted(&run.pins).map(|(name, _)| name.clone());
            observed.uncommitted.extend(names.take(MOST_LEFT_BEHIND));
        }
        if observed.head != *commit && run.checkout.work_tree.is_none() {
            // If git cannot tell, a push is refused for the same reason.
            let committed = ownership.committed_by_run(&git, commit.as_ref(), snapshot.as_ref());
            observed.users_files_committed = committed.unwrap_or_default();
            observed.users_files_committed.truncate(MOST_LEFT_BEHIND);
        }
        observed
    }

    /// The fact that makes the user's whatever changed since the run stopped. Call it before the agent works again.
    pub fn changes_while_stopped(&self, run: &Run) -> Result<Option<Fact>> {
        let left = match run.ledger.status {
            status if status.is_final() => return Ok(None),
            Status::Running if owner::absence(run, &self.store).is_none() => return Ok(None),
            // Its client was killed, and nobody has looked since.
            Status::Running => &self.observe_ending(run, &self.checkout(run), Status::Interrupted),
            _ => &run.observed,
        };
        let mut taken = TakenOver { pins: run.pins.clone(), plan: run.checkout.plan.clone() };
        taken.pins.settings = self.settings_after_stop(run);
        self.take_over(run, left, &mut taken)?;
        Ok(Some(Fact::ChangedWhileStopped(Box::new(taken))))
    }

    /// ralph's settings as the run is to be held to them, with the user's edit if there is one.
    pub(super) fn settings_after_stop(&self, run: &Run) -> Option<GateSettings> {
        if settings_files::edited_since(&self.project.root, run.updated_at) {
            return settings_files::read(&self.project.root);
        }
        run.pins.settings.clone()
    }

    fn take_over(&self, run: &Run, left: &Observed, taken: &mut TakenOver) -> Result<()> {
        if let (Some(pinned), Some(at_ending), Some(now)) =
            (run.plan(), &left.plan_at_ending, self.present_plan(run))
            && now.digest != at_ending.digest
        {
            taken.plan = Some(users_edit::carry(pinned, at_ending, &now));
        }
        if !left.was_killed {
            pin::repin_edited(&self.project.root, &mut taken.pins.plans, run.updated_at.into());
        }
        if run.checkout.work_tree.is_some() {
            return Ok(());
        }
        let checkout = self.checkout(run);
        // If git cannot be asked now, the git gate says why when it matters.
        let Ok(tree) = checkout.tree() else { return Ok(()) };
        let left = LeftBehind {
            at: run.updated_at,
            was_killed: left.was_killed,
            head: left.head.as_ref(),
            branch: left.branch.as_deref(),
            uncommitted: &left.uncommitted,
            written_by_checks: &run.checkout.rewritten,
        };
        let save_as = format!("refs/ralph/{}/resume-{}", run.id, Utc::now().timestamp_millis());
        let added = taken.pins.ownership.add_changes_since(&self.project, tree, &left, &save_as);
        added.context("cannot save your uncommitted work before the run goes on; commit or stash it")
    }

    /// The run's plan as its file stands. `None` if there is none, or it is gone or unreadable.
    fn present_plan(&self, run: &Run) -> Option<PlanPin> {
        let pinned = run.plan()?;
        let read =
            pin::read_from(&self.project.root, run.checkout.work_tree.as_deref(), &pinned.file).ok()?;
        let mut plan = PlanPin { only: pinned.only.clone(), ..read };
        plan.narrow();
        if plan.digest.is_some() { Some(plan) } else { None }
    }
}
