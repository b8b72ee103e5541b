//! How a hook entry names this program.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

pub enum Program {
    OnPath,
    Elsewhere {
        path: PathBuf,
        /// Another program that `ralph` would run.
        shadowed_by: Option<PathBuf>,
    },
}

impl Program {
    pub fn running() -> Result<Self> {
        let path = env::current_exe().context("cannot find out where ralph is installed")?;
        // A relative entry of PATH stops working when the agent changes folder.
        let search_path = env::var_os("PATH").unwrap_or_default();
        let folders = env::join_paths(env::split_paths(&search_path).filter(|folder| folder.is_absolute()))?;
        Ok(match which::which_in("ralph", Some(folders), Path::new("/")).ok() {
            Some(found) if fs::canonicalize(&found).ok() == fs::canonicalize(&path).ok() => Program::OnPath,
            shadowed_by => Program::Elsewhere { path, shadowed_by },
        })
    }

    pub fn hook_line(&self, always: bool) -> Result<String> {
        let program = match self {
            Program::OnPath => "ralph".into(),
            Program::Elsewhere { path, .. } => shlex::try_quote(
                path.to_str().context("ralph's path is not UTF-8; install it in a folder on PATH")?,
            )?,
        };
        Ok(format!("{program} hook{}", if always { "" } else { " --on-request" }))
    }
}
