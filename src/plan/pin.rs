//! Which plan the work must finish, and how that plan stands now.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::find::{self, FoundPlans};
use super::formats::{FORMATS, PlanText};
pub use super::formats::{Unread, is_json};
use super::in_task::{self, TaskChecklist};
use super::must_pass::PlanCheck;
use super::succession::successors;
use super::tasks::{self, Task, TaskState};
use crate::git::export::Export;
use crate::git::own_files;
use crate::git::project::Project;
use crate::os::files::read_text;
use crate::signals::request::speaks_of_a_plan;
use crate::text;

pub const DEFAULT_PLAN: &str = "IMPLEMENTATION_PLAN.md";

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
    /// The keys of the open items that ralph has since seen ticked, and which may therefore be pruned.
    pub ticked: BTreeSet<String>,
    /// Nothing was open when ralph last saw any item in the file.
    pub was_finished: bool,
    /// What else the reading showed. It is not stored, so a pin that was loaded has none.
    pub remarks: Remarks,
}

/// What a plan file holds beside its items.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remarks {
    pub unread: Option<Unread>,
    /// The headings, rows and bullets that have a state, but only sum up the items.
    pub uncounted: Vec<Task>,
}

impl PlanPin {
    pub fn has_open_items(&self) -> bool {
        !self.items.iter().all(Task::is_done)
    }

    /// Whether the file is a plan, be it one that ralph cannot read.
    pub fn is_there(&self) -> bool {
        !self.items.is_empty() || self.remarks.unread.is_some()
    }

    /// All that may carry on an item of an earlier state of the plan.
    pub fn entries(&self) -> Vec<Task> {
        [&self.items[..], &self.remarks.uncounted].concat()
    }

    /// The items as they were pinned, with those done that ralph has seen ticked.
    pub fn items_as_seen(&self) -> Vec<Task> {
        let mut items = self.items.clone();
        for item in items.iter_mut().filter(|item| self.ticked.contains(item.key())) {
            item.state = TaskState::Done;
        }
        items
    }

    /// Notes the ticks in a later state of the file. A tick that is taken back no longer counts.
    pub fn see(&mut self, now: &PlanPin) {
        let entries = now.entries();
        if entries.is_empty() {
            return;
        }
        self.was_finished = !now.has_open_items();
        let open: HashSet<&str> = now.items.iter().filter(|it| !it.is_done()).map(Task::key).collect();
        self.ticked.retain(|key| !open.contains(key.as_str()));
        let successors = successors(&self.items_as_seen(), &entries);
        for (item, successor) in self.items.iter().zip(successors) {
            let Some(later) = successor.map(|place| &entries[place]) else { continue };
            let is_whole = !later.is_cancelled() && item.criteria_missing_from(&later.criteria).is_empty();
            if !item.is_done() && later.is_done() && is_whole {
                self.ticked.insert(item.key().to_owned());
            }
        }
    }

    /// Why no task can be read from this file, and what to do about it.
    pub fn why_unread(&self) -> String {
        let file = &self.file;
        match &self.remarks.unread {
            Some(Unread::Broken(why)) => format!("the plan cannot be read: {why}"),
            _ if self.digest.is_none() => format!("the plan {file} does not exist"),
            _ => format!("ralph can read no task in the plan {file}; {}", self.how_to_list_tasks()),
        }
    }

    pub fn how_to_list_tasks(&self) -> &'static str {
        if is_json(&self.file) {
            "make it valid JSON with a checklist under `userStories`, each with a `title` and `passes`"
        } else {
            "add a checklist to it, with a `- [ ]` line for each piece of its work"
        }
    }

    /// Drops the items that the run need not finish.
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
    /// It must be finished, and no task can be read from it, for this reason. The agent can fix that.
    Missing(String),
    /// Its items were removed while some were open.
    Emptied(String),
    /// The run had it and it is gone, in this way.
    Lost(String),
}

impl Plan {
    pub fn items(&self) -> &[Task] {
        match self {
            Plan::Checklist(items) | Plan::Specs(items) => items,
            Plan::None | Plan::Missing(_) | Plan::Emptied(_) | Plan::Lost(_) => &[],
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
    /// The plans with open work, if there are several and so none was chosen.
    pub rivals: Vec<String>,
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
    /// The boxes in the task's own text.
    InTask(TaskChecklist),
    Nothing,
    /// Whichever the project has.
    Discover,
    /// One that the agent edits, and no other: "fix this typo" need not finish forty items.
    OnceEdited,
}

impl Choice {
    pub fn for_task(root: &Path, subproject: Option<&str>, configured: Option<&Path>, task: &str) -> Choice {
        if let Some(file) = configured {
            return Choice::File(file.to_owned());
        }
        let named = in_task::named_plans(root, subproject, task);
        match (find::most_pressing(named.iter()), TaskChecklist::of(task)) {
            (Some(plan), None) => Choice::Pinned(plan.clone()),
            (Some(plan), Some(_)) if plan.has_open_items() && speaks_of_a_plan(task) => {
                Choice::Pinned(plan.clone())
            }
            (_, Some(checklist)) => Choice::InTask(checklist),
            (None, None) if task.is_empty() || speaks_of_a_plan(task) => Choice::Discover,
            (None, None) => Choice::OnceEdited,
        }
    }
}

/// `turn_began` is set when the agent has already had a turn in which to edit a plan.
pub fn pin(
    root: &Path,
    subproject: Option<&str>,
    choice: Choice,
    turn_began: Option<SystemTime>,
) -> PinnedPlans {
    let chosen = match choice {
        Choice::File(file) => Some(read_or_absent(root, &file.to_string_lossy())),
        Choice::Pinned(plan) => Some(plan),
        Choice::InTask(checklist) => Some(checklist.pin()),
        Choice::Nothing => None,
        Choice::Discover | Choice::OnceEdited => {
            let FoundPlans { plan, rivals, candidates } = find::plans(root, subproject);
            let was_edited =
                |pin: &&PlanPin| turn_began.is_some_and(|it| was_modified_since(&root.join(&pin.file), it));
            let edited = best(candidates.iter().filter(was_edited).cloned());
            return match choice {
                Choice::Discover if plan.is_some() || edited.is_none() => {
                    PinnedPlans { chosen: plan, candidates, rivals }
                }
                _ => PinnedPlans { chosen: edited, candidates, rivals: Vec::new() },
            };
        }
    };
    PinnedPlans { chosen, ..PinnedPlans::default() }
}

/// Reads again the candidates that the user has edited since `time`, so that this makes none of them the run's.
pub fn repin_edited(root: &Path, candidates: &mut [PlanPin], time: SystemTime) {
    for plan in candidates.iter_mut().filter(|plan| was_modified_since(&root.join(&plan.file), time)) {
        *plan = read_or_absent(root, &plan.file);
    }
}

/// The chosen plan as it now stands. If that is finished, a candidate that was edited takes its place.
pub fn current(
    root: &Path,
    work_tree: Option<&Path>,
    candidates: &[PlanPin],
    chosen: &mut Option<PlanPin>,
) -> Plan {
    if chosen.as_ref().is_none_or(|plan| !plan.items.is_empty() && !plan.has_open_items()) {
        let edited = candidates.iter().filter_map(|pinned| {
            let now =
                read_from(root, work_tree, &pinned.file).ok().filter(|now| now.digest != pinned.digest)?;
            Some(if pinned.has_open_items() { pinned.clone() } else { now.with_checks_of(pinned) })
        });
        *chosen = best(chosen.clone().into_iter().chain(edited)).or(chosen.take());
    }
    let Some(pinned) = chosen else { return Plan::None };
    let file = pinned.file.clone();
    let gone = if pinned.digest.is_some() { Plan::Lost } else { Plan::Missing };
    match read_from(root, work_tree, &file) {
        Err(error) => gone(format!("the plan cannot be read: {error:#}")),
        Ok(PlanPin { digest: None, .. }) if pinned.digest.is_some() => {
            gone(format!("the plan {file} has vanished"))
        }
        Ok(now) if pinned.is_table && !now.is_table => {
            gone(format!("the plan {file} has lost its status table"))
        }
        Ok(now) => follow(pinned, now),
    }
}

fn follow(pinned: &mut PlanPin, mut now: PlanPin) -> Plan {
    now.only = pinned.only.clone();
    now.narrow();
    if pinned.items.is_empty() && now.digest.is_some() {
        *pinned = now.clone().with_checks_of(pinned);
    }
    pinned.see(&now);
    if now.is_table {
        Plan::Specs(now.items)
    } else if !now.items.is_empty() {
        Plan::Checklist(now.items)
    } else if pinned.items.is_empty() || matches!(now.remarks.unread, Some(Unread::Broken(_))) {
        Plan::Missing(now.why_unread())
    } else if pinned.was_finished {
        Plan::Checklist(pinned.items_as_seen().into_iter().filter(Task::is_done).collect())
    } else {
        Plan::Emptied(format!(
            "the plan {} was emptied while it had open items; put its checklist back",
            now.file
        ))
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
    let unread = if content.items.is_empty() && !is_table { Unread::of(plan) } else { None };
    PlanPin {
        was_finished: !content.items.is_empty() && content.items.iter().all(Task::is_done),
        remarks: Remarks { unread, uncounted: content.uncounted },
        file: plan.file.to_owned(),
        digest: Some(text::short_hash(plan.text)),
        is_table,
        items: content.items,
        checks: content.checks,
        ..PlanPin::default()
    }
}

pub fn read_or_absent(root: &Path, file: &str) -> PlanPin {
    read(root, file).unwrap_or_else(|error| {
        let unread = Some(Unread::Broken(format!("{error:#}")));
        PlanPin { remarks: Remarks { unread, ..Remarks::default() }, ..parse(file, None) }
    })
}

fn read(root: &Path, file: &str) -> Result<PlanPin> {
    let mut path = root.join(file);
    if !path.exists()
        && let Some(archived) = find::archived(root, file)
    {
        path = root.join(archived);
    }
    let Some(text) = read_text(&path)? else { return Ok(parse(file, None)) };
    Ok(parse_as_if_at(&path, file, &text))
}

/// Reads `text` as the content of the plan at `path`, whose format may look at the files beside it.
pub fn parse_as_if_at(path: &Path, file: &str, text: &str) -> PlanPin {
    let beside = |other: &str| read_text(&path.parent()?.join(other)).ok()?;
    parse_text(&PlanText { file, text, beside: &beside })
}

fn best(plans: impl Iterator<Item = PlanPin>) -> Option<PlanPin> {
    plans.filter(|plan| !plan.items.is_empty()).min_by_key(|plan| !plan.has_open_items())
}

/// An untracked plan stays behind when the agent moves to a worktree.
pub fn read_from(root: &Path, work_tree: Option<&Path>, file: &str) -> Result<PlanPin> {
    read(work_tree.filter(|tree| tree.join(file).exists()).unwrap_or(root), file)
}

fn was_modified_since(file: &Path, time: SystemTime) -> bool {
    file.metadata().and_then(|file| file.modified()).is_ok_and(|modified| modified >= time)
}
