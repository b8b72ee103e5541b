//! Open plan items that vanished.

use std::collections::BTreeSet;

use super::finding::{Finding, FindingKind};
use crate::plan::tasks::Task;
use crate::text;

/// How many letters are kept of each word, so that "parser" and "parsing" are one.
const STEM: usize = 4;
const FILLER: [&str; 12] =
    ["a", "an", "and", "for", "in", "of", "on", "the", "to", "with", "add", "implement"];

/// The open items of `before` that have no successor in `after`.
pub fn lost_plan_items(file: &str, before: &[Task], after: &[Task]) -> Vec<Finding> {
    let mut gone: Vec<&Task> = before.iter().collect();
    let mut new: Vec<&Task> = after.iter().collect();
    // Finished items choose first, or one would stand in for an open item of the same title.
    gone.sort_by_key(|task| !task.is_done());
    gone.retain(|old| take_first(&mut new, |task| task.title == old.title).is_none());

    let mut successors = Vec::new();
    for least in [0.99, 0.7, 0.5, 0.01] {
        gone.retain(|old| {
            let found = take_first(&mut new, |task| share_kept(old, task) >= least);
            successors.extend(found.map(|task| (*old, task)));
            found.is_none()
        });
    }
    let merged = |old: &Task| {
        let own_words_kept = |(other, task): &(&Task, &Task)| {
            let own = &stems(old) - &stems(other);
            !own.is_empty() && own.is_subset(&stems(task))
        };
        successors.iter().any(own_words_kept)
    };
    gone.retain(|old| !old.is_done() && !merged(old));

    // A new item that is no part of a split may be an old one in wholly other words.
    let is_part = |task: &Task| successors.iter().any(|(old, _)| share_kept(old, task) > 0.0);
    let reworded = new.iter().filter(|task| !is_part(task)).count();
    gone.iter().skip(reworded).map(|old| item_removed(file, old)).collect()
}

fn item_removed(file: &str, item: &Task) -> Finding {
    let what = format!("the open item \"{}\" was removed", text::one_line(&item.title, 200));
    Finding::new(FindingKind::PlanItemRemoved, &[file, &item.title], file, what)
}

fn take_first<'a>(tasks: &mut Vec<&'a Task>, wanted: impl Fn(&Task) -> bool) -> Option<&'a Task> {
    tasks.iter().position(|task| wanted(task)).map(|index| tasks.remove(index))
}

fn share_kept(old: &Task, new: &Task) -> f64 {
    let old = stems(old);
    old.intersection(&stems(new)).count() as f64 / old.len().max(1) as f64
}

fn stems(task: &Task) -> BTreeSet<String> {
    let title = task.title.to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.filter(|word| !FILLER.contains(word)).map(|word| word.chars().take(STEM).collect()).collect()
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
