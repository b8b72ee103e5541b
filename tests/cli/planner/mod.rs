//! The planner, with shell scripts for agents.

mod on_a_terminal;
mod other_document;

use serde_json::Value;

use crate::looping::SAY_DONE;
use crate::support::{COMMIT, FIX, Project, assert_has};

const GOAL: &str = "Find the \"answer\" ($HOME, {{ x }})";
const REQUIREMENTS: &str = "# Goal\nThe answer.\n## Features\n- It answers.\n## Acceptance criteria\n- AC1: it is 42\n\
    ## Constraints\n- make\n## Assumptions\n- Integers\n";
const PLAN: &str = "## Architecture\nA file.\n## Order\nAs listed.\n## Test strategy\nmake test\n## Tasks\n- [ ] Answer (AC1). Check: make test\n";
const TICK: &str = r"sed 's/\[ \]/[x]/' .ralph-plan.md > ../ticked && cat ../ticked > .ralph-plan.md";

fn writes(file: &str, text: &str) -> String {
    format!("cat > {file} <<'END'\n{text}END\n")
}

/// A sound turn for each phase.
pub fn turns() -> [String; 3] {
    [
        writes(".ralph-requirements.md", REQUIREMENTS),
        writes(".ralph-plan.md", PLAN),
        format!("{TICK} && {FIX} && {COMMIT}; {SAY_DONE}"),
    ]
}

fn failing_with(turns: &[&String]) -> Project {
    let project = Project::failing();
    project.agent(&turns.iter().map(|turn| turn.as_str()).collect::<Vec<_>>(), "");
    project
}

fn planner_state(project: &Project) -> Value {
    serde_json::from_str(&project.read(".ralph-planner-state.json")).unwrap()
}

#[test]
fn a_goal_becomes_verified_code_and_a_report() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[&requirements, &plan, &build]);
    let done = project.expect(0, &["planner", GOAL]);
    assert_has(&done.stdout, &["**AC1** it is 42\n  - [x] Answer (AC1)"]);
    (1..=3).for_each(|call| assert_has(&project.told(call), &[GOAL]));
    let state = planner_state(&project);
    assert_eq!((&state["goal"], &state["cumulative_cost"]), (&GOAL.into(), &1.5.into()));
    assert_eq!(
        (&state["phases"]["plan"]["status"], &state["phases"]["plan"]["cost"]),
        (&"complete".into(), &0.5.into())
    );
    assert_eq!(project.sh("git status --porcelain"), "");
    assert_has(&project.expect(0, &["planner"]).stdout, &["already complete"]);
    assert_eq!(project.calls(), 3);
}

#[test]
fn the_walk_through_in_the_examples_ends_complete() {
    let output = Project::folder()
        .sh(&format!("sh '{}/examples/planner/walk-through.sh' 2>&1", env!("CARGO_MANIFEST_DIR")));
    assert_has(
        &output,
        &["git init", "a question is open", "no task names AC2", "1 of 2 still open", "# ralph: complete"],
    );
}

#[test]
fn a_phase_that_touches_the_project_is_asked_for_it_back() {
    let [requirements, ..] = turns();
    let meddles = format!("{requirements}{FIX} && git commit -qam early; touch stray; echo more >> notes");
    let project = failing_with(&[&meddles, &"git revert --no-edit HEAD; rm stray; echo mine > notes".into()]);
    project.write("notes", "mine\n");
    project.expect(0, &["planner", "--phase", "requirements", "two", "words"]);
    assert_has(
        &project.told(2),
        &["two words", "you changed answer.txt", "you changed stray", "you changed notes"],
    );
}

#[test]
fn running_again_resumes_and_leaves_the_users_edits_alone() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[
        &requirements,
        &"echo '# Plan' > .ralph-plan.md; echo 'BLOCKER: which file?'".into(),
        &plan,
        &build,
    ]);
    project.expect(3, &["planner", GOAL]);
    assert_has(&project.expect(2, &["planner", "--phase", "3"]).stderr, &["is not finished", "--phase 2"]);
    project.sh("git clean -fdxq; echo mine > notes");
    project.expect(0, &["planner"]);
    assert_eq!((project.calls(), &planner_state(&project)["phases"]["plan"]["iterations"]), (4, &2.into()));
}

#[test]
fn one_budget_covers_phases_that_are_run_apart() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[&requirements, &plan, &build]);
    project.expect(0, &["planner", "--phase", "1", "--budget", "1", GOAL]);
    project.expect(0, &["planner", "--phase", "2"]);
    project.expect(4, &["planner", "--phase", "3"]);
    assert_eq!(project.calls(), 2);
    project.expect(0, &["planner", "--budget", "2"]);
}

#[test]
fn the_users_own_documents_are_taken_as_they_are() {
    let [.., build] = turns();
    let project = failing_with(&[&build]);
    project.write(".ralph-requirements.md", "Make it answer.");
    project.write(".ralph-plan.md", "Soon.");
    assert_has(&project.expect(2, &["planner", "--phase", "3"]).stderr, &["holds no task", "--phase 2"]);
    project.write(".ralph-plan.md", "* [ ] answer\r\n");
    assert_has(&project.expect(0, &["planner"]).stdout, &["as you wrote it"]);
    assert_eq!(project.calls(), 1);
}

#[test]
fn a_clean_up_in_the_build_loses_neither_the_plan_nor_the_state() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[&requirements, &plan, &"git clean -fdxq".into(), &build]);
    project.expect(0, &["planner", GOAL]);
    assert_eq!(
        (project.read(".ralph-requirements.md"), &planner_state(&project)["goal"]),
        (REQUIREMENTS.into(), &GOAL.into())
    );
}

#[test]
fn a_build_without_tests_needs_review_unless_none_apply() {
    for (requirements, code) in [("Write a poem.", 3), ("Write a poem. No tests apply.", 0)] {
        let project = Project::repository();
        project.agent(&[&format!("{TICK}; {SAY_DONE}")], "");
        project.write(".ralph-requirements.md", requirements);
        project.write(".ralph-plan.md", "- [ ] rhyme\n");
        project.expect(code, &["planner", "--phase", "build"]);
    }
}

#[test]
fn a_test_command_that_finds_no_test_has_run_none() {
    let project = Project::repository();
    project.agent(&[&format!("{TICK}; {SAY_DONE}")], "gates.test_command = 'echo running 0 tests'");
    project.write(".ralph-plan.md", "- [ ] rhyme\n");
    assert_has(&project.expect(3, &["planner", "--phase", "build"]).stdout, &["no test ever ran"]);
}

#[test]
fn another_goal_needs_a_restart_which_keeps_backups() {
    let [requirements, ..] = turns();
    let project = failing_with(&[&requirements]);
    project.expect(0, &["planner", "--phase", "1", GOAL]);
    project.write(".ralph-requirements.md", "My edits.");
    assert_has(&project.expect(2, &["planner", "Another goal"]).stderr, &["--restart"]);
    project.expect(0, &["planner", "--phase", "1", "--restart", "Another goal"]);
    assert_eq!(
        project.sh("cat .ralph/backups/*/.ralph-requirements.md; git status --porcelain"),
        "My edits."
    );
    assert_eq!((&planner_state(&project)["goal"], project.calls()), (&"Another goal".into(), 2));
}

#[test]
fn what_is_missing_is_named_and_nothing_is_left_behind() {
    let project = Project::folder();
    let refusals: [(&[&str], &str); 4] = [
        (&[], "no goal"),
        (&["--phase", "2"], "--phase 1"),
        (&["--phase", "3"], "--phase 2"),
        (&["--interactive", "Go."], "terminal"),
    ];
    for (args, fix) in refusals {
        assert_has(&project.expect(2, &[&["planner"], args].concat()).stderr, &[fix]);
    }
    assert_has(&project.expect(0, &["planner", "--dry-run", GOAL]).stdout, &[GOAL, "5 iterations"]);
    assert_eq!(project.sh("ls -A"), "");
}

#[test]
fn a_repository_of_dotfiles_in_the_home_folder_is_not_the_project() {
    let project = Project::folder();
    let agent = project.scripted("agent", &[&turns()[0]]);
    project.write("../home/new/ralph.toml", format!("agent.command = \"{agent}\""));
    project.sh("cd ../home && git init -q && cd new && ralph-planner --phase 1 Go. && test -d .git && test ! -e ../.git/ralph");
}

#[test]
fn a_projects_own_prompt_is_used_and_a_broken_one_costs_nothing() {
    let project = failing_with(&[&turns()[0]]);
    project.sh("ralph init --prompts");
    assert!(project.exists("PROMPT_build.md"));
    project.write(".ralph/prompts/requirements.md", "Our way, in {{ requirements_file }}.");
    project.write(".ralph/prompts/build.md", "{{ gaol }}");
    assert_has(&project.expect(2, &["planner", GOAL]).stderr, &[".ralph/prompts/build.md", "goal, answers"]);
    project.expect(0, &["planner", "--phase", "1", GOAL]);
    assert_has(&project.told(1), &["Our way, in .ralph-requirements.md.", GOAL]);
}

#[test]
fn a_state_of_format_1_opens_and_a_newer_one_is_left_alone() {
    let project = failing_with(&[&turns()[1]]);
    project.write(".ralph-requirements.md", REQUIREMENTS);
    project.write(".ralph-planner-state.json", "{\"version\": 2}");
    assert_has(&project.expect(2, &["planner"]).stderr, &["newer ralph"]);
    project.write(".ralph-planner-state.json", include_str!("../../fixtures/format-1/planner-state.json"));
    project.expect(0, &["planner", "--phase", "2"]);
    let state = planner_state(&project);
    assert_eq!(
        (&state["cumulative_cost"], &state["answers"][0]["answer"]),
        (&1.5.into(), &"Only integers".into())
    );
    assert_has(&project.told(1), &["Find the answer"]);
}

#[test]
fn max_caps_a_document_too_and_the_ending_names_what_to_raise() {
    let mut project = failing_with(&[&"echo $n > .ralph-requirements.md".into()]);
    project.set("RALPH_PHASE1_MAX_ITERATIONS", "3");
    project.expect(1, &["planner", "--max", "2", GOAL]);
    assert_eq!(project.calls(), 2);
    assert_has(&project.expect(1, &["planner", "--max", "9"]).stdout, &["raise RALPH_PHASE1_MAX_ITERATIONS"]);
    assert_eq!(project.calls(), 3);
}

#[test]
fn a_worktree_does_not_take_another_goals_documents_for_the_users() {
    let project = failing_with(&[&turns()[0]]);
    project.expect(0, &["planner", "--phase", "1", GOAL]);
    assert_has(
        &project.expect(2, &["planner", "--worktree", "other", "Another goal"]).stderr,
        &["--restart"],
    );
}
