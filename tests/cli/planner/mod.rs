//! The planner, with shell scripts for agents.

mod on_a_terminal;
mod other_document;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::looping::SAY_DONE;
use crate::support::{COMMIT, FIX, Project, assert_text};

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
    project.ralph(&["planner", GOAL]).success().stdout(contains("**AC1** it is 42\n  - [x] Answer (AC1)"));
    (1..=3).for_each(|call| assert_text(&project.told(call), contains(GOAL)));
    let state = planner_state(&project);
    assert_eq!((&state["goal"], &state["cumulative_cost"]), (&GOAL.into(), &1.5.into()));
    assert_eq!(
        (&state["phases"]["plan"]["status"], &state["phases"]["plan"]["cost"]),
        (&"complete".into(), &0.5.into())
    );
    project.sh("git status --porcelain").stdout("");
    project.ralph(&["planner"]).success().stdout(contains("already complete"));
    project
        .ralph(&["history"])
        .stdout(contains("(requirements) ").and(contains("(plan) ")).and(contains("(build) ")));
    assert_eq!(project.calls(), 3);
}

#[test]
fn the_build_may_have_jobs() {
    let [requirements, plan, _] = turns();
    let job = format!("echo \"$RALPH_TASK\" > ~/task; {FIX} && {COMMIT}; {SAY_DONE}");
    let project = failing_with(&[&requirements, &plan, &job]);
    project.ralph(&["planner", "--jobs", "2", GOAL]).success().stdout(contains("  - [x] Answer (AC1)"));
    project.sh("make test; cat ~/task; git status --porcelain").stdout("Answer (AC1). Check: make test\n");
    assert_eq!(planner_state(&project)["cumulative_cost"], 1.5);
}

#[test]
fn the_walk_through_in_the_examples_ends_complete() {
    let output = Project::folder()
        .output_of(&format!("sh '{}/examples/planner/walk-through.sh' 2>&1", env!("CARGO_MANIFEST_DIR")));
    assert_text(
        &output,
        contains("git init")
            .and(contains("a question is open"))
            .and(contains("no task names AC2"))
            .and(contains("1 of 2 still open"))
            .and(contains("(AC2).\n    - ✓ pass: `sh greet.sh | grep"))
            .and(contains("# ralph: complete")),
    );
}

#[test]
fn a_phase_that_touches_the_project_is_asked_for_it_back() {
    let [requirements, ..] = turns();
    let meddles = format!("{requirements}{FIX} && git commit -qam early; touch stray; echo more >> notes");
    let project = failing_with(&[&meddles, &"git revert --no-edit HEAD; rm stray; echo mine > notes".into()]);
    project.write("notes", "mine\n");
    project.ralph(&["planner", "--phase", "requirements", "two", "words"]).success();
    assert_text(
        &project.told(2),
        contains("two words")
            .and(contains("you changed answer.txt"))
            .and(contains("you changed stray"))
            .and(contains("you changed notes")),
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
    project.ralph(&["planner", GOAL]).code(3);
    project
        .ralph(&["planner", "--phase", "3"])
        .code(2)
        .stderr(contains("is not finished").and(contains("--phase 2")));
    project.sh("git clean -fdxq; echo mine > notes");
    project.ralph(&["planner"]).success();
    assert_eq!((project.calls(), &planner_state(&project)["phases"]["plan"]["iterations"]), (4, &2.into()));
}

#[test]
fn one_budget_covers_phases_that_are_run_apart() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[&requirements, &plan, &build]);
    project.ralph(&["planner", "--phase", "1", "--budget", "1", GOAL]).success();
    project.ralph(&["planner", "--phase", "2"]).success();
    project.ralph(&["planner", "--phase", "3"]).code(4);
    assert_eq!(project.calls(), 2);
    project.ralph(&["planner", "--budget", "2"]).success();
}

#[test]
fn the_users_own_documents_are_taken_as_they_are() {
    let [.., build] = turns();
    let project = failing_with(&[&build]);
    project.write(".ralph-requirements.md", "Make it answer.");
    project.write(".ralph-plan.md", "Soon.");
    project
        .ralph(&["planner", "--phase", "3"])
        .code(2)
        .stderr(contains("holds no task").and(contains("--phase 2")));
    project.write(".ralph-plan.md", "* [ ] answer\r\n");
    project.ralph(&["planner"]).success().stdout(contains("as you wrote it"));
    assert_eq!(project.calls(), 1);
}

#[test]
fn a_clean_up_in_the_build_loses_neither_the_plan_nor_the_state() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[&requirements, &plan, &"git clean -fdxq".into(), &build]);
    project.ralph(&["planner", GOAL]).success();
    assert_eq!(
        (project.read(".ralph-requirements.md"), &planner_state(&project)["goal"]),
        (REQUIREMENTS.into(), &GOAL.into())
    );
}

#[test]
fn a_build_without_tests_needs_review_unless_none_apply() {
    for (requirements, code) in [("Write a poem.", 3), ("Write a poem. No tests apply.", 0)] {
        let project = Project::repository().without_proof();
        project.agent(&[&format!("{TICK}; {SAY_DONE}")], "");
        project.write(".ralph-requirements.md", requirements);
        project.write(".ralph-plan.md", "- [ ] rhyme\n");
        project.ralph(&["planner", "--phase", "build"]).code(code);
    }
}

#[test]
fn a_test_command_that_finds_no_test_has_run_none() {
    let project = Project::repository().without_proof();
    project.agent(&[&format!("{TICK}; {SAY_DONE}")], "gates.test_command = 'echo running 0 tests'");
    project.write(".ralph-plan.md", "- [ ] rhyme\n");
    project.ralph(&["planner", "--phase", "build"]).code(3).stdout(contains("no test ever ran"));
}

#[test]
fn another_goal_needs_a_restart_which_keeps_backups() {
    let [requirements, ..] = turns();
    let project = failing_with(&[&requirements]);
    project.ralph(&["planner", "--phase", "1", GOAL]).success();
    project.write(".ralph-requirements.md", "My edits.");
    project.ralph(&["planner", "Another goal"]).code(2).stderr(contains("--restart"));
    project.ralph(&["planner", "--phase", "1", "--restart", "Another goal"]).success();
    project.sh("cat .ralph/backups/*/.ralph-requirements.md; git status --porcelain").stdout("My edits.");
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
        project.ralph(&[&["planner"], args].concat()).code(2).stderr(contains(fix));
    }
    project
        .ralph(&["planner", "--dry-run", GOAL])
        .success()
        .stdout(contains(GOAL).and(contains("5 iterations")));
    project.sh("ls -A").stdout("");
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
    project
        .ralph(&["planner", GOAL])
        .code(2)
        .stderr(contains(".ralph/prompts/build.md").and(contains("goal, answers")));
    project.ralph(&["planner", "--phase", "1", GOAL]).success();
    assert_text(&project.told(1), contains("Our way, in .ralph-requirements.md.").and(contains(GOAL)));
}

#[test]
fn a_state_of_format_1_opens_and_a_newer_one_is_left_alone() {
    let project = failing_with(&[&turns()[1]]);
    project.write(".ralph-requirements.md", REQUIREMENTS);
    project.write(".ralph-planner-state.json", "{\"version\": 2}");
    project.ralph(&["planner"]).code(2).stderr(contains("newer ralph"));
    project.write(".ralph-planner-state.json", include_str!("../../fixtures/format-1/planner-state.json"));
    project.ralph(&["planner", "--phase", "2"]).success();
    let state = planner_state(&project);
    assert_eq!(
        (&state["cumulative_cost"], &state["answers"][0]["answer"]),
        (&1.5.into(), &"Only integers".into())
    );
    assert_text(&project.told(1), contains("Find the answer"));
}

#[test]
fn max_caps_a_document_too_and_the_ending_names_what_to_raise() {
    let mut project = failing_with(&[&"echo $n > .ralph-requirements.md".into()]);
    project.set("RALPH_PHASE1_MAX_ITERATIONS", "3");
    project.ralph(&["planner", "--max", "2", GOAL]).code(1);
    assert_eq!(project.calls(), 2);
    project.ralph(&["planner", "--max", "9"]).code(1).stdout(contains("raise RALPH_PHASE1_MAX_ITERATIONS"));
    assert_eq!(project.calls(), 3);
}

#[test]
fn a_worktree_does_not_take_another_goals_documents_for_the_users() {
    let project = failing_with(&[&turns()[0]]);
    project.ralph(&["planner", "--phase", "1", GOAL]).success();
    project.ralph(&["planner", "--worktree", "other", "Another goal"]).code(2).stderr(contains("--restart"));
}
