//! The flags that every looping command shares.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::display::{self, Mode, Screen};
use super::plan_choice;
use super::verify::tell;
use crate::config::subproject;
use crate::drive::looping::{CHECK, DryRun, Flags, JOBS, Loop, PLAN};
use crate::drive::worktrees::Origin;
use crate::engine::status::Status;
use crate::engine::supervisor::Supervisor;
use crate::gates::{Effects, Stopped};
use crate::git::project::Project;
use crate::git::worktree::Worktree;
use crate::os::interrupt::Interrupt;
use crate::os::shell::sh_line;
use crate::text;

#[derive(clap::Args)]
pub struct LoopOptions {
    /// The most iterations; 0 is unlimited
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    max: Option<String>,
    /// The most to spend, in dollars
    #[arg(long, value_name = "USD", allow_hyphen_values = true)]
    budget: Option<String>,
    /// The longest to run, such as 90m or 8h
    #[arg(long, value_name = "TIME")]
    max_time: Option<String>,
    /// The test command, in place of the detected one
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// A further command that must exit 0 before the run is complete; may be repeated
    #[arg(long, value_name = "CMD", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    check: Vec<String>,
    /// Let tests that failed before the run go on failing
    #[arg(long)]
    allow_failing: bool,
    /// Have a second agent review the work before the run is complete
    #[arg(long)]
    review: bool,
    /// The plan to finish, in place of the one that ralph finds
    #[arg(long, value_name = "FILE", value_parser = plan_choice::from_root)]
    plan: Option<String>,
    /// claude, codex, copilot, opencode, gemini or amp
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The model that the agent is to use
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Work in a worktree with its own branch and run, so that loops can go side by side
    #[arg(long, value_name = "NAME")]
    worktree: Option<String>,
    /// Build up to N of the plan's tasks at once, each in a worktree, and merge each when it is verified
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    jobs: Option<u32>,
    /// Print the agent's command and the prompt, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print plain lines, also on a terminal
    #[arg(long)]
    pub no_tui: bool,
    /// Print one JSON event a line
    #[arg(long)]
    pub json: bool,
}

impl LoopOptions {
    /// The working tree that the command is to work in.
    pub fn project(&self, here: Project, resume: bool) -> Result<Project> {
        let Some(name) = &self.worktree else { return Ok(here) };
        let existing = Worktree::find(&here, name);
        ensure!(
            existing.is_some() || !resume,
            "there is no worktree `{name}` to resume in; `ralph status` lists those that exist"
        );
        if self.dry_run {
            Worktree::branch_for(&here, name)?;
            return Ok(existing.map_or(here, |worktree| worktree.project));
        }
        // Bad settings must not leave a worktree behind.
        let config = self.flags().load(&here.root, subproject::current(&here.root).as_deref())?;
        let origin = Origin { project: &here, config: &config };
        let interrupt = Interrupt::on_signals()?;
        let mut watchdog = || interrupt.control();
        let announce =
            |_, command: &str| tell(&format!("Preparing the worktree: `{}`", text::one_line(command, 200)));
        let worktree = origin
            .open(name, &mut Effects::unlogged(config.output.truncate_chars, &mut watchdog, &announce))?;
        ensure!(!interrupt.is_raised(), Stopped);
        origin.warning_about(&worktree).inspect(|warning| tell(&format!("Warning: {warning}")));
        Ok(worktree.project)
    }

    pub fn has_jobs(&self) -> bool {
        self.jobs.is_some()
    }

    pub fn open(&self, project: Project) -> Loop {
        Loop { supervisor: Supervisor::new(project), flags: self.flags(), subproject: None }
    }

    /// Runs `work` under the chosen view. It is called again, with `true`, each time the user restarts.
    pub fn drive(
        &self,
        looping: Loop,
        work: impl FnMut(&mut Loop, bool, &Screen) -> Result<Status>,
    ) -> Result<ExitCode> {
        display::drive(Mode::choose(self.json, self.no_tui), looping, work)
    }

    pub fn show_dry_run(&self, dry_run: &DryRun) -> Result<ExitCode> {
        let output = if self.json {
            serde_json::to_string(dry_run)?
        } else {
            let DryRun { announcement, command, prompt } = dry_run;
            let command =
                sh_line(command.iter().map(String::as_str)).context("the agent's command holds a NUL")?;
            text::plain(&format!(
                "{}\nCommand: {command}\n\nThe prompt, on its stdin:\n\n{}",
                announcement.join("\n"),
                prompt.trim_end()
            ))
        };
        writeln!(anstream::stdout(), "{output}")?;
        Ok(ExitCode::SUCCESS)
    }

    fn flags(&self) -> Flags {
        let given = [
            ("--max", &self.max),
            ("--budget", &self.budget),
            ("--max-time", &self.max_time),
            ("--test", &self.test),
            (PLAN, &self.plan),
            ("--agent", &self.agent),
            ("--model", &self.model),
            ("--worktree", &self.worktree),
        ];
        let mut flags = Flags(
            given.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?))).collect(),
        );
        for (name, is_given) in [("--allow-failing", self.allow_failing), ("--review", self.review)] {
            if is_given {
                flags.0.insert(name.into(), "true".into());
            }
        }
        flags.0.extend(self.jobs.map(|count| (JOBS.to_owned(), count.to_string())));
        if !self.check.is_empty() {
            flags.0.insert(CHECK.into(), serde_json::json!(self.check).to_string());
        }
        flags
    }
}
