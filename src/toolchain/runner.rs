//! What ralph can know of a test runner.
//!
//! Each file of `runners/` fills in one [`TestRunner`], and leaves out what does not apply. The rest
//! of ralph names no runner: it asks all of them. Patterns are compiled when they are first used,
//! so a runner costs nothing at start-up.

use std::ops::Range;
use std::path::PathBuf;

use super::file_set::{FileSet, file_name};
use super::pattern::Pattern;
use super::results::SuiteResults;
use super::results::finished_run::FinishedRun;
use super::results::request::ReportRequest;

pub struct TestRunner {
    /// The name by which findings speak of it.
    pub name: &'static str,
    /// The ways to tell that a project uses it.
    pub detectors: &'static [(Precedence, Detector)],
    /// Whether a command with these words, run in the project's root, runs the tests in a subfolder too.
    pub covers: fn(&dyn ProjectFolder, &[String], &str) -> bool,
    /// How it is called. Without this, the integrity gate takes it for an unknown program.
    pub call: Option<&'static CallSyntax>,
    pub config_files: &'static [&'static ConfigFile],
    pub workspace: Option<&'static WorkspaceFormat>,
    pub test_file_names: Option<&'static TestFileNames>,
    /// A filter or setting that leaves tests out by a marker or tag; the group lists them.
    pub excluded_marks: Option<&'static Pattern>,
    /// Options that change only what is printed, or when a failing run ends. They count on any
    /// command, since a script hands them on.
    pub harmless_options: &'static [&'static str],
    /// Tells the options that are harmless only after this runner's name.
    pub is_harmless_after_name: fn(&str) -> bool,
    pub watchers: &'static [Watcher],
    /// It has tests of its own, beside those of the project's main runner.
    pub runs_in_browser: bool,
    pub output: OutputFormat,
    pub results: ResultFormat,
}

impl TestRunner {
    /// A runner of which nothing is known, to take the remaining fields from.
    pub const BLANK: TestRunner = TestRunner {
        name: "",
        detectors: &[],
        covers: |_, _, _| false,
        call: None,
        config_files: &[],
        workspace: None,
        test_file_names: None,
        excluded_marks: None,
        harmless_options: &[],
        is_harmless_after_name: |_| false,
        watchers: &[],
        runs_in_browser: false,
        output: OutputFormat::BLANK,
        results: ResultFormat::BLANK,
    };
}

/// The languages whose tests one runner can run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ecosystem {
    Python,
    JavaScript,
    Rust,
    Go,
    Jvm,
}

/// Gives the command line that runs the project's tests, if the project uses the runner.
pub type Detector = fn(&dyn ProjectFolder) -> Option<String>;

/// How much a detector's evidence counts, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// A `test` recipe is the authors' own word on how to test.
    Recipe,
    /// A build tool has a test command of its own.
    BuildTool,
    /// A manifest names the language, and the test files tell the runner.
    Manifest,
    /// A package.json often serves only the assets or docs of a project in another language.
    PackageScript,
    /// Loose test files turn up anywhere.
    LooseFiles,
    /// A recipe that cannot run here is still better than no tests: its failure says what to install.
    RecipeWithoutProgram,
}

/// All that a detector may learn of a project and its machine. Names are relative to the project's root.
pub trait ProjectFolder {
    fn has(&self, name: &str) -> bool;
    /// `None` for a file that cannot be read.
    fn text(&self, name: &str) -> Option<String>;
    /// The names are sorted.
    fn names_in(&self, subfolder: &str) -> Vec<String>;
    /// The project's own files, without dependencies and build output, down to a bounded depth.
    fn source_files(&self) -> &[PathBuf];
    fn is_executable(&self, name: &str) -> bool;
    fn is_installed(&self, program: &str) -> bool;
    /// `word` as one argument for this machine's shell. `None` if that has no way to write it.
    fn quote(&self, word: &str) -> Option<String>;
    /// The runners that a script of the project may call.
    fn runners(&self) -> &'static [&'static TestRunner];

    fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    fn mentions(&self, name: &str, word: &str) -> bool {
        self.text(name).is_some_and(|text| text.contains(word))
    }
}

pub struct CallSyntax {
    /// Matches a command line up to where the runner's arguments begin.
    pub command: Pattern,
    pub arguments: &'static ArgumentSyntax,
}

/// How a runner's arguments decide which tests run.
pub struct ArgumentSyntax {
    pub ecosystem: Ecosystem,
    /// An option that runs fewer tests or hides failures.
    pub narrowing: Pattern,
    /// An option whose value is files to leave out.
    pub excluding: Pattern,
    /// An option whose value is the next word.
    pub takes_value: Pattern,
    /// The word after a long option that is not in `takes_value` may still be its value.
    pub has_unlisted_values: bool,
    pub special_options: &'static [(&'static str, OptionMeaning)],
    pub operands: Operands,
    /// An operand that is no path, and picks tests by name.
    pub name_filter: Pattern,
    /// The environment variable that holds more arguments.
    pub variable: Option<&'static str>,
    /// A whole command line that calls the program and runs no test.
    pub runs_no_tests: Pattern,
}

pub enum OptionMeaning {
    /// Its value is the folder where the search for tests starts.
    StartFolder,
    /// Its value is a pattern for the names of test files.
    FileNames,
    /// Its value is a pattern for the paths of test files.
    Paths,
    ConfigFile(&'static ConfigFormat),
    /// Its value is how often each test runs.
    Repeats,
    Widens(Extent),
}

/// What an option adds to a plain run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    pub description: &'static str,
    /// The option's usual spelling.
    pub option: &'static str,
}

/// What the words that are no options stand for, apart from filters by name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    Paths,
    /// Paths or dotted modules. The search enters only packages, and finds only files named `test*`.
    PythonModules,
    /// Package patterns such as `./...`.
    GoPackages,
    /// They never name files.
    NoPaths,
}

pub struct ConfigFile {
    pub path: Pattern,
    pub format: &'static ConfigFormat,
}

/// Where a kind of config file says which tests to leave out.
pub struct ConfigFormat {
    pub ecosystem: Ecosystem,
    /// Comments, and the sections that are about something other than running tests.
    pub noise: Pattern,
    /// The parts of the file that hold the settings.
    pub section: Pattern,
    /// The keys whose values say which files to run.
    pub include: Pattern,
    /// The keys whose values say which files not to run.
    pub exclude: Pattern,
    /// The key whose value is added to the runner's arguments.
    pub arguments: Option<(Pattern, &'static ArgumentSyntax)>,
    /// A setting that narrows the run or hides failures, whatever files there are.
    pub switch: Pattern,
}

/// The section of a config file that is all about running tests.
pub const WHOLE_FILE: &str = r"(?s).+";

/// How a build tool lists the packages that a build at the top of the project takes in.
pub struct WorkspaceFormat {
    pub ecosystem: Ecosystem,
    /// A folder with one of these files is a package.
    pub manifests: &'static [&'static str],
    /// The files that may list packages below them.
    pub lists: &'static [&'static str],
    pub takes_in: fn(&Listing) -> bool,
}

/// A package, and a file above it that may list it.
pub struct Listing<'a> {
    pub files: &'a FileSet,
    pub text: &'a str,
    /// Tells the parts of the text that lie in a nested comment, whose end no pattern can find.
    pub is_commented_out: &'a dyn Fn(Range<usize>) -> bool,
    pub package: &'a str,
    /// The package as seen from the file.
    pub relative: &'a str,
    pub whole_workspace: bool,
}

impl Listing<'_> {
    /// Whether a group of `member` names the package. The last part of its path is enough, since
    /// Gradle lets a project's path differ from its folder's.
    pub fn names_package(&self, member: &Pattern) -> bool {
        let members = member.captures(self.text).filter_map(|groups| groups.iter().skip(1).flatten().next());
        members.filter(|member| !(self.is_commented_out)(member.range())).any(|member| {
            String::from_utf8_lossy(member.as_bytes())
                .split([':', '/'])
                .any(|part| part == file_name(self.relative))
        })
    }
}

/// The files that a runner finds when nothing tells it where to look.
pub struct TestFileNames {
    pub ecosystem: Ecosystem,
    /// A manifest, and words in it, that show the runner to be in use. `None` for an ecosystem's usual runner.
    pub evidence: Option<(&'static str, &'static str)>,
    pub path: Pattern,
}

/// A program that keeps watching for changes even with `CI=true`.
pub struct Watcher {
    pub programs: &'static [&'static str],
    /// The words that turn watching on. With none, it watches unless told otherwise.
    pub on: &'static [&'static str],
    /// What to add to turn watching off. With nothing, the words above are taken out.
    pub off: Option<&'static str>,
}

/// The lines that a runner prints. One command may call several runners, so every format is tried on all output.
pub struct OutputFormat {
    /// The lines that count the tests, as the words before and after the number.
    pub counts: &'static [(&'static str, &'static str)],
    pub no_tests: &'static [LineShape],
    /// Lines that say that an earlier result stands in for running the tests.
    pub cache_hits: &'static [LineShape],
    /// Lines that report no failure, whatever words a test's name has.
    pub successes: &'static [LineShape],
    pub failed_tests: &'static [LineShape],
    pub errors: &'static [LineShape],
    /// Lines that say that failures follow, and name none.
    pub headings: &'static [LineShape],
    /// Lines that open the explanation of a failure, after a list of results.
    pub details: &'static [LineShape],
    /// Regular expressions for the start of a line that tells how a run went along, not how it failed.
    pub progress: &'static [&'static str],
    /// Regular expressions for what differs from one run to the next, each with what stands in for it.
    pub volatile: &'static [(&'static str, &'static str)],
}

impl OutputFormat {
    pub const BLANK: OutputFormat = OutputFormat {
        counts: &[],
        no_tests: &[],
        cache_hits: &[],
        successes: &[],
        failed_tests: &[],
        errors: &[],
        headings: &[],
        details: &[],
        progress: &[],
        volatile: &[],
    };
}

/// How a runner is brought to name each test, and how its answer is read.
pub struct ResultFormat {
    /// Asks for what the runner needs, if the project may use it. That must never fail a passing command.
    pub request: fn(&mut ReportRequest),
    /// Gives the results of each run of the runner. It is not asked about a runner that a shim recorded.
    pub read: fn(&FinishedRun) -> Vec<SuiteResults>,
    /// Where the runner leaves JUnit reports of its own accord, if the project or the output shows it.
    pub report_globs: fn(&dyn ProjectFolder, &str) -> &'static [&'static str],
    /// Takes the lines about passing tests out of an output. `None` if it has none.
    pub without_added_lines: fn(&str) -> Option<String>,
    /// TAP beside this runner's results is about the same tests.
    pub can_print_tap: bool,
}

impl ResultFormat {
    pub const BLANK: ResultFormat = ResultFormat {
        request: |_| {},
        read: |_| Vec::new(),
        report_globs: |_, _| &[],
        without_added_lines: |_| None,
        can_print_tap: false,
    };
}

/// A test of one trimmed line that needs no regular expression.
pub enum LineShape {
    Starts(&'static str),
    Contains(&'static str),
    Ends(&'static str),
    Where(fn(&str) -> bool),
}

impl LineShape {
    pub fn fits(&self, line: &str) -> bool {
        match self {
            LineShape::Starts(start) => line.starts_with(start),
            LineShape::Contains(part) => line.contains(part),
            LineShape::Ends(end) => line.ends_with(end),
            LineShape::Where(holds) => holds(line),
        }
    }
}
