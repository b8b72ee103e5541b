use std::fs;

use tempfile::TempDir;

use super::{FolderOnDisk, detect, suites_in_subfolders};

const UNITTEST: &str = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n";
const PYTEST: &str = "def test_a(): pass\n";
const PACKAGE: &str = r#"{"scripts": {"test": "jest"}}"#;

type Files<'a> = &'a [(&'a str, &'a str)];

fn project(files: Files) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn detected_with(files: Files, is_installed: fn(&str) -> bool) -> String {
    FolderOnDisk::new(project(files).path(), is_installed).test_command().unwrap_or_default()
}

fn check(cases: &[(Files, &str)]) {
    for (files, expected) in cases {
        assert_eq!(detected_with(files, |program| program == "make"), *expected, "{files:?}");
    }
}

#[test]
fn each_toolchain_has_its_command() {
    check(&[
        (&[("README.md", "")], ""),
        (&[("Cargo.toml", "[package]")], "cargo test"),
        (&[("Cargo.toml", "[package]\r\n[workspace]\r\n")], "cargo test --workspace"),
        (&[("go.mod", "")], "go test ./..."),
        (
            &[("go.work", "go 1.22\nuse (\n\t. // root\n\t./api\n)"), ("go.mod", ""), ("api/go.mod", "")],
            "go test ./... ./api/...",
        ),
        (&[("build.gradle.kts", "")], "gradle test"),
        (&[("pom.xml", "")], "mvn test"),
        (&[("App.sln", "")], "dotnet test"),
        (&[("My App.sln", ""), ("App.csproj", "")], "dotnet test 'My App.sln'"),
        (&[("mix.exs", "")], "mix test"),
        (&[("spec/a_spec.rb", "")], "rspec"),
        (&[(".rspec", ""), ("Gemfile", "")], "bundle exec rspec"),
        (&[("Gemfile", "gem 'jekyll'")], ""),
    ]);
}

#[cfg(unix)]
#[test]
fn a_wrapper_comes_first_even_without_its_executable_bit() {
    check(&[
        (&[("build.gradle", ""), ("gradlew", "")], "sh ./gradlew test"),
        (&[("build.gradle", ""), ("pom.xml", ""), ("mvnw", "")], "sh ./mvnw test"),
    ]);
}

#[test]
fn only_a_real_test_recipe_counts() {
    check(&[
        (&[("Makefile", "check test :: build # a=b\n")], "make test"),
        (&[("Makefile", "-include rules.mk\n"), ("rules.mk", "test: ; X=1 ./run\n")], "make test"),
        (&[("Makefile", ".PHONY: test\ntest := 1\ntest-all:\n\techo test: x\n# test:\ntest: V = 1\n")], ""),
        (&[("Justfile", "@test *args: build\n")], "just test"),
        (&[("justfile", "alias test := check\n")], "just test"),
        (&[("justfile", "test := \"a\"\ntest name:\n  test -f a: b\ntests:\n")], ""),
    ]);
}

#[test]
fn the_order_favours_what_the_authors_wrote_down() {
    check(&[
        (&[("Makefile", "test:\n"), ("tests/test_a.py", UNITTEST), ("Cargo.toml", "")], "make test"),
        (&[("Makefile", "all:\n"), ("Cargo.toml", ""), ("package.json", PACKAGE)], "cargo test"),
        (&[("justfile", "test:\n"), ("Cargo.toml", "")], "cargo test"),
        (&[("package.json", PACKAGE), ("tools/test_a.py", PYTEST)], "npm test"),
        (&[("package.json", PACKAGE), ("pyproject.toml", "[tool.ruff]")], "npm test"),
    ]);
}

#[test]
fn the_package_manager_is_the_projects_own() {
    let pinned = r#"{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest --watch"}}"#;
    check(&[
        (&[("package.json", PACKAGE), ("pnpm-lock.yaml", "")], "pnpm test"),
        (&[("package.json", PACKAGE), ("bun.lock", "")], "bun run test"),
        (&[("package.json", pinned), ("package-lock.json", "")], "yarn test --watch=false --watchAll=false"),
        (&[("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#)], ""),
        (&[("package.json", "{")], ""),
    ]);
}

#[test]
fn a_watching_script_runs_once() {
    let cases = [
        ("jest -w 2 --watchAll=false", "npm test"),
        ("npm run ring", "npm test"),
        ("ng lint && ng test --watch=false", "npm test"),
        ("node node_modules/jest/bin/jest.js --watchAll", "npm test -- --watch=false --watchAll=false"),
        ("tsc && vitest watch", "npm test -- --run"),
        ("cross-env A=1 mocha -w", "npm test -- --no-watch"),
        ("ng test", "npm test -- --watch=false"),
        ("karma start", "npm test -- --single-run"),
        ("node --test --watch \"a  b\"", "npm exec -c 'node --test \"a  b\"'"),
        (
            "mocha -w; karma start && eslint",
            "npm exec -c 'mocha -w --no-watch ; karma start --single-run && eslint'",
        ),
        (
            "tsc && npm run unit -- --watch",
            "npm exec -c 'tsc && jest src --watch --watch=false --watchAll=false'",
        ),
    ];
    for (script, expected) in cases {
        let package =
            serde_json::json!({"scripts": {"test": script, "unit": "jest src", "ring": "npm run ring"}});
        check(&[(&[("package.json", &package.to_string())], expected)]);
    }
}

#[cfg(unix)]
#[test]
fn pytest_runs_in_the_projects_environment() {
    check(&[
        (&[("pyproject.toml", "[project]"), ("scripts/test_connection.py", "connect()")], ""),
        (&[("env/pyvenv.cfg", ""), ("env/test_a.py", PYTEST), ("node_modules/test_a.py", PYTEST)], ""),
        (&[("pytest.ini", "")], "python3 -m pytest"),
        (&[("tests/test_a.py", UNITTEST), ("tests/test_b.py", PYTEST)], "python3 -m pytest"),
        (&[("tests/test_a.py", UNITTEST), ("requirements-dev.txt", "pytest")], "python3 -m pytest"),
        (&[("test_a.py", PYTEST), ("poetry.lock", "")], "poetry run python -m pytest"),
        (&[("test_a.py", PYTEST), (".venv/bin/python", "")], ".venv/bin/python -m pytest"),
    ]);
    let locked = [("test_a.py", PYTEST), ("uv.lock", ""), (".venv/bin/python", "")];
    assert_eq!(detected_with(&locked, |_| true), "uv run python -m pytest");
    assert_eq!(detected_with(&locked, |_| false), ".venv/bin/python -m pytest");
    assert_eq!(detected_with(&[("test_a.py", UNITTEST)], |_| true), "PYTHONPATH=\".:$PYTHONPATH\" pytest");
}

#[cfg(unix)]
#[test]
fn unittest_is_pointed_at_every_test() {
    check(&[
        (&[("tests/__init__.py", ""), ("tests/test_a.py", UNITTEST)], "python3 -m unittest discover"),
        (&[("tests/test_a.py", UNITTEST)], "python3 -m unittest discover -s tests"),
        (
            &[("a_test.py", UNITTEST), ("src/app/__init__.py", ""), ("src/app/test_b.py", UNITTEST)],
            "python3 -m unittest discover -p \"*_test.py\" && python3 -m unittest discover -s src",
        ),
        (&[("manage.py", "import django"), ("app/tests.py", UNITTEST)], "python3 manage.py test --noinput"),
    ]);
}

#[cfg(unix)]
#[test]
fn python_runs_where_its_manager_installs_pytest() {
    let extra = "[project.optional-dependencies]\ndocs = ['sphinx']\ndev = ['pytest>=8']";
    let hatch = "[tool.hatch.envs.docs]\n[tool.hatch.envs.test]\ndependencies = ['pytest']";
    for (manifest, marker, expected) in [
        (extra, "uv.lock", "uv run --extra dev python"),
        ("[dependency-groups]\ntest = ['pytest']", "uv.lock", "uv run --group test python"),
        ("[dependency-groups]\ndev = ['pytest']\nci = ['pytest']", "uv.lock", "uv run python"),
        ("", "Pipfile", "pipenv run python"),
        (hatch, "README.md", "hatch run test:python"),
    ] {
        let files = [("test_a.py", PYTEST), ("pyproject.toml", manifest), (marker, "")];
        assert_eq!(detected_with(&files, |_| true), format!("{expected} -m pytest"));
    }
}

#[test]
fn javascript_is_found_without_a_script_in_the_root() {
    let workspace = ("package.json", r#"{"workspaces": ["packages/*"]}"#);
    let member = ("packages/a/package.json", PACKAGE);
    check(&[
        (
            &[("deno.jsonc", "{ // tasks\n\"tasks\": {\"a\": {}, \"test\": \"deno test -A\"}}")],
            "deno task test",
        ),
        (&[("deno.json", r#"{"tasks": {}, "test": {}}"#), ("a_test.ts", "")], "deno test"),
        (&[("package.json", "{}"), ("bun.lock", ""), ("a.test.ts", "")], "bun test"),
        (&[("package.json", "{}"), ("bun.lock", "")], ""),
        (&[("a.test.ts", "import { test } from 'bun:test'")], "bun test"),
        (&[workspace, member], "npm test --workspaces --if-present"),
        (&[workspace, ("packages/a/package.json", "{}"), ("other/package.json", PACKAGE)], ""),
        (
            &[("package.json", "{}"), ("pnpm-workspace.yaml", "packages:\n  - 'packages/*'"), member],
            "pnpm --recursive --no-bail run test",
        ),
    ]);
}

#[cfg(unix)]
#[test]
fn a_project_that_names_its_tool_is_run_by_it() {
    let pnpm = r#"{"devEngines": {"packageManager": {"name": "pnpm"}}, "scripts": {"test": "ava -w"}}"#;
    let platform = ("global.json", r#"{"test": {"runner": "Microsoft.Testing.Platform"}}"#);
    check(&[
        (&[("package.json", pnpm)], "pnpm --shell-mode exec ava"),
        (&[("A.sln", ""), ("A.csproj", ""), platform], "dotnet test --solution A.sln"),
    ]);
}

#[test]
fn a_changed_subfolder_has_a_suite_unless_the_root_runs_it() {
    let web = ("a/b/package.json", PACKAGE);
    let member = ("a/b/Cargo.toml", "[package]");
    let python = ("a/b/pytest.ini", "");
    let cases: &[(Files, &[&str])] = &[
        (&[web], &["a/b"]),
        (&[("a/b/test_a.py", PYTEST)], &[]),
        (&[("a/other/package.json", PACKAGE)], &[]),
        (&[("a/b/tests/fixtures/app/package.json", PACKAGE)], &[]),
        (&[("pytest.ini", ""), web], &["a/b"]),
        (&[("pytest.ini", ""), python], &[]),
        (&[("pytest.ini", "testpaths = tests"), python], &["a/b"]),
        (&[("Cargo.toml", "[workspace]"), member], &[]),
        (&[("Cargo.toml", "[workspace]\nexclude = ['a']"), member], &["a/b"]),
        (&[("Cargo.toml", "[package]"), member], &["a/b"]),
        (&[("a/Cargo.toml", "[workspace]"), member], &["a"]),
        (&[("go.mod", ""), ("a/b/go.mod", "")], &["a/b"]),
        (&[("go.work", "use ./a/b"), ("a/b/go.mod", "")], &[]),
        (&[("package.json", r#"{"workspaces": ["a/*"]}"#), web], &[]),
        (&[("package.json", r#"{"workspaces": ["a/*"], "scripts": {"test": "mocha"}}"#), web], &["a/b"]),
        (&[("Makefile", "W = a/b\ntest: web\nweb:\n\t@cd $(W) && npm test\n"), web], &[]),
        (&[("Makefile", "test:\n\tcd a/b && npm run build\nweb:\n\tcd a/b && npm test\n"), web], &["a/b"]),
        (&[("pom.xml", "<module>a</module>"), ("a/b/pom.xml", "")], &[]),
        (&[("settings.gradle", ""), ("a/b/build.gradle", "")], &[]),
    ];
    for (files, expected) in cases {
        let root = project(files);
        let changed = ["README.md", "a/b/code", "a/b/tests/fixtures/app/code"];
        let suites = suites_in_subfolders(root.path(), detect(root.path()).as_deref(), &changed);
        assert_eq!(suites.iter().map(|suite| &suite.folder).collect::<Vec<_>>(), *expected, "{files:?}");
    }
}

#[test]
fn pytest_is_chosen_where_it_is_required_and_not_where_it_is_mentioned() {
    for (line, is_required) in [
        ("test = ['ruff', 'pytest>=8']", true),
        ("pytest-cov = '*'", true),
        ("    pytest", true),
        ("    pytest profiler/test_speed.py", false),
        ("# 'pytest' works too", false),
        ("exclude = ['.pytest_cache']", false),
    ] {
        let command = detected_with(&[("pyproject.toml", line), ("test_a.py", UNITTEST)], |_| false);
        assert_eq!(command.contains("pytest"), is_required, "{line}");
    }
}
