//! What became of each item when a plan was edited: kept, reworded, split, merged or removed.
//!
//! Items are matched by the words of their titles. Each is held against a bounded number of others, those
//! that share its rarest words, so the cost grows in line with the size of the plan.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::markdown::words;
use super::tasks::Task;

/// How many letters are kept of each word, so that "parser" and "parsing" are one.
const STEM: usize = 4;
const FILLER: [&str; 12] =
    ["a", "an", "and", "for", "in", "of", "on", "the", "to", "with", "add", "implement"];
/// The shares of its words that an item must keep, from the closest rewording to the loosest.
const SHARES_KEPT: [f64; 4] = [0.99, 0.7, 0.5, 0.01];
const MOST_CANDIDATES: usize = 32;

type Stems = BTreeSet<String>;

/// For each item of `before`, the place in `after` of the item that carries it on.
pub fn successors(before: &[Task], after: &[Task]) -> Vec<Option<usize>> {
    // Finished items choose first, or one would stand in for an open item of the same title.
    let mut order: Vec<usize> = (0..before.len()).collect();
    order.sort_by_key(|old| !before[*old].is_done());
    let mut successors = same_titles(before, after, &order);
    order.retain(|old| successors[*old].is_none());
    if order.is_empty() {
        return successors;
    }

    let old_stems: Vec<Stems> = before.iter().map(stems).collect();
    let new_stems: Vec<Stems> = after.iter().map(stems).collect();
    let kept: HashSet<usize> = successors.iter().flatten().copied().collect();
    let mut free = StemIndex::of(&new_stems, (0..after.len()).filter(|new| !kept.contains(new)));
    let mut origins = HashMap::new();
    for least in SHARES_KEPT {
        for &old in &order {
            let stems = &old_stems[old];
            let found = free.near(stems).into_iter().find(|new| share_kept(stems, &new_stems[*new]) >= least);
            if let Some(new) = found {
                free.remove(new);
                origins.insert(new, old);
                successors[old] = Some(new);
            }
        }
        order.retain(|old| successors[*old].is_none());
    }

    let reworded = StemIndex::of(&new_stems, origins.keys().copied());
    for &old in &order {
        successors[old] = reworded
            .near(&old_stems[old])
            .into_iter()
            .find(|new| was_merged(&old_stems[old], &old_stems[origins[new]], &new_stems[*new]));
    }
    order.retain(|old| successors[*old].is_none() && !before[*old].is_done());

    // A new item that is no part of a split may be an old one in wholly other words.
    let carried_on: HashSet<&String> = origins.values().flat_map(|old| &old_stems[*old]).collect();
    let unrelated =
        free.items.iter().filter(|new| !new_stems[**new].iter().any(|stem| carried_on.contains(stem)));
    for (old, new) in order.into_iter().zip(unrelated) {
        successors[old] = Some(*new);
    }
    successors
}

fn same_titles(before: &[Task], after: &[Task], order: &[usize]) -> Vec<Option<usize>> {
    let mut places: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (new, task) in after.iter().enumerate() {
        places.entry(&task.title).or_default().push_back(new);
    }
    let mut successors = vec![None; before.len()];
    for &old in order {
        successors[old] = places.get_mut(before[old].title.as_str()).and_then(VecDeque::pop_front);
    }
    successors
}

/// Whether `merged` has all the words that set `item` apart from `other`, which it also carries on.
fn was_merged(item: &Stems, other: &Stems, merged: &Stems) -> bool {
    !item.is_subset(other) && item.difference(other).all(|stem| merged.contains(stem))
}

fn share_kept(old: &Stems, new: &Stems) -> f64 {
    old.intersection(new).count() as f64 / old.len().max(1) as f64
}

fn stems(task: &Task) -> Stems {
    let telling = words(&task.title).into_iter().filter(|word| !FILLER.contains(&word.as_str()));
    telling.map(|word| word.chars().take(STEM).collect()).collect()
}

/// Some items of a plan, found by the stems of their titles.
struct StemIndex<'a> {
    stems: &'a [Stems],
    items: BTreeSet<usize>,
    items_with: HashMap<&'a str, BTreeSet<usize>>,
}

impl<'a> StemIndex<'a> {
    fn of(stems: &'a [Stems], items: impl Iterator<Item = usize>) -> Self {
        let mut index = StemIndex { stems, items: items.collect(), items_with: HashMap::new() };
        for &item in &index.items {
            for stem in &stems[item] {
                index.items_with.entry(stem).or_default().insert(item);
            }
        }
        index
    }

    fn remove(&mut self, item: usize) {
        self.items.remove(&item);
        for stem in &self.stems[item] {
            self.items_with.entry(stem).or_default().remove(&item);
        }
    }

    /// The items that share the rarest of `stems`, in the order of the plan.
    fn near(&self, stems: &Stems) -> BTreeSet<usize> {
        let mut lists: Vec<_> = stems.iter().filter_map(|stem| self.items_with.get(stem.as_str())).collect();
        lists.sort_by_key(|items| items.len());
        lists.into_iter().flatten().copied().take(MOST_CANDIDATES).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tasks::TaskState;

    #[test]
    fn each_item_of_a_long_plan_is_found_in_its_new_words_and_place() {
        let item = |verb: &str, number| Task::new(format!("{verb} the part {number}"), TaskState::Open);
        let before: Vec<Task> = (0..5000).map(|number| item("Write", number)).collect();
        let after: Vec<Task> = (0..5000).rev().map(|number| item("Built", number)).collect();
        assert!(successors(&before, &after).into_iter().eq((0..5000).rev().map(Some)));
    }
}
