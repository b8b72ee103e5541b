//! `ralph run`, `ralph plan` and `ralph build`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::loop_options::LoopOptions;
use super::plan_choice;
use crate::config::subproject;
use crate::drive::looping::commands::LoopJob;
use crate::drive::looping::{Loop, PLAN};
use crate::engine::run::LONGEST_TASK_MEGABYTES;
use crate::git::project::Project;
use crate::os::encoding;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph run -p \"make the importer handle CSV\" --budget 5\n  \
    ralph run -f task.md --agent codex --worktree csv\n  ralph run --max-time 8h      # plan if there is no plan, then build\n  \
    ralph run --resume --max 30")]
pub struct RunArgs {
    /// The task. Without one, plan if there is no plan yet, then build
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "file")]
    prompt: Option<String>,
    /// Read the task from a file, or with `-` from stdin
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Taken only to say how a task is given.
    #[arg(hide = true)]
    words: Vec<String>,
    #[command(flatten)]
    common: Args,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ralph build --budget 20\n  ralph build --plan prd.json --jobs 4\n  ralph build --spec login --worktree login"
)]
pub struct BuildArgs {
    /// Build this spec alone
    #[arg(long, value_name = "NAME", conflicts_with = "plan")]
    spec: Option<String>,
    #[command(flatten)]
    common: Args,
}

#[derive(clap::Args)]
pub struct Args {
    /// Go on with the latest run, keeping its task, counters and spend
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    options: LoopOptions,
}

pub fn run(args: RunArgs) -> Result<ExitCode> {
    ensure!(
        args.words.is_empty(),
        "a task takes a flag and quotes, as in `ralph run -p \"TASK\"` or `ralph run -f FILE`"
    );
    let task = args.file.as_deref().map(read_task).transpose()?.or(args.prompt);
    work(task.map_or(LoopJob::PlanAndBuild, LoopJob::Task), args.common)
}

pub fn plan(args: Args) -> Result<ExitCode> {
    work(LoopJob::Plan, args)
}

pub fn build(args: BuildArgs) -> Result<ExitCode> {
    work(LoopJob::Build { spec: args.spec }, args.common)
}

fn work(job: LoopJob, Args { resume, options }: Args) -> Result<ExitCode> {
    ensure!(
        !options.has_jobs() || matches!(job, LoopJob::Build { spec: None } | LoopJob::PlanAndBuild),
        "--jobs shares out the tasks of a whole plan; use it with `ralph build`"
    );
    let here = Project::current()?;
    let subproject = subproject::current(&here.root);
    let mut looping = Loop { subproject, ..options.open(options.project(here, resume)?) };
    if resume {
        looping.check_is_the_same_job(&job)?;
    } else if !options.json
        && let Some(file) = plan_choice::ask(&looping.rival_plans(&job)?)?
    {
        looping.flags.0.insert(PLAN.into(), file.clone());
    }
    let first = if resume { &LoopJob::Resume } else { &job };
    if options.dry_run {
        return options.show_dry_run(&looping.dry_run_job(first)?);
    }
    options.drive(looping, |looping, again, _| looping.work(if again { &LoopJob::Resume } else { first }))
}

pub fn read_task(file: &Path) -> Result<String> {
    let longest = LONGEST_TASK_MEGABYTES << 20;
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(longest as u64 + 1).read_to_end(&mut bytes);
    let name = file.display();
    if file == Path::new("-") {
        read(&mut io::stdin()).context("cannot read the task from stdin")?;
    } else {
        std::fs::File::open(file)
            .and_then(|mut file| read(&mut file))
            .with_context(|| format!("cannot read the task from {name}"))?;
    }
    ensure!(
        bytes.len() <= longest,
        "the task is over {LONGEST_TASK_MEGABYTES} MB; leave it in a file and name the file in the task"
    );
    // UTF-8 is passed on as it is, line endings and all.
    let task = match str::from_utf8(&bytes) {
        Ok(text) => text.trim_start_matches('\u{feff}').to_owned(),
        Err(_) => encoding::decode_or_refuse(&bytes, &name)?,
    };
    ensure!(!task.contains('\0'), "{name} is not text; save it as UTF-8");
    Ok(task)
}
