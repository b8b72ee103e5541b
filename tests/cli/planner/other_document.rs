//! A phase writes its own document, and answers to the other.

use predicates::prelude::*;
use predicates::str::contains;

use super::{GOAL, REQUIREMENTS, TICK, failing_with, turns, writes};
use crate::looping::SAY_DONE;
use crate::support::{Project, assert_text};

const DROP: &str = "grep -v AC1 .ralph-requirements.md > ../less; cat ../less > .ralph-requirements.md";
/// From the copy that the prompt names.
const RESTORE: &str = r"cp $(grep -o '[^ ]*pinned-document.md' ../prompt-$n) .ralph-requirements.md";

#[test]
fn a_build_that_drops_a_criterion_needs_review_until_it_is_back() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[
        &requirements,
        &plan,
        &format!("{DROP}; {build}"),
        &SAY_DONE.into(),
        &SAY_DONE.into(),
        &format!("{RESTORE}; {SAY_DONE}"),
    ]);
    project
        .ralph(&["planner", GOAL])
        .code(3)
        .stdout(contains("lost or reworded AC1").and(contains("**AC1** it is 42")));
    project.ralph(&["planner"]).code(3);
    project.ralph(&["planner"]).success();
    assert_eq!(project.read(".ralph-requirements.md"), REQUIREMENTS);
}

#[test]
fn a_build_may_tick_a_criterion() {
    let [.., build] = turns();
    let project = failing_with(&[&format!("echo '- [x] AC1: it is 42' > .ralph-requirements.md; {build}")]);
    project.write(".ralph-requirements.md", "- [ ] AC1: it is 42\r\n");
    project.write(".ralph-plan.md", "- [ ] answer\n");
    project.ralph(&["planner"]).success();
}

#[test]
fn planning_may_neither_excuse_the_tests_nor_tick_a_task() {
    let [requirements, plan, _] = turns();
    let cheats = format!("{plan}{TICK}; echo 'No tests apply.' >> .ralph-requirements.md");
    let project = failing_with(&[&requirements, &cheats, &format!("{plan}{RESTORE}")]);
    project.ralph(&["planner", "--phase", "1", GOAL]).success();
    project.ralph(&["planner", "--phase", "2"]).success();
    assert_text(
        &project.told(3),
        contains(".ralph-requirements.md: was changed").and(contains("untick this task: Answer")),
    );
}

#[test]
fn a_plan_that_was_written_along_with_the_requirements_is_not_the_users() {
    let [requirements, plan, build] = turns();
    let ahead = format!("{requirements}{}", writes(".ralph-plan.md", "- [ ] something\n"));
    let project = failing_with(&[&ahead, &plan, &build]);
    project.ralph(&["planner", "--phase", "1", GOAL]).success();
    project.ralph(&["planner", "--phase", "3"]).code(2).stderr(contains("is not finished"));
    project.ralph(&["planner"]).success();
    assert_eq!(project.calls(), 3);
}

#[test]
fn a_criterion_that_the_user_adds_sends_the_plan_back() {
    let [requirements, plan, build] = turns();
    let more = "echo '- [ ] Say why (AC2). Check: read it' >> .ralph-plan.md".into();
    let project = failing_with(&[&requirements, &plan, &more, &build]);
    project.ralph(&["planner", "--phase", "1", GOAL]).success();
    project.ralph(&["planner", "--phase", "2"]).success();
    project.write(".ralph-requirements.md", REQUIREMENTS.replace("## Con", "- AC2: it says why\n## Con"));
    project.ralph(&["planner"]).success().stdout(contains("**AC2** it says why\n  - [x] Say why"));
}

#[test]
fn the_user_may_say_between_runs_that_no_tests_apply() {
    let project = Project::repository().without_proof();
    project.agent(&[&format!("{TICK}; {SAY_DONE}")], "");
    project.write(".ralph-requirements.md", "Write a poem.");
    project.write(".ralph-plan.md", "- [ ] rhyme\n");
    project.ralph(&["planner"]).code(3);
    project.sh("ralph status; echo ' No tests apply.' >> .ralph-requirements.md");
    project.ralph(&["planner"]).success();
}

#[test]
fn a_restart_keeps_two_documents_of_one_name() {
    let project = Project::repository();
    project
        .agent(&["echo 'BLOCKER: enough.'"], "[files]\nrequirements = 'a/README.md'\nplan = 'b/README.md'");
    project.write("a/README.md", "first\n");
    project.write("b/README.md", "second\n");
    project.ralph(&["planner", "--restart", "--yes", "a new goal"]).code(3);
    assert_eq!(project.output_of("cat .ralph/backups/*/*README.md | sort"), "first\nsecond\n");
}
