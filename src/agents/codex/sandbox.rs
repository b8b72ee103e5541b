//! Finds the sandbox that the user has chosen in Codex's own settings, which ralph's default must not replace.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::agents::Setup;
use crate::agents::command::CommandLine;
use crate::os::files;

const SYSTEM_SETTINGS: &str = "/etc/codex/config.toml";

/// What the user's settings say about the sandbox.
pub enum Choice {
    Mode(String),
    /// A named set of permissions, which takes the place of a mode.
    Profile(String),
}

/// Codex's layers of settings, the weakest first. A file that cannot be read is left out: Codex itself reports it.
pub struct Settings(Vec<Table>);

impl Settings {
    pub fn read(line: &CommandLine, home: Option<&Path>, setup: &Setup) -> Settings {
        let mut paths = vec![PathBuf::from(SYSTEM_SETTINGS)];
        let profile = line.value(&["--profile", "-p"]);
        if let Some(home) = home {
            if !line.has(&["--ignore-user-config"]) {
                paths.push(home.join("config.toml"));
            }
            paths.extend(profile.iter().map(|name| home.join(format!("{name}.config.toml"))));
        }
        let mut settings = Settings(paths.iter().filter_map(|path| table_in(path)).collect());
        // Older versions keep their profiles inside the main file.
        let profile = profile.or_else(|| Some(settings.get(&["profile"])?.as_str()?.to_owned()));
        let inline = profile.and_then(|name| settings.get(&["profiles", &name])?.as_table().cloned());
        settings.0.extend(inline);
        if line.has(&["--trust"]) || settings.trusts(setup) {
            settings.0.extend(
                project_folders(setup).rev().filter_map(|at| table_in(&at.join(".codex/config.toml"))),
            );
        }
        settings.0.extend(line.values(&["--config", "-c"]).iter().filter_map(|setting| overriding(setting)));
        settings
    }

    pub fn choice(&self) -> Option<Choice> {
        self.0.iter().rev().find_map(|layer| {
            let text = |key| Some(layer.get(key)?.as_str()?.to_owned());
            text("sandbox_mode").map(Choice::Mode).or(text("default_permissions").map(Choice::Profile))
        })
    }

    pub fn allows_network(&self) -> bool {
        self.get(&["sandbox_workspace_write", "network_access"]).and_then(Value::as_bool) == Some(true)
    }

    /// A linked worktree is trusted if its main checkout is.
    fn trusts(&self, setup: &Setup) -> bool {
        let checkouts = setup.git_dirs.iter().filter_map(|git_dir| git_dir.parent());
        let level = project_folders(setup)
            .chain(checkouts)
            .find_map(|folder| self.get(&["projects", folder.to_str()?, "trust_level"])?.as_str());
        level == Some("trusted")
    }

    fn get(&self, keys: &[&str]) -> Option<&Value> {
        let (first, rest) = keys.split_first()?;
        self.0
            .iter()
            .rev()
            .find_map(|layer| rest.iter().try_fold(layer.get(*first)?, |value, key| value.get(key)))
    }
}

/// From the agent's folder up to the top of its checkout.
fn project_folders<'a>(setup: &Setup<'a>) -> std::vec::IntoIter<&'a Path> {
    let top = setup.folder.ancestors().position(|folder| folder.join(".git").exists());
    setup.folder.ancestors().take(top.unwrap_or(0) + 1).collect::<Vec<_>>().into_iter()
}

fn table_in(file: &Path) -> Option<Table> {
    files::read_text(file).ok()??.parse().ok()
}

/// `-c key=value`, where a value that is not TOML is a string.
fn overriding(setting: &str) -> Option<Table> {
    let (key, value) = setting.split_once('=')?;
    setting.parse().or_else(|_| format!("{key}={}", Value::from(value.trim())).parse()).ok()
}
