//! Opens a file in the user's editor.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Waits for `$VISUAL`, else `$EDITOR`. Does nothing if neither is set or there is no terminal.
pub fn edit(path: &Path) -> Result<()> {
    let set = |name| env::var(name).ok().filter(|line| !line.trim().is_empty()).map(|line| (name, line));
    let on_a_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let Some((variable, line)) = set("VISUAL").or_else(|| set("EDITOR")).filter(|_| on_a_terminal) else {
        return Ok(());
    };
    let failure = || format!("cannot run the editor `{line}`; check ${variable}");
    let words = if Path::new(&line).is_file() { Some(vec![line.clone()]) } else { shlex::split(&line) };
    let (program, args) = words.as_deref().and_then(<[_]>::split_first).with_context(failure)?;
    // Not a `Job`: an editor needs the terminal, has no deadline, and may leave its window open.
    let mut editor = Command::new(which::which(program).with_context(failure)?);
    let status = editor.args(args).arg(path).status().with_context(failure)?;
    ensure!(status.success(), "the editor `{line}` ended with {status}");
    Ok(())
}
