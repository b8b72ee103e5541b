//! Views of a run's events. They make no decisions.
//!
//! `plain` and `tui` lay out the same stream of records, in the words that `messages::events` gives them, so
//! a run reads alike live, in a log and under `ralph watch`. `report` is the page that sums a run up.

mod markdown;
pub mod plain;
pub mod report;
#[cfg(test)]
mod samples;
pub mod tui;
