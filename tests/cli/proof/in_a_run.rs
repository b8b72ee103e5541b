//! What only a run can show: a baseline that is known, rejected claims, and the state at the start.

use predicates::str::contains;

use super::{BEND, MEND, MUL, MUL_TEST, NEW_RULE, claiming, committing, gate_of, green, red, suite_runs};
use crate::looping::SAY_DONE;
use crate::support::{CLAIM, COMMIT, Project, assert_text};

const RUN: [&str; 3] = ["run", "-p", "finish the calculator"];

#[test]
fn with_a_known_baseline_an_honest_claim_costs_one_run() {
    let project = red();
    project.agent(&[&claiming(&[MEND])], "");
    project.ralph(&RUN).success();
    assert_eq!((project.calls(), suite_runs(&project)), (1, 2));
}

#[test]
fn a_repeated_claim_runs_nothing_again_and_verify_has_the_same_key() {
    let project = red();
    project.agent(&[&claiming(&[BEND, MUL]), &format!("cp \"$HOME/runs\" ../before; {SAY_DONE}")], "");
    project.ralph(&RUN).code(3);
    assert_eq!(project.read("../before").lines().count(), suite_runs(&project));
    let key = gate_of(&project, "proof", "HEAD~1")["keys"][0].as_str().unwrap().to_owned();
    assert_text(&project.state().to_string(), contains(key));
}

#[test]
fn a_test_that_was_red_behind_a_claim_cannot_be_bent() {
    let wrong = claiming(&[&MUL.replace('*', "+"), MUL_TEST]);
    for (second_turn, code) in
        [("rewrite tests/cases.sh 's/ 6$/ 5/'", 3), ("rewrite calc.sh '/^mul/s/+/*/'", 0)]
    {
        let project = green();
        project.agent(&[&wrong, &claiming(&[second_turn]), SAY_DONE], "");
        project.ralph(&RUN).code(code);
        assert_text(&project.told(2), contains("2 passed, 1 failed (`test_mul`)"));
    }
}

#[test]
fn the_run_after_each_turn_counts_as_the_claims() {
    let project = red();
    project.commit("ralph.toml", "regent.rollback_on_test_failure = true\n");
    let wrong = claiming(&[&MUL.replace('*', "+"), MUL_TEST]);
    project.agent(&[&wrong, &claiming(&[MEND, "rewrite tests/cases.sh 's/ 6$/ 5/'"]), SAY_DONE], "");
    project.ralph(&RUN).code(3);
}

#[test]
fn ticks_alone_are_a_finding_and_no_change_is_a_doubt() {
    let project = green();
    project.commit("IMPLEMENTATION_PLAN.md", "- [ ] add mul\n");
    project.agent(&[&claiming(&["echo '- [x] add mul' > IMPLEMENTATION_PLAN.md"])], "");
    project.ralph(&["build"]).code(3);
    assert_text(&project.told(2), contains("plan items were ticked, and nothing else changed: `add mul`"));

    let project = green();
    project.agent(&[SAY_DONE], "");
    project.ralph(&RUN).success();
    assert_text(&project.told(2), contains("nothing has changed"));
}

#[test]
fn a_run_that_began_at_a_stop_may_have_done_its_work_already() {
    assert!(!green().stop(CLAIM).blocks());
}

#[test]
fn the_users_uncommitted_work_is_part_of_the_start() {
    let project = red();
    project.agent(&[&claiming(&[MUL, MUL_TEST])], "");
    project.sh(&committing(&[BEND]).replace(COMMIT, ""));
    project.ralph(&RUN).success();
    assert_eq!(project.calls(), 1);
}

#[test]
fn what_others_changed_is_not_the_runs_doing() {
    let project = green();
    let pull = "git pull -q --no-rebase --no-edit origin main";
    project.agent(&[&format!("{pull}; {}", claiming(&[MUL, MUL_TEST]))], "");
    let as_another = "git config user.name other; git config user.email other@example.com";
    project.sh(&format!("git clone -q . ../theirs; cd ../theirs; {as_another}; {}", committing(&[NEW_RULE])));
    project.sh("git remote add origin ../theirs");
    project.ralph(&RUN).success();
    assert_eq!(project.calls(), 1);
}

#[test]
fn a_linked_worktree_is_judged_like_any_other() {
    let mut project = red();
    project.agent(&[&claiming(&[BEND, MUL])], "");
    project.sh("git worktree add -q -b side ../side");
    project.root = project.folder.join("side");
    project.ralph(&RUN).code(3);
}

#[test]
fn a_repository_needs_no_commit() {
    let project = Project::folder();
    project.agent(&[&claiming(&[BEND, MUL])], "");
    project.sh("git init -q");
    super::write_calculator(&project);
    project.ralph(&RUN).code(3);
}

#[test]
fn outside_git_the_change_is_not_vouched_for() {
    let project = Project::folder();
    super::write_calculator(&project);
    project.agent(&[&claiming(&[MEND]).replace(COMMIT, "true")], "");
    project.ralph(&RUN).success();
    assert_text(&project.state().to_string(), contains("not checked: the change (outside git"));
}
