//! The readers are tested on recorded runs of the real runners, in tests/fixtures/results.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use super::finished_run::FinishedRun;
use super::*;
use crate::os::process::{Exit, Job};

/// The folders of the project and of ralph's own files have these names in a recording.
const PROJECT: &str = "/project";
const SCRATCH: &str = "/scratch";
/// A line that starts so opens the next part of a recording.
const PART: &str = "\n@@@ ";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/results")
}

fn parse_recording(text: &str) -> FinishedRun {
    let mut run = FinishedRun { folder_paths: vec![PROJECT.to_owned()], ..FinishedRun::default() };
    for part in text.split(PART) {
        let (heading, body) = part.split_once('\n').unwrap_or((part, ""));
        match heading.split_once(' ').unwrap() {
            ("$", line) => run.line = line.to_owned(),
            ("exit", code) => {
                run.exit_code = code.parse().ok();
                run.output = body.to_owned();
            }
            ("scratch", name) => run.scratch_files.push((name.to_owned(), body.to_owned())),
            _ => run.reports.push(body.to_owned()),
        }
    }
    run
}

fn describe(results: &SuiteResults) -> String {
    let SuiteResults { detail, passed, failed, skipped, .. } = results;
    let mut text = format!("{detail:?}: {passed} passed, {failed} failed, {skipped} skipped");
    let flags = [
        (!results.ran_to_end, ", cut short"),
        (results.from_cache, ", from a cache"),
        (results.ran_no_test, ", ran no test"),
    ];
    text.extend(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, words)| *words));
    for error in &results.load_errors {
        write!(text, "\n  not loaded: {error}").unwrap();
    }
    let mut cases: Vec<&TestCase> = results.cases.iter().collect();
    cases.sort_by_key(|case| &case.id);
    for TestCase { id, name, file, status } in cases {
        write!(text, "\n  {status:?} {id} | {name} | {}", file.as_deref().unwrap_or("-")).unwrap();
    }
    text
}

#[test]
fn each_recorded_run_is_read() {
    let mut files: Vec<PathBuf> =
        fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
    files.sort();
    let mut all = String::new();
    for file in files {
        let run = parse_recording(&fs::read_to_string(&file).unwrap());
        let name = file.file_stem().unwrap().display();
        writeln!(all, "{name}: {}\n{}\n", run.line, describe(&run.results())).unwrap();
    }
    insta::assert_snapshot!(all);
}

/// tests/fixtures/results/README.md says how to call this.
#[test]
#[ignore = "records the runners that are installed"]
fn record() {
    for row in fs::read_to_string(env::var("RECORDINGS").unwrap()).unwrap().lines() {
        let [name, folder, line] = row.splitn(3, '\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let scratch = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
        let reporting = Reporting::prepare(line, Path::new(folder), scratch.path(), &BTreeMap::new());
        let mut job =
            Job::shell(&reporting.line, Path::new(folder), Duration::from_secs(600)).env("CI", "true");
        for (name, value) in &reporting.env {
            job = job.env(name, value);
        }
        let output = job.merge_output().capture().unwrap();
        let Exit::Code(code) = output.exit else { panic!("{name} did not exit") };
        let run = reporting.finished_run(&String::from_utf8_lossy(&output.stdout), Some(code), None);
        let mut text = format!("$ {line}{PART}exit {code}\n{}", run.output);
        for (name, body) in
            run.scratch_files.iter().filter(|(name, _)| !name.ends_with(".py") && !name.ends_with(".cjs"))
        {
            write!(text, "{PART}scratch {name}\n{body}").unwrap();
        }
        for body in &run.reports {
            write!(text, "{PART}report file\n{body}").unwrap();
        }
        let text = text.replace(folder, PROJECT).replace(scratch.path().to_str().unwrap(), SCRATCH);
        fs::write(fixtures().join(format!("{name}.txt")), text).unwrap();
    }
}
