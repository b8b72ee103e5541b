//! The planner's two documents, and what each must hold.

pub mod plan;
pub mod requirements;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::checklist::{checkbox, heading};
use super::markdown::{list_item, prose_lines, words};

/// A heading that a document needs, and the starts of the words that may stand for it.
type Topic = (&'static str, &'static [&'static str]);

/// A heading with all that stands under it, up to the next of its level or the next topic.
struct Section<'a> {
    /// `None` for a heading that names no topic.
    topic: Option<&'static str>,
    title: &'a str,
    lines: Vec<&'a str>,
}

impl Section<'_> {
    fn is_empty(&self) -> bool {
        let says_something = |line: &&&str| {
            let words = words(list_item(line).unwrap_or(line));
            !line.trim_start().starts_with('#')
                && !words.iter().all(|word| matches!(word.as_str(), "tbd" | "todo" | "tba"))
        };
        !self.lines.iter().any(|line| says_something(&line))
    }
}

/// Whether two texts differ in no more than their spacing and their ticks.
pub fn says_the_same(one: &str, other: &str) -> bool {
    fn content(text: &str) -> impl Iterator<Item = &str> {
        text.lines().flat_map(|line| checkbox(line).map_or(line, |(_, rest)| rest).split_whitespace())
    }
    content(one).eq(content(other))
}

fn sections<'a>(markdown: &'a str, topics: &[Topic]) -> Vec<Section<'a>> {
    let lines = prose_lines(markdown);
    let next = |index: usize| lines.get(index + 1).copied().unwrap_or_default();
    let headings: Vec<_> = (lines.iter().enumerate())
        .filter_map(|(index, line)| {
            heading(line, next(index)).map(|(level, title)| (index, level, title, topic_of(title, topics)))
        })
        .collect();
    let section =
        |(at, &(start, level, title, topic)): (usize, &(usize, usize, &'a str, Option<&'static str>))| {
            // Under "# Goal", "## Features" is a topic of its own; under "## Tasks", "### Order the list" is not.
            let ends = |other: &&(_, usize, &str, Option<_>)| {
                let stands_apart = other.3.is_some() && other.3 != topic || is_negated(other.2);
                other.1 <= level || level == 1 && stands_apart
            };
            let end = headings[at + 1..].iter().find(ends).map_or(lines.len(), |next| next.0);
            Section { topic, title, lines: lines[start + 1..end].to_vec() }
        };
    headings.iter().enumerate().map(section).collect()
}

/// The first topic that the heading names. "Non-goals" names none.
fn topic_of(title: &str, topics: &[Topic]) -> Option<&'static str> {
    let title = format!(" {} ", words(title).join(" ")).replace(" non ", " non");
    topics
        .iter()
        .find(|(_, stems)| stems.iter().any(|stem| title.contains(&format!(" {stem}"))))
        .map(|(name, _)| *name)
}

fn is_negated(title: &str) -> bool {
    words(title).first().is_some_and(|word| word == "non")
}

/// A line for each topic that has no heading, or nothing under it.
fn missing_topics(markdown: &str, topics: &[Topic]) -> Vec<String> {
    // A code block is content too.
    let markdown = markdown.replace("```", "code").replace("~~~", "code");
    let sections = sections(&markdown, topics);
    let shortfall = |topic: &Topic| {
        let (name, _) = topic;
        let named: Vec<_> =
            sections.iter().filter(|section| topic_of(section.title, &[*topic]).is_some()).collect();
        match named[..] {
            [] => Some(format!("there is no heading \"{name}\"")),
            _ => named
                .iter()
                .all(|section| section.is_empty())
                .then(|| format!("the section \"{name}\" is empty")),
        }
    };
    topics.iter().filter_map(shortfall).collect()
}

/// The numbers of the criteria that `text` names: `AC1`, `ac-02`, or a range such as `AC3-AC5`.
fn criterion_numbers(text: &str) -> BTreeSet<u32> {
    static ID: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)(?:^|[^a-z0-9])AC[-_ ]?([0-9]{1,4})(?:(?:[-–]|\.\.)(?:AC-?)?([0-9]{1,4}))?").ok()
    });
    let found = ID.iter().flat_map(|id| id.captures_iter(text));
    let numbers = found.filter_map(|id| {
        let number = |group| id.get(group)?.as_str().parse::<u32>().ok();
        let first = number(1)?;
        Some(first..=number(2).unwrap_or(first).max(first))
    });
    numbers.flatten().collect()
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
