//! `ralph cancel`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::target::Target;
use crate::{messages, text};

pub fn run(target: Target) -> Result<ExitCode> {
    let supervisor = target.supervisor()?;
    let was_active =
        supervisor.store.peek().is_ok_and(|run| run.is_some_and(|run| run.ledger().is_running()));
    let mut lines = supervisor.cancel()?;
    for (name, run) in supervisor.runs_in_worktrees().into_iter().filter(|_| target.worktree.is_none()) {
        // A job ends with its build.
        if run.ledger().is_running() && !(was_active && run.job.item.is_some()) {
            lines.push(messages::jobs::left_going(&name));
        }
    }
    lines.extend(supervisor.take_warnings().into_iter().map(|warning| format!("Warning: {warning}")));
    writeln!(anstream::stdout(), "{}", text::plain(&lines.join("\n")))?;
    Ok(ExitCode::SUCCESS)
}
