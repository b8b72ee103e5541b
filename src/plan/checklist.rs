//! The checklist in a Markdown plan. Where a line can be read two ways, it counts as open work.

use std::collections::BTreeMap;

use super::markdown::{depth, inline, list_item, prose_and_unclosed, unquoted, words};
use super::must_pass::{self, PlanCheck, is_check_line};
use super::tasks::{Task, TaskState};
use super::{details, status};
use crate::text;

/// The level of a bold line that stands in for a heading: below all real ones.
pub const LABEL: usize = 7;

/// Words that put a section outside the work.
const NOT_OWED: [&str; 3] = ["optional", "future", "outofscope"];

/// Words that may stand beside those without making them the subject of a task.
const GENERIC: &str = "a additional additions and considerations development directions enhancement \
    enhancements extensions extra extras feature features follow followups goals have haves ideas \
    improvement improvements items iterations later milestone milestones mvp nice notes or part phase \
    phases plans polish possible post potential release releases roadmap scope section stage step steps \
    stretch task tasks the to todo todos up ups version versions work explicitly";

/// What a plan file holds.
#[derive(Default)]
pub struct PlanContent {
    pub items: Vec<Task>,
    pub checks: Vec<PlanCheck>,
    /// The place of each item among the prose lines of a Markdown plan.
    pub lines: Vec<usize>,
    /// The headings, rows and bullets that have a state, but only sum up or remark on the items.
    pub uncounted: Vec<Task>,
}

impl PlanContent {
    pub fn of(items: Vec<Task>) -> PlanContent {
        PlanContent { items, ..PlanContent::default() }
    }

    /// Keeps the items of a Markdown plan that are at these places, in this order.
    pub fn arrange(&mut self, order: &[usize]) {
        let mut new_places = vec![None; self.items.len()];
        for (new, old) in order.iter().enumerate() {
            new_places[*old] = Some(new);
        }
        for check in &mut self.checks {
            check.item = check.item.and_then(|old| new_places[old]);
        }
        self.items = order.iter().map(|old| std::mem::take(&mut self.items[*old])).collect();
        self.lines = order.iter().map(|old| self.lines[*old]).collect();
    }
}

/// Every item that must be done, in order, at any depth.
pub fn checklist(markdown: &str) -> Vec<Task> {
    read(markdown).items
}

/// The boxes that must be ticked, with their `Must pass:` lines.
pub fn read(markdown: &str) -> PlanContent {
    read_with(markdown, BTreeMap::new())
}

/// Like `read`, with the tasks that have no box, each by its place among the prose lines.
pub fn read_with(markdown: &str, mut others: BTreeMap<usize, Task>) -> PlanContent {
    let markdown = text::plain(markdown);
    let (lines, unclosed) = prose_and_unclosed(&markdown);
    let mut plan = PlanContent::default();
    let mut nesting = ItemNesting::default();
    let mut notes: Vec<Vec<&str>> = Vec::new();
    let mut skipped_level = None;
    for (index, line) in lines.iter().enumerate() {
        let below = lines.get(index + 1..).unwrap_or_default();
        let next = below.first().copied().unwrap_or_default();
        let heading = if is_check_line(line) { None } else { heading(line, next) };
        if let Some((level, title)) = heading
            && skipped_level.is_none_or(|skipped| level <= skipped)
        {
            skipped_level = if is_not_owed(title) { Some(level) } else { None };
        }
        if skipped_level.is_some() {
            // A label speaks only for the list right under it.
            if skipped_level == Some(LABEL) && list_item(line).is_some() && next.trim().is_empty() {
                skipped_level = None;
            }
            nesting = ItemNesting::default();
            continue;
        }
        let content = heading.map_or(*line, |(_, title)| title);
        let level = heading.map(|(level, _)| level);
        let (words, item) = match task(content, below).or_else(|| others.remove(&index)) {
            Some(task) => {
                nesting.enter(line, level, plan.items.len());
                plan.items.push(task);
                plan.lines.push(index);
                notes.push(Vec::new());
                (checkbox(content).map_or(content, |(_, rest)| rest), Some(plan.items.len() - 1))
            }
            None => {
                let item = nesting.item_above(line, level);
                if let Some(item) = item {
                    notes[item].push(line);
                }
                (content, item)
            }
        };
        let may_be_a_sample = unclosed.is_some_and(|start| index >= start);
        plan.checks.extend(must_pass::read(words, below, if may_be_a_sample { None } else { item }));
    }
    for (task, notes) in plan.items.iter_mut().zip(notes) {
        details::read(task, &notes);
    }
    plan
}

/// The items that the next line may stand under.
#[derive(Default)]
struct ItemNesting {
    /// The level and the place of an item that is written as a heading.
    heading: Option<(usize, usize)>,
    /// The depth and the place of each list item, the outermost first.
    listed: Vec<(usize, usize)>,
    is_after_a_blank: bool,
}

impl ItemNesting {
    fn enter(&mut self, line: &str, heading_level: Option<usize>, item: usize) {
        self.is_after_a_blank = false;
        match heading_level {
            Some(level) => *self = ItemNesting { heading: Some((level, item)), ..ItemNesting::default() },
            None => {
                while self.listed.pop_if(|(outer, _)| *outer >= depth(line)).is_some() {}
                self.listed.push((depth(line), item));
            }
        }
    }

    /// Takes a line that is no item, and returns the item that it stands under.
    fn item_above(&mut self, line: &str, heading_level: Option<usize>) -> Option<usize> {
        let is_blank = unquoted(line).is_empty();
        let starts_a_block = self.is_after_a_blank || list_item(line).is_some();
        self.is_after_a_blank = is_blank;
        if let Some(level) = heading_level {
            self.listed.clear();
            self.heading.take_if(|(own, _)| level <= *own);
        } else if starts_a_block && !is_blank && !is_check_line(line) {
            while self.listed.pop_if(|(outer, _)| *outer >= depth(line)).is_some() {}
        }
        let around = self.listed.iter().rev().find(|(outer, _)| *outer < depth(line));
        around.or(self.listed.first()).or(self.heading.as_ref()).map(|(_, item)| *item)
    }
}

/// The level and the title of `line`, if it is a heading. `next` is the line below, which may underline it.
pub fn heading<'a>(line: &'a str, next: &str) -> Option<(usize, &'a str)> {
    // Indented this far, `# optional` is a comment in a code sample.
    if line.starts_with("    ") || line.starts_with('\t') {
        return None;
    }
    let content = unquoted(line);
    let title = content.trim_start_matches('#');
    let hashes = content.len() - title.len();
    if (1..LABEL).contains(&hashes) && !title.starts_with(|c: char| c.is_ascii_digit()) {
        return Some((hashes, title));
    }
    if content.is_empty() || list_item(line).is_some() || line.starts_with(char::is_whitespace) {
        return None;
    }
    let underlined = |mark| next.trim().len() >= 2 && next.trim().chars().all(|c| c == mark);
    let bold = content.starts_with("**") && content.trim_end_matches(':').ends_with("**");
    if underlined('=') {
        Some((1, content))
    } else if underlined('-') {
        Some((2, content))
    } else if bold {
        Some((LABEL, content))
    } else {
        None
    }
}

/// "Future work" and "Phase 4: Polish (optional)" are not required; "Optional chaining support" is.
pub fn is_not_owed(heading: &str) -> bool {
    let title = inline(heading).text.replace(" - ", ":");
    // Spec Kit writes tasks under "Tests … (OPTIONAL - only if tests requested)" only when they were requested.
    let lowered = title.to_lowercase();
    if lowered.contains("if tests requested") || lowered.contains("tests for user story") {
        return false;
    }
    title.split([':', '(', ')', '[', ']', '–', '—']).any(|part| {
        let phrase = words(part).join(" ").replace("out of scope", "outofscope");
        let mut telling = phrase
            .split_whitespace()
            .take_while(|word| !matches!(*word, "for" | "in" | "if"))
            .filter(|word| !word.contains(|c: char| c.is_ascii_digit()))
            .filter(|word| !GENERIC.split(' ').any(|generic| generic == *word))
            .peekable();
        telling.peek().is_some() && telling.all(|word| NOT_OWED.contains(&word))
    })
}

fn task(line: &str, below: &[&str]) -> Option<Task> {
    let (state, first_line) = checkbox(line)?;
    let wrapped = below.iter().take_while(|line| continues_an_item(line) && !is_check_line(line));
    let wrapped = wrapped.map(|line| unquoted(line));
    let title = inline(&std::iter::once(first_line).chain(wrapped).collect::<Vec<_>>().join(" ")).text;
    if title.is_empty() {
        return None;
    }
    // The box says whether the item is done. Its words can only add that it is blocked, and "blocked by T012"
    // is a dependency, which ends by itself.
    match status::split_title(&title) {
        (bare, Some(mark)) if mark.state == TaskState::Blocked && details::references(&title).is_empty() => {
            Some(if state == TaskState::Done { Task::new(bare, state) } else { mark.task(bare) })
        }
        _ => Some(Task::new(title, state)),
    }
}

/// The state of the box that opens `line`, and the text after the box.
pub fn checkbox(line: &str) -> Option<(TaskState, &str)> {
    let content = list_item(line).unwrap_or(unquoted(line));
    let (mark, rest) = content.trim_start_matches('\\').strip_prefix('[')?.split_once(']')?;
    // `[x](url)`, `[x]: url` and `[]string` are no boxes.
    let is_link = !mark.trim().is_empty() && rest.starts_with(['(', ':']);
    if is_link || (mark.is_empty() && !rest.starts_with(char::is_whitespace)) {
        return None;
    }
    let state = match mark.trim_end_matches(['\\', '\u{fe0f}']).trim() {
        "x" | "X" | "✓" | "✔" | "✅" => TaskState::Done,
        "~" | "/" | ">" => TaskState::InProgress,
        "!" | "⛔" => TaskState::Blocked,
        "" | "-" | "_" | "?" | "*" | "." => TaskState::Open,
        _ => return None,
    };
    Some((state, rest))
}

pub fn continues_an_item(line: &str) -> bool {
    line.starts_with(char::is_whitespace)
        && !unquoted(line).is_empty()
        && !unquoted(line).starts_with(['#', '|'])
        && list_item(line).is_none()
        && checkbox(line).is_none()
}

#[cfg(test)]
mod tests {
    use TaskState::{Done, InProgress, Open};

    use super::*;

    fn titles(markdown: &str) -> Vec<String> {
        checklist(markdown).into_iter().map(|task| task.title).collect()
    }

    #[test]
    fn any_marker_and_indentation_makes_an_item() {
        let starts = [
            "- ",
            "* ",
            "+\t",
            "-",
            "1. ",
            "12) ",
            "2.1 ",
            "a. ",
            "• ",
            "\t- ",
            "         - ",
            "> - ",
            "- 1. ",
            "",
            "### ",
            "-\u{a0}",
        ];
        for start in starts {
            assert_eq!(
                checklist(&format!("Text\n\n{start}[ ] one\n")),
                [Task::new("one", Open)],
                "{start:?}"
            );
        }
    }

    #[test]
    fn only_a_tick_is_done() {
        let marks = [
            ("x", Done),
            ("X", Done),
            (" x ", Done),
            ("", Open),
            ("  ", Open),
            ("-", Open),
            ("~", InProgress),
            ("/", InProgress),
        ];
        for (mark, state) in marks {
            assert_eq!(checklist(&format!("- [{mark}] one")), [Task::new("one", state)], "{mark:?}");
        }
    }

    #[test]
    fn brackets_that_are_no_boxes_make_no_items() {
        assert_eq!(checklist("- [x](url)\n[x]: url\n- []string\n- [1] Knuth\n- see [ ] here\n- [ ]\n"), []);
    }

    #[test]
    fn fences_and_comments_do_not_count() {
        let plan = "- [ ] a\n  ````md\n  ```\n  - [ ] no\n  ```\n  ````\n~~~\n# Optional\n~~~\n\
            <!-- - [ ] no -->\n- [ ] b <!-- why\n- [ ] no\n-->\n- [ ] strip `<!--`\n- [ ] c <!-- d -->\n";
        assert_eq!(titles(plan), ["a", "b", "strip <!--", "c"]);
    }

    #[test]
    fn a_comment_in_indented_code_is_no_heading() {
        assert_eq!(titles("Run:\n\n    # optional\n    make\n\n- [ ] a\n"), ["a"]);
    }

    #[test]
    fn what_is_never_closed_hides_nothing() {
        assert_eq!(titles("```\n- [ ] a\n"), ["a"]);
        assert_eq!(titles("<!--\n- [ ] a\n"), ["a"]);
    }

    #[test]
    fn a_skipped_section_takes_its_subsections_and_no_more() {
        let plan = "## Now\n- [ ] a\n## Future\n- [ ] no\n### Search\n- [ ] no\n## Then\n- [ ] b\n\n\
            Out of scope\n---\n- [ ] no\n# Last\n**Optional:**\n\n- [ ] no\n\n- [ ] c\n";
        assert_eq!(titles(plan), ["a", "b", "c"]);
    }

    #[test]
    fn headings_are_told_apart_by_meaning() {
        let skipped = [
            "OPTIONAL",
            "🔮 Future Work",
            "5. Out-of-scope",
            "Out of scope for v1",
            "Phase 4: Polish (optional)",
            "**Optional** / nice to have",
            "Optional: dark mode",
            "Phase 3 - Future enhancements ##",
        ];
        for title in skipped {
            assert_eq!(checklist(&format!("## {title}\n- [ ] one")), [], "{title}");
        }
        let required = [
            "Future-proof the API",
            "Optional chaining support",
            "Make the flag optional",
            "Futures",
            "Required and optional",
            "Non-optional",
            "Scope",
            "Tasks",
        ];
        for title in required {
            assert_eq!(titles(&format!("## {title}\n- [ ] one")), ["one"], "{title}");
        }
    }

    #[test]
    fn a_title_is_one_plain_line() {
        let plan = "- [ ] **1. Mend** `sub` in [calc](calc.py)\n      and __init__.py (AC1)\n  - note\n- [x] 2. Vec<T> \x1b[31m[AC2]";
        assert_eq!(titles(plan), ["1. Mend sub in calc and __init__.py (AC1)", "2. Vec<T> [AC2]"]);
    }
}
