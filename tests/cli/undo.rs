//! `ralph undo`.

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
