//! ralph's own files, which are neither progress nor dirt.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::gitignore::ignore_line;
use super::project::Project;

pub const PLANNER_STATE: &str = ".ralph-planner-state.json";
pub const REQUIREMENTS: &str = ".ralph-requirements.md";
pub const PLANNER_PLAN: &str = ".ralph-plan.md";
pub const PLANNER_BACKUPS: &str = ".ralph/backups";
/// The checklists that tasks have in their own text.
pub const TASK_CHECKLISTS: &str = ".ralph/checklists";
pub const STORE_OUTSIDE_GIT: &str = ".ralph/runs";
pub const WORKTREES: &str = ".ralph/worktrees";
/// Claude Code keeps its linked worktrees inside the main one.
const CLIENT_WORKTREES: &str = ".claude/worktrees";

/// The files and folders that are ralph's, as paths from the root in the form that git writes.
#[derive(Clone, Default)]
pub struct OwnFiles(Vec<String>);

impl OwnFiles {
    pub fn of(root: &Path, files: &RunFiles) -> OwnFiles {
        let fixed = [
            PLANNER_STATE,
            REQUIREMENTS,
            PLANNER_PLAN,
            PLANNER_BACKUPS,
            TASK_CHECKLISTS,
            STORE_OUTSIDE_GIT,
            WORKTREES,
            CLIENT_WORKTREES,
        ]
        .map(String::from);
        let sets = [files, &RunFiles::default(), &RunFiles::v1()];
        let named = sets
            .iter()
            .flat_map(|files| [&files.state, &files.progress])
            .filter_map(|path| within(root, path));
        OwnFiles(named.chain(fixed).collect())
    }

    pub fn contains(&self, path: &str) -> bool {
        self.0.iter().any(|own| {
            path.strip_prefix(own.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }
}

/// Keeps these files out of `git status` without touching a tracked file.
pub fn hide(project: &Project, files: &[&Path]) -> Result<()> {
    let Some(folder) = project.common_dir().map(|dir| dir.join("info")) else { return Ok(()) };
    let path = folder.join("exclude");
    let present = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
    let wanted = files.iter().filter_map(|file| within(&project.root, file)).map(|file| ignore_line(&file));
    let missing: String =
        wanted.filter(|line| !present.lines().any(|seen| seen == line)).map(|line| line + "\n").collect();
    if missing.is_empty() {
        return Ok(());
    }
    let separator = if present.is_empty() || present.ends_with('\n') { "" } else { "\n" };
    fs::create_dir_all(&folder)
        .and_then(|()| OpenOptions::new().append(true).create(true).open(&path))
        .and_then(|mut file| file.write_all(format!("{separator}{missing}").as_bytes()))
        .with_context(|| format!("cannot write {}; make it writable", path.display()))
}

/// `path` from the root with forward slashes, unless it lies outside.
pub fn within(root: &Path, path: &Path) -> Option<String> {
    let mut names = Vec::new();
    for part in root.join(path).strip_prefix(root).ok()?.components() {
        match part {
            Component::ParentDir => drop(names.pop()?),
            Component::Normal(name) => names.push(name.to_string_lossy().into_owned()),
            _ => {}
        }
    }
    Some(names.join("/"))
}

/// Where a run keeps its state and its progress log. Each path is relative to the root, or absolute.
#[derive(Clone, Debug, PartialEq)]
pub struct RunFiles {
    pub state: PathBuf,
    pub progress: PathBuf,
}

impl Default for RunFiles {
    fn default() -> Self {
        RunFiles { state: ".ralph-v2-state.json".into(), progress: ".ralph-v2-progress.log".into() }
    }
}

impl RunFiles {
    pub fn v1() -> Self {
        RunFiles { state: ".ralph-state.json".into(), progress: ".ralph-progress.log".into() }
    }
}
