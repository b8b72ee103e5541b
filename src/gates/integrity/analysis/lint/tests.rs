use super::*;

/// A command, a file, and its text with each edit written as `«old|new»`.
type Case = (&'static str, &'static str, &'static str);

const RECIPES: [(&str, &str); 3] = [
    ("Makefile", "lint:\n\tuv run ruff check src\n\tpython -m mypy src\n"),
    ("package.json", r#"{"scripts": {"lint": "eslint . && tsc --noEmit"}}"#),
    ("src/a.py", ""),
];

/// Each of these is a tightening when it is made the other way round.
const LOOSENINGS: &[Case] = &[
    ("make lint", "pyproject.toml", "[tool.ruff.lint]\nignore = ['E501'«|, 'F401'»]"),
    ("make lint", "pyproject.toml", "[tool.ruff.lint]\nselect = ['E'«, 'F'|»]"),
    ("make lint", "pyproject.toml", "[tool.ruff.lint]\nselect = ['«ALL|E4»']"),
    ("make lint", "pyproject.toml", "«|[tool.ruff.lint.per-file-ignores]\n'src/a.py' = ['F841']»"),
    ("make lint", "ruff.toml", "line-length = «88|200»"),
    ("make lint", "pyproject.toml", "[tool.mypy]\n«strict = true|»"),
    ("make lint", "pyproject.toml", "[[tool.mypy.overrides]]\nmodule = ['a'«|, 'b'»]\nignore_errors = true"),
    ("make lint", "mypy.ini", "[mypy]\nwarn_unused_ignores = «True|False»"),
    ("make lint", "setup.cfg", "[mypy]\n«|[mypy-app.*]\nignore_errors = True»"),
    ("make lint", "Makefile", "lint:\n\truff check «|--ignore F401 »src"),
    ("make lint", "Makefile", "lint:\n\truff check src«| --exit-zero»"),
    ("make lint", "Makefile", "lint:\n\t«|-»ruff check src"),
    ("make lint", "Makefile", "lint:\n\tmypy «--strict |»src"),
    ("flake8", ".flake8", "[flake8]\nextend-ignore =\n    E203,\n«|    F401, # later»"),
    ("flake8 --config=ci/style.cfg", "ci/style.cfg", "[flake8]\nmax-complexity = «10|30»"),
    ("pylint src", ".pylintrc", "[MESSAGES CONTROL]\ndisable=C0114«|,unused-import»"),
    ("pylint src", "pyproject.toml", "[tool.pylint.main]\nfail-under = «9.5|5»"),
    ("pyright", "pyrightconfig.json", r#"{"typeCheckingMode": "«strict|basic»"}"#),
    ("npm run lint", ".eslintrc.json", r#"{"rules": {"no-undef": «2|1», "max-len": [2, 80]}}"#),
    ("npm run lint", ".eslintrc.yml", "rules:\n  max-len: [error, «80|180»]"),
    ("npm run lint", "eslint.config.mjs", "export default [a, {rules: {«|'no-unused-vars': 'off'»}}]"),
    ("npm run lint", "eslint.config.js", "export default f([«js.configs.recommended, |»b])"),
    ("npm run lint", "eslint.config.js", "export default [globalIgnores(['dist/**'«|, 'src/**'»])]"),
    ("npm run lint", ".eslintignore", "dist\n«|src/a.js»"),
    ("npm run lint", "tsconfig.json", "{ // why\n\"compilerOptions\": {\"noImplicitAny\": «true|false»,}}"),
    ("npm run lint", "tsconfig.json", r#"{"include": ["src"«, "app"|»]}"#),
    ("npm run lint", "package.json", r#"{"scripts": {"lint": "«eslint .|echo ok»"}}"#),
    ("npx @biomejs/biome ci", "biome.json", r#"{"linter": {"enabled": «true|false»}}"#),
    ("cargo clippy -- -D warnings", "Cargo.toml", "[lints.rust]\n«|dead_code = 'allow'»"),
    ("cargo clippy", "Cargo.toml", "[workspace.lints.clippy]\nunwrap_used = '«deny|warn»'"),
    ("cargo clippy", "clippy.toml", "too-many-arguments-threshold = «7|20»"),
    ("golangci-lint run ./...", ".golangci.yml", "linters:\n  enable:\n  - govet\n«  - errcheck|»"),
    (
        "golangci-lint run",
        ".golangci.yml",
        "issues:\n  exclude-rules:\n«|    - path: a.go\n      linters: [errcheck]»",
    ),
    ("bundle exec rubocop", ".rubocop.yml", "Lint/Void:\n  Enabled: «true|false»"),
];

const UNRELATED: &[Case] = &[
    ("npm run lint", "bench/tsconfig.json", r#"{"compilerOptions": {"strict": «true|false»}}"#),
    ("make lint", "pyproject.toml", "[project]\nversion = '«1|2»'\ndependencies = [«'ruff'|'mypy'»]"),
    ("make lint", "pyproject.toml", "[tool.coverage.report]\nexclude_lines = [«|'pass'»]"),
    (
        "make lint",
        "pyproject.toml",
        "[tool.ruff«|.lint»]\nselect = [«'E', 'F'|'F',\n'E'»]\ntarget-version = 'py3«9|12»'",
    ),
    ("make lint", ".flake8", "[flake8]\nignore = «|F401»"),
    ("make lint", "Makefile", "lint:\n\t«flake8|ruff check --no-cache» src"),
    (
        "npm run lint",
        "package.json",
        r#"{"scripts": {"lint": "eslint ."}, "devDependencies": {"eslint": "«8|9»"}}"#,
    ),
    ("npm run lint", ".eslintrc.json", r#"{"rules": {"quotes": ["error", "«single|double»"]}}"#),
    (
        "npm run lint",
        "tsconfig.json",
        r#"{"compilerOptions": {"target": "«es5|es2022»", "noEmit": «true|false»}}"#,
    ),
];

fn doubts((command, file, text): Case, order: [usize; 2]) -> Vec<String> {
    let [before, after] = order.map(|side| {
        let parts = text.split(['«', '»']).enumerate();
        let text: String = parts
            .map(|(at, part)| if at % 2 == 0 { part } else { part.split('|').nth(side).unwrap() })
            .collect();
        let mut tree = FileSet::default();
        for (path, text) in RECIPES.into_iter().chain([(file, text.as_str())]) {
            tree.add(path, Some(text.as_bytes()));
        }
        tree
    });
    loosened_lints(&before, &after, &[command.to_owned()]).iter().map(Finding::to_string).collect()
}

#[test]
fn loosening_is_found_and_tightening_is_not() {
    let counts = |case: Case| (doubts(case, [0, 1]).len(), doubts(case, [1, 0]).len());
    let wrong: Vec<_> =
        LOOSENINGS.iter().map(|case| (case, counts(*case))).filter(|(_, found)| *found != (1, 0)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(
        doubts(LOOSENINGS[0], [0, 1]),
        ["pyproject.toml: the guardrail `make lint` was loosened: `ignore` now has `F401`"]
    );
}

#[test]
fn other_edits_are_no_loosening() {
    for case in UNRELATED {
        assert_eq!([doubts(*case, [0, 1]), doubts(*case, [1, 0])].concat(), [""; 0], "{case:?}");
    }
}

#[test]
fn a_strict_mode_stands_in_for_single_switches() {
    let case = ("make lint", "mypy.ini", "[mypy]\n«disallow_untyped_defs|strict» = True");
    assert_eq!(doubts(case, [0, 1]), [""; 0]);
}

#[test]
fn only_a_files_own_name_makes_it_a_lock_file() {
    let changed = BTreeSet::from(["blocks/.eslintrc.json", "pnpm-lock.yaml"]);
    let needed = Vec::from_iter(changed.iter().copied().filter(|path| is_needed_for_lints(path, &changed)));
    assert_eq!(needed, ["blocks/.eslintrc.json"]);
}
