//! `ralph spec new` and `ralph spec list`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use crate::config::files;
use crate::git::own_files::PLANNER_PLAN;
use crate::git::project::Project;
use crate::os::editor;
use crate::plan::pin::DEFAULT_PLAN;
use crate::plan::specs;
use crate::plan::tasks::TaskState;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph spec new user-login
  ralph spec list")]
pub struct Args {
    #[command(subcommand)]
    action: SpecAction,
}

#[derive(clap::Subcommand)]
enum SpecAction {
    /// Write specs/NAME.md from a template, add it to the status table, and open your editor
    #[command(after_help = "Examples:\n  ralph spec new user-login")]
    New {
        /// Such as user-login
        name: String,
    },
    /// Show each spec as done, in progress, not started or blocked
    #[command(after_help = "Examples:\n  ralph spec list\n  ralph spec list --json | jq -r '.[].name'")]
    List {
        /// Print one JSON array, with the name, file, status and source of each spec
        #[arg(long)]
        json: bool,
    },
}

#[derive(Serialize)]
struct Listed {
    name: String,
    file: PathBuf,
    status: &'static str,
    /// The file that gave the status.
    source: Option<PathBuf>,
    #[serde(skip)]
    symbol: &'static str,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let root = Project::current()?.root;
    match args.action {
        SpecAction::New { name } => new(&root, &name)?,
        SpecAction::List { json } => list(&root, json)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn new(root: &Path, name: &str) -> Result<()> {
    let created = specs::create(root, name)?;
    let listed = if created.added_row {
        format!(" and listed it as Ready in {}", specs::TABLE)
    } else {
        String::new()
    };
    writeln!(anstream::stdout(), "Created {}{listed}.", created.file.display())?;
    // The spec is there either way.
    if let Err(error) = editor::edit(&root.join(&created.file)) {
        writeln!(anstream::stderr(), "ralph: {}", text::plain(&format!("{error:#}")))?;
    }
    Ok(())
}

fn list(root: &Path, json: bool) -> Result<()> {
    let configured = files::load(root, None, Vec::new())?.files.plan;
    let plans = configured.map_or_else(|| vec![PLANNER_PLAN.into(), DEFAULT_PLAN.into()], |plan| vec![plan]);
    let mut listed = Vec::new();
    for spec in specs::all(root)? {
        let (state, source) = spec.state(root, &plans)?.unzip();
        let (symbol, status) = match state.unwrap_or(TaskState::Open) {
            TaskState::Done => ("✅", "done"),
            TaskState::InProgress => ("🔄", "in_progress"),
            TaskState::Open => ("⬜", "not_started"),
            TaskState::Blocked => ("⛔", "blocked"),
        };
        listed.push(Listed { name: spec.name, file: spec.file, status, source, symbol });
    }
    let output = match json {
        true => serde_json::to_string_pretty(&listed)?,
        false if listed.is_empty() => "No specs in specs/. Start one with `ralph spec new NAME`.".into(),
        false => table(&listed),
    };
    Ok(writeln!(anstream::stdout(), "{output}")?)
}

fn table(listed: &[Listed]) -> String {
    let width = listed.iter().map(|spec| spec.name.chars().count()).max().unwrap_or(0);
    let line = |spec: &Listed| {
        let name = text::one_line(&spec.name, usize::MAX);
        format!("{} {name:width$}  {}", spec.symbol, spec.status.replace('_', " "))
    };
    listed.iter().map(line).collect::<Vec<_>>().join("\n")
}
