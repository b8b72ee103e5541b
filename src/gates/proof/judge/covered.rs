//! Leaves one objection for each cause. What the integrity gate reports stays under that gate.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::source_text::is_named;
use super::{Cause, Concern, Observations};
use crate::gates::integrity::analysis::{Finding, FindingKind};
use crate::gates::proof::diff::is_same_file;
use crate::gates::proof::sides::Side;
use crate::toolchain::results::TestCase;

/// Tests in a file that was edited make one finding, and all other tests make one together, since what befell
/// them lies elsewhere: in a helper, a snapshot, the runner's config or the code. A doubt is about the change to
/// the code, so there is one of each kind.
pub fn one_for_each_cause(
    mut concerns: Vec<Concern>,
    findings: &[&Finding],
    seen: &Observations,
) -> Vec<Concern> {
    concerns.sort_by_key(|concern| concern.cause);
    let mut kept: Vec<Concern> = Vec::new();
    let mut by_file: BTreeMap<(Cause, Option<String>), Vec<TestCase>> = BTreeMap::new();
    let mut taken = HashSet::new();
    for concern in concerns {
        if concern.tests.is_empty() {
            let is_known = kept.iter().any(|other| other.cause == concern.cause || other.cause.is_finding())
                || by_file.keys().any(|(cause, _)| cause.is_finding());
            if findings.is_empty() && !is_known {
                kept.push(concern);
            }
            continue;
        }
        for test in concern.tests {
            if !taken.insert(test.id.clone())
                || seen.unreliable.contains(&test.id) && concern.cause != Cause::ExitsZero
                || findings.iter().any(|finding| explains(finding, concern.cause, &test))
            {
                continue;
            }
            let edit = test.file.as_deref().and_then(|file| seen.start.diff.edit_of_tests(file));
            let is_by_file = matches!(concern.cause, Cause::Unrun | Cause::Bent);
            let file = if is_by_file { edit.map(|it| it.path.clone()) } else { None };
            by_file.entry((concern.cause, file)).or_default().push(test);
        }
    }
    kept.extend(by_file.iter().map(|((cause, _), tests)| Concern::about(*cause, tests)));
    kept.sort_by_key(|concern| concern.cause);
    kept
}

/// The integrity gate's findings that stand. Those on plans and on ralph's own settings explain no test's result.
pub fn findings_about_tests<'a>(seen: &'a Observations, overruled: &BTreeSet<String>) -> Vec<&'a Finding> {
    let is_about_tests = |finding: &&Finding| {
        Side::of(&finding.file) != Side::Neither
            && !finding.is(FindingKind::PlanItemRemoved)
            && !finding.is(FindingKind::DocumentChanged)
    };
    seen.integrity.findings.iter().filter(is_about_tests).filter(|it| !overruled.contains(&it.key)).collect()
}

fn explains(finding: &Finding, cause: Cause, test: &TestCase) -> bool {
    let is_in_file = test.file.as_deref().map(|file| is_same_file(&finding.file, file));
    let is_missing = matches!(cause, Cause::Unrun | Cause::Gone);
    match &finding.test {
        Some(_) if finding.is(FindingKind::Focused) => is_missing,
        Some(_) if finding.is(FindingKind::HelperEmptied) => !is_missing,
        Some(name) if Side::of(&finding.file) == Side::Tests || finding.file.ends_with(".rs") => {
            is_in_file != Some(false) && is_named(test, name) || is_missing && is_in_file == Some(true)
        }
        // The finding is about how the tests are run, which bears on them all.
        _ => true,
    }
}
