//! What `ralph init` adds.

use anyhow::Result;
use serde_json::Value;

use super::draft::{self, Draft};
use super::{Args, CONFIG, GITIGNORE, IGNORED, Template, remove};
use crate::agents::hook_settings::files::{LOCAL_FILE, PROJECT_FILE};
use crate::agents::hook_settings::{self, TASK_TOOLS};
use crate::agents::host::Client;
use crate::cli::checklist::Item;
use crate::git::gitignore;

pub fn all(draft: &mut Draft, args: &Args, line: &str) -> Result<Vec<Item>> {
    let mut items = vec![register(draft, args, line)?];
    let other_file = if args.local { PROJECT_FILE } else { LOCAL_FILE };
    if args.client() == Client::Claude && should_move_from(draft, other_file) {
        items.extend(remove::unregister(draft, other_file)?);
    }
    let prompts: Vec<_> = super::prompts().filter(|_| args.prompts).collect();
    for template in super::skill(args.client()).iter().chain([&CONFIG]).chain(&prompts) {
        items.push(create(draft, template)?);
    }
    items.push(ignore(draft, args.local)?);
    Ok(items)
}

fn register(draft: &mut Draft, args: &Args, line: &str) -> Result<Item> {
    let file = args.settings_file();
    let old = draft.settings(file)?;
    let mut new = old.value.clone();
    hook_settings::register(&mut new, args.client(), line)
        .map_err(|why| draft::refusal(file, &why.to_string()))?;
    let (before, after) = (stop_command(&old.value), stop_command(&new).unwrap_or_default());
    if new == old.value {
        return Ok(Item::neutral(file, format!("already runs `{after}`")));
    }
    draft.write(file, old.text_holding(&new));
    if !hook_settings::was_initialised(&old.value) {
        draft.originals.insert(file.to_owned(), old.text);
    }
    let hooks = match before {
        None => format!("registered `{after}`"),
        Some(before) if before == after => format!("brought the entries for `{after}` up to date"),
        Some(before) => format!("replaced `{before}` with `{after}`"),
    };
    let task_tools = match &old.value["env"][TASK_TOOLS] {
        _ if args.client() == Client::Codex => String::new(),
        Value::Null => "\nswitched Claude's task list on".to_owned(),
        value if value == "1" => String::new(),
        value => format!("\nkept your {TASK_TOOLS} = {value}; \"1\" gives Claude a task list"),
    };
    Ok(Item::good(file, hooks + &task_tools))
}

fn stop_command(settings: &Value) -> Option<String> {
    let stop = hook_settings::entries(settings).into_iter().find(|entry| entry.event == "Stop")?;
    Some(stop.command.to_string())
}

/// An earlier `init` moves along with the user, unless it was committed and so is the team's.
fn should_move_from(draft: &Draft, file: &str) -> bool {
    let committed = || draft.project.git()?.committed_text(file);
    draft.settings(file).is_ok_and(|settings| hook_settings::was_initialised(&settings.value))
        && !committed()
            .is_some_and(|text| hook_settings::parse(&text).is_ok_and(|old| stop_command(&old).is_some()))
}

fn create(draft: &mut Draft, template: &Template) -> Result<Item> {
    Ok(match draft.read(template.file)? {
        Some(content) if template.matches(&content) => Item::neutral(template.file, "already there"),
        Some(_) => Item::neutral(template.file, "kept yours"),
        None => {
            draft.write(template.file, template.content);
            Item::good(template.file, format!("created: {}", template.purpose))
        }
    })
}

fn ignore(draft: &mut Draft, local: bool) -> Result<Item> {
    let patterns: Vec<_> = IGNORED.into_iter().chain(local.then_some(LOCAL_FILE)).collect();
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
        format!("added ralph's state files{}", if local { " and your settings" } else { "" }),
    ))
}
