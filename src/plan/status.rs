//! The words and symbols with which plans say how an item stands. In doubt, an item is not done.

use super::checklist::checkbox;
use super::details::TitleLabel;
use super::markdown::words;
use super::tasks::{Task, TaskState};
use crate::text;
use crate::toolchain::pattern::{Pattern, re};

use TaskState::{Blocked, Done, InProgress, Open};

const SYMBOLS: [(TaskState, &str); 4] =
    [(Done, "✅✔✓☑☒"), (InProgress, "🔄🚧"), (Blocked, "⛔🚫🛑⏸"), (Open, "⬜☐🔲◻□❌✗⏳⭕")];

/// Phrases that tell a state wherever they stand alone. Those after the `|` do so only where a status is
/// expected: in "Add the dialog (closed)", the word is part of the title.
const PHRASES: [(TaskState, &str); 4] = [
    (
        InProgress,
        "in progress, inprogress, wip, partial, partially | mostly, started, doing, active, ongoing, underway, \
         in review, review, testing, almost, nearly",
    ),
    (
        Open,
        "todo, to do, pending, not started, not done, not implemented, not yet, incomplete | not, open, ready, \
         planned, draft, new, missing, next, backlog, proposed, approved, specified, needs, failing, failed",
    ),
    (Blocked, "blocked, on hold, deferred, postponed | waiting, stuck"),
    (
        Done,
        "done, complete, completed, implemented, merged, fixed, resolved, shipped, finished | closed, verified, \
         released, landed, delivered, deployed, pass, passed, passes, passing, yes",
    ),
];
const CANCELLED: &str = "cancelled, canceled, won t do, wontfix, won t fix, superseded | skipped, dropped, \
    obsolete, deprecated, not needed, not applicable, n a";
/// Words that may open a status without changing it.
const EMPHASIS: [&str; 5] = ["all", "fully", "already", "100", "now"];
/// Words that take back a "done" when they open or close a clause.
const RESERVATIONS: &str = "except but pending partial partially mostly needs awaiting remaining remain remains \
    todo outstanding missing untested";
const CLAUSE_ENDS: [char; 8] = ['(', ')', '[', ']', ',', ';', ':', '—'];
const LONGEST_REASON: usize = 300;

/// How a plan says that an item stands.
#[derive(Clone, Debug, PartialEq)]
pub struct StatusMark {
    pub state: TaskState,
    /// Why the item is blocked, or the word that cancels it. A cancelled item is done.
    pub reason: Option<String>,
}

impl StatusMark {
    pub fn of(state: TaskState) -> StatusMark {
        StatusMark { state, reason: None }
    }

    pub fn task(self, title: impl Into<String>) -> Task {
        Task { reason: self.reason, ..Task::new(title, self.state) }
    }
}

/// Reads a text that is there to give a status, such as a table's cell. Its words outrank its symbols.
pub fn read(value: &str) -> Option<StatusMark> {
    if let Some((state, _)) = checkbox(value) {
        return Some(StatusMark::of(state));
    }
    let clauses = clauses(value);
    let spoken = clauses.first().and_then(|first| opening_phrase(first, true));
    let mut mark = match spoken {
        Some((mark, _)) => mark,
        None => StatusMark::of(value.chars().find_map(symbol_state)?),
    };
    if mark.state == Done && mark.reason.is_none() && has_reservation(value, &clauses) {
        mark.state = Open;
    }
    if mark.state == Blocked {
        mark.reason = reason(value);
    }
    Some(mark)
}

/// Takes the marks of a status off a title, as in "✅ Parser", "Parser (done)" and "Parser — BLOCKED: no key".
pub fn split_title(title: &str) -> (String, Option<StatusMark>) {
    // In "2.1 ✅ Parser", the mark follows the number.
    if let Some(label) = TitleLabel::of(title)
        && let Some(number) = title.trim_end().strip_suffix(&label.rest)
        && leading_mark(number).is_none()
        && leading_mark(&label.rest).is_some_and(|(rest, _)| read_if_plain(rest).is_none())
        && let (rest, Some(mark)) = without_marks(&label.rest)
    {
        return (format!("{number}{rest}"), Some(mark));
    }
    let (rest, mark) = without_marks(title);
    (rest.to_owned(), mark)
}

fn without_marks(mut title: &str) -> (&str, Option<StatusMark>) {
    let mut found: Option<StatusMark> = None;
    // A title may carry a mark at each end, and a word beside its symbol.
    for _ in 0..4 {
        let Some((rest, mark)) = leading_mark(title).or_else(|| trailing_mark(title)) else { break };
        let rest = rest.trim_matches(|c: char| c.is_whitespace() || "-–—:→\u{fe0f}".contains(c));
        if !rest.contains(char::is_alphanumeric) {
            break;
        }
        title = rest;
        if found.as_ref().is_none_or(|earlier| earlier.state == Done || mark.state == Blocked) {
            found = Some(mark);
        }
    }
    (title, found)
}

/// Reads a text that is a status from its first word, and not a title that opens like one: "Done (May)" and
/// "blocked on keys", but not "Complete the parser" or "blocked users".
pub fn read_if_plain(value: &str) -> Option<StatusMark> {
    let clauses = clauses(value);
    let (mark, rest) = opening_phrase(clauses.first()?, false)?;
    let is_plain = match (mark.state, rest.first()) {
        (_, None) => true,
        (Blocked, Some(next)) => ["on", "by", "until", "to"].contains(&next.as_str()),
        _ => rest.iter().all(|word| is_reference(word)),
    };
    if is_plain { read(value) } else { None }
}

fn is_reference(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
        || word.ends_with("ly")
        || ["in", "on", "pr", "and", "tested", "started"].contains(&word)
        || opening_phrase(&[word.to_owned()], true).is_some()
}

fn leading_mark(title: &str) -> Option<(&str, StatusMark)> {
    static LABEL: Pattern = re(
        r"\A(?:\[([^\]]+)\]|\(([^)]+)\)|([A-Za-z][A-Za-z ]{2,12})(?::| - | \xe2\x80[\x93\x94])|(DONE|TODO|WIP|BLOCKED) )",
    );
    let first = title.chars().next()?;
    if let Some(state) = symbol_state(first) {
        return Some((&title[first.len_utf8()..], StatusMark::of(state)));
    }
    if let Some((state, rest)) = checkbox(title) {
        return Some((rest, StatusMark::of(state)));
    }
    let label = LABEL.hits(title).pop()?;
    // A label may hold several tags, as in "[P1 | done]".
    let mark = title.get(label.group)?.split('|').find_map(read_if_plain)?;
    Some((title.get(label.whole.end..)?, mark))
}

fn trailing_mark(title: &str) -> Option<(&str, StatusMark)> {
    static DIVIDER: Pattern = re(r"[(\[]| - |: |\xe2\x80[\x93\x94]|\xe2\x86\x92| [A-Z]{2}");
    const MOST_DIVIDERS: usize = 16;
    let symbols = title.char_indices().filter(|(_, c)| symbol_state(*c).is_some()).map(|(at, _)| at);
    let dividers = DIVIDER.hits(title).into_iter().map(|hit| hit.whole.start);
    let mut places: Vec<usize> = symbols.chain(dividers).filter(|at| *at > 0).collect();
    places.sort_unstable();
    places.into_iter().take(MOST_DIVIDERS).find_map(|at| {
        let (before, tail) = title.split_at_checked(at)?;
        // `items[x]` and `fetch(pending)` are code.
        if tail.starts_with(['[', '(']) && !before.ends_with(' ') {
            return None;
        }
        Some((before, mark_in_tail(tail)?))
    })
}

fn mark_in_tail(tail: &str) -> Option<StatusMark> {
    let Some(after_symbol) = tail.strip_prefix(|c| symbol_state(c).is_some()) else {
        let value = tail.trim_start_matches([' ', ':', '-', '–', '—', '→']);
        let labelled = value.split_once(':').filter(|(label, _)| words(label) == ["status"]);
        return match labelled {
            Some((_, value)) => read(value),
            None if checkbox(value).is_some_and(|(_, rest)| rest.is_empty()) => read(value),
            None => read_if_plain(value),
        };
    };
    // In "Show ✅ beside each row", the symbol is what the title speaks of.
    let is_a_subject = after_symbol.trim_start_matches([' ', '\u{fe0f}']).starts_with(char::is_lowercase);
    if is_a_subject && read_if_plain(after_symbol).is_none() { None } else { read(tail) }
}

fn symbol_state(symbol: char) -> Option<TaskState> {
    if symbol.is_ascii() {
        return None;
    }
    SYMBOLS.iter().find(|(_, symbols)| symbols.contains(symbol)).map(|(state, _)| *state)
}

/// The words of each clause that has any.
fn clauses(value: &str) -> Vec<Vec<String>> {
    let value = value.replace(" - ", ",").replace(". ", ",").replace('–', ",");
    value.split(CLAUSE_ENDS).map(words).filter(|clause| !clause.is_empty()).collect()
}

/// The status that opens `clause`, and the words after it.
fn opening_phrase(clause: &[String], is_expected: bool) -> Option<(StatusMark, &[String])> {
    let start = clause.iter().take_while(|word| EMPHASIS.contains(&word.as_str())).count();
    let clause = &clause[start..];
    if let Some(length) = length_of_opening(CANCELLED, clause, is_expected) {
        return Some((StatusMark { state: Done, reason: Some("cancelled".into()) }, &clause[length..]));
    }
    PHRASES.iter().find_map(|(state, phrases)| {
        let length = length_of_opening(phrases, clause, is_expected)?;
        Some((StatusMark::of(*state), &clause[length..]))
    })
}

fn length_of_opening(phrases: &str, clause: &[String], is_expected: bool) -> Option<usize> {
    let lists = phrases.split(" | ").take(if is_expected { 2 } else { 1 });
    lists.flat_map(|list| list.split(", ")).find_map(|phrase| {
        let length = phrase.split(' ').count();
        if phrase.split(' ').eq(clause.get(..length)?) { Some(length) } else { None }
    })
}

/// "Done (PR 12)" is done. "Done except the tests", "Done?" and "Complete (3/5)" are not.
fn has_reservation(value: &str, clauses: &[Vec<String>]) -> bool {
    static SHARE: Pattern =
        re(r"\A[^-;:]{0,24}?(?:\b(\d+)%|(?:\(|\xe2\x9c\x85 |\A)(\d+) ?(?:/|of) ?(\d+)(?:[ )]|\z))");
    let falls_short = SHARE.groups(value).is_some_and(|[percent, done, all]| {
        percent.parse::<u32>().is_ok_and(|percent| percent < 100)
            || done.parse::<u32>().ok() < all.parse().ok()
    });
    let is_reserved = |word: &String| RESERVATIONS.split(' ').any(|reservation| reservation == word);
    let first_is_reserved = clauses.first().is_some_and(|first| first.iter().take(2).any(is_reserved));
    let later_is_reserved = clauses.iter().skip(1).take(2).any(|clause| {
        let ends = clause.first().into_iter().chain(clause.last());
        clause.starts_with(&["not".into(), "yet".into()])
            || !["no", "0", "nothing"].contains(&clause[0].as_str()) && ends.into_iter().any(is_reserved)
    });
    falls_short || value.contains('?') || first_is_reserved || later_is_reserved
}

/// What a status says beyond the word "blocked".
fn reason(value: &str) -> Option<String> {
    static LEAD: Pattern =
        re(r"(?i)\A[^a-z0-9]*blocked\b(?:[\s:,(\[\])-]|\xe2\x80[\x93\x94])*(?:(?:on|by)\b:?)?");
    let start = LEAD.hits(value).pop().map_or(0, |lead| lead.whole.end);
    let reason = value.get(start..)?.trim_start_matches(|c: char| !c.is_alphanumeric());
    let is_unpaired = reason.matches([')', ']']).count() > reason.matches(['(', '[']).count();
    let reason =
        if is_unpaired { reason.trim_end().strip_suffix([')', ']']).unwrap_or(reason) } else { reason };
    if reason.is_empty() { None } else { Some(text::one_line(reason, LONGEST_REASON)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_done_only_when_it_is_sure() {
        let cases = [
            (
                Done,
                "Merged (PR #4)|Implemented|✅ Fixed v0.0.42|Complete (6/6 tasks)|100% complete|[x]|✅ Solid",
            ),
            (Done, "Done - added the missing flag|Done (1/5/2026)|Done, no work remaining|Won't do"),
            (
                Open,
                "Not implemented|Complete (3/5)|✅ 90% complete|Implemented, tests pending|Done except docs",
            ),
            (Open, "✅ Draft|❌|[ ]|Merged but reverted|Implemented (not yet tested)"),
            (InProgress, "Partially implemented|🚧|In review|Mostly done"),
            (Blocked, "⛔|Blocked on keys|Deferred"),
        ];
        for (state, values) in cases {
            for value in values.split('|') {
                assert_eq!(read(value).map(|mark| mark.state), Some(state), "{value}");
            }
        }
        assert_eq!(read("404"), None);
    }

    #[test]
    fn a_title_is_the_same_in_every_state() {
        let cases = [
            (
                Done,
                "✅ Add mul|Add mul ✅|Add mul [DONE]|[done] Add mul|Add mul — ✅ COMPLETE (May 3)|Add mul DONE",
            ),
            (Done, "DONE: Add mul|Add mul (Status: merged)|Add mul [x]"),
            (Open, "⬜ Add mul|Add mul - not started|TODO: Add mul"),
            (InProgress, "Add mul (partial) ✅|🔄 Add mul"),
        ];
        for (state, titles) in cases {
            for title in titles.split('|') {
                assert_eq!(split_title(title), ("Add mul".into(), Some(StatusMark::of(state))), "{title}");
            }
        }
        for title in ["Add mul (BLOCKED: no key)", "Add mul — blocked on no key", "[Blocked: no key] Add mul"]
        {
            let blocked = StatusMark { state: Blocked, reason: Some("no key".into()) };
            assert_eq!(split_title(title), ("Add mul".into(), Some(blocked)), "{title}");
        }
    }

    #[test]
    fn a_mark_may_follow_the_number() {
        assert_eq!(split_title("Task 2: ✅ Add mul"), ("Task 2: Add mul".into(), Some(StatusMark::of(Done))));
        assert_eq!(split_title("Task 2: ✅ Done"), ("Task 2".into(), Some(StatusMark::of(Done))));
    }

    #[test]
    fn a_title_may_speak_of_states() {
        for title in
            ["Task 1: Complete the form", "Fix: blocked users log in", "Show ✅ beside it", "Dialog (closed)"]
        {
            assert_eq!(split_title(title), (title.into(), None));
        }
    }
}
