//! Task Master's `tasks.json`: a list of tasks for each tag, with one level of subtasks.

use serde_json::Value;

use super::{Format, PlanText, json};
use crate::plan::checklist::PlanContent;
use crate::plan::tasks::{Task, TaskState};

/// Other programs keep a file here too.
pub const FORMER_PLACE: &str = "tasks/tasks.json";

/// The file that names the current tag.
pub const STATE: &str = ".taskmaster/state.json";

pub const FORMAT: Format =
    Format { places: &[".taskmaster/tasks/tasks.json", FORMER_PLACE], read, is_table: false };

fn read(plan: &PlanText) -> Option<PlanContent> {
    let document = json::parse(plan.text)?;
    let list = document["tasks"].as_array().or_else(|| list_of_current_tag(&document, plan))?;
    if !list.iter().any(|task| task.get("status").is_some())
        || list.iter().any(|task| task.get("passes").is_some())
    {
        return None;
    }
    let mut records: Vec<&Value> = list.iter().collect();
    records.sort_by_cached_key(|record| json::urgency(record));
    Some(PlanContent::of(records.into_iter().flat_map(with_subtasks).collect()))
}

fn list_of_current_tag<'a>(document: &'a Value, plan: &PlanText) -> Option<&'a Vec<Value>> {
    let tags = document["tags"].as_object().or(document.as_object())?;
    let state = (plan.beside)("../state.json").and_then(|text| json::parse(&text)).unwrap_or_default();
    let current = state["currentTag"].as_str().and_then(|tag| tags.get(tag));
    let mut likeliest_first = current.into_iter().chain(tags.get("master")).chain(tags.values());
    likeliest_first.find_map(|tag| tag["tasks"].as_array())
}

/// The subtasks, then the task that they make up.
fn with_subtasks(record: &Value) -> Vec<Task> {
    let mut whole = task(record);
    let mut tasks = Vec::new();
    for record in record["subtasks"].as_array().into_iter().flatten() {
        let mut part = task(record);
        part.id = part.id.map(|id| full_id(whole.key(), id));
        part.depends_on = part.depends_on.into_iter().map(|id| full_id(whole.key(), id)).collect();
        part.depends_on.extend_from_slice(&whole.depends_on);
        // A task that is cancelled or blocked takes its subtasks with it.
        if !part.is_done() && (whole.is_cancelled() || whole.state == TaskState::Blocked) {
            part.state = whole.state;
            part.reason = whole.reason.clone();
        }
        tasks.push(part);
    }
    whole.depends_on.extend(tasks.iter().map(|part| part.key().to_owned()));
    tasks.push(whole);
    tasks
}

/// Among subtasks, `2` is a sibling and `23.2` is a full id.
fn full_id(parent: &str, id: String) -> String {
    if id.contains('.') { id } else { format!("{parent}.{id}") }
}

fn task(record: &Value) -> Task {
    let title = json::first_line(record, &["title", "description", "id"]);
    Task {
        id: json::line(&record["id"]),
        depends_on: json::lines(record, &["dependencies"]),
        declares_order: record["dependencies"].is_array(),
        criteria: json::lines(record, &["acceptanceCriteria", "testStrategy"]),
        ..json::status(record).task(title.unwrap_or_else(|| "a task with no title".into()))
    }
}
