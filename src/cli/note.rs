//! `ralph note`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::target::Target;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph note use the csv crate, not a hand-written parser")]
pub struct Args {
    /// What to tell the agent
    #[arg(required = true, allow_hyphen_values = true)]
    text: Vec<String>,
    #[command(flatten)]
    target: Target,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    // Once the text has begun, clap takes all the rest for text.
    if let [_, .., flag, name] = &args.text[..]
        && flag == "--worktree"
    {
        args.target.worktree = Some(name.clone());
        args.text.truncate(args.text.len() - 2);
    }
    let run = args.target.supervisor()?.note(&args.text.join(" "))?;
    let when =
        if run.ledger().is_running() { "its next turn" } else { "its first turn after the run is resumed" };
    writeln!(anstream::stdout(), "The agent will get the note with {when}.")?;
    Ok(ExitCode::SUCCESS)
}
