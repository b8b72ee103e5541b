//! Changes to a project's files, held back until all of them are known to be possible.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use super::json_edit;
use crate::agents::hook_settings;
use crate::git::project::Project;
use crate::os::files::{self, Staged};

/// Each file's text before `init` first changed it. `None` for a file that `init` created.
type Originals = BTreeMap<String, Option<String>>;

/// The changes that one `init` or `init --remove` means to make. Reads see them, and only `save` writes.
pub struct Draft<'a> {
    pub project: &'a Project,
    /// The originals let `--remove` tell what was the user's own. A fresh clone has none.
    pub originals: Originals,
    saved_originals: Originals,
    /// Each file's new content. `None` removes the file.
    changes: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

/// A settings file as it stands. One that is missing has no text and holds an empty object.
pub struct SettingsFile {
    pub text: Option<String>,
    pub value: Value,
}

impl SettingsFile {
    pub fn text_holding(&self, new: &Value) -> String {
        json_edit::rewrite(self.text.as_deref().unwrap_or_default(), &self.value, new)
    }
}

impl<'a> Draft<'a> {
    pub fn new(project: &'a Project) -> Self {
        let stored = files::read(&originals_file(project)).ok().flatten().unwrap_or_default();
        let originals: Originals = serde_json::from_slice(&stored).unwrap_or_default();
        Draft { project, saved_originals: originals.clone(), originals, changes: BTreeMap::new() }
    }

    pub fn read(&self, file: &str) -> Result<Option<Vec<u8>>> {
        let path = self.project.root.join(file);
        self.changes.get(&path).map_or_else(|| files::read(&path), |content| Ok(content.clone()))
    }

    pub fn settings(&self, file: &str) -> Result<SettingsFile> {
        let text = self.read(file)?.map(String::from_utf8).transpose();
        let text = text.map_err(|_| refusal(file, "it is not UTF-8"))?;
        let value = hook_settings::parse(text.as_deref().unwrap_or_default())
            .map_err(|error| refusal(file, &format!("it is not valid JSON: {error}")))?;
        Ok(SettingsFile { text, value })
    }

    pub fn write(&mut self, file: &str, content: impl Into<Vec<u8>>) {
        self.changes.insert(self.project.root.join(file), Some(content.into()));
    }

    pub fn remove(&mut self, file: &str) {
        self.changes.insert(self.project.root.join(file), None);
    }

    /// Whether a file that has nothing left in it may go too.
    pub fn may_delete(&self, file: &str) -> bool {
        self.originals.get(file).is_none_or(Option::is_none) && !self.project.root.join(file).is_symlink()
    }

    /// Returns whether any of the project's files changed.
    pub fn save(self) -> Result<bool> {
        let writes =
            self.changes.iter().filter_map(|(path, content)| Some(Staged::new(path, content.as_ref()?)));
        let staged: Vec<_> = writes.collect::<Result<_>>().context("nothing was changed")?;
        if self.originals != self.saved_originals {
            self.save_originals()?;
        }
        staged.into_iter().try_for_each(Staged::commit)?;
        for (path, _) in self.changes.iter().filter(|(_, content)| content.is_none()) {
            files::remove(path, &self.project.root)?;
        }
        Ok(!self.changes.is_empty())
    }

    /// Settings may hold keys, so the copy is private and can never be committed.
    fn save_originals(&self) -> Result<()> {
        let file = originals_file(self.project);
        let ignore = file.with_file_name(".gitignore");
        if self.originals.is_empty() {
            files::remove(&file, &self.project.root)?;
            return files::remove(&ignore, &self.project.root);
        }
        Staged::new(&ignore, b"*\n")?.commit()?;
        Staged::private(&file, &serde_json::to_vec_pretty(&self.originals)?)?.commit()
    }
}

pub fn refusal(file: &str, why: &str) -> anyhow::Error {
    anyhow!("cannot edit {file}, because {why}. Nothing was changed; fix the file and try again")
}

fn originals_file(project: &Project) -> PathBuf {
    match &project.git_dir {
        Some(git_dir) => git_dir.join("ralph/init/originals.json"),
        None => project.root.join(".ralph/init/originals.json"),
    }
}
