//! The process of one job, which only a build starts.

use std::env;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::printer::Printer;
use crate::drive::looping::jobs::{ARGUMENT, Worker};
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;

/// The job's name, if this process is one.
pub fn asked_for() -> Option<String> {
    let mut arguments = env::args_os().skip(1);
    if arguments.next()? == ARGUMENT { arguments.next()?.into_string().ok() } else { None }
}

pub fn run(name: &str) -> Result<ExitCode> {
    let interrupt = Interrupt::on_signals().context("cannot handle signals")?;
    let (worker, mut looping) = Worker::open(Project::current()?, name, &interrupt)?;
    // The job notices by itself that its build is gone, so a closed output must not count as a second signal.
    let printer = Rc::new(Printer::start(None, Interrupt::default()));
    let listening = Rc::clone(&printer);
    looping.supervisor.interrupt = interrupt;
    looping.supervisor.listener = Some(Box::new(move |record| listening.show(record)));
    let status = worker.work(&mut looping);
    printer.finish();
    Ok(ExitCode::from(status?.exit_code()))
}
