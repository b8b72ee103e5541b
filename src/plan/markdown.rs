//! Markdown as people type it.
//!
//! Blocks are read line by line: to CommonMark an over-indented list is code and a ragged table is a
//! paragraph, and either would hide open work.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::text;

/// A stretch of lines that a reader does not take as the document's own words.
#[derive(Clone, Copy)]
enum Aside {
    Fence { mark: char, length: usize },
    Comment,
}

/// The lines outside code fences and HTML comments, each of which leaves a blank line behind.
/// A fence or comment that is never closed hides nothing.
pub fn prose_lines(markdown: &str) -> Vec<&str> {
    prose_and_unclosed(markdown).0
}

/// The prose lines, and the first of them that is inside a fence or comment that is never closed.
pub fn prose_and_unclosed(markdown: &str) -> (Vec<&str>, Option<usize>) {
    let mut prose = Vec::new();
    let mut open: Option<(Aside, usize)> = None;
    for line in markdown.trim_start_matches('\u{feff}').lines() {
        match open {
            Some((aside, start)) => match after_closing(aside, line) {
                Some(rest) => {
                    prose.truncate(start);
                    prose.extend(["", rest]);
                    open = None;
                }
                None => prose.push(line),
            },
            None => {
                let (before, aside) = before_opening(line);
                prose.push(before);
                open = aside.map(|aside| (aside, prose.len()));
            }
        }
    }
    (prose, open.map(|(_, start)| start))
}

fn before_opening(line: &str) -> (&str, Option<Aside>) {
    let content = list_item(line).unwrap_or(unquoted(line));
    for mark in ['`', '~'] {
        let info = content.trim_start_matches(mark);
        let length = content.len() - info.len();
        if length >= 3 && !info.contains(mark) {
            return ("", Some(Aside::Fence { mark, length }));
        }
    }
    let outside_code = |before: &str| before.matches('`').count().is_multiple_of(2);
    match line.rsplit_once("<!--") {
        Some((before, comment)) if outside_code(before) => match comment.split_once("-->") {
            None => (before, Some(Aside::Comment)),
            Some((_, after)) if before.trim().is_empty() => (after, None),
            Some(_) => (line, None),
        },
        _ => (line, None),
    }
}

fn after_closing(aside: Aside, line: &str) -> Option<&str> {
    match aside {
        Aside::Comment => line.split_once("-->").map(|(_, rest)| rest),
        Aside::Fence { mark, length } => {
            let fence = unquoted(line);
            if fence.len() >= length && fence.chars().all(|c| c == mark) { Some("") } else { None }
        }
    }
}

/// The line without its indentation and quote marks.
pub fn unquoted(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '>' | '\u{feff}' | '\u{200b}'))
        .trim_end()
}

/// How far the line is indented or quoted, with a tab as four spaces.
pub fn depth(line: &str) -> usize {
    let margin = line.chars().take_while(|c| c.is_whitespace() || *c == '>');
    margin.map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

/// What follows the list markers (`-`, `•`, `1.`, `2.1`, `a)`), if the line has any.
pub fn list_item(line: &str) -> Option<&str> {
    std::iter::successors(after_marker(unquoted(line)), |rest| after_marker(rest)).last()
}

fn after_marker(content: &str) -> Option<&str> {
    let (marker, rest) = content.split_at(content.find(|c: char| c.is_whitespace() || c == '[')?);
    let is_bullet = matches!(marker, "-" | "*" | "+" | "•" | "◦" | "–" | "—");
    let label = marker.trim_start_matches('(').trim_end_matches(['.', ')']);
    let is_number = !label.is_empty() && label.chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_letter = label.len() == 1 && label.chars().all(|c| c.is_ascii_alphabetic());
    let is_ordinal = marker.contains(['.', ')']) && (is_number || is_letter);
    if is_bullet || is_ordinal { Some(rest.trim_start()) } else { None }
}

/// A line's words without their markup.
#[derive(Debug, Default, PartialEq)]
pub struct Inline {
    pub text: String,
    /// The text without what is struck through.
    pub unstruck: String,
    /// Where the first link leads.
    pub link: Option<String>,
}

pub fn inline(markdown: &str) -> Inline {
    // A leading word keeps "1. Parse" or "<div> support" from being read as a block.
    const LEAD: &str = "x ";
    let source = format!("{LEAD}{markdown}");
    let mut read = Inline::default();
    let mut struck = false;
    for (event, span) in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        let words = match &event {
            Event::Text(words) | Event::Code(words) => words,
            Event::InlineHtml(tag) if tag.starts_with("<!--") || tag.starts_with("<br") => " ",
            // Angle brackets in a plan are more often `Vec<T>` than HTML.
            Event::InlineHtml(tag) => tag,
            Event::SoftBreak | Event::HardBreak => " ",
            // Double underscores in a plan are more often `__init__.py` than bold.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_dunder(&source, span.clone()) => {
                "__"
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                read.link.get_or_insert_with(|| text::one_line(dest_url, usize::MAX));
                ""
            }
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => {
                struck = !struck;
                ""
            }
            _ => "",
        };
        read.text.push_str(words);
        if !struck {
            read.unstruck.push_str(words);
        }
    }
    let tidy = |words: &str| text::one_line(words.strip_prefix(LEAD.trim_end()).unwrap_or(words), usize::MAX);
    Inline { text: tidy(&read.text), unstruck: tidy(&read.unstruck), link: read.link }
}

fn is_dunder(source: &str, span: std::ops::Range<usize>) -> bool {
    let name = source.get(span).and_then(|bold| bold.strip_prefix("__")?.strip_suffix("__"));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_lowercase() || c == '_'))
}

/// The letters and digits of `text`, word by word, in lower case.
pub fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
