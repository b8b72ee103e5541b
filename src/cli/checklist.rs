//! The lines that `init` and `doctor` print: a mark, a subject, what was found, and what to do.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::text;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Good,
    Neutral,
    Warning,
    Failure,
}

#[derive(Debug, PartialEq)]
pub struct Item {
    pub mark: Mark,
    subject: String,
    text: String,
    fix: Option<String>,
}

impl Item {
    pub fn good(subject: &str, text: impl Into<String>) -> Self {
        Item { mark: Mark::Good, subject: subject.to_owned(), text: text.into(), fix: None }
    }

    pub fn neutral(subject: &str, text: impl Into<String>) -> Self {
        Item { mark: Mark::Neutral, ..Item::good(subject, text) }
    }

    pub fn warning(subject: &str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Item { mark: Mark::Warning, fix: Some(fix.into()), ..Item::good(subject, text) }
    }

    pub fn failure(subject: &str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Item { mark: Mark::Failure, ..Item::warning(subject, text, fix) }
    }

    pub fn subject_width(&self) -> usize {
        self.subject.chars().count()
    }

    pub fn print(&self, out: &mut impl Write, subject_width: usize) -> io::Result<()> {
        let (sign, style) = match self.mark {
            Mark::Good => ('✓', AnsiColor::Green.on_default()),
            Mark::Neutral => ('·', DIM),
            Mark::Warning => ('!', AnsiColor::Yellow.on_default()),
            Mark::Failure => ('✗', AnsiColor::Red.on_default()),
        };
        let indent = " ".repeat(subject_width + 6);
        let aligned = |words: &str| text::plain(words).trim_end().replace('\n', &format!("\n{indent}"));
        let subject = &self.subject;
        let text = aligned(&self.text);
        writeln!(out, "  {style}{sign}{style:#} {BOLD}{subject:subject_width$}{BOLD:#}  {text}")?;
        match &self.fix {
            Some(fix) => writeln!(out, "{indent}{style}→{style:#} {}", aligned(fix)),
            None => Ok(()),
        }
    }
}

/// Prints a paragraph of items, aligned with each other.
pub fn print(out: &mut impl Write, items: &[Item]) -> io::Result<()> {
    let width = items.iter().map(Item::subject_width).max().unwrap_or_default();
    if !items.is_empty() {
        writeln!(out)?;
    }
    items.iter().try_for_each(|item| item.print(out, width))
}
