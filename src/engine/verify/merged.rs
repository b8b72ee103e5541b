//! The gates on a merge: a run's work together with what the branch has gained meanwhile.

use anyhow::{Context, Result};

use super::{check_in_stages, without_allowed};
use crate::config::rules::Rules;
use crate::engine::run::Run;
use crate::gates::integrity::settings_files;
use crate::gates::result::{Gate, GateResult};
use crate::gates::{Checkout, CheckoutMemory, Effects, GateReport, GateRules, Pins, tasks};
use crate::git::CommitId;
use crate::git::own_files::OwnFiles;
use crate::git::ownership::Ownership;
use crate::git::project::Project;
use crate::git::tree::{Committed, Tree};
use crate::plan::pin::{self, Plan, PlanPin};
use crate::plan::succession::successors;
use crate::store::approvals::Approvals;

/// What the merged content is held against: the branch as it is before the merge.
pub struct BeforeMerge {
    pins: Pins,
    plan: Option<PlanPin>,
}

impl BeforeMerge {
    /// `tree` holds the commit `head`, with the settings and plans that git does not track.
    pub fn read(tree: &Project, head: &CommitId, run: &Run) -> BeforeMerge {
        let plan = run.plan().map(|pinned| {
            let mut plan =
                PlanPin { only: pinned.only.clone(), ..pin::read_or_absent(&tree.root, &pinned.file) };
            plan.narrow();
            // The run may have pruned an item once ralph had seen it ticked.
            plan.ticked = pinned.ticked.clone();
            plan.was_finished = pinned.was_finished;
            plan
        });
        BeforeMerge {
            pins: Pins {
                commit: Some(head.clone()),
                settings: settings_files::read(&tree.root),
                ..Pins::default()
            },
            plan: plan.filter(|plan| !plan.items.is_empty()),
        }
    }

    /// Checks `tree`, which now holds the merge. A finding with one of the `allowed` keys fails no gate.
    pub fn check(
        mut self,
        tree: &Project,
        run: &Run,
        rules: &Rules,
        allowed: &[String],
        effects: &mut Effects,
    ) -> Result<Vec<GateResult>> {
        let own = OwnFiles::of(&tree.root, &run.files);
        let prepared = Tree::read(tree, &own)?;
        self.pins.ownership = Ownership { taken_at: None, ..Ownership::take(tree, &prepared) };
        let memory = CheckoutMemory {
            committed: Committed { head: prepared.head, ..Committed::default() },
            test_command: run.test_command().map(str::to_owned),
            always_rewritten: run.checkout.always_rewritten.clone(),
            plan: self.plan,
            ..CheckoutMemory::default()
        };
        let mut at = Checkout::open(tree, own, memory, &self.pins);
        let results = tempfile::tempdir().context("cannot make a scratch folder; check TMPDIR")?;
        effects.memory = Some(results.path().to_owned());
        let approved = Approvals::of(tree).read()?;
        let shown = |report: &GateReport| without_allowed(report, allowed, &approved);
        let order = Vec::from_iter(Gate::AS_CHECKED.into_iter().filter(|gate| *gate != Gate::Tasks));
        let reports = check_in_stages(&order, &mut at, &self.pins, GateRules::of(rules), &shown, effects)?;
        let mut gates = Vec::from_iter(reports.iter().map(shown));
        gates.push(if rules.gates.tasks { owed_tasks(run, at.plan()) } else { Gate::Tasks.switched_off() });
        gates.sort_by_key(|gate| gate.name);
        Ok(gates)
    }
}

/// The items that the branch has gained since the run began are not the run's to finish.
fn owed_tasks(run: &Run, merged: &Plan) -> GateResult {
    let (Some(pinned), Plan::Checklist(items) | Plan::Specs(items)) = (run.plan(), merged) else {
        return tasks::judge(merged, &[]);
    };
    let places =
        pinned.items.iter().zip(successors(&pinned.items, items)).filter(|(item, _)| !item.is_done());
    tasks::judge(&Plan::Checklist(places.filter_map(|(_, place)| Some(items[place?].clone())).collect()), &[])
}
