//! `ralph note`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::engine::supervisor::Supervisor;
use crate::store::place;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph note use the csv crate, not a hand-written parser")]
pub struct Args {
    /// What to tell the agent
    #[arg(required = true, allow_hyphen_values = true)]
    text: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let run = Supervisor::new(place::current_project()?).note(&args.text.join(" "))?;
    let when =
        if run.ledger().is_running() { "its next turn" } else { "its first turn after the run is resumed" };
    writeln!(anstream::stdout(), "The agent will get the note with {when}.")?;
    Ok(ExitCode::SUCCESS)
}
