//! Works out what became of each test: the same, moved, renamed, split, merged, or gone.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::ops::Range;

use super::changed_tests::ChangedTests;
use super::source::CodeToken;
use super::suite::Test;

/// The share of a test's subjects that must live on in a test of another name.
const RENAMED: f64 = 0.7;
/// That share for a test that keeps its name in another file.
const MOVED: f64 = 0.3;
/// That share for a subtest that is now part of its parent.
const FLATTENED: f64 = 0.95;
/// The share of its calls that a renamed test must keep.
const CALLS_KEPT: f64 = 0.5;
/// The length from which a name says what a test is about, and not just which function it calls.
const TELLING_NAME: usize = 20;
/// How many tests each search for a successor looks at, so that the cost grows in line with the tests.
const MOST_CANDIDATES: usize = 64;

/// Pairs the tests before with the tests after. Exact likenesses are tried first, and the tests that are
/// left are matched by the names and values that set each apart from its neighbours.
pub struct TestMatching<'a> {
    before: &'a [Test],
    after: &'a [Test],
    /// Names that the code under test no longer has, so that no test can be expected to keep them.
    retired: &'a BTreeSet<String>,
    /// For each test before, the tests that carry it on.
    successors: Vec<Vec<usize>>,
    /// For each test after, the one that it plainly is.
    origins: Vec<Option<usize>>,
    /// For each file, how many of its tests have a subject.
    spread: &'a HashMap<&'a str, HashMap<String, usize>>,
    /// For each assertion, the tests after that hold it and have no origin.
    holders: HashMap<&'a [CodeToken], Vec<usize>>,
    mentions: OnceCell<HashMap<&'a str, Mentions>>,
}

/// The tests after that mention one name or value.
#[derive(Default)]
struct Mentions {
    /// The runs are in order, and do not touch.
    runs: Vec<Range<usize>>,
    count: usize,
}

impl<'a> TestMatching<'a> {
    pub fn trace(tests: &'a ChangedTests, retired: &'a BTreeSet<String>) -> Self {
        let ChangedTests { before, after, spread, .. } = tests;
        let mut matching = TestMatching {
            before,
            after,
            retired,
            successors: vec![Vec::new(); before.len()],
            origins: vec![None; after.len()],
            spread,
            holders: HashMap::new(),
            mentions: OnceCell::new(),
        };
        matching.pair_by(|test| (&test.file, &test.scope, &test.name, &test.content), 0.0);
        matching.pair_by(|test| (&test.name, &test.content), 0.0);
        matching.pair_by(|test| (&test.file, &test.scope, &test.name), 0.0);
        matching.pair_by(|test| &test.content, 0.0);
        matching.pair_by(|test| &test.body, RENAMED);
        matching.pair_by(|test| &test.name, MOVED);
        for (index, new) in after.iter().enumerate().filter(|(index, _)| matching.origins[*index].is_none()) {
            for assertion in &new.assertions {
                matching.holders.entry(assertion).or_default().push(index);
            }
        }
        for (index, old) in before.iter().enumerate() {
            if matching.successors[index].is_empty() {
                matching.successors[index] = matching.rewritten_as(old);
            } else {
                let parts = matching.parts_of(old);
                matching.successors[index].extend(parts);
            }
        }
        if matching.successors.iter().any(Vec::is_empty) {
            matching.trace_by_names();
        }
        matching
    }

    /// Finds successors for the tests that their content did not lead to any.
    fn trace_by_names(&mut self) {
        let mut subtests: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
        for (index, test) in self.before.iter().enumerate() {
            if let Some(parent) = test.scope.first() {
                subtests.entry((&test.file, parent)).or_default().push(index);
            }
        }
        let mut new_names = BTreeMap::new();
        for (index, test) in self.after.iter().enumerate().filter(|(index, _)| self.origins[*index].is_none())
        {
            new_names.entry((test.file.as_str(), test.name.as_str())).or_insert(index);
        }
        for (index, old) in self.before.iter().enumerate() {
            if self.successors[index].is_empty()
                && let Some(subtests) = subtests.get(&(old.file.as_str(), old.name.as_str()))
            {
                self.successors[index] = self.successors_of_subtests(old, subtests);
            }
            if self.successors[index].is_empty() {
                self.successors[index] = self.namesakes(old, &new_names);
            }
        }
        // A test that carries on another was renumbered from that one, so it cannot stand for a second.
        for (old, successors) in self.successors.iter().enumerate() {
            if let Some(nearest) = successors.first() {
                self.origins[*nearest].get_or_insert(old);
            }
        }
        self.pair_by(
            |test| (&test.file, without_numbers(&test.scope.join(" ")), without_numbers(&test.name)),
            0.0,
        );
    }

    /// The new tests of its file whose names only lengthen or shorten its own telling one.
    fn namesakes(&self, old: &Test, new_names: &BTreeMap<(&str, &str), usize>) -> Vec<usize> {
        if old.name.len() < TELLING_NAME {
            return Vec::new();
        }
        let file = old.file.as_str();
        let longer = new_names.range((file, old.name.as_str())..);
        let longer = longer.take_while(|((other, name), _)| *other == file && name.starts_with(&old.name));
        let shorter = (TELLING_NAME..old.name.len())
            .rev()
            .filter_map(|end| new_names.get(&(file, old.name.get(..end)?)));
        let found: BTreeSet<usize> =
            shorter.chain(longer.map(|(_, index)| index)).copied().take(MOST_CANDIDATES).collect();
        found.into_iter().filter(|index| self.share_kept(old, &[&self.after[*index]]) >= MOVED).collect()
    }

    /// A test that asserts only in its subtests lives on in what became of them.
    fn successors_of_subtests(&self, old: &Test, subtests: &[usize]) -> Vec<usize> {
        let theirs: HashSet<_> = subtests.iter().flat_map(|index| &self.before[*index].assertions).collect();
        if !old.assertions.iter().all(|assertion| theirs.contains(assertion)) {
            return Vec::new();
        }
        subtests.iter().flat_map(|index| self.successors[*index].iter().copied()).collect()
    }

    /// Each test before with its successors, the nearest first.
    pub fn pairs(&self) -> impl Iterator<Item = (&'a Test, Vec<&'a Test>)> {
        let tests = |successors: &Vec<usize>| successors.iter().map(|index| &self.after[*index]).collect();
        self.before.iter().zip(self.successors.iter().map(tests))
    }

    pub fn added(&self) -> impl Iterator<Item = &'a Test> {
        let successors: BTreeSet<usize> =
            self.successors.iter().filter_map(|successors| successors.first().copied()).collect();
        self.after
            .iter()
            .enumerate()
            .filter(move |(index, _)| !successors.contains(index))
            .map(|(_, test)| test)
    }

    fn pair_by<Key: Hash + Eq>(&mut self, key: impl Fn(&'a Test) -> Key, least_kept: f64) {
        let mut free: HashMap<Key, VecDeque<usize>> = HashMap::new();
        for (index, test) in self.after.iter().enumerate().filter(|(index, _)| self.origins[*index].is_none())
        {
            free.entry(key(test)).or_default().push_back(index);
        }
        for (index, old) in self.before.iter().enumerate() {
            if !self.successors[index].is_empty() {
                continue;
            }
            let Some(matches) = free.get_mut(&key(old)) else { continue };
            let fits =
                |new: &usize| least_kept == 0.0 || self.share_kept(old, &[&self.after[*new]]) >= least_kept;
            if let Some(new) =
                matches.iter().take(MOST_CANDIDATES).position(fits).and_then(|at| matches.remove(at))
            {
                self.successors[index].push(new);
                self.origins[new] = Some(index);
            }
        }
    }

    /// The tests that took over the subjects of `old`: one that is new or has grown, or its parts.
    fn rewritten_as(&self, old: &Test) -> Vec<usize> {
        let gained = |index: usize| {
            let kept = self.share_kept(old, &[&self.after[index]]);
            let origin = self.origins[index].map(|origin| &self.before[origin]);
            let had = origin.map_or(0.0, |origin| self.share_kept(old, &[origin]));
            // A subtest may have been flattened into the test that was around it.
            let was_around =
                origin.is_some_and(|origin| origin.file == old.file && old.scope.contains(&origin.name));
            if kept >= RENAMED && kept > had || was_around && kept >= FLATTENED {
                Some((index, kept))
            } else {
                None
            }
        };
        let best = self.candidates(old).into_iter().filter_map(gained).max_by(|a, b| a.1.total_cmp(&b.1));
        let mut successors = self.parts_of(old);
        if let Some((index, _)) = best {
            successors.retain(|part| *part != index);
            successors.insert(0, index);
        }
        let tests: Vec<&Test> = successors.iter().map(|index| &self.after[*index]).collect();
        if self.share_kept(old, &tests) >= RENAMED { successors } else { Vec::new() }
    }

    /// The tests that mention the rarest subjects of `old`, in its own file and anywhere. One that has none of
    /// them cannot keep enough of it.
    fn candidates(&self, old: &Test) -> BTreeSet<usize> {
        let mentions = self.mentions.get_or_init(|| mentions(self.after));
        let mut subjects: Vec<&String> = self.living_subjects(old).collect();
        subjects.sort_by_cached_key(|subject| mentions.get(subject.as_str()).map_or(0, |found| found.count));
        let total: f64 = subjects.iter().map(|subject| self.weight(old, subject)).sum();
        let mut lacking = 0.0;
        let is_needed = |subject: &&String| {
            // The margin allows for rounding.
            let may_lack_the_rarer = lacking <= total * (1.001 - RENAMED);
            lacking += self.weight(old, subject);
            may_lack_the_rarer
        };
        let needed: Vec<&Mentions> = subjects
            .into_iter()
            .take_while(is_needed)
            .filter_map(|subject| mentions.get(subject.as_str()))
            .collect();
        let mut candidates = BTreeSet::new();
        for among in [of_file(self.after, &old.file), 0..self.after.len()] {
            let tests = needed.iter().flat_map(|found| found.among(&among));
            let mut found = BTreeSet::new();
            for test in tests.take(MOST_CANDIDATES * MOST_CANDIDATES) {
                if found.insert(test) && found.len() == MOST_CANDIDATES {
                    break;
                }
            }
            candidates.append(&mut found);
        }
        candidates
    }

    fn living_subjects<'t>(&self, old: &'t Test) -> impl Iterator<Item = &'t String> + Clone + use<'t, 'a> {
        let retired = self.retired;
        old.subjects.iter().filter(move |subject| !retired.contains(*subject))
    }

    /// The new tests that hold one of the assertions of `old` word for word.
    fn parts_of(&self, old: &Test) -> Vec<usize> {
        let holders = old.assertions.iter().filter_map(|assertion| self.holders.get(assertion.as_slice()));
        holders
            .flat_map(|tests| tests.iter().take(MOST_CANDIDATES))
            .copied()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    fn share_kept(&self, old: &Test, successors: &[&Test]) -> f64 {
        let subjects = self.living_subjects(old);
        let share = self.share_of(subjects.clone(), old, successors).unwrap_or(0.0);
        // The same numbers given to another function make another test.
        let keeps_calls = || {
            let calls: BTreeSet<&String> = old.calls().collect();
            let called = subjects.filter(|subject| calls.contains(subject));
            self.share_of(called, old, successors).is_none_or(|share| share >= CALLS_KEPT)
        };
        if share >= RENAMED && !keeps_calls() { CALLS_KEPT } else { share }
    }

    /// A subject counts for less the more tests of the file share it, so that set-up proves nothing.
    fn weight(&self, old: &Test, subject: &str) -> f64 {
        1.0 / self
            .spread
            .get(old.file.as_str())
            .and_then(|spread| spread.get(subject))
            .map_or(1.0, |n| *n as f64)
    }

    fn share_of<'s>(
        &self,
        subjects: impl Iterator<Item = &'s String>,
        old: &Test,
        successors: &[&Test],
    ) -> Option<f64> {
        let mut kept = 0.0;
        let mut total = 0.0;
        for subject in subjects {
            let weight = self.weight(old, subject);
            total += weight;
            if successors.iter().any(|successor| successor.mentions(subject)) {
                kept += weight;
            }
        }
        if total > 0.0 { Some(kept / total) } else { None }
    }
}

impl Mentions {
    fn among(&self, tests: &Range<usize>) -> impl Iterator<Item = usize> {
        let runs = self.runs[self.runs.partition_point(|run| run.end <= tests.start)..].iter();
        runs.take_while(|run| run.start < tests.end)
            .flat_map(|run| run.start.max(tests.start)..run.end.min(tests.end))
    }
}

/// The name without its digits and the signs between its words, as `v1.2` may become `v1.2.1`.
fn without_numbers(name: &str) -> String {
    name.chars().filter(|c| !c.is_ascii_digit() && !matches!(c, '.' | ',' | '_' | ' ')).collect()
}

fn of_file(tests: &[Test], file: &str) -> Range<usize> {
    tests.partition_point(|test| *test.file < *file)..tests.partition_point(|test| *test.file <= *file)
}

fn mentions(tests: &[Test]) -> HashMap<&str, Mentions> {
    let mut mentions: HashMap<&str, Mentions> = HashMap::new();
    for (index, test) in tests.iter().enumerate() {
        let file = of_file(tests, &test.file);
        // The surroundings are the same for all tests of a file, so its first test adds them.
        let surroundings = if index == file.start { Some(&*test.surroundings) } else { None };
        let around = surroundings.into_iter().flatten().map(|term| (term, file.clone()));
        for (term, run) in around.chain(test.reach.iter().map(|term| (term, index..index + 1))) {
            let Mentions { runs, count } = mentions.entry(term).or_default();
            *count += run.len();
            match runs.last_mut().filter(|last| last.end >= run.start) {
                Some(last) => *last = last.start.min(run.start)..last.end.max(run.end),
                None => runs.push(run),
            }
        }
    }
    mentions
}
