//! The results of earlier runs of a suite, so that no content is tested twice.
//!
//! It is a cache. What cannot be written or read is unknown, and is run again if it is needed.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::suite_run::{SuiteRun, TestSuite};
use crate::gates::Effects;
use crate::git::{ContentId, TreeId};
use crate::text;

/// The number is the format's version.
const JOURNAL: &str = "live-1.jsonl";

#[derive(Clone)]
pub struct SuiteMemory {
    folder: Option<PathBuf>,
}

/// One run of the tests gate in the project itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveRun {
    pub suite: TestSuite,
    pub content: ContentId,
    /// The tree is what lets these tests be run again later. There is none outside git.
    pub tree: Option<String>,
    pub rejected_a_claim: bool,
}

impl SuiteMemory {
    pub fn of(effects: &Effects) -> SuiteMemory {
        SuiteMemory { folder: effects.memory.clone() }
    }

    /// The runs in the project, the oldest first.
    pub fn live_runs(&self) -> Vec<LiveRun> {
        let journal = self.folder.as_ref().and_then(|folder| fs::read_to_string(folder.join(JOURNAL)).ok());
        journal.unwrap_or_default().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn on_content(&self, suite: &TestSuite, content: &ContentId) -> Option<SuiteRun> {
        self.read(&("live", suite, content))
    }

    /// What the suite showed in the project itself while that held `tree`.
    pub fn on_tree(&self, suite: &TestSuite, tree: &TreeId) -> Option<SuiteRun> {
        let runs = self.live_runs();
        let live = runs.iter().rfind(|run| run.suite == *suite && run.tree.as_deref() == Some(&**tree))?;
        self.on_content(suite, &live.content)
    }

    pub fn keep_live(&self, live: &LiveRun, run: &SuiteRun) {
        self.write(&("live", &live.suite, &live.content), run);
        if let Some(folder) = &self.folder
            && let Ok(line) = serde_json::to_string(live)
            && let Ok(mut journal) = OpenOptions::new().append(true).create(true).open(folder.join(JOURNAL))
        {
            let _ = journal.write_all(format!("{line}\n").as_bytes());
        }
    }

    pub fn read<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file(key)?).ok()?).ok()
    }

    pub fn write(&self, key: &impl Serialize, value: &impl Serialize) {
        if let (Some(folder), Some(file), Ok(json)) =
            (&self.folder, self.file(key), serde_json::to_vec(value))
        {
            let _ = fs::create_dir_all(folder).and_then(|()| fs::write(file, json));
        }
    }

    fn file(&self, key: &impl Serialize) -> Option<PathBuf> {
        let name = text::short_hash(serde_json::to_vec(key).ok()?);
        Some(self.folder.as_ref()?.join(format!("run-1-{name}.json")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_stored_is_still_read() {
        let stored = include_str!("../../../tests/fixtures/format-1/suite-memory.jsonl");
        let (live, run) = stored.split_once('\n').unwrap();
        let live: LiveRun = serde_json::from_str(live).unwrap();
        let run: SuiteRun = serde_json::from_str(run).unwrap();
        assert!(live.rejected_a_claim && run.names_each_test() && run.failed_ids().contains("adds"));

        let folder = tempfile::tempdir().unwrap();
        let memory = SuiteMemory { folder: Some(folder.path().join("results")) };
        memory.keep_live(&live, &run);
        assert_eq!(memory.on_tree(&TestSuite::at_root("make test"), &TreeId::new("4b825dc6")), Some(run));
    }
}
