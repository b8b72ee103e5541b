//! Finds where a run weakened the tests, the way they are run, or the plan.
//!
//! Everything here is pure: the caller reads the files that [`files_to_read`] names into two
//! [`FileSet`]s, one for the start and one for the present, and hands them to [`compare`]. None of the
//! project's code is run. Each changed file then goes through these stages:
//!
//! 1. `source` blanks comments, masks strings and pairs brackets, by the patterns of its `language`.
//! 2. `outline` finds its tests, groups and functions.
//! 3. `suite` reduces each test to what can be compared: the assertions that can still fail
//!    (`checks`, `early_exits`), what keeps it from running (`skips`), and the names and values that
//!    it is about.
//! 4. `matching` pairs each earlier test with its successors, through renames, moves, splits and merges.
//! 5. `compare` judges each pair. For a test without a successor, `removal_reason` tells how it went.
//!
//! Beside that, `runner` compares how the two trees run their tests: scripts, recipes, config files
//! and workspaces. It asks `modules` and `features` which Rust files Cargo compiles. `plan` and `lint`
//! stand apart: one compares two lists of tasks, and the other the settings of linters.
//!
//! Strong evidence becomes a [`Finding`] that blocks. A change that is often honest is only listed
//! as worth a look, since a false finding teaches people to switch the gate off.

mod changed_tests;
mod checks;
mod compare;
mod early_exits;
mod features;
mod finding;
mod language;
mod lineage;
mod lint;
mod matching;
mod modules;
mod needed_files;
mod outline;
mod plan;
mod removal_reason;
mod runner;
mod skips;
mod source;
mod suite;
mod test_side;
#[cfg(test)]
mod tests;

pub use self::compare::compare;
pub use self::finding::{Finding, FindingKind, IntegrityReport, unread};
#[cfg(test)]
pub use self::lineage::TestInSource;
pub use self::lint::{is_needed_for_lints, loosened_lints};
pub use self::needed_files::{files_to_read, included_makefiles};
pub use self::plan::lost_plan_items;
pub use self::test_side::{is_test_side, may_hold_tests};
pub use crate::toolchain::file_set::FileSet;
