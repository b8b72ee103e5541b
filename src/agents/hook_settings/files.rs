//! Reads the settings files that a client merges for a project.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Flaw, HookCommand, HookMode};
use crate::agents::hook_settings;
use crate::agents::host::Host;
use crate::os;

pub const PROJECT_FILE: &str = Host::Claude.row().settings.shared;
pub const LOCAL_FILE: &str = Host::Claude.row().settings.local.expect("Claude Code has a local file");
pub const CODEX_FILE: &str = Host::Codex.row().settings.shared;

/// One of ralph's hook entries, and the file that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Registration {
    pub file: PathBuf,
    pub event: String,
    pub timeout: Duration,
    pub command: HookCommand,
    pub mode: HookMode,
    pub flaw: Option<Flaw>,
}

/// Where settings may be for a session started in `project_dir`. Later files win.
pub fn files(client: Host, project_dir: &Path) -> Vec<PathBuf> {
    let root = project_dir.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(project_dir);
    let mut files = (client.row().settings.all)(project_dir, root);
    files.dedup();
    files
}

/// `None` if there is no such file.
pub fn read(file: &Path) -> Result<Option<Value>> {
    let Some(bytes) = os::files::read(file)? else { return Ok(None) };
    hook_settings::parse(&String::from_utf8_lossy(&bytes)).map(Some).context("not valid JSON")
}

/// ralph's entries in all the files. A file that cannot be read or parsed holds none.
pub fn registrations(client: Host, project_dir: &Path) -> Vec<Registration> {
    files(client, project_dir).iter().filter_map(|file| registrations_in(file)).flatten().collect()
}

/// Whether Claude Code's settings run ralph for this event, and wait for its answer.
pub fn answers(project_dir: &Path, event: &str) -> bool {
    registrations(Host::Claude, project_dir).iter().any(|found| found.event == event && found.flaw.is_none())
}

/// The folder of ralph's plugin, if it is installed and switched on for a session started in `project_dir`.
pub fn plugin(client: Host, project_dir: &Path) -> Option<PathBuf> {
    (client.row().settings.plugin)(&files(client, project_dir))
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
