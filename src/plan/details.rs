//! What a Markdown plan says of an item beside its title: its id, what it depends on, its acceptance criteria
//! and why it is blocked.

use std::collections::HashMap;

use super::markdown::{depth, inline, list_item, unquoted, words};
use super::must_pass::is_check_line;
use super::status;
use super::tasks::{self, Task, TaskState};
use crate::toolchain::pattern::{Pattern, re};

/// A task depends on no more than this many others, so that a plan's size bounds the cost of reading it.
pub const MOST_DEPENDENCIES: usize = 64;

/// The number or code that opens a title, as in "Task 2.1: Parse", "T014 Parse" and "3. Parse".
#[derive(Clone, Debug, PartialEq)]
pub struct TitleLabel {
    /// The word before the number in lower case, or nothing.
    pub noun: String,
    pub number: String,
    /// The title without the label.
    pub rest: String,
}

impl TitleLabel {
    pub fn of(title: &str) -> Option<TitleLabel> {
        static LABEL: Pattern = re(concat!(
            r"\A[^A-Za-z0-9]*(?:((?i)task|step|story|user story|item|phase|stage|milestone|epic|sprint|section|part|",
            r"feature|bug|issue|priority) +#?)?((?:[A-Z]{1,5}-?)?\d+(?:[.-][\dA-Z]\d*)*[a-z]?)\b[\]:.)]?(.*)"
        ));
        let [noun, number, rest] = LABEL.groups(title)?;
        Some(TitleLabel {
            noun: noun.to_lowercase(),
            number: number.to_owned(),
            rest: rest.trim().to_owned(),
        })
    }

    /// Whether `title`, which has this label, runs on from it in lower case.
    pub fn opens_a_sentence(&self, title: &str) -> bool {
        let label = title.trim_end().strip_suffix(&self.rest).unwrap_or_default().trim_end();
        !self.noun.is_empty()
            && label.ends_with(&self.number)
            && self.rest.starts_with(char::is_lowercase)
            && status::read_if_plain(&self.rest).is_none()
    }

    /// Labels of one series have the same shape: "CP-1" and "CP-12", but not "1.2".
    pub fn shape(&self) -> String {
        let marks = self.number.chars().filter(|c| c.is_ascii_uppercase() || *c == '.');
        if self.noun.is_empty() { marks.collect() } else { self.noun.clone() }
    }
}

/// The name and the value of a line such as `- **Status:** Done`, without markup.
pub fn field(line: &str) -> Option<(String, String)> {
    const LONGEST_NAME: usize = 40;
    let content = list_item(line).unwrap_or(unquoted(line));
    content.find(':').filter(|colon| *colon <= LONGEST_NAME)?;
    let plain = inline(content).unstruck;
    let (name, value) = plain.split_once(':')?;
    Some((words(name).join(" "), value.trim().to_owned()))
}

/// Adds to `task` what the lines under it say. Its `depends_on` then holds words for `link` to resolve.
pub fn read(task: &mut Task, notes: &[&str]) {
    task.depends_on.extend(references(&task.title));
    task.declares_order = !task.depends_on.is_empty();
    for (index, line) in notes.iter().enumerate() {
        let title = unquoted(line).trim_start_matches('#');
        let (name, value) = match field(line) {
            Some(field) => field,
            None if title.contains("riteria") => (words(title).join(" "), String::new()),
            None => continue,
        };
        match name.as_str() {
            "acceptance criteria" | "acceptance" if value.is_empty() => {
                task.criteria.extend(listed_under(line, &notes[index + 1..]));
            }
            "acceptance criteria" | "acceptance" => task.criteria.push(value),
            "depends on" | "dependencies" | "blocked by" | "prerequisites" | "requires" => {
                task.depends_on.extend(id_words(&value));
                task.declares_order = !task.depends_on.is_empty() || says_nothing(&value);
            }
            "status" => take_blocked_mark(task, &value),
            "blocked" | "blocked on" if !says_nothing(&value) => {
                take_blocked_mark(task, &format!("blocked: {value}"))
            }
            _ => {}
        }
    }
}

fn take_blocked_mark(task: &mut Task, value: &str) {
    if let Some(mark) = status::read(value)
        && mark.state == TaskState::Blocked
        && !task.is_done()
    {
        task.state = mark.state;
        task.reason = mark.reason;
    }
}

/// Whether a text only says that there is nothing to list.
pub fn says_nothing(text: &str) -> bool {
    let words = words(text);
    let opening: Vec<&str> = words.iter().map(String::as_str).take(2).collect();
    match opening[..] {
        [] | ["none" | "nothing" | "empty", ..] | ["no"] | ["n", "a"] => true,
        ["no", _] => words.iter().take(5).any(|word| NOTHING_OF.split(' ').any(|noun| noun == word)),
        ["all" | "everything", _] => words.iter().any(|word| status::read_if_plain(word).is_some()),
        _ => false,
    }
}

const NOTHING_OF: &str =
    "remaining open outstanding pending known further more tasks items work blockers issues";

/// The bullets right under `label`.
fn listed_under(label: &str, below: &[&str]) -> Vec<String> {
    let least_depth = if list_item(label).is_some() { depth(label) + 1 } else { depth(label) };
    let filled = below.iter().filter(|line| !unquoted(line).is_empty());
    let block = filled.take_while(|line| {
        depth(line) >= least_depth && (list_item(line).is_some() || depth(line) > depth(label))
    });
    let bullets = block.filter(|line| !is_check_line(line)).filter_map(|line| list_item(line));
    bullets.map(|bullet| status::split_title(&inline(bullet).text).0).collect()
}

/// The ids in a title's "(depends on T012, T013)".
pub fn references(title: &str) -> Vec<String> {
    static CLAUSE: Pattern = re(r"(?i)\b(?:depends on|blocked by)\b([^)\];]*)");
    if !title.contains("epends on") && !title.contains("locked by") {
        return Vec::new();
    }
    CLAUSE.found(title).into_iter().flat_map(id_words).collect()
}

/// The words of `text` that may be ids, or ranges of them.
pub fn id_words(text: &str) -> Vec<String> {
    let text = text.replace('–', "-");
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-');
    let ids = words.filter(|word| word.contains(|c: char| c.is_ascii_digit()));
    ids.map(|word| word.trim_matches(['.', '-']).to_owned()).take(MOST_DEPENDENCIES).collect()
}

/// Gives each task its key, and turns the ids that it depends on into keys. An id that names no task, or
/// several, is dropped.
pub fn link(tasks: &mut [Task]) {
    let mut places: HashMap<String, Option<usize>> = HashMap::new();
    for (place, task) in tasks.iter().enumerate() {
        if let Some(number) = task.id.clone().or_else(|| Some(TitleLabel::of(&task.title)?.number)) {
            places.entry(number).and_modify(|place| *place = None).or_insert(Some(place));
        }
    }
    for (number, place) in &places {
        // Plain numbers shift when an item is put in, so they are no keys.
        if let Some(place) = *place {
            let is_a_code = number.starts_with(char::is_alphabetic);
            tasks[place].id = if is_a_code { Some(number.clone()) } else { None };
        }
    }
    tasks::make_keys_unique(tasks);
    for own in 0..tasks.len() {
        let ids = std::mem::take(&mut tasks[own].depends_on);
        let named = ids.iter().filter_map(|id| range_of(id, &places)).flatten().filter(|place| *place != own);
        tasks[own].depends_on =
            named.take(MOST_DEPENDENCIES).map(|place| tasks[place].key().to_owned()).collect();
        // What the task needs is not known if one of the ids names no task.
        tasks[own].declares_order &= ids.iter().all(|id| range_of(id, &places).is_some());
    }
}

/// The places of the tasks that `T012` or `T012-T015` names.
fn range_of(id: &str, places: &HashMap<String, Option<usize>>) -> Option<std::ops::RangeInclusive<usize>> {
    let (first, last) = if places.contains_key(id) { (id, id) } else { id.split_once('-')? };
    Some((*places.get(first)?)?..=(*places.get(last)?)?)
}
