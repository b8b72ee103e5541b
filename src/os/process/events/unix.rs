//! Waits for a child's output and its exit in one `poll`. A claim starts dozens of gits, and threads for each
//! would take a good part of their time.

use std::io::{self, BufRead, BufReader, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{ChildEvent, OutputPipe, PIPE_BYTES, ProcessTree};

pub struct ChildEvents {
    /// The pipes that are still open.
    outputs: Vec<OutputPipe<BufReader<PipeReader>>>,
    /// This becomes readable when the child exits. `None` once that has been told.
    exit: Option<OwnedFd>,
}

impl ChildEvents {
    pub fn of(tree: &ProcessTree, outputs: Vec<OutputPipe>) -> io::Result<ChildEvents> {
        let outputs =
            outputs.into_iter().map(|(pipe, wrap)| (BufReader::with_capacity(PIPE_BYTES, pipe), wrap));
        Ok(ChildEvents { outputs: outputs.collect(), exit: Some(tree.exit_notice()?) })
    }

    /// The timeout comes early after a signal, or when a pipe closes.
    pub fn next(&mut self, timeout: Duration) -> Result<ChildEvent, RecvTimeoutError> {
        let pipes = self.outputs.iter().map(|(pipe, _)| pipe.get_ref().as_fd());
        let sources = pipes.chain(self.exit.as_ref().map(AsFd::as_fd));
        let mut sources =
            Vec::from_iter(sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)));
        if sources.is_empty() {
            return Err(RecvTimeoutError::Disconnected);
        }
        let timeout = Timespec::try_from(timeout).unwrap_or_default();
        poll(&mut sources, Some(&timeout)).map_err(|_| RecvTimeoutError::Timeout)?;
        // The last goes first, so that a flood of output does not hide the exit.
        let ready = sources.iter().rposition(|source| !source.revents().is_empty());
        let ready = ready.ok_or(RecvTimeoutError::Timeout)?;
        let Some((pipe, wrap)) = self.outputs.get_mut(ready) else {
            self.exit = None;
            return Ok(ChildEvent::Exited);
        };
        let bytes = pipe.fill_buf().unwrap_or_default().to_vec();
        if bytes.is_empty() {
            self.outputs.remove(ready);
            return Err(RecvTimeoutError::Timeout);
        }
        pipe.consume(bytes.len());
        let event = wrap(bytes);
        // The pipes take turns.
        self.outputs[..=ready].rotate_right(1);
        Ok(event)
    }
}
