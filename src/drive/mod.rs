//! The drivers, which turn what an agent does into moments for the judge.

pub mod hook;
pub mod looping;
pub mod merge;
pub mod planner;
pub mod worktrees;
