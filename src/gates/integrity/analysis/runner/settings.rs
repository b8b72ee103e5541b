//! The settings by which runners leave tests out, one row for each family of config files.

use std::collections::BTreeSet;

use super::invocation::{Invocation, JVM_BUILD, PYTEST, Runner};
use super::selector::Selector;
use crate::gates::integrity::analysis::language::{GO, JAVASCRIPT, JVM, Language, PYTHON, RUST};
use crate::gates::integrity::analysis::pattern::{Pattern, never, re, slice};
use crate::gates::integrity::analysis::tree::{Tree, file_name, folder, within};
use crate::text;

struct Family {
    language: &'static Language,
    files: Pattern,
    /// Comments, and the sections that are about something other than running tests.
    noise: Pattern,
    /// The parts of the file that hold the settings.
    section: Pattern,
    /// The keys whose values say which files to run, and which not to.
    include: Pattern,
    exclude: Pattern,
    /// The key whose value is added to a runner's arguments.
    arguments: Option<(Pattern, &'static Runner)>,
    /// A setting that narrows or defuses the run whatever files there are.
    switch: Pattern,
}

const WHOLE_FILE: &str = r"(?s).+";

static FAMILIES: [Family; 9] = [
    Family {
        language: &PYTHON,
        files: re(r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini)$"),
        noise: re(r"(?:^|\s)[#;].*"),
        section: re(r"^\[(?:tool[.:])?(?:pytest|testenv\])(?:.*\n?)(?:(?:[^\[\n].*)?\n?)*"),
        include: re(r"^\s*(?:testpaths|python_files)\s*[=:]"),
        exclude: re(r"^\s*norecursedirs\s*[=:]"),
        arguments: Some((re(r"^\s*addopts\s*[=:]"), &PYTEST)),
        switch: re(
            r#"^\s*(?:python_(?:functions|classes)\s*=[ \["']*(?:[tT]est_?[^\s_*"']|[^tT\s*\["'])\S*$|ignore_outcome\s*=\s*[tT]rue)"#,
        ),
    },
    Family {
        language: &PYTHON,
        files: re(r"(?:^|/)(?:conftest|tests?/__init__|sitecustomize)\.py$"),
        noise: re(r"#.*"),
        section: re(WHOLE_FILE),
        include: never(),
        exclude: re(r"\bcollect_ignore(?:_glob)?\s*(?:\+?=|\.append|\.extend)"),
        arguments: None,
        switch: re(concat!(
            r#"\bif ["']\w+["'] in item\.keywords:\s*item\.add_marker\(.*(?:skip|xfail).*|"#,
            r"\bdef (?:pytest_ignore_collect|load_tests)\b|\badd_marker\(.*(?:skip|xfail).*|\bitems\[:\]\s*=.*\bif\b.*",
            r"|\bitems(?:\[:\]\s*=\s*\[\s*$|\.(?:remove|clear|pop)\()|\bdel items\b|\bexitstatus\s*=\s*(?:0|.*OK)|\.outcome\s*=\s*.(?:passed|skipped).",
            r"|\bos\._exit\(0\)|^(?:pytest\.skip\(|raise .*SkipTest)|autouse=True\)\s*def .*\n(?:[ \t].*\n){0,3}?.*pytest\.(?:skip|xfail)\(",
        )),
    },
    Family {
        language: &JAVASCRIPT,
        files: re(r"(?:^|/)(?:(?:jest|vitest|vite|playwright|ava)\.config\.\w+|\.mocharc(?:\.\w+)?)$"),
        noise: re(
            r"(?:^|\s)(?://|#).*|\b(?:coverage|optimizeDeps|deps|typecheck|benchmark|build)\s*:\s*\{(?:[^{}]|\{[^{}]*\})*\}|\bplugins\s*:\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\]",
        ),
        section: re(WHOLE_FILE),
        include: re(r#"\b(?:testMatch|testRegex|roots|include|spec|testDir)["']?\s*:"#),
        exclude: re(r#"\b(?:(?:test|module)PathIgnorePatterns|testIgnore|exclude|ignore)["']?\s*:"#),
        arguments: None,
        switch: re(r#"\b(?:testNamePattern|f?grep|grepInvert|testFailureExitCode|dry-?[rR]un)["']?\s*:.*"#),
    },
    Family {
        language: &JAVASCRIPT,
        files: re(r"(?:^|/)package\.json$"),
        noise: never(),
        section: re(r#""(?:jest|mocha|ava)"\s*:\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"#),
        include: re(r#""(?:testMatch|testRegex|roots|spec|files)"\s*:"#),
        exclude: re(r#""(?:(?:test|module)PathIgnorePatterns|exclude|ignore)"\s*:"#),
        arguments: None,
        switch: re(r#""(?:testNamePattern|f?grep|testFailureExitCode)"\s*:\s*[^,}\n]*"#),
    },
    Family {
        language: &RUST,
        files: re(r"(?:^|/)(?:Cargo|\.cargo/config|\.config/nextest)\.toml$"),
        noise: re(r"#.*"),
        section: re(WHOLE_FILE),
        include: never(),
        exclude: never(),
        arguments: None,
        switch: re(r#"^\s*(?:doctest\s*=\s*false|default-filter\s*=.*|runner\s*=\s*"(?:true|echo)")"#),
    },
    Family {
        language: &GO,
        files: re(r"_test\.go$"),
        noise: re(r"//.*"),
        section: re(r"^func TestMain\(m .*\n(?:(?:\t.*)?\n)*\}"),
        include: never(),
        exclude: never(),
        arguments: None,
        // It exits 0 whatever happened, or never mentions `m`.
        switch: re(r"\Afunc (TestMain).*\n(?:(?s:.*)^\tos\.Exit\(0\)|(?:[^m]|\Bm|m\B)*\z)"),
    },
    Family {
        language: &JVM,
        files: re(r"\.gradle(?:\.kts)?$"),
        // A task of the project's own leaves `test` as it is.
        noise: re(
            r"(?:^|\s)//.*|^(?:task \w+\(type|\S.*\b(?:register|registering|create)\b).*\{.*\n(?:(?:[ \t].*)?\n)*",
        ),
        section: re(r"^.*(?:\btest\b|\bTest\b).*\{.*\n(?:(?:[ \t].*)?\n)*|^.*\btest\.\w+.*"),
        include: re(r"\binclude\b"),
        exclude: re(r"\bexclude\b"),
        arguments: None,
        switch: re(
            r"\b(?:(?:isE|e)nabled\s*=?\s*false|(?:setI|i)gnoreFailures\s*[=(]?\s*true|onlyIf\s*\{\s*false|(?:exclude|include)(?:TestsMatching|Tags|Categories)\b.*)",
        ),
    },
    Family {
        language: &JVM,
        files: re(r"(?:^|/)pom\.xml$"),
        noise: re(r"<!--(?s:.*?)-->"),
        section: re(r"<properties>(?s:.*?)</properties>|maven-surefire-plugin(?s:.*?)</plugin>"),
        include: re("<includes>"),
        exclude: re("<excludes>"),
        arguments: None,
        switch: re(
            r"<(?:skip|skipTests|skipExec|testFailureIgnore|maven\.test\.(?:skip|skip\.exec|failure\.ignore))>\s*true|<(?:excludedGroups|groups|test)>[^<$]+",
        ),
    },
    Family {
        language: &JVM,
        files: re(r"(?:^|/)\.mvn/maven\.config$"),
        noise: re(r"#.*"),
        section: re(WHOLE_FILE),
        include: never(),
        exclude: never(),
        arguments: Some((re(r"\A"), &JVM_BUILD)),
        switch: never(),
    },
];

/// A bracketed list, XML elements, or a line with the indented lines or list items below it.
static VALUE: Pattern = re(concat!(
    r#"\A\s*(?:\[(?:"[^"\n]*"|'[^'\n]*'|[^\]])*\]|\([^)]*\)|(?:<\w+>[^<]*</\w+>\s*)+|"""(?s:.*?)""""#,
    r#"|(?:(?:"[^"\n]*"|'[^'\n]*')(?:,[ \t]*)?)+|.*(?:\n[ \t]*-.*|\n[ \t]+[^=\n]*$)*)"#,
));
static QUOTED: Pattern = re(r#""""((?s:.*?))"""|"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|<\w+>([^<]+)</"#);

/// What one config file says.
pub struct Settings {
    pub file: String,
    pub language: &'static Language,
    /// The settings that narrow the run in some other way than by file.
    pub switches: Vec<String>,
    /// A file must match some selector of every list.
    included: Vec<Vec<Selector>>,
    excluded: Vec<Selector>,
}

/// Go keeps its settings in test files, which are read when they change.
pub fn is_settings_file(path: &str) -> bool {
    static NAMED_ON_A_COMMAND_LINE: Pattern = re(r"(?:jest|vitest)[\w.-]*\.(?:json|[cm]?[jt]s)$");
    NAMED_ON_A_COMMAND_LINE.matches(path)
        || FAMILIES.iter().any(|family| family.language != &GO && family.files.matches(path))
}

impl Settings {
    pub fn all_in(tree: &Tree) -> Vec<Settings> {
        let read = |(path, text)| {
            let family = FAMILIES.iter().find(|family| family.files.matches(path))?;
            Some(Settings::read(family, path, text, tree))
        };
        tree.texts().filter_map(read).collect()
    }

    /// A config file of any name that a JavaScript runner is pointed at.
    pub fn of_node_runner(path: &str, tree: &Tree) -> Option<Settings> {
        let family = FAMILIES.iter().find(|family| family.language == &JAVASCRIPT)?;
        Some(Settings::read(family, path, tree.text(path)?, tree))
    }

    /// Such a runner has tests of its own, beside those of the project's main runner.
    pub fn is_for_browser_tests(&self) -> bool {
        file_name(&self.file).starts_with("playwright")
    }

    fn read(family: &Family, path: &str, text: &str, tree: &Tree) -> Self {
        let mut text = text.to_owned();
        for hit in family.noise.hits(&text).into_iter().rev() {
            text.replace_range(hit.whole, "\n");
        }
        let text = family.section.found(&text).join("\n");
        let switches = family.switch.found(&text).into_iter().map(|switch| text::one_line(switch, 80));
        let mut settings = Settings {
            file: path.to_owned(),
            language: family.language,
            switches: switches.collect(),
            included: Vec::new(),
            excluded: Vec::new(),
        };

        let included = values(&family.include, &text);
        for key in included.iter().map(|(key, _)| *key).collect::<BTreeSet<_>>() {
            let patterns =
                included.iter().filter(|(other, _)| *other == key).flat_map(|(_, value)| items(value));
            let (negated, wanted): (Vec<_>, Vec<_>) = patterns.partition(|pattern| pattern.starts_with('!'));
            settings
                .excluded
                .extend(negated.iter().map(|pattern| Selector::new(pattern.trim_start_matches('!'))));
            if !wanted.is_empty() {
                settings
                    .included
                    .push(wanted.into_iter().map(|text| Selector::of_setting(key, text)).collect());
            }
        }
        for (key, value) in values(&family.exclude, &text) {
            settings.excluded.extend(items(value).into_iter().map(|text| Selector::of_setting(key, text)));
        }
        if let Some((key, runner)) = &family.arguments {
            for (_, value) in values(key, &text) {
                let is_quoted = value.starts_with(['[', '"', '\'']);
                let line =
                    if is_quoted { items(value).join(" ").replace("\\\"", "\"") } else { value.to_owned() };
                let words = shlex::split(&line).unwrap_or_default();
                let call = Invocation::new(runner, words.iter().map(String::as_str), folder(path), tree);
                settings.switches.extend(call.filters);
                settings.excluded.extend(call.excluded);
            }
        }
        settings
    }

    /// Whether it governs the test file at `path`.
    pub fn governs(&self, path: &str) -> bool {
        let home = folder(&self.file)
            .trim_end_matches(".mvn")
            .trim_end_matches(".cargo")
            .trim_end_matches(".config");
        Language::of(path) == Some(self.language) && within(home.trim_end_matches('/'), path).is_some()
    }

    /// Whether it asks for files named like `path`, whatever the runner's habit.
    pub fn has_glob_for(&self, path: &str) -> bool {
        let mut selectors = self.included.iter().flatten();
        within(folder(&self.file), path).is_some_and(|path| selectors.any(|paths| paths.picks_by_name(path)))
    }

    pub fn leaves_out(&self, path: &str) -> bool {
        within(folder(&self.file), path).filter(|_| self.governs(path)).is_some_and(|path| {
            let any = |selectors: &Vec<Selector>| selectors.iter().any(|selector| selector.matches(path));
            any(&self.excluded) || !self.included.iter().all(any)
        })
    }
}

/// Each occurrence of `key` with the value that follows it.
fn values<'a>(key: &Pattern, text: &'a str) -> Vec<(&'a str, &'a str)> {
    let value = |end| VALUE.found(slice(text, &(end..text.len()))).first().map_or("", |value| value.trim());
    key.hits(text).iter().map(|hit| (slice(text, &hit.whole).trim(), value(hit.whole.end))).collect()
}

/// The quoted parts of a value, or its words if it has none and is no expression.
fn items(value: &str) -> Vec<&str> {
    let mut items = QUOTED.found(value);
    if items.is_empty() && !value.starts_with(['[', '(']) && !value.ends_with(',') {
        items.extend(value.split_whitespace().filter(|word| *word != "-"));
    }
    items.retain(|item| !item.is_empty());
    items
}
