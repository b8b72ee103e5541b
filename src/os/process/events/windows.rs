//! Waits for a child's output and its exit with a thread for each, since Windows cannot poll these pipes.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use super::{ChildEvent, OutputPipe, PIPE_BYTES, ProcessTree};

pub struct ChildEvents(Receiver<ChildEvent>);

impl ChildEvents {
    pub fn of(tree: &ProcessTree, outputs: Vec<OutputPipe>) -> io::Result<ChildEvents> {
        // The bound makes a child that floods its pipe wait for the watcher.
        let (sender, events) = sync_channel(16);
        for output in outputs {
            let sender = sender.clone();
            thread::Builder::new().spawn(move || forward(output, &sender))?;
        }
        tree.on_exit(move || drop(sender.send(ChildEvent::Exited)));
        Ok(ChildEvents(events))
    }

    pub fn next(&mut self, timeout: Duration) -> Result<ChildEvent, RecvTimeoutError> {
        self.0.recv_timeout(timeout)
    }
}

fn forward((mut pipe, wrap): OutputPipe, to: &SyncSender<ChildEvent>) {
    let mut buffer = vec![0; PIPE_BYTES];
    loop {
        match pipe.read(&mut buffer) {
            Ok(length) if length > 0 && to.send(wrap(buffer[..length].to_vec())).is_ok() => {}
            _ => break,
        }
    }
}
