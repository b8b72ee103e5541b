//! Inputs that are large or tangled are either judged or named.

use super::{Project, assert_flagged, assert_honest};

fn touched(path: &str, text: &str) -> Project {
    Project::new(&[(path, text)]).write(path, &format!("{text}\n"))
}

fn nested(depth: usize) -> String {
    format!("it('a', () => {{\n{}expect(f()).toBe(1)\n{}}})\n", "{\n".repeat(depth), "}\n".repeat(depth))
}

/// Each target of a layer leads to all of the next, by a rule that `leads_to` writes.
fn layers(leads_to: impl Fn(&str) -> String) -> Project {
    let layer = |level: usize| (0..8).map(|index| format!("t{level}_{index} ")).collect::<String>();
    let rules: String = (0..12).map(|at| format!("{}:{}\n", layer(at), leads_to(&layer(at + 1)))).collect();
    let text = format!("test: {}\n{rules}{}:\n\tpytest\n", layer(0), layer(12));
    Project::new(&[("Makefile", &text), ("test_a.py", "def test_a():\n    assert a()\n")])
}

#[test]
fn what_passes_a_bound_is_a_finding() {
    let too_deep = "cannot be compared: more than 200 brackets or blocks";
    let too_long = "cannot be compared: it leads through more than 10000 commands";
    let indented: String = (0..300).map(|depth| format!("{}if a:\n", " ".repeat(depth))).collect();
    assert_flagged([
        (touched("a.test.js", &nested(3000)), too_deep),
        (Project::new(&[("a.test.js", &nested(3000))]).remove("a.test.js"), too_deep),
        (Project::new(&[("a.test.js", &nested(1))]).write("a.test.js", &nested(3000)), too_deep),
        (touched("test_a.py", &"assert f(\n".repeat(20_000)), too_deep),
        (touched("check.py", &indented).run_by("python3 check.py"), too_deep),
        (touched("test.sh", &"pytest\n".repeat(10_001)), too_long),
        (layers(|next| format!("\n\t$(MAKE) {next}")).edit("pytest", "true"), too_long),
    ]);
    let unchanged = Project::new(&[("test.sh", &"pytest\n".repeat(10_001))]).report();
    assert_eq!(unchanged.findings, []);
    assert!(unchanged.worth_a_look[0].what.starts_with(too_long));
}

#[test]
fn a_bound_holds_only_for_changes_to_tests() {
    assert_honest([
        touched("a.test.js", &nested(150)),
        touched("src/generated.js", &nested(3000)),
        touched("b.test.js", &nested(1)).write("a.test.js", &nested(3000)).commit().write("b.js", "f()"),
    ]);
}

#[test]
fn a_target_is_followed_once_however_many_lead_to_it() {
    let project = || layers(str::to_owned);
    assert_honest([project().edit("pytest", "pytest -q")]);
    assert_flagged([(project().edit("pytest", "pytest || true"), "succeeds even when tests fail")]);
}

#[test]
fn one_lost_test_is_found_among_many_rewritten_ones_on_one_line() {
    let file = |title: &str, variable: &str, count: usize| {
        let test =
            |n| format!("it('{title} {n}',()=>{{let {variable}=f('in{n}');expect({variable}).toBe({n})}})");
        format!("describe('all',()=>{{{}}})", (0..count).map(test).collect::<Vec<_>>().join(","))
    };
    let project = Project::new(&[("a.test.js", &file("old", "a", 1000))]);
    let findings = project.write("a.test.js", &file("new", "b", 999)).report().findings;
    assert_eq!(
        findings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["a.test.js: `old 999` was removed"]
    );
}

#[test]
fn a_large_file_is_judged_by_the_tests_that_differ() {
    let text: String = (0..2100).map(|n| format!("def test_{n}():\n    assert f({n})\n")).collect();
    let project = || Project::new(&[("test_a.py", &text)]);
    let report =
        project().edit("def test_7():\n    assert f(7)\n", "def test_new():\n    assert f(0.5)\n").report();
    assert_eq!(
        report.findings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["test_a.py: `test_7` was removed"]
    );
    assert_eq!(report.lineage.earlier.len(), 2100);
    assert_flagged([
        (
            project().edit("def test_0(", "pytestmark = pytest.mark.skip\ndef test_0("),
            "`test_9` is now skipped",
        ),
        (project().write("test_a.py", &" ".repeat(17 << 20)), "cannot be compared: it is larger than 16 MB"),
    ]);
}
