//! `ralph completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::Shell;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph completions bash > ~/.local/share/bash-completion/completions/ralph
  ralph completions zsh > ~/.zfunc/_ralph
  ralph completions fish > ~/.config/fish/completions/ralph.fish")]
pub struct Args {
    /// The shell to write it for
    #[arg(ignore_case = true)]
    shell: Shell,
    /// The program to complete
    #[arg(default_value = "ralph", value_parser = ["ralph", "ralph-planner"])]
    program: String,
}

pub fn run(Args { shell, program }: Args) -> Result<ExitCode> {
    let found = super::programs().into_iter().find(|command| command.get_name() == program);
    let mut command = found.with_context(|| format!("there are no completions for {program}"))?;
    // clap_complete panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, program, &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
