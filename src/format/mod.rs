//! Other programs' formats, read and written without touching the outside world.

pub mod agent;
pub mod client;
pub mod client_settings;
pub mod documents;
pub mod git;
pub mod gitignore;
pub mod hook;
pub mod json_edit;
pub mod markdown;
pub mod notice;
pub mod plan;
pub mod shell;
pub mod spec_table;
pub mod specs;
pub mod test_output;
pub mod transcript;
pub mod typed;
