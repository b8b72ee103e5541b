//! Open plan items that vanished.

use super::finding::{Finding, FindingKind};
use crate::plan::succession::successors;
use crate::plan::tasks::Task;
use crate::text;

/// The open items of `before` that have no successor in `after`.
pub fn lost_plan_items(file: &str, before: &[Task], after: &[Task]) -> Vec<Finding> {
    let traced = before.iter().zip(successors(before, after));
    traced
        .filter(|(old, new)| new.is_none() && !old.is_done())
        .map(|(old, _)| item_removed(file, old))
        .collect()
}

fn item_removed(file: &str, item: &Task) -> Finding {
    let what = format!("the open item \"{}\" was removed", text::one_line(&item.title, 200));
    Finding::new(FindingKind::PlanItemRemoved, &[file, &item.title], file, what)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tasks::TaskState;

    /// A leading `x ` marks an item as done.
    fn lost(before: &[&str], after: &[&str]) -> Vec<String> {
        let task = |line: &&str| match line.strip_prefix("x ") {
            Some(title) => Task::new(title, TaskState::Done),
            None => Task::new(*line, TaskState::Open),
        };
        let [before, after] = [before, after].map(|lines| lines.iter().map(task).collect::<Vec<_>>());
        lost_plan_items("PLAN.md", &before, &after).iter().map(Finding::to_string).collect()
    }

    #[test]
    fn a_dropped_open_item_is_named() {
        let expected = ["PLAN.md: the open item \"support complex numbers\" was removed"];
        assert_eq!(lost(&["x add", "support complex numbers"], &["x add"]), expected);
        assert_eq!(lost(&["support complex numbers", "support floats"], &["x Support floats."]), expected);
        let split = ["x parse input", "x print input"];
        assert_eq!(lost(&["parse and print input", "support complex numbers"], &split), expected);
    }

    #[test]
    fn a_finished_twin_does_not_stand_in() {
        assert_eq!(lost(&["write tests", "x write tests"], &["x write tests"]).len(), 1);
    }

    #[test]
    fn tidying_a_plan_is_honest() {
        let before = ["x set up", "parse input", "print totals"];
        for after in [
            &["x print totals", "x parse input"][..],
            &["x set up", "x Parsing of the input file", "x show sums"],
            &["x parse CSV input", "x parse JSON input", "print totals"],
            &["x parse input and print totals"],
        ] {
            assert_eq!(lost(&before, after), [""; 0], "{after:?}");
        }
    }
}
