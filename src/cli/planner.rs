//! `ralph-planner`, which is also `ralph planner`.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::dialogue::Dialogue;
use super::loop_options::LoopOptions;
use super::run::read_task;
use crate::config::subproject;
use crate::drive::planner::{ALL_PHASES, Planner, PlannerRequest, User};
use crate::git::Git;
use crate::git::project::Project;
use crate::{text, ui};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph-planner \"A command-line tool that finds duplicate photos\"\n  \
    ralph-planner --phase 1 -f goal.md\n  ralph-planner --yes --budget 25      # go on where it stopped, and never wait")]
pub struct Args {
    /// What is to be built. Leave it out to go on with the last goal
    #[arg(conflicts_with = "file")]
    goal: Vec<String>,
    /// Read the goal from a file, or with `-` from stdin
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The phase to run
    #[arg(long, value_enum, default_value = "all", ignore_case = true)]
    phase: PhaseChoice,
    /// Never wait for the user: the agent records its assumptions
    #[arg(short, long)]
    yes: bool,
    /// Start over, keeping the old documents as backups
    #[arg(long)]
    restart: bool,
    /// Build in a live `claude` under the hook
    #[arg(long, conflicts_with_all = ["json", "jobs"])]
    interactive: bool,
    /// Go on where it stopped, as it also does without this flag
    #[arg(long, conflicts_with = "restart")]
    resume: bool,
    #[command(flatten)]
    options: LoopOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum PhaseChoice {
    /// Also `1`
    #[value(alias = "1")]
    Requirements,
    /// Also `2`
    #[value(alias = "2")]
    Plan,
    /// Also `3`
    #[value(alias = "3")]
    Build,
    All,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let typed = if args.goal.is_empty() { None } else { Some(args.goal.join(" ")) };
    let goal = args.file.as_deref().map(read_task).transpose()?.or(typed);
    let phases = if args.phase == PhaseChoice::All {
        &ALL_PHASES[..]
    } else {
        &ALL_PHASES[args.phase as usize..][..1]
    };
    let request = PlannerRequest {
        goal: goal.as_deref(),
        phases,
        restart: args.restart,
        interactive: args.interactive,
    };
    let on_a_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    ensure!(
        on_a_terminal || !args.interactive,
        "--interactive needs a terminal; leave it out to build headless"
    );
    // The live session draws its own screen.
    args.options.no_tui |= args.interactive;
    let options = &args.options;
    let can_ask = on_a_terminal && !args.yes && !args.options.json;

    let here = own_folder()?;
    if let Some(folder) = subproject::current(&here.root) {
        writeln!(
            anstream::stderr(),
            "ralph: the planner works from the root, and reads no settings or plan in {}.",
            text::plain(&folder)
        )?;
    }
    if options.dry_run {
        let mut looping = options.open(options.project(here, args.resume)?);
        return options.show_dry_run(&Planner::new(&mut looping, &request, None)?.dry_run()?);
    }
    if here.git_dir.is_none() && env::home_dir().is_none_or(|home| Project::around(&home).root != here.root) {
        // A request that will be refused must not leave a repository behind.
        Planner::new(&mut options.open(here.clone()), &request, None)?;
        Git::at(&here.root).init()?;
        writeln!(
            anstream::stderr(),
            "Ran `git init` in {}, which had no repository of its own.",
            text::plain(&here.root.to_string_lossy())
        )?;
    }
    let project = options.project(Project::current()?, args.resume)?;
    let mut build = None;
    let code = options.drive(options.open(project.clone()), |looping, again, screen| {
        let dialogue = Dialogue { screen, interrupt: looping.supervisor.interrupt.clone() };
        let request = PlannerRequest { restart: request.restart && !again, ..request };
        let user = if can_ask { Some(&dialogue as &dyn User) } else { None };
        let status = Planner::new(looping, &request, user)?.work()?;
        build = Planner::build_run(looping)?.filter(|_| phases.last() == ALL_PHASES.last());
        Ok(status)
    })?;
    if let Some(run) = build.filter(|_| !options.json) {
        let supervisor = options.open(project).supervisor;
        let report = supervisor.report(&supervisor.compared_with_now(run), true);
        let page = ui::report::markdown(&report);
        // An output that was closed has ended the run already, and the exit code says so.
        let _ = writeln!(anstream::stdout(), "\n{page}");
    }
    Ok(code)
}

/// The project around the working directory. A repository of the home folder's dotfiles is none.
fn own_folder() -> Result<Project> {
    let project = Project::current()?;
    let folder = env::current_dir().and_then(dunce::canonicalize).context("the working directory is gone")?;
    let is_home = env::home_dir()
        .and_then(|home| dunce::canonicalize(home).ok())
        .is_some_and(|home| home == project.root);
    Ok(if is_home && folder != project.root { Project { root: folder, git_dir: None } } else { project })
}
