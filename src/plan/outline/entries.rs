//! The bullets and table rows of one section, as the tasks that they may be.

use std::collections::HashSet;
use std::ops::Range;

use super::sections::status_value;
use crate::plan::checklist::{checkbox, continues_an_item};
use crate::plan::details::says_nothing;
use crate::plan::markdown::{depth, inline, list_item, unquoted};
use crate::plan::must_pass::is_check_line;
use crate::plan::status::{self, StatusMark};
use crate::plan::table;
use crate::plan::tasks::{Task, TaskState};

/// A bullet with no box, or a row.
pub struct ListEntry {
    pub line: usize,
    /// The task is open unless the entry is marked.
    pub task: Task,
    pub is_marked: bool,
    pub is_row: bool,
    /// The bullet stands under another that is an item.
    pub is_detail: bool,
    /// The bullet stands under any other.
    pub is_nested: bool,
}

/// A bullet that later lines may stand under.
struct OuterBullet {
    depth: usize,
    /// A box has no entry.
    entry: Option<usize>,
    is_an_item: bool,
    /// The line has no list marker and ends in a colon, as "✅ **Built:**" does, so the list below it is its own.
    leads_a_list: bool,
}

impl OuterBullet {
    fn holds(&self, line: &str) -> bool {
        depth(line) > self.depth || self.leads_a_list && list_item(line).is_some()
    }
}

/// The marked bullets at any depth, the other outermost ones, and the rows.
pub fn read(lines: &[&str], body: Range<usize>) -> Vec<ListEntry> {
    let lines = &lines[..body.end];
    let mut entries: Vec<ListEntry> = Vec::new();
    let mut outer: Vec<OuterBullet> = Vec::new();
    // These bullets head a group of items or stand under another bullet, so they are items only if marked.
    let mut need_a_mark = HashSet::new();
    let mut next = body.start;
    while let Some(line) = lines.get(next) {
        let at = next;
        let table_length = table::length(&lines[at..]);
        next += table_length.max(1);
        if table_length > 0 {
            entries.extend(table::rows(&lines[at..next]).into_iter().map(|row| ListEntry {
                line: at + row.line,
                task: row.task,
                is_marked: row.has_status,
                is_row: true,
                is_detail: false,
                is_nested: false,
            }));
            continue;
        }
        if unquoted(line).is_empty() || is_check_line(line) {
            continue;
        }
        while outer.pop_if(|bullet| !bullet.holds(line)).is_some() {}
        if let Some(value) = status_value(line) {
            if let Some(OuterBullet { entry: Some(entry), is_an_item, .. }) = outer.last_mut() {
                let entry = &mut entries[*entry];
                entry.task =
                    status::read(&value).unwrap_or(StatusMark::of(TaskState::Open)).task(&entry.task.title);
                entry.is_marked = true;
                *is_an_item = true;
            }
            continue;
        }
        let has_box = checkbox(line).is_some();
        let entry = if has_box { None } else { bullet(lines, at) };
        let is_an_item = has_box || entry.as_ref().is_some_and(|entry| entry.is_marked);
        let is_detail = outer.iter().any(|bullet| bullet.is_an_item);
        if !outer.is_empty() && entry.is_some() {
            need_a_mark.insert(at);
        }
        if is_an_item {
            need_a_mark.extend(outer.iter().filter_map(|bullet| Some(entries[bullet.entry?].line)));
        }
        if let Some(entry) = entry {
            let leads_a_list = list_item(line).is_none() && line.trim_end_matches(['*', ' ']).ends_with(':');
            outer.push(OuterBullet {
                depth: depth(line),
                entry: Some(entries.len()),
                is_an_item,
                leads_a_list,
            });
            entries.push(ListEntry { is_detail, is_nested: outer.len() > 1, ..entry });
        } else if has_box {
            outer.push(OuterBullet { depth: depth(line), entry: None, is_an_item, leads_a_list: false });
        }
    }
    entries.retain(|entry| entry.is_marked || !need_a_mark.contains(&entry.line));
    entries
}

/// A line is a bullet if it has a list marker, or opens with the symbol of a state.
fn bullet(lines: &[&str], at: usize) -> Option<ListEntry> {
    let content = match list_item(lines[at]) {
        Some(content) => content,
        None => Some(unquoted(lines[at])).filter(|content| opens_with_a_symbol(content))?,
    };
    let wrapped = lines[at + 1..]
        .iter()
        .take_while(|line| continues_an_item(line) && !is_check_line(line) && status_value(line).is_none());
    let parts: Vec<&str> = std::iter::once(content).chain(wrapped.map(|line| unquoted(line))).collect();
    let plain = inline(&parts.join(" "));
    let (title, mut mark) = status::split_title(&plain.text);
    if content.trim_start_matches('*').starts_with("~~") {
        mark = mark.or(Some(StatusMark::of(TaskState::Done)));
    }
    // "Done: 5" is a count, and "✅ = done" a legend.
    if !title.contains(char::is_alphabetic) || says_nothing(&title) || status::read_if_plain(&title).is_some()
    {
        return None;
    }
    let is_marked = mark.is_some();
    let task = mark.unwrap_or(StatusMark::of(TaskState::Open)).task(title);
    Some(ListEntry { line: at, task, is_marked, is_row: false, is_detail: false, is_nested: false })
}

fn opens_with_a_symbol(content: &str) -> bool {
    content
        .chars()
        .next()
        .is_some_and(|first| !first.is_ascii() && status::read(&first.to_string()).is_some())
}
