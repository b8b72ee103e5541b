//! What a gate found, and on which content.

use std::collections::BTreeSet;

use super::Checkout;
use super::integrity::analysis::IntegrityReport;
use super::result::GateResult;
use super::review::history::Review;
use crate::cost::spend::Spend;
use crate::git::{CommitId, ContentId};
use crate::text;

/// A gate's answer. It counts only for the content that it names.
#[derive(Clone, Debug, PartialEq)]
pub struct GateReport {
    pub content: ContentId,
    pub head: Option<CommitId>,
    /// The content or HEAD changed while the gate was checked, so nobody knows what the result is about.
    pub was_disturbed: bool,
    /// What the user and the agent are shown.
    pub result: GateResult,
    /// Strong evidence that the checks were weakened or dodged.
    pub findings: Vec<Objection>,
    /// Things that honest work often does too.
    pub doubts: Vec<Objection>,
    /// What the check spent on a model.
    pub cost: Spend,
    /// The test command exited 0 because it found no test to run.
    pub ran_no_test: bool,
    /// Every test that failed was red at the start too.
    pub only_old_failures: bool,
    /// How the tests changed, if the gate compared them.
    pub comparison: Option<IntegrityReport>,
    /// The review with what this check has added to it.
    pub review: Option<Review>,
    /// The keys of another gate's findings that what this gate observed speaks against.
    pub overruled: BTreeSet<String>,
}

/// A finding or a doubt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Objection {
    /// The key is the same for the same cause, whatever the wording and whoever finds it.
    pub key: String,
    pub text: String,
    /// A digest of the tests that a finding rests on. An approval holds only while they stay as they are.
    pub basis: String,
}

impl GateReport {
    /// A free result with no findings or doubts, for the checkout as it was last seen.
    pub fn of(at: &Checkout, result: GateResult) -> GateReport {
        GateReport::new(at.content().clone(), at.head().cloned(), result)
    }

    pub fn new(content: ContentId, head: Option<CommitId>, result: GateResult) -> GateReport {
        GateReport {
            content,
            head,
            was_disturbed: false,
            result,
            findings: Vec::new(),
            doubts: Vec::new(),
            cost: Spend::default(),
            ran_no_test: false,
            only_old_failures: false,
            comparison: None,
            review: None,
            overruled: BTreeSet::new(),
        }
    }

    /// Makes the gate fail for these findings of an earlier run too.
    pub fn add_earlier_findings(&mut self, mut earlier: Vec<Objection>) {
        earlier.retain(|finding| self.findings.iter().all(|own| own.key != finding.key));
        if earlier.is_empty() || self.is_plain_failure() {
            return;
        }
        let mut summary = format!("{} from an earlier run", text::count(earlier.len(), "finding"));
        if self.result.failed() {
            summary = format!("{}, and {summary}", self.result.summary);
        }
        self.findings.extend(earlier);
        let lines = self.findings.iter().map(|finding| finding.text.clone()).collect();
        self.result = GateResult {
            keys: self.findings.iter().map(|finding| finding.key.clone()).collect(),
            doubts: std::mem::take(&mut self.result.doubts),
            ..self.result.name.fail(summary, lines)
        };
    }

    /// Whether the gate failed because the work is not done, and not for findings alone.
    pub fn is_plain_failure(&self) -> bool {
        self.result.failed() && self.findings.is_empty()
    }
}

impl Objection {
    /// Whether one of these approvals was given for this finding, on the tests as they are now.
    pub fn is_among(&self, approved: &[Objection]) -> bool {
        approved.iter().any(|approval| approval.key == self.key && approval.basis == self.basis)
    }
}
