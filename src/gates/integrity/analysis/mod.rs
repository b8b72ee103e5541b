//! Finds where a run weakened the tests, the way they are run, or the plan.

mod checks;
mod compare;
pub mod early_exits;
mod features;
mod finding;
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

pub use self::compare::compare;
pub use self::finding::{Finding, FindingKind, IntegrityReport};
pub use self::plan::lost_plan_items;
pub use self::tree::{Tree, files_to_read};
