//! `ralph cancel`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::engine::supervisor::Supervisor;
use crate::store::place;
use crate::text;

pub fn run() -> Result<ExitCode> {
    let supervisor = Supervisor::new(place::current_project()?);
    let mut lines = supervisor.cancel()?;
    lines.extend(supervisor.take_warnings().into_iter().map(|warning| format!("Warning: {warning}")));
    writeln!(anstream::stdout(), "{}", text::plain(&lines.join("\n")))?;
    Ok(ExitCode::SUCCESS)
}
