//! Markdown as agents write it: tasks as boxes, headings, table rows and bullets, often all in one file.
//!
//! Such a file says many things twice, in a summary and in full. So each possible task gets a `Weight`. Boxes
//! are always tasks, and what only sums up or remarks is counted when it would otherwise pass open work as done.

mod entries;
mod sections;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};

use self::entries::ListEntry;
pub use self::sections::headings_around;
use self::sections::{Role, Section, SeriesCounts, lineage, section_at};
use super::checklist::{self, PlanContent};
use super::details::{self, TitleLabel, says_nothing};
use super::markdown::{prose_lines, unquoted, words};
use super::status::StatusMark;
use super::tasks::{Task, TaskState};
use crate::text;

/// How surely a heading, row or bullet is one of the plan's tasks.
#[derive(Clone, Copy, PartialEq)]
enum Weight {
    Task,
    /// It is a task if the plan has no others. Otherwise it counts only while it is open and no task is.
    Remark,
    /// It is a remark, unless the plan keeps its tasks as boxes.
    Aside,
    /// A heading with no mark in a series such as "Phase 1", "Phase 2". It is a task if the plan has no surer one,
    /// and otherwise an aside.
    Stage,
    /// A bullet outside any list of work. It is a remark beside stages that are tasks, and otherwise a task.
    Loose,
}

struct PossibleTask {
    line: usize,
    task: Task,
    weight: Weight,
}

/// What a section takes over from those around it.
#[derive(Clone, Default)]
struct Surroundings {
    /// The role of the innermost section that has one.
    role: Role,
    /// The mark of the innermost heading that has one.
    mark: Option<StatusMark>,
    is_in_a_task: bool,
    /// A heading around it gives the state of a whole task, so what is listed here only describes that task.
    is_description: bool,
}

/// A plan's sections, with what each holds.
struct Outline<'a> {
    lines: &'a [&'a str],
    sections: Vec<Section>,
    entries: Vec<Vec<ListEntry>>,
    /// The section of each box.
    box_sections: Vec<usize>,
    /// How many boxes there are outside side checklists.
    main_boxes: usize,
}

/// The tasks of a Markdown plan, with their `Must pass:` lines.
pub fn read(markdown: &str) -> PlanContent {
    let plain = text::plain(markdown);
    let lines = prose_lines(&plain);
    let boxes = checklist::read(markdown);
    let mut outline = Outline::new(&lines, &boxes);
    let repeats = outline.take_repeats(&boxes);
    let mut found = outline.possible_tasks(&boxes);
    weigh_stages(&mut found, outline.main_boxes > 0);
    found.extend(repeats);
    found.extend(outline.unexplained_sections(&found));

    let has_other_tasks = found.iter().any(|it| it.weight == Weight::Task);
    let is_routine = |item: &usize| has_other_tasks && outline.role_of_box(*item) == Role::Routine;
    let owed_boxes: Vec<usize> = (0..boxes.items.len()).filter(|item| !is_routine(item)).collect();
    let is_all_done =
        owed_boxes.iter().all(|item| boxes.items[*item].is_done() || outline.is_side_box(*item))
            && found.iter().all(|it| it.weight != Weight::Task || it.task.is_done());
    let has_tasks = has_other_tasks || outline.main_boxes > 0;
    let mut counted = BTreeMap::new();
    let mut uncounted = Vec::new();
    for PossibleTask { line, task, weight } in found {
        if weight == Weight::Aside && outline.main_boxes > 0 && !task.is_done() {
            continue;
        }
        if weight == Weight::Task || !has_tasks || is_all_done && !task.is_done() {
            counted.insert(line, task);
        } else {
            uncounted.push(task);
        }
    }

    let mut plan =
        if counted.is_empty() { boxes } else { outline.with_tasks(markdown, &boxes, counted, &owed_boxes) };
    outline.pass_on_blocks(&mut plan);
    details::link(&mut plan.items);
    if outline.is_prose_with_stray_ticks(&plan) {
        uncounted.append(&mut plan.items);
        plan = PlanContent::default();
    }
    PlanContent { uncounted, ..plan }
}

/// Settles whether the work is in the plan's stages or in its loose bullets.
fn weigh_stages(found: &mut [PossibleTask], has_boxes: bool) {
    let has = |weight| found.iter().any(|it| it.weight == weight);
    let stages_are_the_work = has(Weight::Stage) && !has(Weight::Task) && !has_boxes;
    for it in found {
        it.weight = match (it.weight, stages_are_the_work) {
            (Weight::Stage, true) | (Weight::Loose, false) => Weight::Task,
            (Weight::Stage, false) => Weight::Aside,
            (Weight::Loose, true) => Weight::Remark,
            (weight, _) => weight,
        };
    }
}

/// The forms by which a title is known again in another place: its words, and its label if that says enough.
fn names_of(title: &str) -> Vec<String> {
    let Some(label) = TitleLabel::of(title) else { return vec![words(title).join(" ")] };
    let mut names = vec![words(&label.rest).join(" ")];
    if !label.noun.is_empty() || label.number.starts_with(char::is_alphabetic) {
        names.push(format!("{} {}", label.noun, label.number));
    }
    names.retain(|name| !name.is_empty());
    names
}

impl<'a> Outline<'a> {
    fn new(lines: &'a [&'a str], boxes: &PlanContent) -> Outline<'a> {
        let sections = sections::read(lines);
        let entries = sections.iter().map(|section| entries::read(lines, section.body.clone())).collect();
        let box_sections = boxes.lines.iter().map(|line| section_at(&sections, *line)).collect();
        let mut outline = Outline { lines, sections, entries, box_sections, main_boxes: 0 };
        outline.main_boxes = (0..boxes.items.len()).filter(|item| !outline.is_side_box(*item)).count();
        outline
    }

    fn role_of_box(&self, item: usize) -> Role {
        let mut roles =
            lineage(&self.sections, self.box_sections[item]).map(|section| self.sections[section].role);
        roles.find(|role| !matches!(role, Role::Plain | Role::Group)).unwrap_or_default()
    }

    fn is_side_box(&self, item: usize) -> bool {
        matches!(self.role_of_box(item), Role::SideChecklist | Role::Routine)
    }

    /// Takes out the entries that only repeat a heading or a box. A heading with no mark gets its entry's.
    fn take_repeats(&mut self, boxes: &PlanContent) -> Vec<PossibleTask> {
        let mut originals: HashMap<String, Option<usize>> = HashMap::new();
        if self.entries.iter().any(|entries| !entries.is_empty()) {
            originals
                .extend(boxes.items.iter().flat_map(|task| names_of(&task.title)).map(|name| (name, None)));
        }
        for (index, section) in self.sections.iter().enumerate() {
            if section.role == Role::Plain && !section.title.is_empty() && !section.is_a_caption() {
                originals.extend(names_of(&section.title).into_iter().map(|name| (name, Some(index))));
            }
        }
        let mut repeats = Vec::new();
        for (own, entries) in self.entries.iter_mut().enumerate() {
            entries.retain(|entry| {
                let original =
                    names_of(&entry.task.title).iter().find_map(|name| originals.get(name).copied());
                let Some(original) = original.filter(|original| entry.is_marked && *original != Some(own))
                else {
                    return true;
                };
                let Task { state, reason, .. } = entry.task.clone();
                match original.map(|section| &mut self.sections[section].mark) {
                    Some(mark @ None) => *mark = Some(StatusMark { state, reason }),
                    _ => repeats.push(PossibleTask {
                        line: entry.line,
                        task: entry.task.clone(),
                        weight: Weight::Remark,
                    }),
                }
                false
            });
        }
        repeats
    }

    fn possible_tasks(&self, boxes: &PlanContent) -> Vec<PossibleTask> {
        let holds_boxes = self.spread_outwards(self.box_sections.iter().copied());
        let with_marks = (0..self.sections.len())
            .filter(|section| self.entries[*section].iter().any(|entry| entry.is_marked && !entry.is_detail));
        let holds_marks = self.spread_outwards(with_marks);
        let mut series = SeriesCounts::default();
        for (index, section) in self.sections.iter().enumerate().filter(|(_, it)| it.role == Role::Plain) {
            // A document may number all its sections, and only one of them hold the tasks.
            let has_noun = section.label.as_ref().is_some_and(|label| !label.noun.is_empty());
            let holds_states = has_noun && (holds_boxes[index] || holds_marks[index]);
            series.add(section, section.mark.is_some() || holds_states);
        }
        let box_names: HashSet<String> = boxes.items.iter().flat_map(|task| names_of(&task.title)).collect();
        let rows = self.entries.iter().flatten().filter(|entry| entry.is_row && entry.is_marked).count();

        let mut found = Vec::new();
        let mut headings = Vec::new();
        let mut surroundings: Vec<Surroundings> = Vec::new();
        let mut with_tasks = self.box_sections.clone();
        for (index, section) in self.sections.iter().enumerate() {
            let mut here = section.parent.map(|parent| surroundings[parent].clone()).unwrap_or_default();
            if !matches!(section.role, Role::Plain | Role::Group) && here.role != Role::Ignored {
                let only_groups = section.role == Role::Outlook && matches!(here.role, Role::Listing(_));
                here.role = if only_groups { here.role } else { section.role };
            }
            let is_a_box =
                section.has_box || names_of(&section.title).iter().any(|name| box_names.contains(name));
            let heading = self.heading_task(index, &here, &series).filter(|_| !is_a_box);
            here.is_in_a_task |= heading.is_some() || is_a_box;
            if heading.is_some() {
                here.mark = section.mark.clone().or(here.mark);
                let is_one_task = section.label.as_ref().is_some_and(|label| label.noun == "task");
                here.is_description |= section.has_status_line || is_one_task && section.mark.is_some();
            }
            let listed = self.entry_tasks(index, &here, holds_boxes[index], rows);
            if listed.iter().any(|it| matches!(it.weight, Weight::Task | Weight::Loose)) {
                with_tasks.push(index);
            }
            if heading.as_ref().is_some_and(|it| it.weight == Weight::Task) {
                with_tasks.extend(section.parent);
            }
            found.extend(listed);
            headings.extend(heading.map(|heading| (index, heading)));
            surroundings.push(here);
        }
        // A heading over tasks only sums them up, and with no mark of its own it says nothing.
        let holds_tasks = self.spread_outwards(with_tasks.into_iter());
        for (index, heading) in headings {
            if !holds_tasks[index] {
                found.push(heading);
            } else if self.sections[index].mark.is_some()
                || self.ticks_only_some_lines(index) && !holds_boxes[index]
            {
                found.push(PossibleTask { weight: Weight::Remark, ..heading });
            }
        }
        found
    }

    /// A list of finished work says nothing of the rest. In a plan that shows no other state, each section that
    /// is not known to be about something else may be work to do.
    fn unexplained_sections(&self, found: &[PossibleTask]) -> Vec<PossibleTask> {
        let has_role = |section: usize, wanted: fn(Role) -> bool| {
            lineage(&self.sections, section).any(|outer| wanted(self.sections[outer].role))
        };
        let of_tasks = found.iter().filter(|it| it.weight == Weight::Task);
        let of_tasks = of_tasks.map(|it| section_at(&self.sections, it.line));
        let mut with_tasks = of_tasks.chain(self.box_sections.iter().copied()).peekable();
        if with_tasks.peek().is_none()
            || !with_tasks.all(|section| has_role(section, |role| role == Role::Listing(TaskState::Done)))
            || self.sections.iter().any(|section| section.role == Role::Listing(TaskState::Open))
            || self.main_boxes > 0
        {
            return Vec::new();
        }
        let mut unexplained = Vec::new();
        for (index, section) in self.sections.iter().enumerate() {
            if !section.title.is_empty()
                && section.mark.is_none()
                && !section.is_a_caption()
                && !self.has_subsections(index)
                && !has_role(index, |role| !matches!(role, Role::Plain | Role::Group))
            {
                let task = Task::new(&section.title, TaskState::Open);
                unexplained.push(PossibleTask { line: section.line, task, weight: Weight::Remark });
            }
        }
        unexplained
    }

    /// Whether a plan with no boxes of its own only seems finished: it has fewer ticks on its work than main
    /// sections that say nothing of their state. Ticks on criteria and routines are not on the work.
    fn is_prose_with_stray_ticks(&self, plan: &PlanContent) -> bool {
        let has_boxes = (0..self.box_sections.len()).any(|item| self.role_of_box(item) != Role::Routine);
        if has_boxes || !plan.items.iter().all(Task::is_done) {
            return false;
        }
        let ticked: Vec<usize> = plan.lines.iter().map(|line| section_at(&self.sections, *line)).collect();
        let holds_ticks = self.spread_outwards(ticked.iter().copied());
        let is_silent = |(index, section): &(usize, &Section)| {
            let is_main = section.parent.is_some_and(|parent| self.sections[parent].title.is_empty());
            let is_plain =
                section.role == Role::Plain && !section.title.is_empty() && !section.is_a_caption();
            is_main && is_plain && !holds_ticks[*index]
        };
        let is_on_the_work =
            |section: &&usize| !matches!(self.sections[**section].role, Role::SideChecklist | Role::Routine);
        ticked.iter().filter(is_on_the_work).count()
            < self.sections.iter().enumerate().filter(is_silent).count()
    }

    /// Whether the section's own text has plain bullets beside its marked ones. Its ticks may then be decoration.
    fn ticks_only_some_lines(&self, index: usize) -> bool {
        let captions = self.sections[index + 1..].iter().take_while(|section| section.is_a_caption()).count();
        let entries = self.entries[index..=index + captions].iter().flatten();
        entries.clone().any(|entry| entry.is_marked)
            && entries.clone().any(|entry| !entry.is_marked && !entry.is_row)
    }

    fn has_subsections(&self, index: usize) -> bool {
        self.sections.get(index + 1).is_some_and(|next| next.parent == Some(index) && !next.is_a_caption())
    }

    /// For each section, whether it is one of `inner` or holds one.
    fn spread_outwards(&self, inner: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut holds = vec![false; self.sections.len()];
        for section in inner.flat_map(|section| lineage(&self.sections, section)) {
            holds[section] = true;
        }
        holds
    }

    /// A heading is a task if it has a mark, stands in a list of work, or is one of a series of tasks.
    fn heading_task(&self, index: usize, here: &Surroundings, series: &SeriesCounts) -> Option<PossibleTask> {
        let section = &self.sections[index];
        if section.title.is_empty() || here.role == Role::Ignored {
            return None;
        }
        let is_listed = matches!(here.role, Role::Listing(_) | Role::Outlook) && !here.is_in_a_task;
        let (in_series, with_state) = series.of(section);
        let noun = section.label.as_ref().map(|label| label.noun.as_str());
        let has_boxes = self.main_boxes > 0;
        let weight = match section.role {
            Role::Plain
                if section.mark.is_some()
                    && (section.is_a_caption() || here.role == Role::Notes && noun.is_none()) =>
            {
                Weight::Remark
            }
            Role::Plain if section.mark.is_some() => Weight::Task,
            Role::Notes | Role::SideChecklist | Role::Group if section.mark.is_some() => Weight::Remark,
            Role::Plain if section.is_a_caption() => return None,
            Role::Plain => match noun {
                Some("task" | "story" | "user story") => Weight::Task,
                Some(_) if with_state > 0 && !here.is_description => {
                    if has_boxes {
                        Weight::Remark
                    } else {
                        Weight::Task
                    }
                }
                _ if here.is_in_a_task => return None,
                None if self.has_subsections(index) && self.sections[index + 1].label.is_some() => {
                    return None;
                }
                _ if is_listed && here.role != Role::Outlook => Weight::Task,
                Some(noun) if !noun.is_empty() && in_series > 1 => Weight::Stage,
                _ if is_listed || with_state * 2 >= in_series => Weight::Aside,
                _ => return None,
            },
            _ => return None,
        };
        let inherited = match here.role {
            Role::Listing(state) => Some(StatusMark::of(state)),
            _ => here.mark.clone().filter(|mark| mark.state != TaskState::InProgress),
        };
        let mark = section.mark.clone().or(inherited).unwrap_or(StatusMark::of(TaskState::Open));
        Some(PossibleTask { line: section.line, task: mark.task(&section.title), weight })
    }

    /// `rows` is the number of rows with a status in the whole plan.
    fn entry_tasks(
        &self,
        section: usize,
        here: &Surroundings,
        holds_boxes: bool,
        rows: usize,
    ) -> Vec<PossibleTask> {
        if here.role == Role::Ignored {
            return Vec::new();
        }
        let entries = &self.entries[section];
        let marked =
            entries.iter().filter(|entry| entry.is_marked && !entry.is_detail && !entry.is_row).count();
        let heads_the_list = self.sections[section].role == here.role || !here.is_in_a_task;
        let mut found = Vec::new();
        for entry in entries {
            let mut task = entry.task.clone();
            let is_a_remark = here.is_description
                || entry.is_detail
                || here.is_in_a_task && entry.is_nested
                || matches!(here.role, Role::Notes | Role::SideChecklist | Role::Routine);
            let outweighs_boxes = self.main_boxes == 0 || entry.is_row && rows > self.main_boxes;
            let weight = match here.role {
                // A cross tells of a gap that was found, and is seldom kept up to date.
                _ if entry.is_marked && self.lines[entry.line].contains('❌') && !outweighs_boxes => {
                    Weight::Aside
                }
                Role::Listing(_) if entry.is_marked && !is_a_remark => Weight::Task,
                _ if entry.is_marked && outweighs_boxes && !is_a_remark => Weight::Task,
                _ if entry.is_marked => Weight::Remark,
                _ if holds_boxes => continue,
                Role::Listing(state) if heads_the_list => {
                    task.state = state;
                    if here.is_in_a_task { Weight::Remark } else { Weight::Task }
                }
                // Where only some bullets of a list are marked, the others are still to do.
                Role::Plain | Role::Outlook if marked > 0 && !entry.is_row && !is_a_remark => {
                    if here.mark.as_ref().is_some_and(|mark| mark.state == TaskState::Done) {
                        continue;
                    }
                    if outweighs_boxes { Weight::Task } else { Weight::Aside }
                }
                Role::Outlook if !here.is_in_a_task => Weight::Aside,
                _ => continue,
            };
            let is_loose =
                weight == Weight::Task && here.role == Role::Plain && !here.is_in_a_task && !entry.is_row;
            found.push(PossibleTask {
                line: entry.line,
                task,
                weight: if is_loose { Weight::Loose } else { weight },
            });
        }
        found.extend(self.prose_of_open_work(section).filter(|_| entries.is_empty() && !holds_boxes));
        found
    }

    /// A section of remaining work that is written as prose stands for that work.
    fn prose_of_open_work(&self, index: usize) -> Option<PossibleTask> {
        let section = &self.sections[index];
        if section.role != Role::Listing(TaskState::Open) || self.has_subsections(index) {
            return None;
        }
        let mut body = self.lines[section.body.clone()].iter().map(|line| unquoted(line));
        let first = body.find(|line| line.contains(char::is_alphabetic))?;
        if says_nothing(first) || first.starts_with('|') {
            return None;
        }
        let task = Task::new(format!("{}: {}", section.title, text::one_line(first, 200)), TaskState::Open);
        Some(PossibleTask { line: section.line, task, weight: Weight::Remark })
    }

    /// The plan with `counted` among its boxes, and the boxes of side checklists last.
    fn with_tasks(
        &self,
        markdown: &str,
        boxes: &PlanContent,
        counted: BTreeMap<usize, Task>,
        owed_boxes: &[usize],
    ) -> PlanContent {
        let mut plan = checklist::read_with(markdown, counted);
        let box_at = |place: &usize| boxes.lines.binary_search(&plan.lines[*place]).ok();
        let mut order: Vec<usize> = (0..plan.items.len()).collect();
        order.retain(|place| box_at(place).is_none_or(|item| owed_boxes.binary_search(&item).is_ok()));
        order.sort_by_key(|place| box_at(place).is_some_and(|item| self.is_side_box(item)));
        plan.arrange(&order);
        plan
    }

    /// What is open under a heading that is marked as blocked is blocked too.
    fn pass_on_blocks(&self, plan: &mut PlanContent) {
        for (task, line) in plan.items.iter_mut().zip(&plan.lines) {
            if task.state != TaskState::Open {
                continue;
            }
            for section in
                lineage(&self.sections, section_at(&self.sections, *line)).map(|it| &self.sections[it])
            {
                let mark = section.mark.as_ref().filter(|mark| mark.state == TaskState::Blocked);
                if mark.is_some() || section.role == Role::Listing(TaskState::Blocked) {
                    task.state = TaskState::Blocked;
                    task.reason = mark.and_then(|mark| mark.reason.clone());
                    break;
                }
            }
        }
    }
}
