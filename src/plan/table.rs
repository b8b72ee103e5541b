//! Markdown tables, and the tasks in those that have a column of statuses or boxes.

use super::details::{self, TitleLabel};
use super::markdown::{inline, unquoted, words};
use super::status::{self, StatusMark};
use super::tasks::{Task, TaskState};

const STATUS_COLUMNS: &str = "status state done complete completed implemented progress";
/// The names of a column of titles, the likeliest first.
const TITLE_COLUMNS: &str =
    "title task item story feature name milestone step work description requirement component";
const LEGEND_COLUMNS: &str = "meaning symbol icon emoji";

/// One row of a table, as a task.
pub struct TaskRow {
    /// The row's place among the lines of the table.
    pub line: usize,
    pub task: Task,
    /// The table has a column that gives the task's state. Without one, the task is open.
    pub has_status: bool,
}

pub fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| c.is_whitespace() || "|-:+".contains(c))
}

pub fn cells(line: &str) -> Vec<&str> {
    let mut escaped = false;
    let divides = |c| {
        let divides = c == '|' && !escaped;
        escaped = c == '\\';
        divides
    };
    line.strip_prefix('|').unwrap_or(line).split(divides).map(str::trim).collect()
}

/// How many of `lines` the table has that opens them. A stray blank line does not cut off the rows below it.
pub fn length(lines: &[&str]) -> usize {
    if !opens_a_table(lines) {
        return 0;
    }
    let mut length = 2;
    for (index, line) in lines.iter().enumerate().skip(2) {
        let follows_a_blank = index > length;
        if line.contains('|')
            && !(follows_a_blank && (opens_a_table(&lines[index..]) || !line.contains("| ")))
        {
            length = index + 1;
        } else if !unquoted(line).is_empty() || follows_a_blank {
            break;
        }
    }
    length
}

fn opens_a_table(lines: &[&str]) -> bool {
    match lines {
        [header, rule, ..] if header.contains('|') => {
            is_rule(unquoted(rule)) || unquoted(header).starts_with('|') && unquoted(rule).starts_with('|')
        }
        _ => false,
    }
}

/// The rows of the table that `lines` are. In a column with any known status, an unknown one is open.
pub fn rows(lines: &[&str]) -> Vec<TaskRow> {
    let Some(header) = lines.first() else { return Vec::new() };
    let header: Vec<Vec<String>> = cells(unquoted(header)).into_iter().map(words).collect();
    if column(&header, LEGEND_COLUMNS).is_some() {
        return Vec::new();
    }
    let filled = lines.iter().map(|line| unquoted(line)).enumerate().skip(1);
    let rows: Vec<(usize, Vec<&str>)> = filled
        .filter(|(_, line)| !line.is_empty() && !is_rule(line))
        .map(|(at, line)| (at, cells(line)))
        .collect();
    let status = status_column(&header, &rows);
    let id =
        header.iter().position(|name| name.is_empty() || name == &["id"]).filter(|id| Some(*id) != status);
    let depends_on = column(&header, "depends dependencies deps");
    let criteria = column(&header, "acceptance");
    let titles = columns(&header, TITLE_COLUMNS).chain(0..header.len());
    let titles: Vec<usize> = titles.filter(|title| ![status, depends_on].contains(&Some(*title))).collect();
    let read_row = |(line, cells): &(usize, Vec<&str>)| {
        let cell = |column: Option<usize>| inline(column.and_then(|column| cells.get(column)).unwrap_or(&""));
        let title = titles.iter().map(|title| cell(Some(*title)).text).find(|title| is_a_title(title))?;
        let (title, in_title) = status::split_title(&title);
        let has_status = status.is_some() || in_title.is_some();
        let mark = status::read(&cell(status).unstruck).or(in_title);
        let mut task = mark.unwrap_or(StatusMark::of(TaskState::Open)).task(title);
        task.id = TitleLabel::of(&cell(id).text).map(|label| label.number);
        task.depends_on = details::id_words(&cell(depends_on).text);
        task.criteria.extend(Some(cell(criteria).text).filter(|text| !details::says_nothing(text)));
        Some(TaskRow { line: *line, task, has_status })
    };
    rows.iter().filter_map(read_row).collect()
}

/// A number, a code and a sum are no titles.
fn is_a_title(cell: &str) -> bool {
    let is_a_code = TitleLabel::of(cell).is_some_and(|label| label.noun.is_empty() && label.rest.is_empty());
    cell.contains(char::is_alphabetic) && !is_a_code && !cell.eq_ignore_ascii_case("total")
}

fn column(header: &[Vec<String>], names: &str) -> Option<usize> {
    columns(header, names).next()
}

/// The columns whose headings hold one of `names`, in the order of the names.
fn columns<'a>(header: &'a [Vec<String>], names: &'a str) -> impl Iterator<Item = usize> {
    names.split(' ').filter_map(|name| header.iter().position(|words| words.iter().any(|word| word == name)))
}

/// A column that is named as a status, or one of boxes. A column of HTTP statuses is neither.
fn status_column(header: &[Vec<String>], rows: &[(usize, Vec<&str>)]) -> Option<usize> {
    let values =
        |column: usize| rows.iter().map(move |(_, cells)| cells.get(column).copied().unwrap_or_default());
    let lists_tasks = column(header, "task item story").is_some();
    let named = columns(header, STATUS_COLUMNS).find(|column| {
        lists_tasks && header[*column].len() == 1
            || values(*column).any(|value| status::read(&inline(value).text).is_some())
    });
    named.or_else(|| (0..header.len()).find(|column| values(*column).any(is_a_box)))
}

fn is_a_box(cell: &str) -> bool {
    ["[ ]", "[x]", "[X]", "☐", "☑", "⬜", "🔲"].contains(&cell.trim_matches(['-', ' ', '`', '\u{fe0f}']))
}
