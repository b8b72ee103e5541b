//! The `checks` gate, with the `Must pass:` lines of a plan.

use predicates::str::contains;
use serde_json::{Value, json};

use crate::looping::SAY_DONE;
use crate::support::{CLAIM, COMMIT, Project, assert_text, stdout_of};

const PLAN: &str = "IMPLEMENTATION_PLAN.md";
const ITEM: &str = "- [ ] write the manual\n  Must pass: `test -e MANUAL.md`\n";
const AGENTS_ITEM: &str = "- [x] tidy up\n  Must pass: `touch ../ran`\n";

/// A turn that leaves this plan, commits and claims.
fn writing(plan: &str) -> String {
    format!("printf '%s' '{plan}' > {PLAN}; echo $n > step; {COMMIT}; {SAY_DONE}")
}

fn verified(project: &Project, since: &str) -> Value {
    let verdict = project.ralph(&["verify", "--json", "--only", "checks", "--since", since]);
    let verdict: Value = serde_json::from_str(&stdout_of(&verdict)).unwrap();
    verdict["gates"].as_array().unwrap().iter().find(|gate| gate["name"] == "checks").unwrap().clone()
}

#[test]
fn a_reworded_item_keeps_its_check_and_the_agents_line_is_not_run() {
    let project = Project::passing();
    project.commit(PLAN, ITEM);
    let ticked = ITEM.replace("[ ] write the", "[x] Wrote a user") + AGENTS_ITEM;
    project.agent(&[&writing(&ticked), &format!("touch MANUAL.md; {COMMIT}; {SAY_DONE}")], "");
    project.ralph(&["build"]).success();
    assert_text(&project.told(2), contains("`test -e MANUAL.md` exited 1"));
    assert!(!project.exists("../ran"));
}

#[test]
fn a_plan_that_the_agent_made_or_reopened_brings_no_command() {
    for at_the_start in [None, Some("- [x] set up\n")] {
        let project = Project::passing();
        if let Some(plan) = at_the_start {
            project.commit(PLAN, plan);
        }
        project.agent(&[&writing(&AGENTS_ITEM.replace("[x]", "[ ]")), &writing(AGENTS_ITEM)], "");
        project.ralph(&["run", "-p", "tidy up"]).success();
        assert!(!project.exists("../ran"));
    }
}

#[test]
fn a_run_that_begins_at_a_stop_takes_its_lines_from_the_commit() {
    let project = Project::passing();
    project.commit(PLAN, ITEM);
    project.write(PLAN, ITEM.replace("[ ]", "[x]") + AGENTS_ITEM);
    let answer = project.hook(&[], json!({"hook_event_name": "Stop", "last_assistant_message": CLAIM}));
    assert_text(answer.reason(), contains("`test -e MANUAL.md` exited 1"));
    assert!(!project.exists("../ran"));
}

#[test]
fn verify_runs_the_lines_of_its_start_commit() {
    let project = Project::passing();
    assert_eq!(verified(&project, "HEAD")["summary"], "none configured");
    project.commit(PLAN, ITEM);
    assert_eq!(verified(&project, "HEAD")["summary"], "no item that has one is ticked");
    project.commit(PLAN, "- [x] write the manual\n  Must pass: `touch ../ran`\n");
    assert_eq!(
        verified(&project, "HEAD~1")["summary"],
        "`test -e MANUAL.md` exited 1; left out 1 `Must pass:` line that came after the start"
    );
    project.sh(&format!("git rm -q --cached {PLAN} && echo {PLAN} > .gitignore && {COMMIT}"));
    assert_eq!(verified(&project, "HEAD")["result"], "skipped");
    assert!(!project.exists("../ran"));
}

#[test]
fn an_unreadable_line_is_named() {
    let project = Project::passing();
    project.commit(PLAN, "- [x] write the manual\n  Must pass: make docs\n");
    let gate = verified(&project, "HEAD");
    assert_eq!(gate["result"], "skipped");
    assert_text(gate["doubts"][0].as_str().unwrap(), contains("\"Must pass: make docs\" cannot be read"));
}
