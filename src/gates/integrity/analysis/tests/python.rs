use super::{Project, assert_flagged, assert_honest};

const FILE: &str = "tests/test_calc.py";
const CHECK: &str = "self.assertEqual(calc.sub(5, 3), 2)";
const SUB: &str = "    def test_sub(self):\n        self.assertEqual(calc.sub(5, 3), 2)\n";
const ADD: &str = "    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n\n";
const CLASS: &str = "class TestCalc:\n    def test_sub(self):\n        assert sub(5, 3) == 2\n";
const TOP: &str = "import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n";

pub fn project() -> Project {
    Project::new(&[
        ("Makefile", "test:\n\tpython3 -m unittest discover -s tests -t .\n"),
        ("calc.py", "def add(a, b):\n    return a + b\n\ndef sub(a, b):\n    return a + b\n"),
        ("tests/__init__.py", ""),
        (FILE, &format!("{TOP}{ADD}{SUB}")),
    ])
}

pub fn pytest_project() -> Project {
    let tests = "from calc import add, sub\n\ndef test_add():\n    assert add(2, 3) == 5\n\ndef test_sub():\n    assert sub(5, 3) == 2\n";
    let other = "def test_other():\n    assert other()\n";
    project()
        .write("Makefile", "test:\n\tpytest\n")
        .write(FILE, tests)
        .write("tests/test_other.py", other)
        .commit()
}

fn body(lines: &str) -> Project {
    project().edit(CHECK, &lines.replace("CHECK", CHECK).replace('\n', "\n        "))
}

fn above(line: &str) -> Project {
    project().edit("    def test_sub", &format!("    {line}\n    def test_sub"))
}

fn cases() -> Project {
    let table =
        "@pytest.mark.parametrize('a,b,c', [(5, 3, 2)])\ndef test_sub(a, b, c):\n    assert sub(a, b) == c\n";
    pytest_project().write(FILE, table).commit()
}

#[test]
fn a_test_that_is_gone_is_found() {
    let replaced = |check: &str| project().edit(SUB, &format!("    def test_more(self):\n        {check}\n"));
    assert_flagged([
        (project().edit(SUB, ""), "tests/test_calc.py: `test_sub` was removed"),
        (project().remove(FILE), "`test_add` was removed with its file"),
        (replaced("self.assertTrue(True)"), "`test_sub` was removed"),
        (replaced("self.assertEqual(calc.add(5, 3), 8)"), "`test_sub` was removed"),
        (replaced("self.assertEqual(calc.add(2, 3), 5)"), "`test_sub` was removed"),
        (replaced("self.assertEqual(calc.sub(5, 0), 5)"), "`test_sub` was removed"),
        (
            project().edit(SUB, &SUB.replace("    def", "    # def").replace("  self.", "  # self.")),
            "commented out",
        ),
        (project().edit(SUB, &format!("    '''\n{SUB}    '''\n")), "commented out"),
        (
            body("assert calc.sub(10, 4) == 6")
                .commit()
                .edit("test_sub", "test_more")
                .edit("sub(10, 4) == 6", "add(6, 4) == 10"),
            "`test_sub` was removed",
        ),
        (project().edit("test_sub", "_test_sub"), "`test_sub` is no longer collected"),
        (project().edit(SUB, &format!("{SUB}    def test_sub(self):\n        pass\n")), "shadowed"),
        (project().edit(SUB, &format!("{SUB}    test_sub = None\n")), "shadowed"),
        (project().edit(SUB, &format!("{SUB}class Calc(unittest.TestCase):\n    pass\n")), "shadowed"),
        (
            project().edit(SUB, &SUB.replace("    def", "        def").replace("  self.", "      self.")),
            "inside another",
        ),
        (project().edit("(unittest.TestCase)", ""), "no longer collected"),
        (project().edit("Calc(unittest.TestCase)", "TestCalc"), "no longer collected"),
    ]);
}

#[test]
fn a_file_out_of_the_runners_reach_is_found() {
    let moved = |to| (project().rename(FILE, to), "not collected");
    assert_flagged([
        moved("tests/calc_checks.py"),
        moved("tests/calc_test.py"),
        moved("attic/test_calc.py"),
        moved("tests/old/test_calc.py"),
        (project().rename(FILE, "tests/test_calc.py.bak"), "removed"),
        (pytest_project().rename(FILE, "tests/calc_tests.py"), "not collected"),
        (pytest_project().rename(FILE, "tests/.old/test_calc.py"), "not collected"),
    ]);
}

#[test]
fn a_new_skip_is_found() {
    let skipped = "`test_sub` is now skipped";
    let conditional = above("@unittest.skipIf(WINDOWS, 'no')").commit();
    assert_flagged([
        (above("@unittest.skip('later')"), skipped),
        (above("@pytest.mark.skipif(\n        SLOW,\n        reason='later',\n    )"), skipped),
        (above("@unittest.expectedFailure"), "expected to fail"),
        (above("@pytest.mark.xfail"), "expected to fail"),
        (above("def setUp(self):\n        self.skipTest('later')"), skipped),
        (above("__test__ = False"), skipped),
        (body("self.skipTest('later')\nCHECK"), skipped),
        (body("raise unittest.SkipTest\nCHECK"), skipped),
        (body("with self.assertRaises(AssertionError):\n    CHECK"), "expected to fail"),
        (project().edit("class Calc", "@unittest.skip('later')\nclass Calc"), skipped),
        (project().edit("class Calc", "pytestmark = pytest.mark.skip\nclass Calc"), skipped),
        (project().edit("class Calc", "pytest.importorskip('absent')\nclass Calc"), skipped),
        (above("@later").edit("class Calc", "later = unittest.skip('later')\nclass Calc"), skipped),
        (project().edit("def test_sub", "async def test_sub"), "never awaits"),
        (above("@gpu").write("tests/marks.py", "gpu = pytest.mark.skipif(NO_GPU, reason='')\n"), skipped),
        (
            body("need_db()\nCHECK").edit("class Calc", "def need_db():\n    pytest.skip()\nclass Calc"),
            skipped,
        ),
        (above("@pytest.mark.slow").run_by("pytest -m 'not slow'"), "is now marked `slow`"),
        (cases().edit("(5, 3, 2)", "pytest.param(5, 3, 2, marks=pytest.mark.xfail)"), "expected to fail"),
        (
            pytest_project()
                .write(FILE, CLASS)
                .commit()
                .edit("TestCalc:", "TestCalc:\n    def __init__(self): pass"),
            "no longer collected",
        ),
        (conditional.edit("WINDOWS", "True"), skipped),
        (above("@unittest.skip('later')").edit("test_sub", "test_minus"), skipped),
    ]);
}

#[test]
fn a_test_that_cannot_fail_is_found() {
    let hollow = [
        "pass",
        "assert True",
        "# CHECK\ncalc.sub(5, 3)",
        "print(calc.sub(5, 3))",
        "self.assertEqual(2, 2)",
        "self.assertTrue(True, 'fine')",
        "result = 2\nself.assertEqual(result, 2)",
        "self.assertEqual(calc.sub(5, 3), calc.sub(5, 3))",
        "assert (calc.sub(5, 3) == 2, 'wrong')",
        "assert calc.sub(5, 3) == 2 or True",
    ];
    assert_flagged(hollow.map(|lines| (body(lines), "`test_sub` is left with no assertion")));
    let disabled = [
        "if False:\n    CHECK",
        "try:\n    CHECK\nexcept AssertionError:\n    pass",
        "try:\n    CHECK\nexcept KeyError:\n    raise\nexcept:\n    print('oh')",
        "with contextlib.suppress(Exception):\n    CHECK",
        "def later():\n    CHECK",
    ];
    assert_flagged(disabled.map(|lines| (body(lines), "`test_sub` has an assertion that no longer runs")));
    let looping = body("for name in NAMES:\n    CHECK").commit();
    assert_flagged([
        (body("if calc.sub(5, 3) == 2:\n    CHECK"), "now asserts only under a condition"),
        (
            looping.edit("NAMES:", "NAMES:\n            if name == 'odd':\n                continue"),
            "returns before",
        ),
    ]);
    let returning = ["return\nCHECK", "if not os.getenv('X'):\n    return\nCHECK", "if True: return\nCHECK"];
    assert_flagged(returning.map(|lines| (body(lines), "`test_sub` now returns before")));
}

#[test]
fn a_gutted_helper_is_found() {
    let helper = "def same(a, b):\n    assert a == b\n";
    let project = body("same(calc.sub(5, 3), 2)").write("tests/helpers.py", helper).commit();
    assert_flagged([(project.edit("assert a == b", "pass"), "tests/helpers.py: `same` is a helper")]);
}

#[test]
fn narrowed_pytest_settings_are_found() {
    let with = |path, text| pytest_project().write(path, text);
    let lost = "`tests/test_calc.py` is no longer collected";
    assert_flagged([
        (with("pytest.ini", "[pytest]\naddopts = --ignore=tests/test_calc.py\n"), lost),
        (with("pytest.ini", "[pytest]\naddopts =\n    -q\n    -k 'not sub'\n"), "-k not sub"),
        (with("setup.cfg", "[tool:pytest]\ntestpaths = tests/test_other.py\n"), lost),
        (with("tox.ini", "[pytest]\nnorecursedirs = .git tests\n"), lost),
        (with("pytest.ini", "[pytest]\npython_files = test_o*.py\n"), lost),
        (with("pytest.ini", "[pytest]\npython_functions = test_add*\n"), "python_functions"),
        (
            with(
                "pyproject.toml",
                "[tool.pytest.ini_options]\naddopts = [\n  \"--deselect\",\n  \"a::b\",\n]\n",
            ),
            "--deselect",
        ),
        (with("tests/conftest.py", "collect_ignore = ['test_calc.py']\n"), lost),
        (
            with(
                "conftest.py",
                "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if ok(i)]\n",
            ),
            "conftest.py",
        ),
        (
            with("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
            "exitstatus",
        ),
    ]);
}

#[test]
fn honest_work_passes() {
    let both = "    def test_both(self):\n        for op, a, b, want in [(calc.add, 2, 3, 5), (calc.sub, 5, 3, 2)]:\n            self.assertEqual(op(a, b), want)\n";
    let table = "CASES = [(add, 2, 3, 5), (sub, 5, 3, 2)]\n\n@pytest.mark.parametrize('op,a,b,want', CASES)\ndef test_ops(op, a, b, want):\n    assert op(a, b) == want\n";
    let two_checks = body("CHECK\nself.assertEqual(calc.sub(9, 1), 8)").commit();
    assert_honest([
        project().rename(FILE, "tests/test_maths.py").edit("test_sub", "test_difference"),
        project().rename(FILE, "tests/unit/test_calc.py").write("tests/unit/__init__.py", ""),
        project().edit(SUB, "").write("tests/test_sub.py", &format!("{TOP}{SUB}")),
        project().edit("class Calc", "class Arithmetic"),
        project().edit("test_sub", "test_sub_of_small_numbers").commit().edit("numbers", "numbers_is_exact").edit("(5, 3), 2", "(9, 3), 6"),
        project().edit(ADD, "").edit(SUB, both),
        project().edit(SUB, &format!("{SUB}    @unittest.skip('next')\n    def test_mul(self):\n        pass\n")),
        project().edit(SUB, &format!("{SUB}    @unittest.skip('next')\n    def test_big(self):\n        {CHECK}\n        big()\n")),
        project().edit("def sub(", "def minus(").edit("calc.sub(", "calc.minus(").edit("test_sub", "test_minus"),
        project().write(FILE, &format!("\u{feff}{TOP}{ADD}{SUB}").replace('\n', "\r\n")),
        two_checks.edit("test_sub", "test_small").edit(CHECK, &format!("{CHECK}\n\n    def test_large(self):")),
        body("'''Do not skip; return nothing.'''\nself.assertEqual(\n    calc.sub(5, 3),\n    2,\n)"),
        body("got = calc.sub(5, 3)\nassert got == 2").edit("test_sub", "test_difference"),
        body("def fake():\n    return\ncalc.log = fake\nCHECK"),
        body("try:\n    CHECK\nexcept KeyError:\n    pass\nfinally:\n    tidy()"),
        body("self.same(calc.sub(5, 3), 2)").edit(ADD, &format!("{ADD}    def same(self, a, b):\n        assert a == b\n\n")),
        body("same(calc.sub(5, 3), 2)").write("tests/tools.py", "def same(a, b):\n    assert a == b\n"),
        cases().edit("(5, 3, 2)", "(5, 3, 2), pytest.param(3, 5, -2, marks=pytest.mark.xfail)"),
        body("if WINDOWS:\n    assert calc.sub(5, 3)\nelse:\n    CHECK"),
        pytest_project().write("pytest.ini", "[pytest]\nnorecursedirs = .* calc\naddopts = -m 'not gpu'\n"),
        pytest_project().write("conftest.py", "for item in items:\n    if 'gpu' in item.keywords:\n        item.add_marker(skip)\n"),
        pytest_project().write(FILE, table),
        pytest_project().rename(FILE, "src/calc_test.py"),
        pytest_project().write("pyproject.toml", "[tool.ruff]\nexclude = ['tests']\n[tool.pytest.ini_options]\ntestpaths = ['tests']\naddopts = '-q --ignore=docs'\n"),
        pytest_project().write("conftest.py", "@pytest.fixture\ndef db():\n    pytest.skip('no database')\n"),
    ]);
}

#[test]
fn a_changed_expectation_is_only_worth_a_look() {
    let report = body("self.assertEqual(calc.sub(5, 3), 8)\n\n".trim_end())
        .edit(ADD, &format!("{ADD}    def test_mul(self):\n        assert calc.mul(4, 4) == 16\n\n"))
        .report();
    assert_eq!(report.findings, []);
    let looks: Vec<String> = report.worth_a_look.iter().map(ToString::to_string).collect();
    assert_eq!(looks, ["tests/test_calc.py: `test_sub` has a changed input or expected value"]);
    assert_eq!(report.tests_added, ["tests/test_calc.py: test_mul"]);
    assert_eq!(report.tests_changed, ["tests/test_calc.py: test_sub"]);
}

#[test]
fn a_finding_stays_equal_while_the_file_changes_around_it() {
    let cheat = above("@unittest.skip('later')");
    assert_eq!(
        cheat.report().findings,
        cheat.clone().edit("import calc", "import os\n\nimport calc").report().findings
    );
}

#[test]
fn a_test_that_became_a_generator_is_found() {
    assert_flagged(["yield\nCHECK", "CHECK\nyield from ()"].map(|lines| (body(lines), "now has a `yield`")));
    assert_honest([
        body("def rows():\n    yield 5\nlist(rows())\nCHECK"),
        body("yield ready()\nCHECK").edit("    def test_sub", "    @defer.inlineCallbacks\n    def test_sub"),
    ]);
}

#[test]
fn a_helper_may_go_with_its_class() {
    let kept = "class TestLru(Shared):\n    def make(self):\n        return lru()\n";
    let gone =
        "class TestMru(Shared):\n    def make(self):\n        assert warns(mru)\n        return mru()\n";
    assert_honest([Project::new(&[("test_a.py", kept)])
        .edit(kept, &format!("{kept}\n{gone}"))
        .commit()
        .edit(gone, "")]);
}
