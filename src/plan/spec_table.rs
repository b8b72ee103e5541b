//! The `| Spec | Status | … |` table of `specs/README.md`.

use super::markdown::{inline, prose_lines, unquoted, words};
use super::status::{self, StatusMark};
use super::table::{cells, is_rule};
use super::tasks::TaskState;
use crate::text;

/// One spec in the table. A status that ralph does not know counts as open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecRow {
    pub name: String,
    pub link: Option<String>,
    pub state: TaskState,
    pub reason: Option<String>,
    /// The status says Ready, so the spec waits for no other.
    pub is_ready: bool,
}

#[derive(Clone, Copy)]
struct Columns {
    spec: usize,
    status: usize,
}

struct Table<'a> {
    header: &'a str,
    columns: Columns,
    rows: Vec<SpecRow>,
    last_line: &'a str,
}

/// The rows of every status table in the document. `None` if it has no such table.
pub fn rows(markdown: &str) -> Option<Vec<SpecRow>> {
    let markdown = text::plain(markdown);
    let tables = tables(&markdown);
    if tables.is_empty() {
        return None;
    }
    Some(tables.into_iter().flat_map(|table| table.rows).collect())
}

/// A row that lists `spec` as Ready, and the number of the line that it goes below: the end of the first
/// status table.
pub fn new_row(markdown: &str, spec: &str) -> Option<(usize, String)> {
    let markdown = text::plain(markdown);
    let Table { header, columns, last_line, .. } = tables(&markdown).into_iter().next()?;
    let cell = |column| match column {
        _ if column == columns.spec => spec,
        _ if column == columns.status => "Ready",
        _ => "",
    };
    let width = cells(header.trim_end_matches('|')).len();
    let row = (0..width).map(cell).collect::<Vec<_>>().join(" | ");
    let above = markdown.get(..last_line.as_ptr().addr() - markdown.as_ptr().addr())?;
    let margin = above.rsplit('\n').next().filter(|margin| unquoted(margin).is_empty()).unwrap_or_default();
    Some((above.matches('\n').count() + 1, format!("{margin}| {row} |")))
}

fn tables(markdown: &str) -> Vec<Table<'_>> {
    let mut tables = Vec::new();
    let mut open: Option<Table> = None;
    // A stray blank line must not cut off the rows below it.
    let mut lines =
        prose_lines(markdown).into_iter().map(unquoted).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        if !line.contains('|') {
            tables.extend(open.take());
            continue;
        }
        let cells = cells(line);
        let rule = lines.next_if(|next| is_rule(next));
        let last_line = rule.unwrap_or(line);
        let is_a_row = |table: &&mut Table| match rule {
            // Under a row with a known status, a rule only sets groups of rows apart.
            Some(_) => status(&cells, table.columns.status).is_some(),
            None => header(&cells).is_none(),
        };
        if let Some(table) = open.as_mut().filter(is_a_row) {
            table.rows.extend(row(&cells, table.columns));
            table.last_line = last_line;
        } else {
            tables.extend(open.take());
            open = header(&cells).map(|columns| Table { header: line, columns, rows: Vec::new(), last_line });
        }
    }
    tables.extend(open);
    tables
}

fn header(cells: &[&str]) -> Option<Columns> {
    let column =
        |names: &[&str]| cells.iter().position(|cell| names.contains(&words(cell).join(" ").as_str()));
    Some(Columns {
        spec: column(&["spec", "specs", "specification", "spec name", "spec file"])?,
        status: column(&["status"])?,
    })
}

fn row(cells: &[&str], columns: Columns) -> Option<SpecRow> {
    let spec = inline(cells.get(columns.spec)?);
    let StatusMark { state, reason } =
        status(cells, columns.status).unwrap_or(StatusMark::of(TaskState::Open));
    if !spec.text.contains(char::is_alphanumeric) {
        return None;
    }
    let is_ready =
        cells.get(columns.status).is_some_and(|cell| words(cell).first().is_some_and(|word| word == "ready"));
    Some(SpecRow { name: spec.text, link: spec.link, state, reason, is_ready })
}

fn status(cells: &[&str], column: usize) -> Option<StatusMark> {
    status::read(&inline(cells.get(column)?).unstruck)
}

#[cfg(test)]
mod tests {
    use TaskState::{Blocked, Done, InProgress, Open};

    use super::*;

    fn states(markdown: &str) -> Vec<TaskState> {
        rows(markdown).unwrap().into_iter().map(|row| row.state).collect()
    }

    #[test]
    fn columns_come_in_any_order_under_a_title() {
        let table = "# Specs\nOur specs:\nNotes | **STATUS** | Spec\n:--|--|--:\na \\| b | Done | [The `one`](one.md)\n| | Ready | two |";
        let expected = [
            SpecRow {
                name: "The one".into(),
                link: Some("one.md".into()),
                state: Done,
                reason: None,
                is_ready: false,
            },
            SpecRow { name: "two".into(), link: None, state: Open, reason: None, is_ready: true },
        ];
        assert_eq!(rows(table).unwrap(), expected);
    }

    #[test]
    fn a_status_is_read_through_its_decoration_and_is_done_only_when_sure() {
        let cases = [
            (Done, &["DONE", "✅ **Done**", "`done` (2026-01-05)", "✅", "~~Ready~~ Done"][..]),
            (InProgress, &["in progress", "🔄 In-Progress", "IN_PROGRESS"]),
            (Blocked, &["⛔ Blocked on keys"]),
            (
                Open,
                &[
                    "Ready",
                    "✅ Ready",
                    "",
                    "Draft",
                    "Not done",
                    "Done?",
                    "Done 50%",
                    "Done but for tests",
                    "~~Done~~",
                ],
            ),
        ];
        for (state, cells) in cases {
            for cell in cells {
                assert_eq!(states(&format!("| Spec | Status |\n|-|-|\n| a | {cell} |")), [state], "{cell}");
            }
        }
    }

    #[test]
    fn no_row_is_lost_to_a_ragged_table() {
        let table = "    | Spec | Status |\n| a | Done |\n|---|---|\n\n\x1b[32m| b |\n| | |\n<!-- note -->\n| c | Blocked | extra |";
        assert_eq!(states(table), [Done, Open, Blocked]);
    }

    #[test]
    fn every_status_table_counts_and_no_other() {
        let tables = "| Spec | Status |\n|-|-|\n| a | Done |\n\n| Status | Meaning |\n|-|-|\n| Ready | Can start |\n\
            ## More\n| Status | Spec |\n|-|-|\n| Blocked | b |";
        assert_eq!(states(tables), [Done, Blocked]);
    }

    #[test]
    fn a_new_row_fits_the_end_of_the_first_table() {
        let sample = "```\n| Spec | Status |\n```\n";
        let tables =
            "> Status | Owner | Spec\n> -|-|-\n> Done | me | a\n\n## Old\n| Spec | Status |\n|-|-|\n";
        assert_eq!(new_row(&format!("{sample}{tables}"), "b"), Some((6, "> | Ready |  | b |".into())));
        assert_eq!(new_row("| Spec | Status |\n|-|-|", "b"), Some((2, "| b | Ready |".into())));
        assert_eq!(new_row(sample, "b"), None);
    }

    #[test]
    fn an_empty_table_differs_from_none() {
        assert_eq!(rows("| Spec | Status |\n|-|-|"), Some(vec![]));
        assert_eq!(rows("| Spec | Owner |\n|-|-|\n| a | b |\n```\n| Spec | Status |\n|-|-|\n```"), None);
    }
}
