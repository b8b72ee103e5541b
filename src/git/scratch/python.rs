//! Makes Python import the copy's code where the project is installed as editable.
//!
//! A virtual environment in the project, on `PATH` or in a tool's keeping gets a stand-in with the same packages, whose
//! launchers and path files name the copy. Any other interpreter gets a `sitecustomize` module that turns
//! imports from the live tree to the copy.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use serde_json::Value;

use super::layout::{Layout, Source, small_text};
use super::redirect::Redirects;
use super::{entries_of, name_of};
use crate::os::process::Job;

const STARTUP_FOLDER: &str = "python";
const STAND_IN_FOLDER: &str = "environment";
/// A file that shows a tool is in use, and the command that prints where it keeps the environment.
const MANAGERS: [(&str, &str, &[&str]); 2] =
    [("poetry.lock", "poetry", &["env", "info", "--path"]), ("Pipfile", "pipenv", &["--venv"])];
const MANAGERS_DEADLINE: Duration = Duration::from_secs(30);
/// The way from an environment's root to its packages and launchers, in which each entry is looked at.
const OPENED: [&str; 6] = ["bin", "Scripts", "lib", "Lib", "lib64", "site-packages"];

/// Writes the startup module into `slot`. If the active environment lies outside the project, it is added to
/// `redirects` and returned, with the layout of its stand-in.
pub fn prepare(slot: &Path, redirects: &mut Redirects) -> Result<Option<(PathBuf, Layout)>> {
    let startup = slot.join(STARTUP_FOLDER);
    fs::create_dir_all(&startup)?;
    fs::write(startup.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
    let roots = [redirects.copy_root()].into_iter().chain(redirects.live_roots());
    fs::write(
        startup.join("roots"),
        Vec::from_iter(roots.map(|root| root.as_os_str().as_encoded_bytes())).join(&0),
    )?;

    let environment = active_environment().or_else(|| managed_environment(redirects.live_root()));
    let Some(active) = environment.filter(|active| redirects.of_path(active).is_none()) else {
        return Ok(None);
    };
    redirects.add(&active, &stand_in(slot));
    let mut files = Layout::default();
    share(Path::new(""), &active, redirects, &mut files);
    Ok(Some((active, files)))
}

pub fn stand_in(slot: &Path) -> PathBuf {
    slot.join(STAND_IN_FOLDER)
}

/// The variables that Python, and the tools that start it, need in the copy.
pub fn variables(slot: &Path, redirects: &Redirects) -> Vec<(String, String)> {
    let mut variables = vec![("PYTHONPATH".to_owned(), search_path(slot, redirects))];
    let stand_in = stand_in(slot);
    if stand_in.is_dir() {
        variables.push(("VIRTUAL_ENV".to_owned(), stand_in.display().to_string()));
    }
    variables
}

fn search_path(slot: &Path, redirects: &Redirects) -> String {
    let startup = slot.join(STARTUP_FOLDER).display().to_string();
    let separator = if cfg!(windows) { ';' } else { ':' };
    match env::var("PYTHONPATH") {
        Ok(users) if !users.is_empty() => format!("{startup}{separator}{}", redirects.in_search_path(&users)),
        _ => startup,
    }
}

fn active_environment() -> Option<PathBuf> {
    let search_path = env::var_os("PATH")?;
    let mut above_entries =
        env::split_paths(&search_path).filter_map(|entry| Some(entry.parent()?.to_owned()));
    above_entries.find(|folder| folder.is_absolute() && folder.join("pyvenv.cfg").is_file())
}

/// The environment that Poetry or Pipenv keeps for the project. They go by its path, and would give a copy an
/// empty one.
fn managed_environment(live_root: &Path) -> Option<PathBuf> {
    let (_, program, arguments) = MANAGERS.iter().find(|(file, ..)| live_root.join(file).is_file())?;
    let answer = Job::new(*program, live_root, MANAGERS_DEADLINE).args(*arguments).capture().ok()?;
    let folder = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim());
    if folder.is_absolute() && folder.join("pyvenv.cfg").is_file() { Some(folder) } else { None }
}

/// Makes `path` in the copy stand in for `live`, which is a virtual environment or a folder on the way to its
/// packages.
pub fn share(path: &Path, live: &Path, redirects: &Redirects, layout: &mut Layout) {
    let holds_packages = name_of(live) == "site-packages";
    for entry in entries_of(live) {
        let name = name_of(&entry);
        let inside = path.join(entry.file_name().unwrap_or_default());
        let is_on_the_way = OPENED.contains(&name) || name.starts_with("python") || name.starts_with("pypy");
        if name == "__pycache__" {
            continue;
        } else if holds_packages && is_projects_record(&entry, redirects, layout)
            || !holds_packages && is_on_the_way && entry.is_dir() && !entry.is_symlink()
        {
            share(&inside, &entry, redirects, layout);
        } else if name.ends_with(".exe") {
            // Windows finds the environment from the real place of the program.
            layout.add(inside, Source::File(entry));
        } else {
            if name.ends_with(".pth")
                && small_text(&entry).is_some_and(|text| text.contains("build/__editable__"))
            {
                layout.distrust(format!("{name} installs the project as a tree of links to the live tree"));
            }
            layout.share(inside, &entry, redirects);
        }
    }
}

/// Whether this folder is the record of an install of the project, which an installer in the copy may delete.
fn is_projects_record(folder: &Path, redirects: &Redirects, layout: &mut Layout) -> bool {
    if !name_of(folder).ends_with(".dist-info") {
        return false;
    }
    let Some(text) = small_text(&folder.join("direct_url.json")) else { return false };
    if redirects.in_text(&text) == text {
        return false;
    }
    let origin: Value = serde_json::from_str(&text).unwrap_or_default();
    if origin["dir_info"].is_object() && origin["dir_info"]["editable"] != true {
        let package = name_of(folder).trim_end_matches(".dist-info");
        layout.distrust(format!(
            "{package} is installed as a copy of the project; install it with `pip install -e`"
        ));
    }
    true
}
