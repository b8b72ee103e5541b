//! Views of a run's events. They make no decisions.

mod markdown;
pub mod plain;
pub mod report;
#[cfg(test)]
mod samples;
pub mod tui;
