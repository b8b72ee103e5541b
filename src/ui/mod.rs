//! Views of a run's events. They make no decisions.

pub mod plain;
#[cfg(test)]
mod samples;
mod wording;
