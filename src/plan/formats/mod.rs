//! The formats of plan files, one in each file here. Every reader is pure.

mod fix_plan;
mod json;
mod markdown;
mod openspec;
mod prd;
mod spec_kit;
mod specs_readme;
mod task_master;
#[cfg(test)]
mod tests;

use super::checklist::PlanContent;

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
