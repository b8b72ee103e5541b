//! pytest or unittest, in the project's own environment.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Folder, quote};

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "manage.py"];
const PYTEST_FILES: &[&str] =
    &["pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"];
const PYTEST_SECTIONS: &[(&str, &str)] =
    &[("pyproject.toml", "[tool.pytest"), ("setup.cfg", "[tool:pytest]"), ("tox.ini", "[pytest]")];
const NOT_SOURCE: &[&str] =
    &["node_modules", "target", "build", "dist", "vendor", "site-packages", "__pycache__"];
const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PYTHON_IN_VENV: &str = if cfg!(windows) { "\\Scripts\\python.exe" } else { "/bin/python" };

/// Bounds on the search, which may start in a folder as large as a home.
const MAX_DEPTH: usize = 6;
const MAX_ENTRIES: usize = 20_000;

/// For a project that says it is a Python one.
pub fn declared(folder: &Folder) -> Option<String> {
    if folder.has_any(MANIFESTS) || configures_pytest(folder) { undeclared(folder) } else { None }
}

/// For any folder that holds Python tests.
pub fn undeclared(folder: &Folder) -> Option<String> {
    let python = interpreter(folder);
    let has_program = python == SYSTEM_PYTHON && (folder.is_installed)("pytest");
    // From pipx or Homebrew, pytest is a program but no module. Only the module puts the root on the import path.
    let pytest = if has_program && cfg!(unix) {
        "PYTHONPATH=\".:$PYTHONPATH\" pytest".to_owned()
    } else {
        format!("{python} -m pytest")
    };
    if configures_pytest(folder) {
        return Some(pytest);
    }
    let mut files = test_files(folder.root);
    files.retain(|file| folder.mentions(&file.to_string_lossy(), "def test"));
    if files.is_empty() {
        None
    } else if depends_on_pytest(folder) {
        Some(pytest)
    } else if folder.mentions("manage.py", "django") {
        Some(format!("{python} manage.py test --noinput"))
    } else if !has_program && files.iter().all(|file| suits_unittest(folder, file)) {
        unittest(folder, &python, &files)
    } else {
        Some(pytest)
    }
}

fn configures_pytest(folder: &Folder) -> bool {
    folder.has_any(PYTEST_FILES)
        || PYTEST_SECTIONS.iter().any(|(file, section)| folder.mentions(file, section))
}

fn depends_on_pytest(folder: &Folder) -> bool {
    let lists_dependencies =
        |name: &str| MANIFESTS.contains(&name) || (name.contains("requirements") && name.ends_with(".txt"));
    folder.names_in(".").iter().any(|name| lists_dependencies(name) && folder.mentions(name, "pytest"))
}

fn interpreter(folder: &Folder) -> String {
    if folder.has("uv.lock") {
        return "uv run python".to_owned();
    }
    if folder.has("poetry.lock") {
        return "poetry run python".to_owned();
    }
    let local = [".venv", "venv"]
        .map(|venv| format!("{venv}{PYTHON_IN_VENV}"))
        .into_iter()
        .find(|path| folder.has(path));
    let is_poetry = || folder.mentions("pyproject.toml", "[tool.poetry]");
    local.unwrap_or_else(|| if is_poetry() { "poetry run python" } else { SYSTEM_PYTHON }.to_owned())
}

/// Relative to `root`.
fn test_files(root: &Path) -> Vec<PathBuf> {
    let is_ours = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign = || [".git", "pyvenv.cfg"].iter().any(|marker| entry.path().join(marker).exists());
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || !(name.starts_with('.') || NOT_SOURCE.contains(&&*name) || is_foreign())
    };
    let is_test = |name: &str| {
        name.strip_suffix(".py")
            .is_some_and(|stem| stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests")
    };
    WalkDir::new(root)
        .max_depth(MAX_DEPTH)
        .into_iter()
        .filter_entry(is_ours)
        .take(MAX_ENTRIES)
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(is_test))
        .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()))
        .collect()
}

/// unittest passes over test functions and plain classes in silence.
fn suits_unittest(folder: &Folder, file: &Path) -> bool {
    let needs_pytest = |line: &str| {
        ["def test", "async def test", "import pytest", "from pytest"]
            .iter()
            .any(|start| line.starts_with(start))
            || (line.starts_with("class Test") && !line.contains('('))
    };
    folder.text(&file.to_string_lossy()).is_some_and(|text| !text.lines().any(needs_pytest))
}

/// Discovery enters only packages and takes one pattern, so each plain folder and pattern gets its own run.
fn unittest(folder: &Folder, python: &str, files: &[PathBuf]) -> Option<String> {
    let is_package = |path: &Path| folder.root.join(path).join("__init__.py").exists();
    let runs: BTreeSet<(&Path, bool)> = files
        .iter()
        .filter_map(|file| {
            let start = file.ancestors().skip(1).find(|path| !is_package(path)).unwrap_or(Path::new(""));
            Some((start, file.file_name()?.to_str()?.starts_with("test")))
        })
        .collect();
    let command = |(start, has_default_pattern): (&Path, bool)| {
        let start = match start.to_str()? {
            "" => String::new(),
            path => format!(" -s {}", quote(path)?),
        };
        let pattern = if has_default_pattern { "" } else { " -p \"*_test.py\"" };
        Some(format!("{python} -m unittest discover{start}{pattern}"))
    };
    Some(runs.into_iter().map(command).collect::<Option<Vec<_>>>()?.join(" && "))
}
