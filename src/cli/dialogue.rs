//! The planner's questions and reviews, on the terminal.

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use super::checklist::{BOLD, DIM};
use super::display::{LOOK_FOR_SIGNALS_EVERY, Screen};
use crate::drive::planner::{AfterReview, Question, User};
use crate::engine::run::Phase;
use crate::os::editor;
use crate::os::files::read_text;
use crate::os::interrupt::Interrupt;
use crate::text;

pub struct Dialogue<'a> {
    pub screen: &'a Screen,
    pub interrupt: Interrupt,
}

impl User for Dialogue<'_> {
    fn answer(&self, questions: &[Question], is_over: &mut dyn FnMut() -> bool) -> Vec<String> {
        let ask = |(number, question): (usize, &Question)| {
            let default = question.default.as_deref().unwrap_or("Decide this yourself.");
            let asked = text::plain(&question.text);
            let offered = text::plain(default);
            let prompt = format!(
                "\n{DIM}Question {number} of {}{DIM:#}\n{BOLD}{asked}{BOLD:#}\n{DIM}Enter takes the default:{DIM:#} {offered}\n> ",
                questions.len()
            );
            self.read_line_unless(&prompt, is_over)
                .map(|answer| if answer.is_empty() { default.to_owned() } else { answer })
        };
        self.screen.borrow(|| (1..).zip(questions).map_while(ask).collect())
    }

    fn review(&self, file: &Path, next: Phase) -> AfterReview {
        self.screen.borrow(|| {
            let mut prompt = shown(file);
            loop {
                prompt += &format!(
                    "\n{BOLD}[c]{BOLD:#} continue with the {}  {BOLD}[e]{BOLD:#} edit  {BOLD}[r]{BOLD:#} revise with a comment  {BOLD}[q]{BOLD:#} quit\n> ",
                    next.name()
                );
                prompt = match self.read_line(&prompt).map(|choice| choice.to_lowercase()).as_deref() {
                    Some("" | "c" | "continue" | "y" | "yes") => return AfterReview::Continue,
                    None | Some("q" | "quit") => return AfterReview::Quit,
                    Some("e" | "edit") if !editor::is_set() => "No editor is set in $VISUAL or $EDITOR. Edit the file elsewhere, then continue.\n".into(),
                    Some("e" | "edit") => editor::edit(file).map_or_else(|error| format!("{error:#}\n"), |()| shown(file)),
                    Some("r" | "revise") => match self.read_line("What should change?\n> ") {
                        None => return AfterReview::Quit,
                        Some(comment) if comment.is_empty() => String::new(),
                        Some(comment) => return AfterReview::Revise(comment),
                    },
                    Some(_) => "Type c, e, r or q, then Enter.\n".into(),
                };
            }
        })
    }
}

impl Dialogue<'_> {
    fn read_line(&self, prompt: &str) -> Option<String> {
        self.read_line_unless(prompt, &mut || false)
    }

    /// `None` at the end of the input, or on a signal or a cancel, which a blocked read would not notice.
    fn read_line_unless(&self, prompt: &str, is_over: &mut dyn FnMut() -> bool) -> Option<String> {
        let mut out = anstream::stdout();
        write!(out, "{prompt}").and_then(|()| out.flush()).ok().filter(|()| !self.interrupt.is_raised())?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || sender.send(io::stdin().lines().next().and_then(Result::ok)));
        loop {
            match lines.recv_timeout(LOOK_FOR_SIGNALS_EVERY) {
                Ok(line) => return line.map(|line| line.trim().to_owned()),
                Err(RecvTimeoutError::Timeout) if !self.interrupt.is_raised() && !is_over() => {}
                Err(_) => {
                    // The read is still blocked and would take keys from the view, so the program ends.
                    self.interrupt.raise();
                    return None;
                }
            }
        }
    }
}

fn shown(file: &Path) -> String {
    let content = read_text(file).map_or_else(|error| format!("{error:#}"), Option::unwrap_or_default);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    format!("\n{BOLD}── {} ──{BOLD:#}\n\n{}\n", text::plain(&name), text::plain(content.trim_end()))
}
