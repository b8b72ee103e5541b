//! How a hook entry names this program.

use std::env;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result};

use crate::agents::host::Host;
use crate::os::shell::sh_line;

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
            Some(found) if dunce::canonicalize(&found).ok() == dunce::canonicalize(&path).ok() => {
                Program::OnPath
            }
            shadowed_by => Program::Elsewhere { path, shadowed_by },
        })
    }

    pub fn hook_line(&self, host: Host, always: bool) -> Result<String> {
        let program = match self {
            Program::OnPath => "ralph".into(),
            Program::Elsewhere { path, .. } => {
                let path = dunce::simplified(path).to_str();
                let path = path.context("ralph's path is not UTF-8; install it in a folder on PATH")?;
                // On Windows too the client hands the line to bash, which takes a backslash for an escape.
                sh_line([path.replace(MAIN_SEPARATOR, "/").as_str()]).context("ralph's path holds a NUL")?
            }
        };
        let named =
            if host.row().entries.names_host { format!(" --host {}", host.program()) } else { String::new() };
        Ok(format!("{program} hook{named}{}", if always { "" } else { " --on-request" }))
    }
}
