//! The planner's two documents, and what each must hold.
//!
//! ralph checks the shape of a document and not its sense: that each needed heading has something under it,
//! that each acceptance criterion has an id, and that the tasks cover the criteria. Each shortfall is a
//! sentence that the agent can act on.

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
struct DocumentSection<'a> {
    /// The topic is `None` for a heading that names none.
    topic: Option<&'static str>,
    title: &'a str,
    lines: Vec<&'a str>,
}

impl DocumentSection<'_> {
    fn is_empty(&self) -> bool {
        !self.lines.iter().any(|line| says_something(line))
    }
}

/// A subheading or a placeholder such as "TBD" says nothing.
fn says_something(line: &str) -> bool {
    let words = words(list_item(line).unwrap_or(line));
    !line.trim_start().starts_with('#')
        && !words.iter().all(|word| matches!(word.as_str(), "tbd" | "todo" | "tba"))
}

struct Heading<'a> {
    line: usize,
    level: usize,
    title: &'a str,
    topic: Option<&'static str>,
}

impl Heading<'_> {
    /// Under "# Goal", "## Features" is a topic of its own; under "## Tasks", "### Order the list" is not.
    fn is_ended_by(&self, later: &Heading) -> bool {
        let stands_apart = later.topic.is_some() && later.topic != self.topic || is_negated(later.title);
        later.level <= self.level || self.level == 1 && stands_apart
    }
}

/// Whether two texts differ in no more than their spacing and their ticks.
pub fn says_the_same(one: &str, other: &str) -> bool {
    fn content(text: &str) -> impl Iterator<Item = &str> {
        text.lines().flat_map(|line| checkbox(line).map_or(line, |(_, rest)| rest).split_whitespace())
    }
    content(one).eq(content(other))
}

fn sections<'a>(markdown: &'a str, topics: &[Topic]) -> Vec<DocumentSection<'a>> {
    let lines = prose_lines(markdown);
    let mut headings = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some((level, title)) = heading(line, lines.get(index + 1).copied().unwrap_or_default()) {
            headings.push(Heading { line: index, level, title, topic: topic_of(title, topics) });
        }
    }
    let mut sections = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        let next = headings[index + 1..].iter().find(|later| heading.is_ended_by(later));
        let end = next.map_or(lines.len(), |next| next.line);
        sections.push(DocumentSection {
            topic: heading.topic,
            title: heading.title,
            lines: lines[heading.line + 1..end].to_vec(),
        });
    }
    sections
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
    let mut missing = Vec::new();
    for topic in topics {
        let (name, _) = topic;
        let named: Vec<_> =
            sections.iter().filter(|section| topic_of(section.title, &[*topic]).is_some()).collect();
        if named.is_empty() {
            missing.push(format!("there is no heading \"{name}\""));
        } else if named.iter().all(|section| section.is_empty()) {
            missing.push(format!("the section \"{name}\" is empty"));
        }
    }
    missing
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
