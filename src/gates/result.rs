//! The gates by name, and a gate's result as people and scripts see it. The JSON of these types is public.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::config::rules::FailAction;
use crate::text;
use crate::toolchain::excerpt::first_failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    Tests,
    Guardrails,
    Git,
    Tasks,
    Integrity,
    Proof,
    Checks,
    /// A second agent's reading, which is paid for, and so comes after all others and only on request.
    Review,
    /// The other gates once more, on a job's work as it is merged with that of the others.
    Merge,
    /// The plan or the requirements, in a run whose job is to write them.
    Document,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    Fail,
    /// The gate does not apply. One that should apply and cannot be checked fails.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GateResult {
    pub name: Gate,
    pub result: Outcome,
    pub summary: String,
    /// What is wrong, a line each.
    pub findings: Vec<String>,
    /// The key of each finding that a person may allow.
    pub keys: Vec<String>,
    /// What honest work often does too, a line each.
    pub doubts: Vec<String>,
    pub commands: Vec<CommandRun>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CommandRun {
    pub command: String,
    /// `None` if it never exited by itself.
    pub exit_code: Option<i32>,
    /// Why there is no exit code.
    #[serde(rename = "trouble")]
    pub abnormal_exit: Option<AbnormalExit>,
    /// A failure's first error and tail.
    pub output: String,
    /// A hash of the whole failing output, without what differs from one run to the next.
    pub fingerprint: String,
    pub log: Option<String>,
    pub hint: Option<String>,
    pub fail_action: FailAction,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AbnormalExit {
    TimedOut(Duration),
    /// The client was about to kill the hook, whose timeout is registered in `file`.
    HookTimeout {
        timeout: Duration,
        file: String,
    },
    /// The run's time limit had passed.
    OutOfTime,
    Killed,
    NotStarted(String),
}

const MOST_FINDINGS: usize = 200;

impl Gate {
    /// The free gates that judge a claim, in the order in which they are reported.
    pub const ON_A_CLAIM: [Gate; 7] =
        [Gate::Tests, Gate::Guardrails, Gate::Git, Gate::Tasks, Gate::Integrity, Gate::Proof, Gate::Checks];
    /// The same gates in the order in which they are checked. Guardrails may rewrite files, so they run before the tests, and git is
    /// asked after all commands.
    pub const AS_CHECKED: [Gate; 7] =
        [Gate::Guardrails, Gate::Tests, Gate::Checks, Gate::Git, Gate::Tasks, Gate::Integrity, Gate::Proof];

    /// Whether the gate's result depends only on the content and its commands, so that a pass can be reused.
    pub fn runs_commands(self) -> bool {
        matches!(self, Gate::Tests | Gate::Guardrails)
    }

    /// Whether the gate is so slow that it waits until no other gate has a plain failure.
    pub fn waits_for_others(self) -> bool {
        self == Gate::Proof
    }

    /// Whether the gate reads more than the checkout already knows, so that the files may change under it.
    pub(super) fn reads_files(self) -> bool {
        !matches!(self, Gate::Git | Gate::Tasks)
    }

    pub fn name(self) -> &'static str {
        match self {
            Gate::Tests => "tests",
            Gate::Guardrails => "guardrails",
            Gate::Git => "git",
            Gate::Tasks => "tasks",
            Gate::Integrity => "integrity",
            Gate::Proof => "proof",
            Gate::Checks => "checks",
            Gate::Review => "review",
            Gate::Merge => "merge",
            Gate::Document => "document",
        }
    }

    pub fn pass(self, summary: impl Into<String>) -> GateResult {
        self.found(Outcome::Pass, summary.into(), Vec::new())
    }

    pub fn skip(self, summary: impl Into<String>) -> GateResult {
        self.found(Outcome::Skipped, summary.into(), Vec::new())
    }

    pub fn fail(self, summary: impl Into<String>, findings: Vec<String>) -> GateResult {
        self.found(Outcome::Fail, summary.into(), findings)
    }

    pub fn switched_off(self) -> GateResult {
        self.skip("switched off")
    }

    pub fn unreadable(self, why: impl fmt::Display) -> GateResult {
        self.fail(format!("could not be checked: {why:#}"), Vec::new())
    }

    fn found(self, result: Outcome, summary: String, mut findings: Vec<String>) -> GateResult {
        if findings.len() > MOST_FINDINGS {
            // The hash keeps two long lists that differ only in the cut part from looking the same.
            let cut = findings.split_off(MOST_FINDINGS - 1);
            findings.push(format!("and {} more ({})", cut.len(), text::short_hash(cut.concat())));
        }
        GateResult {
            name: self,
            result,
            summary,
            findings,
            keys: Vec::new(),
            doubts: Vec::new(),
            commands: Vec::new(),
        }
    }
}

impl GateResult {
    pub fn failed(&self) -> bool {
        self.result == Outcome::Fail
    }

    pub fn failed_commands(&self) -> impl Iterator<Item = &CommandRun> {
        self.commands.iter().filter(|run| self.failed() && !run.passed())
    }

    /// The gate passes if each of its commands did.
    pub fn of_commands(gate: Gate, commands: Vec<CommandRun>) -> GateResult {
        let failed: Vec<_> = commands.iter().filter(|run| !run.passed()).collect();
        let result = match (&failed[..], &commands[..]) {
            ([], [only]) => gate.pass(only.describe()),
            ([], all) => gate.pass(format!("{} exited 0", text::count(all.len(), "command"))),
            _ => {
                let described: Vec<_> = failed.iter().map(|run| run.describe()).collect();
                let causes = failed.iter().map(|run| run.cause());
                gate.fail(described.join("; "), causes.collect())
            }
        };
        GateResult { commands, ..result }
    }

    /// The single line that says most about the result.
    pub fn headline(&self) -> String {
        match self.findings.first() {
            Some(first) if !self.summary.contains(first.as_str()) => {
                let rest = match self.findings.len() {
                    1 => String::new(),
                    // The last of a full list may stand for many.
                    MOST_FINDINGS => format!(" (and at least {} more)", MOST_FINDINGS - 1),
                    count => format!(" (and {} more)", count - 1),
                };
                let (subject, asides) = self.summary.split_at(first_clause_length(&self.summary));
                format!("{subject}: {}{rest}{asides}", text::one_line(first, 160))
            }
            _ => self.summary.clone(),
        }
    }
}

/// The findings belong to a summary's first clause. A semicolon in a quoted command ends no clause.
fn first_clause_length(summary: &str) -> usize {
    let mut ends = summary.match_indices("; ").map(|(at, _)| at);
    ends.find(|at| summary[..*at].matches('`').count().is_multiple_of(2)).unwrap_or(summary.len())
}

impl CommandRun {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// Whether the command failed for want of its program, so that no change to the code would help.
    pub fn lacks_its_program(&self) -> bool {
        // These are the shell's codes for a program that it cannot find or run.
        matches!(self.exit_code, Some(126 | 127))
            || self.output.lines().all(is_missing_module) && !self.output.is_empty()
    }

    /// The line that says most about a failure. Where no line reads like one, the last is the best guess.
    pub fn cause(&self) -> String {
        let last_line = self.output.trim_end().lines().last().map(|line| text::one_line(line, 200));
        first_failure(&self.output).or(last_line).unwrap_or_else(|| self.describe())
    }

    /// "`make test` exited 2".
    pub fn describe(&self) -> String {
        let end = match (&self.abnormal_exit, self.exit_code) {
            (Some(AbnormalExit::TimedOut(limit)), _) => {
                format!("timed out after {} (gates.timeout)", text::duration(*limit))
            }
            (Some(AbnormalExit::HookTimeout { timeout, .. }), _) => {
                format!("was stopped just before the hook's timeout of {}", text::duration(*timeout))
            }
            (Some(AbnormalExit::OutOfTime), _) => "was stopped at the run's time limit".into(),
            (Some(AbnormalExit::NotStarted(why)), _) => format!("could not start: {why}"),
            (None, Some(code)) => format!("exited {code}"),
            (Some(AbnormalExit::Killed), _) | (None, None) => "was killed".into(),
        };
        format!("`{}` {end}", text::one_line(&self.command, 200))
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Outcome::Pass => "pass",
            Outcome::Fail => "FAIL",
            Outcome::Skipped => "skipped",
        })
    }
}

/// Python says this of a runner that is not installed, and nothing else.
fn is_missing_module(line: &str) -> bool {
    line.contains(": No module named ") && !line.contains("Error")
}
