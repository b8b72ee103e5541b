//! What ralph knows of the tools that run a project's tests.
//!
//! `runners` has a file for each test runner, behind the interface in `runner`. `detect` finds a
//! project's test command, and `results` learns how each test ended, with the help of the small programs
//! in `shims`; only those two modules touch the disk. `test_output`, `excerpt` and `fingerprint` read
//! what a command printed. `shell` and `make` are the readers of those two
//! languages, and `exit_status` tells whose failure a script passes on.

pub mod detect;
pub mod excerpt;
pub mod exit_status;
pub mod file_set;
pub mod fingerprint;
pub mod make;
pub mod pattern;
pub mod results;
pub mod runner;
pub mod runners;
pub mod selector;
pub mod shell;
pub mod test_output;
pub mod variables;
