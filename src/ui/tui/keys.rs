//! What each key does, and which are on offer.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use ratatui::layout::Size;

use super::Request;
use super::model::{Model, ShownState};
use crate::engine::status::Status;
use crate::text;

const WHEEL_ROWS: isize = 3;

/// What the keys go to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum InputMode {
    #[default]
    Log,
    Help,
    Note(String),
    /// A watcher cannot start the run again, so one stray key must not end it.
    ConfirmCancel,
}

impl Model {
    /// `page` is the size of the log on the screen.
    pub fn handle_input(&mut self, input: Event, page: Size) -> Option<Request> {
        match (input, &mut self.mode) {
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => return self.press(key, page),
            (Event::Paste(pasted), InputMode::Note(note)) => {
                note.push_str(&text::plain(&pasted).replace(['\n', '\t'], " "))
            }
            (Event::Mouse(mouse), _) if mouse.kind == MouseEventKind::ScrollUp => {
                self.log.scroll(-WHEEL_ROWS, page)
            }
            (Event::Mouse(mouse), _) if mouse.kind == MouseEventKind::ScrollDown => {
                self.log.scroll(WHEEL_ROWS, page)
            }
            _ => {}
        }
        None
    }

    /// The keys that do something now, each with its label.
    pub fn offers(&self) -> Vec<(&'static str, &'static str)> {
        let mut offers = Vec::new();
        if self.can_stop() {
            offers.push(("s", "Stop"));
            offers.push(("p", if self.pausing { "Keep going" } else { "Pause" }));
        } else if self.can_start() {
            offers.push(("s", "Start"));
        }
        if self.can_go_on() {
            offers.push(("n", "Note"));
        }
        offers.push(("?", "Help"));
        offers.push(("q", if self.attached { "Detach" } else { "Quit" }));
        offers
    }

    fn can_stop(&self) -> bool {
        self.is_live() && !self.stopping
    }

    fn can_start(&self) -> bool {
        !self.attached && !self.is_live() && !self.starting && self.can_go_on()
    }

    fn can_go_on(&self) -> bool {
        !matches!(
            self.run.state,
            ShownState::Starting | ShownState::Ended(Status::Complete | Status::Approved)
        )
    }

    fn press(&mut self, key: KeyEvent, page: Size) -> Option<Request> {
        // Windows reports AltGr, which types characters, as Ctrl with Alt.
        let control = key.modifiers == KeyModifiers::CONTROL;
        match (std::mem::take(&mut self.mode), key.code) {
            (_, KeyCode::Char('c')) if control => Some(self.quit()),
            (InputMode::Note(note), code) => self.edit(note, code, control),
            (InputMode::ConfirmCancel, KeyCode::Char('y' | 'Y')) => Some(Request::Stop),
            (InputMode::ConfirmCancel | InputMode::Help, _) => None,
            (InputMode::Log, _) if control => None,
            (InputMode::Log, code) => self.command(code, page),
        }
    }

    fn command(&mut self, code: KeyCode, page: Size) -> Option<Request> {
        let screenful = isize::try_from(page.height.saturating_sub(1).max(1)).unwrap_or(1);
        match code {
            KeyCode::Char('q') => return Some(self.quit()),
            KeyCode::Char('s') if self.can_stop() && self.attached => self.mode = InputMode::ConfirmCancel,
            KeyCode::Char('s') if self.can_stop() => {
                self.stopping = true;
                self.log.follow();
                return Some(Request::Stop);
            }
            KeyCode::Char('s') if self.can_start() => {
                self.starting = true;
                self.log.follow();
                return Some(Request::Start);
            }
            KeyCode::Char('p') if self.can_stop() => {
                self.pausing = !self.pausing;
                return Some(Request::Pause(self.pausing));
            }
            KeyCode::Char('n') if self.can_go_on() => self.mode = InputMode::Note(String::new()),
            KeyCode::Char('?') => self.mode = InputMode::Help,
            KeyCode::Up | KeyCode::Char('k') => self.log.scroll(-1, page),
            KeyCode::Down | KeyCode::Char('j') => self.log.scroll(1, page),
            KeyCode::PageUp | KeyCode::Char('b') => self.log.scroll(-screenful, page),
            KeyCode::PageDown | KeyCode::Char(' ') => self.log.scroll(screenful, page),
            KeyCode::Home | KeyCode::Char('g') => self.log.show_start(page),
            KeyCode::End | KeyCode::Esc | KeyCode::Char('G') => self.log.follow(),
            _ => {}
        }
        None
    }

    fn edit(&mut self, mut note: String, code: KeyCode, control: bool) -> Option<Request> {
        match (code, control) {
            (KeyCode::Esc, _) => return None,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                return if note.trim().is_empty() { None } else { Some(Request::Note(note)) };
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(note.pop()),
            (KeyCode::Char('u'), true) => note.clear(),
            (KeyCode::Char('w'), true) => {
                note.truncate(note.trim_end().rfind(' ').map_or(0, |space| space + 1))
            }
            (KeyCode::Char(typed), false) => note.push_str(&text::plain(&typed.to_string())),
            _ => {}
        }
        self.mode = InputMode::Note(note);
        None
    }

    fn quit(&mut self) -> Request {
        self.stopping = self.is_live() && !self.attached;
        Request::Quit
    }
}
