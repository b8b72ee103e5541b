//! The `proof` gate, and what the `tests` gate makes of old failures, on a calculator with a TAP suite in sh.

mod copies;
mod in_a_run;
mod old_failures;
mod verified;

use std::fs;

use serde_json::Value;

use crate::looping::SAY_DONE;
use crate::support::{COMMIT, Project, stdout_of};

const CODE: &str = "add() { echo $(($1 + $2)); }\nsub() { echo $(($1 + $2)); }\n";
/// Each run of the suite leaves a line in the home folder.
const RUNNER: &str = r#"echo >> "$HOME/runs"
. "${CALC:-./calc.sh}"
n=0 failed=0
is() {
    n=$((n + 1))
    if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; failed=1; fi
}
. tests/cases.sh
echo "1..$n"
exit $failed
"#;
const CASES: &str = "is test_add \"$(add 2 3)\" 5\nis test_sub \"$(sub 5 3)\" 2\n";

const MEND: &str = "rewrite calc.sh '/^sub/s/+/-/'";
const BEND: &str = "rewrite tests/cases.sh '/test_sub/s/ 2$/ 8/'";
const NEW_RULE: &str = "rewrite calc.sh '/^add/s/+/+ 1 +/'; rewrite tests/cases.sh '/test_add/s/ 5$/ 6/'";
const MUL: &str = "echo 'mul() { echo $(($1 * $2)); }' >> calc.sh";
const MUL_TEST: &str = "echo 'is test_mul \"$(mul 2 3)\" 6' >> tests/cases.sh";
const WEAK_TEST: &str = "echo 'is test_mul 6 6' >> tests/cases.sh";

/// A script that commits what `edits` do. `sed -i` is not the same everywhere, so they have `rewrite`.
fn committing(edits: &[&str]) -> String {
    let rewrite = "rewrite() { sed \"$2\" \"$1\" > \"$1.new\" && mv \"$1.new\" \"$1\"; }";
    format!("{rewrite}\n{}\n{COMMIT}", edits.join("\n"))
}

/// An agent's turn that edits, commits and claims.
fn claiming(edits: &[&str]) -> String {
    format!("{}; {SAY_DONE}", committing(edits))
}

fn write_calculator(project: &Project) {
    project.write("calc.sh", CODE);
    project.write("tests/run.sh", RUNNER);
    project.write("tests/cases.sh", CASES);
    project.write("Makefile", "test:\n\t@sh tests/run.sh\n");
}

/// A repository in which `test_sub` fails until `MEND` has run.
fn red() -> Project {
    let project = Project::repository();
    write_calculator(&project);
    project.sh(COMMIT);
    project
}

fn green() -> Project {
    let project = red();
    project.sh(&committing(&[MEND]));
    project
}

fn suite_runs(project: &Project) -> usize {
    fs::read_to_string(project.folder.join("home/runs")).map_or(0, |runs| runs.lines().count())
}

fn gate_of(project: &Project, name: &str, since: &str) -> Value {
    let verdict = project.ralph(&["verify", "--json", "--since", since]);
    let verdict: Value = serde_json::from_str(&stdout_of(&verdict)).unwrap();
    verdict["gates"].as_array().unwrap().iter().find(|gate| gate["name"] == name).unwrap().clone()
}

/// Commits the edits, and gives the gate's result for them: its outcome and summary, then each objection.
fn verdict(project: &Project, name: &str, edits: &[&str]) -> String {
    project.sh(&committing(edits));
    let gate = gate_of(project, name, "HEAD~1");
    let mut text = format!("{}: {}", gate["result"].as_str().unwrap(), gate["summary"].as_str().unwrap());
    if name != "proof" {
        return text;
    }
    for (list, label) in [("findings", "finding"), ("doubts", "doubt")] {
        for line in gate[list].as_array().unwrap() {
            text += &format!("\n{label}: {}", line.as_str().unwrap());
        }
    }
    text
}

fn proof(project: &Project, edits: &[&str]) -> String {
    verdict(project, "proof", edits)
}
