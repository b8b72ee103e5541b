//! Tasks, and the files that list them.
//!
//! Each format has a pure reader, listed in `formats`. `find` and `in_task` look for plans, and `pin` holds the
//! one that the work must finish and follows it on disk.

pub mod by_item;
pub mod checklist;
mod details;
pub mod documents;
pub mod find;
mod formats;
pub mod in_task;
pub mod markdown;
pub mod must_pass;
pub mod order;
mod outline;
pub mod pin;
pub mod spec_names;
pub mod spec_table;
pub mod specs;
mod status;
pub mod succession;
mod table;
pub mod tasks;
#[cfg(test)]
mod tests;
pub mod tick;
pub mod users_edit;
