//! The plan that the user names with `--plan`, or picks from several.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result, ensure};

use crate::git::own_files;
use crate::git::project::Project;
use crate::text;

/// A path as it was typed, as one from the project's root. One outside the project becomes absolute.
pub fn from_root(typed: &str) -> Result<String> {
    ensure!(!typed.trim().is_empty(), "name a file");
    let path = dunce::canonicalize(".").context("the working directory is gone")?.join(typed);
    let inside = own_files::within(&Project::current()?.root, &path);
    Ok(inside.unwrap_or_else(|| path.to_string_lossy().into_owned()))
}

/// Asks which of `files` to build. `None` if nobody is there to answer.
pub fn ask(files: &[String]) -> Result<Option<&String>> {
    if files.is_empty() || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Ok(None);
    }
    let mut out = anstream::stdout();
    writeln!(out, "Several plans have open work:")?;
    for (number, file) in (1..).zip(files) {
        writeln!(out, "  {number}. {}", text::one_line(file, 200))?;
    }
    loop {
        write!(out, "Which one is to be built? Type its number: ")?;
        out.flush()?;
        let Some(answer) = io::stdin().lines().next().transpose()? else { return Ok(None) };
        if let Some(file) = answer.trim().parse().ok().and_then(|n: usize| files.get(n.checked_sub(1)?)) {
            return Ok(Some(file));
        }
    }
}
