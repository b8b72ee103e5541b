//! Turns files, variables and flags into one list of assignments to known keys.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::keys::{ConfigKey, KEYS};
use super::{foreign, subproject, syntax, values};
use crate::text::one_line;

/// Everything that can set a key, weakest first.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub user: Option<SourceFile>,
    pub project: Option<SourceFile>,
    pub settings: Option<SourceFile>,
    pub local_settings: Option<SourceFile>,
    pub subproject: Option<SubprojectFiles>,
    pub variables: Vec<(String, String)>,
    pub flags: Vec<Flag>,
}

/// The settings of the subproject in which ralph was started. Their paths and commands start at its folder.
#[derive(Clone, Debug, Default)]
pub struct SubprojectFiles {
    pub folder: String,
    pub project: Option<SourceFile>,
    pub settings: Option<SourceFile>,
    pub local_settings: Option<SourceFile>,
}

/// The keys of one file.
#[derive(Default)]
struct FileKeys {
    known: Vec<(&'static ConfigKey, Value)>,
    foreign: Vec<&'static str>,
    /// A sentence for each key that is unknown or out of place.
    faults: Vec<String>,
}

/// A settings file that has been read.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The name that messages give the file.
    pub name: String,
    pub text: String,
}

/// A flag of the command line that sets a key.
#[derive(Clone, Debug)]
pub struct Flag {
    /// The flag as it is typed, such as `--max`.
    pub name: &'static str,
    /// The key that it sets: `limits.max_iterations`.
    pub key: &'static str,
    pub value: Value,
}

/// Where a setting comes from. The variants are in order of strength, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    User,
    Project,
    Settings,
    LocalSettings,
    Subproject,
    SubprojectSettings,
    SubprojectLocalSettings,
    Variables,
    Flags,
}

impl Layer {
    pub fn is_json(self) -> bool {
        matches!(
            self,
            Layer::Settings
                | Layer::LocalSettings
                | Layer::SubprojectSettings
                | Layer::SubprojectLocalSettings
        )
    }

    /// How this layer writes `key`, if it can.
    pub fn spelling(self, key: &ConfigKey) -> Option<&'static str> {
        if self.is_json() {
            key.json
        } else if key.in_toml {
            Some(key.name)
        } else {
            None
        }
    }
}

/// One value that one layer gives one key, not yet checked.
pub struct KeyAssignment<'a> {
    pub layer: Layer,
    /// The name of the file, variable or flag that gave the value.
    pub source: &'a str,
    pub key: &'static ConfigKey,
    pub value: Value,
}

impl KeyAssignment<'_> {
    pub fn spelling(&self) -> &'static str {
        self.layer.spelling(self.key).unwrap_or(self.key.name)
    }

    /// The source and the key, with which an error about the value starts.
    pub fn place(&self) -> String {
        format!("{}: {}", self.source, self.spelling())
    }
}

impl Sources {
    /// The files that are there, weakest first.
    pub(super) fn files(&self) -> Vec<(Layer, &SourceFile)> {
        let mut files = vec![
            (Layer::User, &self.user),
            (Layer::Project, &self.project),
            (Layer::Settings, &self.settings),
            (Layer::LocalSettings, &self.local_settings),
        ];
        if let Some(inner) = &self.subproject {
            files.extend([
                (Layer::Subproject, &inner.project),
                (Layer::SubprojectSettings, &inner.settings),
                (Layer::SubprojectLocalSettings, &inner.local_settings),
            ]);
        }
        files.into_iter().filter_map(|(layer, file)| Some((layer, file.as_ref()?))).collect()
    }

    /// What the layers set, weakest first: by layer, and within one from general keys to specific ones. With it
    /// come the keys of other tools, which set nothing.
    pub(super) fn assignments(&self) -> Result<(Vec<KeyAssignment<'_>>, Vec<&'static str>)> {
        let mut all = Vec::new();
        let mut foreign = Vec::new();
        let mut faults = Vec::new();
        for (layer, file) in self.files() {
            let found = read_file(layer, &file.text).with_context(|| file.name.clone())?;
            foreign.extend(found.foreign);
            faults.extend(found.faults.iter().map(|fault| format!("{}: {fault}", file.name)));
            for (key, value) in found.known {
                let mut assignment = KeyAssignment { layer, source: &file.name, key, value };
                if let Some(inner) = self.subproject.as_ref().filter(|_| layer >= Layer::Subproject) {
                    subproject::move_to_root(&mut assignment, &inner.folder)?;
                }
                all.push(assignment);
            }
        }
        ensure!(faults.is_empty(), faults.join("\n"));
        for (name, value) in &self.variables {
            if let Some(key) = KEYS.iter().find(|key| key.variable == Some(name)) {
                all.push(KeyAssignment {
                    layer: Layer::Variables,
                    source: name,
                    key,
                    value: value.as_str().into(),
                });
            }
        }
        for flag in &self.flags {
            let key = ConfigKey::named(flag.key)
                .with_context(|| format!("{}: unknown key `{}`", flag.name, flag.key))?;
            all.push(KeyAssignment {
                layer: Layer::Flags,
                source: flag.name,
                key,
                value: flag.value.clone(),
            });
        }
        all.retain(|assignment| !values::is_unset(&assignment.value));
        all.sort_by_key(|assignment| (assignment.layer, specificity(assignment.key)));
        Ok((all, foreign))
    }
}

/// `claude.model` covers `agent.model` only to give a plain run its model; it is the more specific of the two.
fn specificity(key: &ConfigKey) -> u8 {
    match key.name {
        _ if key.covers.is_empty() => 2,
        "claude.model" => 1,
        _ => 0,
    }
}

fn read_file(layer: Layer, text: &str) -> Result<FileKeys> {
    let mut found = FileKeys::default();
    if text.trim().is_empty() {
        return Ok(found);
    }
    let document = if layer.is_json() { syntax::json(text)? } else { syntax::toml(text)? };
    let Value::Object(table) = document else { bail!("the file must hold one object, in {{ and }}") };
    for (name, value) in table.into_iter().filter(|(name, _)| name != "$schema") {
        collect(layer, &name, value, &mut found);
    }
    Ok(found)
}

fn collect(layer: Layer, path: &str, value: Value, found: &mut FileKeys) {
    if let Some(key) = KEYS.iter().find(|key| layer.spelling(key) == Some(path)) {
        return found.known.push((key, value));
    }
    if let Some(key) = foreign::keys(layer).find(|key| *key == path) {
        return found.foreign.push(key);
    }
    let spellings = KEYS.iter().filter_map(|key| layer.spelling(key)).chain(foreign::keys(layer));
    let members: Vec<&str> = spellings
        .filter(|spelling| spelling.split_once('.').is_some_and(|(table, _)| table == path))
        .collect();
    match value {
        Value::Object(table) if !table.is_empty() || !members.is_empty() => {
            for (name, value) in table {
                collect(layer, &format!("{path}.{name}"), value, found);
            }
        }
        _ if members.is_empty() => {
            found.faults.push(format!("unknown key `{}`; {}", one_line(path, 80), nearest_key(layer, path)));
        }
        Value::Null => {}
        _ => found.faults.push(format!("`{path}` is a table; set one of {}", members.join(", "))),
    }
}

/// Two names that are less alike than this have only chance in common.
const ALIKE: f64 = 0.6;

/// Advice on an unknown key. It also finds a key that was put in the wrong table, or spelled as another layer
/// spells it.
fn nearest_key(layer: Layer, path: &str) -> String {
    // The keys are reversed, so that the first of equals wins.
    let scored = KEYS.iter().rev().map(|key| (key, likeness_to_key(path, key)));
    let nearest = scored.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, score)| *score >= ALIKE);
    match nearest.map(|(key, _)| (key.name, layer.spelling(key))) {
        Some((_, Some(spelling))) => match spelling.split_once('.') {
            Some((table, name)) if !layer.is_json() => {
                format!("did you mean `{spelling}` (`{name}` under [{table}])?")
            }
            _ => format!("did you mean `{spelling}`?"),
        },
        Some((name, None)) => {
            let file = if layer.is_json() { super::PROJECT_FILE } else { super::SETTINGS_FILE };
            format!("did you mean `{name}`, which goes in {file}?")
        }
        None => {
            let mut tables: Vec<&str> =
                KEYS.iter().filter_map(|key| layer.spelling(key)?.split('.').next()).collect();
            tables.dedup();
            format!("this file takes {}", tables.join(", "))
        }
    }
}

/// How near `path` is to any spelling of `key`. A like table helps to choose among like names.
fn likeness_to_key(path: &str, key: &ConfigKey) -> f64 {
    let (table, name) = path.rsplit_once('.').unwrap_or(("", path));
    let scores = [Some(key.name), key.json, key.variable].into_iter().flatten().map(|spelling| {
        let (its_table, its_name) = spelling.rsplit_once('.').unwrap_or(("", spelling));
        let same_name = values::likeness(name, its_name).max(values::likeness(path, spelling));
        let same_table = if table.is_empty() { 0.0 } else { values::likeness(table, its_table) };
        if same_name.min(same_table) < ALIKE { same_name } else { same_name + same_table / 4.0 }
    });
    scores.fold(0.0, f64::max)
}
