//! Opens a file in the user's editor.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{foreground, shell};

/// Waits for `$VISUAL`, else `$EDITOR`. Does nothing if neither is set or there is no terminal.
pub fn edit(path: &Path) -> Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Ok(());
    }
    let Some((variable, line)) = chosen() else { return Ok(()) };
    let failure = || format!("cannot run the editor `{line}`; check ${variable}");
    let words = if Path::new(&line).is_file() { Some(vec![line.clone()]) } else { shell::words(&line) };
    let (program, args) = words.as_deref().and_then(<[_]>::split_first).with_context(failure)?;
    let args: Vec<_> = args.iter().map(Path::new).chain([path]).collect();
    let status = foreground::run(&which::which(program).with_context(failure)?, &args, Path::new("."))
        .with_context(failure)?;
    ensure!(status.success(), "the editor `{line}` ended with {status}");
    Ok(())
}

pub fn is_set() -> bool {
    chosen().is_some()
}

/// The variable that names the editor, and its value.
fn chosen() -> Option<(&'static str, String)> {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(line) = env::var(variable)
            && !line.trim().is_empty()
        {
            return Some((variable, line));
        }
    }
    None
}
