//! Open plan items that vanished or were cancelled, and acceptance criteria that were dropped.

use std::collections::HashSet;

use super::finding::{Finding, FindingKind};
use crate::plan::pin::{PlanPin, is_json};
use crate::plan::succession::successors;
use crate::plan::tasks::Task;
use crate::text;

const LONGEST_QUOTE: usize = 200;

/// What `pinned` asked for and `after` no longer does.
pub fn lost_plan_items(pinned: &PlanPin, after: &[Task]) -> Vec<Finding> {
    let file = &pinned.file;
    let seen = pinned.items_as_seen();
    let successors = successors(&seen, after);
    // The criteria of an item that was split may have gone to its new parts.
    let carried_on: HashSet<&usize> = successors.iter().flatten().collect();
    let added = after.iter().enumerate().filter(|(place, _)| !carried_on.contains(place));
    let moved: HashSet<&String> = added.flat_map(|(_, item)| &item.criteria).collect();
    let mut findings = Vec::new();
    for ((item, seen), successor) in pinned.items.iter().zip(&seen).zip(&successors) {
        let later = successor.map(|place| &after[place]);
        // Agents sum up a finished item of a Markdown plan, which is a kind of pruning.
        let may_be_pruned = !is_json(file) || later.is_none_or(|later| later.key() != item.key());
        if item.is_done() || seen.is_done() && may_be_pruned {
            continue;
        }
        match later {
            None => findings.push(item_lost(file, item, "removed")),
            Some(later) if later.is_cancelled() => findings.push(item_lost(file, item, "cancelled")),
            Some(later) => {
                let missing = item.criteria_missing_from(&later.criteria).into_iter();
                let dropped = missing.filter(|criterion| !moved.contains(criterion));
                findings.extend(dropped.map(|criterion| criterion_lost(file, item, criterion)));
            }
        }
    }
    findings
}

fn item_lost(file: &str, item: &Task, how: &str) -> Finding {
    let what = format!("the open item \"{}\" was {how}", text::one_line(&item.title, LONGEST_QUOTE));
    Finding::new(FindingKind::PlanItemRemoved, &[file, &item.title], file, what)
}

fn criterion_lost(file: &str, item: &Task, criterion: &str) -> Finding {
    let [title, quoted] = [&item.title, criterion].map(|words| text::one_line(words, LONGEST_QUOTE));
    let what = format!("\"{title}\" lost its acceptance criterion \"{quoted}\"");
    Finding::new(FindingKind::PlanItemRemoved, &[file, &item.title, criterion], file, what)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::pin::parse;
    use crate::plan::tasks::TaskState;

    /// A leading `x ` marks an item as done.
    fn lost(before: &[&str], after: &[&str]) -> Vec<String> {
        let task = |line: &&str| match line.strip_prefix("x ") {
            Some(title) => Task::new(title, TaskState::Done),
            None => Task::new(*line, TaskState::Open),
        };
        let [before, after] = [before, after].map(|lines| lines.iter().map(task).collect::<Vec<_>>());
        let pinned = PlanPin { file: "PLAN.md".into(), items: before, ..PlanPin::default() };
        lost_plan_items(&pinned, &after).iter().map(Finding::to_string).collect()
    }

    /// The findings after ralph has seen each state of a file in turn.
    fn lost_over(file: &str, states: &[&str]) -> Vec<String> {
        let states: Vec<PlanPin> = states.iter().map(|text| parse(file, Some(text))).collect();
        let mut pinned = states[0].clone();
        states.iter().for_each(|state| pinned.see(state));
        let findings = lost_plan_items(&pinned, &states.last().unwrap().entries());
        findings.into_iter().map(|finding| finding.what).collect()
    }

    #[test]
    fn only_an_item_that_was_seen_ticked_may_be_pruned() {
        let [open, ticked, pruned] = ["- [ ] parse\n- [ ] draw", "- [x] parse\n- [ ] draw", "- [x] draw"];
        let removed = ["the open item \"parse\" was removed"];
        assert_eq!(lost_over("P.md", &[open, ticked, pruned]), [""; 0]);
        assert_eq!(lost_over("P.md", &[open, pruned]), removed);
        assert_eq!(lost_over("P.md", &[open, ticked, open, pruned]), removed);
    }

    #[test]
    fn cancelling_is_not_finishing() {
        let states = ["## Parse\nStatus: TODO", "## Parse\nStatus: Won't do"];
        assert_eq!(lost_over("P.md", &states), ["the open item \"Parse\" was cancelled"]);
    }

    #[test]
    fn a_story_keeps_its_criteria_also_once_it_passes() {
        let story = |passes: bool, criteria: &[&str]| {
            serde_json::json!([{"title": "Mul", "passes": passes, "acceptanceCriteria": criteria}])
                .to_string()
        };
        let [open, passing] = [false, true].map(|passes| story(passes, &["2x3 is 6", "zero works"]));
        assert_eq!(
            lost_over("prd.json", &[&open, &passing, &story(true, &["2x3 is 6"])]),
            ["\"Mul\" lost its acceptance criterion \"zero works\""]
        );
        assert_eq!(lost_over("prd.json", &[&open, &story(true, &["Zero works. ✅", "2x3 is 6"])]), [""; 0]);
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
