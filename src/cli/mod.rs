//! Arguments and wiring, a file per command.

use std::process::ExitCode;

use clap::Parser;

/// Keeps a coding agent working until the job is verifiably done.
#[derive(Parser)]
#[command(name = "ralph", version)]
struct Cli {}

/// The `ralph` program.
pub fn ralph() -> ExitCode {
    Cli::parse();
    ExitCode::SUCCESS
}
