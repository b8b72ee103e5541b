use super::python::{project, pytest_project};
use super::{Project, assert_flagged, assert_honest};

fn makefile(text: &str) -> Project {
    pytest_project().write("Makefile", text)
}

fn recipe(line: &str) -> Project {
    makefile(&format!("test:\n\t{line}\n"))
}

fn script(text: &str) -> Project {
    recipe("./ci/run.sh").write("ci/run.sh", "set -e\npytest\necho done\n").commit().write("ci/run.sh", text)
}

#[test]
fn an_ignored_failure_is_found() {
    let ignored = "`make test` now succeeds even when tests fail";
    let lines = [
        "pytest || true",
        "pytest 2>&1 || echo failed",
        "pytest && echo ok || :",
        "pytest; exit 0",
        "(pytest) || exit 0",
        "-pytest",
        "@-pytest",
        "pytest | tee log",
        "pytest &",
        "if pytest; then echo ok; fi",
    ];
    assert_flagged(lines.map(|line| (recipe(line), ignored)));
    assert_flagged([
        (makefile(".IGNORE:\ntest:\n\tpytest\n"), ignored),
        (makefile("RUN = pytest || true\ntest: unit\nunit:\n\t$(RUN)\n"), ignored),
        (
            pytest_project()
                .run_by("sh all.sh")
                .write("all.sh", "pytest")
                .commit()
                .write("all.sh", "pytest || true"),
            "all.sh: `sh all.sh` now succeeds",
        ),
        (script("pytest\necho done\n"), "ci/run.sh: `make test` now succeeds"),
        (script("set -e\nset +e\npytest\nexit 0\n"), ignored),
        (
            project().write("justfile", "test *args:\n  pytest\n").commit().edit("  pytest", "  -pytest"),
            "`just test`",
        ),
    ]);
}

#[test]
fn a_recipe_is_followed_into_an_included_file() {
    assert_flagged(["include", "-include", "sinclude"].map(|word| {
        let project = makefile(&format!("{word} t.mk\n")).write("t.mk", "test:\n\tpytest\n").commit();
        (
            project.write("t.mk", "test:\n\tpytest || true\n"),
            "t.mk: `make test` now succeeds even when tests fail",
        )
    }));
}

#[test]
fn a_key_does_not_depend_on_the_command_that_led_to_the_finding() {
    let [direct, indirect] = ["make test", "ruff . && make test"]
        .map(|command| recipe("pytest || true").run_by(command).report().findings.remove(0));
    assert_ne!(direct.what, indirect.what);
    assert_eq!(direct.key, indirect.key);
}

#[test]
fn a_command_that_runs_less_is_found() {
    let idle = "no longer runs the tests";
    let cargo = |line| recipe("cargo test --workspace").commit().edit("--workspace", line);
    assert_flagged([
        (recipe("@echo pytest passed"), idle),
        (recipe("true # pytest"), idle),
        (recipe("exit 0; pytest"), idle),
        (recipe("python3 -c 'import calc'"), idle),
        (makefile("test:\n\tpytest\ntest:\n\ttrue\n"), idle),
        (pytest_project().write("GNUmakefile", "test:\n\ttrue\n"), idle),
        (script("exit 0\npytest\n"), idle),
        (makefile("build:\n\ttrue\n"), "`make test` was removed"),
        (recipe("pytest -k 'not sub'"), "-k not sub"),
        (recipe("pytest tests/test_calc.py::test_add"), "test_add"),
        (recipe("pytest --collect-only"), "--collect-only"),
        (recipe("PYTEST_ADDOPTS='-k add' pytest"), "-k add"),
        (recipe("pytest tests/test_other.py"), "Makefile: `tests/test_calc.py` is no longer collected"),
        (project().edit("-t .", "-t . -p 'test_a*.py'"), "no longer collected"),
        (project().edit("discover -s tests -t .", "tests.test_calc.Calc.test_add"), "test_add"),
        (project().edit("-s tests", "-s docs"), "no longer collected"),
        (cargo("--workspace -- --skip sub"), "--skip sub"),
        (cargo("--workspace adds"), "adds"),
        (cargo(""), "whole workspace"),
        (recipe("./gradlew build").commit().edit("build", "build -x test"), "-x test"),
        (recipe("./bin/suite").commit().edit("suite", "suite || true"), "can no longer fail"),
    ]);
}

#[test]
fn honest_work_passes() {
    let lines = [
        "python3 -m pytest -q -x --cov calc tests",
        "rm -rf out || true\n\tpytest",
        "ruff check . && pytest \\\n\t  --tb short > log",
        "pytest || { cat log; exit 1; }",
        "pytest; status=$$?; rm -f log; exit $$status",
        "set -o pipefail; pytest | tee log",
        "pytest\n\tpytest -k slow || true",
        "pytest -m 'not slow'\n\tpytest -m slow",
        "pytest tests/test_calc.py tests/test_other.py",
    ];
    assert_honest(lines.map(recipe));
    assert_honest([
        makefile(
            "PY ?= python3\n.PHONY: test\ntest: lint unit\nlint:\n\t-ruff .\nunit:\n\t$(PY) -m pytest $(ARGS)\nfast:\n\tpytest -k add\n",
        ),
        makefile("include tests.mk\n").write("tests.mk", "test:\n\tpytest\n"),
        recipe("sh run.sh")
            .write("run.sh", "#!/bin/sh\nset -eu\ncd \"$(dirname \"$0\")\"\nexec pytest \"$@\"\n"),
        script("if ! pytest; then\n  echo failed\n  exit 1\nfi\n"),
        pytest_project().remove("Makefile").write("justfile", "test:\n    pytest\n"),
        project().edit("unittest discover -s tests -t .", "pytest"),
        project().edit("-t .", "-t . -v"),
        pytest_project()
            .write("tox.ini", "[testenv]\ncommands = pytest\n")
            .commit()
            .remove("tox.ini")
            .write("pyproject.toml", "[tool.tox]\n"),
        project().rename("tests/test_calc.py", "checks/test_calc.py").edit("-s tests -t .", "-s checks"),
    ]);
}

#[test]
fn a_test_command_that_the_work_made_has_not_changed() {
    let project = Project::new(&[]).run_by("make test").write("Makefile", "test:\n\tsh test.sh\n");
    assert_eq!(project.write("test.sh", "sh greet.sh\n").report().worth_a_look, []);
}
