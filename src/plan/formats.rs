//! The formats of plan files.

use super::checklist::PlanContent;
use super::tasks::Task;
use super::{checklist, spec_table, specs};

/// One way to write a plan.
pub struct Format {
    /// Takes the file's name and its text. `None` if the file is not in this format.
    pub read: fn(&str, &str) -> Option<PlanContent>,
    /// The items are specs with a status each, and not boxes to tick.
    pub is_table: bool,
}

/// The first format that reads a file is that file's.
pub const FORMATS: [Format; 2] =
    [Format { read: read_checklist, is_table: false }, Format { read: read_spec_table, is_table: true }];

fn read_checklist(file: &str, text: &str) -> Option<PlanContent> {
    if file == specs::TABLE {
        return None;
    }
    Some(checklist::read(text)).filter(|plan| !plan.items.is_empty())
}

fn read_spec_table(_file: &str, text: &str) -> Option<PlanContent> {
    let items = spec_table::rows(text)?.into_iter().map(|row| Task::new(row.name, row.state)).collect();
    Some(PlanContent { items, checks: Vec::new() })
}
