//! Earlier runs: a folder each, with its last state, its journal and its command logs.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};

use super::{COPY, Store, read_state};
use crate::engine::run::{Run, RunId};
use crate::text;

const RUNS_KEPT: usize = 200;
const ID_TIME: &str = "%Y%m%d-%H%M%S";

impl Store {
    /// Sorts after every earlier run's, also within one second or after the clock was set back. It ends in the
    /// session's mark so that a listing tells who has had a run.
    pub fn new_run_id(&self, now: DateTime<Utc>, session_id: &str) -> RunId {
        let ids = self.run_ids();
        let newest = ids.iter().find_map(|id| NaiveDateTime::parse_and_remainder(id, ID_TIME).ok());
        let next = newest.and_then(|(time, _)| time.and_utc().checked_add_signed(TimeDelta::seconds(1)));
        RunId::new(format!(
            "{}{}",
            next.map_or(now, |next| next.max(now)).format(ID_TIME),
            mark_of(session_id)
        ))
    }

    pub fn run_folder(&self, id: &RunId) -> PathBuf {
        self.folder.join("runs").join(&**id)
    }

    /// The file that a loop keeps locked for as long as it lives.
    pub fn presence_file(&self, run: &Run) -> PathBuf {
        self.run_folder(&run.id).join(format!("owner{}", mark_of(&run.owner.session_id)))
    }

    pub fn log_folder(&self, id: &RunId) -> PathBuf {
        self.run_folder(id).join("logs")
    }

    /// The results of the run's tests, which the gates keep by content. They go when the logs do.
    pub fn results_folder(&self, id: &RunId) -> PathBuf {
        self.log_folder(id).join("results")
    }

    /// Every run that is kept, the latest first.
    pub fn history(&self) -> Result<Vec<Run>> {
        let latest = self.latest()?;
        let ids =
            self.run_ids().into_iter().filter(|id| latest.as_ref().is_none_or(|latest| latest.id != *id));
        let mut earlier: Vec<Run> = ids.filter_map(|id| self.archived(&id)).collect();
        earlier.sort_by_key(|run| std::cmp::Reverse(run.started_at));
        Ok(latest.into_iter().chain(earlier).collect())
    }

    /// The latest run of those that are wanted.
    pub fn last_run_where(&self, is_wanted: impl Fn(&Run) -> bool) -> Option<Run> {
        let latest = self.peek().ok()??;
        let earlier =
            self.run_ids().into_iter().filter(|id| *id != latest.id).filter_map(|id| self.archived(&id));
        std::iter::once(latest.clone()).chain(earlier).find(is_wanted)
    }

    /// The last run that this session started, if a later one has taken its place.
    pub fn earlier_run_of(&self, session_id: &str) -> Option<Run> {
        let mark = mark_of(session_id);
        self.run_ids().iter().filter(|id| id.ends_with(&mark)).find_map(|id| self.archived(id))
    }

    pub(super) fn archive(&self, run: &Run) -> Result<()> {
        let folder = self.run_folder(&run.id);
        fs::create_dir_all(&folder)?;
        self.write(&folder.join(COPY), &self.encode(run)?)
    }

    /// Returns the runs that it dropped. A folder that cannot be removed now is tried again at the next run's start.
    pub fn prune(&self, current: &RunId, logs_kept: Option<u32>) -> Vec<RunId> {
        let older = self.run_ids().into_iter().filter(|id| id != current);
        let mut dropped = Vec::new();
        for (newer_runs, id) in (1..).zip(older) {
            if newer_runs >= RUNS_KEPT {
                let _ = fs::remove_dir_all(self.run_folder(&id));
                dropped.push(id);
            } else if logs_kept.is_some_and(|kept| newer_runs >= kept as usize) {
                let _ = fs::remove_dir_all(self.log_folder(&id));
            }
        }
        dropped
    }

    pub fn archived(&self, id: &RunId) -> Option<Run> {
        self.with_lists(read_state(&self.run_folder(id).join(COPY)).ok()??.0?).ok()
    }

    /// The ids of the runs that are kept, the newest first.
    fn run_ids(&self) -> Vec<RunId> {
        let entries = fs::read_dir(self.folder.join("runs")).into_iter().flatten().flatten();
        let mut ids: Vec<RunId> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).map(RunId::new).collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        ids
    }
}

fn mark_of(session_id: &str) -> String {
    format!("-{:.8}", text::short_hash(session_id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::project::Project;

    #[test]
    fn ids_sort_in_the_order_of_their_runs_whatever_the_clock_says() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::of(&Project::around(folder.path()));
        let now = Utc::now();
        let mut ids = Vec::new();
        for (session, hours_back) in [("a", 0), ("b", 0), ("c", 0), ("a", 0), ("d", 5)] {
            let id = store.new_run_id(now - TimeDelta::hours(hours_back), session);
            fs::create_dir_all(store.run_folder(&id)).unwrap();
            ids.insert(0, id);
        }
        assert_eq!(store.run_ids(), ids);
    }
}
