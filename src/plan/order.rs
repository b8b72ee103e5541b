//! Which of a plan's items may be worked on at the same time.

use std::collections::{BTreeSet, HashSet};

use super::tasks::{self, Task};

/// The items that may start now, in the plan's order. `running` holds the keys of those under way.
///
/// An item whose dependencies the plan declares waits for those alone. One marked `[P]` waits for the items before
/// it that have no such mark. Any other waits for all before it.
pub fn startable<'a>(items: &'a [Task], running: &BTreeSet<String>) -> Vec<&'a Task> {
    let held: HashSet<&str> = tasks::held_back(items).into_iter().map(Task::key).collect();
    let unfinished = items.iter().filter(|item| !item.is_done());
    let unfinished_keys: HashSet<&str> = unfinished.clone().map(Task::key).collect();
    let mut startable = Vec::new();
    let mut follows_any = false;
    let mut follows_an_unmarked = false;
    for item in unfinished {
        let is_marked = is_marked_parallel(item);
        let waits_its_turn =
            !item.declares_order && if is_marked { follows_an_unmarked } else { follows_any };
        let lacks_a_dependency = item.depends_on.iter().any(|key| unfinished_keys.contains(key.as_str()));
        if !waits_its_turn
            && !lacks_a_dependency
            && !held.contains(item.key())
            && !running.contains(item.key())
        {
            startable.push(item);
        }
        follows_any = true;
        follows_an_unmarked |= !is_marked;
    }
    // Items that wait for each other are taken one at a time, or a mistake in the plan would end the build.
    if startable.is_empty() && running.is_empty() && held.is_empty() {
        startable.extend(tasks::next(items));
    }
    startable
}

fn is_marked_parallel(item: &Task) -> bool {
    item.title.split_whitespace().any(|word| word == "[P]" || word.starts_with("[P]["))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::pin::parse;

    #[test]
    fn items_start_by_their_marks_and_dependencies() {
        let stories = r#"[{"id": "a", "passes": false, "dependsOn": []}, {"id": "b", "passes": false, "dependsOn": ["a"]},
            {"id": "c", "passes": false, "dependsOn": []}, {"id": "d", "passes": false}]"#;
        for (file, plan, running, expected) in [
            ("P.md", "- [ ] [P] a\n- [ ] [P] b\n- [ ] c\n- [ ] [P] d", "", "[P] a, [P] b"),
            ("P.md", "- [x] [P] a\n- [ ] [P] b\n- [ ] c\n- [ ] [P] d", "[P] b", ""),
            ("P.md", "- [x] [P] a\n- [ ] c\n- [ ] [P] d", "", "c"),
            ("P.md", "- [!] [P] a\n- [ ] [P] b\n- [ ] c", "", "[P] b"),
            ("P.md", "- [!] a\n- [ ] b", "", ""),
            (
                "P.md",
                "- [x] T1 a\n- [ ] T2 b\n- [ ] T3 c (depends on T1)\n- [ ] T4 d (depends on T9)",
                "",
                "T2, T3",
            ),
            (
                "P.md",
                "- [ ] a\n- [ ] b\n  Depends on: none\n- [ ] c\n  Depends on: the parser",
                "a",
                "b Depends on: none",
            ),
            ("P.md", "- [ ] T1 a (depends on T2)\n- [ ] T2 b (depends on T1)", "", "T1"),
            ("prd.json", stories, "", "a, c"),
            ("specs/README.md", "|Spec|Status|\n|-|-|\n|a|Ready|\n|b|Draft|\n|c|**Ready**|", "", "a, c"),
        ] {
            let items = parse(file, Some(plan)).items;
            let running = running.split_terminator(',').map(String::from).collect();
            let keys = Vec::from_iter(startable(&items, &running).into_iter().map(Task::key));
            assert_eq!(keys.join(", "), expected, "{plan}");
        }
    }
}
