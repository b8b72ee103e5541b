//! What a client's settings say about ralph, and what in them would keep it from working.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::agents::hook::HookEvent;
use crate::agents::hook_settings::files::{self, Registration};
use crate::agents::hook_settings::{Flaw, HookMode};
use crate::agents::host::Host;
use crate::cli::checklist::Item;
use crate::config::{self, Config};

/// One client's settings, as a session that starts in one folder would merge them.
///
/// It is read once, and the checks of `doctor` and the advice of `init` are questions to it.
pub struct HookSetup {
    pub client: Host,
    /// Where the session starts.
    pub project_dir: PathBuf,
    pub registrations: Vec<Registration>,
    /// The folder of the installed plugin, whose entries fill in for the events that the settings leave out.
    pub plugin: Option<PathBuf>,
    /// The settings files that exist, with their content. Later files win.
    files: Vec<(PathBuf, Result<Value>)>,
}

impl HookSetup {
    pub fn load(client: Host, project_dir: &Path) -> Self {
        let plugin = files::plugin(client, project_dir);
        let mut registrations = files::registrations(client, project_dir);
        if let Some(folder) = &plugin {
            let of_plugin = files::plugin_registrations(folder).into_iter();
            registrations.extend(of_plugin.filter(|entry| !files::answers(project_dir, entry.hook.event)));
        }
        let mut found = Vec::new();
        for file in files::files(client, project_dir) {
            if let Some(settings) = files::read(&file).transpose() {
                found.push((file, settings));
            }
        }
        HookSetup { client, project_dir: project_dir.to_owned(), registrations, plugin, files: found }
    }

    pub fn entries_for(&self, event: HookEvent) -> impl Iterator<Item = &Registration> {
        self.registrations.iter().filter(move |entry| entry.hook.event == event)
    }

    pub fn entry_for(&self, event: HookEvent) -> Option<&Registration> {
        self.entries_for(event).last()
    }

    /// Whether ralph was set up for this client, even if its settings have been damaged since.
    pub fn is_in_use(&self, root: &Path) -> bool {
        // Entries that a client merely takes from another's file do not show that anybody uses it.
        self.registrations.iter().any(|entry| self.lender_of(entry).is_none())
            || root.join(self.skill_file()).exists()
    }

    /// The variables that the settings add to every hook's environment.
    pub fn env(&self) -> BTreeMap<String, String> {
        let pairs = self.readable().filter_map(|(_, settings)| settings["env"].as_object()).flatten();
        pairs.map(|(name, value)| (name.clone(), variable_text(value))).collect()
    }

    /// ralph's configuration as the hook would see it when a run starts.
    pub fn config(&self, root: &Path) -> Result<Config> {
        let mut sources = config::files::sources(root, config::subproject::current(root).as_deref())?;
        let starter = self.entry_for(HookEvent::Prompt).or(self.entry_for(HookEvent::Stop));
        let mut variables = BTreeMap::from_iter(sources.variables);
        variables.extend(self.env());
        variables.extend(starter.into_iter().flat_map(|entry| entry.hook.command.variables()));
        sources.variables = variables.into_iter().filter(|(name, _)| name.starts_with("RALPH_")).collect();
        config::resolve(&sources)
    }

    pub fn is_the_plugins(&self, file: &Path) -> bool {
        self.plugin.as_ref().is_some_and(|folder| file.starts_with(folder))
    }

    pub fn name_of(&self, file: &Path) -> String {
        if self.is_the_plugins(file) {
            return "the plugin".to_owned();
        }
        file.strip_prefix(&self.project_dir).unwrap_or(file).display().to_string()
    }

    /// The command that repairs an entry and keeps its place and mode.
    pub fn init_for(&self, entry: &Registration) -> String {
        let is_local = self.client.row().settings.local.is_some_and(|file| entry.file.ends_with(file));
        let local = if is_local { " --local" } else { "" };
        let always = if entry.hook.mode == HookMode::OnRequest { "" } else { " --always" };
        format!("`{}{local}{always}`", self.client.init())
    }

    pub fn unreadable_files(&self) -> impl Iterator<Item = Item> {
        self.files.iter().filter_map(|(file, settings)| {
            let text = format!("{}: {:#}", self.name_of(file), settings.as_ref().err()?);
            Some(Item::failure("settings", text, "fix the file; until then no hook in it runs"))
        })
    }

    /// Whether ralph hears of every event that it needs.
    pub fn coverage(&self, root: &Path) -> Vec<Item> {
        let Some(stop) = self.entry_for(HookEvent::Stop) else {
            return vec![Item::failure(
                "settings",
                format!("ralph is not registered as a {} hook", self.client.name_of(HookEvent::Stop)),
                format!("run `{}`", self.client.init()),
            )];
        };
        let fix = format!("run {}", self.init_for(stop));
        let reach = match stop.hook.mode {
            HookMode::OnRequest => "supervises a session on request",
            HookMode::Always => "supervises every session",
            HookMode::Trusting => "supervises every session, and checks no gate",
        };
        let mut items = vec![Item::good("settings", format!("{} {reach}", self.name_of(&stop.file)))];

        let events = self.client.events().iter().map(|(event, ..)| *event);
        let missing: Vec<_> = events.filter(|event| self.entry_for(*event).is_none()).collect();
        if !missing.is_empty() {
            let losses = missing.iter().map(|event| {
                format!("no {} entry: {}", self.client.name_of(*event), loss_without(*event, stop.hook.mode))
            });
            let never_starts = stop.hook.mode == HookMode::OnRequest && missing.contains(&HookEvent::Prompt);
            let item = if never_starts { Item::failure } else { Item::warning };
            items.push(item("events", losses.collect::<Vec<_>>().join("\n"), &fix));
        }
        if stop.hook.mode == HookMode::OnRequest && !self.has_command(root) {
            items.push(Item::warning(
                self.client.command(),
                format!("the command's file, {}, is missing", self.skill_file()),
                &fix,
            ));
        }
        items
    }

    /// Whatever silences ralph's entries, or runs them twice.
    pub fn obstacles(&self) -> Vec<Item> {
        let found =
            [self.switched_off(), self.managed_only(), self.plugins_only(), self.flawed(), self.doubled()];
        found.into_iter().flatten().collect()
    }

    fn skill_file(&self) -> &'static str {
        self.client.row().skill[0].file
    }

    fn has_command(&self, root: &Path) -> bool {
        let beside_settings = self.registrations.iter().filter_map(|entry| entry.file.parent());
        self.plugin.is_some()
            || root.join(self.skill_file()).exists()
            || beside_settings.into_iter().any(|folder| folder.join("skills/ralph").exists())
    }

    fn switched_off(&self) -> Option<Item> {
        let by_config =
            self.readable().filter_map(|(file, it)| Some((file, it["hooksConfig"]["enabled"].as_bool()?)));
        let (file, key) = match by_config.last() {
            Some((file, false)) => (file, "hooksConfig"),
            _ => (self.file_that_sets("disableAllHooks")?, "disableAllHooks"),
        };
        let text = format!("{} switches every hook off", self.name_of(file));
        Some(Item::failure("hooks", text, format!("remove its \"{key}\"")))
    }

    fn managed_only(&self) -> Option<Item> {
        let managed = (self.client.row().settings.managed)();
        let file = self.file_that_sets("allowManagedHooksOnly").filter(|file| managed.contains(file))?;
        if self.entries_for(HookEvent::Stop).any(|entry| managed.contains(&entry.file)) {
            return None;
        }
        let text = format!("{} allows only an administrator's hooks", file.display());
        Some(Item::failure("hooks", text, "ask for ralph to be registered there"))
    }

    fn plugins_only(&self) -> Option<Item> {
        let managed = (self.client.row().settings.managed)();
        let (file, _) =
            self.readable().find(|(file, settings)| managed.contains(file) && locks_hooks(settings))?;
        let is_allowed =
            |entry: &Registration| managed.contains(&entry.file) || self.is_the_plugins(&entry.file);
        if self.entries_for(HookEvent::Stop).all(is_allowed) {
            return None;
        }
        let text = format!("{} allows only the hooks of plugins and of an administrator", file.display());
        Some(Item::failure("hooks", text, "run `ralph init --remove`, and install ralph's plugin"))
    }

    fn flawed(&self) -> Option<Item> {
        let (entry, flaw) = self.registrations.iter().find_map(|entry| Some((entry, entry.hook.flaw?)))?;
        let (fault, effect, fix) = match flaw {
            Flaw::Async => ("is async", "does not wait for its answer", "remove its \"async\""),
            Flaw::Conditional => ("has a condition", "passes it over", "remove its \"if\""),
            Flaw::BadTimeout => (
                "has a bad timeout",
                "ignores it",
                "make its \"timeout\" a number of seconds above 0, without quotes",
            ),
        };
        let event = &entry.hook.event_name;
        let file = self.name_of(&entry.file);
        let client = self.client.name();
        Some(Item::failure(
            "hooks",
            format!("the {event} entry in {file} {fault}, so {client} {effect}"),
            fix,
        ))
    }

    /// The client runs identical commands once, so only different ones are a fault.
    fn doubled(&self) -> Option<Item> {
        let (first, second) = self.registrations.iter().find_map(|first| {
            // A client that also reads another's folder marks its events, so that each counts once.
            let mut others =
                self.registrations.iter().filter(|other| self.lender_of(other) == self.lender_of(first));
            Some((
                first,
                others.find(|other| {
                    other.hook.event == first.hook.event && other.hook.command != first.hook.command
                })?,
            ))
        })?;
        let [one, other] =
            [first, second].map(|entry| format!("`{}` in {}", entry.hook.command, self.name_of(&entry.file)));
        let text = format!("ralph is registered twice for {}:\n{one}\n{other}", first.hook.event_name);
        Some(Item::failure("hooks", text, "remove one of them, or make the two commands the same"))
    }

    /// The other host whose file holds the entry, if any.
    fn lender_of(&self, entry: &Registration) -> Option<Host> {
        let mut others = Host::project_files().filter(|(host, _)| *host != self.client);
        others.find(|(_, file)| entry.file.ends_with(file)).map(|(host, _)| host)
    }

    /// The file that has the last word on a switch, if that word is `true`.
    fn file_that_sets(&self, switch: &str) -> Option<&PathBuf> {
        let said = self.readable().filter_map(|(file, settings)| Some((file, settings[switch].as_bool()?)));
        let (file, is_on) = said.last()?;
        if is_on { Some(file) } else { None }
    }

    fn readable(&self) -> impl Iterator<Item = (&PathBuf, &Value)> {
        self.files.iter().filter_map(|(file, settings)| Some((file, settings.as_ref().ok()?)))
    }
}

/// The setting is `true` for every kind of customization, or a list of kinds.
fn locks_hooks(settings: &Value) -> bool {
    let locked = &settings["strictPluginOnlyCustomization"];
    *locked == true || locked.as_array().is_some_and(|kinds| kinds.contains(&"hooks".into()))
}

fn variable_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn loss_without(event: HookEvent, mode: HookMode) -> &'static str {
    match event {
        HookEvent::Prompt if mode == HookMode::OnRequest => "no run can ever start",
        HookEvent::Prompt => "the first turn's changes go unchecked",
        HookEvent::MidTurn => "limits hold only between turns",
        HookEvent::SessionStart => "the task is not restated after a compaction",
        HookEvent::ApiFailure => "a run does not notice that an API error cut a turn off",
        _ => "a run does not notice at once that its session closed",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agents::hook_settings::{HookCommand, HookEntry};

    /// Whether these managed settings are found to silence a Stop entry in `file`.
    fn silences(managed: Value, file: &Path) -> bool {
        let hook = HookEntry {
            event: HookEvent::Stop,
            event_name: "Stop".into(),
            timeout: Default::default(),
            command: HookCommand::Shell("ralph hook".into()),
            mode: HookMode::Always,
            flaw: None,
        };
        let setup = HookSetup {
            client: Host::Claude,
            project_dir: "project".into(),
            registrations: vec![Registration { file: file.to_owned(), hook }],
            plugin: Some("plugin".into()),
            files: vec![(managed_file(), Ok(managed))],
        };
        !setup.obstacles().is_empty()
    }

    fn managed_file() -> PathBuf {
        (Host::Claude.row().settings.managed)().remove(0)
    }

    #[test]
    fn an_administrator_can_lock_hooks_out() {
        let files =
            ["project/.claude/settings.json".into(), "plugin/hooks/hooks.json".into(), managed_file()];
        for (managed, silenced) in [
            (json!({"strictPluginOnlyCustomization": true}), [true, false, false]),
            (json!({"strictPluginOnlyCustomization": ["skills", "hooks"]}), [true, false, false]),
            (json!({"strictPluginOnlyCustomization": ["skills"]}), [false, false, false]),
            (json!({"allowManagedHooksOnly": true}), [true, true, false]),
        ] {
            assert_eq!(files.each_ref().map(|file| silences(managed.clone(), file)), silenced, "{managed}");
        }
    }
}
