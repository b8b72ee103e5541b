//! Which spec a name, a table row or a line of a plan means.

use super::checklist::{checkbox, continues_an_item, heading};
use super::markdown::{inline, prose_lines, words};
use super::spec_table::SpecRow;
use super::tasks::{Task, TaskState};

const COMPLETED_HEADINGS: [&str; 3] = ["completed work", "completed", "done"];

/// The row of the spec `name`, whose document has the heading `title`. A link outranks a row's words.
pub fn row_of<'a>(rows: &'a [SpecRow], name: &str, title: Option<&str>) -> Option<&'a SpecRow> {
    let linked = |row: &SpecRow| row.link.as_deref().filter(|link| !link.contains("://")).map(name_in_path);
    let unlinked = || rows.iter().filter(|row| linked(row).is_none());
    rows.iter()
        .find(|row| linked(row).is_some_and(|target| is_within(&target, name)))
        .or_else(|| unlinked().find(|row| is_same(&row.name, name)))
        .or_else(|| unlinked().find(|row| is_same(&name_in_path(&row.name), name)))
        .or_else(|| unlinked().find(|row| is_same(&name_in_path(&row.name), without_topic(name))))
        .or_else(|| unlinked().find(|row| is_short_for(&row.name, without_topic(name))))
        .or_else(|| unlinked().find(|row| title.is_some_and(|title| is_same(&row.name, title))))
}

/// The spec's name in a path: `login` in `./specs/login.md#goals`, `maths/sums` in `maths/sums.md`, and
/// `001-login` in `001-login/spec.md`.
pub fn name_in_path(path: &str) -> String {
    let path = path.split('#').next().unwrap_or(path).replace("%20", " ");
    let mut parts: Vec<&str> =
        path.split(['/', '\\']).filter(|part| !["", ".", "..", "specs"].contains(part)).collect();
    if let Some(numbered_folder) = parts.iter().position(|part| numbered(part).is_some()) {
        parts.truncate(numbered_folder + 1);
    }
    if parts.len() > 1 {
        parts.pop_if(|file| ["spec.md", "tasks.md"].contains(file));
    }
    let name = parts.join("/");
    stem(&name).unwrap_or(&name).to_owned()
}

/// Whether a link to `target` leads to the spec `name`, or to a file in its folder.
fn is_within(target: &str, name: &str) -> bool {
    target
        .to_lowercase()
        .strip_prefix(&name.to_lowercase())
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn without_topic(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The name of a Markdown file without its extension.
pub fn stem(file_name: &str) -> Option<&str> {
    file_name
        .rsplit_once('.')
        .filter(|(_, extension)| extension.eq_ignore_ascii_case("md"))
        .map(|(stem, _)| stem)
}

/// Whether two names are equal but for letter case and what divides the words.
pub fn is_same(one: &str, other: &str) -> bool {
    let one = words(one);
    !one.is_empty() && one == words(other)
}

/// `7`, `007` and `User login` are short for `007-user-login`.
pub fn is_short_for(short: &str, name: &str) -> bool {
    numbered(name).is_some_and(|(number, rest)| short.trim().parse() == Ok(number) || is_same(short, rest))
}

/// The parts of a name such as `007-user-login`.
pub fn numbered(name: &str) -> Option<(u64, &str)> {
    let (number, rest) = name.split_once(['-', '_'])?;
    Some((number.parse().ok()?, rest))
}

/// The document's first heading.
pub fn title(markdown: &str) -> Option<String> {
    let lines = prose_lines(markdown);
    lines.iter().find_map(|line| heading(line, "")).map(|(_, title)| inline(title).text)
}

/// A spec's state according to its own checklist, or `None` if that has no items.
pub fn state_of_checklist(tasks: &[Task]) -> Option<TaskState> {
    if tasks.is_empty() {
        None
    } else if tasks.iter().all(Task::is_done) {
        Some(TaskState::Done)
    } else if tasks.iter().all(|task| task.state == TaskState::Open) {
        Some(TaskState::Open)
    } else {
        Some(TaskState::InProgress)
    }
}

/// A spec is done if the plan names it under Completed Work or only in ticked items, and in progress if the
/// plan names it elsewhere. The state is `None` if the plan does not name it.
pub fn state_in_plan(plan: &str, name: &str) -> Option<TaskState> {
    let lines = prose_lines(plan);
    let mut state = None;
    let mut completed_level = None;
    let mut ticked = false;
    for (index, line) in lines.iter().enumerate() {
        if let Some((level, title)) = heading(line, lines.get(index + 1).unwrap_or(&""))
            && completed_level.is_none_or(|completed| level <= completed)
        {
            let title = title.split(['(', ':']).next().unwrap_or(title);
            let lists_completed = COMPLETED_HEADINGS.iter().any(|known| is_same(title, known));
            completed_level = if lists_completed { Some(level) } else { None };
        }
        ticked =
            checkbox(line).map_or(ticked && continues_an_item(line), |(mark, _)| mark == TaskState::Done);
        if !mentions(line, name) {
            continue;
        }
        if completed_level.is_some() {
            return Some(TaskState::Done);
        }
        state = if ticked { state.or(Some(TaskState::Done)) } else { Some(TaskState::InProgress) };
    }
    state
}

/// Names are matched by whole words, so that neither `author` nor `auth-tokens.md` names `auth`.
fn mentions(line: &str, name: &str) -> bool {
    let tokens = line.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    let tokens: Vec<Vec<String>> = tokens.map(words).filter(|token| !token.is_empty()).collect();
    let forms = [Some(name), numbered(name).map(|(_, rest)| rest)];
    forms.into_iter().flatten().map(words).any(|wanted| {
        (1..=wanted.len()).any(|length| tokens.windows(length).any(|run| run.iter().flatten().eq(&wanted)))
    })
}

#[cfg(test)]
mod tests {
    use TaskState::{Done, InProgress};

    use super::*;
    use crate::plan::spec_table;

    #[test]
    fn a_row_is_found_by_its_link_name_number_or_title() {
        let found = |cell: &str| {
            let rows = spec_table::rows(&format!("| Spec | Status |\n|-|-|\n| {cell} | Done |")).unwrap();
            row_of(&rows, "007-user-login", Some("Signing in")).is_some()
        };
        let links =
            ["[x](./007-user-login/spec.md#top)", "[x](../specs/007-User-Login.md)", "[7](https://a.test/7)"];
        let names = ["`specs/007-user-login.md`", "007 User Login", "User login", "007", "Signing in"];
        for cell in links.into_iter().chain(names) {
            assert!(found(cell), "{cell}");
        }
        for cell in ["[User login](other.md)", "login", "70", "008-user-login"] {
            assert!(!found(cell), "{cell}");
        }
    }

    #[test]
    fn a_plan_tells_by_where_it_names_the_spec() {
        let cases = [
            ("## ✅ Completed Work (v1)\n### May\n| specs/user-auth.md | shipped |", Some(Done)),
            ("- [x] Build User Auth\n- [X] Test\n  `user-auth.md`\n- [ ] other", Some(Done)),
            ("- [ ] Test user-auth\n- [x] Build user_auth", Some(InProgress)),
            ("## Completed Work\n- other\n## Next\nSee specs/user-auth.md.", Some(InProgress)),
            ("## Not completed\n- user-auth", Some(InProgress)),
            ("- [x] user-auth-tokens.md, user author\n```\nuser-auth\n```", None),
        ];
        for (plan, state) in cases {
            assert_eq!(state_in_plan(plan, "user-auth"), state, "{plan}");
        }
    }
}
