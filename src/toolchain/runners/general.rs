//! The output and the options that belong to no one runner: those of compilers, shells and installers.

use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::OutputFormat;

/// These options change only what is printed.
pub const HARMLESS_OPTIONS: [&str; 5] = ["-q", "-v", "-vv", "--quiet", "--verbose"];

pub static OUTPUT: OutputFormat = OutputFormat {
    no_tests: &[Contains("No tests were found")],
    successes: &[Starts("warning"), Where(counts_no_failure)],
    errors: &[
        Starts("error:"),
        Starts("Error:"),
        Starts("ERROR"),
        Starts("fatal:"),
        Starts("FAIL"),
        Contains(": error"),
        Contains(" - error "),
        Contains("fatal error"),
        Contains("Error: "),
        Contains("Error ["),
        Contains("Exception: "),
        Contains("undefined reference"),
        Contains(": not found"),
        Contains("command not found"),
    ],
    headings: &[Contains("Failed to ")],
    progress: &[
        "(?:Installing|Installed|Resolved|Prepared|Audited|Collecting) [^:]",
        "Using CPython|Creating virtual",
        r"(?:cc|gcc|g\+\+|c\+\+|clang|clang\+\+|ar|ranlib) +[^: ]",
        r"\[ *[0-9]+(?:%|/[0-9]+)\] (?:Building|Built|Linking|Compiling)",
    ],
    ..OutputFormat::BLANK
};

fn counts_no_failure(line: &str) -> bool {
    [" 0 failed", " 0 errors", "fail 0"].iter().any(|part| line.contains(part)) && !line.contains("FAIL")
}
