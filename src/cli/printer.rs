//! Prints a loop's events from a thread of its own, so that a reader who stalls (a pager, Ctrl-S) holds
//! up neither the limits nor a signal.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::engine::event::{Event, Record};
use crate::os::interrupt::Interrupt;
use crate::ui::plain::Plain;

const PATIENCE: Duration = Duration::from_secs(1);

pub struct Printer {
    records: Sender<Record>,
    printed: Receiver<()>,
    waiting: Cell<usize>,
    is_stalled: Cell<bool>,
    interrupt: Interrupt,
}

impl Printer {
    /// With no `plain` view it prints JSON. An output that was closed interrupts the run.
    pub fn start(mut plain: Option<Plain>, interrupt: Interrupt) -> Printer {
        let ((records, queue), (done, printed)) = (mpsc::channel::<Record>(), mpsc::channel());
        let on_close = interrupt.clone();
        thread::spawn(move || {
            let mut print = |record: &Record| match &mut plain {
                Some(plain) => plain.write(&mut anstream::stdout().lock(), record),
                None => writeln!(io::stdout(), "{}", crate::store::wire::journal::encode(record)?),
            };
            if !queue.iter().all(|record| print(&record).is_ok() && done.send(()).is_ok()) {
                on_close.raise();
            }
        });
        Printer { records, printed, waiting: Cell::new(0), is_stalled: Cell::new(false), interrupt }
    }

    /// ralph's own events are waited for, since a question or a live session may print next.
    pub fn show(&self, record: &Record) {
        let sent = usize::from(self.records.send(record.clone()).is_ok());
        self.waiting.set(self.waiting.get() + sent - self.printed.try_iter().count());
        if self.waiting.get() <= 1 {
            self.is_stalled.set(false);
        }
        if !self.is_stalled.get() && !matches!(record.event, Event::Agent { .. }) {
            self.is_stalled.set(!self.catch_up());
        }
    }

    /// Waits for the reader for as long as it takes, unless the user has asked to stop.
    pub fn finish(&self) {
        while !self.catch_up() && !self.interrupt.is_raised() {}
    }

    /// Returns false if patience ran out first.
    fn catch_up(&self) -> bool {
        let deadline = Instant::now() + PATIENCE;
        while self.waiting.get() > 0 {
            match self.printed.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(()) => self.waiting.set(self.waiting.get() - 1),
                Err(RecvTimeoutError::Timeout) => return false,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        true
    }
}
