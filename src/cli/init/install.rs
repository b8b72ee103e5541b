//! What `ralph init` adds.

use anyhow::Result;
use serde_json::Value;

use super::draft::{self, Draft};
use super::{Args, CONFIG, GITIGNORE, IGNORED, remove};
use crate::agents::hook::HookEvent;
use crate::agents::hook_settings;
use crate::agents::host::{Host, Template};
use crate::cli::checklist::Item;
use crate::git::gitignore;

pub fn all(draft: &mut Draft, args: &Args, line: &str) -> Result<Vec<Item>> {
    let mut items = vec![register(draft, args, line)?];
    let host = args.client().row();
    let other_file = if args.local { Some(host.settings.shared) } else { host.settings.local };
    if let Some(file) = other_file
        && should_move_from(draft, args.client(), file)
    {
        items.extend(remove::unregister(draft, args.client(), file)?);
    }
    for template in host.skill.iter().chain([&CONFIG]) {
        items.push(create(draft, template)?);
    }
    if args.prompts {
        for template in super::prompts() {
            items.push(create(draft, &template)?);
        }
    }
    items.push(ignore(draft, args)?);
    Ok(items)
}

fn register(draft: &mut Draft, args: &Args, line: &str) -> Result<Item> {
    let file = args.settings_file();
    let old = draft.settings(file)?;
    let mut new = old.value.clone();
    hook_settings::register(&mut new, args.client(), line)
        .map_err(|why| draft::refusal(file, &why.to_string()))?;
    let before = stop_command(args.client(), &old.value);
    let after = stop_command(args.client(), &new).unwrap_or_default();
    if new == old.value {
        return Ok(Item::neutral(file, format!("already runs `{after}`")));
    }
    draft.write(file, old.text_holding(&new));
    if !hook_settings::was_initialised(args.client(), &old.value) {
        draft.originals.insert(file.to_owned(), old.text);
    }
    let hooks = match before {
        None => format!("registered `{after}`"),
        Some(before) if before == after => format!("brought the entries for `{after}` up to date"),
        Some(before) => format!("replaced `{before}` with `{after}`"),
    };
    Ok(Item::good(file, hooks + &task_tools_note(args.client(), &old.value)))
}

/// A further line on the agent's task list, unless the settings `before` had it on.
fn task_tools_note(client: Host, before: &Value) -> String {
    let Some(variable) = client.row().task_tools else { return String::new() };
    match &before["env"][variable] {
        Value::Null => "\nswitched Claude's task list on".to_owned(),
        value if value == "1" => String::new(),
        value => format!("\nkept your {variable} = {value}; \"1\" gives Claude a task list"),
    }
}

fn stop_command(host: Host, settings: &Value) -> Option<String> {
    let stop =
        hook_settings::entries(host, settings).into_iter().find(|entry| entry.event == HookEvent::Stop)?;
    Some(stop.command.to_string())
}

/// An earlier `init` moves along with the user, unless it was committed and so is the team's.
fn should_move_from(draft: &Draft, host: Host, file: &str) -> bool {
    draft.settings(file).is_ok_and(|settings| hook_settings::was_initialised(host, &settings.value))
        && committed_stop_command(draft, host, file).is_none()
}

fn committed_stop_command(draft: &Draft, host: Host, file: &str) -> Option<String> {
    let text = draft.project.git()?.committed_text(file)?;
    stop_command(host, &hook_settings::parse(&text).ok()?)
}

fn create(draft: &mut Draft, template: &Template) -> Result<Item> {
    Ok(match draft.read(template.file)? {
        Some(content) if template.matches(&content) => Item::neutral(template.file, "already there"),
        Some(content) if template.matches_earlier(&content) => {
            draft.write(template.file, template.content);
            Item::good(template.file, "brought up to date")
        }
        Some(_) => Item::neutral(template.file, "kept yours"),
        None => {
            draft.write(template.file, template.content);
            Item::good(template.file, format!("created: {}", template.purpose))
        }
    })
}

fn ignore(draft: &mut Draft, args: &Args) -> Result<Item> {
    let mut patterns = IGNORED.to_vec();
    if args.local {
        patterns.push(args.settings_file());
    }
    let old = draft.read(GITIGNORE)?;
    let new = gitignore::add(old.as_deref().unwrap_or_default(), &patterns);
    if old.as_ref() == Some(&new) {
        return Ok(Item::neutral(GITIGNORE, "already lists ralph's files"));
    }
    if old.is_some_and(|old| old.is_empty()) {
        draft.originals.insert(GITIGNORE.to_owned(), Some(String::new()));
    }
    draft.write(GITIGNORE, new);
    Ok(Item::good(
        GITIGNORE,
        format!("added ralph's state files{}", if args.local { " and your settings" } else { "" }),
    ))
}
