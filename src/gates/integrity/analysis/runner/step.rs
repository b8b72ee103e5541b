//! One command that an entry point leads to, and what its line shows about its purpose.

use crate::toolchain::exit_status::ReachedCommand;
use crate::toolchain::pattern::{Pattern, re};

static CHECK: Pattern = re(concat!(
    r"\A(?:(?:test|\[+) .*(?:[$`]|-[a-zA-Z] )|(?:[ef]?grep|diff|cmp|jq -e|(?:assert|check|expect)\w*) ",
    r"|(?:node -e|python3? -c) .*\bassert|(?:(?:node|tsx|python3?|ruby|perl|bats) \S*|\S*/\S*)(?:test|spec|check))",
));
/// The group is the file that is run.
static PROGRAM: Pattern =
    re(r"(?:\A|\b(?:node|tsx|ts-node|python[\d.]*)(?: -\S+)* )(\S+\.(?:py|[cm]?[jt]s))(?: |\z)");
/// A command that cannot be running tests.
static IDLE: Pattern = re(
    r"\A(?:echo|printf|true|:|exit|set|export|rm|mkdir|sleep|ls|cat|touch|test|\[+)(?: |\z)|\A\S+=\S*\z|\A(?:node -e|python3? -c|python3? -m \w*compile\w*) ",
);
static ABOUT_TESTS: Pattern = re(r"(?i)test|spec|check|mocha|jest|\$");

/// A command that leads to no other recipe.
pub struct ScriptStep {
    /// The file where it is written.
    pub file: String,
    /// The folder where it runs.
    pub folder: String,
    pub command: ReachedCommand,
}

impl ScriptStep {
    pub fn line(&self) -> String {
        self.command.words.join(" ")
    }
}

/// Whether the line is itself a check, such as `grep -q`.
pub fn is_check(line: &str) -> bool {
    CHECK.matches(line)
}

pub fn is_idle(line: &str) -> bool {
    IDLE.matches(line)
}

pub fn may_be_about_tests(line: &str) -> bool {
    ABOUT_TESTS.matches(line)
}

/// The source file that a command line runs as a program.
pub fn program_of(line: &str) -> Option<&str> {
    PROGRAM.found(line).first().copied()
}
