//! The main messages in full: the exit code, stdout and stderr of each command in a scenario.
//!
//! The other tests look for the words that matter to them. These snapshots show every change of wording,
//! order or layout, so that none is made by accident.

use assert_cmd::assert::Assert;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::looping::SAY_DONE;
use crate::looping::source_control::teammate_pushes;
use crate::planner;
use crate::support::{CLAIM, COMMIT, FIX, Project, stderr_of, stdout_of};

const PLAN: &str = "IMPLEMENTATION_PLAN.md";
const TESTS: &str = "tests/test_calc.py";
const ONE_TEST: &str = "def test_add():\n    assert add(1, 1) == 2\n";
const TWO_TESTS: &str =
    "def test_add():\n    assert add(1, 1) == 2\n\ndef test_sub():\n    assert sub(3, 1) == 2\n";
const GUARDRAIL: &str = "[[guardrails]]\ncommand = 'test -e licence'\nhint = 'Add a licence.'\n";

/// What differs between two runs or two machines, and what stands in its place.
const VARYING: &[(&str, &str)] = &[
    (r"\d{8}-\d{6}-[0-9a-f]+", "[run]"),
    (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?( UTC|Z)?", "[time]"),
    (r"\b\d\d:\d\d:\d\d\b", "[time]"),
    (r"\b(\d+m ?)?\d+(\.\d+)?m?s\b", "[duration]"),
    // A table pads a duration to the width of its column.
    (r"\[duration\] {2,}", "[duration]  "),
    // A blob's id depends on the hash function that git prefers.
    (r"index 0+\.\.[0-9a-f]+", "index [blobs]"),
    // Only some versions of make name the line of the recipe.
    (r"\[Makefile:\d+: test\]", "[test]"),
];

/// The commands that a test has run in a project, each with all that it printed.
struct Scenario {
    project: Project,
    text: String,
}

impl Scenario {
    fn of(project: Project) -> Scenario {
        Scenario { project, text: String::new() }
    }

    fn record(&mut self, title: &str, ended: &Assert, stdout: &str) {
        self.text += &format!("===== {title}\nexit code: {}\n", ended.get_output().status.code().unwrap());
        self.text += &format!("----- stdout\n{stdout}----- stderr\n{}\n", stderr_of(ended));
    }

    fn ralph(&mut self, args: &[&str]) {
        let ended = self.project.ralph(args);
        self.record(&format!("ralph {}", args.join(" ")), &ended, &stdout_of(&ended));
    }

    /// Records the hook's JSON with a line break after each `\n`, so that a diff shows single lines.
    fn hook(&mut self, event: Value) {
        let title = format!("ralph hook --on-request < {event}");
        let input = self.project.hook_input(event);
        let ended = self.project.command("ralph").args(["hook", "--on-request"]).write_stdin(input).assert();
        self.record(&title, &ended, &stdout_of(&ended).replace("\\n", "\\n\n"));
    }

    fn prompt(&mut self, prompt: &str) {
        self.hook(json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
    }

    fn stop(&mut self, message: &str) {
        self.hook(json!({"last_assistant_message": message}));
    }

    fn agents_prompt(&mut self, call: usize) {
        self.text += &format!("===== the agent's prompt {call}\n{}\n", self.project.told(call));
    }

    #[track_caller]
    fn assert_snapshot(&self, name: &str) {
        let text = self.text.replace(self.project.folder.to_str().unwrap(), "[folder]");
        let mut settings = insta::Settings::clone_current();
        settings.set_filters(VARYING.to_vec());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, self.with_numbered_commits(&text)));
    }

    /// Replaces each commit id by a number, which keeps it visible whether two ids are the same.
    fn with_numbered_commits(&self, text: &str) -> String {
        let commits = self.project.output_of("git rev-list --all --reflog");
        let mut seen = Vec::new();
        let hexadecimal = Regex::new(r"\b[0-9a-f]{7,64}\b").unwrap();
        let numbered = hexadecimal.replace_all(text, |word: &Captures| {
            let Some(commit) = commits.lines().find(|commit| commit.starts_with(&word[0])) else {
                return word[0].to_owned();
            };
            if !seen.contains(&commit) {
                seen.push(commit);
            }
            format!("[commit {}]", seen.iter().position(|other| *other == commit).unwrap() + 1)
        });
        numbered.into_owned()
    }
}

/// As `Project::failing`, with the failure on make's own stream: lines of two streams have no fixed order.
fn failing() -> Project {
    let project = Project::failing();
    project.commit("Makefile", project.read("Makefile").replace("echo", "echo >&2"));
    project
}

fn passing() -> Project {
    let project = failing();
    project.sh(&format!("{FIX} && {COMMIT}"));
    project
}

/// A project on a branch, in which each of the five gates applies.
fn with_every_gate() -> Project {
    let project = failing();
    project.write("ralph.toml", GUARDRAIL);
    project.write(PLAN, "- [ ] mend the answer\n- [ ] add a licence\n");
    project.commit(TESTS, TWO_TESTS);
    project.sh("git checkout -qb feature");
    project
}

fn fail_every_gate(project: &Project) {
    project.commit(TESTS, ONE_TEST);
    project.write("draft.txt", "half done\n");
}

fn pass_every_gate(project: &Project) {
    project.write(PLAN, "- [x] mend the answer\n- [x] add a licence\n");
    project.write(TESTS, TWO_TESTS);
    project.sh(&format!("{FIX} && rm -f draft.txt && echo MIT > licence && {COMMIT}"));
}

#[test]
fn the_hook_from_a_request_to_complete() {
    let mut scenario = Scenario::of(failing());
    scenario.prompt("/ralph Mend the answer.");
    scenario.project.commit("notes.txt", "It is one too low.\n");
    scenario.stop("I have found the cause.");
    scenario.ralph(&["status"]);
    scenario.project.sh(&format!("{FIX} && {COMMIT}"));
    scenario.stop(CLAIM);
    scenario.ralph(&["status"]);
    scenario.ralph(&["report"]);
    scenario.ralph(&["history"]);
    scenario.assert_snapshot("hook_complete");
}

#[test]
fn the_hook_rejects_a_claim_at_every_gate() {
    let mut scenario = Scenario::of(with_every_gate());
    scenario.prompt("/ralph Work through the plan.");
    fail_every_gate(&scenario.project);
    scenario.stop("I have begun.");
    scenario.stop(CLAIM);
    scenario.ralph(&["status"]);
    pass_every_gate(&scenario.project);
    scenario.stop(CLAIM);
    scenario.ralph(&["report"]);
    scenario.assert_snapshot("hook_rejected");
}

#[test]
fn the_hook_ends_a_run_for_review() {
    let mut scenario = Scenario::of(passing());
    scenario.project.commit(TESTS, TWO_TESTS);
    scenario.project.prompt("/ralph Tidy up.");
    scenario.project.commit(TESTS, ONE_TEST);
    scenario.stop(CLAIM);
    scenario.stop("That test was obsolete.\n\nRALPH_COMPLETE");
    scenario.ralph(&["status"]);
    scenario.ralph(&["report"]);
    scenario.assert_snapshot("hook_needs_review");
}

#[test]
fn the_hook_ends_a_blocked_run() {
    let mut scenario = Scenario::of(failing());
    scenario.project.prompt("/ralph Mend the answer.");
    scenario.stop("BLOCKER: I need the number.");
    scenario.ralph(&["status"]);
    scenario.assert_snapshot("hook_blocked");
}

#[test]
fn the_hook_ends_a_run_at_a_limit() {
    let limits = [
        ("RALPH_MAX_ITERATIONS", "2", "hook_max_iterations"),
        ("RALPH_COST_BUDGET", "1", "hook_budget_exceeded"),
    ];
    for (variable, value, name) in limits {
        let mut scenario = Scenario::of(failing());
        scenario.project.set(variable, value).prompt("/ralph Mend the answer.");
        for file in ["one.txt", "two.txt"] {
            scenario.project.commit(file, "a step\n");
            scenario.stop("There is more to do.");
        }
        scenario.ralph(&["status"]);
        scenario.prompt("/ralph resume");
        scenario.assert_snapshot(name);
    }
}

#[test]
fn the_loop_from_a_false_claim_to_complete() {
    let mut scenario = Scenario::of(failing());
    let false_claim = format!("echo 'I read the Makefile.'; {SAY_DONE}");
    scenario.project.agent(&[&false_claim, &format!("{FIX} && {COMMIT}; {SAY_DONE}")], "");
    scenario.ralph(&["run", "--no-tui", "-p", "Mend the answer."]);
    scenario.agents_prompt(1);
    scenario.agents_prompt(2);
    scenario.ralph(&["status"]);
    scenario.ralph(&["report"]);
    scenario.assert_snapshot("loop_complete");
}

#[test]
fn the_loop_guards_commits_rolls_back_pulls_and_pushes() {
    let mut scenario = Scenario::of(passing());
    let turns = [
        "echo draft > notes.txt; echo 'I took notes.'",
        "echo MIT > licence; echo 'I added the licence.'",
        "echo 'Add notes and a licence'",
        &format!("echo 0 > answer.txt; {SAY_DONE}"),
        "echo 'Change the answer'",
        &format!("echo final > notes.txt; {SAY_DONE}"),
        "echo 'Finish the notes'",
    ];
    let automation =
        "regent.rollback_on_test_failure = true\ngit.auto_pull_rebase = true\ngit.auto_push = true\n";
    scenario.project.agent(&turns, automation);
    let settings = json!({
        "agent": {"command": scenario.project.folder.join("agent")},
        "guardrails": [{"command": "test -e licence", "failAction": "APPEND", "hint": "Add a licence."}],
        "scm": {"command": "git", "tasks": ["commit"]},
    });
    scenario.project.commit(".ralph/settings.json", settings.to_string());
    teammate_pushes(&scenario.project, "echo theirs > mate.txt");
    scenario.ralph(&["run", "--no-tui", "-p", "Write the notes."]);
    for call in [2, 3, 6] {
        scenario.agents_prompt(call);
    }
    scenario.ralph(&["report"]);
    scenario.assert_snapshot("loop_source_control");
}

#[test]
fn the_loop_writes_a_plan() {
    let mut scenario = Scenario::of(failing());
    let plans = format!("echo '- [ ] mend the answer' > {PLAN} && {COMMIT}; {SAY_DONE}");
    scenario.project.agent(&[SAY_DONE, &plans], "");
    scenario.ralph(&["plan", "--no-tui"]);
    scenario.agents_prompt(2);
    scenario.assert_snapshot("loop_plan");
}

#[test]
fn the_planner_from_a_goal_to_complete() {
    let mut scenario = Scenario::of(failing());
    let [requirements, plan, build] = planner::turns();
    let too_little = "echo '# Goal' > .ralph-requirements.md";
    scenario.project.agent(&[too_little, &requirements, &plan, &build], "");
    scenario.ralph(&["planner", "Find the answer."]);
    scenario.agents_prompt(2);
    scenario.ralph(&["history"]);
    scenario.assert_snapshot("planner_complete");
}

#[test]
fn verify_fails_and_then_passes_at_every_gate() {
    let mut scenario = Scenario::of(with_every_gate());
    fail_every_gate(&scenario.project);
    scenario.ralph(&["verify"]);
    pass_every_gate(&scenario.project);
    scenario.ralph(&["verify"]);
    scenario.assert_snapshot("verify");
}
