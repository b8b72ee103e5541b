//! What the JSON formats share. Their files are read leniently, since agents edit them by hand.

use serde_json::Value;

use crate::plan::status::{self, StatusMark};
use crate::plan::tasks::TaskState;
use crate::text;

pub fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok()
}

pub fn error(text: &str) -> Option<serde_json::Error> {
    serde_json::from_str::<Value>(text).err()
}

/// A string or a number as one line of text. `None` if it is blank.
pub fn line(value: &Value) -> Option<String> {
    let line = match value {
        Value::String(words) => text::one_line(words, usize::MAX),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    if line.is_empty() { None } else { Some(line) }
}

/// The first of the record's fields `names` that has a text.
pub fn first_line(record: &Value, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| line(&record[name]))
}

/// The texts in the fields `names`, each of which is one text or a list of texts or records.
pub fn lines(record: &Value, names: &[&str]) -> Vec<String> {
    let fields = names.iter().map(|name| &record[name]);
    let entries =
        fields.flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice));
    entries
        .filter_map(|entry| line(entry).or_else(|| first_line(entry, &["text", "description", "id"])))
        .collect()
}

/// The record's `status`. One that ralph does not know is open.
pub fn status(record: &Value) -> StatusMark {
    line(&record["status"]).and_then(|value| status::read(&value)).unwrap_or(StatusMark::of(TaskState::Open))
}

/// Sorts the most urgent first: by number, or by word. A record with no priority is of medium one among
/// words, and the last among numbers.
pub fn urgency(record: &Value) -> (usize, i64) {
    let priority = line(&record["priority"]).unwrap_or_default().to_lowercase();
    let by_word = ["critical", "high", "medium", "low"].iter().position(|word| *word == priority);
    let by_number = priority.trim_start_matches('p').parse::<f64>().map(|number| (number * 1000.0) as i64);
    (by_word.unwrap_or(2), by_number.unwrap_or(i64::MAX))
}
