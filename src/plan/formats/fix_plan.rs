//! `@fix_plan.md`: a Markdown plan whose sections give the order, from high priority to low.

use super::{Format, PlanText, is_at};
use crate::plan::checklist::PlanContent;
use crate::plan::markdown::words;
use crate::plan::outline;

pub const FORMAT: Format = Format {
    places: &["@fix_plan.md", "fix_plan.md", ".ralph/@fix_plan.md", ".ralph/fix_plan.md"],
    read,
    is_table: false,
};

fn read(plan: &PlanText) -> Option<PlanContent> {
    if !FORMAT.places.iter().any(|place| is_at(plan.file, place)) {
        return None;
    }
    let mut content = outline::read(plan.text);
    let headings = outline::headings_around(plan.text, &content.lines);
    let mut order: Vec<usize> = (0..content.items.len()).collect();
    // A section with no priority stays behind the one above it.
    let mut ranks = Vec::new();
    for around in &headings {
        ranks.push(around.iter().find_map(|heading| rank(heading)).or(ranks.last().copied()).unwrap_or(0));
    }
    order.sort_by_key(|item| ranks[*item]);
    content.arrange(&order);
    Some(content)
}

fn rank(heading: &str) -> Option<usize> {
    let words = words(heading);
    let level = words.windows(2).find(|pair| pair[1] == "priority")?;
    ["high", "medium", "low"].iter().position(|known| level[0].starts_with(known))
}
