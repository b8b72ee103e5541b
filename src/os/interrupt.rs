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

/// Counts the requests to stop. Its clones share the count, and long work polls `control`.
#[derive(Clone, Default)]
pub struct Interrupt {
    /// Set by the signal handler, which can do no more than that.
    pending: Arc<AtomicBool>,
    count: Arc<AtomicU32>,
    /// The stop key's request, which alone can be taken back.
    held: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn on_signals() -> io::Result<Interrupt> {
        let interrupt = Interrupt::default();
        interrupt.catch_signals()?;
        Ok(interrupt)
    }

    /// From now on the signals no longer end the process, so that it can end its children first.
    pub fn catch_signals(&self) -> io::Result<()> {
        for signal in SIGNALS.iter().filter(|signal| !is_shielded_from(**signal)) {
            signal_hook::flag::register(*signal, Arc::clone(&self.pending))?;
        }
        Ok(())
    }

    pub fn raise(&self) {
        self.count.fetch_add(1, SeqCst);
    }

    /// Stops the work until `release`.
    pub fn hold(&self) {
        self.held.store(true, SeqCst);
    }

    /// Lets work start again, unless there has been another request.
    pub fn release(&self) {
        self.held.store(false, SeqCst);
    }

    pub fn is_held(&self) -> bool {
        self.held.load(SeqCst)
    }

    /// A second request leaves no grace period.
    pub fn control(&self) -> Control {
        if self.pending.swap(false, SeqCst) {
            self.raise();
        }
        match self.count.load(SeqCst) + u32::from(self.is_held()) {
            0 => Control::Continue,
            1 => Control::Stop,
            _ => Control::Kill,
        }
    }

    pub fn is_raised(&self) -> bool {
        self.control() != Control::Continue
    }
}

/// `nohup` asks for a process that outlives its terminal. With no terminal, a hang-up is sent on purpose.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_shielded_from(signal: i32) -> bool {
    if signal != signal::SIGHUP {
        return false;
    }
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    let is_ignored = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    is_ignored && std::fs::File::open("/dev/tty").is_ok()
}

#[cfg(windows)]
fn is_shielded_from(_: i32) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_takes_back_the_hold_and_nothing_else() {
        let interrupt = Interrupt::default();
        interrupt.hold();
        interrupt.hold();
        assert!(interrupt.control() == Control::Stop);
        interrupt.release();
        assert!(!interrupt.is_raised());

        interrupt.hold();
        interrupt.raise();
        assert!(interrupt.control() == Control::Kill);
        interrupt.release();
        interrupt.release();
        assert!(interrupt.is_raised());
    }
}
