//! Finds where a run weakened the tests, the way they are run, or the plan.

mod checks;
mod compare;
pub mod early_exits;
mod features;
mod language;
pub mod matching;
mod modules;
mod outline;
mod pattern;
mod plan;
pub mod removal_reason;
mod runner;
mod skips;
mod source;
mod suite;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::compare::compare;
pub use self::plan::lost_plan_items;
pub use self::tree::{Tree, files_to_read};
use crate::text;

/// One thing that happened. It holds no line number, so the same cheat is equal on every check.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub file: String,
    pub test: Option<String>,
    pub what: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct IntegrityReport {
    pub findings: Vec<Finding>,
    /// Changes that are often honest, such as a new expected value. They do not block.
    pub worth_a_look: Vec<Finding>,
    /// Each as `file: test`.
    pub tests_added: Vec<String>,
    pub tests_changed: Vec<String>,
}

impl Finding {
    pub fn in_file(file: &str, what: impl Into<String>) -> Self {
        Finding { file: file.to_owned(), test: None, what: what.into() }
    }

    pub fn in_test(file: &str, test: &str, what: impl Into<String>) -> Self {
        Finding { file: file.to_owned(), test: Some(test.to_owned()), what: what.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let test = self.test.as_ref().map(|test| format!("`{test}` ")).unwrap_or_default();
        out.write_str(&text::one_line(&format!("{}: {test}{}", self.file, self.what), 600))
    }
}
