//! The keys, explained over the log.

use ratatui::Frame;
use ratatui::layout::Constraint::Length;
use ratatui::text::{Line, Text};
use ratatui::widgets::{Clear, Padding, Paragraph};

use super::{boxed, heading, toned};
use crate::messages::events::Tone;

pub fn draw(frame: &mut Frame, attached: bool) {
    let (stop, quit) = if attached {
        ("cancel the run, after a question", "leave; the run goes on")
    } else {
        ("stop the agent now, or start it again", "quit; a running loop is interrupted")
    };
    let keys = [
        ("s", stop),
        ("p", "pause after this iteration, or take that back"),
        ("n", "add a note to the agent's next prompt"),
        ("q  Ctrl-C", quit),
        ("", ""),
        ("↑ ↓  k j", "scroll a row, as the wheel does"),
        ("PgUp PgDn", "scroll a page"),
        ("Home  g", "go to the start"),
        ("End  G", "follow the end"),
        ("Ctrl-L", "redraw the screen"),
        ("Shift-drag", "select text, in most terminals"),
    ];
    let rows = keys.map(|(key, effect)| Line::from(vec![heading(&format!("{key:<12}")), effect.into()]));
    let text = Text::from(Vec::from(rows));
    let area = frame.area().centered(Length(text.width() as u16 + 6), Length(text.height() as u16 + 4));
    let block = boxed()
        .padding(Padding::symmetric(2, 1))
        .title(heading(" Keys "))
        .title_bottom(Line::from(toned(" any key closes this ", Tone::Quiet)).right_aligned());
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(text).block(block), area);
}
