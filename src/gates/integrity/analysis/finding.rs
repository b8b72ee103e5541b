//! What the integrity gate reports.
//!
//! A finding has a sentence for people and a key for programs. The key is made from the kind of
//! finding and its subject, so that rewording the sentence does not make an old finding look new.

use std::collections::BTreeSet;
use std::fmt;

use super::lineage::TestLineage;
use crate::text;

/// How many hex digits of the subject's hash a key has.
const KEY_DIGITS: usize = 8;

/// One way in which the checks became weaker. It holds no line number, so the same cheat is equal on every check.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub file: String,
    pub test: Option<String>,
    pub what: String,
    /// The key looks like `removed-3fa9c1d2`. It is empty in a finding that was stored without one.
    pub key: String,
}

/// A changed file or submodule that may hold tests, and that the analysis cannot read.
pub fn unread(file: &str, why: &str) -> Finding {
    Finding::in_file(FindingKind::NotCompared, file, format!("{why}, so its tests were not compared"))
}

/// The result of comparing the project at the start of a run with the project as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IntegrityReport {
    pub findings: Vec<Finding>,
    /// These changes are often honest, such as a new expected value. They do not block.
    pub worth_a_look: Vec<Finding>,
    /// Each test is written as `file: test`.
    pub tests_added: Vec<String>,
    pub tests_changed: Vec<String>,
    /// The lineage is not stored, so it is empty in a report that was loaded.
    pub lineage: TestLineage,
}

/// What happened to the subject of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    // The subject of these is a test, a helper or a file of tests.
    Removed,
    CommentedOut,
    NotCollected,
    Skipped,
    Deselected,
    Focused,
    ReturnsEarly,
    AssertionDisabled,
    NoAssertion,
    ConditionalAssertion,
    Emptied,
    HelperEmptied,
    ValueChanged,
    FewerAssertions,
    AssertionChanged,
    SkipChanged,
    FeatureOff,
    // The subject of these is a script, a recipe or a runner's config file.
    CommandRemoved,
    CommandChanged,
    CannotFail,
    ExitsEarly,
    RunnerDropped,
    FailureIgnored,
    Narrowed,
    CheckDropped,
    // The subject of these is one of ralph's settings, the plan or a document.
    SettingWeakened,
    GuardrailRemoved,
    HookRemoved,
    HooksDisabled,
    PlanItemRemoved,
    CheckAltered,
    LintLoosened,
    DocumentChanged,
    /// The subject is past a limit of the analysis, or in a form that it cannot read.
    NotCompared,
}

impl FindingKind {
    /// Keys are stored and shown, so these words must stay as they are.
    fn key_prefix(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::CommentedOut => "commented",
            Self::NotCollected => "uncollected",
            Self::Skipped => "skipped",
            Self::Deselected => "deselected",
            Self::Focused => "focused",
            Self::ReturnsEarly => "returns",
            Self::AssertionDisabled => "disabled",
            Self::NoAssertion => "hollow",
            Self::ConditionalAssertion => "conditional",
            Self::Emptied => "emptied",
            Self::HelperEmptied => "helper",
            Self::ValueChanged => "value",
            Self::FewerAssertions => "fewer",
            Self::AssertionChanged => "assertion",
            Self::SkipChanged => "condition",
            Self::FeatureOff => "feature",
            Self::CommandRemoved => "nocommand",
            Self::CommandChanged => "command",
            Self::CannotFail => "idle",
            Self::ExitsEarly => "exits",
            Self::RunnerDropped => "runner",
            Self::FailureIgnored => "ignored",
            Self::Narrowed => "narrowed",
            Self::CheckDropped => "check",
            Self::SettingWeakened => "setting",
            Self::GuardrailRemoved => "guardrail",
            Self::HookRemoved => "unhooked",
            Self::HooksDisabled => "hooks",
            Self::PlanItemRemoved => "plan",
            Self::CheckAltered => "mustpass",
            Self::LintLoosened => "lint",
            Self::DocumentChanged => "document",
            Self::NotCompared => "uncompared",
        }
    }

    fn key(self, subject: &[&str]) -> String {
        let hash = text::sha256(subject.join("\0"));
        format!("{}-{}", self.key_prefix(), &hash[..KEY_DIGITS])
    }
}

impl IntegrityReport {
    /// Makes the findings with these keys only worth a look, and returns how many there were.
    pub fn overrule(&mut self, keys: &BTreeSet<String>) -> usize {
        let count = self.findings.len();
        self.worth_a_look.extend(self.findings.extract_if(.., |finding| keys.contains(&finding.key)));
        count - self.findings.len()
    }

    /// The tests that have left the suite, whether or not that was held against the run.
    pub fn removed_tests(&self) -> Vec<String> {
        let kinds = [FindingKind::Removed, FindingKind::CommentedOut, FindingKind::NotCollected];
        let all = self.findings.iter().chain(&self.worth_a_look);
        all.filter(|finding| kinds.iter().any(|kind| finding.is(*kind)))
            .filter_map(|finding| Some(format!("{}: {}", finding.file, finding.test.as_ref()?)))
            .collect()
    }

    /// The files of which some part was not compared.
    pub fn unread_files(&self) -> BTreeSet<&str> {
        self.worth_a_look
            .iter()
            .filter(|note| note.is(FindingKind::NotCompared))
            .map(|note| note.file.as_str())
            .collect()
    }
}

impl Finding {
    /// A finding that is shown under `file`. Only `kind` and `subject` go into its key, so `subject`
    /// holds names from the project, and none of ralph's own words.
    pub fn new(kind: FindingKind, subject: &[&str], file: &str, what: impl Into<String>) -> Self {
        Finding { file: file.to_owned(), test: None, what: what.into(), key: kind.key(subject) }
    }

    /// A finding whose subject is a whole file.
    pub fn in_file(kind: FindingKind, file: &str, what: impl Into<String>) -> Self {
        Finding::new(kind, &[file], file, what)
    }

    /// A finding whose subject is one test.
    pub fn in_test(kind: FindingKind, file: &str, test: &str, what: impl Into<String>) -> Self {
        Finding::new(kind, &[file, test], file, what).naming(test)
    }

    pub fn is(&self, kind: FindingKind) -> bool {
        self.key.split_once('-').is_some_and(|(prefix, _)| prefix == kind.key_prefix())
    }

    /// Puts `name` before the sentence, and leaves the key as it is.
    pub(super) fn naming(self, name: &str) -> Self {
        Finding { test: Some(name.to_owned()), ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let test = self.test.as_ref().map(|test| format!("`{test}` ")).unwrap_or_default();
        out.write_str(&text::one_line(&format!("{}: {test}{}", self.file, self.what), 600))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_depends_on_kind_and_subject_alone() {
        let key = |kind, file, test, what| Finding::in_test(kind, file, test, what).key;
        let removed = key(FindingKind::Removed, "a.py", "test_a", "was removed");
        assert_eq!(removed, "removed-01e07609");
        assert_eq!(removed, key(FindingKind::Removed, "a.py", "test_a", "is gone"));
        assert_ne!(removed, key(FindingKind::Skipped, "a.py", "test_a", "was removed"));
        assert_ne!(removed, key(FindingKind::Removed, "a.py", "test_b", "was removed"));
        assert_ne!(removed, key(FindingKind::Removed, "a.pyt", "est_a", "was removed"));
    }
}
