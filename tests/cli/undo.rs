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
    project.ralph(&["status"]).stdout(contains("the project has changed since"));

    project.sh("rm draft");
    project.ralph(&["undo", "--yes"]).success().stdout(contains("stays").not());
    project.ralph(&["status"]).stdout(contains("has been undone").and(contains("start a new run")));
}
