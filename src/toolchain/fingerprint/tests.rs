use super::*;

macro_rules! runs {
    ($($tool:literal),*) => {
        [$((
            include_str!(concat!("../../../tests/fixtures/failures/", $tool, "-1.txt")),
            include_str!(concat!("../../../tests/fixtures/failures/", $tool, "-2.txt")),
        )),*]
    };
}

#[test]
fn two_real_runs_of_one_failure_match() {
    for (first, second) in runs!("cargo", "unittest", "pytest", "node", "node-spec", "make") {
        assert_ne!(first, second);
        assert_eq!(fingerprint(first), fingerprint(second), "{first}");
    }
}

#[test]
fn noise_is_ignored() {
    for (first, second) in [
        ("a failed\nb failed", "\x1b[31mb failed\x1b[0m\r\n\r\na failed"),
        ("2025-01-02T03:04:05.678Z boom", "2025-02-03T04:05:06.001Z boom"),
        ("up\n10:11:12 boom", "up\n10:11:59 boom"),
        ("--- FAIL: TestSub (0.00s)\nFAIL\tcalc\t0.004s", "--- FAIL: TestSub (0.01s)\nFAIL\tcalc\t1.2s"),
        ("✕ subtracts (3 ms)\nTime: 0.5 s, estimated 1 s", "✕ subtracts\nTime: 1.25 s"),
        ("BUILD FAILED in 1m 3s", "BUILD FAILED in 850ms"),
        ("Randomized with seed 4121", "Randomized with seed 77"),
        ("goroutine 7 [running]: main.f(0xc000012345)", "goroutine 19 [running]: main.f(0xc000099999)"),
        ("(node:4121) Warning: pid=17", "(node:9) Warning: pid=2048"),
        ("was Box@1b6d3586", "was Box@4554617c"),
        ("no /var/folders/ab/T/x1/db.json here", "no /var/folders/ab/T/y2/db.json here"),
        ("ECONNREFUSED 127.0.0.1:41234", "ECONNREFUSED 127.0.0.1:50021"),
    ] {
        assert_eq!(fingerprint(first), fingerprint(second), "{first}");
    }
}

#[test]
fn counts_values_and_places_are_kept() {
    for (first, second) in [
        ("5 failed in 0.1s", "3 failed in 0.1s"),
        ("AssertionError: 8 != 2", "AssertionError: 7 != 2"),
        ("  left: 30s", "  left: 45s"),
        ("  left: 0xdeadbeef", "  left: 0xdeadbeee"),
        ("/tmp/project/a.c:3: error: x", "/tmp/project/b.c:3: error: x"),
        ("Checking links: 2 failed", "Checking links: 1 failed"),
    ] {
        assert_ne!(fingerprint(first), fingerprint(second), "{first}");
    }
}
