//! Any Markdown file that is in no other format.

use super::{Format, PlanText, is_json, specs_readme};
use crate::plan::checklist::PlanContent;
use crate::plan::outline;

pub const FORMAT: Format = Format { places: &[], read, is_table: false };

fn read(plan: &PlanText) -> Option<PlanContent> {
    if is_json(plan.file) || specs_readme::is_the_readme(plan.file) {
        return None;
    }
    Some(outline::read(plan.text))
}
