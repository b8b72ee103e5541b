//! The full-screen view. Records and keys change a `Model`, `render` draws it, and only `session` and
//! `terminal` touch the terminal.

mod keys;
mod log;
mod model;
mod render;
mod session;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod wrap;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::model::Model;
use self::session::{ScreenSession, SharedView};
pub use self::terminal::is_available;
use crate::engine::event::Record;
use crate::messages::events::{Clock, Wording};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub accent: (u8, u8, u8),
    /// The run belongs to another process, so the view cannot start it and may leave it running.
    pub attached: bool,
    pub show_agent_text: bool,
}

/// What the user asks for. The view only shows the events that come of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Stop,
    Start,
    Pause(bool),
    Note(String),
    /// This is sent for every `q` and Ctrl-C, and once when the terminal is lost.
    Quit,
}

/// The open view, which holds the terminal until it is dropped. It draws and reads keys on threads of its
/// own, so a slow terminal never holds up the run.
pub struct Tui {
    shared: Arc<SharedView>,
    session: Mutex<Option<ScreenSession>>,
}

impl Tui {
    /// `on_request` is called on the thread that reads the keys, so it should not take long.
    pub fn open(options: Options, on_request: impl Fn(Request) + Send + 'static) -> io::Result<Tui> {
        let wording =
            Wording { show_agent_text: options.show_agent_text, show_totals: false, clock: Clock::LOCAL };
        let model = Model::new(wording, options.attached);
        let shared = Arc::new(SharedView::new(model, terminal::theme(options.accent), Box::new(on_request)));
        let session = Mutex::new(Some(ScreenSession::open(&shared)?));
        Ok(Tui { shared, session })
    }

    /// A function that shows records. It never waits for the terminal, and may outlive the view.
    pub fn sender(&self) -> impl Fn(&Record) + Clone + Send + Sync + use<> {
        let shared = Arc::clone(&self.shared);
        move |record| shared.change(|model| model.apply(record))
    }

    /// Gives the terminal and stdin back while `work` runs.
    pub fn suspend<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(session) = lock(&self.session).take() else { return work() };
        drop(session);
        let result = work();
        match ScreenSession::open(&self.shared) {
            Ok(session) => *lock(&self.session) = Some(session),
            Err(_) => self.shared.lose_terminal(),
        }
        result
    }
}

/// A panic elsewhere must not keep the terminal from being restored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
