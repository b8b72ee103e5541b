//! `ralph cancel`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::judge::Judge;
use crate::policy::text;
use crate::sys::store::place;

pub fn run() -> Result<ExitCode> {
    let judge = Judge::new(place::current_project()?);
    let mut lines = judge.cancel()?;
    lines.extend(judge.take_warnings().into_iter().map(|warning| format!("Warning: {warning}")));
    writeln!(anstream::stdout(), "{}", text::plain(&lines.join("\n")))?;
    Ok(ExitCode::SUCCESS)
}
