//! Which plan the work must finish, and how that plan stands now.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::formats::{FORMATS, PlanText};
use super::must_pass::PlanCheck;
use super::specs;
use super::succession::successors;
use super::tasks::{self, Task};
use crate::git::export::Export;
use crate::git::own_files::{self, PLANNER_PLAN};
use crate::git::project::Project;
use crate::os::files::read_text;
use crate::signals::request::speaks_of_a_plan;
use crate::text;

pub const DEFAULT_PLAN: &str = "IMPLEMENTATION_PLAN.md";
const CANDIDATES: [&str; 3] = [PLANNER_PLAN, DEFAULT_PLAN, specs::TABLE];

/// A plan file as it was read at one time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanPin {
    pub file: String,
    /// A hash of the plan's text. `None` if there was no such file.
    pub digest: Option<String>,
    pub is_table: bool,
    pub items: Vec<Task>,
    /// The `Must pass:` lines. Those of a pin that a run holds are from before the agent's work.
    pub checks: Vec<PlanCheck>,
    /// The one spec of the table that is to be built.
    pub only: Option<String>,
}

impl PlanPin {
    /// Drops the items that the run does not owe.
    pub fn narrow(&mut self) {
        self.items.retain(|item| self.only.as_ref().is_none_or(|only| item.title == *only));
    }

    /// Drops the checks unless the file really is in `folder`, and not just linked from there.
    pub fn keep_checks_if_inside(&mut self, folder: &Path) {
        let real = [folder.join(&self.file), folder.to_owned()].map(dunce::canonicalize);
        if !matches!(real, [Ok(file), Ok(folder)] if file.starts_with(&folder)) {
            self.checks.clear();
        }
    }

    /// Replaces the checks, which the agent may have written, with those of an earlier state of the file.
    fn with_checks_of(mut self, earlier: &PlanPin) -> PlanPin {
        self.checks = earlier.checks.clone();
        if !self.checks.is_empty() {
            let successors = successors(&earlier.items, &self.items);
            for check in &mut self.checks {
                check.item = check.item.and_then(|item| *successors.get(item)?);
            }
        }
        self
    }
}

/// The plan that the work must finish, as it stands now.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Plan {
    #[default]
    None,
    Checklist(Vec<Task>),
    Specs(Vec<Task>),
    /// It is configured and has never been readable, for this reason.
    Missing(String),
    /// The run had it and it is gone, in this way.
    Lost(String),
}

impl Plan {
    pub fn items(&self) -> &[Task] {
        match self {
            Plan::Checklist(items) | Plan::Specs(items) => items,
            Plan::None | Plan::Missing(_) | Plan::Lost(_) => &[],
        }
    }

    /// The plan's items, then the agent's own.
    pub fn with(&self, own_tasks: &[Task]) -> Vec<Task> {
        [self.items(), own_tasks].concat()
    }
}

/// The plan that the work must finish, and the files that may yet become it.
#[derive(Default)]
pub struct PinnedPlans {
    pub chosen: Option<PlanPin>,
    pub candidates: Vec<PlanPin>,
}

impl PinnedPlans {
    /// For a run that begins after the agent's first turn. A plan that the turn may have edited keeps only
    /// the checks that it had in the last commit before the turn.
    pub fn keep_checks_from_before(&mut self, project: &Project, turn_began: Option<DateTime<Utc>>) {
        for plan in self.chosen.iter_mut().chain(&mut self.candidates) {
            let file = project.root.join(&plan.file);
            if plan.digest.is_some() && turn_began.is_none_or(|began| was_modified_since(&file, began.into()))
            {
                let committed = committed_before(project, &file, turn_began).unwrap_or_default();
                *plan = std::mem::take(plan).with_checks_of(&committed);
            }
        }
    }
}

fn committed_before(project: &Project, file: &Path, time: Option<DateTime<Utc>>) -> Option<PlanPin> {
    let git = project.git()?;
    let commit = time.map_or_else(|| git.head(), |time| git.head_at(time))?;
    let name = own_files::within(&project.root, file)?;
    let export = Export::of(&git, &commit).ok()?;
    export.add(|path| path == name).ok()?;
    read(&export.root(), &name).ok()
}

/// How the plan is to be found.
pub enum Choice {
    File(PathBuf),
    /// One that has been read already.
    Pinned(PlanPin),
    Nothing,
    /// Whichever the project has.
    Discover,
    /// One that the agent edits, and no other: "fix this typo" need not finish forty items.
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
pub fn pin(root: &Path, choice: Choice, turn_began: Option<SystemTime>) -> PinnedPlans {
    let mut candidates = Vec::new();
    if matches!(choice, Choice::Discover | Choice::OnceEdited) {
        candidates.extend(CANDIDATES.map(|file| read_or_absent(root, file)));
    }
    let chosen = match choice {
        Choice::File(file) => Some(read_or_absent(root, &file.to_string_lossy())),
        Choice::Pinned(plan) => Some(plan),
        Choice::Nothing => None,
        Choice::Discover => prefer_unreadable(root, &candidates, best(candidates.iter().cloned())),
        Choice::OnceEdited => turn_began.and_then(|began| {
            best(candidates.iter().filter(|pin| was_modified_since(&root.join(&pin.file), began)).cloned())
        }),
    };
    PinnedPlans { chosen, candidates }
}

/// A plan that cannot be read may hold open items, so the tasks gate must get to fail on it if `found` has none.
pub fn prefer_unreadable(root: &Path, candidates: &[PlanPin], found: Option<PlanPin>) -> Option<PlanPin> {
    if found.as_ref().is_some_and(has_open_items) {
        return found;
    }
    candidates.iter().find(|pin| read(root, &pin.file).is_err()).cloned().or(found)
}

/// Reads again the candidates that the user has edited since `time`, so that this makes none of them the run's.
pub fn repin_edited(root: &Path, candidates: &mut [PlanPin], time: SystemTime) {
    for plan in candidates.iter_mut().filter(|plan| was_modified_since(&root.join(&plan.file), time)) {
        *plan = read_or_absent(root, &plan.file);
    }
}

/// The chosen plan as it now stands. If that has nothing open, a candidate that was edited takes its place.
pub fn current(
    root: &Path,
    work_tree: Option<&Path>,
    candidates: &[PlanPin],
    chosen: &mut Option<PlanPin>,
) -> Plan {
    if !chosen.as_ref().is_some_and(has_open_items) {
        let edited = candidates.iter().filter_map(|pinned| {
            let now =
                read_from(root, work_tree, &pinned.file).ok().filter(|now| now.digest != pinned.digest)?;
            Some(if has_open_items(pinned) { pinned.clone() } else { now.with_checks_of(pinned) })
        });
        *chosen = best(chosen.clone().into_iter().chain(edited)).or(chosen.take());
    }
    let Some(pinned) = chosen else { return Plan::None };
    let file = pinned.file.clone();
    let gone = if pinned.digest.is_some() { Plan::Lost } else { Plan::Missing };
    match read_from(root, work_tree, &file) {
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
                *pinned = now.clone().with_checks_of(pinned);
            }
            if now.is_table { Plan::Specs(now.items) } else { Plan::Checklist(now.items) }
        }
    }
}

pub fn parse(file: &str, text: Option<&str>) -> PlanPin {
    match text {
        Some(text) => parse_text(&PlanText { file, text, beside: &|_| None }),
        None => PlanPin { file: file.to_owned(), ..PlanPin::default() },
    }
}

fn parse_text(plan: &PlanText) -> PlanPin {
    let read = FORMATS.iter().find_map(|format| Some(((format.read)(plan)?, format.is_table)));
    let (mut content, is_table) = read.unwrap_or_default();
    tasks::make_keys_unique(&mut content.items);
    PlanPin {
        file: plan.file.to_owned(),
        digest: Some(text::short_hash(plan.text)),
        is_table,
        items: content.items,
        checks: content.checks,
        ..PlanPin::default()
    }
}

pub fn read_or_absent(root: &Path, file: &str) -> PlanPin {
    read(root, file).unwrap_or_else(|_| parse(file, None))
}

fn read(root: &Path, file: &str) -> Result<PlanPin> {
    let path = root.join(file);
    let Some(text) = read_text(&path)? else { return Ok(parse(file, None)) };
    let beside = |other: &str| read_text(&path.parent()?.join(other)).ok()?;
    Ok(parse_text(&PlanText { file, text: &text, beside: &beside }))
}

fn has_open_items(plan: &PlanPin) -> bool {
    !plan.items.iter().all(Task::is_done)
}

fn best(plans: impl Iterator<Item = PlanPin>) -> Option<PlanPin> {
    plans.filter(|plan| !plan.items.is_empty()).min_by_key(|plan| !has_open_items(plan))
}

/// An untracked plan stays behind when the agent moves to a worktree.
pub fn read_from(root: &Path, work_tree: Option<&Path>, file: &str) -> Result<PlanPin> {
    read(work_tree.filter(|tree| tree.join(file).exists()).unwrap_or(root), file)
}

fn was_modified_since(file: &Path, time: SystemTime) -> bool {
    file.metadata().and_then(|file| file.modified()).is_ok_and(|modified| modified >= time)
}
