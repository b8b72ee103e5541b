//! The requirements: five sections, criteria with ids, and the agent's open questions.

use super::{DocumentSection, Topic, criterion_numbers, indentation, missing_topics, sections, topic_of};
use crate::plan::checklist::checkbox;
use crate::plan::markdown::{inline, list_item, prose_lines, words};
use crate::plan::tasks::{Criterion, TaskState};
use crate::text;

const CRITERIA: &str = "Acceptance criteria";
const QUESTIONS: &str = "Open questions";
const NEEDED: [Topic; 5] = [
    ("Goal", &["goal", "objective", "purpose"]),
    ("Features", &["feature", "functional requirement"]),
    (CRITERIA, &["acceptance", "success criteri"]),
    ("Constraints", &["constraint"]),
    ("Assumptions", &["assumption"]),
];
const ASKING: Topic = (QUESTIONS, &["question"]);
const SETTLED: Topic = ("Answers", &["answer", "resolved", "settled", "closed", "decided"]);

/// A question that the agent has for the user, with the answer that it suggests.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub text: String,
    pub default: Option<String>,
}

/// All that keeps the document from being finished, but for open questions.
pub fn shortfalls(markdown: &str) -> Vec<String> {
    let mut shortfalls = missing_topics(markdown, &NEEDED);
    let lines = criteria_lines(markdown);
    let items: Vec<_> = top_items(&lines).collect();
    let (with_id, without): (Vec<&String>, Vec<_>) =
        items.iter().partition(|item| !criterion_numbers(item).is_empty());
    if !with_id.is_empty() {
        shortfalls.extend(
            without
                .iter()
                .map(|item| format!("this criterion has no id such as AC1: {}", text::one_line(item, 120))),
        );
    } else if criteria(markdown).is_empty() && !shortfalls.iter().any(|line| line.contains(CRITERIA)) {
        shortfalls.push("no acceptance criterion has an id; start each with AC1, AC2 and so on".into());
    }
    shortfalls
}

/// The acceptance criteria in the order of their ids, each with the line that first names it.
pub fn criteria(markdown: &str) -> Vec<Criterion> {
    let mut lines = criteria_lines(markdown);
    if lines.is_empty() {
        lines = prose_lines(markdown);
    }
    let mut found = std::collections::BTreeMap::new();
    let nested = lines.iter().map(|line| inline(list_item(line).unwrap_or(line)).text);
    for line in top_items(&lines).chain(nested) {
        for number in criterion_numbers(&line) {
            found.entry(number).or_insert_with(|| line.clone());
        }
    }
    found
        .into_iter()
        .map(|(number, line)| Criterion { number, text: without_id(&line), tasks: Vec::new() })
        .collect()
}

/// A criterion's words without the id, such as "AC1:", that opens its line.
fn without_id(line: &str) -> String {
    let mut words = checkbox(line).map_or(line, |(_, rest)| rest).trim_start_matches(['#', '|', ' ']);
    if let Some((start, rest)) = words.split_at_checked(2)
        && start.eq_ignore_ascii_case("ac")
    {
        let rest = rest.trim_start_matches(['-', '_', ' ']);
        if rest.starts_with(|c: char| c.is_ascii_digit()) {
            words = rest
                .trim_start_matches(|c: char| c.is_ascii_digit())
                .trim_start_matches([':', '.', ')', '—', '–', '|', ' ']);
        }
    }
    text::one_line(words.trim_start_matches("- "), 300)
}

pub fn open_questions(markdown: &str) -> Vec<Question> {
    let is_open = |section: &&DocumentSection| {
        section.topic == Some(QUESTIONS) && topic_of(section.title, &[SETTLED]).is_none()
    };
    let sections = sections(markdown, &topics());
    let mut questions: Vec<_> =
        sections.iter().filter(is_open).flat_map(|section| questions_in(&section.lines)).collect();
    questions.dedup();
    questions
}

/// The questions of an agent that asked in its reply and not in the document.
pub fn questions_in_reply(reply: &str) -> Vec<Question> {
    questions_in(&prose_lines(reply)).into_iter().filter(|question| question.text.ends_with('?')).collect()
}

/// Whether the requirements say "No tests apply", "Tests: none", "No automated tests are required" or the like.
pub fn say_that_no_tests_apply(markdown: &str) -> bool {
    prose_lines(markdown)
        .iter()
        .flat_map(|line| list_item(line).unwrap_or(line).split(['.', ';']))
        .any(waives_tests)
}

fn waives_tests(sentence: &str) -> bool {
    let filler = ["automated", "unit", "are", "is", "the", "will", "be"];
    let words: Vec<_> = words(sentence).into_iter().filter(|word| !filler.contains(&word.as_str())).collect();
    let words: Vec<_> = words
        .iter()
        .map(|word| if matches!(&word[..], "test" | "testing") { "tests" } else { word })
        .collect();
    // "No tests apply to the docs" waives them only for a part, unlike "… to this work".
    let is_for_a_part =
        matches!(words.get(3), Some(&("for" | "to" | "on" | "except"))) && !words.contains(&"this");
    !is_for_a_part
        && matches!(
            words[..],
            ["no", "tests", "apply" | "applies" | "needed" | "required", ..]
                | ["tests", "none"]
                | ["tests", "none", "apply", ..]
                | ["tests", "do" | "does", "not", "apply", ..]
                | ["tests", "not", "applicable" | "needed" | "required"]
        )
}

fn topics() -> Vec<Topic> {
    NEEDED.into_iter().chain([ASKING]).collect()
}

fn criteria_lines(markdown: &str) -> Vec<&str> {
    let sections =
        sections(markdown, &topics()).into_iter().filter(|section| section.topic == Some(CRITERIA));
    sections.flat_map(|section| section.lines).collect()
}

/// The outermost list items as plain text, each with what is indented under it.
fn top_items<'a>(lines: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let outermost = lines.iter().filter(|line| list_item(line).is_some()).map(|line| indentation(line)).min();
    let starts = lines.iter().enumerate().filter(move |(_, line)| Some(indentation(line)) == outermost);
    starts.filter_map(|(index, line)| {
        let under = lines[index + 1..].iter().take_while(|below| indentation(below) > indentation(line));
        let parts: Vec<_> = [list_item(line)?]
            .into_iter()
            .chain(under.map(|below| list_item(below).unwrap_or(below).trim()))
            .collect();
        Some(inline(&parts.join(" ")).text)
    })
}

fn questions_in(lines: &[&str]) -> Vec<Question> {
    let mut items: Vec<String> = top_items(lines).collect();
    if items.is_empty() {
        items = lines
            .iter()
            .filter(|line| line.contains('?'))
            .map(|line| inline(line.trim_start_matches(['#', ' '])).text)
            .collect();
    }
    items
        .iter()
        .filter(|item| is_open_question(item))
        .map(|item| question(checkbox(item).map_or(item.as_str(), |(_, rest)| rest)))
        .collect()
}

/// A ticked item is settled, and "None" is no question.
fn is_open_question(item: &str) -> bool {
    let says_none = !item.contains('?')
        && words(item).first().is_none_or(|first| matches!(&first[..], "none" | "no" | "n" | "nothing"));
    !says_none && checkbox(item).is_none_or(|(state, _)| state != TaskState::Done)
}

fn question(item: &str) -> Question {
    let lowered = item.to_ascii_lowercase();
    let labels = [
        "suggested default:",
        "suggested answer:",
        "default answer:",
        "default:",
        "suggested:",
        "suggestion:",
    ];
    let Some((at, label)) = labels.iter().find_map(|label| Some((lowered.rfind(label)?, label))) else {
        return Question { text: item.trim().to_owned(), default: None };
    };
    let asked = item[..at].trim();
    let answer = item[at + label.len()..].trim();
    let answer = if asked.ends_with(['(', '[']) {
        answer.trim_end_matches('.').trim_end_matches([')', ']'])
    } else {
        answer
    };
    let text = asked.trim_end_matches(['(', '[', '—', '–', '-', ' ']).to_owned();
    let default = if answer.is_empty() { None } else { Some(answer.to_owned()) };
    Question { text, default }
}
