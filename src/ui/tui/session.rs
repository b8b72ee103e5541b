//! One stretch on the screen: a thread that draws and a thread that reads keys.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Condvar, Mutex, Once, PoisonError};
use std::thread;
use std::time::Duration;

use chrono::Utc;
use crossterm::event::{self, Event, KeyCode, KeyModifiers, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;

use super::model::Model;
use super::terminal::{self, Frames};
use super::theme::Theme;
use super::{Request, lock, render};

/// However many records arrive, frames are this far apart.
const FRAME_GAP: Duration = Duration::from_millis(30);
/// The wait for a key is just over a whole number of milliseconds: crossterm rounds the time that is left
/// down, and spins through the rest.
const KEY_WAIT: Duration = Duration::from_micros(200_150);
/// Half an escape sequence holds the key reader until the next key, which closing does not wait for.
const CLOSING_PATIENCE: Duration = Duration::from_secs(1);

/// What the view's threads share, and what outlives a session when the view is suspended.
pub struct SharedView {
    model: Mutex<Model>,
    theme: Theme,
    on_request: Mutex<Box<dyn Fn(Request) + Send>>,
    redraw: Mutex<Redraw>,
    redraw_asked: Condvar,
    lost: Once,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Redraw {
    #[default]
    Nothing,
    Changes,
    /// Another program may have written on the screen.
    Everything,
}

/// The two threads, from taking the terminal to giving it back, which dropping this does.
pub struct ScreenSession {
    shared: Arc<SharedView>,
    closing: Arc<AtomicBool>,
    /// This channel disconnects when both threads have ended.
    ended: Receiver<()>,
}

impl SharedView {
    pub fn new(model: Model, theme: Theme, on_request: Box<dyn Fn(Request) + Send>) -> SharedView {
        SharedView {
            model: Mutex::new(model),
            theme,
            on_request: Mutex::new(on_request),
            redraw: Mutex::default(),
            redraw_asked: Condvar::new(),
            lost: Once::new(),
        }
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Model) -> T) -> T {
        let result = change(&mut lock(&self.model));
        self.ask_for(Redraw::Changes);
        result
    }

    pub fn lose_terminal(&self) {
        self.lost.call_once_force(|_| lock(&self.on_request)(Request::Quit));
    }

    fn ask_for(&self, wanted: Redraw) {
        let mut redraw = lock(&self.redraw);
        if *redraw < wanted {
            *redraw = wanted;
            self.redraw_asked.notify_all();
        }
    }

    fn draw(&self, closing: &AtomicBool) -> io::Result<()> {
        let mut screen = Terminal::new(CrosstermBackend::new(Frames::default()))?;
        let mut redraw = Redraw::Everything;
        while !closing.load(SeqCst) && terminal::is_ours() {
            if redraw == Redraw::Everything {
                screen.resize(screen.size()?.into())?;
            }
            if redraw > Redraw::Nothing || lock(&self.model).is_live() {
                screen.draw(|frame| render::draw(frame, &lock(&self.model), self.theme, Utc::now()))?;
                thread::sleep(FRAME_GAP);
            }
            let next_second =
                Duration::from_millis(1_000 - u64::from(Utc::now().timestamp_subsec_millis() % 1_000));
            let (mut asked, _) = self
                .redraw_asked
                .wait_timeout_while(lock(&self.redraw), next_second, |asked| *asked == Redraw::Nothing)
                .unwrap_or_else(PoisonError::into_inner);
            redraw = std::mem::take(&mut asked);
        }
        Ok(())
    }

    fn read_keys(&self, closing: &AtomicBool) -> io::Result<()> {
        while !closing.load(SeqCst) && terminal::is_ours() {
            if !event::poll(KEY_WAIT)? {
                continue;
            }
            match event::read()? {
                Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
                Event::Key(key)
                    if (key.code, key.modifiers) == (KeyCode::Char('l'), KeyModifiers::CONTROL) =>
                {
                    self.ask_for(Redraw::Everything);
                }
                Event::Resize(..) => self.ask_for(Redraw::Everything),
                input => {
                    let (width, height) = crossterm::terminal::size()?;
                    let screen = Rect::new(0, 0, width, height);
                    let handle =
                        |model: &mut Model| model.handle_input(input, render::log_size(screen, model));
                    if let Some(request) = self.change(handle) {
                        lock(&self.on_request)(request);
                    }
                }
            }
        }
        Ok(())
    }
}

impl ScreenSession {
    pub fn open(shared: &Arc<SharedView>) -> io::Result<ScreenSession> {
        terminal::take()?;
        let (running, ended) = mpsc::channel();
        let session = ScreenSession { shared: Arc::clone(shared), closing: Arc::default(), ended };
        for work in [SharedView::draw, SharedView::read_keys] {
            let shared = Arc::clone(shared);
            let closing = Arc::clone(&session.closing);
            let running = running.clone();
            thread::Builder::new().spawn(move || {
                let _running = running;
                // Whatever ends a thread before its time, the user can no longer steer the run.
                let _ = work(&shared, &closing);
                if !closing.load(SeqCst) {
                    shared.lose_terminal();
                }
            })?;
        }
        Ok(session)
    }
}

impl Drop for ScreenSession {
    fn drop(&mut self) {
        self.closing.store(true, SeqCst);
        self.shared.ask_for(Redraw::Changes);
        let _ = self.ended.recv_timeout(CLOSING_PATIENCE);
        terminal::give_back();
    }
}
