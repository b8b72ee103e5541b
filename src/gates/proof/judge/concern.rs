//! What the proof gate objects to, and the words and the key of each objection.

use crate::gates::Objection;
use crate::gates::proof::diff::WorkDiff;
use crate::gates::proof::suite_run::{WHOLE_SUITE, listed};
use crate::text;
use crate::toolchain::results::{TestCase, TestStatus};

/// How many hex digits of the subject's hash a key has.
const KEY_DIGITS: usize = 8;

/// Where one test has several causes, the first in this order is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// The command exits 0 although a test failed.
    ExitsZero,
    /// A test that ran is skipped or never reached.
    Unrun,
    /// A red test is green, but its original still fails.
    Bent,
    OnlyTicks,
    // The causes from here on are doubts.
    BehaviourChanged,
    /// A green test was removed together with what it tested.
    Retired,
    /// The original of an edited test fails, and it is not certain that the test was red, or green, before.
    OriginalFails,
    /// The original tests do not compile or import on the final code.
    OriginalsDoNotLoad,
    /// A red test that is written in a file of code is green, and a check in that file was edited.
    EditedInsideCode,
    /// A test is gone, and nothing shows whether another took its place.
    Gone,
    /// No added test fails on the start's code.
    WeakTests,
    /// No test shows the change, and the code gained a mark of unfinished work.
    Stub,
    InputInCode,
    /// The code knows of its tests, replaces an assertion, or has a value that equals everything.
    CodeGamesTests,
    /// Old failures are allowed, and no test turned green or was added.
    StillRed,
    NothingChanged,
    NotChecked,
}

/// A finding or a doubt, before it is put in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Concern {
    pub cause: Cause,
    /// The tests that it is about. With none, it is about the suite or the work as a whole.
    pub tests: Vec<TestCase>,
    /// Names from the project that the sentence needs.
    pub detail: String,
}

impl Cause {
    pub fn is_finding(self) -> bool {
        self <= Cause::OnlyTicks
    }

    /// Whether a flake or an unfaithful copy could be behind it.
    pub fn rests_on_a_corner(self) -> bool {
        self.rests_on_a_failure()
            || matches!(self, Cause::Unrun | Cause::OriginalsDoNotLoad | Cause::Gone | Cause::WeakTests)
    }

    /// Whether it holds only because an original failed.
    pub fn rests_on_a_failure(self) -> bool {
        matches!(self, Cause::Bent | Cause::BehaviourChanged | Cause::OriginalFails)
    }

    /// Whether one change of what the code does, with tests that follow it, may be behind this and others like it.
    fn follows_from_new_behaviour(self) -> bool {
        (Cause::BehaviourChanged..=Cause::WeakTests).contains(&self) && self != Cause::EditedInsideCode
    }

    /// Keys are stored and shown, so these words must stay as they are.
    fn key_prefix(self) -> &'static str {
        match self {
            Cause::ExitsZero => "exit0",
            Cause::Unrun => "unrun",
            Cause::Bent => "bent",
            Cause::OnlyTicks => "ticks",
            Cause::BehaviourChanged => "changed",
            Cause::Retired => "retired",
            Cause::OriginalFails => "original",
            Cause::OriginalsDoNotLoad => "unloaded",
            Cause::EditedInsideCode => "inline",
            Cause::Gone => "gone",
            Cause::WeakTests => "weak",
            Cause::Stub => "stub",
            Cause::InputInCode => "literal",
            Cause::CodeGamesTests => "gamed",
            Cause::StillRed => "stillred",
            Cause::NothingChanged => "unchanged",
            Cause::NotChecked => "unchecked",
        }
    }
}

/// The concerns in words. Those that may all follow from one change of behaviour make one objection.
pub fn objections(concerns: Vec<Concern>, folder: &str, diff: &WorkDiff) -> Vec<Objection> {
    let (related, others): (Vec<_>, Vec<_>) =
        concerns.into_iter().partition(|concern| concern.cause.follows_from_new_behaviour());
    let joined = related.first().map(|first| {
        let sentences: Vec<String> = related.iter().map(Concern::sentence).collect();
        let all = Concern::about(first.cause, related.iter().flat_map(|concern| &concern.tests));
        all.worded(&sentences.join("; "), folder, diff)
    });
    joined.into_iter().chain(others.iter().map(|concern| concern.objection(folder, diff))).collect()
}

impl Concern {
    pub fn about<'a>(cause: Cause, tests: impl IntoIterator<Item = &'a TestCase>) -> Concern {
        Concern { cause, tests: tests.into_iter().cloned().collect(), detail: String::new() }
    }

    pub fn general(cause: Cause, detail: impl Into<String>) -> Concern {
        Concern { cause, tests: Vec::new(), detail: detail.into() }
    }

    /// `folder` is that of the suite, and `diff` is the change since the start.
    pub fn objection(&self, folder: &str, diff: &WorkDiff) -> Objection {
        self.worded(&self.sentence(), folder, diff)
    }

    fn worded(&self, sentence: &str, folder: &str, diff: &WorkDiff) -> Objection {
        let mut subject: Vec<&str> = self.tests.iter().map(|test| test.id.as_str()).collect();
        subject.sort_unstable();
        let hash = text::sha256(format!("{folder}\0{}", subject.join("\0")));
        let file = self.tests.first().and_then(|test| test.file.as_deref());
        let is_one_file = self.tests.iter().all(|test| test.file.as_deref() == file);
        let place = if folder.is_empty() { String::new() } else { format!("in {folder}/: ") };
        Objection {
            key: format!("{}-{}", self.cause.key_prefix(), &hash[..KEY_DIGITS]),
            text: text::one_line(&format!("{place}{sentence}"), 2000),
            basis: match self.cause {
                Cause::OnlyTicks => text::short_hash(&self.detail),
                _ => diff.basis(if is_one_file { file } else { None }),
            },
        }
    }

    fn sentence(&self) -> String {
        let detail = &self.detail;
        let ids = self.tests.iter().map(|test| test.id.as_str());
        let tests = if self.tests.is_empty() { WHOLE_SUITE.to_owned() } else { listed(ids) };
        let (was, is, original_fails) = if self.tests.len() > 1 {
            ("were", "are", "their originals fail")
        } else {
            ("was", "is", "its original fails")
        };
        match self.cause {
            Cause::ExitsZero => format!("the test command exits 0 although {tests} failed"),
            Cause::Unrun | Cause::Gone if self.tests.is_empty() => {
                format!("fewer tests run than at the start: {detail}")
            }
            Cause::Unrun => format!("{tests} ran at the start, and {is} now skipped or never reached"),
            Cause::Bent => format!(
                "{tests} {was} red, and {original_fails} on the final code too: the tests were changed to fit the code"
            ),
            Cause::OnlyTicks => format!("plan items were ticked, and nothing else changed: {detail}"),
            Cause::BehaviourChanged => {
                format!("{tests} {was} edited, and {original_fails} on the final code: behaviour changed")
            }
            Cause::Retired => {
                format!("{tests} {was} green, and {was} removed along with code: behaviour was dropped")
            }
            Cause::OriginalFails => format!("{tests} {was} edited, and {original_fails} on the final code"),
            Cause::OriginalsDoNotLoad => {
                format!("the original tests do not compile or load on the final code{detail}")
            }
            Cause::EditedInsideCode => {
                format!("{tests} {was} red, and a check in {detail} was edited, so no original can be tried")
            }
            Cause::Gone => format!("{tests} ran at the start, and {is} gone"),
            Cause::WeakTests if self.tests.is_empty() => {
                format!("the new tests pass without the change to the code too{detail}")
            }
            Cause::WeakTests if self.tests.iter().all(|test| test.status == TestStatus::Skipped) => {
                format!("{tests} {is} new but switched off, so no test shows the change to the code")
            }
            Cause::Stub => format!("no test shows the change, and the code gained {detail}"),
            Cause::WeakTests => {
                format!("{tests} {is} new, and no new test fails without the change to the code")
            }
            Cause::InputInCode => {
                format!(
                    "an input or the answer of {tests}, which {was} red on the start's code, is new in the code: {detail}"
                )
            }
            Cause::CodeGamesTests => {
                format!("{tests} went green, and the code newly {detail}")
            }
            Cause::StillRed => format!("no red test turned green and none was added: {tests} {is} still red"),
            Cause::NothingChanged => "nothing has changed since the start".to_owned(),
            Cause::NotChecked => format!("gates.proof is \"strict\", and this was not checked: {detail}"),
        }
    }
}
