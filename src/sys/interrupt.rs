//! Requests to stop, from signals or from a key.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use signal_hook::consts::signal;

use super::process::Control;

#[cfg(unix)]
const SIGNALS: &[i32] = &[signal::SIGINT, signal::SIGTERM, signal::SIGHUP];
#[cfg(windows)]
const SIGNALS: &[i32] = &[signal::SIGINT, signal::SIGBREAK];

#[derive(Clone, Default)]
pub struct Interrupt {
    /// Set by the signal handler, which can do no more than that.
    pending: Arc<AtomicBool>,
    count: Arc<AtomicU32>,
}

impl Interrupt {
    /// From now on the signals no longer end the process, so that it can end its children first.
    pub fn on_signals() -> io::Result<Interrupt> {
        let interrupt = Interrupt::default();
        for signal in SIGNALS {
            signal_hook::flag::register(*signal, Arc::clone(&interrupt.pending))?;
        }
        Ok(interrupt)
    }

    pub fn raise(&self) {
        self.count.fetch_add(1, SeqCst);
    }

    /// Takes back one request, so that work can start again.
    pub fn withdraw(&self) {
        self.count.update(SeqCst, SeqCst, |count| count.saturating_sub(1));
    }

    /// A second request leaves no grace period.
    pub fn control(&self) -> Control {
        if self.pending.swap(false, SeqCst) {
            self.raise();
        }
        match self.count.load(SeqCst) {
            0 => Control::Continue,
            1 => Control::Stop,
            _ => Control::Kill,
        }
    }

    pub fn is_raised(&self) -> bool {
        self.control() != Control::Continue
    }
}
