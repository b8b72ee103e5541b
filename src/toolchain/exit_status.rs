//! Tells which commands of a shell script run, and whose failure would fail the script.
//!
//! It follows the usual idioms: `set -e`, `|| true`, a pipe, a status that is saved for later.

use super::pattern::{Pattern, re};
use super::shell::{self, Operator};

static STRICT: Pattern = re(r"\Aset(?: \S+)* (?:-[a-z]*e[a-z]*|errexit)(?: |\z)");
static LAX: Pattern = re(r"\Aset(?: \S+)* \+[a-z]*e");
static FAILS: Pattern =
    re(r"\A(?:false|(?:exit|return)(?: [^0]|\z)|\w*(?:die|fail|fatal|err|abort)\w*(?: |\z))|\$\?|PIPESTATUS");
/// A statement that notes a failure for later; the group is the variable.
static NOTES_FAILURE: Pattern = re(r"\A(\w+)(?:=(?:[1-9]|\$|true)|\+[+=])");
/// A trap that sets the script's status, whatever failed.
static FORGIVING_TRAP: Pattern = re(r"\Atrap (?:.*; *)?exit 0;? .*\b(?:EXIT|ERR|0)\b");
const KEYWORDS: [&str; 11] = ["if", "then", "else", "elif", "fi", "do", "done", "while", "{", "}", "!"];

/// A command that a run of its script can reach.
pub struct ReachedCommand {
    pub words: Vec<String>,
    /// The script succeeds even if this command fails.
    pub failure_ignored: bool,
}

/// A simple command, with the parentheses around and inside it passed over.
struct Statement {
    words: Vec<String>,
    /// How many keywords lead the words.
    keywords: usize,
    /// The words without those keywords.
    line: String,
    fails_the_script: bool,
    /// The variable that it sets so that the script fails later.
    failure_noted_in: Option<String>,
    then: Operator,
}

/// The commands of `script` that can be reached. A strict shell stops at the first failure.
/// Each command is taken from `allowance`; `None` if that is not enough.
pub fn reached_commands(
    script: &str,
    mut is_strict: bool,
    allowance: &mut usize,
) -> Option<Vec<ReachedCommand>> {
    let statements = statements(script);
    *allowance = allowance.checked_sub(statements.len())?;
    let pipes_fail = script.contains("pipefail");
    let mut commands: Vec<ReachedCommand> = Vec::new();
    let mut depth = 0;
    let mut previous = Operator::Sequence;
    let mut is_trapped = false;
    // The depth of the `if false` that is being passed over.
    let mut dead_from = None;
    for (index, statement) in statements.iter().enumerate() {
        let line = statement.line.as_str();
        depth = statement.depth_after(depth);
        if statement.words == ["if", "false"] {
            dead_from = dead_from.or(Some(depth));
        }
        let is_else = statement.starts_with(&["else", "elif"]);
        dead_from = dead_from.filter(|from| depth > *from || depth == *from && !is_else);
        is_strict = STRICT.matches(line) || is_strict && !LAX.matches(line);
        is_trapped |= FORGIVING_TRAP.matches(line);
        if depth == 0 && previous == Operator::Sequence && matches!(line, "exit" | "exit 0") {
            break;
        }
        let words = &statement.words[statement.keywords..];
        let is_bypassed =
            previous == Operator::Or && commands.last().is_some_and(|last| last.words == ["true"]);
        if !words.is_empty() && !is_bypassed && dead_from.is_none() {
            let failure_ignored =
                is_trapped || is_failure_ignored(&statements[index..], is_strict, pipes_fail);
            commands.push(ReachedCommand { words: words.to_vec(), failure_ignored });
        }
        previous = statement.then;
    }
    Some(commands)
}

/// Whether a failure of the first of `statements` is lost.
fn is_failure_ignored(statements: &[Statement], is_strict: bool, pipes_fail: bool) -> bool {
    let end = statements.iter().position(|statement| !statement.passes_failure_on(pipes_fail)).unwrap_or(0);
    let (chain, rest) = statements.split_at(end);
    let Some((last, later)) = rest.split_first() else { return false };
    if last.starts_with(&["if", "!"]) {
        return !condition_can_fail(later);
    }
    let mut commands = later.iter().filter(|statement| !statement.line.is_empty());
    match last.then {
        Operator::Or => !commands.take(3).any(|statement| statement.fails(later)),
        Operator::Pipe => !commands.any(|statement| statement.line.contains("PIPESTATUS")),
        Operator::Background => !commands.any(|statement| statement.line.starts_with("wait ")),
        // `grep -q error log && exit 1`
        _ if end > 0 && FAILS.matches(&last.words.join(" ")) => false,
        _ => {
            // Even a strict shell goes on after a failure to the left of `&&`.
            let goes_on = !is_strict || chain.iter().any(|statement| statement.then == Operator::And);
            goes_on
                && commands.next().is_some()
                && !later.iter().any(|statement| statement.line.contains("$?"))
        }
    }
}

/// Whether the statements after a condition fail the script in one of its cases.
fn condition_can_fail(later: &[Statement]) -> bool {
    let end_of_if = later.iter().position(|statement| statement.words == ["fi"]).unwrap_or(later.len());
    let branches = &later[..end_of_if];
    // `if pytest; then exit 0; fi; exit 1`
    let leaves_on_success =
        branches.iter().any(|statement| matches!(statement.line.as_str(), "exit 0" | "return 0" | "break"));
    let deciding = if leaves_on_success { later } else { branches };
    deciding.iter().any(|statement| statement.fails(later))
}

fn statements(script: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut words = Vec::new();
    for command in shell::simple_commands(script) {
        words.extend(command.words.iter().map(shell::Word::without_quotes));
        let is_parenthesis = matches!(command.then, Operator::OpenParenthesis | Operator::CloseParenthesis);
        if !words.is_empty() && !is_parenthesis {
            statements.push(Statement::new(std::mem::take(&mut words), command.then));
        }
    }
    if !words.is_empty() {
        statements.push(Statement::new(words, Operator::Sequence));
    }
    statements
}

impl Statement {
    fn new(words: Vec<String>, then: Operator) -> Self {
        let keywords = words.iter().take_while(|word| KEYWORDS.contains(&word.as_str())).count();
        let line = words[keywords..].join(" ");
        let fails_the_script = FAILS.matches(&line);
        let failure_noted_in = NOTES_FAILURE.found(&line).pop().map(String::from);
        Statement { words, keywords, line, fails_the_script, failure_noted_in, then }
    }

    fn starts_with(&self, keywords: &[&str]) -> bool {
        self.words.first().is_some_and(|word| keywords.contains(&word.as_str()))
    }

    fn passes_failure_on(&self, pipes_fail: bool) -> bool {
        self.then == Operator::And || self.then == Operator::Pipe && pipes_fail
    }

    /// Whether it fails the script, at once or by a variable that one of `readers` reads.
    fn fails(&self, readers: &[Statement]) -> bool {
        match &self.failure_noted_in {
            Some(variable) => readers.iter().any(|reader| reader.reads(variable)),
            None => self.fails_the_script,
        }
    }

    fn reads(&self, variable: &str) -> bool {
        self.failure_noted_in.is_none() && !self.line.starts_with("echo") && self.line.contains(variable)
    }

    /// How many blocks are open after it, if `depth` were open before.
    fn depth_after(&self, mut depth: usize) -> usize {
        for (at, word) in self.words.iter().enumerate() {
            match word.as_str() {
                "{" => depth += 1,
                // After the command's name, only the brace that opens a function is a keyword.
                _ if at > self.keywords => {}
                "if" | "case" | "do" => depth += 1,
                "fi" | "esac" | "done" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        depth
    }
}
