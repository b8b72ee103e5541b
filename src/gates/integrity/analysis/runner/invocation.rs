//! One call of a test runner, and how much of the suite its arguments leave to run.

use std::collections::BTreeSet;

use super::recipes::Step;
use super::selector::Selector;
use super::settings::Settings;
use crate::gates::integrity::analysis::language::{GO, JAVASCRIPT, JVM, Language, PYTHON, RUST};
use crate::gates::integrity::analysis::pattern::{Pattern, never, re};
use crate::gates::integrity::analysis::tree::{Tree, ancestors, file_name, join, within};

pub struct Runner {
    language: &'static Language,
    /// Matches a command line up to where the runner's arguments begin.
    command: Pattern,
    /// An option that runs fewer tests or hides failures.
    narrowing: Pattern,
    /// An option whose value is files to leave out.
    excluding: Pattern,
    /// An option whose value is the next word.
    takes_value: Pattern,
    /// A bare word that is no path, and picks tests by name.
    filter: Pattern,
}

pub static PYTEST: Runner = Runner {
    language: &PYTHON,
    command: re(r"(?:^|[ /])(?:py\.?test|nose2|nosetests|manage\.py test)(?: |$)"),
    narrowing: re(
        r"\A(?:-k.*|-m|--(?:deselect|co|collect-only|lf|last-failed|setup-only|setup-plan|version|help|exclude-tag|tag))\z",
    ),
    excluding: re(r"\A--ignore(?:-glob)?\z"),
    takes_value: re(
        r"\A(?:-[kmpcnoW]|--(?:deselect|ignore|ignore-glob|cov|cov-report|rootdir|junitxml|tb|maxfail))\z",
    ),
    filter: re("::"),
};

static UNITTEST: Runner = Runner {
    language: &PYTHON,
    command: re(r"-m ?unittest(?: discover)?(?: |$)"),
    narrowing: re(r"\A(?:-k.*|-h|--help)\z"),
    excluding: never(),
    takes_value: re(r"\A(?:-[ktps]|--start-directory|--top-level-directory|--pattern)\z"),
    filter: re(r"\."),
};

static NODE: Runner = Runner {
    language: &JAVASCRIPT,
    command: re(
        r"(?:^|[ /])(?:jest(?:\.js)?|vitest(?: run)?|_?mocha|ava|tape?|jasmine|uvu|(?:bun|deno|playwright|react-scripts|ng) test|(?:node|tsx)(?: \S+)*? --test)(?: |$)",
    ),
    narrowing: re(
        r"\A(?:-[tgfo]|--(?:testNamePattern|test-name-pattern|test-skip-pattern|test-only|f?grep|invert|match|filter|onlyChanged|changed|listTests|shard|dry-run|version|help|project|pass-on-failing-test-suite|testFailureExitCode))\z",
    ),
    excluding: re(r"\A--(?:testPathIgnorePatterns|modulePathIgnorePatterns|exclude|ignore)\z"),
    takes_value: re(
        r"\A(?:-[tgfcrRu]|--(?:testNamePattern|test-name-pattern|test-skip-pattern|f?grep|match|filter|project|\w+IgnorePatterns|exclude|ignore|config|require|import|loader|reporters?|test-reporter|file|env|environment|ui|timeout))\z",
    ),
    filter: re(r"\A[A-Za-z][\w-]*\z"),
};

static CARGO: Runner = Runner {
    language: &RUST,
    command: re(r"(?:^|[ /])(?:cargo|cross)(?: \+\S+)? (?:test|t|nextest run|llvm-cov|tarpaulin)(?: |$)"),
    narrowing: re(
        r"\A(?:-[pE]|--(?:skip|no-run|no-default-features|lib|doc|bins?|test|examples?|exclude|package|ignored|list|help))\z",
    ),
    excluding: never(),
    takes_value: re(
        r"\A(?:-[pEjFZ]|--(?:skip|bin|test|example|exclude|package|features|target|target-dir|profile|jobs|manifest-path|test-threads|color|format|output-path))\z",
    ),
    filter: re(r"\A[A-Za-z_][\w:]*\z"),
};

static GO_TEST: Runner = Runner {
    language: &GO,
    command: re(r"(?:^|[ /])(?:go test|gotestsum)(?: |$)"),
    narrowing: re(r"\A--?(?:test\.)?(?:run|skip|short|list|c|n|exec)\z"),
    excluding: never(),
    takes_value: re(
        r"\A--?(?:run|skip|list|exec|tags|count|timeout|coverprofile|coverpkg|covermode|bench|p|o)\z",
    ),
    filter: never(),
};

pub static JVM_BUILD: Runner = Runner {
    language: &JVM,
    command: re(r"(?:^|[ /])(?:mvnw?|gradlew?)(?: |$)"),
    narrowing: re(
        r"\A(?:-x|-m|-fn|-pl|--(?:tests|exclude-task|dry-run|fail-never)|-D(?:skipTests|test|groups|excludedGroups|testFailureIgnore|surefire\.excludes|maven\.test\.(?:skip|skip\.exec|failure\.ignore)))\z",
    ),
    excluding: never(),
    takes_value: re(r"\A(?:-x|-pl|-f|-s|--tests|--exclude-task)\z"),
    filter: never(),
};

static RUNNERS: [&Runner; 6] = [&PYTEST, &UNITTEST, &NODE, &CARGO, &GO_TEST, &JVM_BUILD];
static OPTIONS_VARIABLE: Pattern = re(r"\A(?:PYTEST_ADDOPTS|GOFLAGS|MAVEN_ARGS)=(.*)");
/// In a computed list of packages; the group is what is left out.
static FILTERED_OUT: Pattern = re(r"\bgrep -\w*v\w* +(?:-e +)?([^\s)]+)");
static PROGRAM: Pattern = re(r"jest|vitest|mocha|playwright|unittest|cargo|go test|mvn|gradle");
pub const WHOLE_WORKSPACE: Extent = Extent { option: "--workspace", description: "the whole workspace" };
/// A command that only mentions a runner.
static NOT_A_RUN: Pattern = re(
    r"\A(?:echo|printf|true|:|exit|which|command|type|test|\[)(?: |\z)|\A(?:\S+ -m |uv )?(?:pip3?|pipx|uv|poetry|npm|pnpm|yarn|tool) (?:install|add|i) |\A\S*(?:mvnw?|gradlew?)(?: (?:-\S+|clean|compile|assemble))*\z",
);

/// What an option adds to a plain run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    pub description: &'static str,
    pub option: &'static str,
}

pub struct Invocation {
    pub language: &'static Language,
    /// The runner's name.
    pub program: String,
    /// Where it is written, and which step of its entry it is.
    pub file: String,
    pub step: usize,
    pub is_defused: bool,
    /// The arguments that narrow it, other than paths.
    pub filters: BTreeSet<String>,
    /// What its options add to a plain run.
    pub extents: BTreeSet<Extent>,
    /// It finds tests as `unittest` does.
    is_unittest: bool,
    pub folder: String,
    /// The config file that it names.
    config: Option<Settings>,
    included: Vec<Selector>,
    file_names: Option<Selector>,
    pub excluded: Vec<Selector>,
}

impl Invocation {
    pub fn all_in(steps: &[Step], tree: &Tree) -> Vec<Self> {
        let mut exported = Vec::new();
        let invocation = |(index, step): (usize, &Step)| {
            let words = &step.command.words;
            if words.first().is_some_and(|word| word == "export") {
                exported.extend(words.iter().filter(|word| OPTIONS_VARIABLE.matches(word)).cloned());
            }
            Invocation::at(step, index, &exported, tree)
        };
        steps.iter().enumerate().filter_map(invocation).collect()
    }

    fn at(step: &Step, index: usize, exported: &[String], tree: &Tree) -> Option<Self> {
        let words = &step.command.words;
        let line = step.line();
        let found = |runner: &&'static Runner| Some((*runner, runner.command.hits(&line).first()?.whole.end));
        let (runner, end) = RUNNERS.iter().find_map(found).filter(|_| !NOT_A_RUN.matches(&line))?;
        let taken = (1..words.len()).find(|count| words[..*count].join(" ").len() + 1 >= end);
        let (before, arguments) = words.split_at(taken.unwrap_or(words.len()));
        let from_environment = exported.iter().chain(before).flat_map(|word| OPTIONS_VARIABLE.found(word));
        let arguments: Vec<String> = from_environment
            .flat_map(str::split_whitespace)
            .map(String::from)
            .chain(arguments.to_vec())
            .collect();
        let mut invocation =
            Invocation::new(runner, arguments.iter().map(String::as_str), &step.folder, tree);
        let called = runner.command.found(&line).concat();
        let program = PROGRAM.found(&called).first().copied().unwrap_or(called.trim_matches([' ', '/']));
        (invocation.program, invocation.step) = (program.to_owned(), index);
        invocation.file.clone_from(&step.file);
        invocation.is_defused = step.command.is_defused;
        Some(invocation)
    }

    pub fn new<'a>(
        runner: &Runner,
        arguments: impl Iterator<Item = &'a str>,
        folder: &str,
        tree: &Tree,
    ) -> Self {
        let mut call = Invocation {
            language: runner.language,
            program: String::new(),
            file: String::new(),
            step: 0,
            config: None,
            is_defused: false,
            filters: BTreeSet::new(),
            extents: BTreeSet::new(),
            is_unittest: std::ptr::eq(runner, &UNITTEST),
            folder: folder.to_owned(),
            included: Vec::new(),
            file_names: None,
            excluded: Vec::new(),
        };
        let mut arguments = arguments.peekable();
        let mut follows_option = false;
        while let Some(word) = arguments.next() {
            if word.starts_with('-') {
                let (option, value) = match word.split_once('=') {
                    Some((option, value)) => (option, Some(value)),
                    None => (
                        word,
                        arguments.next_if(|next| runner.takes_value.matches(word) && !next.starts_with('-')),
                    ),
                };
                call.add_option(runner, option, value, tree);
                // The next word may be the value of an option that is not listed here.
                follows_option = value.is_none()
                    && word.len() > 2
                    && word.starts_with("--")
                    && call.language == &JAVASCRIPT;
            } else {
                call.add_operand(runner, word, std::mem::take(&mut follows_option), tree);
            }
        }
        call
    }

    fn add_option(&mut self, runner: &Runner, option: &str, value: Option<&str>, tree: &Tree) {
        match (option, value) {
            (_, Some("false")) => {}
            ("-s" | "--start-directory", Some(start)) if self.is_unittest => {
                self.included.push(Selector::rooted(start))
            }
            ("--workspace" | "--all", _) if self.language == &RUST => self.extents.extend([WHOLE_WORKSPACE]),
            ("--all-features", _) => {
                self.extents.extend([Extent { option: "--all-features", description: "with all features" }])
            }
            ("--include-ignored", _) => self
                .extents
                .extend([Extent { option: "--include-ignored", description: "the ignored tests" }]),
            ("-c" | "--config", Some(file)) if self.language == &JAVASCRIPT => {
                self.config = Settings::of_node_runner(&join(&self.folder, file), tree)
            }
            ("-p" | "--pattern", Some(names)) if self.is_unittest => {
                self.file_names = Some(Selector::new(names))
            }
            ("--testPathPattern" | "--testPathPatterns" | "--testMatch", Some(paths)) => {
                self.included.push(Selector::of_setting(option, paths))
            }
            (_, Some(paths)) if runner.excluding.matches(option) => {
                self.excluded.push(Selector::of_setting(option, paths))
            }
            _ if runner.narrowing.matches(option) || value == Some("0") && option == "-count" => {
                self.filters.insert(value.map_or(option.to_owned(), |value| format!("{option} {value}")));
            }
            _ => {}
        }
    }

    fn add_operand(&mut self, runner: &Runner, word: &str, may_be_a_value: bool, tree: &Tree) {
        let exists =
            |path: &str| tree.has(&join(&self.folder, path)) || tree.has_folder(&join(&self.folder, path));
        let as_module = word.replace('.', "/") + ".py";
        self.excluded.extend(FILTERED_OUT.found(word).into_iter().map(Selector::regex));
        if word.contains(['$', '{']) && !word.contains('*')
            || [&RUST, &JVM].contains(&self.language) && !runner.filter.matches(word)
        {
            return;
        }
        if self.language == &GO {
            let package = word.trim_end_matches('/');
            let files =
                package.strip_suffix("...").map_or(format!("{package}/*.go"), |above| format!("{above}**"));
            self.included.extend(package.starts_with('.').then(|| Selector::rooted(&files)));
        } else if self.language != &RUST
            && !word.contains("::")
            && (exists(word) || word.contains(['/', '*']) || word == ".")
        {
            self.included.push(Selector::rooted(word));
        } else if self.is_unittest && exists(&as_module) {
            self.included.push(Selector::rooted(&as_module));
        } else if runner.filter.matches(word) && !may_be_a_value {
            self.filters.insert(word.to_owned());
        } else if self.language == &PYTHON && word.contains("test") {
            self.included.push(Selector::rooted(word));
        }
    }

    pub fn is_for_browser_tests(&self) -> bool {
        self.program == "playwright"
    }

    pub fn has_paths_of(&self, other: &Invocation) -> bool {
        self.folder == other.folder && self.included == other.included
    }

    pub fn is_like(&self, other: &Invocation) -> bool {
        self.program == other.program && self.has_paths_of(other) && self.filters == other.filters
    }

    /// Whether it would collect the test file at `path`.
    pub fn collects(&self, path: &str, tree: &Tree) -> bool {
        let Some(relative) = within(&self.folder, path) else { return false };
        let is_named = match &self.file_names {
            Some(names) => names.matches(file_name(path)),
            None => !self.is_unittest || file_name(path).starts_with("test"),
        };
        let is_included =
            self.included.is_empty() || self.included.iter().any(|paths| paths.matches(relative));
        is_named
            && is_included
            && !self.config.as_ref().is_some_and(|config| config.leaves_out(path))
            && !self.excluded.iter().any(|paths| paths.matches(relative))
            && (!self.is_unittest || self.is_in_a_package(path, tree))
    }

    /// Whether it asks for files named like `path`, whatever the runner's habit.
    pub fn has_glob_for(&self, path: &str) -> bool {
        let mut selectors = self.included.iter().chain(&self.file_names);
        within(&self.folder, path).is_some_and(|path| selectors.any(|paths| paths.picks_by_name(path)))
    }

    /// `unittest` descends from where it starts only through folders that have an `__init__.py`.
    fn is_in_a_package(&self, path: &str, tree: &Tree) -> bool {
        let is_start = |folder: &str| {
            within(&self.folder, folder).is_none_or(|relative| {
                relative.is_empty() || self.included.iter().any(|paths| paths.is(relative))
            })
        };
        let is_named =
            self.included.iter().any(|paths| within(&self.folder, path).is_some_and(|path| paths.is(path)));
        let mut between = ancestors(path).take_while(|folder| !is_start(folder));
        is_named || between.all(|folder| tree.has(&join(folder, "__init__.py")))
    }
}
