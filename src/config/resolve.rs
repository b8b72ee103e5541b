//! Applies the layers to the defaults. A later layer wins, and within a layer the more specific key does.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use super::keys::{ConfigKey, KEYS};
use super::layers::{KeyAssignment, Layer, Sources};
use super::model::Config;
use super::{client, foreign};

const DEFAULT_COMPLETION_RESPONSE: &str = "DONE";

/// Each line of an error names the file, variable or flag, the key, and what to write instead.
pub fn resolve(sources: &Sources) -> Result<Config> {
    layered(sources).map_err(|error| anyhow!("{error:#}"))
}

fn layered(sources: &Sources) -> Result<Config> {
    let (mut assignments, foreign_keys) = sources.assignments()?;
    let gives_command = assignments.iter().any(|set| set.layer.is_json() && set.key.name == "agent.command");
    let is_claude = client::choose(&mut assignments)? == "claude";
    let mut config = apply(&assignments, is_claude)?;
    config.rules.subproject = sources.subproject.as_ref().map(|inner| inner.folder.clone());
    config.warning = foreign::warning(&foreign_keys);
    let files = sources.files();
    let inner_files = files.iter().filter(|(layer, _)| *layer >= Layer::Subproject);
    config.subproject_files = inner_files.map(|(_, file)| file.name.clone()).collect();
    if let Some((_, file)) = files.iter().find(|(layer, _)| layer.is_json()) {
        ensure!(
            gives_command,
            "{}: agent.command is required; add \"agent\": {{\"command\": \"claude\"}}",
            file.name
        );
        config.completion_response.get_or_insert_with(|| DEFAULT_COMPLETION_RESPONSE.to_owned());
    }
    if !config.regent.enabled {
        switch_off_regent(&mut config);
    }
    Ok(config)
}

fn apply(assignments: &[KeyAssignment], is_claude: bool) -> Result<Config> {
    let mut config = Config::default();
    for assignment in assignments {
        let KeyAssignment { layer, source, key, value } = assignment;
        (key.field)(&mut config).set(value).with_context(|| assignment.place())?;
        config.sources.insert(key.name, (*source).to_owned());
        if key.name == "claude.model" && !is_claude {
            continue;
        }
        for covered in key.covers.iter().copied().filter_map(ConfigKey::named) {
            // A file's general cap is sized for building: it does not lift the small default for planning.
            let keeps_default = covered.name == "plan.max_iterations"
                && *layer < Layer::Variables
                && config.source(covered.name).is_none();
            if !keeps_default {
                (covered.field)(&mut config).set(value)?;
                config.sources.insert(covered.name, format!("{source} ({})", assignment.spelling()));
            }
        }
    }
    Ok(config)
}

fn switch_off_regent(config: &mut Config) {
    config.rules.retry.max_retries = 0;
    config.regent.hang_timeout = None;
    config.regent.rollback_on_test_failure = false;
    let source = format!("{} (regent.enabled)", config.source("regent.enabled").unwrap_or_default());
    for key in ["regent.max_retries", "regent.hang_timeout_seconds", "regent.rollback_on_test_failure"] {
        config.sources.insert(key, source.clone());
    }
}

/// One key with its resolved value and where that came from, as `ralph config` shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct ResolvedKey {
    pub key: &'static str,
    /// The value is null when the key has none.
    pub value: Value,
    /// What having no value means.
    pub unset: &'static str,
    /// The source is `None` for a key at its default.
    pub source: Option<String>,
}

impl Config {
    /// The file, variable or flag that set `key`. `None` if it is at its default.
    pub fn source(&self, key: &str) -> Option<&str> {
        self.sources.get(key).map(String::as_str)
    }

    /// Every key, in the order of the manual.
    pub fn entries(&self) -> Vec<ResolvedKey> {
        let mut config = self.clone();
        let entry = |key: &ConfigKey| ResolvedKey {
            key: key.name,
            value: (key.field)(&mut config).get(),
            unset: key.unset,
            source: self.source(key.name).map(str::to_owned),
        };
        KEYS.iter().map(entry).collect()
    }
}
