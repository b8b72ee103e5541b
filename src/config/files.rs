//! Gathers the settings files and variables.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    Config, Flag, LOCAL_SETTINGS_FILE, PROJECT_FILE, SETTINGS_FILE, SourceFile, Sources, SubprojectFiles,
    subproject,
};
use crate::config;
use crate::os::files::read_text;

/// Every layer but the flags, for the project at `root` or a subproject of it.
pub fn sources(root: &Path, subproject: Option<&str>) -> Result<Sources> {
    let in_project = |name: &str| read(&root.join(name), name);
    let user = match config_folder().map(|folder| folder.join("ralph").join("config.toml")) {
        Some(path) => read(&path, &path.to_string_lossy())?,
        None => None,
    };
    Ok(Sources {
        user,
        project: in_project(PROJECT_FILE)?,
        settings: in_project(SETTINGS_FILE)?,
        local_settings: in_project(LOCAL_SETTINGS_FILE)?,
        subproject: subproject.map(|folder| of_subproject(root, folder)).transpose()?,
        variables: variables(),
        flags: Vec::new(),
    })
}

/// The project's settings, with these flags on top.
pub fn load(root: &Path, subproject: Option<&str>, flags: Vec<Flag>) -> Result<Config> {
    config::resolve(&Sources { flags, ..sources(root, subproject)? })
}

/// The settings that hold in the working directory.
pub fn load_here(root: &Path) -> Result<Config> {
    load(root, subproject::current(root).as_deref(), Vec::new())
}

fn of_subproject(root: &Path, folder: &str) -> Result<SubprojectFiles> {
    let in_folder = |name: &str| read(&root.join(folder).join(name), &format!("{folder}/{name}"));
    Ok(SubprojectFiles {
        folder: folder.to_owned(),
        project: in_folder(PROJECT_FILE)?,
        settings: in_folder(SETTINGS_FILE)?,
        local_settings: in_folder(LOCAL_SETTINGS_FILE)?,
    })
}

fn read(path: &Path, name: &str) -> Result<Option<SourceFile>> {
    Ok(read_text(path)?.map(|text| SourceFile { name: name.to_owned(), text }))
}

pub fn variables() -> Vec<(String, String)> {
    env::vars_os()
        .filter_map(|(name, value)| {
            let name = name.into_string().ok().filter(|name| name.starts_with("RALPH_"))?;
            Some((name, value.to_string_lossy().into_owned()))
        })
        .collect()
}

fn config_folder() -> Option<PathBuf> {
    let absolute = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    absolute("XDG_CONFIG_HOME").or_else(|| match env::consts::OS {
        "windows" => absolute("APPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => Some(env::home_dir()?.join(".config")),
    })
}
