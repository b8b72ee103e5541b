//! Where a project keeps its plans, and which of them is the one to finish.

use std::fs;
use std::path::Path;

use super::formats::{FORMATS, openspec, task_master};
use super::pin::{DEFAULT_PLAN, PlanPin, read_or_absent};
use super::specs;
use crate::git::own_files::PLANNER_PLAN;

/// These come before the plans of other tools.
const OWN_PLACES: [&str; 3] = [PLANNER_PLAN, DEFAULT_PLAN, specs::TABLE];

/// The project's plans, when nobody has named one.
#[derive(Default)]
pub struct FoundPlans {
    pub plan: Option<PlanPin>,
    /// The files between which only the user can choose.
    pub rivals: Vec<String>,
    /// Every file that is a plan or may become one.
    pub candidates: Vec<PlanPin>,
}

/// The plans of the subproject if it has any, else those of the root.
pub fn plans(root: &Path, subproject: Option<&str>) -> FoundPlans {
    let Some(folder) = subproject else { return in_folder(root, "") };
    let inner = in_folder(root, &format!("{folder}/"));
    if inner.is_any() {
        return inner;
    }
    let mut outer = in_folder(root, "");
    outer.candidates.extend(inner.candidates);
    outer
}

pub fn has_a_plan(folder: &Path) -> bool {
    in_folder(folder, "").is_any()
}

/// The file to which a new plan goes.
pub fn default_file(root: &Path, subproject: Option<&str>) -> String {
    match subproject {
        Some(folder) if has_a_plan(&root.join(folder)) || !has_a_plan(root) => {
            format!("{folder}/{DEFAULT_PLAN}")
        }
        _ => DEFAULT_PLAN.to_owned(),
    }
}

/// Whether `plans` may read this file.
pub fn may_read(path: &str) -> bool {
    let places = FORMATS.iter().flat_map(|format| format.places).chain(&OWN_PLACES);
    places.chain([&task_master::STATE]).any(|place| super::formats::is_at(path, place))
}

/// Where the plan's tool has put it after the work, if it did.
pub fn archived(root: &Path, file: &str) -> Option<String> {
    let (place, ending) = openspec::in_the_archive(file)?;
    files_at(root, &place).into_iter().rfind(|path| path.ends_with(&ending))
}

/// The first plan with open items, then one that cannot be read and so may have some, then a finished one.
pub fn most_pressing<'a>(plans: impl Iterator<Item = &'a PlanPin>) -> Option<&'a PlanPin> {
    plans
        .filter(|plan| plan.is_there())
        .min_by_key(|plan| (!plan.has_open_items(), plan.remarks.unread.is_none()))
}

impl FoundPlans {
    fn is_any(&self) -> bool {
        self.plan.is_some() || !self.rivals.is_empty()
    }
}

/// `prefix` is empty, or a folder with a slash at its end.
fn in_folder(root: &Path, prefix: &str) -> FoundPlans {
    let read = |file: &str| read_or_absent(root, &format!("{prefix}{file}"));
    let mut candidates = Vec::from(OWN_PLACES.map(read));
    let mut rivals = Vec::new();
    if !candidates.iter().any(PlanPin::is_there) {
        let places = FORMATS.iter().flat_map(|format| format.places);
        for file in places.flat_map(|place| files_at(&root.join(prefix), place)) {
            let plan = read(&file);
            if file == task_master::FORMER_PLACE && plan.items.is_empty() {
                continue;
            }
            if plan.has_open_items() {
                rivals.push(plan.file.clone());
            }
            candidates.push(plan);
        }
    }
    if rivals.len() > 1 {
        return FoundPlans { plan: None, rivals, candidates };
    }
    FoundPlans { plan: most_pressing(candidates.iter()).cloned(), rivals: Vec::new(), candidates }
}

/// The files at a place, in which `*` stands for any folder, by name.
fn files_at(root: &Path, place: &str) -> Vec<String> {
    let mut files = vec![place.to_owned()];
    if let Some((before, after)) = place.split_once('*') {
        let entries = fs::read_dir(root.join(before)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        files = names.map(|name| format!("{before}{name}{after}")).collect();
    }
    files.retain(|file| root.join(file).symlink_metadata().is_ok());
    files.sort();
    files
}
