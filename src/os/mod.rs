//! Effects without opinions.

pub mod command_log;
pub mod editor;
pub mod encoding;
pub mod files;
pub mod foreground;
pub mod interrupt;
pub mod process;
pub mod replace;
pub mod shell;
pub mod user_file;
