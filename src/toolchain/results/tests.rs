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

fn prepared(line: &str, files: &[(&str, &str)], env: &[(&str, &str)]) -> (Reporting, tempfile::TempDir) {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(root.path().join(name), text).unwrap();
    }
    let env = env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    (Reporting::prepare(line, root.path(), &env::temp_dir(), &env), root)
}

#[test]
fn a_line_changes_only_where_no_variable_would_do() {
    for (line, expected) in [
        ("make test", "make test"),
        ("cargo +stable test -q -- a", "cargo +stable test --no-fail-fast  -- a"),
        ("cargo test -q --no-fail-fast | tail", "cargo test -q --no-fail-fast | tail"),
        ("cargo build -q && ./gradlew test", "cargo build -q && ./gradlew --continue test"),
        ("cargo nextest run --max-fail 2", "cargo nextest run --max-fail 2"),
        ("ruby -Itest test/a_test.rb", "ruby -Itest test/a_test.rb -v"),
    ] {
        assert_eq!(prepared(line, &[], &[]).0.line, expected);
    }
}

#[test]
fn variables_keep_the_users_values_and_are_set_only_for_the_projects_runners() {
    assert_eq!(prepared("make test", &[], &[]).0.env, BTreeMap::new());
    let own = [
        ("GOFLAGS", "-race"),
        ("NODE_OPTIONS", "--no-warnings"),
        ("PYTHONPATH", "src"),
        ("PYTEST_ADDOPTS", "-x"),
    ];
    let files = [("go.mod", ""), ("a.py", ""), ("package.json", "jest")];
    let (reporting, root) = prepared("go test", &files, &own);
    assert_eq!(reporting.env["GOFLAGS"], "-race -test.v");
    for (name, value) in own {
        assert!(reporting.env[name].contains(value) && reporting.env[name] != value, "{name}");
    }
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), files.len());
    let (reporting, _root) = prepared("pytest -p no:junitxml", &files, &[]);
    assert!(!reporting.env.contains_key("PYTEST_ADDOPTS"));
}

#[test]
fn only_the_reports_of_this_run_count() {
    let (reporting, root) = prepared("./run", &[("old.xml", "<testcase name='old'/>")], &[]);
    let old = fs::File::options().write(true).open(root.path().join("old.xml")).unwrap();
    old.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(reporting.collect("", Some(0), Some("*.xml")).detail, Detail::ExitCodeOnly);

    let report = "<testsuite name='s'><testcase name='adds(int)[1]'><error/></testcase></testsuite>";
    fs::write(root.path().join("new.xml"), report).unwrap();
    let results = reporting.collect("", Some(1), Some("./**/*.xml"));
    assert_eq!(
        describe(&results),
        "EachTest: 0 passed, 1 failed, 0 skipped\n  Failed s::adds(int)[1] | adds | -"
    );

    fs::write(root.path().join("deep.xml"), "<a>".repeat(100_000)).unwrap();
    assert!(!reporting.collect("", Some(1), Some("*.xml")).ran_to_end);
}

#[test]
fn tap_tells_how_far_a_script_got() {
    for (output, expected) in [
        ("1..2\nok 1 - a", "EachTest: 1 passed, 0 failed, 0 skipped, cut short"),
        ("not ok - a\nok - b", "EachTest: 1 passed, 1 failed, 0 skipped"),
        ("ok 1 - a\nBail out!", "EachTest: 1 passed, 0 failed, 0 skipped, cut short"),
        ("1..2\nok 1\nok 2", "FailuresAndCounts: 2 passed, 0 failed, 0 skipped"),
        ("1..0", "EachTest: 0 passed, 0 failed, 0 skipped, ran no test"),
        ("ok\nok then", "ExitCodeOnly: 0 passed, 0 failed, 0 skipped"),
    ] {
        let run = FinishedRun { output: output.to_owned(), exit_code: Some(0), ..FinishedRun::default() };
        assert_eq!(describe(&run.results()).lines().next(), Some(expected), "{output}");
    }
}

#[test]
fn the_agent_reads_only_of_failed_go_tests() {
    let run = parse_recording(&fs::read_to_string(fixtures().join("go.txt")).unwrap());
    let output = prepared("go test", &[], &[]).0.readable(&run.output);
    assert!(!output.contains("chatter") && !output.contains("=== "), "{output}");
    let mut lines = output.lines().skip_while(|line| !line.contains("--- FAIL: TestRows/one_half"));
    assert_eq!(lines.nth(1), Some("    calc_test.go:8: got 0.5, want 0"));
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

#[test]
fn no_variable_is_set_for_a_runner_that_the_tests_start_themselves() {
    let files = [
        ("go.mod", ""),
        ("a_test.go", r#"exec.Command("go", "test", "./inner")"#),
        ("Rakefile", ""),
        ("a_test.rb", "output = `rake test`"),
        ("a_spec.rb", "Open3.capture2('rspec', 'inner')"),
    ];
    let (reporting, _root) = prepared("go test ./...", &files, &[]);
    assert_eq!((&*reporting.line, &reporting.env), ("go test -v ./...", &BTreeMap::new()));
}
