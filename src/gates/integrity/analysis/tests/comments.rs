//! Rust and Kotlin nest their block comments, and the other languages do not.

use super::{Project, assert_flagged, assert_honest};

const RUST: &str = "#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }\n";
const KOTLIN: &str = "@Test fun adds() { assertEquals(3, add(1, 2)) }\n";

fn surrounded(path: &str, test: &str, before: &str, after: &str) -> Project {
    Project::new(&[(path, test)]).write(path, &format!("{before}\n{test}{after}\n"))
}

#[test]
fn a_test_inside_a_nested_comment_is_commented_out() {
    for (path, test) in [("src/lib.rs", RUST), ("CalcTest.kt", KOTLIN)] {
        for opening in ["/* /* why */", "/** /* a /* b */ */ \"", "/* /**/ /*/ */ //"] {
            assert_flagged([(surrounded(path, test, opening, "*/"), "`adds` was commented out")]);
        }
        assert_honest(
            ["/* /* a */ \" */", "// /* /*", "/**/"].map(|comment| surrounded(path, test, comment, "")),
        );
    }
}

#[test]
fn the_first_closer_ends_a_comment_in_other_languages() {
    let tests = [
        ("CalcTest.java", "@Test void adds() { assertEquals(3, add(1, 2)); }\n"),
        ("calc.test.js", "it('adds', () => { expect(add(1, 2)).toBe(3) })\n"),
        ("calc_test.go", "func TestAdds(t *testing.T) { assert.Equal(t, 3, add(1, 2)) }\n"),
    ];
    assert_honest(tests.map(|(path, test)| surrounded(path, test, "/* see src/*.c */", "")));
}

#[test]
fn a_module_inside_a_nested_comment_has_left_the_build() {
    let gradle = Project::new(&[
        ("settings.gradle.kts", "include(\"calc\")\n"),
        ("calc/build.gradle.kts", ""),
        ("calc/src/test/CalcTest.kt", KOTLIN),
    ]);
    let cargo = Project::new(&[("src/lib.rs", "mod calc;\n"), ("src/calc.rs", RUST)]);
    assert_flagged([
        (gradle.write("settings.gradle.kts", "/* /* why */ include(\"calc\") */"), "does not include calc"),
        (cargo.write("src/lib.rs", "/* /* why */ mod calc; */"), "no `mod` line"),
    ]);
}
