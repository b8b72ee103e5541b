//! What `ralph init --remove` takes out.

use anyhow::Result;
use serde_json::{Value, json};

use super::draft::Draft;
use super::{Args, CONFIG, GITIGNORE, IGNORED};
use crate::agents::hook_settings;
use crate::agents::host::{Host, Template};
use crate::cli::checklist::Item;
use crate::git::gitignore;

pub fn all(draft: &mut Draft, args: &Args) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let mut staying = Vec::new();
    let mut skills = Vec::new();
    for client in Host::ALL {
        let is_chosen = args.agent.is_none_or(|agent| agent == client);
        let places = &client.row().settings;
        let mut keeps_a_file = false;
        for file in places.local.into_iter().chain([places.shared]) {
            if is_chosen && (!args.local || places.local == Some(file)) {
                items.extend(unregister(draft, client, file)?);
            } else if draft
                .settings(file)
                .is_ok_and(|settings| hook_settings::was_initialised(client, &settings.value))
            {
                staying.push(file);
                keeps_a_file = true;
            }
        }
        if is_chosen && !keeps_a_file {
            skills.extend(client.row().skill);
        }
    }
    for template in skills {
        items.extend(delete(draft, template)?);
    }
    if let Some(file) = staying.first() {
        items.push(Item::neutral(file, "still runs ralph, so the other files stay"));
        return Ok(items);
    }
    for template in [CONFIG].into_iter().chain(super::prompts()) {
        items.extend(delete(draft, &template)?);
    }
    items.extend(unignore(draft)?);
    draft.originals.clear();
    Ok(items)
}

pub fn unregister(draft: &mut Draft, host: Host, file: &str) -> Result<Option<Item>> {
    let old = draft.settings(file)?;
    if !draft.originals.contains_key(file) && !hook_settings::was_initialised(host, &old.value) {
        return Ok(kept_entry(host, &old.value).map(|kept| Item::neutral(file, kept)));
    }
    let may_delete = draft.may_delete(file);
    let original_text = draft.originals.remove(file).flatten();
    let original =
        original_text.as_deref().and_then(|text| hook_settings::parse(text).ok()).unwrap_or_default();
    let mut new = old.value.clone();
    hook_settings::unregister(&mut new, &original);
    if new == old.value {
        return Ok(kept_entry(host, &new).map(|kept| Item::neutral(file, kept)));
    }
    if new == json!({}) && may_delete {
        draft.remove(file);
        return Ok(Some(Item::good(file, "deleted: it held only ralph's entries")));
    }
    match original_text {
        Some(text) if new == original => draft.write(file, text),
        _ => draft.write(file, old.text_holding(&new)),
    }

    let mut lines = vec!["removed ralph's entries".to_owned()];
    lines.extend(kept_entry(host, &new));
    for variable in hook_settings::task_tools_variables() {
        lines.extend(new["env"].get(variable).map(|value| format!("kept your own {variable} = {value}")));
    }
    Ok(Some(Item::good(file, lines.join("\n"))))
}

fn kept_entry(host: Host, settings: &Value) -> Option<String> {
    let entry = hook_settings::entries(host, settings).into_iter().next()?;
    Some(format!(
        "kept your own {} entry `{}`; delete it by hand to stop ralph",
        entry.event_name, entry.command
    ))
}

fn delete(draft: &mut Draft, template: &Template) -> Result<Option<Item>> {
    let Some(content) = draft.read(template.file)? else { return Ok(None) };
    if !template.matches(&content) && !template.matches_earlier(&content) {
        return Ok(Some(Item::neutral(template.file, "kept, because it holds your changes")));
    }
    draft.remove(template.file);
    Ok(Some(Item::good(template.file, "deleted")))
}

fn unignore(draft: &mut Draft) -> Result<Option<Item>> {
    let Some(old) = draft.read(GITIGNORE)? else { return Ok(None) };
    let mut patterns = IGNORED.to_vec();
    patterns.extend(Host::ALL.into_iter().filter_map(|client| client.row().settings.local));
    let new = gitignore::remove(&old, &patterns);
    if new == old {
        return Ok(None);
    }
    if new.is_empty() && draft.may_delete(GITIGNORE) {
        draft.remove(GITIGNORE);
        return Ok(Some(Item::good(GITIGNORE, "deleted: it held only ralph's lines")));
    }
    draft.write(GITIGNORE, new);
    Ok(Some(Item::good(GITIGNORE, "removed ralph's lines")))
}
