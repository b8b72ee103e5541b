//! Reads the settings files that Claude Code merges for a project.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use super::user_file;
use crate::format::claude_settings::{self, HookCommand, Mode};

pub const PROJECT_FILE: &str = ".claude/settings.json";
pub const LOCAL_FILE: &str = ".claude/settings.local.json";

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
    pub in_background: bool,
}

/// Where settings may be for a session started in `project_dir`. Later files win.
pub fn files(project_dir: &Path) -> Vec<PathBuf> {
    let configured = env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let user_folder = configured.or_else(|| Some(env::home_dir()?.join(".claude")));
    let mut files = Vec::from_iter(user_folder.map(|folder| folder.join("settings.json")));
    files.push(project_dir.join(PROJECT_FILE));
    // A session started in a subfolder still reads the local settings of the repository's root.
    let root = project_dir.ancestors().find(|folder| folder.join(".git").exists());
    files.extend(root.map(|root| root.join(LOCAL_FILE)));
    files.push(project_dir.join(LOCAL_FILE));
    files.extend(managed_files());
    files.dedup();
    files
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
    let Some(bytes) = user_file::read(file)? else { return Ok(None) };
    claude_settings::parse(&String::from_utf8_lossy(&bytes)).map(Some).context("not valid JSON")
}

/// A file that cannot be read or parsed holds none.
pub fn registrations(project_dir: &Path) -> Vec<Registration> {
    files(project_dir).iter().filter_map(|file| registrations_in(file)).flatten().collect()
}

/// The Stop entry that the client gives the least time.
pub fn stop_timeout(project_dir: &Path) -> Option<Registration> {
    let stops = registrations(project_dir).into_iter().filter(|found| found.event == "Stop");
    stops.min_by_key(|found| found.timeout)
}

fn registrations_in(file: &Path) -> Option<Vec<Registration>> {
    let settings = read(file).ok()??;
    let found = claude_settings::entries(&settings).into_iter().map(|entry| Registration {
        file: file.to_owned(),
        event: entry.event,
        timeout: entry.timeout,
        command: entry.command,
        mode: entry.mode,
        in_background: entry.in_background,
    });
    Some(found.collect())
}
