//! Arguments and wiring, a file per command.

mod approve;
mod cancel;
mod checklist;
mod completions;
mod config;
mod demo;
mod dialogue;
mod display;
mod doctor;
mod help;
mod history;
mod hook;
mod init;
mod job;
mod loop_options;
mod man;
mod merge;
mod note;
mod plan_choice;
mod planner;
mod printer;
mod report;
mod run;
mod spec;
mod status;
mod target;
#[cfg(test)]
mod tests;
mod undo;
mod verify;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::engine::status::Status;
use crate::gates::Stopped;
use crate::text;

/// Bad usage or configuration.
const USAGE_ERROR: u8 = 2;

/// Keeps a coding agent working until the job is verifiably done, and stops it when going on is
/// pointless or too costly.
#[derive(Parser)]
#[command(name = "ralph", version, help_template = help::template())]
#[command(after_help = "Examples:
  ralph demo                     # watch a run, with no agent or key
  ralph init                     # then type /ralph TASK in Claude Code
  ralph run -p 'fix the build'   # loop with a fresh agent each turn")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Takes a one-line goal through requirements and a plan to verified code.
#[derive(Parser)]
#[command(name = "ralph-planner", version)]
struct PlannerCli {
    #[command(flatten)]
    args: planner::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Judge one event from the agent's client; `ralph init` registers this
    Hook(hook::Args),
    /// Loop on a task with a fresh agent each iteration; with no task, plan and then build
    Run(run::RunArgs),
    /// Have the agent write or refresh the plan
    #[command(after_help = "Examples:\n  ralph plan\n  ralph plan --max 5 --model opus")]
    #[command(mut_arg("jobs", |jobs| jobs.hide(true)))]
    Plan(run::Args),
    /// Have the agent work through the plan or the specs
    Build(run::BuildArgs),
    /// Take a goal through requirements, plan and build; the same as `ralph-planner`
    #[command(after_help = "Examples:\n  ralph planner 'A tool that finds duplicate photos'")]
    Planner(planner::Args),
    /// Add a note to the agent's next prompt, from any terminal
    Note(note::Args),
    /// Show how the latest run stands, and why
    Status(status::Args),
    /// Follow the active run live, from any terminal, or replay the last one
    Watch(watch::Args),
    /// End the active run, from any terminal
    #[command(after_help = "Examples:\n  ralph cancel")]
    Cancel(target::Target),
    /// Accept the findings of a run that needs a review, and end it as approved
    #[command(after_help = "Examples:\n  ralph report    # read the findings first\n  ralph approve")]
    Approve(target::Target),
    /// Merge a worktree's finished run into this branch, if the gates pass on the merged content
    Merge(merge::Args),
    /// Start a spec, or list the specs and how each stands
    Spec(spec::Args),
    /// Show each setting's value and where it came from
    Config(config::Args),
    /// Set this project up for Claude Code, Codex, Copilot or Gemini
    Init(init::Args),
    /// Prove that the set-up works, and say how to fix what does not
    Doctor(doctor::Args),
    /// Run the gates now, with no agent, for example to check a pull request
    Verify(verify::Args),
    /// Print a run's evidence, as Markdown for a pull request
    Report(report::Args),
    /// Take a run's own commits back, with one new commit
    Undo(undo::Args),
    /// List this working tree's runs
    History(history::Args),
    /// Watch ralph supervise a scripted agent; needs no agent, key or network
    #[command(after_help = "Examples:\n  ralph demo")]
    Demo(demo::Args),
    /// Print a script that completes commands and flags in your shell
    Completions(completions::Args),
    /// Write a man page for each program and command
    Man(man::Args),
}

/// The definitions that help, completions and man pages share.
fn programs() -> Vec<clap::Command> {
    vec![Cli::command(), PlannerCli::command()]
}

/// The `ralph` program.
pub fn ralph() -> ExitCode {
    if let Some(args) = hook::own_arguments() {
        return hook::run(args);
    }
    if let Some(name) = job::asked_for() {
        return finish(job::run(&name));
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && calls_the_hook() => {
            return hook::bad_usage(&error);
        }
        Err(error) => error.exit(),
    };
    finish(match cli.command {
        Command::Hook(args) => Ok(hook::run(args)),
        Command::Run(args) => run::run(args),
        Command::Plan(args) => run::plan(args),
        Command::Build(args) => run::build(args),
        Command::Planner(args) => planner::run(args),
        Command::Note(args) => note::run(args),
        Command::Status(args) => status::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Approve(target) => approve::run(target),
        Command::Cancel(target) => cancel::run(target),
        Command::Merge(args) => merge::run(args),
        Command::Spec(args) => spec::run(args),
        Command::Config(args) => config::run(args),
        Command::Init(args) => init::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Report(args) => report::run(args),
        Command::Undo(args) => undo::run(args),
        Command::History(args) => history::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Man(args) => man::run(args),
    })
}

/// The `ralph-planner` program.
pub fn ralph_planner() -> ExitCode {
    finish(job::asked_for().map_or_else(|| planner::run(PlannerCli::parse().args), |name| job::run(&name)))
}

/// Also with a stray flag in front of the command.
fn calls_the_hook() -> bool {
    std::env::args_os()
        .skip(1)
        .find(|arg| !arg.as_encoded_bytes().starts_with(b"-"))
        .is_some_and(|word| word == "hook")
}

/// The one place where errors are printed.
fn finish(result: anyhow::Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        let closed_pipe = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|io| io.kind() == std::io::ErrorKind::BrokenPipe);
        if closed_pipe {
            return ExitCode::from(141);
        }
        if error.is::<Stopped>() {
            return ExitCode::from(Status::Interrupted.exit_code());
        }
        // With stderr closed too, the exit code is all that is left to say it.
        let _ = writeln!(anstream::stderr(), "ralph: {}", text::plain(&format!("{error:#}")));
        ExitCode::from(USAGE_ERROR)
    })
}
