//! Reads the settings files that a client merges for a project.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::HookEntry;
use crate::agents::hook::HookEvent;
use crate::agents::hook_settings;
use crate::agents::host::{Host, SessionFolders};
use crate::git::project::Project;
use crate::os;

/// One of ralph's hook entries, and the file that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Registration {
    pub file: PathBuf,
    pub hook: HookEntry,
}

/// Where settings may be for a session started in `project_dir`. Later files win.
pub fn files(client: Host, project_dir: &Path) -> Vec<PathBuf> {
    let project = Project::around(project_dir);
    let folders =
        SessionFolders { start: project_dir, root: &project.root, main_checkout: &project.main_tree().root };
    let mut files = Vec::new();
    for file in (client.row().settings.all)(&folders) {
        files.retain(|earlier| *earlier != file);
        files.push(file);
    }
    files
}

/// `None` if there is no such file.
pub fn read(file: &Path) -> Result<Option<Value>> {
    let Some(bytes) = os::files::read(file)? else { return Ok(None) };
    hook_settings::parse(&String::from_utf8_lossy(&bytes)).map(Some).context("not valid JSON")
}

/// ralph's entries in all the files. A file that cannot be read or parsed holds none.
pub fn registrations(client: Host, project_dir: &Path) -> Vec<Registration> {
    files(client, project_dir).iter().filter_map(|file| registrations_in(client, file)).flatten().collect()
}

/// Whether Claude Code's settings run ralph for this event, and wait for its answer.
pub fn answers(project_dir: &Path, event: HookEvent) -> bool {
    registrations(Host::Claude, project_dir)
        .iter()
        .any(|found| found.hook.event == event && found.hook.flaw.is_none())
}

/// The folder of ralph's plugin, if it is installed and switched on for a session started in `project_dir`.
pub fn plugin(client: Host, project_dir: &Path) -> Option<PathBuf> {
    (client.row().settings.plugin)(&files(client, project_dir))
}

pub fn plugin_registrations(plugin: &Path) -> Vec<Registration> {
    registrations_in(Host::Claude, &plugin.join("hooks/hooks.json")).unwrap_or_default()
}

fn registrations_in(host: Host, file: &Path) -> Option<Vec<Registration>> {
    let settings = read(file).ok()??;
    // A host may read another's file, and passes over the events that it does not have.
    let entries = hook_settings::entries(host, &settings).into_iter();
    let found = entries
        .filter(|entry| entry.event != HookEvent::Other)
        .map(|hook| Registration { file: file.to_owned(), hook });
    Some(found.collect())
}
