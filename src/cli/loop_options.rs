//! The flags that every looping command shares.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::display::{self, Mode, Screen};
use super::plan_choice;
use crate::config::subproject;
use crate::drive::looping::request::{BUILD_PROMPT, PLAN_PROMPT};
use crate::drive::looping::{CHECK, DryRun, Flags, Loop, PLAN};
use crate::engine::status::Status;
use crate::engine::supervisor::Supervisor;
use crate::git::project::Project;
use crate::git::scm;
use crate::os::shell::sh_line;
use crate::plan::find;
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
        if resume || self.dry_run {
            let fallback = if resume { None } else { Some(here.clone()) };
            return scm::find_worktree(&here, name).or(fallback).with_context(|| {
                format!(
                    "there is no worktree `{name}` to resume in; `git worktree list` shows those that exist"
                )
            });
        }
        // Bad settings must not leave a worktree behind.
        let subproject = subproject::current(&here.root);
        let config = self.flags().load(&here.root, subproject.as_deref())?;
        let named = [config.plan.prompt_file, config.build.prompt_file, config.files.plan];
        let mut inputs = Vec::from_iter(named.into_iter().flatten());
        inputs.extend(config.subproject_files.iter().map(PathBuf::from));
        for prompt in [PLAN_PROMPT, BUILD_PROMPT] {
            inputs.extend(subproject.as_ref().map(|folder| Path::new(folder).join(prompt.name)));
        }
        let plans = find::plans(&here.root, subproject.as_deref()).candidates;
        inputs.extend(plans.into_iter().map(|plan| plan.file.into()));
        scm::open_worktree(&here, name, &inputs)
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
        if !self.check.is_empty() {
            flags.0.insert(CHECK.into(), serde_json::json!(self.check).to_string());
        }
        flags
    }
}
