//! Python's unittest, by itself or behind Django's `manage.py test`.

use std::collections::BTreeSet;
use std::path::Path;

use super::shared::python::{self, Framework};
use crate::toolchain::pattern::{never, re};
use crate::toolchain::runner::LineShape::{Contains, Ends, Starts, Where};
use crate::toolchain::runner::{
    ArgumentSyntax, CallSyntax, Ecosystem, Operands, OptionMeaning, OutputFormat, Precedence, ProjectFolder,
    TestRunner,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "unittest",
    detectors: &[(Precedence::Manifest, detect_by_manifest), (Precedence::LooseFiles, detect)],
    call: Some(&CALL),
    output: OutputFormat {
        counts: &[("Ran ", " test")],
        successes: &[Ends("... ok")],
        failed_tests: &[Starts("FAIL: "), Where(|line| line.starts_with("ERROR: ") && line.ends_with(')'))],
        headings: &[Contains("FAILED (")],
        ..OutputFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"-m ?unittest(?: discover)?(?: |$)"), arguments: &ARGUMENTS };

static ARGUMENTS: ArgumentSyntax = ArgumentSyntax {
    ecosystem: Ecosystem::Python,
    narrowing: re(r"\A(?:-k.*|-h|--help)\z"),
    excluding: never(),
    takes_value: re(r"\A(?:-[ktps]|--start-directory|--top-level-directory|--pattern)\z"),
    has_unlisted_values: false,
    special_options: &[
        ("-s", OptionMeaning::StartFolder),
        ("--start-directory", OptionMeaning::StartFolder),
        ("-p", OptionMeaning::FileNames),
        ("--pattern", OptionMeaning::FileNames),
    ],
    operands: Operands::PythonModules,
    name_filter: re(r"\."),
    variable: None,
    runs_no_tests: never(),
};

fn detect_by_manifest(folder: &dyn ProjectFolder) -> Option<String> {
    if python::is_declared(folder) { detect(folder) } else { None }
}

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    match python::framework(folder)? {
        Framework::Pytest => None,
        Framework::Django => Some(format!("{} manage.py test --noinput", python::interpreter(folder))),
        Framework::Unittest(files) => discovery(folder, &files),
    }
}

/// Discovery enters only packages and takes one pattern, so each plain folder and pattern gets its own run.
fn discovery(folder: &dyn ProjectFolder, files: &[&Path]) -> Option<String> {
    let mut runs = BTreeSet::new();
    for file in files {
        let start = file.ancestors().skip(1).find(|path| !is_package(folder, path)).unwrap_or(Path::new(""));
        let has_default_pattern = file.file_name()?.to_str()?.starts_with("test");
        runs.insert((start, has_default_pattern));
    }
    let interpreter = python::interpreter(folder);
    let mut commands = Vec::new();
    for (start, has_default_pattern) in runs {
        let start = match start.to_str()? {
            "" => String::new(),
            path => format!(" -s {}", folder.quote(path)?),
        };
        let pattern = if has_default_pattern { "" } else { " -p \"*_test.py\"" };
        commands.push(format!("{interpreter} -m unittest discover{start}{pattern}"));
    }
    Some(commands.join(" && "))
}

fn is_package(folder: &dyn ProjectFolder, path: &Path) -> bool {
    folder.has(&path.join("__init__.py").to_string_lossy())
}
