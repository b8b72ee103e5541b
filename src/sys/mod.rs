//! Effects without opinions.

pub mod changes;
pub mod client_settings;
pub mod command_log;
pub mod editor;
pub mod export;
pub mod files;
pub mod foreground;
pub mod git;
pub mod interrupt;
pub mod own_files;
pub mod owner;
pub mod process;
pub mod project;
pub mod replace;
pub mod scm;
pub mod settings;
pub mod specs;
pub mod store;
pub mod test_runner;
pub mod transcript;
pub mod tree;
pub mod user_file;
