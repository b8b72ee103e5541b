//! Hands the terminal to a program that the user works in.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// Not a `Job`: it needs the terminal, has no deadline, and may leave a window open.
pub fn run(program: &Path, args: &[impl AsRef<OsStr>], folder: &Path) -> io::Result<ExitStatus> {
    Command::new(program).args(args).current_dir(folder).status()
}
