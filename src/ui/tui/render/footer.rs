//! Source control and the keys, or the question that the view is asking.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{dotted, heading, toned};
use crate::engine::event::{Counters, SourceAction};
use crate::messages::events::Tone;
use crate::ui::tui::keys::InputMode;
use crate::ui::tui::model::{Model, RunView};
use crate::{messages, text};

pub fn draw(frame: &mut Frame, area: Rect, model: &Model, counters: &Counters) {
    let rows = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]);
    let [upper, lower] = rows.areas(area.inner(Margin::new(1, 0)));
    match &model.mode {
        InputMode::Log | InputMode::Help => {
            frame.render_widget(source_control(&model.run, counters), upper);
            frame.render_widget(keys(&model.offers()), lower);
        }
        InputMode::ConfirmCancel => {
            let question = "Cancel this run? It can be resumed only from where it was started.";
            frame.render_widget(toned(question, Tone::Warning), upper);
            frame.render_widget(keys(&[("y", "Cancel the run"), ("n", "Leave it running")]), lower);
        }
        InputMode::Note(note) => {
            frame.render_widget(keys(&[("Enter", "Add to the next prompt"), ("Esc", "Discard")]), upper);
            draw_note(frame, lower, note);
        }
    }
}

fn source_control(run: &RunView, counters: &Counters) -> Line<'static> {
    let commit = counters
        .short_commit()
        .map(|commit| toned(format!("last commit {}", text::plain(commit)), Tone::Quiet));
    let results =
        [action_result(SourceAction::Pull, run.pulled), action_result(SourceAction::Push, run.pushed)];
    dotted(commit.into_iter().chain(results.into_iter().flatten()))
}

fn action_result(action: SourceAction, ok: Option<bool>) -> Option<Span<'static>> {
    let (icon, name) = messages::events::source_action(action);
    let (word, tone) = if ok? { ("ok", Tone::Good) } else { ("failed", Tone::Error) };
    Some(toned(format!("{icon} {} {word}", name.to_lowercase()), tone))
}

fn keys(offers: &[(&str, &str)]) -> Line<'static> {
    offers
        .iter()
        .flat_map(|(key, label)| [heading(&format!("[{key}]")), format!(" {label}  ").into()])
        .collect()
}

/// Keeps the end of a long note, and the cursor, in sight.
fn draw_note(frame: &mut Frame, area: Rect, note: &str) {
    let line = Line::from(vec![heading("Note: "), text::tail(note, area.width.into()).into()]);
    let width = u16::try_from(line.width()).unwrap_or(u16::MAX);
    let hidden = width.saturating_sub(area.width.saturating_sub(1));
    frame.render_widget(Paragraph::new(line).scroll((0, hidden)), area);
    frame.set_cursor_position((area.x + (width - hidden), area.y));
}
