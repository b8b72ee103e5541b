use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

macro_rules! output {
    ($tool:literal) => {
        include_str!(concat!("../../../tests/fixtures/failures/", $tool, "-1.txt"))
    };
}

#[test]
fn the_first_failure_is_named() {
    for (output, line) in [
        (output!("cargo"), "test negates ... FAILED"),
        (output!("unittest"), "FAIL: test_sub (test_calc.Calc.test_sub)"),
        (output!("pytest"), "FAILED test_calc.py::Calc::test_sub - AssertionError: 8 != 2"),
        (output!("node"), "not ok 2 - subtracts"),
        (output!("node-spec"), "✖ subtracts (2.263196ms)"),
        (output!("make"), "b.c:1:23: error: ‘two’ undeclared (first use in this function)"),
        (
            "   Compiling thiserror v2\nerror[E0308]: mismatched types\nerror: aborting",
            "error[E0308]: mismatched types",
        ),
        ("FAIL src/a.test.js\n  ● Console\n  ● calc › subtracts\n", "● calc › subtracts"),
        (" FAIL  a.test.ts > calc > subtracts\nAssertionError: no", "FAIL a.test.ts > calc > subtracts"),
        ("=== RUN   TestError\n--- FAIL: TestSub (0.00s)\nFAIL", "--- FAIL: TestSub (0.00s)"),
        ("# calc\n./calc.go:4:2: undefined: x\nFAIL\tcalc [build failed]", "./calc.go:4:2: undefined: x"),
        (
            "[ERROR] Tests run: 2 <<< FAILURE!\n[ERROR] CalcTest.sub <<< FAILURE!",
            "[ERROR] CalcTest.sub <<< FAILURE!",
        ),
        (
            "[ERROR] COMPILATION ERROR :\n[ERROR] Calc.java:[3,5] no symbol",
            "[ERROR] Calc.java:[3,5] no symbol",
        ),
        ("> Task :test FAILED\nCalcTest > sub() FAILED\nBUILD FAILED", "CalcTest > sub() FAILED"),
        ("a.ts(3,5): error TS2322: bad type", "a.ts(3,5): error TS2322: bad type"),
        ("sh: 1: pytest: not found", "sh: 1: pytest: not found"),
        ("checking\nmake: *** [check] Error 1", "make: *** [check] Error 1"),
    ] {
        assert_eq!(first_failure(output).as_deref(), Some(line));
    }
    assert_eq!(first_failure("test reports_error ... ok\n1 passed, 0 failed"), None);
}

#[test]
fn short_output_is_only_made_plain() {
    assert_eq!(excerpt("\x1b[31mred\x1b[0m\r\nend\n", 100), "red\nend");
}

#[test]
fn the_explanation_and_the_tail_survive() {
    let noise = "test other ... ok\n".repeat(500);
    let output = output!("cargo").replacen("\nfailures:", &noise, 1).replacen("\nfailures:", &noise, 1);
    let cut = excerpt(&output, 1000);
    for kept in ["---- negates stdout ----", "right: -3", "2 passed; 2 failed", "lines left out"] {
        assert!(cut.contains(kept), "{kept} is missing from {cut}");
    }
}

#[test]
fn a_huge_line_keeps_its_failure_and_its_end() {
    let cut = excerpt(&format!("{} Error: boom {} end", "é".repeat(50_000), "x".repeat(50_000)), 500);
    assert!(cut.contains("Error: boom") && cut.ends_with("x end"), "{cut}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_limit_holds(lines in prop::collection::vec((any::<bool>(), 0..600usize), 0..40), max in 0..3000usize) {
        let line = |&(fails, length): &(bool, usize)| format!("{}{}\n", "日".repeat(length), if fails { ": error" } else { "" });
        let output: String = lines.iter().map(line).collect();
        prop_assert!(excerpt(&output, max).chars().count() <= max);
    }
}
