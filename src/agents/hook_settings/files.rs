//! Reads the settings files that a client merges for a project.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Flaw, HookCommand, Mode, PLUGIN};
use crate::agents::hook_settings;
use crate::agents::host::Client;
use crate::os;

pub const PROJECT_FILE: &str = ".claude/settings.json";
pub const LOCAL_FILE: &str = ".claude/settings.local.json";
pub const CODEX_FILE: &str = ".codex/hooks.json";

const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// One of ralph's hook entries, and the file that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Registration {
    pub file: PathBuf,
    pub event: String,
    pub timeout: Duration,
    pub command: HookCommand,
    pub mode: Mode,
    pub flaw: Option<Flaw>,
}

/// Where settings may be for a session started in `project_dir`. Later files win.
pub fn files(client: Client, project_dir: &Path) -> Vec<PathBuf> {
    let root = project_dir.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(project_dir);
    let (user_file, others) = match client {
        Client::Claude => {
            // A session started in a subfolder still reads the local settings of the repository's root.
            let own = [project_dir.join(PROJECT_FILE), root.join(LOCAL_FILE), project_dir.join(LOCAL_FILE)];
            ("settings.json", own.into_iter().chain(managed_files()).collect())
        }
        Client::Codex => ("hooks.json", vec![root.join(CODEX_FILE), project_dir.join(CODEX_FILE)]),
    };
    let mut files = Vec::from_iter(user_folder(client).map(|folder| folder.join(user_file)));
    files.extend(others);
    files.dedup();
    files
}

fn user_folder(client: Client) -> Option<PathBuf> {
    let (variable, name) = match client {
        Client::Claude => ("CLAUDE_CONFIG_DIR", ".claude"),
        Client::Codex => ("CODEX_HOME", ".codex"),
    };
    let configured = env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    configured.or_else(|| Some(env::home_dir()?.join(name)))
}

/// The settings that an administrator imposes.
pub fn managed_files() -> Vec<PathBuf> {
    let folder = Path::new(MANAGED_FOLDER);
    let mut files: Vec<_> = (fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten())
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|extension| extension == "json"))
        .collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

/// `None` if there is no such file.
pub fn read(file: &Path) -> Result<Option<Value>> {
    let Some(bytes) = os::files::read(file)? else { return Ok(None) };
    hook_settings::parse(&String::from_utf8_lossy(&bytes)).map(Some).context("not valid JSON")
}

/// A file that cannot be read or parsed holds none.
pub fn registrations(client: Client, project_dir: &Path) -> Vec<Registration> {
    files(client, project_dir).iter().filter_map(|file| registrations_in(file)).flatten().collect()
}

/// Whether Claude Code's settings run ralph for this event, and wait for its answer.
pub fn answers(project_dir: &Path, event: &str) -> bool {
    registrations(Client::Claude, project_dir)
        .iter()
        .any(|found| found.event == event && found.flaw.is_none())
}

/// The folder of ralph's plugin, if it is installed and switched on for a session started in `project_dir`.
pub fn plugin(project_dir: &Path) -> Option<PathBuf> {
    let says = |file: &PathBuf| hook_settings::enables_plugin(&read(file).ok()??);
    files(Client::Claude, project_dir).iter().rev().find_map(says).filter(|is_on| *is_on)?;
    let installed = read(&user_folder(Client::Claude)?.join("plugins/installed_plugins.json")).ok()??;
    let installs = installed["plugins"][PLUGIN].as_array()?;
    installs
        .iter()
        .filter_map(|install| install["installPath"].as_str())
        .map(PathBuf::from)
        .find(|dir| dir.is_dir())
}

pub fn plugin_registrations(plugin: &Path) -> Vec<Registration> {
    registrations_in(&plugin.join("hooks/hooks.json")).unwrap_or_default()
}

fn registrations_in(file: &Path) -> Option<Vec<Registration>> {
    let settings = read(file).ok()??;
    let found = hook_settings::entries(&settings).into_iter().map(|entry| Registration {
        file: file.to_owned(),
        event: entry.event,
        timeout: entry.timeout,
        command: entry.command,
        mode: entry.mode,
        flaw: entry.flaw,
    });
    Some(found.collect())
}
