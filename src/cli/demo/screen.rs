//! Shows the demo as a dialogue, at a reader's pace on a terminal.

use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};

use crate::cli::checklist::{BOLD, DIM};
use crate::os::interrupt::Interrupt;
use crate::text;

const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();

const BEAT: Duration = Duration::from_millis(600);
const LOOK_FOR_CTRL_C_EVERY: Duration = Duration::from_millis(20);

/// The first of these that a line of ralph's holds gives it its colour.
const COLOURS: [(&str, Style); 8] = [
    ("iteration ", DIM),
    ("FAIL", RED),
    ("rejected", RED.bold()),
    ("  - ", RED),
    ("Keep working", AnsiColor::Yellow.on_default().bold()),
    ("complete:", GREEN.bold()),
    ("[pass]", GREEN),
    ("✓", GREEN),
];

/// Lines that ralph repeats at every stop, or that say nothing of this project, start with these.
const ROUTINE: [&str; 9] =
    ["Task:", "1..", "ok - ", "not ok - ", "- ", "```", "Full log:", "[skipped]", "Project:"];

pub struct DemoScreen {
    interrupt: Interrupt,
}

impl DemoScreen {
    pub fn new(interrupt: Interrupt) -> DemoScreen {
        DemoScreen { interrupt }
    }

    pub fn narrate(&self, style: Style, words: &str) -> io::Result<()> {
        writeln!(anstream::stdout(), "{style}{words}{style:#}")
    }

    pub fn user(&self, prompt: &str) -> io::Result<()> {
        self.speak("you", AnsiColor::Cyan, [(BOLD, prompt)], 1)
    }

    pub fn agent(&self, does: &str, says: &str) -> io::Result<()> {
        let does = format!("({does}, and commits)");
        let says = format!("\"{}\"", text::one_line(says, 200));
        self.speak("agent", AnsiColor::Magenta, [(DIM, does.as_str()), (Style::new(), &says)], 2)
    }

    pub fn ralph(&self, said: &str) -> io::Result<()> {
        let said =
            text::plain(said.trim_start_matches("ralph: ")).replacen(" (iteration ", "\n(iteration ", 1);
        let lines = said.lines().filter(|line| is_news(line)).map(|line| (style_of(line), line));
        self.speak("ralph", AnsiColor::Blue, lines, 3)
    }

    fn speak<'a>(
        &self,
        speaker: &str,
        colour: AnsiColor,
        lines: impl IntoIterator<Item = (Style, &'a str)>,
        beats: u32,
    ) -> io::Result<()> {
        let mut name = speaker;
        let tint = colour.on_default().bold();
        for (style, line) in lines {
            for part in wrap(line) {
                writeln!(anstream::stdout(), "  {tint}{name:>5} │{tint:#} {style}{part}{style:#}")?;
                name = "";
            }
        }
        let until = Instant::now() + BEAT * beats;
        while io::stdout().is_terminal() && Instant::now() < until && !self.interrupt.is_raised() {
            thread::sleep(LOOK_FOR_CTRL_C_EVERY);
        }
        Ok(())
    }
}

fn is_news(line: &str) -> bool {
    !line.is_empty() && !ROUTINE.iter().any(|start| line.starts_with(start))
}

fn style_of(line: &str) -> Style {
    COLOURS.iter().find(|(mark, _)| line.contains(mark)).map(|(_, style)| *style).unwrap_or_default()
}

/// Breaks a line at spaces so that it fits beside the speaker's name in 80 columns.
fn wrap(line: &str) -> Vec<String> {
    const WIDTH: usize = 70;
    let mut parts = Vec::new();
    let mut part = String::new();
    for word in line.split_inclusive(' ') {
        if part.chars().count() + word.trim_end().chars().count() > WIDTH {
            parts.push(part.trim_end().to_owned());
            part = "  ".into();
        }
        part += word;
    }
    parts.push(part);
    parts
}
