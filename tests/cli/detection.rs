//! `ralph verify` reads the start commit and a run reads the working tree. Both must find the same test command.

use predicates::str::contains;

use crate::support::Project;

#[test]
fn an_environment_counts_whether_or_not_git_ignores_it() {
    for (file, rule) in [(".gitignore", ".venv/"), (".gitignore", "lib/"), (".venv/.gitignore", "*")] {
        let mut project = Project::repository();
        project.write("pytest.ini", "[pytest]\n");
        project.write("uv.lock", "");
        project.commit(file, rule);
        project.write(".venv/pyvenv.cfg", "");
        project.write(".venv/lib/site.pyc", "");
        project.write(".venv/bin/python", "#!/bin/sh\n");
        project.sh("chmod +x .venv/bin/python");
        // This machine may have uv, which would be chosen.
        project.sh("mkdir ../bin && ln -s \"$(command -v git)\" \"$(command -v sh)\" ../bin");
        let path = format!("{}/bin", project.folder.display());
        project.set("PATH", &path);

        let command = ".venv/bin/python -m pytest";
        project.ralph(&["verify", "--since", "HEAD", "--only", "tests"]).success().stdout(contains(command));
        project.prompt("/ralph work");
        assert_eq!(project.state()["rules"]["gates"]["test_command"], command, "{file}: {rule}");
    }
}

#[test]
fn an_uncommitted_recipe_does_not_replace_the_tests() {
    let project = Project::failing();
    project.write("GNUmakefile", "other:\n");
    project.write("justfile", "test:\n    true\n");
    project.ralph(&["verify", "--since", "HEAD", "--only", "tests"]).code(1).stdout(contains("`make test`"));
}
