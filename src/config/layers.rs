//! Turns files, variables and flags into one list of assignments to known keys.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::keys::{KEYS, Key};
use super::{syntax, values};
use crate::text::one_line;

/// Everything that can set a key, weakest first.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub user: Option<SourceFile>,
    pub project: Option<SourceFile>,
    pub settings: Option<SourceFile>,
    pub local_settings: Option<SourceFile>,
    pub variables: Vec<(String, String)>,
    pub flags: Vec<Flag>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Flag {
    /// As typed: `--max`.
    pub name: &'static str,
    /// The key that it sets: `limits.max_iterations`.
    pub key: &'static str,
    pub value: String,
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    User,
    Project,
    Settings,
    LocalSettings,
    Variables,
    Flags,
}

impl Layer {
    pub fn is_json(self) -> bool {
        matches!(self, Layer::Settings | Layer::LocalSettings)
    }

    /// How this layer writes `key`, if it can.
    pub fn spelling(self, key: &Key) -> Option<&'static str> {
        if self.is_json() { key.json } else { key.in_toml.then_some(key.name) }
    }
}

pub struct Assignment<'a> {
    pub layer: Layer,
    /// The file, variable or flag.
    pub source: &'a str,
    pub key: &'static Key,
    pub value: Value,
}

impl Assignment<'_> {
    pub fn spelling(&self) -> &'static str {
        self.layer.spelling(self.key).unwrap_or(self.key.name)
    }

    /// Where an error points.
    pub fn place(&self) -> String {
        format!("{}: {}", self.source, self.spelling())
    }
}

impl Sources {
    /// What the layers set, weakest first: by layer, and within one from general keys to specific ones.
    pub(super) fn assignments(&self) -> Result<Vec<Assignment<'_>>> {
        let mut all = Vec::new();
        let files = [
            (Layer::User, &self.user),
            (Layer::Project, &self.project),
            (Layer::Settings, &self.settings),
            (Layer::LocalSettings, &self.local_settings),
        ];
        for (layer, file) in files {
            let Some(file) = file else { continue };
            let found = read_file(layer, &file.text).with_context(|| file.name.clone())?;
            all.extend(found.into_iter().map(|(key, value)| Assignment {
                layer,
                source: &file.name,
                key,
                value,
            }));
        }
        for (name, value) in &self.variables {
            if let Some(key) = KEYS.iter().find(|key| key.variable == Some(name)) {
                all.push(Assignment {
                    layer: Layer::Variables,
                    source: name,
                    key,
                    value: value.as_str().into(),
                });
            }
        }
        for flag in &self.flags {
            let key =
                Key::named(flag.key).with_context(|| format!("{}: unknown key `{}`", flag.name, flag.key))?;
            all.push(Assignment {
                layer: Layer::Flags,
                source: flag.name,
                key,
                value: flag.value.as_str().into(),
            });
        }
        all.retain(|assignment| !values::is_unset(&assignment.value));
        all.sort_by_key(|assignment| (assignment.layer, specificity(assignment.key)));
        Ok(all)
    }
}

/// `claude.model` covers `agent.model` only to give a plain run its model; it is the more specific of the two.
fn specificity(key: &Key) -> u8 {
    match key.name {
        _ if key.covers.is_empty() => 2,
        "claude.model" => 1,
        _ => 0,
    }
}

fn read_file(layer: Layer, text: &str) -> Result<Vec<(&'static Key, Value)>> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let document = if layer.is_json() { syntax::json(text)? } else { syntax::toml(text)? };
    let Value::Object(table) = document else { bail!("the file must hold one object, in {{ and }}") };
    let mut found = Vec::new();
    for (name, value) in table.into_iter().filter(|(name, _)| name != "$schema") {
        collect(layer, &name, value, &mut found)?;
    }
    Ok(found)
}

fn collect(layer: Layer, path: &str, value: Value, found: &mut Vec<(&'static Key, Value)>) -> Result<()> {
    if let Some(key) = KEYS.iter().find(|key| layer.spelling(key) == Some(path)) {
        found.push((key, value));
        return Ok(());
    }
    let members: Vec<&str> = KEYS
        .iter()
        .filter_map(|key| layer.spelling(key))
        .filter(|spelling| spelling.split_once('.').is_some_and(|(table, _)| table == path))
        .collect();
    match value {
        Value::Object(table) if !table.is_empty() || !members.is_empty() => table
            .into_iter()
            .try_for_each(|(name, value)| collect(layer, &format!("{path}.{name}"), value, found)),
        _ if members.is_empty() => {
            bail!("unknown key `{}`; {}", one_line(path, 80), nearest_key(layer, path))
        }
        Value::Null => Ok(()),
        _ => bail!("`{path}` is a table; set one of {}", members.join(", ")),
    }
}

/// Also finds a key that was put in the wrong table, or spelled as another layer spells it.
fn nearest_key(layer: Layer, path: &str) -> String {
    let (table, name) = path.rsplit_once('.').unwrap_or(("", path));
    let score = |key: &Key| {
        let scores = [Some(key.name), key.json, key.variable].into_iter().flatten().map(|spelling| {
            let (its_table, its_name) = spelling.rsplit_once('.').unwrap_or(("", spelling));
            let same_table = if table.is_empty() { 0.0 } else { values::likeness(table, its_table) };
            values::likeness(name, its_name).max(values::likeness(path, spelling)) + same_table / 4.0
        });
        scores.fold(0.0, f64::max)
    };
    // Reversed, so that the first of equals wins.
    let nearest =
        KEYS.iter().rev().max_by(|a, b| score(a).total_cmp(&score(b))).filter(|key| score(key) >= 0.6);
    match nearest.map(|key| (key.name, layer.spelling(key))) {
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
