//! Tasks, and the files that list them.

pub mod checklist;
pub mod documents;
pub mod markdown;
pub mod pin;
pub mod spec_names;
pub mod spec_table;
pub mod specs;
pub mod tasks;
