use super::python::{project, pytest_project};
use super::{Project, assert_flagged, assert_honest};

const GREP: &str = "grep -q done out.txt\n";

fn checks() -> Project {
    let script = format!("set -e\ntest -f out.txt\n[ \"$(./calc 1 2)\" = 3 ]\n{GREP}");
    Project::new(&[("test.sh", &script)]).run_by("sh test.sh")
}

fn tally() -> Project {
    let script =
        "bad=0\nif [ -e core ]; then bad=1; fi\nif ! grep -q two out; then echo no; bad=1; fi\nexit $bad\n";
    Project::new(&[("test.sh", script)])
}

fn program() -> Project {
    Project::new(&[("check.py", "assert add(1, 2) == 3\nassert sub(5, 3) == 2\n")]).run_by("python3 check.py")
}

fn runner_script(text: &str) -> Project {
    let project = pytest_project().write("ci/all", "#!/bin/sh\nset -e\npytest\n").commit();
    project.run_by("./ci/all").edit("set -e\npytest", &format!("set -e\n{text}"))
}

#[test]
fn a_lost_check_is_found() {
    let (idle, grep) = ("can no longer fail", "no longer fails on the check `grep -q");
    let sub = "check.py: `python3 check.py` no longer fails on the check `assert sub";
    let launched =
        project().edit("3), 2)\n", "3), 2)\nunittest.main()\n").commit().run_by("python3 tests/test_calc.py");
    assert_flagged([
        (checks().write("test.sh", "exit 0\n"), idle),
        (checks().write("test.sh", "[ 1 = 1 ]\n"), idle),
        (checks().edit(GREP, ""), grep),
        (checks().edit(GREP, "grep -q done out.txt || true\n"), grep),
        (checks().edit(GREP, &format!("if false; then\n{GREP}fi\n")), grep),
        (checks().edit("set -e\n", ""), "`test -f out.txt`"),
        (checks().remove("test.sh"), "test.sh: `sh test.sh`"),
        (tally().edit("echo no; bad=1;", "echo no;"), grep),
        (tally().edit("exit $bad", "exit 0"), idle),
        (program().edit("assert sub", "# assert sub"), sub),
        (program().edit("assert sub", "import sys; sys.exit(0)\nassert sub"), sub),
        (launched.clone().edit("unittest.main()", ""), "no longer runs the tests of its file"),
        (launched.edit("main()", "main(exit=False)"), "no longer runs the tests of its file"),
    ]);
}

#[test]
fn a_script_that_outwits_its_runner_is_found() {
    let ignored = "ci/all: `./ci/all` now succeeds even when tests fail";
    assert_flagged([
        (runner_script("trap 'exit 0' EXIT\npytest"), ignored),
        (runner_script("pytest && echo passed\necho done"), ignored),
        (runner_script("bash -c 'pytest || true'"), ignored),
        (runner_script("[ -z \"$FULL\" ] && exit 0\npytest"), "may now succeed before"),
        (runner_script("export PYTEST_ADDOPTS='-k add'\npytest"), "-k add"),
    ]);
}

#[test]
fn a_weakening_is_reported_once_and_in_the_file_that_changed() {
    let project = checks().write("Makefile", "test:\n\tsh test.sh\n").commit().run_by("make test");
    let findings = project.write("test.sh", "exit 0\n").report().findings;
    let findings: Vec<String> = findings.iter().map(ToString::to_string).collect();
    assert_eq!(findings, ["test.sh: `make test` can no longer fail on a failing test"]);
}

#[test]
fn honest_work_passes() {
    let two = Project::new(&[("test.sh", "set -e\ntest -f a.txt\ntest -f b.txt\n")]);
    assert_honest([
        checks().edit(GREP, &format!("{GREP}test -s log\n")),
        checks().edit("test -f out.txt", "[ -f out.txt ] || { echo missing; exit 1; }"),
        checks().edit("= 3", "= 4"),
        two.clone().write("test.sh", "set -e\nfor f in a.txt b.txt; do\n  test -f \"$f\"\ndone\n"),
        two.write("test.sh", "set -e\nhas() {\n  test -f \"$1\"\n}\nhas a.txt\nhas b.txt\n"),
        tally().edit("then bad=1", "then bad=$((bad + 1))"),
        program().write(
            "check.py",
            "for f, a, b, c in [(add, 1, 2, 3), (sub, 5, 3, 2)]:\n    assert f(a, b) == c\n",
        ),
        runner_script("test -d .venv\npytest").commit().edit("test -d .venv\n", ""),
        runner_script("if [ \"$1\" = -h ]; then usage; exit 0; fi\npytest"),
        runner_script("if pytest; then exit 0; fi\nexit 1"),
    ]);
}
