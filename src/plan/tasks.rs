//! An item of a plan or of the agent's own list, and the choice of the one to do next.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::markdown::words;

/// One piece of work that a run must do, whichever list or plan format it was read from.
///
/// The title holds no mark of the state, so a task keeps its `key` when it is ticked or marked as blocked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub title: String,
    pub state: TaskState,
    /// What names the task in place of its title, such as the plan's own `US-001`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The keys of the tasks that must be done first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<String>,
    /// The task's acceptance criteria.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<String>,
    /// The reason that the plan gives for a task that is blocked or cancelled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The plan says what the task depends on, if only that it depends on nothing. This is not stored.
    #[serde(skip)]
    pub declares_order: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    #[default]
    Open,
    InProgress,
    Done,
    /// The plan marks the task as one that cannot go on.
    Blocked,
}

impl Task {
    pub fn new(title: impl Into<String>, state: TaskState) -> Self {
        Task { title: title.into(), state, ..Task::default() }
    }

    /// What tells the task from the others of its plan, from one reading of the plan to the next.
    pub fn key(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.title)
    }

    pub fn is_done(&self) -> bool {
        self.state == TaskState::Done
    }

    /// Whether the task is done only in that the plan no longer wants it.
    pub fn is_cancelled(&self) -> bool {
        self.is_done() && self.reason.is_some()
    }

    /// The task's criteria that `later` no longer has word for word. They may be split, joined or added to.
    pub fn criteria_missing_from(&self, later: &[String]) -> Vec<&String> {
        if self.criteria == later {
            return Vec::new();
        }
        let spaced = |text: &str| format!(" {} ", words(text).join(" "));
        let kept = spaced(&later.join(" "));
        let worded = self.criteria.iter().filter(|text| text.contains(char::is_alphanumeric));
        worded.filter(|criterion| !kept.contains(&spaced(criterion))).collect()
    }
}

/// Gives an id to each task whose key an earlier one has, as when two phases end with "write tests".
pub fn make_keys_unique(tasks: &mut [Task]) {
    let mut taken: HashSet<String> = tasks.iter().map(|task| task.key().to_owned()).collect();
    let mut counts: HashMap<String, usize> = HashMap::new();
    for task in tasks {
        let count = counts.entry(task.key().to_owned()).or_default();
        *count += 1;
        if *count > 1 {
            while !taken.insert(format!("{} #{count}", task.key())) {
                *count += 1;
            }
            task.id = Some(format!("{} #{count}", task.key()));
        }
    }
}

/// The task in progress, else the first open one, with those that wait for another task last. `None` if all
/// that is left is `held_back`.
pub fn next(tasks: &[Task]) -> Option<&Task> {
    let held: HashSet<&str> = held_back(tasks).into_iter().map(Task::key).collect();
    let unfinished = tasks.iter().filter(|task| !task.is_done());
    let unfinished_keys: HashSet<&str> = unfinished.clone().map(Task::key).collect();
    // Tasks that wait for each other are still taken, or a mistake in the plan would end the run.
    unfinished.filter(|task| !held.contains(task.key())).min_by_key(|task| {
        let waits = task.depends_on.iter().any(|key| unfinished_keys.contains(key.as_str()));
        (waits, task.state != TaskState::InProgress)
    })
}

/// The unfinished tasks that cannot be worked on, in the plan's order: the blocked ones, and all that
/// depend on them.
pub fn held_back(tasks: &[Task]) -> Vec<&Task> {
    let unfinished = tasks.iter().filter(|task| !task.is_done());
    let mut dependents: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut to_hold = Vec::new();
    for task in unfinished.clone() {
        for key in &task.depends_on {
            dependents.entry(key).or_default().push(task.key());
        }
        if task.state == TaskState::Blocked {
            to_hold.push(task.key());
        }
    }
    let mut held = HashSet::new();
    while let Some(key) = to_hold.pop() {
        held.insert(key);
        to_hold.extend(dependents.remove(key).unwrap_or_default());
    }
    unfinished.filter(|task| held.contains(task.key())).collect()
}

/// An acceptance criterion, with the titles of the tasks that serve it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Criterion {
    pub number: u32,
    pub text: String,
    pub tasks: Vec<String>,
}

impl Criterion {
    pub fn id(&self) -> String {
        format!("AC{}", self.number)
    }
}

#[cfg(test)]
mod tests {
    use TaskState::{Blocked, Done, InProgress, Open};

    use super::*;

    fn task(title: &str, state: TaskState, depends_on: &[&str]) -> Task {
        Task { depends_on: depends_on.iter().map(ToString::to_string).collect(), ..Task::new(title, state) }
    }

    fn next_key(tasks: &[Task]) -> Option<&str> {
        next(tasks).map(Task::key)
    }

    #[test]
    fn a_task_waits_for_those_that_it_depends_on() {
        let tasks = [task("a", Open, &["b"]), task("b", Open, &["c", "gone"]), task("c", Done, &[])];
        assert_eq!(next_key(&tasks), Some("b"));
        assert_eq!(next_key(&[task("a", Open, &[]), task("b", InProgress, &[])]), Some("b"));
        assert_eq!(next_key(&[task("a", Open, &["b"]), task("b", Open, &["a"])]), Some("a"));
    }

    #[test]
    fn what_depends_on_a_blocked_task_is_left_out() {
        let mut tasks =
            [task("a", Blocked, &[]), task("b", Open, &["a"]), task("c", Open, &["b"]), task("d", Open, &[])];
        assert_eq!(held_back(&tasks), Vec::from_iter(&tasks[..3]));
        assert_eq!(next_key(&tasks), Some("d"));
        tasks[3].state = Blocked;
        assert_eq!(next_key(&tasks), None);
        tasks[0].state = Done;
        assert_eq!(next_key(&tasks), Some("b"));
    }

    #[test]
    fn a_twin_does_not_get_a_key_that_another_task_has() {
        let mut tasks = ["test", "test #2", "test", "test", "test #4"].map(|title| task(title, Open, &[]));
        make_keys_unique(&mut tasks);
        assert_eq!(tasks.each_ref().map(Task::key), ["test", "test #2", "test #3", "test #5", "test #4"]);
    }

    #[test]
    fn twins_are_blocked_one_at_a_time() {
        let mut tasks = [task("test", Blocked, &[]), task("test", Open, &[])];
        make_keys_unique(&mut tasks);
        assert_eq!(next_key(&tasks), Some("test #2"));
    }
}
