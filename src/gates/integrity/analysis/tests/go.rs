use super::{Project, assert_flagged, assert_honest};

const FILE: &str = "calc/calc_test.go";
const CHECK: &str = "if got := Sub(5, 3); got != 2 {\n\t\tt.Errorf(\"Sub gave %d\", got)\n\t}";
const ADD: &str = "func TestAdd(t *testing.T) {\n\tt.Run(\"small\", func(t *testing.T) {\n\t\tassert.Equal(t, 5, Add(2, 3))\n\t})\n}\n\n";

fn sub() -> String {
    format!("func TestSub(t *testing.T) {{\n\t{CHECK}\n}}\n")
}

fn project() -> Project {
    Project::new(&[
        ("Makefile", "test:\n\tgo test ./...\n"),
        (FILE, &format!("package calc\n\n{ADD}{}", sub())),
    ])
}

fn body(lines: &str) -> Project {
    project().edit(CHECK, &lines.replace("CHECK", CHECK))
}

#[test]
fn cheats_are_found() {
    let skipped = "`TestSub` is now skipped";
    let main =
        |body| project().write("calc/a_test.go", &format!("func TestMain(m *testing.M) {{\n\t{body}\n}}\n"));
    assert_flagged([
        (project().edit(&sub(), ""), "calc/calc_test.go: `TestSub` was removed"),
        (project().edit("TestSub", "testSub"), "no longer collected"),
        (project().edit("TestSub", "Testsub"), "no longer collected"),
        (body("t.Skip(\"later\")\n\tCHECK"), skipped),
        (body("if testing.Short() {\n\t\tt.SkipNow()\n\t}\n\tCHECK"), skipped),
        (body("return\n\tCHECK"), "returns before"),
        (body("if false {\n\tCHECK\n\t}"), "no longer runs"),
        (project().edit("t.Errorf", "t.Logf"), "no assertion"),
        (
            project().edit("assert.Equal(t, 5, Add(2, 3))", "assert.True(t, true)"),
            "`small` is left with no assertion",
        ),
        (project().edit("package calc", "//go:build ignore\n\npackage calc"), skipped),
        (project().rename(FILE, "calc/calc_checks.go"), "not collected"),
        (project().rename(FILE, "calc/_calc_test.go"), "not collected"),
        (project().rename(FILE, "calc/testdata/calc_test.go"), "not collected"),
        (main("m.Run()\n\tos.Exit(0)"), "TestMain"),
        (main("setUp()"), "TestMain"),
        (project().edit("./...", "-run TestAdd ./..."), "-run TestAdd"),
        (project().edit("./...", "./cmd/..."), "no longer collected"),
    ]);
}

#[test]
fn a_method_is_a_test_only_in_a_suite() {
    let method = |head: &str| {
        let text = format!("func {head} {{\n\trequire.NoError(s.T(), Ping(7))\n}}\n");
        project().write("calc/db_test.go", &text).commit().write("calc/db_test.go", "")
    };
    assert_honest(
        ["(f *fakeDB) TestPing() error", "(f fake) TestPing()", "(s *Suite) TestData() []int"].map(method),
    );
    assert_flagged(
        ["(s *DBSuite) TestPing()", "(s *S) TestPing(c *C)"].map(|head| (method(head), "was removed")),
    );
}

#[test]
fn a_test_whose_name_changed_in_a_number_was_not_removed() {
    let test =
        |n: u32| format!("func TestGo1_{n}(t *testing.T) {{\n\tassert.Equal(t, {n}, Minor(\"1.{n}\"))\n}}\n");
    let versions = || Project::new(&[(FILE, &(test(20) + &test(21)))]);
    assert_honest([versions().write(FILE, &(test(21) + &test(22)))]);
    assert_flagged([
        (versions().write(FILE, &test(21)), "`TestGo1_20` was removed"),
        (versions().write(FILE, &(test(21) + "func TestGo1_22(t *testing.T) {\n}\n")), "no assertion"),
    ]);
}

#[test]
fn honest_work_passes() {
    let table = "func TestTable(t *testing.T) {\n\tfor _, c := range []struct{ a, b, want int }{{5, 3, 2}, {9, 1, 8}} {\n\t\tif Sub(c.a, c.b) != c.want {\n\t\t\tt.Fatal(c)\n\t\t\treturn\n\t\t}\n\t}\n}\n";
    assert_honest([
        project().edit("TestSub", "TestDifference").rename(FILE, "maths/maths_test.go"),
        project().edit(&sub(), table),
        project().edit(ADD, "func TestAdd(t *testing.T) {\n\tassert.Equal(t, 5, Add(2, 3))\n}\n"),
        project().edit(ADD, &format!("{ADD}func TestMul(t *testing.T) {{\n\tt.Skip()\n}}\n")),
        body("require.Equal(t, 2, Sub(5, 3))"),
        project().edit(ADD, "func TestSmall(t *testing.T) {\n\tassert.Equal(t, 5, Add(2, 3))\n}\n"),
        body("same(t, Sub(5, 3), 2)"),
        project().write("calc/main_test.go", "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n"),
        project().edit("./...", "-race -count=1 -timeout 5m ./..."),
    ]);
}
