//! Prepares three versions of a plan for a merge by line, so that no item's state can conflict.
//!
//! Git takes changes to neighbouring lines for a conflict, and the lines of a plan are all neighbours.

use std::collections::HashSet;

use super::pin::is_json;
use super::succession::successors;
use super::tasks::Task;
use super::tick::{PlanFile, likeness, lines_of};

/// A plan before two branches changed it, and as each of them left it.
#[derive(Clone, Debug, PartialEq)]
pub struct Versions {
    pub base: String,
    pub ours: String,
    pub theirs: String,
}

impl PlanFile<'_> {
    /// The versions with the same mark on each item. An item that either side has finished is done in all.
    pub fn with_equal_marks(&self, versions: Versions) -> Versions {
        let mut texts = [versions.base, versions.ours, versions.theirs];
        let before = self.items(&texts[0]);
        let sides = [2, 1].map(|side| (side, self.items(&texts[side])));
        for (side, items) in &sides {
            for (place, later) in successors(&before, items).into_iter().enumerate() {
                let Some(later) = later.map(|later| &items[later]) else { continue };
                if before[place].is_done() || before[place].state == later.state {
                    continue;
                }
                if let Some((old, new)) = self.changed_line(&texts[0], &texts[*side], &before[place]) {
                    texts = texts.map(|text| with_line_replaced(&text, &old, &new));
                }
                if later.is_done() {
                    texts = texts.map(|text| self.with_successor_done(text, &before, place));
                }
            }
        }
        let [base, ours, theirs] = texts;
        Versions { base, ours, theirs }
    }

    /// The item's line in `base`, and the line that took its place in `side`, which may have a date or a note too.
    fn changed_line(&self, base: &str, side: &str, item: &Task) -> Option<(String, String)> {
        let items = self.items(base);
        let place =
            items.iter().position(|it| it.key() == item.key() && !it.is_done() && !is_json(self.file))?;
        let (mark, _) = self.tick(base, &items, place)?;
        let old = &base[lines_of(base).into_iter().find(|line| line.end >= mark.start)?];
        if likeness(old, item) == 0 || side.lines().any(|line| line == old) {
            return None;
        }
        let known: HashSet<&str> = base.lines().collect();
        let is_alike = |line: &&str| likeness(line, item) >= likeness(old, item);
        let new = side.lines().filter(|line| !known.contains(line)).filter(is_alike);
        Some((old.to_owned(), new.min_by_key(|line| strsim::levenshtein(line, old))?.to_owned()))
    }

    fn with_successor_done(&self, text: String, before: &[Task], place: usize) -> String {
        let items = self.items(&text);
        let successor = successors(before, &items)[place];
        successor.and_then(|place| self.ticked(&text, items[place].key())).unwrap_or(text)
    }
}

impl Versions {
    /// Whether both sides have only put lines in, so that a merge can keep those of both.
    pub fn only_add_lines(&self) -> bool {
        [&self.ours, &self.theirs].into_iter().all(|side| {
            let mut lines = side.lines();
            self.base.lines().all(|kept| lines.any(|line| line == kept))
        })
    }
}

/// A line that the text has twice is left alone.
fn with_line_replaced(text: &str, old: &str, new: &str) -> String {
    match &Vec::from_iter(lines_of(text).into_iter().filter(|line| text[line.clone()] == *old))[..] {
        [line] => [&text[..line.start], new, &text[line.end..]].concat(),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn equalled(file: &str, [base, ours, theirs]: [&str; 3]) -> [String; 3] {
        let versions = Versions { base: base.into(), ours: ours.into(), theirs: theirs.into() };
        let equal = PlanFile { root: Path::new("/nowhere"), file }.with_equal_marks(versions);
        [equal.base, equal.ours, equal.theirs]
    }

    #[test]
    fn each_row_keeps_the_words_of_the_side_that_changed_it() {
        let table =
            |a: &str, b: &str| format!("| Spec | Status | On |\r\n|-|-|-|\r\n| a | {a} |\r\n| b | {b} |\r\n");
        let [open, done, blocked] = ["Ready | ", "✅ Merged | May", "Blocked | "];
        let versions = [table(open, open), table(done, open), table(open, blocked)];
        let equal = equalled("specs/README.md", versions.each_ref().map(String::as_str));
        assert_eq!(equal, [(); 3].map(|()| table(done, blocked)));
    }

    #[test]
    fn a_tick_follows_its_item_when_the_other_side_has_moved_and_reworded_it() {
        let versions = [
            "- [ ] parse input\n- [ ] draw\n",
            "- [ ] draw\n- [ ] parse all input\n",
            "- [x] parse input\n- [ ] draw\n",
        ];
        assert_eq!(
            equalled("P.md", versions),
            [versions[2], "- [ ] draw\n- [x] parse all input\n", versions[2]]
        );
    }

    #[test]
    fn stories_on_one_line_are_ticked_one_by_one() {
        let stories = |a, b| format!(r#"[{{"id":"a","passes":{a}}},{{"id":"b","passes":{b}}}]"#);
        let versions = [stories(false, false), stories(true, false), stories(false, true)];
        assert_eq!(
            equalled("prd.json", versions.each_ref().map(String::as_str)),
            [(); 3].map(|()| stories(true, true))
        );
    }
}
