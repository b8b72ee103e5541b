//! The plan's items that wait for the user, while the run goes on with the others.

use std::collections::HashMap;

use crate::plan::tasks::{self, Task, TaskState};

/// Which items are parked, and which one the agent was last told to do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parking {
    pub parked: Vec<ParkedTask>,
    /// The key of the item that ralph named.
    pub named: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParkedTask {
    pub key: String,
    pub title: String,
    /// What the agent needs. It is empty if a mark in the plan gives no reason.
    pub question: String,
    /// The plan marks the item as blocked. Otherwise only the agent's message did.
    pub is_marked: bool,
    /// The user has been heard from since, so the item gets another turn.
    pub is_taken_up: bool,
}

impl Parking {
    /// `items` with the parked ones blocked, and those that were taken up again open.
    pub fn applied_to(&self, items: &[Task]) -> Vec<Task> {
        let parked: HashMap<&str, &ParkedTask> = self.parked.iter().map(|task| (&*task.key, task)).collect();
        let mut items = items.to_vec();
        for item in items.iter_mut().filter(|item| !item.is_done()) {
            match parked.get(item.key()) {
                Some(task) if !task.is_taken_up => item.state = TaskState::Blocked,
                Some(_) if item.state == TaskState::Blocked => item.state = TaskState::Open,
                _ => {}
            }
        }
        items
    }

    pub fn waiting(&self) -> impl Iterator<Item = &ParkedTask> {
        self.parked.iter().filter(|task| !task.is_taken_up)
    }

    pub fn taken_up(&self) -> impl Iterator<Item = &ParkedTask> {
        self.parked.iter().filter(|task| task.is_taken_up)
    }

    /// The items that are left, if each is parked or depends on one that is.
    pub fn all_that_is_left(&self, items: &[Task]) -> Option<Vec<Task>> {
        let mut items = self.applied_to(items);
        if tasks::next(&items).is_some() {
            return None;
        }
        items.retain(|item| !item.is_done());
        if items.is_empty() { None } else { Some(items) }
    }

    /// Takes in a finished turn. `question` is the reason on the agent's `TASK BLOCKED:` line. Returns whether an
    /// item was parked.
    pub(super) fn after_turn(&mut self, items: &[Task], question: Option<&str>) -> bool {
        let before: Vec<String> = self.waiting().map(|task| task.key.clone()).collect();
        let named = self.named.clone();
        // An item that had its second turn and is still marked waits again.
        self.parked.retain(|task| !(task.is_marked && task.is_taken_up && Some(&task.key) == named.as_ref()));
        self.see(items);
        let newly_marked =
            self.waiting().find(|task| !before.contains(&task.key)).map(|task| task.key.clone());
        let Some(question) = question else { return newly_marked.is_some() };
        // An agent that has finished the named item speaks of the one that it marked, or went on to.
        let unfinished = |key: &String| items.iter().find(|item| item.key() == key && !item.is_done());
        let item = [named, newly_marked, self.named.clone()].iter().flatten().find_map(unfinished);
        let Some(item) = item else { return false };
        self.park(item, question.to_owned());
        self.name_next(items);
        true
    }

    /// Parks an item whose job has ended short.
    pub(super) fn park(&mut self, item: &Task, question: String) {
        self.parked.retain(|task| task.key != item.key());
        self.parked.push(ParkedTask { question, ..ParkedTask::of(item) });
    }

    /// Follows the plan's own marks, and names the next item.
    pub(super) fn see(&mut self, items: &[Task]) {
        let mut known: HashMap<String, ParkedTask> =
            self.parked.drain(..).map(|task| (task.key.clone(), task)).collect();
        for item in items.iter().filter(|item| !item.is_done()) {
            let is_marked = item.state == TaskState::Blocked;
            match known.remove(item.key()) {
                Some(task) if is_marked || !task.is_marked => {
                    self.parked.push(ParkedTask { is_marked, ..task })
                }
                None if is_marked => self.parked.push(ParkedTask::of(item)),
                _ => {}
            }
        }
        self.name_next(items);
    }

    pub(super) fn take_up(&mut self) {
        self.parked.iter_mut().for_each(|task| task.is_taken_up = true);
    }

    fn name_next(&mut self, items: &[Task]) {
        self.named = tasks::next(&self.applied_to(items)).map(|item| item.key().to_owned());
    }
}

impl ParkedTask {
    fn of(item: &Task) -> ParkedTask {
        ParkedTask {
            key: item.key().to_owned(),
            title: item.title.clone(),
            question: item.reason.clone().unwrap_or_default(),
            is_marked: item.state == TaskState::Blocked,
            is_taken_up: false,
        }
    }
}
