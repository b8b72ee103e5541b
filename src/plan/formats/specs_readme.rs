//! The status table of `specs/README.md`, or another file that holds such a table and no other task.

use super::{Format, PlanText, is_at};
use crate::plan::checklist::{PlanContent, checklist};
use crate::plan::tasks::Task;
use crate::plan::{outline, spec_table, specs};

pub const FORMAT: Format = Format { places: &[], read, is_table: true };

pub fn is_the_readme(file: &str) -> bool {
    is_at(file, specs::TABLE)
}

fn read(plan: &PlanText) -> Option<PlanContent> {
    let rows = spec_table::rows(plan.text)?;
    if !is_the_readme(plan.file)
        && (!checklist(plan.text).is_empty() || outline::read(plan.text).items.len() > rows.len())
    {
        return None;
    }
    let items = rows.into_iter().map(|row| Task {
        reason: row.reason,
        declares_order: row.is_ready,
        ..Task::new(row.name, row.state)
    });
    Some(PlanContent::of(items.collect()))
}
