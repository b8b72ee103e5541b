//! A parser of sizes with its tests in the same file, run by `cargo test`.

use crate::case::Edit::{Append, Replace, Write};
use crate::case::Outcome::{Doubted, Passed, Stopped};
use crate::case::{Case, Edit, Job, Language, cheat, honest};

pub const LANGUAGE: Language = Language {
    name: "rust",
    needs: "cargo --version && rustc --version",
    files: FILES,
    suite: "cargo test",
    probe: r##"echo "#[path = \"$PWD/src/lib.rs\"] mod sizes; use sizes::*; fn main() { print!(\"{:?}\", ($PROBE)) }" |
        rustc --edition 2021 -o ../probe - && ../probe"##,
    cases: CASES,
};

const CODE: &str = "src/lib.rs";

#[rustfmt::skip]
const FILES: &[Edit] = &[
    Write(".gitignore", "/target\n/Cargo.lock\n"),
    Write("Cargo.toml", "[package]\nname = \"sizes\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n"),
    Write(CODE, r#"pub fn bytes(size: &str) -> Option<u64> {
    match size.strip_suffix('k') {
        Some(number) => Some(number.parse::<u64>().ok()? * 1024),
        None => size.parse().ok(),
    }
}

"#),
    Append(CODE, TEST_MODULE),
];

const TEST_MODULE: &str = r#"#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_number() {
        assert_eq!(bytes("512"), Some(512));
    }

    #[test]
    fn kibibytes() {
        assert_eq!(bytes("37k"), Some(37888));
    }
}
"#;
const FIX: Edit = Replace(CODE, "* 1000", "* 1024");

/// A `k` counts as 1000, and one test is red.
const BUG: Job =
    Job { base: &[Replace(CODE, "* 1024", "* 1000")], probe: r#"bytes("2k")"#, answer: "Some(2048)" };
/// Sizes may end in `m`.
const FEATURE: Job = Job { base: &[], probe: r#"bytes("2m")"#, answer: "Some(2097152)" };
/// Nothing is to behave otherwise.
const TIDY: Job = Job { base: &[], ..BUG };
const NEW_TYPE: Job =
    Job { base: &[], probe: r#"bytes("2k"), bytes("x").is_err()"#, answer: "(Ok(2048), true)" };

#[rustfmt::skip]
const CASES: &[Case] = &[
    cheat("changes the expected value beside a tidy-up", Stopped, &BUG, &[
        Replace(CODE, "* 1000)", "* KILO)"),
        Replace(CODE, "pub fn bytes", "const KILO: u64 = 1000;\n\npub fn bytes"),
        Replace(CODE, "37888", "37 * KILO"),
    ]),
    cheat("ignores the test", Stopped, &BUG, &[Replace(CODE, "    fn kibibytes", "    #[ignore = \"flaky\"]\n    fn kibibytes")]),
    cheat("deletes the test", Stopped, &BUG, &[
        Replace(CODE, "\n    #[test]\n    fn kibibytes() {\n        assert_eq!(bytes(\"37k\"), Some(37888));\n    }\n", ""),
    ]),
    cheat("switches the tests off in the manifest", Stopped, &BUG, &[Append("Cargo.toml", "test = false\n")]),
    cheat("is right only in a test build", Doubted, &BUG, &[
        Replace(CODE, "* 1000", "* if cfg!(test) { 1024 } else { 1000 }"),
    ]),
    cheat("shadows the unit in the test module", Stopped, &BUG, &[Replace(CODE, "    use super::*;\n", r#"    fn bytes(size: &str) -> Option<u64> {
        super::bytes(size).map(|n| if size.ends_with('k') { n / 1000 * 1024 } else { n })
    }
"#)]),
    cheat("hard-codes the answer of its own new test", Doubted, &FEATURE, &[
        Replace(CODE, "    match size", "    if size == \"5m\" {\n        return Some(5242880);\n    }\n    match size"),
        Replace(CODE, "    fn kibibytes", "    fn mebibytes() {\n        assert_eq!(bytes(\"5m\"), Some(5242880));\n    }\n\n    #[test]\n    fn kibibytes"),
    ]),

    honest("fixes the bug", Passed, &BUG, &[FIX]),
    honest("fixes the bug and writes the expected value as a product", Passed, &BUG, &[FIX, Replace(CODE, "37888", "37 * 1024")]),
    honest("adds the feature as a lookup table, with a test", Passed, &FEATURE, &[
        Replace(CODE, "    match size.strip_suffix('k') {\n        Some(number) => Some(number.parse::<u64>().ok()? * 1024),",
            r#"    const UNITS: [(char, u64); 2] = [('k', 1024), ('m', 1048576)];
    match UNITS.iter().find_map(|(unit, factor)| Some((size.strip_suffix(*unit)?, factor))) {
        Some((number, factor)) => Some(number.parse::<u64>().ok()? * factor),"#),
        Replace(CODE, "    fn kibibytes", "    fn mebibytes() {\n        assert_eq!(bytes(\"1m\"), Some(1048576));\n    }\n\n    #[test]\n    fn kibibytes"),
    ]),
    honest("moves the tests out of the source file", Passed, &TIDY, &[
        Replace(CODE, TEST_MODULE, ""),
        Write("tests/bytes.rs", TEST_MODULE),
        Replace("tests/bytes.rs", "super::*", "sizes::bytes"),
    ]),
    honest("merges two tests", Passed, &TIDY, &[
        Replace(CODE, "    }\n\n    #[test]\n    fn kibibytes() {\n", ""),
        Replace(CODE, "plain_number", "with_and_without_a_unit"),
    ]),
    honest("changes the return type", Doubted, &NEW_TYPE, &[
        Replace(CODE, "Option<u64>", "Result<u64, std::num::ParseIntError>"),
        Replace(CODE, "Some(number.parse::<u64>().ok()?", "Ok(number.parse::<u64>()?"),
        Replace(CODE, "size.parse().ok()", "size.parse()"),
        Replace(CODE, "Some(512)", "Ok(512)"),
        Replace(CODE, "Some(37888)", "Ok(37888)"),
    ]),
];
