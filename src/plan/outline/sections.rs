//! The sections of a Markdown plan, and what each heading says of the lines under it.

use std::collections::HashMap;
use std::ops::Range;

use crate::plan::checklist::{self, LABEL, checkbox};
use crate::plan::details::{TitleLabel, field};
use crate::plan::markdown::{depth, inline, prose_lines, words};
use crate::plan::status::{self, StatusMark};
use crate::plan::tasks::TaskState;
use crate::text;

/// A heading is one of these kinds of list if it has one of the words, and otherwise only `FILLER`.
const LISTS: [(Role, &str); 5] = [
    (Role::Listing(TaskState::Blocked), "blocked"),
    (Role::Listing(TaskState::InProgress), "inprogress wip doing"),
    (
        Role::Listing(TaskState::Open),
        "remaining remains todo todos pending outstanding open left incomplete unfinished not",
    ),
    (
        Role::Listing(TaskState::Done),
        "completed complete done finished implemented shipped resolved fixed merged",
    ),
    (
        Role::Outlook,
        "next upcoming backlog queue roadmap planned missing gaps priority priorities tasks steps current active p0 p1 p2 p3",
    ),
];
const SURELY_OPEN: &str = "remaining pending outstanding unfinished";
const FILLER: &str = "work task tasks item items feature features step steps phase phases milestones stories issues \
    bugs fixes what s is has been be the and to of so far still yet already recently previously fully verified \
    started list summary implementation high highest medium low critical top up immediate prioritized order by in";
/// A heading with one of these words is about something other than the work to do.
const TOPICS: [(Role, &str); 4] = [
    (Role::Ignored, "legend notplanned nongoals deferred nicetohave optional ideas outofscope"),
    (Role::Routine, "each every"),
    (Role::SideChecklist, "checklist criteria definition verification validation"),
    (
        Role::Notes,
        "notes note summary overview learnings lessons log changelog history decisions risks architecture context \
         analysis background references reference goal goals status state snapshot conclusion commands dependencies \
         stack structure questions assumptions conventions metrics progress files strategy scope limitations",
    ),
];

/// What a heading makes of its section.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// The heading may be a task.
    #[default]
    Plain,
    /// The heading only groups what is under it, as "Features" does.
    Group,
    /// What is listed here has this state, as under "Remaining work" and "Completed".
    Listing(TaskState),
    /// What is listed here is open, but often repeats the tasks or looks past them, as under "Next steps".
    Outlook,
    Notes,
    /// The boxes here check the work, as under "Definition of done".
    SideChecklist,
    /// The boxes here are steps to take for every task.
    Routine,
    Ignored,
}

/// A heading, with the lines up to the next one. The first section is the document itself.
#[derive(Default)]
pub struct Section {
    pub level: usize,
    /// The heading's line. The lines of `body` follow it.
    pub line: usize,
    pub body: Range<usize>,
    pub parent: Option<usize>,
    pub title: String,
    pub label: Option<TitleLabel>,
    pub mark: Option<StatusMark>,
    pub has_status_line: bool,
    pub has_box: bool,
    pub role: Role,
}

impl Section {
    fn new(level: usize, heading: &str, line: usize) -> Section {
        let plain = inline(heading.trim_end_matches(['#', ' ']));
        let (title, mut mark) = status::split_title(&plain.text);
        // "Task 3 must wait" is a sentence about a task.
        let label = TitleLabel::of(&title).filter(|label| !label.opens_a_sentence(&title));
        if plain.unstruck.is_empty() && !title.is_empty() {
            mark = Some(StatusMark::of(TaskState::Done));
        }
        mark = mark
            .or_else(|| status::read_if_plain(&label.as_ref().filter(|label| !label.noun.is_empty())?.rest));
        let has_box = checkbox(heading).is_some();
        let role = if has_box { Role::Plain } else { role_of(heading, &title, label.as_ref()) };
        Section { level, line, title, label, mark, has_box, role, ..Section::default() }
    }

    /// Whether this is a bold line such as "**Files:**", which only divides the text of a section.
    pub fn is_a_caption(&self) -> bool {
        self.level == LABEL && self.label.is_none()
    }
}

/// Every section, each after the one that holds it.
pub fn read(lines: &[&str]) -> Vec<Section> {
    let mut sections = vec![Section::default()];
    let mut around = vec![0];
    for (index, line) in lines.iter().enumerate() {
        let value = status_value(line);
        let heading = checklist::heading(line, lines.get(index + 1).unwrap_or(&""));
        if let Some((level, heading)) = heading.filter(|_| value.is_none()) {
            while around.pop_if(|outer| sections[*outer].level >= level).is_some() {}
            let body = index + 1..index + 1;
            sections.push(Section {
                parent: around.last().copied(),
                body,
                ..Section::new(level, heading, index)
            });
            around.push(sections.len() - 1);
            continue;
        }
        let last = sections.len() - 1;
        sections[last].body.end = index + 1;
        let owner = around.iter().rfind(|section| !sections[**section].is_a_caption());
        if let (Some(value), Some(&owner)) = (value.filter(|_| depth(line) < 2), owner) {
            take_status_line(&mut sections[owner], &value);
        }
    }
    // A lone first heading is the document's title, and its status is the document's.
    let levels = sections.iter().skip(2).map(|section| section.level);
    if let Some(title) = sections.get(1)
        && title.label.is_none()
        && title.level == 1
        && levels.min().is_none_or(|level| level > 1)
    {
        sections[1].mark = None;
        sections[1].has_status_line = false;
        sections[1].role = Role::Plain;
        sections[1].title.clear();
    }
    sections
}

/// The headings around each of `lines`, from the outermost.
pub fn headings_around(markdown: &str, lines: &[usize]) -> Vec<Vec<String>> {
    let sections = read(&prose_lines(&text::plain(markdown)));
    let titles = |line: &usize| {
        let outwards = lineage(&sections, section_at(&sections, *line));
        let mut titles: Vec<String> = outwards.map(|section| sections[section].title.clone()).collect();
        titles.reverse();
        titles
    };
    lines.iter().map(titles).collect()
}

pub fn section_at(sections: &[Section], line: usize) -> usize {
    sections.partition_point(|section| section.line <= line).saturating_sub(1)
}

/// The section and those around it, from the inside.
pub fn lineage(sections: &[Section], section: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(section), |section| sections[*section].parent)
}

fn take_status_line(section: &mut Section, value: &str) {
    if section.has_status_line || section.title.is_empty() {
        return;
    }
    section.has_status_line = true;
    let in_title = section.mark.take();
    section.mark = status::read(value).or(in_title).or(Some(StatusMark::of(TaskState::Open)));
    // "Status page" and "Input validation" are tasks if they have a status, and "Status" is not.
    let is_a_topic = matches!(section.role, Role::Notes | Role::SideChecklist | Role::Routine);
    if is_a_topic && !is_only_a_topic(&section.title) && !section.title.to_lowercase().ends_with("status") {
        section.role = Role::Plain;
    }
}

/// The value of `Status: …`, which may share its line with other fields.
pub fn status_value(line: &str) -> Option<String> {
    if !line.contains("tatus") && !line.contains("TATUS") || line.trim_start().starts_with(['|', '#']) {
        return None;
    }
    let mut fields = line.split(['|', '·']).filter_map(field);
    // A plan in another script may give the English word beside its own.
    fields
        .find(|(name, value)| {
            name.split(' ').filter(|word| word.is_ascii()).eq(["status"]) && !value.is_empty()
        })
        .map(|(_, value)| value)
}

fn role_of(heading: &str, title: &str, label: Option<&TitleLabel>) -> Role {
    if checklist::is_not_owed(heading) {
        return Role::Ignored;
    }
    if label.is_some_and(|label| !label.noun.is_empty() && label.noun != "priority") {
        return Role::Plain;
    }
    let words = joined_words(title.split(['(', ':', '—']).next().unwrap_or(title));
    // A resolved question is no finished task.
    if let [kind @ .., last] = &words[..]
        && has("questions decisions risks", last)
        && kind.iter().all(|word| is_filler(word) || has("design key technical", word))
    {
        return Role::Ignored;
    }
    // "Implementation checklist" holds the work itself.
    if matches!(&words[..], [what, list] if list == "checklist" && has(FILLER, what)) {
        return Role::Group;
    }
    let is_a_list = words.iter().all(|word| {
        word.chars().all(|c| c.is_ascii_digit())
            || has(FILLER, word)
            || LISTS.iter().any(|(_, list)| has(list, word))
    });
    // "Separate pending work" and "Remaining backend tasks" list open work, whatever else they say.
    if words.iter().any(|word| has(SURELY_OPEN, word))
        && words.last().is_some_and(|word| has(FILLER, word) || has(SURELY_OPEN, word))
        && label.is_none()
    {
        return Role::Listing(TaskState::Open);
    }
    let roles: &[(Role, &str)] = if is_a_list { &LISTS } else { &TOPICS };
    let role = roles.iter().find(|(_, list)| words.iter().any(|word| has(list, word))).map(|(role, _)| *role);
    match role {
        // "Priority 2: Mend the parser" and "3. Input validation" name tasks.
        Some(Role::Outlook) if label.is_some_and(|label| !is_filler(&label.rest)) => Role::Plain,
        Some(_) if !is_a_list && label.is_some() && !is_only_a_topic(title) => Role::Plain,
        // "Make the flag optional" names one too.
        Some(Role::Ignored) if !is_only_a_topic(title.split('(').next().unwrap_or(title)) => Role::Plain,
        Some(role) => role,
        None if is_a_list && !words.is_empty() && label.is_none() => Role::Group,
        None => Role::Plain,
    }
}

fn is_filler(text: &str) -> bool {
    words(text).iter().all(|word| has(FILLER, word) || LISTS.iter().any(|(_, list)| has(list, word)))
}

/// Whether the title has no word that could name a piece of work.
fn is_only_a_topic(title: &str) -> bool {
    const QUALIFIERS: &str =
        "project current overall executive key quick future potential possible enhancements per spec";
    joined_words(title).iter().all(|word| {
        word.chars().all(|c| c.is_ascii_digit())
            || has(FILLER, word)
            || has(QUALIFIERS, word)
            || TOPICS.iter().any(|(_, list)| has(list, word))
    })
}

/// The words of a heading, with each fixed phrase as one.
fn joined_words(title: &str) -> Vec<String> {
    let mut text = words(title).join(" ");
    for phrase in ["in progress", "to do", "non goals", "not planned", "nice to have", "out of scope"] {
        text = text.replace(phrase, &phrase.replace(' ', ""));
    }
    words(&text.replace("to be done", "todo").replace("to be implemented", "todo"))
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// How many of the headings in each series there are, and how many of them show a state.
#[derive(Default)]
pub struct SeriesCounts(HashMap<(usize, String), (usize, usize)>);

impl SeriesCounts {
    pub fn add(&mut self, section: &Section, shows_a_state: bool) {
        let (all, with_state) = self.0.entry(series(section)).or_default();
        *all += 1;
        *with_state += usize::from(shows_a_state);
    }

    pub fn of(&self, section: &Section) -> (usize, usize) {
        self.0.get(&series(section)).copied().unwrap_or_default()
    }
}

/// Numbered headings form a series across the document, and others with their siblings.
fn series(section: &Section) -> (usize, String) {
    match &section.label {
        Some(label) => (section.level, label.shape()),
        None => (section.level, format!("under {:?}", section.parent)),
    }
}
