//! Reads ralph's own settings from the project's files.

use std::path::Path;

use chrono::{DateTime, Utc};

use crate::config::{self, SourceFile, Sources};
use crate::format::claude_settings::{disables_hooks, supervises_stops};
use crate::policy::safeguards::Safeguards;
use crate::sys::claude_settings::{CODEX_FILE, LOCAL_FILE, PROJECT_FILE};
use crate::sys::files::read_typed;

const CONFIG_FILES: [&str; 3] = [config::PROJECT_FILE, config::SETTINGS_FILE, config::LOCAL_SETTINGS_FILE];

/// `None` if the settings are broken, which stops the next run loudly and so switches nothing off.
pub fn read(root: &Path) -> Option<Safeguards> {
    from_files(|name| read_typed(&root.join(name)).ok().flatten())
}

pub fn from_files(read: impl Fn(&str) -> Option<String>) -> Option<Safeguards> {
    let [project, settings, local_settings] =
        CONFIG_FILES.map(|name| read(name).map(|text| SourceFile { name: name.to_owned(), text }));
    let rules =
        config::resolve(&Sources { project, settings, local_settings, ..Sources::default() }).ok()?.rules;
    let client = [PROJECT_FILE, LOCAL_FILE, CODEX_FILE].map(|name| (name, read(name).unwrap_or_default()));
    let files_where = |holds: fn(&str) -> bool| {
        client.iter().filter(|(_, text)| holds(text)).map(|(name, _)| (*name).to_owned()).collect()
    };
    Some(Safeguards {
        gates: rules.gates,
        guardrails: rules.guardrails.into_iter().map(|guardrail| guardrail.command).collect(),
        registered_in: files_where(supervises_stops),
        hooks_disabled_in: files_where(disables_hooks),
    })
}

/// An edit made while the run stood still is the user's.
pub fn edited_since(root: &Path, time: DateTime<Utc>) -> bool {
    let modified = |name| root.join(name).metadata().and_then(|file| file.modified());
    CONFIG_FILES.iter().any(|name| modified(name).is_ok_and(|modified| modified > time.into()))
}
