//! What `ralph init --remove` takes out.

use anyhow::Result;
use serde_json::{Value, json};

use super::draft::Draft;
use super::{Args, GITIGNORE, IGNORED, TEMPLATES, Template};
use crate::cli::checklist::Item;
use crate::format::claude_settings::{self, TASK_TOOLS};
use crate::format::gitignore;
use crate::sys::claude_settings::{LOCAL_FILE, PROJECT_FILE};

pub fn all(draft: &mut Draft, args: &Args) -> Result<Vec<Item>> {
    let mut items = Vec::from_iter(unregister(draft, LOCAL_FILE)?);
    if !args.local {
        items.extend(unregister(draft, PROJECT_FILE)?);
    } else if draft.settings(PROJECT_FILE).is_ok_and(|shared| claude_settings::was_initialised(&shared.value))
    {
        items.push(Item::neutral(PROJECT_FILE, "still runs ralph, so the other files stay"));
        return Ok(items);
    }
    for template in TEMPLATES.into_iter().chain(super::prompts()) {
        items.extend(delete(draft, &template)?);
    }
    items.extend(unignore(draft)?);
    draft.originals.clear();
    Ok(items)
}

pub fn unregister(draft: &mut Draft, file: &str) -> Result<Option<Item>> {
    let old = draft.settings(file)?;
    if !draft.originals.contains_key(file) && !claude_settings::was_initialised(&old.value) {
        return Ok(kept_entry(&old.value).map(|kept| Item::neutral(file, kept)));
    }
    let may_delete = draft.may_delete(file);
    let original_text = draft.originals.remove(file).flatten();
    let original =
        original_text.as_deref().and_then(|text| claude_settings::parse(text).ok()).unwrap_or_default();
    let mut new = old.value.clone();
    claude_settings::unregister(&mut new, &original);
    if new == old.value {
        return Ok(kept_entry(&new).map(|kept| Item::neutral(file, kept)));
    }
    if new == json!({}) && may_delete {
        draft.remove(file);
        return Ok(Some(Item::good(file, "deleted: it held only ralph's entries")));
    }
    draft.write(file, original_text.filter(|_| new == original).unwrap_or_else(|| old.text_holding(&new)));

    let task_tools = new["env"].get(TASK_TOOLS).map(|value| format!("kept your own {TASK_TOOLS} = {value}"));
    let lines = [Some("removed ralph's entries".to_owned()), kept_entry(&new), task_tools];
    Ok(Some(Item::good(file, lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))))
}

fn kept_entry(settings: &Value) -> Option<String> {
    let entry = claude_settings::entries(settings).into_iter().next()?;
    Some(format!("kept your own {} entry `{}`; delete it by hand to stop ralph", entry.event, entry.command))
}

fn delete(draft: &mut Draft, template: &Template) -> Result<Option<Item>> {
    let Some(content) = draft.read(template.file)? else { return Ok(None) };
    if !template.matches(&content) {
        return Ok(Some(Item::neutral(template.file, "kept, because it holds your changes")));
    }
    draft.remove(template.file);
    Ok(Some(Item::good(template.file, "deleted")))
}

fn unignore(draft: &mut Draft) -> Result<Option<Item>> {
    let Some(old) = draft.read(GITIGNORE)? else { return Ok(None) };
    let new = gitignore::remove(&old, &[&IGNORED[..], &[LOCAL_FILE]].concat());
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
