//! Spec Kit's `tasks.md`, whose lines read `- [ ] T014 [P] [US1] what to do (depends on T012)`.
//!
//! The Setup and Foundational phases come before all that follows them. The user stories may go side by side.

use super::{Format, PlanText};
use crate::plan::checklist::PlanContent;
use crate::plan::details::MOST_DEPENDENCIES;
use crate::plan::markdown::words;
use crate::plan::outline;
use crate::toolchain::pattern::{Pattern, re};

pub const FORMAT: Format = Format { places: &["specs/*/tasks.md"], read, is_table: false };

fn read(plan: &PlanText) -> Option<PlanContent> {
    static TASK: Pattern = re(r"^[ \t]*[-*] \[.\] \**T\d{3}");
    if !plan.text.contains("T0") || !TASK.matches(plan.text) {
        return None;
    }
    let mut content = outline::read(plan.text);
    let headings = outline::headings_around(plan.text, &content.lines);
    let mut groundwork: Vec<(&String, String)> = Vec::new();
    for (task, headings) in content.items.iter_mut().zip(&headings) {
        let Some(phase) = headings.iter().find(|heading| heading.starts_with("Phase")) else { continue };
        if task.is_done() {
            continue;
        }
        let of_earlier_phases = groundwork.iter().filter(|(its_phase, _)| *its_phase != phase);
        task.depends_on.extend(of_earlier_phases.map(|(_, key)| key.clone()));
        if is_groundwork(phase) && groundwork.len() < MOST_DEPENDENCIES {
            groundwork.push((phase, task.key().to_owned()));
        }
    }
    Some(content)
}

fn is_groundwork(phase: &str) -> bool {
    let name = words(phase).into_iter().skip(1).find(|word| word.starts_with(char::is_alphabetic));
    name.is_some_and(|name| ["setup", "foundational", "foundation"].contains(&name.as_str()))
}
