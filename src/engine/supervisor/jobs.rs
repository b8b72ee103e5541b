//! What passes between a build's run and the runs of its jobs, each of which another process supervises.
//!
//! The build's stored run is the one place where they meet. A job writes its cost there, and reads what is left of
//! the budget and the time, what the user has added, and whether to wait or stop.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::Supervisor;
use crate::cost::money::{Dollars, Money};
use crate::engine::event::{Counters, Event, JobState, JobSummary};
use crate::engine::owner;
use crate::engine::run::Run;
use crate::plan::tasks::Task;
use crate::text;

/// A job's way to its build.
pub struct BuildLink {
    /// This supervises the tree that the build works in.
    pub supervisor: Supervisor,
    /// The build as it was when the job's process began.
    pub run: Run,
}

/// A job that has begun or ended.
pub struct JobNews<'a> {
    pub name: &'a str,
    pub item: &'a Task,
    pub state: JobState,
    pub detail: String,
    /// The job's runs, the latest first.
    pub runs: &'a [Run],
}

impl BuildLink {
    pub fn is_over(&self) -> bool {
        !self.supervisor.goes_on(&self.run) || owner::absence(&self.run, &self.supervisor.store).is_some()
    }

    /// `build` is the build as it was last read.
    pub(super) fn report_cost(&self, job: &Run, build: &Run) -> Result<()> {
        let known = build.ledger.spend.jobs.get(&*job.id).cloned().unwrap_or_default();
        if known == job.ledger.spend {
            return Ok(());
        }
        self.supervisor.update(&build.id, |build, _| take_cost(build, job)).map(drop)
    }
}

impl Supervisor {
    pub(super) fn stored_build(&self) -> Option<Run> {
        let link = self.build.as_ref()?;
        link.supervisor.store.peek().ok()?.filter(|build| build.id == link.run.id)
    }

    /// Until when the build's jobs wait for a usage limit.
    pub fn build_waits_until(&self) -> Option<DateTime<Utc>> {
        self.stored_build()?.usage_limit_until.filter(|until| *until > Utc::now())
    }

    /// One account serves all jobs, so a usage limit that one has met is theirs too.
    pub fn make_the_build_wait(&self, until: DateTime<Utc>) -> Result<()> {
        let Some(link) = &self.build else { return Ok(()) };
        let change =
            |build: &mut Run, _: &mut _| build.usage_limit_until = build.usage_limit_until.max(Some(until));
        link.supervisor.update(&link.run.id, change).map(drop)
    }

    /// Puts a job's beginning or ending into its build.
    pub fn record_job(&self, build: &Run, news: JobNews) -> Result<()> {
        let items = self.tasks(build);
        let ticked = if news.state == JobState::Landed { self.uncommitted_plan(build) } else { None };
        let change = |build: &mut Run, events: &mut Vec<Event>| {
            build.advance_clock();
            news.runs.iter().for_each(|job| take_cost(build, job));
            build.checkout.rewritten.extend(ticked);
            match (news.state, news.runs.first()) {
                (JobState::Parked, _) => build.ledger.parking.park(news.item, news.detail.clone()),
                (JobState::Landed, Some(job)) => take_doubts(build, job, events),
                _ => {}
            }
            build.ledger.see_tasks(&items);
            build.name_next_task(&items, &[]);
            build.last_totals.cost = build.ledger.spend.total();
            build.last_totals.elapsed = build.ledger.elapsed;
            let summary = JobSummary {
                name: news.name.to_owned(),
                title: news.item.title.clone(),
                state: news.state,
                detail: news.detail,
                iterations: news.runs.iter().map(|job| job.ledger.iteration).sum(),
                cost: Dollars(news.runs.iter().map(|job| job.ledger.spend.total()).sum()),
            };
            let tasks = build.ledger.parking.applied_to(&items);
            events.push(Event::Job { summary, counters: Counters::of(build), tasks });
        };
        self.update(&build.id, change).map(drop)
    }

    /// A plan that was uncommitted before the build stays so, and ralph's ticks in it are nobody's to commit.
    fn uncommitted_plan(&self, build: &Run) -> Option<(String, Option<String>)> {
        let file = &build.plan()?.file;
        if !build.pins.ownership.dirty.contains_key(file) {
            return None;
        }
        Some((file.clone(), self.checkout(build).tree().ok()?.dirty.get(file)?.content.clone()))
    }
}

/// Gives a job the limits at which the build's would be reached, and what the user has told the build.
pub(super) fn take_share(job: &mut Run, build: &Run) {
    let spend = &build.ledger.spend;
    let others = spend.total() - spend.jobs.get(&*job.id).map_or(Money::ZERO, |own| own.total());
    job.rules.limits.cost_budget = build.rules.limits.cost_budget.map(|budget| budget - others);
    let time_left =
        build.rules.limits.max_time.map(|limit| limit.saturating_sub(build.elapsed_at(build.now())));
    job.rules.limits.max_time = time_left.map(|left| job.elapsed_at(job.now()) + left);
    for words in build.steering.iter().chain(&build.notes) {
        if !job.steering.contains(words) {
            job.steer(words);
        }
    }
}

fn take_cost(build: &mut Run, job: &Run) {
    build.ledger.spend.jobs.insert(job.id.to_string(), job.ledger.spend.clone());
}

/// The job's agent has answered these, so no other is paid to answer them again.
fn take_doubts(build: &mut Run, job: &Run, events: &mut Vec<Event>) {
    build.ledger.shown_doubts.extend(job.ledger.shown_doubts.iter().cloned());
    let title = text::one_line(&job.job.task, 80);
    events.extend(job.doubts().map(|doubt| Event::warning(format!("A doubt about \"{title}\": {doubt}"))));
    if let Some(answer) = job.doubts().next().and(job.answer_to_doubts.as_ref()) {
        let earlier = build.answer_to_doubts.take().unwrap_or_default();
        let answer = answer.trim_end().trim_end_matches(job.rules.signals.marker()).trim_end();
        build.answer_to_doubts = Some(Run::last_words_of(format!("{earlier}\n{answer}").trim_start()));
    }
}
