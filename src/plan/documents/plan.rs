//! The plan: three sections, and tasks that cover every criterion and say how to check them.

use super::{Topic, criterion_numbers, indentation, missing_topics};
use crate::plan::checklist::{self, checkbox, checklist};
use crate::plan::markdown::{prose_lines, words};
use crate::plan::must_pass::{self, is_check_line};
use crate::plan::tasks::Criterion;
use crate::text;

const NEEDED: [Topic; 3] = [
    ("Architecture", &["architect", "design"]),
    ("Order", &["order", "sequenc"]),
    ("Test strategy", &["test strateg", "testing", "test plan", "tests"]),
];
const CHECK_WORDS: [&str; 7] = ["check", "verif", "test", "confirm", "prove", "validat", "expect"];

/// A task with its wrapped lines and the notes under it, and those of the tasks that it is part of.
struct TaskWithNotes {
    title: String,
    text: String,
}

/// All that keeps the plan from being finished.
pub fn shortfalls(markdown: &str, criteria: &[Criterion]) -> Vec<String> {
    let mut shortfalls = missing_topics(markdown, &NEEDED);
    let items = items(markdown);
    if items.is_empty() {
        shortfalls.push("there is no task; write each as a `- [ ]` item".into());
    }
    let uncovered = with_tasks(markdown, criteria).into_iter().filter(|criterion| criterion.tasks.is_empty());
    shortfalls
        .extend(uncovered.map(|criterion| format!("no task names {}: {}", criterion.id(), criterion.text)));
    let unchecked = items.iter().filter(|item| !says_how_to_check(&item.text));
    shortfalls.extend(
        unchecked.map(|item| format!("this task has no \"Check:\": {}", text::one_line(&item.title, 120))),
    );
    shortfalls.extend(unreadable_checks(markdown));
    shortfalls
}

/// A sentence for each `Must pass:` line that the build could not run.
pub fn unreadable_checks(markdown: &str) -> Vec<String> {
    let unreadable = checklist::read(markdown).checks.into_iter().filter(|check| check.is_unreadable);
    unreadable
        .map(|check| format!("\"{}\" cannot be read; {}", text::one_line(&check.text, 120), must_pass::FORM))
        .collect()
}

fn says_how_to_check(task: &str) -> bool {
    let words = words(task);
    words.iter().any(|word| CHECK_WORDS.iter().any(|stem| word.starts_with(stem)))
        || words.join(" ").contains("done when")
        || task.lines().any(is_check_line)
}

/// The criteria, each with the titles of the tasks that name it.
pub fn with_tasks(markdown: &str, criteria: &[Criterion]) -> Vec<Criterion> {
    let named: Vec<_> =
        items(markdown).into_iter().map(|item| (criterion_numbers(&item.text), item.title)).collect();
    let tasks_of = |number| {
        named
            .iter()
            .filter(|(numbers, _)| numbers.contains(&number))
            .map(|(_, title)| title.clone())
            .collect()
    };
    criteria
        .iter()
        .map(|criterion| Criterion { tasks: tasks_of(criterion.number), ..criterion.clone() })
        .collect()
}

/// The tasks that must be done: an idea under "Out of scope" covers nothing.
fn items(markdown: &str) -> Vec<TaskWithNotes> {
    let lines = prose_lines(markdown);
    let mut required = checklist(markdown).into_iter().peekable();
    let mut items = Vec::new();
    // A subtask shares the notes of the last outermost task, which are kept with its indentation.
    let mut parent: Option<(usize, String)> = None;
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| checkbox(line).is_some()) {
        let is_under = |below: &&&str| below.trim().is_empty() || indentation(below) > indentation(line);
        let block: Vec<&str> =
            [line].into_iter().chain(lines[index + 1..].iter().take_while(is_under)).copied().collect();
        let text = block.join("\n");
        let Some(task) =
            checklist(&text).first().and_then(|own| required.next_if(|task| task.title == own.title))
        else {
            continue;
        };
        match parent.as_ref().filter(|(depth, _)| *depth < indentation(line)) {
            Some((_, whole)) => {
                items.push(TaskWithNotes { title: task.title, text: format!("{text}\n{whole}") })
            }
            None => {
                let notes: Vec<_> =
                    block.iter().skip(1).filter(|below| checkbox(below).is_none()).copied().collect();
                parent = Some((indentation(line), format!("{line}\n{}", notes.join("\n"))));
                items.push(TaskWithNotes { title: task.title, text });
            }
        }
    }
    items
}
