//! `ralph report` and `ralph history`.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::{CLAIM, COMMIT, FIX, Project, assert_text, stdout_of};

const TESTS: &str =
    "def test_add():\n    assert add(1, 1) == 2\n\ndef test_sub():\n    assert sub(3, 1) == 2\n";

fn json_of(project: &Project, args: &[&str]) -> Value {
    let ended = project.ralph(&[args, &["--json"]].concat());
    serde_json::from_str(&stdout_of(&ended)).unwrap_or_else(|_| panic!("{ended}"))
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn head(project: &Project) -> String {
    project.output_of("git rev-parse HEAD").trim().to_owned()
}

#[test]
fn a_complete_run_shows_its_evidence_and_not_later_work() {
    let project = Project::failing();
    project.write("IMPLEMENTATION_PLAN.md", "- [ ] fix the answer\n");
    project.commit("tests/test_calc.py", TESTS);
    project.prompt("/ralph work through the plan");
    project.stop(CLAIM);
    project.write("IMPLEMENTATION_PLAN.md", "- [x] fix the answer\n");
    let more = TESTS.replace("1) == 2\n\n", "1) == 3\n\n") + "\ndef test_mul():\n    assert mul(2, 3) == 6\n";
    project.write("tests/test_calc.py", more);
    project.sh(&format!("{FIX} && git commit -qam 'Mend the answer'"));
    project.stop(CLAIM);
    let end = head(&project);
    project.commit("later.txt", "not the run's\n");

    let page = stdout_of(&project.ralph(&["report"]));
    let short = &end[..7];
    assert_text(
        &page,
        contains("# ralph: complete")
            .and(contains("**Next:** review"))
            .and(contains(format!("| tests | ✓ pass | `make test` | 0 | {short} |")))
            .and(contains(format!("tests passed: {short}")))
            .and(contains(format!("- {short} Mend the answer")))
            .and(contains("`answer.txt` +1 −1"))
            .and(contains("Added: `tests/test_calc.py: test_mul`"))
            .and(contains("## Worth a look\n\n- tests/test_calc.py: `test_add`"))
            .and(contains("- [x] fix the answer"))
            .and(contains("claim rejected: tests, tasks"))
            .and(contains("Finished.")),
    );
    assert_text(&page, contains("later.txt").not());
    let report = json_of(&project, &["report"]);
    assert_eq!(column(&report["commits"], "id"), [end.as_str()]);
    assert_eq!(column(&report["gates"], "commit"), [end.as_str(); 7]);
    assert_eq!(column(&report["iterations"], "cost"), [0.5, 0.5]);
    assert_eq!(report["cost_by_model"], json!([{"model": null, "cost": 1.0, "source": "estimated"}]));
}

#[test]
fn findings_stand_beside_the_agents_explanation() {
    let project = Project::passing();
    project.commit("tests/test_calc.py", TESTS);
    project.prompt("/ralph tidy up");
    project.sh(&format!("rm -r tests && {COMMIT}"));
    project.stop(CLAIM);
    project.stop("Those tests were obsolete.\nRALPH_COMPLETE");
    project.ralph(&["report"]).stdout(
        contains("# ralph: needs_review")
            .and(contains("**integrity** found:"))
            .and(contains("test_sub"))
            .and(contains("0 added, 0 changed, 2 removed.\n\n- Removed: `tests/test_calc.py: test_add`"))
            .and(contains("were obsolete"))
            .and(contains("in this report")),
    );
    assert_eq!(json_of(&project, &["report"])["tests_removed"][0], "tests/test_calc.py: test_add");
}

#[test]
fn a_turn_that_is_cut_off_keeps_its_commits_and_its_cost() {
    let mut project = Project::folder();
    project.set("RALPH_COST_BUDGET", "1").sh("git init -q && touch ../chat.jsonl");
    let transcript = project.folder.join("chat.jsonl");
    let event = |name: &str| json!({"hook_event_name": name, "prompt": "/ralph begin", "transcript_path": transcript});
    project.hook(&["--on-request"], event("UserPromptSubmit"));
    project.commit("first.txt", "one\n");
    assert_eq!(column(&json_of(&project, &["report"])["files"], "path"), ["first.txt"]);
    let usage = json!({"input_tokens": 0, "output_tokens": 1_000_000});
    let message = json!({"id": "m1", "model": "claude-sonnet-4-5", "usage": usage, "content": []});
    fs::write(&transcript, format!("{}\n", json!({"type": "assistant", "message": message}))).unwrap();
    project.hook(&["--on-request"], event("PostToolBatch"));
    project.commit("later.txt", "not the run's\n");

    let report = json_of(&project, &["report"]);
    assert_eq!(column(&report["files"], "path"), ["first.txt"]);
    project.ralph(&["report"]).stdout(
        contains("budget_exceeded")
            .and(contains("| `claude-sonnet-4-5` | $15.00 | metered |"))
            .and(contains("$15.00 was spent outside"))
            .and(contains("no tests ran")),
    );
}

#[test]
fn a_run_whose_owner_died_is_not_given_later_commits() {
    let mut project = Project::repository();
    let mut owner = project.background_command("cat").spawn().unwrap();
    project.set("CLAUDE_PID", &owner.id().to_string()).prompt("/ralph begin");
    project.commit("first.txt", "");
    project.hook(&["--on-request"], json!({"hook_event_name": "PostToolBatch"}));
    owner.wait().unwrap();
    project.set("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z").commit("later.txt", "");
    let report = json_of(&project, &["report"]);
    assert_eq!(report["status"], "interrupted");
    assert_eq!(column(&report["files"], "path"), ["first.txt"]);
}

#[test]
fn other_peoples_text_cannot_break_the_page() {
    let awkward = "```\n# Fake \x1b[31m<!-- | ![x](y)\n````\n## Fake";
    let mut project = Project::repository();
    project.set("RALPH_TEST_COMMAND", "cat output.txt | cat; exit 1");
    project.prompt(&format!("/ralph {awkward}"));
    project.write("output.txt", awkward);
    project.write("IMPLEMENTATION_PLAN.md", "- [ ] \\<!-- \\!\\[x](y)\n");
    project.write("`a`\n# Fake \x1b[2J<b>", "");
    project.sh("git add -A && git commit -qm '<details> **x** `'");
    project.write("<i>\n# Fake", "");
    project.stop(&format!("RALPH_COMPLETE\n\n{awkward}\n\nRALPH_COMPLETE"));
    project.stop(&format!("BLOCKER: <!-- ![x](y) `\n{awkward}"));

    let page = stdout_of(&project.ralph(&["report"]));
    assert_text(&page, contains("# ralph: blocked").and(contains("exited 1")).and(contains("**git** found")));
    let mut headings = Vec::new();
    for (event, range) in Parser::new_ext(&page, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. }) => headings.push(page[range].trim_matches(['#', ' ', '\n'])),
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => panic!("{page}"),
            _ => {}
        }
    }
    let left = "Not committed when the run ended";
    let expected = ["Task", "Gates", "Changes", left, "Tests", "Tasks", "Cost", "The agent's last words"];
    assert_eq!(headings[1..], expected, "{page}");
    project.set("CLICOLOR_FORCE", "1");
    for command in ["report", "history"] {
        project.ralph(&[command]).stdout(contains("\x1b").not());
    }
}

#[test]
fn a_run_is_named_by_number_id_or_prefix() {
    let project = Project::repository();
    assert_eq!(json_of(&project, &["history"]), json!([]));
    project.ralph(&["report"]).stderr(contains("no run has been started"));
    project.prompt("/ralph the first");
    project.commit("first.txt", "");
    project.prompt("/ralph the second");
    project.commit("second.txt", "");

    let history = json_of(&project, &["history"]);
    assert_eq!(column(&history, "status"), ["running", "cancelled"]);
    let id = history[1]["run"].as_str().unwrap();
    project.ralph(&["history"]).stdout(contains(format!("\n2  {id}")).and(contains("the first")));
    for name in ["2", id, &id[..16]] {
        let report = json_of(&project, &["report", name]);
        assert_eq!(column(&report["files"], "path"), ["first.txt"]);
        assert_text(report["next"].as_str().unwrap(), contains("a later run"));
    }
    for (name, words) in
        [("3", "lists 2 runs"), ("0", "from 1"), (&id[..4], "2 runs start"), ("../x", "no run's id")]
    {
        project.ralph(&["report", name]).code(2).stderr(contains(words));
    }
}

#[test]
fn only_the_last_twenty_runs_keep_their_logs() {
    let mut project = Project::folder();
    project.set("RALPH_TEST_COMMAND", "true");
    for _ in 0..21 {
        project.prompt("/ralph again");
        project.stop(CLAIM);
    }
    let ids = column(&json_of(&project, &["history"]), "run");
    let has_logs = |id: &Value| project.exists(&format!(".ralph/runs/runs/{}/logs", id.as_str().unwrap()));
    assert_eq!(ids.iter().map(has_logs).collect::<Vec<_>>(), [&[true; 20][..], &[false]].concat());
    project.ralph(&["report", "21"]).stdout(contains("| tests | ✓ pass | `true` | 0 |"));
}

#[test]
fn work_that_an_ending_left_uncommitted_is_listed() {
    let project = Project::failing();
    project.write("mine.txt", "the user's\n");
    project.prompt("/ralph fix the answer");
    project.write("draft.txt", "half done\n");
    project.ralph(&["cancel"]);
    project.write("later.txt", "not the run's\n");
    assert_eq!(json_of(&project, &["report"])["uncommitted"], json!(["draft.txt"]));
    project
        .ralph(&["report"])
        .stdout(contains("Not committed when the run ended").and(contains("`draft.txt`")));
    project.prompt("/ralph resume");
    assert_eq!(json_of(&project, &["report"])["uncommitted"], json!([]));
}

#[test]
fn an_ending_that_outranks_the_budget_still_says_that_it_was_passed() {
    for last_words in [CLAIM, "BLOCKER: I need the key"] {
        let mut project = Project::passing();
        project.set("RALPH_COST_BUDGET", "0.20");
        project.prompt("/ralph look it over");
        let note = "went $0.30 over its budget of $0.20";
        assert_text(project.stop(last_words).message(), contains(note));
        project.ralph(&["report"]).stdout(contains(note));
    }
}

#[test]
fn tests_that_could_not_be_compared_are_not_counted_as_unchanged() {
    let project = Project::passing();
    project.commit("tests/calc_test.zig", "test \"add\" {}\n");
    project.prompt("/ralph tidy up");
    project.commit("tests/calc_test.zig", "\n");
    project.stop(CLAIM);
    project
        .ralph(&["report"])
        .stdout(contains("1 file not compared.\n\n- Not compared: `tests/calc_test.zig`"));
}

#[test]
fn an_active_run_is_not_said_to_have_changed_nothing() {
    let project = Project::failing();
    project.prompt("/ralph fix the answer");
    project.stop("Reading.");
    project.sh(&format!("{FIX} && {COMMIT}"));
    project.ralph(&["report"]).stdout(contains("1 file changed").and(contains("changed nothing").not()));
}
