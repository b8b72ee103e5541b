//! Starts a job for each item that may begin, and takes in how each ends.
//!
//! Nothing is kept here that a kill could lose. The plan says what is done, the build's run what is parked, and a
//! job's own run how far it has come.

use std::collections::BTreeMap;
use std::fs;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::Result;

use super::child::{self, ChildNews};
use super::name_of;
use crate::config::Config;
use crate::cost::money::{Dollars, Money};
use crate::drive::looping::Loop;
use crate::drive::merge::{Merge, cannot_tick};
use crate::drive::worktrees::Origin;
use crate::engine::event::{Event, JobState};
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, JobNews, Supervisor, deadline};
use crate::engine::turn::Trigger;
use crate::gates::{Effects, Stopped};
use crate::git::worktree::{MergeTree, Worktree};
use crate::os::interrupt::Interrupt;
use crate::os::process::Control;
use crate::plan::order;
use crate::plan::tasks::Task;
use crate::plan::tick::PlanFile;
use crate::store::Store;
use crate::{messages, text};

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// When so many jobs in a row get nothing from their agent, the cause is not in their tasks.
const MOST_FAILURES: usize = 2;

pub struct Crew<'a> {
    looping: &'a Loop,
    origin: Origin<'a>,
    /// The build's run as it was last read.
    run: Run,
    count: usize,
    running: BTreeMap<String, Task>,
    stop: Interrupt,
    news: (Sender<ChildNews>, Receiver<ChildNews>),
    jobs_ended: usize,
    /// Why each of the latest jobs in a row had no working agent.
    failures: Vec<String>,
    /// The ending of a job that met a limit of the whole build's.
    limit: Option<(Status, String)>,
    /// An item that ralph cannot tick is left to an agent in the project itself.
    hands_over: bool,
}

pub enum CrewEnding {
    AllLanded,
    Short(Trigger),
    HandedOver,
}

impl<'a> Crew<'a> {
    pub fn new(looping: &'a Loop, config: &'a Config, run: &Run, count: usize) -> Crew<'a> {
        Crew {
            looping,
            origin: Origin { project: &looping.supervisor.project, config },
            run: run.clone(),
            count,
            running: BTreeMap::new(),
            stop: Interrupt::default(),
            news: mpsc::channel(),
            jobs_ended: 0,
            failures: Vec::new(),
            limit: None,
            hands_over: false,
        }
    }

    /// Returns once no job is running.
    pub fn work(mut self) -> Result<CrewEnding> {
        let outcome = self.tidy_up().and_then(|()| self.try_out()).and_then(|()| self.keep_jobs_going());
        if !self.running.is_empty() {
            self.stop.raise();
        }
        while !self.running.is_empty() {
            // The first error is the one to report.
            let _ = self.listen();
        }
        if let Ok(Some(tree)) =
            MergeTree::open(self.origin.project, &self.origin.own_place(), &mut || Control::Stop)
        {
            tree.remove()?;
        }
        match outcome {
            Err(error) if !error.is::<Stopped>() => Err(error),
            _ => Ok(self.ending()),
        }
    }

    fn supervisor(&self) -> &'a Supervisor {
        &self.looping.supervisor
    }

    /// The plan's items, with the parked ones blocked.
    fn items(&self) -> Vec<Task> {
        self.run.ledger().parking.applied_to(&self.supervisor().tasks(&self.run))
    }

    fn is_stopped(&self) -> bool {
        self.supervisor().interrupt.is_raised() || !self.supervisor().goes_on(&self.run)
    }

    /// Removes what a kill has left of jobs that had landed.
    fn tidy_up(&self) -> Result<()> {
        let project = self.origin.project;
        let worktrees = Worktree::all(project);
        for item in self.items().iter().filter(|item| item.is_done()) {
            let name = name_of(&self.run, item);
            if worktrees.iter().any(|worktree| worktree.name == name) {
                if let Some(job) = self.runs_of(&name).first() {
                    self.remove_landed(&name, job)?;
                }
            } else if Store::of_removed_worktree(project, &name).is_some() {
                Worktree::forget(project, &name, &self.origin.own_place())?;
            }
        }
        Ok(())
    }

    /// Every job's tree is prepared alike, so the one for merges is tried out for them all.
    fn try_out(&self) -> Result<()> {
        let supervisor = self.supervisor();
        let Some(head) = self.origin.project.git().and_then(|git| git.head()) else { return Ok(()) };
        if self.items().iter().all(Task::is_done) {
            return Ok(());
        }
        supervisor.record_events(&self.run, messages::jobs::announcement(&self.run, self.count));
        let mut watchdog = supervisor.watchdog(&self.run);
        let announce =
            |_, command: &str| supervisor.record_events(&self.run, vec![messages::jobs::trying_out(command)]);
        let mut effects = Effects {
            deadline: deadline(&self.run),
            ..Effects::unlogged(supervisor.output_chars, &mut watchdog, &announce)
        };
        let tree = MergeTree::open(self.origin.project, &self.origin.own_place(), effects.watchdog)?
            .ok_or(Stopped)?;
        tree.check_out(&head)?;
        let distrust = self.origin.prepare(&tree.worktree, None, &mut effects)?;
        self.origin.try_out(&tree.worktree, distrust, &mut effects)?;
        tree.keep();
        Ok(())
    }

    fn keep_jobs_going(&mut self) -> Result<()> {
        let mut may_have_room = true;
        while !self.is_stopped() {
            may_have_room |= self.read_the_build()?;
            if may_have_room {
                may_have_room = false;
                self.start_jobs()?;
            }
            if self.running.is_empty() {
                break;
            }
            may_have_room |= self.listen()?;
        }
        Ok(())
    }

    /// Returns whether the user has added a note, which gives the parked items another turn.
    fn read_the_build(&mut self) -> Result<bool> {
        let supervisor = self.supervisor();
        let Some(stored) = supervisor.store.peek()?.filter(|stored| stored.id == self.run.id) else {
            return Ok(false);
        };
        let has_notes = !stored.notes.is_empty();
        let mut facts = if has_notes { vec![Fact::PromptIsDue] } else { Vec::new() };
        let cost = stored.ledger().spend.total();
        if cost != self.run.ledger().spend.total() {
            facts.push(Fact::Happened(Box::new(Event::Spent { cost: Dollars(cost) })));
        }
        self.run = stored;
        if !facts.is_empty() {
            facts.push(Fact::OwnerKeptWorking);
            self.run = supervisor.record(&self.run, facts)?.unwrap_or_else(|| self.run.clone());
        }
        Ok(has_notes)
    }

    fn pauses(&self) -> bool {
        self.run.pause_requested || self.jobs_ended > 0 && !self.origin.config.behavior.auto_continue
    }

    fn start_jobs(&mut self) -> Result<()> {
        let is_halted = self.limit.is_some() || self.failures.len() >= MOST_FAILURES || self.hands_over;
        if is_halted || self.pauses() || self.supervisor().limit_is_reached(&self.run, Money::ZERO) {
            return Ok(());
        }
        let items = self.items();
        let under_way = self.running.values().map(|item| item.key().to_owned()).collect();
        for item in order::startable(&items, &under_way).into_iter().take(self.count - self.running.len()) {
            if let Some(why) = self.why_untickable(item) {
                self.hands_over = true;
                self.supervisor().record_events(&self.run, vec![messages::jobs::handed_over(item, &why)]);
                break;
            }
            let name = name_of(&self.run, item);
            let news = JobNews {
                name: &name,
                item,
                state: JobState::Running,
                detail: String::new(),
                runs: &self.runs_of(&name),
            };
            self.supervisor().record_job(&self.run, news)?;
            child::start(&self.origin.project.root, &name, self.stop.clone(), self.news.0.clone())?;
            self.running.insert(name, item.clone());
        }
        Ok(())
    }

    fn why_untickable(&self, item: &Task) -> Option<String> {
        let plan = PlanFile { root: &self.origin.project.root, file: &self.run.plan()?.file };
        let ticked = fs::read_to_string(plan.root.join(plan.file))
            .ok()
            .and_then(|text| plan.ticked(&text, item.key()));
        if ticked.is_some() { None } else { Some(cannot_tick(plan.file)) }
    }

    /// Passes the jobs' events on, for a moment. Returns whether a job has ended.
    fn listen(&mut self) -> Result<bool> {
        if self.supervisor().interrupt.control() > self.stop.control() {
            self.stop.raise();
        }
        let first = self.news.1.recv_timeout(LOOK_EVERY).ok();
        let mut records = Vec::new();
        let mut exits = Vec::new();
        for news in first.into_iter().chain(self.news.1.try_iter()) {
            match news {
                ChildNews::Happened(record) => records.push(*record),
                ChildNews::Exited { name, said } => {
                    exits.extend(self.running.remove(&name).map(|item| (name, item, said)))
                }
            }
        }
        if !records.is_empty() {
            self.supervisor().add_to_stream(&self.run, &records);
        }
        for (name, item, said) in &exits {
            self.take_ending(name, item, said)?;
        }
        Ok(!exits.is_empty())
    }

    fn take_ending(&mut self, name: &str, item: &Task, said: &str) -> Result<()> {
        self.jobs_ended += 1;
        let runs = self.runs_of(name);
        let job = runs.first();
        let status = job.map(|job| job.ledger().status);
        let error = text::one_line(said.trim().trim_start_matches("ralph: "), 1_000);
        let why = match job {
            Some(job) if error.is_empty() => messages::user::outcome(job),
            None if error.is_empty() => "its process ended with no message".to_owned(),
            _ => error.clone(),
        };
        let has_landed = job.is_some_and(|job| job.observed.merged_at.is_some());
        let (state, detail) = match (job, status) {
            (Some(job), _) if has_landed => {
                self.remove_landed(name, job)?;
                (
                    JobState::Landed,
                    job.observed
                        .merged_at
                        .as_ref()
                        .map(|commit| commit.short().to_owned())
                        .unwrap_or_default(),
                )
            }
            _ if self.is_stopped() => (JobState::Stopped, String::new()),
            (Some(job), Some(limit @ (Status::BudgetExceeded | Status::TimeExceeded)))
                if error.is_empty() =>
            {
                self.limit = Some((limit, job.ledger().reason.clone()));
                (JobState::Stopped, String::new())
            }
            _ => (JobState::Parked, messages::jobs::why_parked(name, &why, job.is_some())),
        };
        if state == JobState::Parked && status.is_none_or(|status| status == Status::AgentFailed) {
            self.failures.push(job.map_or(why, |job| job.ledger().reason.clone()));
        } else if self.failures.len() < MOST_FAILURES {
            self.failures.clear();
        }
        self.supervisor().record_job(&self.run, JobNews { name, item, state, detail, runs: &runs })
    }

    fn runs_of(&self, name: &str) -> Vec<Run> {
        Supervisor::of_worktree(self.origin.project, name).and_then(|job| job.history()).unwrap_or_default()
    }

    /// The tree stays if it holds more than was merged.
    fn remove_landed(&self, name: &str, run: &Run) -> Result<()> {
        let project = self.origin.project;
        if let Some(worktree) =
            Worktree::find(project, name).filter(|worktree| worktree.has_landed_in(project))
        {
            let merge =
                Merge { into: self.origin, worktree: &worktree, run, rules: &run.rules, allowed_keys: &[] };
            let leftovers = merge.clean_up()?;
            if !leftovers.is_empty() {
                let kept = messages::jobs::worktree_is_kept(&worktree.project.root, &leftovers);
                self.supervisor().record_events(&self.run, vec![Event::warning(kept)]);
            }
        }
        Worktree::forget(project, name, &self.origin.own_place())
    }

    fn ending(&self) -> CrewEnding {
        let items = self.items();
        let has_failed = self.failures.len() >= MOST_FAILURES || self.failures.len() == self.jobs_ended;
        let failure =
            self.failures.last().filter(|_| has_failed).map(|why| (Status::AgentFailed, why.clone()));
        if self.is_stopped() {
            CrewEnding::Short(self.looping.interruption())
        } else if items.iter().all(Task::is_done) {
            CrewEnding::AllLanded
        } else if self.hands_over {
            CrewEnding::HandedOver
        } else if self.pauses() {
            CrewEnding::Short(Trigger::Pause("paused once its jobs had ended, as asked".into()))
        } else {
            CrewEnding::Short(Trigger::NoJobIsLeft(self.limit.clone().or(failure)))
        }
    }
}
