//! Carries out the commits, rollbacks, pulls and pushes that `decide` orders, and tells the user of each.

mod safe_point;

use std::path::Path;

use anyhow::Result;

use self::safe_point::SafePoint;
use super::agent::{self, LoopAgent};
use super::jobs;
use crate::config::Config;
use crate::engine::contract::Contract;
use crate::engine::event::{Event, SourceAction};
use crate::engine::evidence::ActionOutcome;
use crate::engine::run::Run;
use crate::engine::supervisor::{Actions, Supervisor};
use crate::engine::turn::Automation;
use crate::engine::verdict::Action;
use crate::git::own_files::OwnFiles;
use crate::git::scm::{Pull, Push, Scm};
use crate::git::{without_location, without_prompts};
use crate::messages::loop_prompt;
use crate::os::process::{Control, Exit, Job, JobEvent};
use crate::os::shell;
use crate::text;

const COMMIT_TASK: &str = "commit";

/// What came of an action, and what the next agent must hear of it.
type Performed = (ActionOutcome, Option<String>);

pub struct GitAutomation<'a> {
    supervisor: &'a Supervisor,
    config: &'a Config,
    agent: &'a LoopAgent<'a>,
    /// The tree before this iteration's first attempt, if its tests passed.
    safe_point: Option<SafePoint>,
}

impl Actions for GitAutomation<'_> {
    fn perform(&mut self, action: &Action, run: &Run) -> Result<Performed> {
        Ok(match action {
            Action::MarkSafePoint => (self.mark_safe_point(run), None),
            Action::Commit { ask_for_message } => self.commit(run, *ask_for_message)?,
            Action::RollBack(tests) => self.undo_iteration(run, tests),
            Action::Pull => (self.pull(run), None),
            Action::Merge => (jobs::merge(self.supervisor, self.config, run)?, None),
            Action::Push => (self.push(run), None),
            Action::RunTasks => (self.run_other_tasks(run), None),
        })
    }
}

impl<'a> GitAutomation<'a> {
    pub fn new(supervisor: &'a Supervisor, config: &'a Config, agent: &'a LoopAgent) -> Self {
        GitAutomation { supervisor, config, agent, safe_point: None }
    }

    /// What the settings ask for in this run.
    pub fn allowed(&self, run: &Run) -> Automation {
        // The planner's first phases leave the project alone.
        if run.contract == Contract::PLANNERS_DOCUMENT {
            return Automation::default();
        }
        let in_git = self.supervisor.project.git_dir.is_some();
        Automation {
            commit: self.config.scm.tasks.iter().any(|task| task.trim() == COMMIT_TASK),
            test: in_git && self.config.regent.rollback_on_test_failure && run.contract.checks_work(),
            roll_back: self.safe_point.is_some(),
            check_ticks: run.rules.gates.on_tick,
            pull: in_git && self.config.git.auto_pull_rebase,
            merge: self.supervisor.build.is_some(),
            push: in_git && self.config.git.auto_push,
            tasks: self.other_tasks().next().is_some(),
        }
    }

    fn commit(&self, run: &Run, ask_for_message: bool) -> Result<Performed> {
        let command = self.config.scm.command.trim();
        if Path::new(command).file_stem().is_none_or(|program| program != "git") {
            let message = self.commit_message(run, &run.last_words, ask_for_message)?;
            let words = shell::words(command).unwrap_or_default();
            let program = words.first().map_or(command, String::as_str);
            let job = Job::new(program, &self.supervisor.project.root, run.rules.gates.timeout);
            let job = job.args(words.iter().skip(1)).args([COMMIT_TASK, "-m", &message]);
            return Ok((
                self.run_task(run, SourceAction::Commit, &format!("{command} {COMMIT_TASK}"), job),
                None,
            ));
        }
        if self.supervisor.project.git_dir.is_none() {
            return Ok((ActionOutcome::NotDone, None));
        }
        Ok(match self.commit_with_git(run, ask_for_message) {
            Ok(None) => (ActionOutcome::NotDone, None),
            Ok(Some(summary)) => (self.report(run, SourceAction::Commit, true, summary), None),
            Err(error) => {
                let advice = format!("ralph could not commit the last turn's work: {error:#}");
                (self.report(run, SourceAction::Commit, false, format!("{error:#}")), Some(advice))
            }
        })
    }

    /// Returns the commit's id and subject, if there was anything to commit.
    fn commit_with_git(&self, run: &Run, ask_for_message: bool) -> Result<Option<String>> {
        let byproducts = &run.checkout.rewritten;
        let Some(changes) = self.scm(run, |scm| scm.uncommitted(byproducts))? else { return Ok(None) };
        let message = self.commit_message(run, &changes, ask_for_message)?;
        if self.is_stopped(run) {
            return Ok(None);
        }
        let commit = self.scm(run, |scm| scm.commit(byproducts, &message))?;
        Ok(commit.map(|id| format!("{} {}", id.short(), message.lines().next().unwrap_or_default())))
    }

    /// The work is committed even if the agent cannot be asked.
    fn commit_message(&self, run: &Run, changes: &str, ask: bool) -> Result<String> {
        let iteration = run.ledger().iteration;
        let fallback = format!("Save the work of iteration {iteration}");
        if !ask {
            return Ok(fallback);
        }
        let prompt = loop_prompt::for_commit_message(changes);
        let finished =
            self.agent.ask(self.supervisor, run, &prompt, &format!("{iteration:03}-commit-message"));
        self.supervisor.record(run, vec![agent::cost_of(&finished, false)])?;
        Ok(finished
            .attempt
            .outcome
            .ok()
            .and_then(|reply| loop_prompt::commit_message(&reply))
            .unwrap_or(fallback))
    }

    fn pull(&self, run: &Run) -> ActionOutcome {
        match self.scm(run, |scm| scm.pull()) {
            Pull::UpToDate => self.report(run, SourceAction::Pull, true, "up to date".into()),
            Pull::Pulled { how } => self.report(run, SourceAction::Pull, true, how),
            Pull::Skipped { why } => self.report(run, SourceAction::Pull, true, why),
            Pull::Failed { why } => self.report(run, SourceAction::Pull, false, why),
            Pull::Conflict { files } => {
                let text = format!("conflicts in {}; nothing was changed", files.join(", "));
                self.report(run, SourceAction::Pull, false, text);
                ActionOutcome::Conflict(files)
            }
        }
    }

    fn push(&self, run: &Run) -> ActionOutcome {
        match self.scm(run, |scm| scm.push()) {
            Push::Pushed { to } => self.report(run, SourceAction::Push, true, format!("pushed to {to}")),
            Push::UpToDate => self.report(run, SourceAction::Push, true, "nothing to push".into()),
            Push::Skipped { why } | Push::Failed { why } => self.report(run, SourceAction::Push, false, why),
        }
    }

    fn other_tasks(&self) -> impl Iterator<Item = &'a str> {
        self.config.scm.tasks.iter().map(|task| task.trim()).filter(|task| *task != COMMIT_TASK)
    }

    fn run_other_tasks(&self, run: &Run) -> ActionOutcome {
        for task in self.other_tasks() {
            if self.is_stopped(run) {
                return ActionOutcome::NotDone;
            }
            if task.split_whitespace().any(|word| word == "push")
                && let Err(error) = self.scm(run, |scm| scm.ensure_nothing_of_the_users_is_pushed())
            {
                self.report(run, SourceAction::Task, false, format!("{error:#}"));
                continue;
            }
            let line = format!("{} {task}", self.config.scm.command);
            let job = Job::shell(&line, &self.supervisor.project.root, run.rules.gates.timeout);
            self.run_task(run, SourceAction::Task, &line, job);
        }
        ActionOutcome::Done
    }

    fn run_task(&self, run: &Run, action: SourceAction, line: &str, job: Job) -> ActionOutcome {
        let mut watchdog = self.supervisor.watchdog(run);
        let mut output = String::new();
        let job = without_prompts(without_location(job));
        let exit = job.watch(|activity| match activity {
            JobEvent::Stdout(bytes) | JobEvent::Stderr(bytes) => {
                output = text::tail(&format!("{output}{}", String::from_utf8_lossy(bytes)), 400);
                Control::Continue
            }
            JobEvent::Tick => watchdog(),
        });
        let failure = match exit {
            Ok(Exit::Code(0)) => return self.report(run, action, true, format!("`{line}` exited 0")),
            Ok(Exit::Code(code)) => format!("exited {code}: {output}"),
            Ok(Exit::TimedOut) => "timed out".into(),
            Ok(Exit::Killed | Exit::Stopped) => "was stopped".into(),
            Err(error) => format!("could not start: {error}"),
        };
        self.report(run, action, false, format!("`{line}` {failure}"))
    }

    /// Nothing is begun after a signal or a cancel: a quick command would be over before its watchdog looked.
    fn is_stopped(&self, run: &Run) -> bool {
        self.supervisor.interrupt.is_raised() || !self.supervisor.goes_on(run)
    }

    fn scm<T>(&self, run: &Run, act: impl FnOnce(&mut Scm) -> T) -> T {
        let project = &self.supervisor.project;
        act(&mut Scm {
            project,
            own: &OwnFiles::of(&project.root, &run.files),
            ownership: &run.pins.ownership,
            start: run.pins.commit.as_ref(),
            snapshot: run.pins.snapshot.as_ref(),
            watchdog: &mut self.supervisor.watchdog(run),
        })
    }

    fn report(&self, run: &Run, action: SourceAction, ok: bool, text: String) -> ActionOutcome {
        self.supervisor
            .record_events(run, vec![Event::Source { action, ok, text: text::one_line(&text, 600) }]);
        if ok { ActionOutcome::Done } else { ActionOutcome::NotDone }
    }
}
