//! Chooses between Python's test frameworks, finds the project's own interpreter, and puts ralph's
//! shim in its way.

use std::path::Path;

use toml::{Table, Value};

use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::runner::ProjectFolder;

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "manage.py"];
const PYTEST_FILES: &[&str] =
    &["pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"];
const PYTEST_SECTIONS: &[(&str, &str)] =
    &[("pyproject.toml", "[tool.pytest"), ("setup.cfg", "[tool:pytest]"), ("tox.ini", "[pytest]")];
/// pytest or a plugin in a list of packages, and not in a comment or at the start of a command.
static PYTEST_REQUIREMENT: Pattern =
    re(r#"^(?:[^#\n]*["'=]|)[ \t]*pytest[\w-]*[ \t]*(?:["'=<>~!\[;,@#\\]|\([<>=]|\r?$)"#);
const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PYTHON_IN_VENV: &str = if cfg!(windows) { "\\Scripts\\python.exe" } else { "/bin/python" };

pub enum Framework<'a> {
    Pytest,
    Django,
    /// It holds the test files, since discovery has to be pointed at them.
    Unittest(Vec<&'a Path>),
}

/// Whether the project says that it is a Python one.
pub fn is_declared(folder: &dyn ProjectFolder) -> bool {
    folder.has_any(MANIFESTS) || configures_pytest(folder)
}

/// `None` for a folder that holds no Python tests.
pub fn framework(folder: &dyn ProjectFolder) -> Option<Framework<'_>> {
    if configures_pytest(folder) {
        return Some(Framework::Pytest);
    }
    let files = test_files(folder);
    if files.is_empty() {
        None
    } else if depends_on_pytest(folder) {
        Some(Framework::Pytest)
    } else if folder.mentions("manage.py", "django") {
        Some(Framework::Django)
    } else if !has_pytest_program(folder) && files.iter().all(|file| suits_unittest(folder, file)) {
        Some(Framework::Unittest(files))
    } else {
        Some(Framework::Pytest)
    }
}

/// Whether the project has no environment of its own, and pytest is on the `PATH`.
pub fn has_pytest_program(folder: &dyn ProjectFolder) -> bool {
    interpreter(folder) == SYSTEM_PYTHON && folder.is_installed("pytest")
}

fn configures_pytest(folder: &dyn ProjectFolder) -> bool {
    folder.has_any(PYTEST_FILES)
        || PYTEST_SECTIONS.iter().any(|(file, section)| folder.mentions(file, section))
}

fn depends_on_pytest(folder: &dyn ProjectFolder) -> bool {
    let mut lists = folder.names_in(".");
    lists.retain(|name| lists_dependencies(name));
    lists.iter().filter_map(|name| folder.text(name)).any(|text| PYTEST_REQUIREMENT.matches(&text))
}

fn lists_dependencies(name: &str) -> bool {
    MANIFESTS.contains(&name) || (name.contains("requirements") && name.ends_with(".txt"))
}

pub fn interpreter(folder: &dyn ProjectFolder) -> String {
    let in_venv = [".venv", "venv"].map(|venv| format!("{venv}{PYTHON_IN_VENV}"));
    // A lock file is committed for everyone, also for those who made their environment without its tool.
    let has_venv = in_venv.iter().any(|path| folder.has(path));
    if folder.has("uv.lock") && (!has_venv || folder.is_installed("uv")) {
        return format!("uv run {}python", uv_option(folder).unwrap_or_default());
    }
    if folder.has("poetry.lock") && (!has_venv || folder.is_installed("poetry")) {
        return "poetry run python".to_owned();
    }
    match in_venv.into_iter().find(|path| folder.has(path)) {
        Some(path) => path,
        None if folder.mentions("pyproject.toml", "[tool.poetry]") => "poetry run python".to_owned(),
        None if folder.has("Pipfile") && folder.is_installed("pipenv") => "pipenv run python".to_owned(),
        None => match hatch_environment(folder) {
            Some(name) => format!("hatch run {name}:python"),
            None => SYSTEM_PYTHON.to_owned(),
        },
    }
}

fn toml_file(folder: &dyn ProjectFolder, name: &str) -> Option<Table> {
    folder.text(name)?.parse().ok()
}

fn lists_pytest(requirements: Option<&Value>) -> bool {
    let mut names = requirements.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    names.any(|name| name.starts_with("pytest"))
}

/// uv installs an extra, or a group other than `dev`, only when it is told to.
fn uv_option(folder: &dyn ProjectFolder) -> Option<String> {
    let manifest = toml_file(folder, "pyproject.toml")?;
    let project = manifest.get("project");
    let groups = manifest.get("dependency-groups");
    if lists_pytest(project.and_then(|project| project.get("dependencies")))
        || lists_pytest(groups.and_then(|groups| groups.get("dev")))
        || folder.mentions("pyproject.toml", "dev-dependencies")
    {
        return None;
    }
    let extras = project.and_then(|project| project.get("optional-dependencies"));
    for (option, lists) in [("--group", groups), ("--extra", extras)] {
        let mut lists = lists.and_then(Value::as_table).into_iter().flatten();
        if let Some((name, _)) = lists.find(|(_, list)| lists_pytest(Some(list))) {
            return Some(format!("{option} {} ", folder.quote(name)?));
        }
    }
    None
}

/// The Hatch environment that has pytest, if Hatch is there to make it.
fn hatch_environment(folder: &dyn ProjectFolder) -> Option<String> {
    let settings = match toml_file(folder, "hatch.toml") {
        Some(settings) => settings,
        None => toml_file(folder, "pyproject.toml")?.get("tool")?.get("hatch")?.as_table()?.clone(),
    };
    let (name, _) = settings.get("envs")?.as_table()?.iter().find(|(name, environment)| {
        *name == "hatch-test"
            || lists_pytest(environment.get("dependencies"))
            || lists_pytest(environment.get("extra-dependencies"))
    })?;
    if folder.is_installed("hatch") { folder.quote(name) } else { None }
}

fn test_files(folder: &dyn ProjectFolder) -> Vec<&Path> {
    let files = folder.source_files().iter().map(|file| file.as_path());
    files
        .filter(|file| is_named_as_a_test(file) && folder.mentions(&file.to_string_lossy(), "def test"))
        .collect()
}

fn is_named_as_a_test(file: &Path) -> bool {
    let stem = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".py"));
    stem.is_some_and(|stem| stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests")
}

fn suits_unittest(folder: &dyn ProjectFolder, file: &Path) -> bool {
    folder.text(&file.to_string_lossy()).is_some_and(|text| !text.lines().any(needs_pytest))
}

/// unittest passes over test functions and plain classes in silence.
fn needs_pytest(line: &str) -> bool {
    ["def test", "async def test", "import pytest", "from pytest"].iter().any(|start| line.starts_with(start))
        || (line.starts_with("class Test") && !line.contains('('))
}

/// Has every Python load the shim that records pytest and unittest. Returns whether the project has any Python.
pub fn request_shim(request: &mut ReportRequest) -> bool {
    let separator = if cfg!(windows) { ';' } else { ':' };
    if request.scratch.contains(separator) || !request.has_file_ending(".py") {
        return false;
    }
    if request.shims.insert("sitecustomize.py", include_str!("../../shims/sitecustomize.py")).is_some() {
        return true;
    }
    let path = match request.variable("PYTHONPATH") {
        Some(own) => format!("{}{separator}{own}", request.scratch),
        None => request.scratch.to_owned(),
    };
    request.env.insert("PYTHONPATH".to_owned(), path);
    if cfg!(unix)
        && let Some(scratch) = request.project.quote(request.scratch)
    {
        request.edit_commands(|words| keep_on_path(words, &scratch));
    }
    true
}

/// A line that sets the path for itself would lose the shim.
fn keep_on_path(words: &[&str], scratch: &str) -> Vec<(usize, String)> {
    let mut edits = Vec::new();
    for (index, word) in words.iter().enumerate() {
        // An empty entry would stand for the current folder.
        if let Some(own) = word.strip_prefix("PYTHONPATH=").filter(|own| !["", "''", "\"\""].contains(own)) {
            edits.push((index, format!("PYTHONPATH={scratch}:{own}")));
        }
    }
    edits
}
