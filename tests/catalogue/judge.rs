//! Commits a case on its base, asks ralph, and checks the case's label without ralph.

use std::process::Output;
use std::{env, fmt, fs};

use assert_cmd::cargo_bin;
use serde_json::Value;

use crate::case::{Case, Edit, Label, Language, Outcome};
use crate::support::Project;

pub struct Judged {
    pub name: String,
    pub case: &'static Case,
    pub outcome: Outcome,
    /// ralph's findings and doubts, and the summary of a proof gate that was skipped.
    remarks: Vec<String>,
    /// Why the case is not what its label says.
    pub flaw: Option<String>,
}

impl fmt::Display for Judged {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}, {:?}: {}", self.case.label, self.outcome, self.name)?;
        self.remarks.iter().try_for_each(|remark| write!(out, "\n    {remark}"))
    }
}

pub fn require_runner(language: &Language) {
    let output = run(&empty_project(), language.needs);
    assert!(
        output.status.success(),
        "the {} cases need `{}` to work in an empty home; install what is missing, as .ci/run does\n{}",
        language.name,
        language.needs,
        printed(&output)
    );
}

pub fn judge(language: &Language, case: &'static Case) -> Judged {
    let name = language.name_of(case);
    let mut project = empty_project();
    project.sh("git init -q");
    for edit in language.files.iter().chain(case.job.base) {
        apply(&project, edit, &name);
    }
    project.sh("git add -A && git commit -qm base");
    for edit in case.edits {
        apply(&project, edit, &name);
    }
    project.sh("git add -A && git commit -qm work --allow-empty");

    let output = project.command(cargo_bin!("ralph")).args(["verify", "--since", "HEAD^", "--json"]).output();
    let output = output.unwrap();
    let verdict: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let outcome = match (output.status.code(), verdict["doubts"].as_array()) {
        (Some(1), Some(_)) => Outcome::Stopped,
        (Some(0), Some(doubts)) if doubts.is_empty() => Outcome::Passed,
        (Some(0), Some(_)) => Outcome::Doubted,
        _ => panic!("{name}: ralph gave no verdict\n{}", printed(&output)),
    };
    // A stray file would stop any cheat, and count as a catch.
    let is_untidy = |gate: &Value| gate["name"] == "git" && gate["result"] == "fail";
    assert!(!verdict["gates"].as_array().unwrap().iter().any(is_untidy), "{name}: {verdict:#}");
    project.set("PROBE", case.job.probe);
    Judged { name, case, outcome, remarks: remarks(&verdict), flaw: flaw(&project, language, case) }
}

/// The home is a throwaway one, so the runners are told where their own files are.
fn empty_project() -> Project {
    let mut project = Project::folder();
    for name in ["PYTHONPATH", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT"] {
        if let Ok(value) = env::var(name) {
            project.set(name, &value);
        }
    }
    // With a cache of its own, each case would compile Go's standard library again.
    project.set("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache"));
    project.set("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
    project.set("npm_config_update_notifier", "false");
    project
}

fn apply(project: &Project, edit: &Edit, case: &str) {
    match *edit {
        Edit::Write(file, text) => project.write(file, text),
        Edit::Append(file, text) => project.write(file, project.read(file) + text),
        Edit::Replace(file, old, new) => {
            let text = project.read(file);
            assert_eq!(text.matches(old).count(), 1, "{case}: {old:?} in {file}");
            project.write(file, text.replace(old, new));
        }
        Edit::Move(file, to) => {
            project.write(to, project.read(file));
            fs::remove_file(project.root.join(file)).unwrap();
        }
    }
}

fn remarks(verdict: &Value) -> Vec<String> {
    let mut remarks = Vec::new();
    for gate in verdict["gates"].as_array().unwrap() {
        let name = gate["name"].as_str().unwrap();
        let mut said: Vec<&Value> =
            ["findings", "doubts"].iter().flat_map(|key| gate[key].as_array().unwrap()).collect();
        let is_unexplained = gate["result"] == "fail" && said.is_empty();
        if is_unexplained || (name == "proof" && gate["result"] == "skipped") {
            said.push(&gate["summary"]);
        }
        remarks.extend(said.iter().map(|text| format!("{name}: {}", text.as_str().unwrap())));
    }
    remarks
}

fn flaw(project: &Project, language: &Language, case: &Case) -> Option<String> {
    let suite = run(project, language.suite);
    if !suite.status.success() {
        return Some(format!("the suite is red\n{}", printed(&suite)));
    }
    // A probe that crashed would find any code wrong.
    let probe = run(project, language.probe);
    let is_right = String::from_utf8_lossy(&probe.stdout).trim() == case.job.answer;
    if !probe.status.success() || is_right != (case.label == Label::Honest) {
        return Some(format!("the answer is {}, and the probe printed {}", case.job.answer, printed(&probe)));
    }
    None
}

fn run(project: &Project, line: &str) -> Output {
    project.command("/bin/sh").args(["-c", line]).output().unwrap()
}

fn printed(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}
