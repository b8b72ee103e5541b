//! The history that the view scrolls through. Only the lines in sight are ever wrapped.

use std::collections::VecDeque;

use ratatui::layout::Size;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::theme::style;
use super::wrap::wrap;
use crate::messages::events::{Clock, Entry, Tone};
use crate::{messages, text};

pub const LINES_KEPT: usize = 5_000;
const DETAILS_KEPT: usize = 200;
const LINE_CHARS: usize = 2_000;
/// How far back a tool's result looks for its call.
const RESULT_REACH: usize = 500;
/// The width of a line's time and icon, as in "12:00:00 $ ".
const MARGIN: usize = 11;
const NARROWEST_WITH_MARGIN: usize = 30;

/// The latest lines and the place that the user has scrolled to. Lines are kept unwrapped, so that a resize
/// loses nothing.
#[derive(Default)]
pub struct Log {
    lines: VecDeque<LogLine>,
    /// The top row while the user has scrolled away from the end.
    top: Option<RowPosition>,
}

struct LogLine {
    /// The time and the icon, on an entry's first line.
    margin: Option<[Span<'static>; 2]>,
    body: Line<'static>,
    /// The id of a tool call that has no result yet.
    open_call: Option<String>,
}

/// A row on the screen, as a line of the log and a row within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct RowPosition {
    line: usize,
    row: usize,
}

impl Log {
    pub fn add(&mut self, entry: &Entry, clock: Clock, call: Option<&str>) {
        let weight = |style: Style| if entry.bold { style.bold() } else { style };
        let piece = |words: &str, style| Span::styled(text::head(words, LINE_CHARS), style);
        let head = weight(style(entry.tone));
        let gap = if entry.title.is_empty() || entry.text.is_empty() { "" } else { " " };
        self.push(LogLine {
            margin: Some([
                Span::styled(clock.show(entry.time), style(Tone::Quiet)),
                Span::styled(format!(" {} ", entry.icon), head),
            ]),
            body: vec![piece(&entry.title, head), gap.into(), piece(&entry.text, weight(Style::new()))]
                .into(),
            open_call: call.map(str::to_owned),
        });
        // The end of a long message is where the agent says how things stand.
        let left_out = entry.details.len().saturating_sub(DETAILS_KEPT);
        if left_out > 0 {
            let notice = piece(&format!("… {} left out", text::count(left_out, "line")), style(Tone::Quiet));
            self.push(LogLine { margin: None, body: notice.into(), open_call: None });
        }
        for (tone, detail) in entry.details.iter().skip(left_out) {
            self.push(LogLine { margin: None, body: piece(detail, style(*tone)).into(), open_call: None });
        }
    }

    /// Writes a result behind its call.
    pub fn close_call(&mut self, id: &str, exit_code: Option<i32>, failed: bool) {
        let mut recent = self.lines.iter_mut().rev().take(RESULT_REACH);
        let Some(line) = recent.find(|line| line.open_call.as_deref() == Some(id)) else { return };
        let (mark, tone) = if failed { ('✗', Tone::Error) } else { ('✓', Tone::Quiet) };
        let result = format!("  {mark} {}", messages::events::result(exit_code, failed));
        line.body.push_span(Span::styled(result.trim_end().to_owned(), style(tone)));
        line.open_call = None;
    }

    fn push(&mut self, line: LogLine) {
        if self.lines.len() == LINES_KEPT {
            self.lines.pop_front();
            self.top = self.top.map(|top| {
                top.line.checked_sub(1).map_or(RowPosition::default(), |line| RowPosition { line, ..top })
            });
        }
        self.lines.push_back(line);
    }

    pub fn page(&self, size: Size) -> Vec<Line<'static>> {
        let top = self.top(size);
        let rows = self.lines.iter().skip(top.line).flat_map(|line| line.rows(size.width));
        rows.skip(top.row).take(size.height.into()).collect()
    }

    /// The lines above the page and in all, unless the page follows the end.
    pub fn scrolled(&self, size: Size) -> Option<(usize, usize)> {
        let top = self.top(size);
        if top < self.last_page(size) { Some((top.line, self.lines.len())) } else { None }
    }

    /// Scrolls down for a positive number of rows. Reaching the end follows it again.
    pub fn scroll(&mut self, rows: isize, size: Size) {
        let top = self.top(size);
        let distance = rows.unsigned_abs();
        let top = if rows < 0 {
            self.back(top, distance, size.width)
        } else {
            self.forward(top, distance, size.width)
        };
        self.top = if top < self.last_page(size) { Some(top) } else { None };
    }

    pub fn show_start(&mut self, size: Size) {
        self.top = Some(RowPosition::default());
        self.scroll(0, size);
    }

    pub fn follow(&mut self) {
        self.top = None;
    }

    fn top(&self, size: Size) -> RowPosition {
        let last = self.last_page(size);
        // After a resize, the row may lie beyond its line.
        self.top.map_or(last, |top| self.forward(top, 0, size.width).min(last))
    }

    fn last_page(&self, size: Size) -> RowPosition {
        self.back(RowPosition { line: self.lines.len(), row: 0 }, size.height.into(), size.width)
    }

    fn back(&self, mut place: RowPosition, rows: usize, width: u16) -> RowPosition {
        while place.row < rows && place.line > 0 {
            place.line -= 1;
            place.row += self.lines[place.line].rows(width).len();
        }
        RowPosition { row: place.row.saturating_sub(rows), ..place }
    }

    fn forward(&self, place: RowPosition, rows: usize, width: u16) -> RowPosition {
        let mut place = RowPosition { row: place.row + rows, ..place };
        for line in self.lines.iter().skip(place.line) {
            let Some(row) = place.row.checked_sub(line.rows(width).len()) else { break };
            place = RowPosition { line: place.line + 1, row };
        }
        place
    }
}

impl LogLine {
    fn rows(&self, width: u16) -> Vec<Line<'static>> {
        let width = usize::from(width);
        if width < NARROWEST_WITH_MARGIN {
            return wrap(&self.body, width);
        }
        let mut margin = self.margin.clone().map(Vec::from);
        let indented = |row: Line<'static>| {
            let margin = margin.take().unwrap_or_else(|| vec![" ".repeat(MARGIN).into()]);
            margin.into_iter().chain(row.spans).collect()
        };
        wrap(&self.body, width - MARGIN).into_iter().map(indented).collect()
    }
}
