//! OpenSpec's `tasks.md`. OpenSpec counts every box, even in a code fence, a comment or an optional section,
//! and the order is the only dependency.

use std::collections::HashMap;

use super::{Format, PlanText, is_at};
use crate::plan::checklist::{PlanContent, checklist};
use crate::plan::outline;

const PLACE: &str = "openspec/changes/*/tasks.md";

pub const FORMAT: Format = Format { places: &[PLACE], read, is_table: false };

/// The place of archived changes, and how the path of this change ends there, after the date.
pub fn in_the_archive(file: &str) -> Option<(String, String)> {
    let (changes, change) = file.strip_suffix("/tasks.md")?.rsplit_once('/')?;
    if !is_at(file, PLACE) {
        return None;
    }
    Some((format!("{changes}/archive/*/tasks.md"), format!("-{change}/tasks.md")))
}

fn read(plan: &PlanText) -> Option<PlanContent> {
    if !is_at(plan.file, PLACE) {
        return None;
    }
    let mut content = outline::read(plan.text);
    // A box that the Markdown reader counted has a title that starts with the words on its line.
    let mut counted: HashMap<String, usize> = HashMap::new();
    let mut titles: Vec<&str> = content.items.iter().map(|task| task.title.as_str()).collect();
    titles.sort_unstable();
    let mut hidden = Vec::new();
    for task in plan.text.lines().flat_map(checklist) {
        let earlier_twins = counted.entry(task.title.clone()).or_default();
        let first = titles.partition_point(|title| *title < task.title.as_str());
        let is_counted =
            titles.get(first + *earlier_twins).is_some_and(|title| title.starts_with(&task.title));
        *earlier_twins += 1;
        if !is_counted {
            hidden.push(task);
        }
    }
    content.items.extend(hidden);
    Some(content)
}
