//! Effects without opinions.

pub mod git;
pub mod process;
pub mod project;
