//! The lines ``Must pass: `CMD` `` of a plan, each of which gives an item a command that shows it to be done.
//!
//! What is read here is run in a shell. So where a line can be read two ways, it yields no command and is
//! kept as unreadable, for the user to be told.

use super::markdown::{depth, list_item, unquoted};
use crate::toolchain::pattern::{Pattern, re, slice};

/// The label with any emphasis around it. The group is its colon.
static LABEL: Pattern =
    re(r"(?i)[*_]*must(?:[ \t_-]|\xc2\xa0)*pass[*_]*(?:[ \t]|\xc2\xa0)*(:|\xef\xbc\x9a)?[*_]*");
/// What may stand between two commands that must both pass.
static JOINT: Pattern = re(r"(?i)\A(?:[\s,;*_&+]|\xc2\xa0|\b(?:and|then|also)\b|\([^()]*\))*");
/// What may follow the last command: a remark that offers no other command and names no other folder.
static REMARK: Pattern = re(r"\A(?:[^`]*|(?:-|#|<!--|\xe2\x80[\x93\x94]).*)\z");
static CONDITION: Pattern = re(r"(?i)\A(?:or|unless|if|except|in|inside|from)\b");

/// How many bytes the lines of one label may have together.
const LONGEST_WRAPPED: usize = 10_000;

/// One command of a `Must pass:` line, or a line that gives none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanCheck {
    /// The place of its item among the plan's items. `None` if it has none, or the item is gone.
    pub item: Option<usize>,
    /// The command, or the whole line if that is unreadable.
    pub text: String,
    pub is_unreadable: bool,
}

impl PlanCheck {
    pub fn command(&self) -> Option<&str> {
        if self.is_unreadable { None } else { Some(&self.text) }
    }
}

/// How a line is to be written, for a message about one that is unreadable.
pub const FORM: &str = "write it as Must pass: `COMMAND`, on a line of its own under its item";

/// Whether the line opens with the label, perhaps as a bullet.
pub fn is_check_line(line: &str) -> bool {
    after_label(content(line)).is_some()
}

/// The checks that `line` gives to `item`. The lines `below` may hold the rest of it.
pub fn read(line: &str, below: &[&str], item: Option<usize>) -> Vec<PlanCheck> {
    let commands = match after_label(content(line)) {
        Some(rest) if item.is_some() => commands_from(rest, line, below),
        Some(_) => None,
        None if is_meant_as_a_check(line) => None,
        None => return Vec::new(),
    };
    match commands {
        Some(commands) => {
            commands.into_iter().map(|text| PlanCheck { item, text, is_unreadable: false }).collect()
        }
        None => vec![PlanCheck { item, text: content(line).to_owned(), is_unreadable: true }],
    }
}

fn content(line: &str) -> &str {
    list_item(line).unwrap_or(unquoted(line))
}

fn after_label(content: &str) -> Option<&str> {
    // A mark such as ✅ may come first.
    let content = content.trim_start_matches(|c: char| c == ' ' || !c.is_ascii() && !c.is_alphanumeric());
    if !content.trim_start_matches(['*', '_']).starts_with(['m', 'M']) {
        return None;
    }
    let label = LABEL.captures_at(content, 0).filter(|label| label.get_match().start() == 0)?;
    label.get(1)?;
    Some(content.get(label.get_match().end()..)?.trim())
}

/// Whether the label leads to a command in the middle of a line, or lacks only its colon.
fn is_meant_as_a_check(line: &str) -> bool {
    if !line.contains('`') {
        return false;
    }
    let line = content(line);
    let visible = line.split_once("<!--").map_or(line, |(before, _)| before);
    let mut outside_code = visible.split('`').step_by(2).enumerate().peekable();
    while let Some((index, words)) = outside_code.next() {
        let Some(label) = LABEL.hits(words).pop() else { continue };
        let has_colon = label.group != label.whole;
        let opens_the_line = index == 0 && label.whole.start == 0;
        let leads_to_code =
            outside_code.peek().is_some() && slice(words, &(label.whole.end..words.len())).trim().is_empty();
        if leads_to_code && (has_colon || opens_the_line) {
            return true;
        }
    }
    false
}

/// The commands after a label. They may be wrapped onto the next line, or listed below the label.
fn commands_from(rest: &str, line: &str, below: &[&str]) -> Option<Vec<String>> {
    let mut text = rest.to_owned();
    for next in below.iter().take_while(|next| !unquoted(next).is_empty() && !is_check_line(next)) {
        let is_bullet = list_item(next).is_some();
        let is_listed = content(next).starts_with('`') && (!is_bullet || depth(next) >= depth(line));
        let is_wrapped = !is_bullet && text.matches('`').count() % 2 == 1 && commands_in(&text).is_none();
        if !is_wrapped && !(is_listed && (rest.is_empty() || !is_bullet)) {
            break;
        }
        text = format!("{text} {}", content(next));
        if text.len() > LONGEST_WRAPPED {
            return None;
        }
    }
    commands_in(&text)
}

fn commands_in(text: &str) -> Option<Vec<String>> {
    let mut commands = Vec::new();
    let mut rest = text.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_'));
    while rest.starts_with('`') {
        let (command, after) = code_span(rest)?;
        // A prompt sign is no part of the command.
        commands.push(command.strip_prefix("$ ").unwrap_or(command).to_owned());
        rest = after.get(JOINT.hits(after).first()?.whole.end..)?;
    }
    if commands.is_empty() || !REMARK.matches(rest) || CONDITION.matches(rest) {
        None
    } else {
        Some(commands)
    }
}

/// The code that opens `text`, which ends at as many backticks as it began with, and the text after it.
fn code_span(text: &str) -> Option<(&str, &str)> {
    static BACKTICKS: Pattern = re("`+");
    let mut at = BACKTICKS.captures_at(text, 0)?.get_match().end();
    let opening = at;
    loop {
        let run = BACKTICKS.captures_at(text, at)?.get_match().range();
        if run.len() == opening {
            let code = text.get(opening..run.start)?.trim();
            let after = text.get(run.end..)?;
            // In `echo `date``, the second backtick was not meant to end the code.
            let is_cut = code.is_empty() || after.starts_with(char::is_alphanumeric);
            return if is_cut { None } else { Some((code, after)) };
        }
        at = run.end;
    }
}

#[cfg(test)]
mod tests {
    use crate::plan::checklist;

    /// Each check as `ITEM COMMAND`, or `?` if it is unreadable.
    fn read(markdown: &str) -> Vec<String> {
        let checks = checklist::read(markdown).checks;
        let shown = checks.iter().map(|check| Some(format!("{} {}", check.item?, check.command()?)));
        shown.map(|check| check.unwrap_or("?".into())).collect()
    }

    #[test]
    fn a_line_is_read_as_people_write_it() {
        for line in [
            "  Must pass: `make a`",
            "Must pass: `make a`",
            "\n\tmust pass:`make a`.",
            "  - Must pass: `make a`\r",
            "- Must pass: `make a`",
            "  1. **Must pass:** `make a`",
            "  * __Must Pass__: **`make a`**",
            "**Must pass: `make a`**",
            "  > ✅ MUST-PASS : `` make a ``",
            "  Must\u{a0}pass：\u{a0}```make a```",
            "  Must pass: `$ make a` (see `docs`) and prints ok",
            "  Must pass: `make a` — it builds `a`",
            "  Must pass: `make a` <!-- `b` -->",
            "  Must pass:\n  `make a`",
            "  Must pass: `make\n    a`",
            "  Files: a.c\n  Must pass: `make a`\n  - `a.c` is new",
        ] {
            let plan = format!("- [ ] one\n{line}\n- [ ] two\n");
            assert_eq!(read(&plan), ["0 make a"], "{line}");
            assert!(!checklist::checklist(&plan)[0].title.contains("make"), "{line}");
        }
        assert_eq!(
            read("- [ ] a\n  Must pass: ``test `id -u` = 0 && a_b *``"),
            ["0 test `id -u` = 0 && a_b *"]
        );
    }

    #[test]
    fn an_item_may_have_several() {
        for lines in [
            "  Must pass: `a`\n  Must pass: `b`",
            "  Must pass: `a` (unit), and `b`",
            "  Must pass: `a` and\n  `b`",
            "  - Must pass:\n    - `a`\n    - `b`",
        ] {
            assert_eq!(read(&format!("- [ ] one\n{lines}\n")), ["0 a", "0 b"], "{lines}");
        }
    }

    #[test]
    fn a_line_belongs_to_the_item_that_it_is_under() {
        let plan = "- [ ] a\n  - [ ] b\n    Must pass: `b`\n  Must pass: `a`\n  - [ ] Must pass: `c`\n\
            ### [ ] d\n\nWords.\n\nMust pass: `d`\n## Notes\nMust pass: `e`\n- [ ] f\n\nWords.\n\nMust pass: `g`\n";
        assert_eq!(read(plan), ["1 b", "0 a", "2 c", "3 d", "?", "?"]);
    }

    #[test]
    fn what_is_unclear_is_named_and_not_run() {
        for lines in [
            "  Must pass: make a",
            "  Must pass: `make a",
            "  Must pass: ``",
            "  Must pass: 'make a'",
            "  Must pass: the tests of `a`",
            "  Must pass: `a` or `b`",
            "  Must pass: `a` in web/",
            "  Must pass: `echo `date``",
            "  Must pass `a`",
            "  Then this. Must pass: `a`",
            "  Must pass:\n  ```\n  a\n  ```",
            "```\n  Must pass: `a`",
            "<!--\n  Must pass: `a`",
        ] {
            assert_eq!(read(&format!("- [ ] one\n{lines}\n")), ["?"], "{lines}");
        }
    }

    #[test]
    fn samples_comments_and_prose_hold_no_check() {
        let plan = "- [ ] read `Must pass:` lines, which must pass `lint`\n  ```\n  Must pass: `a`\n  ```\n\
            <!-- Must pass: `b` -->\n  <!--\n  Must pass: `c`\n  -->\n  Soon <!-- Must pass: `d` -->\n\
            ## Out of scope\n- [ ] two\n  Must pass: `e`\n";
        assert_eq!(read(plan), [""; 0]);
    }
}
