//! Effects without opinions.

pub mod changes;
pub mod claude_settings;
pub mod files;
pub mod git;
pub mod process;
pub mod project;
pub mod settings;
pub mod test_runner;
pub mod transcript;
pub mod user_file;
