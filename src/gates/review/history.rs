//! The rounds of a review, and what became of each finding. The JSON of these types is public.

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;

use crate::cost::money::Dollars;
use crate::git::ContentId;
use crate::text;

/// All that the review of one piece of work has brought so far. Each check takes it and hands on the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Review {
    pub rounds: Vec<Round>,
    pub findings: Vec<ReviewFinding>,
    /// The cost includes the attempts that gave no verdict.
    pub cost: Dollars,
    /// Why the latest check got no verdict. Such a check is no round.
    pub failure: Option<String>,
}

/// The review of one claim.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Round {
    #[serde(skip)]
    pub content: ContentId,
    pub iteration: u32,
    /// There is no reviewer in a round that a failing test settled.
    pub reviewer: Option<String>,
    pub cost: Dollars,
    /// The agent's words with the claim.
    pub claim: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ReviewFinding {
    /// Rounds count from 1, and 0 stands for an earlier run.
    pub round: usize,
    pub file: String,
    pub line: Option<u32>,
    pub severity: Severity,
    pub summary: String,
    pub test: Option<ReviewersTest>,
    pub state: FindingState,
    /// ralph has seen the test fail, so only a pass of that test clears the finding.
    pub was_confirmed: bool,
    /// What the failing test printed, or why it did not run.
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    #[default]
    Blocking,
    Minor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingState {
    /// Its test fails.
    Confirmed,
    /// It has no test, or its test does not run.
    #[default]
    Unproved,
    /// Its test passed on the very content that it was about.
    Dropped,
    /// Its test passes now. For one without a test, a later verdict had nothing against its file.
    Fixed,
}

/// A test file that is to show a finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ReviewersTest {
    pub path: String,
    pub content: String,
    /// Where the logs keep a copy, for an agent that cannot be told all of it.
    pub saved_as: Option<String>,
}

/// What came of running a reviewer's test.
#[derive(Debug, PartialEq)]
pub enum Trial {
    Fails { output: String },
    Passes,
    DoesNotRun { why: String },
}

/// Why another turn of the agent would not settle a failed review.
#[derive(Debug, PartialEq)]
pub enum Impasse<'a> {
    NoVerdict(&'a str),
    NothingChanged,
    NoRoundLeft,
}

impl Review {
    /// The findings that reject a claim. A verdict takes the place of the unproved ones before it.
    pub fn standing(&self) -> impl Iterator<Item = &ReviewFinding> {
        let last_verdict =
            self.rounds.iter().rposition(|round| round.reviewer.is_some()).map_or(0, |at| at + 1);
        self.findings.iter().filter(move |it| it.is_open() && (it.was_confirmed || it.round == last_verdict))
    }

    /// Each finding once, as it last stood, though several rounds may have made it.
    pub fn distinct(&self) -> Vec<&ReviewFinding> {
        let mut seen = HashSet::new();
        let mut latest = Vec::new();
        for finding in self.findings.iter().rev() {
            if seen.insert((&finding.file, finding.line, &finding.summary)) || finding.was_confirmed {
                latest.push(finding);
            }
        }
        latest.reverse();
        latest
    }

    pub fn has_a_test_to_pass(&self) -> bool {
        self.standing().any(|finding| finding.was_confirmed)
    }

    pub fn has_verdict_on(&self, content: &ContentId) -> bool {
        self.rounds.last().is_some_and(|round| round.content == *content && round.reviewer.is_some())
    }

    /// Whether the last round has settled this content, one way or the other.
    pub fn has_judged(&self, content: &ContentId) -> bool {
        self.has_verdict_on(content)
            || self.has_a_test_to_pass() && self.rounds.last().is_some_and(|round| round.content == *content)
    }

    pub fn add_verdict(&mut self, round: Round, mut findings: Vec<ReviewFinding>) {
        for earlier in self.findings.iter_mut().filter(|it| it.is_open() && !it.was_confirmed) {
            if !findings.iter().any(|new| new.is_open() && new.file == earlier.file) {
                earlier.state = FindingState::Fixed;
            }
        }
        self.rounds.push(round);
        findings.iter_mut().for_each(|finding| finding.round = self.rounds.len());
        self.findings.append(&mut findings);
    }

    /// For a review that has failed the claim of `iteration`.
    pub fn impasse(&self, iteration: u32, max_rounds: usize) -> Option<Impasse<'_>> {
        if let Some(why) = &self.failure {
            Some(Impasse::NoVerdict(why))
        } else if self.rounds.len() >= max_rounds {
            Some(Impasse::NoRoundLeft)
        } else if self.rounds.last().is_some_and(|round| round.iteration < iteration) {
            Some(Impasse::NothingChanged)
        } else {
            None
        }
    }

    /// What the next run starts with, so that starting again clears no finding.
    pub fn handed_on(&self) -> Review {
        let findings = self.standing().map(|finding| ReviewFinding { round: 0, ..finding.clone() });
        Review { findings: findings.collect(), ..Review::default() }
    }
}

impl ReviewFinding {
    fn is_open(&self) -> bool {
        self.severity == Severity::Blocking
            && matches!(self.state, FindingState::Confirmed | FindingState::Unproved)
    }

    pub fn take(&mut self, trial: Trial) {
        (self.state, self.output) = match trial {
            Trial::Fails { output } => (FindingState::Confirmed, output),
            Trial::Passes if self.was_confirmed => (FindingState::Fixed, String::new()),
            Trial::Passes => (FindingState::Dropped, String::new()),
            Trial::DoesNotRun { why } => (FindingState::Unproved, why),
        };
        self.was_confirmed |= self.state == FindingState::Confirmed;
    }

    /// "calc.py:6".
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file))
    }

    /// "calc.py:6: Only one input works. (confirmed)", on one line.
    pub fn describe(&self) -> String {
        self.describe_within(400)
    }

    pub fn describe_within(&self, summary_chars: usize) -> String {
        let place = if self.file.is_empty() { String::new() } else { self.place() + ": " };
        let minor = if self.severity == Severity::Minor { "minor, " } else { "" };
        format!("{place}{} ({minor}{})", text::one_line(&self.summary, summary_chars), self.state)
    }
}

impl fmt::Display for FindingState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            FindingState::Confirmed => "confirmed",
            FindingState::Unproved => "unproved",
            FindingState::Dropped => "dropped",
            FindingState::Fixed => "fixed",
        })
    }
}
