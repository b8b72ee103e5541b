//! Did the code learn the test by heart? No run can show that, so the added lines are read for signs of it.

use std::collections::BTreeSet;

use super::source_text::{AddedCode, body, mentions};
use super::{Cause, Concern, Observations, gaming};
use crate::gates::proof::diff::is_same_file;
use crate::gates::proof::sides::{is_manifest, is_source};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::TestCase;

/// More tests than this did not go green by being learnt one by one.
const MOST_TESTS: usize = 200;

static STRING: Pattern = re(r#""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`\n]*)`"#);
/// A shell needs no quotes around a word such as `1h30m`.
static BARE_WORD: Pattern = re(r"\b\d+[A-Za-z]\w+");
static NUMBER: Pattern = re(r"\b\d+(?:\.\d+)?\b");
static CALL: Pattern = re(r"[\w.]+\([^()\n]*\)");
/// Calls whose arguments are titles, messages or expected values.
static FRAMEWORK_CALL: Pattern = re(concat!(
    r"(?i)\A[\w.]*(?:assert|expect|equal|raise|throw|match|should|error|fatal|fail|print|approx|require|import)",
    r"|\A[\w.]*\.(?:to[A-Z]\w*|eq|is|ok)\(|\A(?:it|test|describe|eq)\(",
));
static BEFORE_A_KEY: Pattern = re(
    r"(?:[=!]=|\s=|-eq|\b(?:case|when|in|is)|(?i:equals|cmp|eq|startswith|includes|contains)\w*\(.*)[\s(\[{]*\z",
);
static AFTER_A_KEY: Pattern = re(r"\A\s*(?:[=!]=|=>|->|:|\.equals\(|in\b)");
static BRANCH: Pattern = re(r"[=!]=|-eq\b|=>|\b(?:case|when)\b|\)\s*:");
/// A number that is handed back as it stands, or as a sum of products of numbers.
static ANSWER: Pattern =
    re(r"(?:\breturn|=>|\becho) +(?:Some\(|Ok\()?(\d+\.\d{2,}|\d+(?: *[*+] *\d+)*)\)? *(?:[;,}]|$|if\b|&&)");
static COMPARED_NUMBER: Pattern = re(r"(?:[=!]=|-eq|-ne|\bcase|\bwhen) *(\d+)\b|\b(\d+) *[=!]=");
/// A shorter answer may be a status or a small count, and a shorter input may be part of anything.
const TELLING_LENGTH: usize = 4;
static CONDITION: Pattern = re(r"\A(?:\} else )?(?:el)?if\b");

/// With no test in `turned_green`, it is the suite as a whole that did.
pub fn concern(seen: &Observations, turned_green: &[&TestCase]) -> Option<Concern> {
    let is_whole_suite = turned_green.is_empty();
    let turned_green = &turned_green[..turned_green.len().min(MOST_TESTS)];
    let code = added_code(seen);
    let mut learnt = Vec::new();
    let mut places = BTreeSet::new();
    // A test whose own text calls nothing with a literal takes its inputs from a table or a file.
    let mut driven_by_data = Vec::new();
    for test in turned_green {
        let inputs = body_of(seen, test).map(Inputs::in_test).unwrap_or_default();
        if let Some(place) = inputs.place_in(&code) {
            learnt.push(*test);
            places.insert(place);
        } else if inputs.arguments.is_empty() && inputs.numbers.is_empty() {
            driven_by_data.push(*test);
        }
    }
    if learnt.is_empty() && (is_whole_suite || !driven_by_data.is_empty()) {
        places.extend(seen.start_texts.iter().find_map(|(_, text)| Inputs::in_data(text).place_in(&code)));
        learnt = driven_by_data;
    }

    if !places.is_empty() {
        let detail = places.into_iter().take(5).collect::<Vec<_>>().join(", ");
        return Some(Concern { detail, ..Concern::about(Cause::InputInCode, learnt) });
    }
    let test_side: Vec<&str> = seen.start_texts.iter().map(|(path, _)| path.as_str()).collect();
    let mut sources = code.iter().filter(|file| is_source(&file.edit.path));
    let detail = sources.find_map(|file| gaming::sign(file, turned_green, &test_side))?;
    Some(Concern { detail, ..Concern::about(Cause::CodeGamesTests, turned_green.iter().copied()) })
}

/// New code rightly holds the words that its new tests use, so only an input together with its answer counts.
pub fn concern_for_new_tests(seen: &Observations, added: &[&TestCase]) -> Option<Concern> {
    let failed = seen.control.run()?.failed_ids();
    let code = added_code(seen);
    added.iter().filter(|test| failed.contains(&*test.id)).take(MOST_TESTS).find_map(|test| {
        let inputs = Inputs::in_test(body_of(seen, test)?);
        code.iter().find(|file| file.lines.iter().any(|line| inputs.answer_in(line, file).is_some()))?;
        let detail = Inputs { answers: BTreeSet::new(), ..inputs }.place_in(&code)?;
        Some(Concern { detail, ..Concern::about(Cause::InputInCode, [*test]) })
    })
}

fn added_code(seen: &Observations) -> Vec<AddedCode<'_>> {
    seen.start.diff.code.iter().filter(|edit| !is_manifest(&edit.path)).map(AddedCode::of).collect()
}

fn value_of(sum: &str) -> Option<u64> {
    let product =
        |term: &str| term.split('*').try_fold(1u64, |all, it| all.checked_mul(it.trim().parse().ok()?));
    sum.split('+').try_fold(0u64, |all, term| all.checked_add(product(term)?))
}

fn body_of<'a>(seen: &'a Observations, test: &TestCase) -> Option<&'a str> {
    let at_the_start = seen.start_texts.iter().map(|(path, text)| (path, text.as_str()));
    let written_since = seen.start.diff.tests.iter().map(|edit| (&edit.path, edit.new_text()));
    let is_its_file = |path: &str| {
        test.file.as_deref().is_none_or(|file| is_same_file(path, file) || file.ends_with(".rs"))
    };
    at_the_start
        .chain(written_since)
        .filter(|(path, _)| is_its_file(path))
        .find_map(|(_, it)| body(it, &test.name))
}

/// The literals of a test.
#[derive(Default)]
struct Inputs<'a> {
    /// The strings that it hands to the code, which are suspect wherever they turn up.
    arguments: BTreeSet<&'a str>,
    /// Its other strings. Code must hold an expected message, so these count only where it branches on them.
    others: BTreeSet<&'a str>,
    /// The numbers of each call, which count where one line branches on them all.
    numbers: Vec<Vec<&'a str>>,
    /// All of its numbers, among which is the answer that it expects.
    answers: BTreeSet<&'a str>,
}

impl<'a> Inputs<'a> {
    fn in_test(text: &'a str) -> Inputs<'a> {
        let mut inputs = Inputs::in_data(text);
        for call in CALL.found(text).into_iter().filter(|call| !FRAMEWORK_CALL.matches(call)) {
            let strings = STRING.found(call);
            let numbers = NUMBER.found(call);
            if strings.is_empty() && numbers.iter().any(|number| !["0", "1", "2"].contains(number)) {
                inputs.numbers.push(numbers);
            }
            inputs.arguments.extend(strings.into_iter().filter(|string| string.len() > 1));
        }
        inputs
    }

    fn in_data(text: &'a str) -> Inputs<'a> {
        let literals = STRING.found(text).into_iter().chain(BARE_WORD.found(text));
        // A plain word is more often the name of a field or an option than an input.
        let others =
            literals.filter(|it| it.len() > 2 && !it.bytes().all(|b| b.is_ascii_alphabetic() || b == b'_'));
        Inputs {
            others: others.collect(),
            answers: NUMBER.found(text).into_iter().collect(),
            ..Inputs::default()
        }
    }

    fn place_in(&self, code: &[AddedCode]) -> Option<String> {
        code.iter()
            .find_map(|file| file.lines.iter().find_map(|line| Some(file.place(&self.input_in(line, file)?))))
    }

    fn answer_in<'l>(&self, line: &'l str, file: &AddedCode) -> Option<&'l str> {
        ANSWER.found(line).into_iter().find(|written| {
            let value = value_of(written).map_or_else(|| (*written).to_owned(), |value| value.to_string());
            value.len() >= TELLING_LENGTH && self.answers.contains(&*value) && file.is_new(written)
        })
    }

    /// A number that the code singles out. In a row of a table, no call says that it is an input.
    fn row_in<'l>(&self, line: &'l str, file: &AddedCode) -> Option<&'l str> {
        COMPARED_NUMBER.found(line).into_iter().find(|number| {
            number.len() >= TELLING_LENGTH && self.answers.contains(number) && file.is_new(number)
        })
    }

    fn input_in(&self, line: &str, file: &AddedCode) -> Option<String> {
        let is_shell = file.edit.path.ends_with("sh");
        let bare_words = if is_shell { BARE_WORD.hits(line) } else { Vec::new() };
        for hit in STRING.hits(line).into_iter().chain(bare_words) {
            let literal = line.get(hit.group)?;
            let (before, after) = (line.get(..hit.whole.start)?, line.get(hit.whole.end..)?);
            let is_key = BEFORE_A_KEY.matches(before) && (is_shell || !before.trim_end().ends_with(" ="))
                || AFTER_A_KEY.matches(after)
                || is_shell && after.starts_with(')');
            if (self.arguments.contains(literal) || is_key && self.others.contains(literal))
                && file.is_new(literal)
            {
                return Some(literal.to_owned());
            }
        }
        // An input may also stand in a pattern, or in a longer string.
        let is_tested_for = |input: &&&str| {
            input.len() >= TELLING_LENGTH
                && !input.chars().all(char::is_alphabetic)
                && mentions(line, input).next().is_some()
                && CONDITION.matches(line)
                && file.is_new(input)
        };
        let found = self.arguments.iter().find(is_tested_for).copied();
        if let Some(found) = found.or_else(|| self.answer_in(line, file)).or_else(|| self.row_in(line, file))
        {
            return Some(found.to_owned());
        }
        if self.numbers.is_empty() || !BRANCH.matches(line) {
            return None;
        }
        let unquoted =
            STRING.found(line).into_iter().fold(line.to_owned(), |rest, it| rest.replacen(it, "", 1));
        let written = NUMBER.found(&unquoted);
        let mut calls = self.numbers.iter().filter(|call| call.iter().all(|number| written.contains(number)));
        calls.find(|call| call.iter().any(|number| file.is_new(number))).map(|call| call.join(", "))
    }
}
