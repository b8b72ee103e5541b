//! Marks one item of a plan as done, in any format, and changes nothing else.
//!
//! No format has a writer. Small edits near the item are tried, and the format's reader says which one is right.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use regex::Regex;

use super::markdown::words;
use super::pin::{self, is_json};
use super::tasks::Task;
use crate::os::encoding;

/// So many places that look like the item are tried, since a plan may repeat a title in each of its phases.
const MOST_PLACES: usize = 64;
/// A status line stands at most this far below its heading.
const LINES_BELOW: usize = 12;

/// Each pattern's group is replaced with its text. The likeliest edits come first.
const ON_THE_LINE: [(&str, &str); 6] = [
    (r"(?:^|[\s|])\[([ ~/>!_?*.-]*)\]", "x"),
    (
        r"(?i)\b((?:[🔄🚧⛔🚫🛑⏸⬜☐🔲◻□❌✗⏳⭕]\x{fe0f}? *)?(?:ready|todo|to do|pending|not started|in progress|blocked))\b",
        "Done",
    ),
    (r"([🔄🚧⛔🚫🛑⏸⬜☐🔲◻□❌✗⏳⭕]\x{fe0f}?)", "✅"),
    (r"\|([^|]*)", " Done "),
    (STATUS_LINE, "Done"),
    (r"\S()\s*$", " ✅"),
];
const STATUS_LINE: &str = r"(?i)\bstatus[*_]*:[*_ ]*(.*\S)";
const IN_JSON: [(&str, &str); 2] = [
    (r#""(?:passes|complete|completed|done)"\s*:\s*(false|null|"false")"#, "true"),
    (r#""status"\s*:\s*("[^"]*")"#, r#""done""#),
];

/// A plan's file, whose text is given to each call. The text is UTF-8 as it was saved, with any line endings.
pub struct PlanFile<'a> {
    pub root: &'a Path,
    pub file: &'a str,
}

/// A part of a text, and what takes its place.
pub(super) type Edit = (Range<usize>, &'static str);

impl PlanFile<'_> {
    pub fn items(&self, text: &str) -> Vec<Task> {
        pin::parse_as_if_at(&self.root.join(self.file), self.file, &encoding::decode(text.as_bytes())).items
    }

    /// The text with the item of this key done. `None` if the item is open and no edit ticks it alone.
    pub fn ticked(&self, text: &str, key: &str) -> Option<String> {
        let items = self.items(text);
        match items.iter().position(|item| item.key() == key && !item.is_done()) {
            Some(place) => Some(edited(text, &self.tick(text, &items, place)?)),
            None => Some(text.to_owned()),
        }
    }

    /// The edit that marks `items[place]` as done.
    pub(super) fn tick(&self, text: &str, items: &[Task], place: usize) -> Option<Edit> {
        let item = &items[place];
        let edits =
            if is_json(self.file) { edits_in_json(text, item) } else { edits_in_markdown(text, item) };
        edits.into_iter().find(|edit| is_only_done(items, place, &self.items(&edited(text, edit))))
    }
}

/// A summary that was left open may count as an item once all below it is done, so the plan may have grown.
fn is_only_done(before: &[Task], place: usize, after: &[Task]) -> bool {
    let mut later = after.iter();
    before.iter().enumerate().all(|(index, item)| {
        let is_done = item.is_done() || index == place;
        later.any(|it| it.key() == item.key() && it.is_done() == is_done)
    })
}

fn edited(text: &str, (range, replacement): &Edit) -> String {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

fn edits_in_markdown(text: &str, item: &Task) -> Vec<Edit> {
    let lines = lines_of(text);
    let mut places: Vec<usize> = (0..lines.len()).collect();
    let scores = Vec::from_iter(lines.iter().map(|line| likeness(&text[line.clone()], item)));
    places.retain(|place| scores[*place] > 0);
    places.sort_by_key(|place| Reverse(scores[*place]));
    places.truncate(MOST_PLACES);
    let mut edits = Vec::new();
    for (pattern, replacement) in ON_THE_LINE {
        let reach = if pattern == STATUS_LINE { LINES_BELOW } else { 1 };
        let near = places.iter().flat_map(|place| lines[*place..].iter().take(reach));
        edits.extend(matches(text, near, pattern).into_iter().map(|range| (range, replacement)));
    }
    edits
}

/// The fields that hold a state, those nearest to the item's title first.
fn edits_in_json(text: &str, item: &Task) -> Vec<Edit> {
    let start = item.title.split(|c: char| !c.is_ascii_alphanumeric() && c != ' ').next().unwrap_or_default();
    let titles = Vec::from_iter(text.match_indices(&format!("\"{start}")).map(|(at, _)| at));
    let mut edits = Vec::new();
    for (pattern, replacement) in IN_JSON {
        let found = matches(text, std::iter::once(&(0..text.len())), pattern);
        edits.extend(found.into_iter().map(|range| (range, replacement)));
    }
    edits.sort_by_cached_key(|(range, _)| titles.iter().map(|title| title.abs_diff(range.start)).min());
    edits
}

/// Where the pattern's group is, in each of these parts of the text.
fn matches<'a>(
    text: &str,
    parts: impl Iterator<Item = &'a Range<usize>>,
    pattern: &str,
) -> Vec<Range<usize>> {
    let Ok(pattern) = Regex::new(pattern) else { return Vec::new() };
    let mut found = Vec::new();
    for part in parts {
        let groups = pattern.captures_iter(&text[part.clone()]).filter_map(|found| found.get(1));
        found.extend(groups.map(|group| part.start + group.start()..part.start + group.end()));
    }
    found
}

/// Each line, without its ending.
pub(super) fn lines_of(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let mut lines = Vec::new();
    for line in text.split_inclusive('\n') {
        lines.push(start..start + line.trim_end_matches(['\r', '\n']).len());
        start += line.len();
    }
    lines
}

/// How many of the first words of the item's title the line has, in their order.
pub(super) fn likeness(line: &str, item: &Task) -> usize {
    let mut on_the_line = words(line).into_iter();
    words(&item.title).into_iter().take_while(|word| on_the_line.any(|other| other == *word)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_item_is_ticked_in_each_format() {
        let cases = [
            (
                "P.md",
                "\u{feff}- [ ] parse all\r\n- [~] parse\r\n",
                "parse",
                "- [ ] parse all\r\n- [x] parse\r\n",
            ),
            (
                "P.md",
                "```\n- [ ] test\n```\n- [ ] test\n- [ ] test\n",
                "test #2",
                "```\n- [ ] test\n- [x] test\n",
            ),
            (
                "P.md",
                "- [ ] T001 [P] Use [a](b) `c`\n  in d\n",
                "T001",
                "- [x] T001 [P] Use [a](b) `c`\n  in d\n",
            ),
            (
                "P.md",
                "## Parse\n\n**Status:** Planned\n## Draw\nStatus: TODO",
                "Parse",
                "**Status:** Done\n## Draw\nStatus: TODO",
            ),
            (
                "P.md",
                "## Task 1: Parse\nText\n## Task 2: Draw\n",
                "Task 1: Parse",
                "Parse ✅\nText\n## Task 2: Draw\n",
            ),
            ("P.md", "- ✅ Parse\n- ⬜ Draw\n", "Draw", "- ✅ Parse\n- ✅ Draw\n"),
            ("P.md", "## Remaining\n- Parse\n- Draw\n", "Parse", "- Parse ✅\n- Draw\n"),
            (
                "specs/README.md",
                "|Spec|Status|\n|-|-|\n| ready | Ready | x\n| b | Ready |",
                "ready",
                "| ready | Done | x\n| b | Ready |",
            ),
            ("specs/README.md", "|Spec|Status|\n|-|-|\n| a | Draft |\n", "a", "| a | Done |\n"),
            (
                "prd.json",
                r#"[{"id":"a","passes":false},{"passes":false,"id":"b"}]"#,
                "b",
                r#"false},{"passes":true,"id":"b"}]"#,
            ),
            (
                "tasks.json",
                r#"{"tasks": [{"id": 1, "status": "pending", "subtasks": [{"id": 1, "status": "pending"}]}]}"#,
                "1.1",
                r#""pending", "subtasks": [{"id": 1, "status": "done"}]}]}"#,
            ),
        ];
        for (file, text, key, end) in cases {
            let ticked = PlanFile { root: Path::new("/nowhere"), file }.ticked(text, key).unwrap();
            assert!(ticked.ends_with(end) && ticked.starts_with(text.chars().next().unwrap()), "{ticked}");
        }
    }

    #[test]
    fn a_story_with_no_field_for_its_state_cannot_be_ticked() {
        let plan = PlanFile { root: Path::new("/nowhere"), file: "prd.json" };
        assert_eq!(
            plan.ticked(r#"[{"id": "a", "acceptanceCriteria": []}, {"id": "b", "passes": false}]"#, "a"),
            None
        );
    }
}
