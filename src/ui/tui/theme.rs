//! Colours. Everything is drawn in the terminal's own, and a theme has the last word.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

use crate::messages::events::Tone;

/// This colour stands for the accent until a theme replaces it.
const ACCENT: Color = Color::Magenta;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Accented(Color),
    Colourless,
}

pub fn style(tone: Tone) -> Style {
    let plain = Style::new();
    match tone {
        Tone::Normal => plain,
        Tone::Quiet => plain.dim(),
        Tone::Accent => plain.fg(ACCENT),
        Tone::Read => plain.blue(),
        Tone::Write | Tone::Good => plain.green(),
        Tone::Shell | Tone::Warning => plain.yellow(),
        Tone::Error => plain.red(),
    }
}

impl Theme {
    pub fn of_true_colour((red, green, blue): (u8, u8, u8)) -> Theme {
        Theme::Accented(Color::Rgb(red, green, blue))
    }

    /// The nearest colour in xterm's colour cube, whose steps are 0, 95, 135, 175, 215 and 255.
    pub fn of_256_colours((red, green, blue): (u8, u8, u8)) -> Theme {
        let step = |value: u8| if value < 48 { 0 } else { ((value - 35) / 40).max(1) };
        Theme::Accented(Color::Indexed(16 + 36 * step(red) + 6 * step(green) + step(blue)))
    }

    pub fn apply(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            match self {
                Theme::Accented(accent) if cell.fg == ACCENT => cell.fg = accent,
                Theme::Accented(_) => {}
                Theme::Colourless => cell.fg = Color::Reset,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_accent_falls_on_the_nearest_of_256_colours() {
        let nearest = [(0, 0, 0), (0x7c, 0x7c, 0xf4), (255, 255, 255)].map(Theme::of_256_colours);
        assert_eq!(nearest, [16, 105, 231].map(|index| Theme::Accented(Color::Indexed(index))));
    }
}
