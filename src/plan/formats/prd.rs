//! `prd.json`: user stories, each with a priority, acceptance criteria and `passes`.

use serde_json::Value;

use super::{Format, PlanText, json};
use crate::plan::checklist::PlanContent;
use crate::plan::status::StatusMark;
use crate::plan::tasks::{Task, TaskState};

pub const FORMAT: Format = Format {
    places: &["prd.json", "scripts/ralph/prd.json", "ralph/prd.json", ".ralph/prd.json", "tasks/prd.json"],
    read,
    is_table: false,
};

const DEPENDENCIES: [&str; 3] = ["dependsOn", "depends_on", "dependencies"];

fn read(plan: &PlanText) -> Option<PlanContent> {
    let document = json::parse(plan.text)?;
    let lists = ["userStories", "user_stories", "stories", "features", "tasks"].map(|name| &document[name]);
    let list = lists
        .into_iter()
        .chain([&document])
        .filter_map(Value::as_array)
        .find(|list| list.iter().any(has_a_state))?;
    let mut stories: Vec<(usize, &Value)> = (1..).zip(list).collect();
    stories.sort_by_cached_key(|(_, story)| json::urgency(story));
    Some(PlanContent::of(stories.into_iter().map(|(number, story)| task(number, story)).collect()))
}

fn has_a_state(story: &Value) -> bool {
    passes(story).is_some() || ["status", "acceptanceCriteria"].iter().any(|name| story.get(name).is_some())
}

/// The story's `passes`, or what a home-made loop calls it.
fn passes(story: &Value) -> Option<bool> {
    let flag = ["passes", "complete", "completed", "done"].iter().find_map(|name| story.get(name))?;
    Some(*flag == true || *flag == "true")
}

fn task(number: usize, story: &Value) -> Task {
    let id = json::line(&story["id"]);
    let title = json::first_line(story, &["title", "name", "description", "id"]);
    Task {
        id,
        depends_on: json::lines(story, &DEPENDENCIES),
        declares_order: DEPENDENCIES.iter().any(|name| story[name].is_array()),
        criteria: json::lines(story, &["acceptanceCriteria", "acceptance_criteria"]),
        ..mark(story).task(title.unwrap_or_else(|| format!("story {number}")))
    }
}

/// Where a story has `passes`, nothing else makes it done.
fn mark(story: &Value) -> StatusMark {
    let status = json::status(story);
    let blocked_on = json::first_line(story, &["blocked", "blockedReason"]);
    if passes(story) == Some(true) {
        StatusMark::of(TaskState::Done)
    } else if status.state == TaskState::Blocked
        || story["blocked"] == true
        || story["blocked"].is_string() && blocked_on.is_some()
    {
        let reason = blocked_on.or(status.reason).or_else(|| json::line(&story["notes"]));
        StatusMark { state: TaskState::Blocked, reason }
    } else if status.state == TaskState::Done && story.get("passes").is_some() {
        StatusMark::of(TaskState::Open)
    } else {
        status
    }
}
