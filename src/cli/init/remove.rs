//! What `ralph init --remove` takes out.

use anyhow::Result;
use serde_json::{Value, json};

use super::draft::Draft;
use super::{Args, CONFIG, GITIGNORE, IGNORED, Template};
use crate::agents::hook_settings::files::{CODEX_FILE, LOCAL_FILE, PROJECT_FILE};
use crate::agents::hook_settings::{self, TASK_TOOLS};
use crate::agents::host::Client;
use crate::cli::checklist::Item;
use crate::git::gitignore;

const SETTINGS_FILES: [(Client, &str); 3] =
    [(Client::Claude, LOCAL_FILE), (Client::Claude, PROJECT_FILE), (Client::Codex, CODEX_FILE)];

pub fn all(draft: &mut Draft, args: &Args) -> Result<Vec<Item>> {
    let (chosen, mut staying): (Vec<_>, Vec<_>) = SETTINGS_FILES.into_iter().partition(|(client, file)| {
        args.agent.is_none_or(|agent| agent == *client) && (!args.local || *file == LOCAL_FILE)
    });
    staying
        .retain(|(_, file)| draft.settings(file).is_ok_and(|it| hook_settings::was_initialised(&it.value)));

    let mut items = Vec::new();
    for (_, file) in chosen {
        items.extend(unregister(draft, file)?);
    }
    let gone = Client::ALL.into_iter().filter(|client| staying.iter().all(|(other, _)| other != client));
    let skills = gone.filter(|client| args.agent.is_none_or(|agent| agent == *client)).flat_map(super::skill);
    for template in skills {
        items.extend(delete(draft, template)?);
    }
    if let Some((_, file)) = staying.first() {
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

pub fn unregister(draft: &mut Draft, file: &str) -> Result<Option<Item>> {
    let old = draft.settings(file)?;
    if !draft.originals.contains_key(file) && !hook_settings::was_initialised(&old.value) {
        return Ok(kept_entry(&old.value).map(|kept| Item::neutral(file, kept)));
    }
    let may_delete = draft.may_delete(file);
    let original_text = draft.originals.remove(file).flatten();
    let original =
        original_text.as_deref().and_then(|text| hook_settings::parse(text).ok()).unwrap_or_default();
    let mut new = old.value.clone();
    hook_settings::unregister(&mut new, &original);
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
    let entry = hook_settings::entries(settings).into_iter().next()?;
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
