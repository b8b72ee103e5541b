//! Which plan a run owes, and how that plan stands now.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::tasks::Task;
use super::{checklist, spec_table, specs};
use crate::engine::run::{PlanPin, Run};
use crate::engine::turn::Plan;
use crate::git::own_files::PLANNER_PLAN;
use crate::os::files::read_text;
use crate::signals::request::speaks_of_a_plan;
use crate::text;

pub const DEFAULT_PLAN: &str = "IMPLEMENTATION_PLAN.md";
const CANDIDATES: [&str; 3] = [PLANNER_PLAN, DEFAULT_PLAN, specs::TABLE];

pub enum Choice {
    File(PathBuf),
    /// One that has been read already.
    Pinned(PlanPin),
    Nothing,
    /// Whichever the project has.
    Discover,
    /// One that the agent edits, and no other: "fix this typo" does not owe forty items.
    OnceEdited,
}

impl Choice {
    pub fn for_task(configured: Option<&Path>, task: &str) -> Choice {
        match configured {
            Some(file) => Choice::File(file.to_owned()),
            None if task.is_empty() || speaks_of_a_plan(task) => Choice::Discover,
            None => Choice::OnceEdited,
        }
    }
}

/// The first plan with open items, or failing that with any.
pub fn discover(root: &Path) -> Option<PlanPin> {
    best(CANDIDATES.iter().map(|file| read_or_absent(root, file)))
}

/// `turn_began` is set when the agent has already had a turn in which to edit a plan.
pub fn pin(root: &Path, choice: Choice, turn_began: Option<SystemTime>, run: &mut Run) {
    let candidates = || CANDIDATES.iter().map(|file| read_or_absent(root, file)).collect();
    let edited = |pin: &&PlanPin| {
        let modified = root.join(&pin.file).metadata().and_then(|file| file.modified()).ok();
        turn_began.is_some() && modified >= turn_began
    };
    match choice {
        Choice::File(file) => run.observed.plan = Some(read_or_absent(root, &file.to_string_lossy())),
        Choice::Pinned(plan) => run.observed.plan = Some(plan),
        Choice::Nothing => {}
        Choice::Discover => {
            run.pins.plans = candidates();
            // One that cannot be read may hold open items, so the tasks gate must get to fail on it.
            let unreadable =
                || run.pins.plans.iter().find(|pin| pin.digest.is_none() && read(root, &pin.file).is_err());
            let found = best(run.pins.plans.iter().cloned());
            run.observed.plan =
                found.clone().filter(has_open_items).or_else(|| unreadable().cloned()).or(found);
        }
        Choice::OnceEdited => {
            run.pins.plans = candidates();
            run.observed.plan = best(run.pins.plans.iter().filter(edited).cloned());
        }
    }
}

/// The run's plan as it now stands. A run with nothing open in its own adopts one that the agent edited.
pub fn current(root: &Path, run: &mut Run) -> Plan {
    let work_tree = run.observed.work_tree.clone();
    // An untracked plan stays behind when the agent moves to a worktree.
    let read_now =
        |file: &str| read(work_tree.as_deref().filter(|tree| tree.join(file).exists()).unwrap_or(root), file);
    if !run.observed.plan.as_ref().is_some_and(has_open_items) {
        let edited = run.pins.plans.iter().filter_map(|pinned| {
            let now = read_now(&pinned.file).ok().filter(|now| now.digest != pinned.digest)?;
            Some(if has_open_items(pinned) { pinned.clone() } else { now })
        });
        run.observed.plan =
            best(run.observed.plan.clone().into_iter().chain(edited)).or(run.observed.plan.take());
    }
    let Some(pinned) = &mut run.observed.plan else { return Plan::None };
    let file = pinned.file.clone();
    let gone = |why: String| if pinned.digest.is_some() { Plan::Lost(why) } else { Plan::Missing(why) };
    match read_now(&file) {
        Err(error) => gone(format!("the plan cannot be read: {error:#}")),
        Ok(PlanPin { digest: None, .. }) if pinned.digest.is_none() => {
            gone(format!("the plan {file} does not exist"))
        }
        Ok(PlanPin { digest: None, .. }) => gone(format!("the plan {file} has vanished")),
        Ok(now) if pinned.is_table && !now.is_table => {
            gone(format!("the plan {file} has lost its status table"))
        }
        Ok(mut now) => {
            now.only = pinned.only.clone();
            now.narrow();
            if pinned.digest.is_none() {
                *pinned = now.clone();
            }
            if now.is_table { Plan::Specs(now.items) } else { Plan::Checklist(now.items) }
        }
    }
}

pub fn read_or_absent(root: &Path, file: &str) -> PlanPin {
    read(root, file).unwrap_or_else(|_| parse(file, None))
}

pub fn parse(file: &str, markdown: Option<&str>) -> PlanPin {
    let mut pin =
        PlanPin { file: file.to_owned(), digest: markdown.map(text::short_hash), ..PlanPin::default() };
    let markdown = markdown.unwrap_or_default();
    if file != specs::TABLE {
        pin.items = checklist::checklist(markdown);
    }
    if let Some(rows) = pin.items.is_empty().then(|| spec_table::rows(markdown)).flatten() {
        pin.is_table = true;
        pin.items = rows.into_iter().map(|row| Task::new(row.name, row.state)).collect();
    }
    pin
}

fn read(root: &Path, file: &str) -> Result<PlanPin> {
    Ok(parse(file, read_text(&root.join(file))?.as_deref()))
}

fn has_open_items(plan: &PlanPin) -> bool {
    !plan.items.iter().all(Task::is_done)
}

fn best(plans: impl Iterator<Item = PlanPin>) -> Option<PlanPin> {
    plans.filter(|plan| !plan.items.is_empty()).min_by_key(|plan| !has_open_items(plan))
}
