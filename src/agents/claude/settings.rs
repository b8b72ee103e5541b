//! Where Claude Code keeps its settings and its plugins.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::agents::hook_settings::files::read;
use crate::agents::hook_settings::{self, PLUGIN};
use crate::agents::host::{self, SessionFolders, SettingsPlaces};
use crate::os;

pub const PLACES: SettingsPlaces = SettingsPlaces {
    shared: SHARED_FILE,
    local: Some(LOCAL_FILE),
    shared_reaches_subfolders: false,
    shared_is_the_main_checkouts: false,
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

fn all_files(folders: &SessionFolders) -> Vec<PathBuf> {
    let SessionFolders { start, root, main_checkout } = *folders;
    let mut files = Vec::from_iter(user_folder().map(|folder| folder.join("settings.json")));
    files.push(start.join(SHARED_FILE));
    // A session in a subfolder or a worktree still reads the local settings at the top of the repository.
    for top in [main_checkout, root] {
        if !cfg!(windows) && env::home_dir().as_deref() != Some(top) && os::files::is_the_users(top) {
            files.push(top.join(LOCAL_FILE));
        }
    }
    files.push(start.join(LOCAL_FILE));
    files.extend(managed_files());
    files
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
    // The client keeps a copy of those that come from an organisation's server.
    files.extend(user_folder().map(|folder| folder.join("remote-settings.json")));
    files
}

fn plugin(settings_files: &[PathBuf]) -> Option<PathBuf> {
    let is_on =
        settings_files.iter().rev().find_map(|file| hook_settings::enables_plugin(&read(file).ok()??))?;
    if !is_on {
        return None;
    }
    let moved = env::var_os("CLAUDE_CODE_PLUGIN_CACHE_DIR").filter(|folder| !folder.is_empty());
    let plugins = moved.map(PathBuf::from).or_else(|| Some(user_folder()?.join("plugins")))?;
    let installed = read(&plugins.join("installed_plugins.json")).ok()??;
    let installs = installed["plugins"][PLUGIN].as_array()?;
    installs
        .iter()
        .filter_map(|install| install["installPath"].as_str())
        .map(PathBuf::from)
        .find(|folder| folder.is_dir())
}
