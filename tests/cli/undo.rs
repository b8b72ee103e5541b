//! `ralph undo`.

use predicates::prelude::*;
use predicates::str::contains;

use crate::support::{FIX, Project};

#[test]
fn undo_asks_first_and_reverts_only_the_run() {
    let project = Project::failing();
    project.agent(&[&format!("{FIX}; git commit -qam fix; echo RALPH_COMPLETE")], "");
    project.write("notes", "mine\n");
    project.ralph(&["run", "-p", "Go."]).success();
    project.sh("git tag done; echo later > later; git add later; git commit -qm later");

    project.command("ralph").arg("undo").write_stdin("n\n").assert().code(1).stdout(contains("fix"));
    assert_eq!(project.read("answer.txt"), "42\n");
    project.command("ralph").arg("undo").write_stdin("y\n").assert().success();
    assert_eq!(
        project.output_of("cat answer.txt notes later; git rev-list --count done..HEAD"),
        "41\nmine\nlater\n2\n"
    );
    project.ralph(&["undo", "--yes"]).success().stdout(contains("Nothing to undo"));
}

#[test]
fn status_knows_of_an_undo_and_undo_names_what_it_leaves() {
    let project = Project::failing();
    project.agent(&["echo 43 > answer.txt; git commit -qam try; touch draft; echo 'BLOCKER: no token'"], "");
    project.ralph(&["run", "-p", "Go."]).code(3);
    project.ralph(&["undo", "--yes"]).success().stdout(contains("uncommitted work stays: draft\n"));
    project.ralph(&["status"]).stdout(contains("have been reverted").and(contains("start a new run")));
    project.sh("rm draft");
    project.ralph(&["undo", "--yes"]).success().stdout(contains("stays").not());
}

#[test]
fn a_run_counts_as_undone_only_while_its_commits_are_reverted() {
    let project = Project::failing();
    project.agent(&[&format!("{FIX}; git commit -qam fix; echo RALPH_COMPLETE")], "");
    project.sh("git switch -qc feature && ralph run -p Go. && git switch -q -");
    project.ralph(&["status"]).stdout(contains("yes: every gate"));

    project.sh("git switch -q feature");
    project.commit("later", "later\n");
    project.ralph(&["status"]).stdout(contains("has changed since").and(contains("reverted").not()));
    project.sh("ralph undo --yes && ralph report").stdout(contains("have been reverted"));
    project.sh("git revert --no-edit HEAD && ralph report").stdout(contains("have been reverted").not());
    project.ralph(&["undo", "--yes"]).success();
    assert_eq!(project.read("answer.txt"), "41\n");
}
