//! ralph keeps a coding agent working until the job is verifiably done, and stops it when going on
//! is pointless or too dear.
//!
//! The product is the command line. This library holds only the entry points of the binaries.

mod cli;
mod config;
mod drive;
mod format;
mod judge;
mod policy;
mod sys;
#[cfg(test)]
mod tests;
mod ui;

pub use cli::{ralph, ralph_planner};
