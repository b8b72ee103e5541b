//! `ralph init`: sets a project up for a client to run the hook, or undoes that.

mod advice;
mod draft;
mod install;
pub mod json_edit;
mod program;
mod remove;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::draft::Draft;
use self::program::Program;
use super::checklist::{self, BOLD};
use crate::agents::host::{Host, Template};
use crate::drive::looping::request::{BUILD_PROMPT, PLAN_PROMPT, PromptFile};
use crate::drive::planner;
use crate::gates::review;
use crate::git::project::Project;
use crate::text;

const CONFIG: Template = Template {
    file: "ralph.toml",
    content: include_str!("../../../templates/init/ralph.toml"),
    earlier: &[],
    purpose: "limits and gates, all optional",
};

fn prompts() -> impl Iterator<Item = Template> {
    let of_the_review = PromptFile { name: review::TEMPLATE_FILE, built_in: review::TEMPLATE };
    let prompts = [PLAN_PROMPT, BUILD_PROMPT].into_iter().chain(planner::PROMPTS).chain([of_the_review]);
    prompts.map(|prompt| Template {
        file: prompt.name,
        content: prompt.built_in,
        earlier: &[],
        purpose: "a built-in prompt, yours to edit",
    })
}

const GITIGNORE: &str = ".gitignore";
const IGNORED: [&str; 6] = [
    ".ralph-v2-state.json",
    ".ralph-v2-progress.log",
    ".ralph-state.json",
    ".ralph-progress.log",
    ".ralph-planner-state.json",
    ".ralph/settings.local.json",
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph init
  ralph init --local --always
  ralph init --agent codex
  ralph init --remove")]
pub struct Args {
    /// The client to run the hook in [default: claude; with --remove, all]
    #[arg(long, value_enum, ignore_case = true)]
    agent: Option<Host>,
    /// Use .claude/settings.local.json, which is yours alone, instead of the shared settings.json
    #[arg(long)]
    local: bool,
    /// Supervise every new session, not only those that ask for it with /ralph ($ralph in Codex)
    #[arg(long, conflicts_with = "remove")]
    always: bool,
    /// Also write out the prompts of `ralph plan`, `ralph build`, the planner and the review, for you to edit
    #[arg(long, conflicts_with = "remove")]
    prompts: bool,
    /// Take out what `ralph init` added
    #[arg(long)]
    remove: bool,
}

impl Args {
    fn client(&self) -> Host {
        self.agent.unwrap_or_default()
    }

    fn settings_file(&self) -> &'static str {
        let places = &self.client().row().settings;
        match places.local {
            Some(local) if self.local => local,
            _ => places.shared,
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let host = args.client().row();
    ensure!(
        !args.local || host.settings.local.is_some(),
        "{} has no local settings file: leave out --local, and do not commit {}",
        host.name,
        host.settings.shared
    );
    let project = Project::current()?;
    if args.remove { take_out(&project, &args) } else { set_up(&project, &args) }?;
    Ok(ExitCode::SUCCESS)
}

fn set_up(project: &Project, args: &Args) -> Result<()> {
    let main_checkout = project.main_tree().root;
    ensure!(
        main_checkout == project.root || !args.client().row().settings.shared_is_the_main_checkouts,
        "in a worktree, {} reads hooks only from the main checkout. Run this command in {}",
        args.client().name(),
        main_checkout.display()
    );
    let program = Program::running()?;
    let mut draft = Draft::new(project);
    let items = install::all(&mut draft, args, &program.hook_line(args.client(), args.always)?)?;
    let headline = if draft.save()? { "ralph is set up in" } else { "ralph was already set up in" };

    let mut out = anstream::stdout();
    writeln!(out, "{BOLD}{headline} {}{BOLD:#}", text::plain(&project.root.to_string_lossy()))?;
    checklist::print(&mut out, &items)?;
    checklist::print(&mut out, &advice::all(project, args, &program))?;
    let client = args.client();
    let start = client.row().how_to_start;
    let (how, prefix) = if args.always {
        (format!("{start}. Every new session is supervised, so just give it a task"), String::new())
    } else {
        (format!("{start} and give it a task"), format!("{} ", client.command()))
    };
    writeln!(out, "\nNext, {how}:\n")?;
    writeln!(out, "  {BOLD}{prefix}make the importer handle CSV; the tests must pass{BOLD:#}\n")?;
    writeln!(out, "`ralph doctor` proves that it works, and `{} --remove` undoes it.", client.init())?;
    Ok(())
}

fn take_out(project: &Project, args: &Args) -> Result<()> {
    let mut draft = Draft::new(project);
    let items = remove::all(&mut draft, args)?;
    let headline = if draft.save()? { "Undid `ralph init` in" } else { "Nothing to remove in" };

    let mut out = anstream::stdout();
    writeln!(out, "{BOLD}{headline} {}{BOLD:#}", text::plain(&project.root.to_string_lossy()))?;
    Ok(checklist::print(&mut out, &items)?)
}
