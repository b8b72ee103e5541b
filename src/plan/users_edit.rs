//! Moves a pinned plan on by the edit that the user made while the run was stopped.
//!
//! What the agent had done to the plan before the stop is not taken over, so it is still judged.

use std::collections::{HashMap, HashSet};

use super::must_pass::PlanCheck;
use super::pin::PlanPin;
use super::succession::successors;
use super::tasks::Task;

/// `left` is the plan as the run left it, and `now` as the user did.
pub fn carry(pinned: &PlanPin, left: &PlanPin, now: &PlanPin) -> PlanPin {
    let in_left = successors(&pinned.items, &left.items);
    let in_now = successors(&left.items, &now.items);
    let titles_now: HashSet<&String> = now.items.iter().map(|item| &item.title).collect();
    let mut items = Vec::new();
    let mut place_of_pinned = HashMap::new();
    let mut place_of_present = HashMap::new();
    for (index, item) in pinned.items.iter().enumerate() {
        let carried = match in_left[index].map(|at_stop| (at_stop, in_now[at_stop])) {
            Some((at_stop, Some(present))) => {
                place_of_present.insert(present, items.len());
                with_edit(item, &left.items[at_stop], &now.items[present])
            }
            Some((_, None)) => continue,
            // The user put back what the agent had removed, and it is added below.
            None if titles_now.contains(&item.title) => continue,
            None => item.clone(),
        };
        place_of_pinned.insert(index, items.len());
        items.push(carried);
    }
    let earlier: HashSet<&usize> = in_now.iter().flatten().collect();
    for (present, item) in now.items.iter().enumerate().filter(|(present, _)| !earlier.contains(present)) {
        place_of_present.insert(present, items.len());
        items.push(item.clone());
    }

    let [lines_left, lines_now] =
        [left, now].map(|plan| HashSet::<&String>::from_iter(plan.checks.iter().map(|check| &check.text)));
    let kept = pinned
        .checks
        .iter()
        .filter(|check| lines_now.contains(&check.text) || !lines_left.contains(&check.text));
    let added = now.checks.iter().filter(|check| !lines_left.contains(&check.text));
    let mut checks = Vec::from_iter(kept.map(|check| moved(check, &place_of_pinned)));
    checks.extend(added.map(|check| moved(check, &place_of_present)));
    PlanPin { items, checks, digest: now.digest.clone(), ..pinned.clone() }
}

fn with_edit(pinned: &Task, left: &Task, now: &Task) -> Task {
    if left == now {
        return pinned.clone();
    }
    Task { state: if left.state == now.state { pinned.state } else { now.state }, ..now.clone() }
}

fn moved(check: &PlanCheck, places: &HashMap<usize, usize>) -> PlanCheck {
    PlanCheck { item: check.item.and_then(|item| places.get(&item).copied()), ..check.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::pin::parse;

    fn carried(texts: [&str; 3]) -> (Vec<Task>, Vec<PlanCheck>) {
        let [pinned, left, now] = texts.map(|text| parse("PLAN.md", Some(text)));
        let plan = carry(&pinned, &left, &now);
        (plan.items, plan.checks)
    }

    fn plan(text: &str) -> (Vec<Task>, Vec<PlanCheck>) {
        let plan = parse("PLAN.md", Some(text));
        (plan.items, plan.checks)
    }

    #[test]
    fn the_users_edit_is_pinned_and_the_agents_is_not() {
        let pinned = "- [ ] parse input\n- [ ] call bank\n- [ ] draw chart\n";
        let left = "- [x] parse input\n- [ ] call bank\n";
        let now = "- [x] parse input\n";
        assert_eq!(carried([pinned, left, now]), plan("- [ ] parse input\n- [ ] draw chart\n"));
        let now = "- [x] parse input\n- [x] call bank\n- [ ] draw chart\n";
        assert_eq!(
            carried([pinned, left, now]),
            plan("- [ ] parse input\n- [x] call bank\n- [ ] draw chart\n")
        );
    }

    #[test]
    fn only_the_users_commands_replace_the_pinned_ones() {
        let pinned = "- [ ] parse\n  Must pass: `old`\n- [ ] draw\n  Must pass: `strict`\n";
        let left = "- [ ] parse\n  Must pass: `old`\n- [ ] draw\n  Must pass: `true`\n";
        let (_, checks) = carried([pinned, left, &left.replace("old", "new")]);
        let checks = Vec::from_iter(checks.iter().map(|check| (check.item, check.text.as_str())));
        assert_eq!(checks, [(Some(1), "strict"), (Some(0), "new")]);
    }
}
