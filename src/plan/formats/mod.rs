//! The formats of plan files, one in each file here. Every reader is pure.

mod fix_plan;
mod json;
mod markdown;
pub mod openspec;
mod prd;
mod spec_kit;
mod specs_readme;
pub mod task_master;
#[cfg(test)]
mod tests;

use super::checklist::PlanContent;
use super::markdown::unquoted;

/// One way to write a plan.
pub struct Format {
    /// Where the format's tool keeps a plan. A `*` stands for the name of one folder.
    pub places: &'static [&'static str],
    /// `None` if the file is not in this format.
    pub read: fn(&PlanText) -> Option<PlanContent>,
    /// The items are specs with a status each, and not boxes to tick.
    pub is_table: bool,
}

/// A file to read as a plan.
pub struct PlanText<'a> {
    pub file: &'a str,
    pub text: &'a str,
    /// Gives the text of another file, by its path from the plan's folder.
    pub beside: &'a dyn Fn(&str) -> Option<String>,
}

/// The first format that reads a file is that file's.
pub const FORMATS: [Format; 7] = [
    task_master::FORMAT,
    prd::FORMAT,
    openspec::FORMAT,
    spec_kit::FORMAT,
    fix_plan::FORMAT,
    specs_readme::FORMAT,
    markdown::FORMAT,
];

pub fn is_json(file: &str) -> bool {
    file.to_lowercase().ends_with(".json")
}

/// Whether `file` is at `place` in its project, which may be a subfolder.
pub fn is_at(file: &str, place: &str) -> bool {
    let mut parts = file.rsplit(['/', '\\']);
    place.rsplit('/').all(|wanted| parts.next().is_some_and(|part| wanted == "*" || wanted == part))
}

/// Why a file from which no task was read may hold open work all the same.
#[derive(Clone, Debug, PartialEq)]
pub enum Unread {
    /// It has words, in no form that gives a task's state.
    Prose,
    /// It cannot be opened, decoded or parsed, for this reason.
    Broken(String),
}

impl Unread {
    /// `None` for a file with at most a title and comments, and for a README that only introduces the specs.
    pub fn of(plan: &PlanText) -> Option<Unread> {
        let is_a_comment = |line: &str| line.starts_with("<!--") && line.ends_with("-->");
        let mut lines =
            plan.text.lines().map(unquoted).filter(|line| !line.is_empty() && !is_a_comment(line));
        let first = lines.next()?;
        if is_json(plan.file) {
            let error = json::error(plan.text);
            let broken =
                error.map(|error| Unread::Broken(format!("{} is not valid JSON: {error}", plan.file)));
            return broken.or(Some(Unread::Prose));
        }
        if specs_readme::is_the_readme(plan.file) || first.starts_with('#') && lines.next().is_none() {
            return None;
        }
        Some(Unread::Prose)
    }
}
