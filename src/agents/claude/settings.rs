//! Where Claude Code keeps its settings and its plugins.

use std::fs;
use std::path::{Path, PathBuf};

use crate::agents::hook_settings::files::read;
use crate::agents::hook_settings::{self, PLUGIN};
use crate::agents::host::{self, SettingsPlaces};

pub const PLACES: SettingsPlaces = SettingsPlaces {
    shared: SHARED_FILE,
    local: Some(LOCAL_FILE),
    shared_reaches_subfolders: false,
    all: all_files,
    managed: managed_files,
    plugin,
};

pub const SHARED_FILE: &str = ".claude/settings.json";
const LOCAL_FILE: &str = ".claude/settings.local.json";

const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

fn all_files(project_dir: &Path, root: &Path) -> Vec<PathBuf> {
    let users = user_folder().map(|folder| folder.join("settings.json"));
    // A session started in a subfolder still reads the local settings of the repository's root.
    let projects = [project_dir.join(SHARED_FILE), root.join(LOCAL_FILE), project_dir.join(LOCAL_FILE)];
    users.into_iter().chain(projects).chain(managed_files()).collect()
}

fn user_folder() -> Option<PathBuf> {
    host::user_folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// The settings that an administrator imposes.
fn managed_files() -> Vec<PathBuf> {
    let folder = Path::new(MANAGED_FOLDER);
    let mut files: Vec<_> = (fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten())
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|extension| extension == "json"))
        .collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

fn plugin(settings_files: &[PathBuf]) -> Option<PathBuf> {
    let is_on =
        settings_files.iter().rev().find_map(|file| hook_settings::enables_plugin(&read(file).ok()??))?;
    if !is_on {
        return None;
    }
    let installed = read(&user_folder()?.join("plugins/installed_plugins.json")).ok()??;
    let installs = installed["plugins"][PLUGIN].as_array()?;
    installs
        .iter()
        .filter_map(|install| install["installPath"].as_str())
        .map(PathBuf::from)
        .find(|folder| folder.is_dir())
}
