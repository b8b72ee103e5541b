//! Checks that the client accepts the files that register ralph.

use std::collections::BTreeSet;
use std::path::Path;

use super::hook_setup::HookSetup;
use crate::agents::host::Complaint;
use crate::cli::checklist::Item;

/// Finds nothing where the client cannot be asked or does not answer.
pub fn check(setup: &HookSetup) -> Vec<Item> {
    let Some(ask_for_complaint) = setup.client.row().ask_for_complaint else { return Vec::new() };
    let files: BTreeSet<_> = setup.registrations.iter().map(|entry| entry.file.as_path()).collect();
    let mut items = Vec::new();
    for file in files {
        // A flaw in an entry has been reported already.
        if setup.is_the_plugins(file) || has_a_flawed_entry(setup, file) {
            continue;
        }
        if let Some(Complaint { key, why }) = ask_for_complaint(file) {
            let client = setup.client.name();
            let text =
                format!("{client} would not load ralph's hook from {}:\n{key}: {why}", setup.name_of(file));
            items.push(Item::failure("settings", text, format!("fix or remove {key} there")));
        }
    }
    items
}

fn has_a_flawed_entry(setup: &HookSetup, file: &Path) -> bool {
    setup.registrations.iter().any(|entry| entry.file == file && entry.hook.flaw.is_some())
}
