//! Asks Claude Code whether it accepts the files that register ralph. One value of the wrong type,
//! under any key, makes it drop a whole file, and only the client knows its schema.

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use serde_json::Value;

use super::CLIENT;
use super::settings::SHARED_FILE;
use crate::agents::hook_settings::{HookCommand, files};
use crate::agents::host::Complaint;
use crate::os::process::Job;
use crate::text;

/// How a complaint says that the rest of the file still applies.
const PARTIAL: [&str; 3] = [" ignored", " skipped", " was removed"];

/// `None` if the client accepts the file, or does not answer.
pub fn fatal_complaint(file: &Path) -> Option<Complaint> {
    let settings = files::read(file).ok()??;
    let printed = clients_opinion(file)?;
    let complaints = printed.lines().skip_while(|line| line.trim() != "Invalid settings");
    let (key, why) = complaints
        .take_while(|line| !line.trim().is_empty())
        .filter_map(|line| line.split_once("settings.json › ")?.1.split_once(": "))
        .find(|(key, why)| {
            is_ralphs_entry(&settings, key) || !PARTIAL.iter().any(|words| why.contains(words))
        })?;
    Some(Complaint { key: key.to_owned(), why: text::one_line(why, 200) })
}

/// `key` is a dotted path, such as `hooks.Stop.0.hooks.0`.
fn is_ralphs_entry(settings: &Value, key: &str) -> bool {
    let handler = settings.pointer(&format!("/{}", key.replace('.', "/")));
    handler.and_then(HookCommand::of).and_then(|command| command.mode()).is_some()
}

/// The client sees a copy, in a home of its own: it has no account to call with, and no server to start.
fn clients_opinion(file: &Path) -> Option<String> {
    let scratch = tempfile::Builder::new().prefix("ralph-doctor-").tempdir().ok()?;
    let copy = scratch.path().join(SHARED_FILE);
    fs::create_dir(copy.parent()?).and_then(|()| fs::copy(file, &copy)).ok()?;
    let job =
        Job::new(which::which(CLIENT.name).ok()?, scratch.path(), Duration::from_secs(15)).args(["doctor"]);
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let job = names
        .filter(|name| name.starts_with("ANTHROPIC_") || name.starts_with("CLAUDE_"))
        .fold(job, Job::env_remove);
    let job = job.env("CLAUDE_CONFIG_DIR", scratch.path().join("home"));
    let output = job.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").capture().ok()?;
    Some(text::plain(&String::from_utf8_lossy(&output.stdout)))
}
