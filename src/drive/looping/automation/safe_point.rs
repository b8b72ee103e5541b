//! The point to which an iteration that breaks the tests is rolled back, also across a stop and a resume.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{GitAutomation, Performed};
use crate::engine::event::{Event, SourceAction};
use crate::engine::evidence::ActionOutcome;
use crate::engine::run::{Run, WayBack};
use crate::engine::supervisor::Fact;
use crate::gates::result::GateResult;
use crate::git::scm::{Rollback, RollbackPoint};
use crate::messages::loop_prompt;
use crate::os::files::{self, Staged};
use crate::text;

pub struct SafePoint {
    mark: RollbackPoint,
    /// A plan that git does not track, with its content: its ticks must go with the work that earned them.
    plan: Option<(PathBuf, Vec<u8>)>,
}

impl GitAutomation<'_> {
    pub fn forget_safe_point(&mut self) {
        self.safe_point = None;
    }

    pub(super) fn mark_safe_point(&mut self, run: &Run) -> ActionOutcome {
        match self.mark(run) {
            Ok(safe_point) => {
                self.safe_point = Some(safe_point);
                ActionOutcome::Done
            }
            Err(error) => {
                let warning = Event::warning(format!("This iteration cannot be rolled back: {error:#}"));
                self.supervisor.record_events(run, vec![warning]);
                ActionOutcome::NotDone
            }
        }
    }

    pub(super) fn undo_iteration(&mut self, run: &Run, tests: &GateResult) -> Performed {
        let Some(safe_point) = self.safe_point.take() else { return (ActionOutcome::NotDone, None) };
        let kept = format!("refs/ralph/{}/iteration-{}", run.id, run.ledger().iteration);
        match self.roll_back(run, &safe_point, &kept) {
            Err(error) => (self.report(run, SourceAction::Rollback, false, format!("{error:#}")), None),
            Ok(rollback) => {
                let commits = text::count(rollback.reverted_commits, "commit");
                let done = format!("the tests broke; reverted {commits}, and kept the work in {kept}");
                let advice = loop_prompt::rolled_back(&kept, tests, self.config.output.truncate_chars);
                (self.report(run, SourceAction::Rollback, true, done), Some(advice))
            }
        }
    }

    /// Stores the way back from an iteration that the run's ending has cut short.
    pub fn keep_safe_point(&mut self, run: &Run) -> Result<()> {
        let Some(safe_point) = self.safe_point.take() else { return Ok(()) };
        let fact = match self.way_back(run, safe_point) {
            Ok(way) => Fact::WayBackChanged(Some(Box::new(way))),
            Err(error) => Fact::Happened(Box::new(cannot_roll_back(format!("{error:#}")))),
        };
        self.supervisor.record(run, vec![fact]).map(drop)
    }

    /// Takes up the stored way back, unless the tests pass now and a newer point was marked.
    pub fn take_up_safe_point(&mut self, run: &Run) -> Result<()> {
        let mut facts = vec![Fact::WayBackChanged(None)];
        if self.safe_point.is_none() && self.allowed(run).test {
            let mut refusal = None;
            match run.way_back.as_ref().map(|way| self.safe_point_of(run, way)) {
                Some(Ok(safe_point)) => self.safe_point = Some(safe_point),
                Some(Err(error)) => refusal = Some(format!("{error:#}")),
                None if run.observed.was_killed => {
                    refusal = Some("after a kill, ralph cannot tell its work from yours".into())
                }
                None => {}
            }
            facts.extend(refusal.map(|why| Fact::Happened(Box::new(cannot_roll_back(why)))));
        }
        self.supervisor.record(run, facts).map(drop)
    }

    fn way_back(&self, run: &Run, safe_point: SafePoint) -> Result<WayBack> {
        let mut untracked_plan = None;
        if let Some((file, before)) = safe_point.plan {
            let at_stop = files::read(&file)?.unwrap_or_default();
            untracked_plan = Some((
                String::from_utf8(before).context("the plan is not UTF-8")?,
                text::short_hash(at_stop),
            ));
        }
        Ok(WayBack { files: self.scm(run, |scm| scm.stop_iteration(&safe_point.mark))?, untracked_plan })
    }

    fn safe_point_of(&self, run: &Run, way: &WayBack) -> Result<SafePoint> {
        let mut plan = None;
        if let (Some((before, at_stop)), Some(pinned)) = (&way.untracked_plan, run.plan()) {
            let file = self.supervisor.project.root.join(&pinned.file);
            let now = text::short_hash(files::read(&file)?.unwrap_or_default());
            ensure!(now == *at_stop, "you have changed {}, which git does not track", pinned.file);
            plan = Some((file, before.clone().into_bytes()));
        }
        Ok(SafePoint { mark: self.scm(run, |scm| scm.mark_without(&way.files))?, plan })
    }

    fn mark(&self, run: &Run) -> Result<SafePoint> {
        let project = &self.supervisor.project;
        let file = run.plan().map(|plan| project.root.join(&plan.file));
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
}

fn cannot_roll_back(why: String) -> Event {
    Event::warning(format!("ralph will not roll back the iteration that was cut short: {why}."))
}
