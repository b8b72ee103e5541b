//! What the loop does with a turn's work: guardrails, commit, rollback and pull before the gates; push
//! and the other tasks after them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::attempt::Client;
use crate::config::Config;
use crate::config::rules::Goal;
use crate::engine::event::{Event, SourceAction};
use crate::engine::run::Run;
use crate::engine::supervisor::{Hearing, Supervisor};
use crate::engine::turn::{Probe, Trigger, Turn};
use crate::gates::result::{AbnormalExit, Gate, GateResult, Outcome};
use crate::git::NO_PROMPTS;
use crate::git::own_files::OwnFiles;
use crate::git::scm::{Mark, Pull, Push, Rollback, Scm};
use crate::os::process::{Activity, Control, Exit, Job};
use crate::os::shell;
use crate::os::files::{self, Staged};
use crate::{messages, text};

const COMMIT_TASK: &str = "commit";

pub struct Source<'a> {
    supervisor: &'a Supervisor,
    config: &'a Config,
    client: &'a Client<'a>,
    /// The content that the tests last ran on, and whether they passed.
    tested: Option<(String, bool)>,
    /// The tree before this iteration's first attempt, if its tests passed.
    safe_point: Option<SafePoint>,
    iteration_begun: Option<u32>,
    advice: Vec<String>,
}

struct SafePoint {
    mark: Mark,
    /// A plan that git does not track, with its content: its ticks must go with the work that earned them.
    plan: Option<(PathBuf, Vec<u8>)>,
}

impl<'a> Source<'a> {
    pub fn new(supervisor: &'a Supervisor, config: &'a Config, client: &'a Client) -> Self {
        Source {
            supervisor,
            config,
            client,
            tested: None,
            safe_point: None,
            iteration_begun: None,
            advice: Vec::new(),
        }
    }

    /// What the agent must hear about the last turn's work.
    pub fn take_advice(&mut self) -> Vec<String> {
        std::mem::take(&mut self.advice)
    }

    pub fn before_turn(&mut self, run: &mut Run) -> Result<()> {
        let is_a_retry = self.iteration_begun.replace(run.ledger.iteration) == Some(run.ledger.iteration);
        if is_a_retry || !self.rolls_back(run) {
            return Ok(());
        }
        if self.tested.as_ref().is_none_or(|(content, _)| *content != run.observed.content) {
            let passed = self
                .supervisor
                .check_between_turns(run, Gate::Tests)?
                .is_some_and(|tests| tests.result == Outcome::Pass);
            self.tested = Some((run.observed.content.clone(), passed));
        }
        let is_green = self.tested.as_ref().is_some_and(|(_, passed)| *passed);
        self.safe_point = is_green.then(|| self.mark(run)).transpose().unwrap_or_else(|error| {
            self.supervisor
                .tell(run, vec![Event::warning(format!("This iteration cannot be rolled back: {error:#}"))]);
            None
        });
        Ok(())
    }

    pub fn before_the_gates(&mut self, hearing: &mut Hearing) -> Result<()> {
        if hearing.run.rules.goal == Goal::Documented {
            return Ok(());
        }
        if hearing.run.rules.goal.has_gates() && !hearing.probe(Probe::Gate(Gate::Guardrails)) {
            return Ok(());
        }
        if self.tasks(hearing).any(|task| task == COMMIT_TASK) {
            self.commit(hearing)?;
        }
        if self.rolls_back(&hearing.run) && !self.test_or_roll_back(hearing) {
            return Ok(());
        }
        if self.config.git.auto_pull_rebase
            && self.supervisor.project.git_dir.is_some()
            && !self.is_stopped(&hearing.run)
        {
            self.pull(hearing);
        }
        Ok(())
    }

    pub fn after_the_gates(&mut self, hearing: &mut Hearing) {
        let run = &hearing.run;
        let has_conflicts = matches!(&hearing.trigger, Trigger::Stop(turn) if !turn.conflicts.is_empty());
        if run.rules.goal == Goal::Documented || has_conflicts || self.is_stopped(run) {
            return;
        }
        if self.config.git.auto_push && self.supervisor.project.git_dir.is_some() {
            let (ok, text) = match self.scm(run, |scm| scm.push()) {
                Push::Pushed { to } => (true, format!("pushed to {to}")),
                Push::UpToDate => (true, "nothing to push".into()),
                Push::Skipped { why } | Push::Failed { why } => (false, why),
            };
            self.report(run, SourceAction::Push, ok, text);
        }
        for task in self.tasks(hearing).filter(|task| *task != COMMIT_TASK) {
            if self.is_stopped(run) {
                return;
            }
            let line = format!("{} {task}", self.config.scm.command);
            self.run_task(
                run,
                SourceAction::Task,
                &line,
                Job::shell(&line, &self.supervisor.project.root, run.rules.gates.timeout),
            );
        }
    }

    /// Nothing is begun after a signal or a cancel: a quick command would be over before its watchdog looked.
    fn is_stopped(&self, run: &Run) -> bool {
        let is_over = |stored: &Run| stored.id != run.id || !stored.ledger.is_running();
        self.supervisor.interrupt.is_raised()
            || matches!(self.supervisor.store.peek(), Ok(Some(state)) if is_over(&state.run))
    }

    /// None while a guardrail fails.
    fn tasks(&self, hearing: &Hearing) -> impl Iterator<Item = &'a str> + use<'a> {
        let held_back = hearing.evidence.gates.get(&Gate::Guardrails).is_some_and(GateResult::failed);
        self.config.scm.tasks.iter().map(|task| task.trim()).filter(move |_| !held_back)
    }

    fn rolls_back(&self, run: &Run) -> bool {
        self.config.regent.rollback_on_test_failure
            && run.rules.goal.has_gates()
            && self.supervisor.project.git_dir.is_some()
    }

    fn commit(&mut self, hearing: &mut Hearing) -> Result<()> {
        let run = &hearing.run;
        let command = self.config.scm.command.trim();
        if Path::new(command).file_stem().is_none_or(|program| program != "git") {
            let message = self.commit_message(run, &run.last_words)?;
            let words = shell::words(command).unwrap_or_default();
            let job = Job::new(
                words.first().map_or(command, String::as_str),
                &self.supervisor.project.root,
                run.rules.gates.timeout,
            );
            let job = job.args(words.iter().skip(1)).args([COMMIT_TASK, "-m", &message]);
            self.run_task(run, SourceAction::Commit, &format!("{command} {COMMIT_TASK}"), job);
        } else if self.supervisor.project.git_dir.is_some() {
            match self.commit_with_git(run) {
                Ok(None) => return Ok(()),
                Ok(Some(summary)) => self.report(run, SourceAction::Commit, true, summary),
                Err(error) => {
                    self.advice.push(format!("ralph could not commit the last turn's work: {error:#}"));
                    self.report(run, SourceAction::Commit, false, format!("{error:#}"));
                }
            }
        }
        // A commit hook, or the agent that wrote the message, may have changed a file.
        look_again(hearing);
        Ok(())
    }

    fn commit_with_git(&self, run: &Run) -> Result<Option<String>> {
        let byproducts = &run.observed.rewritten;
        let Some(changes) = self.scm(run, |scm| scm.uncommitted(byproducts))? else { return Ok(None) };
        let message = self.commit_message(run, &changes)?;
        if self.is_stopped(run) {
            return Ok(None);
        }
        let commit = self.scm(run, |scm| scm.commit(byproducts, &message))?;
        Ok(commit
            .map(|id| format!("{} {}", text::short_commit(&id), message.lines().next().unwrap_or_default())))
    }

    /// The work is committed even if the agent cannot be asked.
    fn commit_message(&self, run: &Run, changes: &str) -> Result<String> {
        let fallback = format!("Save the work of iteration {}", run.ledger.iteration);
        if self.supervisor.limit_is_reached(run) {
            return Ok(fallback);
        }
        let log = format!("{:03}-commit-message", run.ledger.iteration);
        let outcome =
            self.client.ask(self.supervisor, run, &messages::loop_prompt::for_commit_message(changes), &log);
        self.supervisor.update(&run.id, |state, _| outcome.charge(&mut state.run, false))?;
        Ok(outcome
            .attempt
            .outcome
            .ok()
            .and_then(|reply| messages::loop_prompt::commit_message(&reply))
            .unwrap_or(fallback))
    }

    /// Returns false if the tests were told to stop.
    fn test_or_roll_back(&mut self, hearing: &mut Hearing) -> bool {
        if !hearing.probe(Probe::Gate(Gate::Tests)) {
            return false;
        }
        let Some(tests) = hearing.evidence.gates.get(&Gate::Tests).cloned() else { return true };
        self.tested = Some((hearing.run.observed.content.clone(), tests.result == Outcome::Pass));
        let broke = tests.failed_commands().any(|run| run.trouble != Some(AbnormalExit::OutOfTime));
        let Some(safe_point) = self.safe_point.take().filter(|_| broke) else { return true };
        let run = &hearing.run;
        let kept = format!("refs/ralph/{}/iteration-{}", run.id, run.ledger.iteration);
        match self.roll_back(run, &safe_point, &kept) {
            Err(error) => self.report(run, SourceAction::Rollback, false, format!("{error:#}")),
            Ok(rollback) => {
                let commits = text::count(rollback.reverted_commits, "commit");
                self.report(
                    run,
                    SourceAction::Rollback,
                    true,
                    format!("the tests broke; reverted {commits}, and kept the work in {kept}"),
                );
                self.advice.push(messages::loop_prompt::rolled_back(
                    &kept,
                    &tests,
                    self.config.output.truncate_chars,
                ));
                // The claim and the progress were about work that is gone.
                hearing.evidence = Default::default();
                hearing.probe(Probe::ProjectState);
                change_turn(hearing, |turn| {
                    (turn.reading.claims_completion, turn.own_tasks) = (false, Vec::new())
                });
            }
        }
        true
    }

    fn mark(&self, run: &Run) -> Result<SafePoint> {
        let project = &self.supervisor.project;
        let file = run.observed.plan.as_ref().map(|plan| project.root.join(&plan.file));
        let untracked = file.filter(|file| !project.git().is_some_and(|git| git.tracks(file)));
        let plan = untracked.and_then(|file| files::read(&file).ok()?.map(|content| (file, content)));
        Ok(SafePoint { mark: self.scm(run, |scm| scm.mark())?, plan })
    }

    fn roll_back(&self, run: &Run, to: &SafePoint, keep_as: &str) -> Result<Rollback> {
        let rollback = self.scm(run, |scm| scm.roll_back(&to.mark, keep_as))?;
        if let Some((file, content)) = &to.plan {
            Staged::new(file, content)?.commit()?;
        }
        Ok(rollback)
    }

    fn pull(&mut self, hearing: &mut Hearing) {
        let (ok, text) = match self.scm(&hearing.run, |scm| scm.pull()) {
            Pull::UpToDate => (true, "up to date".into()),
            Pull::Pulled { how } => {
                look_again(hearing);
                (true, how)
            }
            Pull::Conflict { files } => {
                let text = format!("conflicts in {}; nothing was changed", files.join(", "));
                change_turn(hearing, |turn| turn.conflicts = files);
                (false, text)
            }
            Pull::Skipped { why } => (true, why),
            Pull::Failed { why } => (false, why),
        };
        self.report(&hearing.run, SourceAction::Pull, ok, text);
    }

    fn run_task(&self, run: &Run, action: SourceAction, line: &str, job: Job) {
        let (mut watchdog, mut output) = (self.supervisor.watchdog(run), String::new());
        let job = NO_PROMPTS.iter().fold(job, |job, (name, value)| job.env(name, value));
        let exit = job.watch(|activity| match activity {
            Activity::Stdout(bytes) | Activity::Stderr(bytes) => {
                output = text::tail(&format!("{output}{}", String::from_utf8_lossy(bytes)), 400);
                Control::Continue
            }
            Activity::Tick => watchdog(),
        });
        let failure = match exit {
            Ok(Exit::Code(0)) => return self.report(run, action, true, format!("`{line}` exited 0")),
            Ok(Exit::Code(code)) => format!("exited {code}: {output}"),
            Ok(Exit::TimedOut) => "timed out".into(),
            Ok(Exit::Killed | Exit::Stopped) => "was stopped".into(),
            Err(error) => format!("could not start: {error}"),
        };
        self.report(run, action, false, format!("`{line}` {failure}"));
    }

    fn scm<T>(&self, run: &Run, act: impl FnOnce(&mut Scm) -> T) -> T {
        let project = &self.supervisor.project;
        act(&mut Scm {
            project,
            own: &OwnFiles::of(&project.root, &run.files),
            users_files: &run.pins.dirty,
            snapshot: run.pins.snapshot.as_deref(),
            watchdog: &mut self.supervisor.watchdog(run),
        })
    }

    fn report(&self, run: &Run, action: SourceAction, ok: bool, text: String) {
        self.supervisor.tell(run, vec![Event::Source { action, ok, text: text::one_line(&text, 600) }]);
    }
}

/// After ralph changed the tree. What was checked on other content is checked again, so that a run ends
/// on the tree that was verified. Only the agent's own content counts as the turn's progress.
fn look_again(hearing: &mut Hearing) {
    let checked = hearing.run.observed.content.clone();
    let agents = hearing.evidence.survey.take().map(|survey| survey.content);
    hearing.probe(Probe::ProjectState);
    let evidence = &mut hearing.evidence;
    if hearing.run.observed.content != checked {
        evidence.gates.clear();
    }
    if let Some((survey, agents)) = evidence.survey.as_mut().zip(agents) {
        evidence.settled_content = Some(std::mem::replace(&mut survey.content, agents));
    }
}

fn change_turn(hearing: &mut Hearing, change: impl FnOnce(&mut Turn)) {
    if let Trigger::Stop(turn) = &mut hearing.trigger {
        change(turn);
    }
}
