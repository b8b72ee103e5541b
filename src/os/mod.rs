//! What ralph needs of the operating system: processes, signals, files and locks.
//!
//! Nothing here knows of runs, gates or clients, and the differences between platforms end here.

pub mod command_log;
pub mod editor;
pub mod encoding;
pub mod files;
pub mod foreground;
pub mod interrupt;
pub mod lock;
pub mod machine;
pub mod process;
pub mod replace;
pub mod shell;
