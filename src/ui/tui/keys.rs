//! What each key does, and which are on offer.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use ratatui::layout::Size;

use super::Request;
use super::model::{Model, State};
use crate::engine::status::Status;
use crate::text;

const WHEEL_ROWS: isize = 3;

/// What the keys go to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Log,
    Help,
    Note(String),
    /// A watcher cannot start the run again, so one stray key must not end it.
    ConfirmCancel,
}

impl Model {
    /// `page` is the size of the log on the screen.
    pub fn take(&mut self, input: Event, page: Size) -> Option<Request> {
        match (input, &mut self.mode) {
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => return self.press(key, page),
            (Event::Paste(pasted), Mode::Note(note)) => {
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
        let offers = [
            ("s", if self.is_live() { "Stop" } else { "Start" }, self.can_stop() || self.can_start()),
            ("p", if self.pausing { "Keep going" } else { "Pause" }, self.can_stop()),
            ("n", "Note", self.can_go_on()),
            ("?", "Help", true),
            ("q", if self.attached { "Detach" } else { "Quit" }, true),
        ];
        offers.into_iter().filter_map(|(key, label, offered)| offered.then_some((key, label))).collect()
    }

    fn can_stop(&self) -> bool {
        self.is_live() && !self.stopping
    }

    fn can_start(&self) -> bool {
        !self.attached && !self.is_live() && !self.starting && self.can_go_on()
    }

    fn can_go_on(&self) -> bool {
        !matches!(self.run.state, State::Starting | State::Ended(Status::Complete))
    }

    fn press(&mut self, key: KeyEvent, page: Size) -> Option<Request> {
        // Windows reports AltGr, which types characters, as Ctrl with Alt.
        let control = key.modifiers == KeyModifiers::CONTROL;
        match (std::mem::take(&mut self.mode), key.code) {
            (_, KeyCode::Char('c')) if control => Some(self.quit()),
            (Mode::Note(note), code) => self.edit(note, code, control),
            (Mode::ConfirmCancel, code) => matches!(code, KeyCode::Char('y' | 'Y')).then_some(Request::Stop),
            (Mode::Help, _) => None,
            (Mode::Log, _) if control => None,
            (Mode::Log, code) => self.command(code, page),
        }
    }

    fn command(&mut self, code: KeyCode, page: Size) -> Option<Request> {
        let screenful = isize::try_from(page.height.saturating_sub(1).max(1)).unwrap_or(1);
        match code {
            KeyCode::Char('q') => return Some(self.quit()),
            KeyCode::Char('s') if self.can_stop() && self.attached => self.mode = Mode::ConfirmCancel,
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
            KeyCode::Char('n') if self.can_go_on() => self.mode = Mode::Note(String::new()),
            KeyCode::Char('?') => self.mode = Mode::Help,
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
                return (!note.trim().is_empty()).then_some(Request::Note(note));
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(note.pop()),
            (KeyCode::Char('u'), true) => note.clear(),
            (KeyCode::Char('w'), true) => {
                note.truncate(note.trim_end().rfind(' ').map_or(0, |space| space + 1))
            }
            (KeyCode::Char(typed), false) => note.push_str(&text::plain(&typed.to_string())),
            _ => {}
        }
        self.mode = Mode::Note(note);
        None
    }

    fn quit(&mut self) -> Request {
        self.stopping = self.is_live() && !self.attached;
        Request::Quit
    }
}
