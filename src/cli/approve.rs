//! `ralph approve`.

use std::env;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::target::Target;
use crate::agents::UNDER_LOOP;
use crate::text;

/// The loop and the clients set these for the commands that an agent runs.
const IN_AN_AGENTS_SHELL: [&str; 5] =
    [UNDER_LOOP, "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID", "CODEX_THREAD_ID"];

pub fn run(target: Target) -> Result<ExitCode> {
    if let Some(variable) =
        IN_AN_AGENTS_SHELL.iter().find(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
    {
        bail!(
            "only the user may approve, and this is an agent's shell ({variable} is set). \
             The user can type `/ralph approve` in the chat, or run `ralph approve` in a terminal of their own"
        );
    }
    let lines = target.supervisor()?.approve()?;
    writeln!(anstream::stdout(), "{}", text::plain(&lines.join("\n")))?;
    Ok(ExitCode::SUCCESS)
}
