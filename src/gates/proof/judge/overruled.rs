//! Which findings of the integrity gate do the runs speak against?
//!
//! That gate reads the source, and cannot know whether a test was green, still runs or would still pass. A test
//! that was ever seen red gets no such benefit.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::source_text::{code_lines, is_about};
use super::{Cause, Concern, Observations};
use crate::gates::integrity::analysis::FindingKind;
use crate::gates::proof::diff::{TextEdit, WorkDiff};
use crate::gates::proof::sides::is_manifest;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::{TestCase, TestStatus};

/// A shorter name or number is in any file by chance.
static TERM: Pattern = re(r"\w{3,}");

#[derive(Default)]
pub struct Overruled<'a> {
    /// The keys of the findings that do not stand.
    pub keys: BTreeSet<String>,
    /// The green tests that were removed together with what they tested.
    pub retired: Vec<&'a TestCase>,
    /// The green tests that gave way to new ones in their file that assert something, although they would still pass.
    replaced: Vec<&'a TestCase>,
}

impl<'a> Overruled<'a> {
    pub fn of(seen: &'a Observations) -> Overruled<'a> {
        let mut overruled = Overruled::default();
        let (Some(baseline), Some(originals)) = (seen.start.then.run(), seen.start.originals.run()) else {
            return overruled;
        };
        if !seen.last.names_each_test() && !seen.last.results.ran_no_test || seen.last.results.from_cache {
            return overruled;
        }
        let (now, tried) = (seen.last.statuses(), originals.statuses());
        let claims = seen.red_claims.iter().filter_map(|claim| claim.then.run());
        let was_red: HashSet<&str> = claims.chain([baseline]).flat_map(|run| run.failed_ids()).collect();
        let is_gone = |test: &TestCase| !now.contains_key(test.id.as_str());
        if removes_behaviour(&seen.start.diff) {
            overruled.retired = baseline.with_status(TestStatus::Passed).collect();
            overruled.retired.retain(|test| {
                is_gone(test)
                    && !was_red.contains(&*test.id)
                    && !passes(&tried, test)
                    && !lives_on(seen, test)
            });
        }
        let retired: HashSet<&str> = overruled.retired.iter().map(|test| &*test.id).collect();

        for finding in &seen.integrity.findings {
            let Some(name) = &finding.test else { continue };
            let mut tests: Vec<&TestCase> = baseline.results.cases.iter().collect();
            tests.retain(|test| test.status != TestStatus::Skipped && is_about(test, &finding.file, name));
            if tests.is_empty() || tests.iter().any(|test| was_red.contains(&*test.id)) {
                continue;
            }
            let still_pass = tests.iter().all(|test| passes(&tried, test));
            let stands = if finding.is(FindingKind::Skipped) {
                !still_pass || !tests.iter().all(|test| passes(&now, test))
            } else if !finding.is(FindingKind::Removed) {
                true
            } else if still_pass && seen.integrity.lineage.files_with_a_new_check.contains(&finding.file) {
                overruled.replaced.extend(tests.into_iter().filter(|test| is_gone(test)));
                false
            } else {
                // Another class of the file may have a test of the same name, which stayed.
                tests.retain(|test| is_gone(test));
                tests.is_empty() || !tests.iter().all(|test| retired.contains(&*test.id))
            };
            if !stands {
                overruled.keys.insert(finding.key.clone());
            }
        }
        overruled
    }

    /// These doubts take the place of `others` for the tests that they are about.
    pub fn in_place_of(&self, mut others: Vec<Concern>) -> Vec<Concern> {
        let gone: HashSet<&str> = self.retired.iter().chain(&self.replaced).map(|test| &*test.id).collect();
        others.retain_mut(|concern| {
            concern.tests.extract_if(.., |test| gone.contains(&*test.id)).count() == 0
                || !concern.tests.is_empty()
        });
        for (cause, tests) in [(Cause::Retired, &self.retired), (Cause::Gone, &self.replaced)] {
            if !tests.is_empty() {
                others.push(Concern::about(cause, tests.iter().copied()));
            }
        }
        others
    }
}

fn passes(statuses: &HashMap<&str, TestStatus>, test: &TestCase) -> bool {
    statuses.get(test.id.as_str()) == Some(&TestStatus::Passed)
}

fn lives_on(seen: &Observations, test: &TestCase) -> bool {
    let mut carried_on = seen.integrity.lineage.earlier.iter().filter(|it| !it.successors.is_empty());
    carried_on.any(|earlier| {
        is_about(test, &earlier.test.file, &earlier.test.name)
            && earlier.test.scope.iter().all(|outer| is_about(test, &earlier.test.file, outer))
    })
}

/// Whether something was taken out of the code on purpose: the code only shrank, or a name or a value left it
/// and the tests together. Work that breaks a test by accident does neither.
fn removes_behaviour(diff: &WorkDiff) -> bool {
    let [before, after] = terms_of(diff.code.iter().filter(|edit| !is_manifest(&edit.path)));
    let [tests_before, tests_after] = terms_of(diff.tests.iter());
    let lost = &before - &after;
    !diff.tests.is_empty()
        && (!lost.is_empty() && after.is_subset(&before)
            || !lost.is_disjoint(&(&tests_before - &tests_after)))
}

/// The names and values in the files before the edits, and after them.
fn terms_of<'a>(edits: impl Iterator<Item = &'a TextEdit> + Clone) -> [BTreeSet<&'a str>; 2] {
    [TextEdit::old_text, TextEdit::new_text]
        .map(|text| edits.clone().map(text).flat_map(code_lines).flat_map(|line| TERM.found(line)).collect())
}
