//! Checks that the user has trusted ralph's hooks, in a client that skips other hooks in silence.

use super::hook_setup::HookSetup;
use crate::agents::hook_settings::files::Registration;
use crate::agents::host::LoadedHook;
use crate::cli::checklist::Item;

/// What the client does with one of ralph's entries, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TrustState {
    NotLoaded,
    Untrusted,
    SwitchedOff,
    Runs,
}

pub fn check(setup: &HookSetup) -> Option<Item> {
    if setup.registrations.is_empty() {
        return None;
    }
    let client = setup.client.name();
    let program = setup.client.program();
    if let Some(trusts_folder) = setup.client.row().trusts_folder {
        return Some(if trusts_folder(&setup.project_dir) {
            Item::good("trust", format!("{client} trusts this folder"))
        } else {
            let text = format!("{client} skips a project's hooks in silence until you trust its folder");
            Item::warning("trust", text, format!("start `{program}` here, and trust the folder when it asks"))
        });
    }
    let ask_for_hooks = setup.client.row().ask_for_hooks?;
    let trust_them = format!("start `{program}` here, and trust ralph's hooks when it asks or in `/hooks`");
    let loaded = match ask_for_hooks(&setup.project_dir) {
        Ok(loaded) => loaded,
        Err(error) => return Some(Item::warning("trust", format!("unknown, because {error:#}"), trust_them)),
    };
    let worst = setup.registrations.iter().map(|entry| state_of(entry, &loaded)).min()?;
    let hooks = hooks_in(worst, &setup.registrations, &loaded);
    Some(match worst {
        TrustState::NotLoaded => Item::failure(
            "trust",
            format!("{client} does not load {hooks}"),
            format!(
                "start `{program}` here and trust the folder, then the hooks; `features.hooks` must not be off"
            ),
        ),
        TrustState::Untrusted => {
            Item::failure("trust", format!("{client} skips {hooks}, which are new or changed"), trust_them)
        }
        TrustState::SwitchedOff => Item::failure(
            "trust",
            format!("{hooks} are switched off"),
            format!("switch them on in {client}'s `/hooks`"),
        ),
        TrustState::Runs => Item::good("trust", format!("{client} trusts {hooks}")),
    })
}

fn state_of(entry: &Registration, loaded: &[LoadedHook]) -> TrustState {
    let command = Some(entry.hook.command.to_string());
    match loaded
        .iter()
        .find(|hook| hook.event.eq_ignore_ascii_case(&entry.hook.event_name) && hook.command == command)
    {
        None => TrustState::NotLoaded,
        Some(hook) if !hook.is_trusted => TrustState::Untrusted,
        Some(hook) if !hook.is_enabled => TrustState::SwitchedOff,
        Some(_) => TrustState::Runs,
    }
}

/// Names the entries that are in this state.
fn hooks_in(state: TrustState, registered: &[Registration], loaded: &[LoadedHook]) -> String {
    let entries = registered.iter().filter(|entry| state_of(entry, loaded) == state);
    let events: Vec<_> = entries.map(|entry| entry.hook.event_name.as_str()).collect();
    if events.len() == registered.len() {
        "ralph's hooks".to_owned()
    } else {
        format!("ralph's hooks for {}", events.join(", "))
    }
}
