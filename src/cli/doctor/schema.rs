//! Asks Claude Code whether it accepts the files that register ralph. One value of the wrong type,
//! under any key, makes it drop a whole file, and only the client knows its schema.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use super::wiring::HookSetup;
use crate::agents::hook_settings::HookCommand;
use crate::agents::hook_settings::files::{self, PROJECT_FILE};
use crate::cli::checklist::Item;
use crate::os::process::Job;
use crate::text;

/// How a complaint says that the rest of the file still applies.
const PARTIAL: [&str; 3] = [" ignored", " skipped", " was removed"];

/// Finds nothing where the client does not answer.
pub fn check(wiring: &HookSetup) -> Vec<Item> {
    // A flaw in an entry has been reported already.
    let is_flawed =
        |file| wiring.registrations.iter().any(|entry| entry.file == file && entry.flaw.is_some());
    let files: BTreeSet<_> = wiring.registrations.iter().map(|entry| entry.file.as_path()).collect();
    let files = files.into_iter().filter(|file| !wiring.is_the_plugins(file) && !is_flawed(*file));
    let failure = |file: &Path| {
        let (key, why) = fatal_complaint(file)?;
        let text =
            format!("Claude Code would not load ralph's hook from {}:\n{key}: {why}", wiring.name_of(file));
        Some(Item::failure("settings", text, format!("mend or remove {key} there")))
    };
    files.filter_map(failure).collect()
}

fn fatal_complaint(file: &Path) -> Option<(String, String)> {
    let settings = files::read(file).ok()??;
    let is_ralphs = |key: &str| {
        let handler = settings.pointer(&format!("/{}", key.replace('.', "/")));
        handler.and_then(HookCommand::of).and_then(|command| command.mode()).is_some()
    };
    let printed = clients_opinion(file)?;
    let complaints = printed.lines().skip_while(|line| line.trim() != "Invalid settings");
    let (key, why) = complaints
        .take_while(|line| !line.trim().is_empty())
        .filter_map(|line| line.split_once("settings.json › ")?.1.split_once(": "))
        .find(|(key, why)| is_ralphs(key) || !PARTIAL.iter().any(|words| why.contains(words)))?;
    Some((key.to_owned(), text::one_line(why, 200)))
}

/// The client sees a copy, in a home of its own: it has no account to call with, and no server to start.
fn clients_opinion(file: &Path) -> Option<String> {
    let scratch = tempfile::Builder::new().prefix("ralph-doctor-").tempdir().ok()?;
    let copy = scratch.path().join(PROJECT_FILE);
    fs::create_dir(copy.parent()?).and_then(|()| fs::copy(file, &copy)).ok()?;
    let job =
        Job::new(which::which("claude").ok()?, scratch.path(), Duration::from_secs(15)).args(["doctor"]);
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let job = names
        .filter(|name| name.starts_with("ANTHROPIC_") || name.starts_with("CLAUDE_"))
        .fold(job, Job::env_remove);
    let job = job.env("CLAUDE_CONFIG_DIR", scratch.path().join("home"));
    let output = job.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").capture().ok()?;
    Some(text::plain(&String::from_utf8_lossy(&output.stdout)))
}
