//! One job's process, whose events reach the build through a channel.

use std::env;
use std::path::Path;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::engine::event::Record;
use crate::os::interrupt::Interrupt;
use crate::os::process::{Job, JobEvent};
use crate::store::wire::journal;
use crate::text;

/// With this first argument and a job's name, either of ralph's programs is that job's process.
pub const ARGUMENT: &str = "--as-job";
const STDERR_CHARS: usize = 2_000;

pub enum ChildNews {
    Happened(Box<Record>),
    /// The job's process has ended, having printed this on its stderr.
    Exited {
        name: String,
        said: String,
    },
}

/// `stop` ends the process. So does the end of this one, which the job notices by itself.
pub fn start(root: &Path, name: &str, stop: Interrupt, news: Sender<ChildNews>) -> Result<()> {
    let program = env::current_exe().context("cannot find ralph's own program")?;
    let job = Job::new(program, root, Duration::MAX).args([ARGUMENT, name]).interrupt_first();
    let name = name.to_owned();
    thread::spawn(move || {
        let mut pending = Vec::new();
        let mut said = String::new();
        let exit = job.watch(|event| {
            match event {
                JobEvent::Stdout(bytes) => pending.extend_from_slice(bytes),
                JobEvent::Stderr(bytes) => {
                    said = text::tail(&format!("{said}{}", String::from_utf8_lossy(bytes)), STDERR_CHARS)
                }
                JobEvent::Tick => {}
            }
            let whole_lines = memchr::memrchr(b'\n', &pending).map_or(0, |end| end + 1);
            for record in pending[..whole_lines].split(|byte| *byte == b'\n').filter_map(journal::decode) {
                // If the build no longer listens, it is about to stop this job.
                let _ =
                    news.send(ChildNews::Happened(Box::new(Record { job: Some(name.clone()), ..record })));
            }
            pending.drain(..whole_lines);
            stop.control()
        });
        let said = exit.map_or_else(|error| format!("its process could not start: {error}"), |_| said);
        let _ = news.send(ChildNews::Exited { name, said });
    });
    Ok(())
}
