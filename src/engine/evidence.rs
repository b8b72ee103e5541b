//! What has been learned and done in the course of one decision.

use super::verdict::{ActionKind, Decision};
use crate::gates::result::{Gate, GateResult};
use crate::gates::{Checkout, GateReport, Pins, integrity};
use crate::git::{CommitId, ContentId};
use crate::plan::pin::Plan;

/// A gate is given up on when the project has changed under it this many times.
pub const MOST_DISTURBED_CHECKS: usize = 3;

/// All that the steps of one decision have brought in. It only grows: a report for content that is gone stays,
/// and [`Evidence::report`] passes it over.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The turn's iteration, once it has been counted.
    pub iteration: Option<u32>,
    /// The project as the turn left it, or as a rollback did. Only this counts as the turn's progress.
    pub after_turn: Option<ProjectState>,
    /// The project as it was last seen.
    pub present: Option<ProjectState>,
    /// The content of the ignored inner repositories that changed in this turn, once they have been looked for.
    pub inner_work: Option<Vec<ContentId>>,
    pub reports: Vec<GateReport>,
    /// The checks of the items that this turn finished. They are only some of what the `checks` gate runs.
    pub item_checks: Option<GateReport>,
    /// Nobody is waiting for the run to end at once, so its work may be checked first.
    pub may_check_ending: bool,
    /// The ending, once it is settled.
    pub settled: Option<Box<Decision>>,
    /// The actions that were carried out, in order.
    pub actions: Vec<(ActionKind, ActionOutcome)>,
}

/// A quick look at the project.
#[derive(Clone, Debug, Default)]
pub struct ProjectState {
    pub content: ContentId,
    /// The content without the files that checks write, by which progress is told.
    pub work: ContentId,
    pub head: Option<CommitId>,
    /// None of the run's work is left uncommitted.
    pub is_committed: bool,
    /// Nothing that a test may read differs from the commit, not even a file of the user's.
    pub is_as_committed: bool,
    pub plan: Plan,
}

/// What came of an action, as far as the decision depends on it.
#[derive(Clone, Debug, PartialEq)]
pub enum ActionOutcome {
    Done,
    /// The action failed or was declined. The user has been told, and the run goes on.
    NotDone,
    /// A pull could not merge these files.
    Conflict(Vec<String>),
    /// A merge was tried, with this result.
    Merged(Box<GateResult>),
    /// Only the user can clear the way for a merge, for this reason.
    NeedsTheUser(String),
}

impl ProjectState {
    pub fn of(at: &Checkout, start: &Pins) -> ProjectState {
        ProjectState {
            content: at.content().clone(),
            work: at.work(),
            head: at.head().cloned(),
            is_committed: at.tree().is_ok() && at.uncommitted(start).next().is_none(),
            is_as_committed: at.is_as_committed(),
            plan: at.plan().clone(),
        }
    }
}

impl Evidence {
    pub fn add_state(&mut self, state: ProjectState) {
        self.after_turn.get_or_insert_with(|| state.clone());
        self.present = Some(state);
    }

    /// `state` is the project after the check.
    pub fn add_report(&mut self, report: GateReport, state: ProjectState) {
        self.reports.push(report);
        self.add_state(state);
    }

    /// Any action may change the project, so it has to be looked at again.
    pub fn add_action(&mut self, action: ActionKind, outcome: ActionOutcome) {
        self.actions.push((action, outcome));
        self.present = None;
        if action == ActionKind::RollBack && self.was_rolled_back() {
            self.after_turn = None;
        }
    }

    /// The gate's result for the project as it is now. `None` if the gate is yet to be checked on that.
    pub fn report(&self, gate: Gate) -> Option<GateReport> {
        let present = self.present.as_ref()?;
        let reports = self.reports.iter().filter(|report| report.result.name == gate);
        let current = reports.clone().rfind(|report| {
            !report.was_disturbed
                && report.content == present.content
                && (report.head == present.head || gate.runs_commands())
        });
        if current.is_none() && reports.filter(|report| report.was_disturbed).count() >= MOST_DISTURBED_CHECKS
        {
            let result = gate.unreadable(format!(
                "the project changed while it ran, {MOST_DISTURBED_CHECKS} times; stop whatever edits or commits meanwhile"
            ));
            return Some(GateReport::new(present.content.clone(), present.head.clone(), result));
        }
        current.cloned()
    }

    /// Whether it is too late for this action, because it or one that comes after it was carried out.
    pub fn is_past(&self, action: ActionKind) -> bool {
        self.actions.iter().any(|(done, _)| *done >= action)
    }

    pub fn was_rolled_back(&self) -> bool {
        self.actions.contains(&(ActionKind::RollBack, ActionOutcome::Done))
    }

    /// What came of the merge, once it has been tried.
    pub fn merge(&self) -> Option<&ActionOutcome> {
        self.actions.iter().find(|(action, _)| *action == ActionKind::Merge).map(|(_, outcome)| outcome)
    }

    /// The files that a pull could not merge.
    pub fn conflicts(&self) -> Option<&[String]> {
        self.actions.iter().find_map(|(_, outcome)| match outcome {
            ActionOutcome::Conflict(files) => Some(&files[..]),
            _ => None,
        })
    }
}

/// The reports of `gates`, in the order in which they are shown. The error is the next gate to check, with
/// the reports so far. `known` gives a gate's report for the present content.
pub fn reports_in_stages(
    gates: &[Gate],
    known: impl Fn(Gate) -> Option<GateReport>,
) -> Result<Vec<GateReport>, (Gate, Vec<GateReport>)> {
    let mut reports: Vec<GateReport> = Vec::new();
    for gate in gates.iter().copied() {
        let report = match reports.iter().find(|report| report.is_plain_failure()) {
            Some(failed) if gate.waits_for_others() => {
                let waiting = gate.skip("not checked until the other gates pass");
                GateReport::new(failed.content.clone(), failed.head.clone(), waiting)
            }
            _ => match known(gate) {
                Some(report) => report,
                None => return Err((gate, reports)),
            },
        };
        reports.push(report);
    }
    integrity::drop_overruled(&mut reports);
    reports.sort_by_key(|report| report.result.name);
    Ok(reports)
}
