//! Effects without opinions.

pub mod files;
pub mod git;
pub mod process;
pub mod project;
