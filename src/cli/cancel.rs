//! `ralph cancel`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::judge::Judge;
use crate::policy::text;
use crate::sys::project::Project;

pub fn run() -> Result<ExitCode> {
    let lines = Judge::new(Project::current()?).cancel()?;
    writeln!(anstream::stdout(), "{}", text::plain(&lines.join("\n")))?;
    Ok(ExitCode::SUCCESS)
}
