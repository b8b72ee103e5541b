//! A built-in regular expression, compiled when it is first used.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

/// `^` and `$` match at every line, and classes are ASCII, which compiles many times faster.
pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

pub struct Hit {
    pub whole: Range<usize>,
    /// The first group that took part, or else the whole match.
    pub group: Range<usize>,
}

pub const fn re(source: &'static str) -> Pattern {
    Pattern { source, compiled: OnceLock::new() }
}

/// A pattern that matches nothing, for what a language or a runner does not have.
pub const fn never() -> Pattern {
    re(r"\z.")
}

impl Pattern {
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let built = RegexBuilder::new(self.source).unicode(false).multi_line(true).build();
            built.expect("built-in patterns are valid")
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    pub fn captures<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Captures<'a>> {
        self.regex().captures_iter(text.as_bytes())
    }

    /// The first match that starts at `start` or later.
    pub fn captures_at<'a>(&self, text: &'a str, start: usize) -> Option<Captures<'a>> {
        self.regex().captures_at(text.as_bytes(), start)
    }

    /// The matches within `range`, placed in the whole of `text`.
    pub fn hits_in(&self, text: &str, range: &Range<usize>) -> Vec<Hit> {
        let placed = |found: regex::bytes::Match| range.start + found.start()..range.start + found.end();
        if self.regex().captures_len() == 1 {
            let matches = self.regex().find_iter(slice(text, range).as_bytes());
            return matches.map(|found| Hit { whole: placed(found), group: placed(found) }).collect();
        }
        let hit = |groups: Captures| {
            let whole = groups.get_match();
            Hit {
                whole: placed(whole),
                group: placed(groups.iter().skip(1).flatten().next().unwrap_or(whole)),
            }
        };
        self.captures(slice(text, range)).map(hit).collect()
    }

    pub fn hits(&self, text: &str) -> Vec<Hit> {
        self.hits_in(text, &(0..text.len()))
    }

    /// The text of each group of the first match. A group that took no part is empty.
    pub fn groups<'a, const N: usize>(&self, text: &'a str) -> Option<[&'a str; N]> {
        let groups = self.captures_at(text, 0)?;
        Some(std::array::from_fn(|index| {
            groups.get(index + 1).map_or("", |group| slice(text, &group.range()))
        }))
    }

    /// The text of each match's group.
    pub fn found<'a>(&self, text: &'a str) -> Vec<&'a str> {
        self.hits(text).iter().map(|hit| slice(text, &hit.group)).collect()
    }
}

/// The part of `text` in `range`, which is empty where indexing would panic.
pub fn slice<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    text.get(range.clone()).unwrap_or_default()
}
