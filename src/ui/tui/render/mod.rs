//! Draws a model. Nothing here reads a clock or the terminal.

mod footer;
mod header;
mod help;
mod jobs;
mod panel;

use chrono::{DateTime, Utc};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect, Size};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, BorderType, Padding, Scrollbar, ScrollbarOrientation, ScrollbarState};

use super::keys::InputMode;
use super::model::Model;
use super::theme::{Theme, style};
use super::wrap::cut;
use crate::messages::events::Tone;

/// The least screen that has room for the side panel.
const WITH_PANEL: Size = Size::new(100, 16);
/// Below this, borders would crowd the log out.
const WITH_BORDERS: Size = Size::new(40, 10);

struct Areas {
    header: Rect,
    jobs: Rect,
    log: Rect,
    log_block: Block<'static>,
    panel: Rect,
    footer: Rect,
}

impl Areas {
    fn of(screen: Rect, model: &Model) -> Areas {
        let has_room = |least: Size| screen.width >= least.width && screen.height >= least.height;
        let (rows, log_block) = if has_room(WITH_BORDERS) { (2, boxed()) } else { (1, Block::new()) };
        let job_rows = u16::try_from(model.run.jobs.len()).unwrap_or(u16::MAX).min(screen.height / 3);
        let [header, jobs, middle, footer] =
            Layout::vertical([Length(rows), Length(job_rows), Fill(1), Length(rows)]).areas(screen);
        let panel_width = if has_room(WITH_PANEL) { (screen.width / 4 + 5).min(48) } else { 0 };
        let [log, panel] = Layout::horizontal([Fill(1), Length(panel_width)]).areas(middle);
        Areas { header, jobs, log, log_block, panel, footer }
    }
}

pub fn log_size(screen: Rect, model: &Model) -> Size {
    let areas = Areas::of(screen, model);
    areas.log_block.inner(areas.log).as_size()
}

pub fn draw(frame: &mut Frame, model: &Model, theme: Theme, now: DateTime<Utc>) {
    let areas = Areas::of(frame.area(), model);
    let counters = model.run.counters(now);
    header::draw(frame, areas.header, model, &counters, now);
    jobs::draw(frame, areas.jobs, &model.run.jobs, now);
    draw_log(frame, areas.log, areas.log_block, model);
    if !areas.panel.is_empty() {
        panel::draw(frame, areas.panel, &model.run, &counters);
    }
    footer::draw(frame, areas.footer, model, &counters);
    if model.mode == InputMode::Help {
        help::draw(frame, model.attached);
    }
    theme.apply(frame.buffer_mut());
}

fn draw_log(frame: &mut Frame, area: Rect, mut block: Block, model: &Model) {
    let inner = block.inner(area);
    // The scrollbar and its hint are drawn on the border, which a small screen lacks.
    let scrolled = if inner == area { None } else { model.log.scrolled(inner.as_size()) };
    if scrolled.is_some() {
        block = block.title_bottom(Line::from(heading(" ↓ End follows the log ")).right_aligned());
    }
    frame.render_widget(block, area);
    frame.render_widget(Text::from(model.log.page(inner.as_size())), inner);
    if let Some((above, lines)) = scrolled {
        let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight)
            .begin_symbol(None)
            .end_symbol(None)
            .track_symbol(None)
            .thumb_symbol("┃")
            .thumb_style(style(Tone::Accent).not_dim());
        let mut state = ScrollbarState::new(lines).position(above);
        frame.render_stateful_widget(bar, area.inner(Margin::new(0, 1)), &mut state);
    }
}

fn boxed() -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(style(Tone::Quiet))
        .padding(Padding::horizontal(1))
}

fn toned(words: impl Into<String>, tone: Tone) -> Span<'static> {
    Span::styled(words.into(), style(tone))
}

fn heading(words: &str) -> Span<'static> {
    Span::styled(words.to_owned(), style(Tone::Accent).bold().not_dim())
}

/// The parts with a quiet dot between them.
fn dotted(parts: impl IntoIterator<Item = Span<'static>>) -> Line<'static> {
    parts.into_iter().flat_map(|part| [toned(" · ", Tone::Quiet), part]).skip(1).collect()
}

/// A row with `right` at its end. `left` is cut to make room.
fn spread(left: Line<'static>, right: Line<'static>, width: u16) -> Line<'static> {
    let room = usize::from(width).saturating_sub(right.width());
    let left = match room {
        ..2 => Line::default(),
        _ => cut(left, room - usize::from(right.width() > 0)),
    };
    let gap = Span::raw(" ".repeat(room.saturating_sub(left.width())));
    left.into_iter().chain([gap]).chain(right).collect()
}

/// How near a counter is to the limit that ends the run.
fn nearness(used: u64, limit: Option<u64>) -> Tone {
    match limit.map(|limit| used as f64 / limit as f64) {
        Some(1.0..) => Tone::Error,
        Some(0.8..) => Tone::Warning,
        _ => Tone::Normal,
    }
}
