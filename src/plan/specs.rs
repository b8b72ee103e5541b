//! The specs in `specs/`: Markdown files and Spec Kit's folders, which may sit in topic folders.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::tasks::TaskState;
use super::{pin, spec_names, spec_table};
use crate::os::encoding;
use crate::os::files::{self, Staged, read_text};

pub const TABLE: &str = "specs/README.md";
const FOLDER: &str = "specs";
const TEMPLATE: &str = include_str!("../../templates/spec.md");
const DEEPEST_TOPIC: usize = 4;
const LONGEST_NAME: usize = 200;

/// One spec, with the files that belong to it. Its paths start at the project's root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    /// The file's stem or the folder's name, after the topic folders that hold it: `login`, `maths/sums`.
    pub name: String,
    pub file: PathBuf,
    /// The spec's name in the status table.
    pub row: Option<String>,
    pub tasks_file: Option<PathBuf>,
    state_in_table: Option<TaskState>,
}

/// What `create` wrote.
pub struct Created {
    pub file: PathBuf,
    pub added_row: bool,
}

impl Spec {
    /// The spec's state and the file that gives it: the table, else its own checklist, else the first of
    /// `plans` that names it.
    pub fn state(&self, root: &Path, plans: &[PathBuf]) -> Result<Option<(TaskState, PathBuf)>> {
        if let Some(state) = self.state_in_table {
            return Ok(Some((state, TABLE.into())));
        }
        let read = |file: &Path| read_text(&root.join(file)).map(Option::unwrap_or_default);
        if let Some(file) = &self.tasks_file
            && let Some(state) =
                spec_names::state_of_checklist(&pin::parse(&file.to_string_lossy(), Some(&read(file)?)).items)
        {
            return Ok(Some((state, file.clone())));
        }
        for file in plans {
            let text = read(file)?;
            let Some(state) = spec_names::state_in_plan(&text, spec_names::without_topic(&self.name)) else {
                continue;
            };
            // A plan may name its spec in its opening lines alone.
            let items = pin::parse(&file.to_string_lossy(), Some(&text)).items;
            let of_the_plan =
                spec_names::state_of_checklist(&items).filter(|state| *state == TaskState::Done);
            return Ok(Some((of_the_plan.unwrap_or(state), file.clone())));
        }
        Ok(None)
    }
}

/// Every spec, by name.
pub fn all(root: &Path) -> Result<Vec<Spec>> {
    let mut found = Vec::new();
    collect(root, "", &mut found)?;
    found.sort_by_key(|spec| (spec.name.to_lowercase(), spec.file.clone()));
    let table = read_text(&root.join(TABLE))?.unwrap_or_default();
    let rows = spec_table::rows(&table).unwrap_or_default();
    for spec in &mut found {
        let title =
            read_text(&root.join(&spec.file)).ok().flatten().and_then(|text| spec_names::title(&text));
        if let Some(row) = spec_names::row_of(&rows, &spec.name, title.as_deref()) {
            spec.row = Some(row.name.clone());
            spec.state_in_table = Some(row.state);
        }
    }
    Ok(found)
}

/// Adds the specs in the folder `topic` of `specs/`, which is empty or ends with a slash.
fn collect(root: &Path, topic: &str, found: &mut Vec<Spec>) -> Result<()> {
    let folder = root.join(FOLDER).join(topic);
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.with_context(|| format!("cannot read the folder {}", folder.display()))?,
    };
    for entry in entries.flatten() {
        let Some(entry) = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.')) else {
            continue;
        };
        let name = format!("{topic}{entry}");
        let path = format!("{FOLDER}/{name}");
        if is_a_spec_folder(&root.join(&path), &entry) {
            let tasks = PathBuf::from(format!("{path}/tasks.md"));
            let tasks_file = if root.join(&tasks).is_file() { Some(tasks) } else { None };
            found.push(Spec { name, file: format!("{path}/spec.md").into(), tasks_file, ..Spec::default() });
        } else if root.join(&path).is_dir() {
            if topic.matches('/').count() < DEEPEST_TOPIC {
                collect(root, &format!("{name}/"), found)?;
            }
        } else if let Some(stem) = spec_names::stem(&entry)
            && !is_readme(stem)
            && root.join(&path).is_file()
        {
            found.push(Spec { name: format!("{topic}{stem}"), file: path.into(), ..Spec::default() });
        }
    }
    Ok(())
}

/// A numbered folder is a spec even before its spec.md is written.
fn is_a_spec_folder(folder: &Path, name: &str) -> bool {
    folder.is_dir() && (folder.join("spec.md").is_file() || spec_names::numbered(name).is_some())
}

fn is_readme(stem: &str) -> bool {
    stem.eq_ignore_ascii_case("readme")
}

/// The spec with this file, folder, number or name in the table.
pub fn find(root: &Path, name: &str) -> Result<Spec> {
    let known = all(root)?;
    ensure!(!known.is_empty(), "there are no specs in {FOLDER}/; start one with `ralph spec new NAME`");
    let wanted = spec_names::name_in_path(name.trim());
    let closest_first: [&dyn Fn(&Spec) -> bool; 6] = [
        &|spec| spec.file == Path::new(name),
        &|spec| spec.name == wanted,
        &|spec| spec_names::is_same(&wanted, &spec.name),
        &|spec| spec.row.as_ref().is_some_and(|row| spec_names::is_same(name, row)),
        &|spec| spec_names::is_same(&wanted, spec_names::without_topic(&spec.name)),
        &|spec| spec_names::is_short_for(&wanted, spec_names::without_topic(&spec.name)),
    ];
    for matches in closest_first {
        let found: Vec<&Spec> = known.iter().filter(|spec| matches(spec)).collect();
        match found[..] {
            [] => {}
            [spec] => return Ok(spec.clone()),
            _ => {
                let files: Vec<_> = found.iter().map(|spec| spec.file.to_string_lossy()).collect();
                bail!("`{name}` fits several specs; name one of {}", files.join(", "));
            }
        }
    }
    let names: Vec<&str> = known.iter().map(|spec| spec.name.as_str()).collect();
    bail!("there is no spec `{name}`; the specs are {}", names.join(", "))
}

/// Writes `specs/NAME.md`, and lists it in the status table if there is one. On an error it does neither.
pub fn create(root: &Path, name: &str) -> Result<Created> {
    let name = valid_name(name)?;
    let file = PathBuf::from(format!("{FOLDER}/{name}.md"));
    // Some file systems do not tell letter cases apart.
    if let Some(taken) = all(root)?.iter().find(|spec| spec.name.to_lowercase() == name.to_lowercase()) {
        bail!("{} already exists; edit it, or choose another name", taken.file.display());
    }
    let table = table_with(root, name)?;
    write_template(root, &file, name).with_context(|| format!("cannot create {}", file.display()))?;
    let added_row = table.is_some();
    if let Some(table) = table {
        table.commit().inspect_err(|_| drop(fs::remove_file(root.join(&file))))?;
    }
    Ok(Created { file, added_row })
}

fn write_template(root: &Path, file: &Path, name: &str) -> io::Result<()> {
    fs::create_dir_all(root.join(FOLDER))?;
    File::create_new(root.join(file))?.write_all(TEMPLATE.replace("{name}", name).as_bytes())
}

fn valid_name(typed: &str) -> Result<&str> {
    let name = typed.trim();
    let name = name.strip_prefix("specs/").unwrap_or(name);
    let name = spec_names::stem(name).unwrap_or(name);
    ensure!(
        name.len() <= LONGEST_NAME
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)),
        "`{typed}` cannot name a spec, which is one file in {FOLDER}/; use letters, digits, `-` and `_`, as in \
         `user-login`"
    );
    ensure!(!is_readme(name), "{TABLE} is for the status table; choose another name");
    Ok(name)
}

/// The README with a row for `name`. `None` if it has no table, or has that row.
fn table_with(root: &Path, name: &str) -> Result<Option<Staged>> {
    let path = root.join(TABLE);
    let Some(bytes) = files::read(&path)? else { return Ok(None) };
    let text = encoding::decode_or_refuse(&bytes, path.display())?;
    if spec_names::row_of(&spec_table::rows(&text).unwrap_or_default(), name, None).is_some() {
        return Ok(None);
    }
    let link = format!("[{name}]({}.md)", name.replace(' ', "%20"));
    let row = spec_table::new_row(&text, &link);
    row.map(|(above, row)| Staged::new(&path, &encoding::insert_line(&bytes, above, &row))).transpose()
}
