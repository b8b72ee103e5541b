//! The plan that a task brings with it: a checklist file that it names, or boxes in its own text.

use std::collections::HashSet;
use std::path::Path;

use super::checklist::checklist;
use super::formats::is_json;
use super::markdown::words;
use super::pin::{self, PlanPin};
use super::tasks::Task;
use crate::git::own_files::{self, TASK_CHECKLISTS};
use crate::os::files::read_text;
use crate::signals::request::speaks_of_a_plan;
use crate::text;

const MOST_NAMES: usize = 100;
const EXTENSIONS: [&str; 4] = [".md", ".markdown", ".txt", ".json"];
/// A file with one of these words in its name is a plan, in whatever form it is written.
const PLAN_WORDS: [&str; 5] = ["plan", "tasks", "todo", "todos", "checklist"];
/// A file with one of these has boxes for another purpose, unless the task speaks of them.
const OTHER_WORDS: [&str; 6] = ["readme", "contributing", "changelog", "template", "agents", "claude"];

/// The boxes of a task, as a file in which the agent can tick them.
#[derive(Clone)]
pub struct TaskChecklist {
    pub file: String,
    pub text: String,
}

impl TaskChecklist {
    /// `None` if the task has no open box.
    pub fn of(task: &str) -> Option<TaskChecklist> {
        let items = checklist(task);
        if items.iter().all(Task::is_done) {
            return None;
        }
        let line = |item: &Task| format!("- [{}] {}\n", if item.is_done() { 'x' } else { ' ' }, item.title);
        let text: String = items.iter().map(line).collect();
        Some(TaskChecklist { file: format!("{TASK_CHECKLISTS}/{:.8}.md", text::short_hash(&text)), text })
    }

    /// A task's text is data, so nothing in it is a command to run.
    pub fn pin(&self) -> PlanPin {
        PlanPin { checks: Vec::new(), ..pin::parse(&self.file, Some(&self.text)) }
    }
}

/// The plans among the project's files that `task` names.
pub fn named_plans(root: &Path, subproject: Option<&str>, task: &str) -> Vec<PlanPin> {
    let mut plans = Vec::new();
    for name in file_names(task) {
        // Clients take `@FILE` for a mention of FILE, and some plans have the sign in their name.
        let names = [name, name.trim_start_matches('@')];
        let folders = subproject.into_iter().chain([""]);
        let paths = folders.flat_map(|folder| names.map(|name| Path::new(folder).join(name)));
        let mut files = paths.filter_map(|path| own_files::within(root, &path));
        if let Some(file) = files.find(|file| root.join(file).is_file()) {
            plans.push(pin::read_or_absent(root, &file));
        }
    }
    plans.retain(|plan| is_meant_as_a_plan(root, plan, task));
    plans
}

fn is_meant_as_a_plan(root: &Path, plan: &PlanPin, task: &str) -> bool {
    if is_json(&plan.file) {
        return !plan.items.is_empty() || plan.file.ends_with("prd.json");
    }
    let name = words(plan.file.rsplit('/').next().unwrap_or_default());
    if name.iter().any(|word| PLAN_WORDS.contains(&word.as_str())) {
        return plan.is_there();
    }
    if name.iter().any(|word| OTHER_WORDS.contains(&word.as_str())) && !speaks_of_a_plan(task) {
        return false;
    }
    // Any document has headings and bullets that look like tasks, so it takes a box, or a word from the task.
    let text = read_text(&root.join(&plan.file)).ok().flatten().unwrap_or_default();
    !checklist(&text).is_empty() || plan.has_open_items() && speaks_of_a_plan(task)
}

/// The words of the task, and its quoted stretches, that end as the name of a document does.
fn file_names(task: &str) -> impl Iterator<Item = &str> {
    let quoted = task.split(['`', '"']).skip(1).step_by(2);
    let bare = task.split(|c: char| c.is_whitespace() || "`\"'()[]<>,;:#*“”‘’".contains(c));
    let mut seen = HashSet::new();
    bare.map(|word| word.trim_end_matches(['.', '!', '?']))
        .chain(quoted)
        .filter(|name| EXTENSIONS.iter().any(|extension| name.to_lowercase().ends_with(extension)))
        .filter(move |name| seen.insert(*name))
        .take(MOST_NAMES)
}
