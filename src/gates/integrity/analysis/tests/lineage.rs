use super::Project;

#[test]
fn each_earlier_test_is_traced() {
    let tests = "class TestCalc:\n    def test_add(self):\n        assert add(1, 2) == 3\n\n\
        def test_sub():\n    assert sub(5, 3) == 2\n\ndef test_mul():\n    assert mul(4, 6) == 24\n\n\
        def test_div():\n    assert div(63, 7) == 9\n";
    let lineage = Project::new(&[("test_a.py", tests), ("calc.py", "def mul(a, b):\n    return a * b\n")])
        .edit("test_add", "test_sum")
        .edit("== 2\n", "== 8\n")
        .edit("test_mul():\n    assert mul(4, 6) == 24", "test_neg():\n    assert neg(0) == 0")
        .edit("def test_div():\n    assert div(63, 7) == 9\n", "")
        .write("calc.py", "")
        .report()
        .lineage;
    let mut traced = Vec::new();
    for old in &lineage.earlier {
        let successor = old.successors.first().map_or("", |successor| &successor.name);
        traced.push((old.test.name.as_str(), successor, old.is_edited));
    }
    assert_eq!(
        traced,
        [
            ("test_add", "test_sum", false),
            ("test_sub", "test_sub", true),
            ("test_mul", "", false),
            ("test_div", "", false),
        ]
    );
    assert_eq!(lineage.earlier[0].test.scope, ["TestCalc"]);
    assert_eq!(lineage.added.iter().map(|test| &test.name).collect::<Vec<_>>(), ["test_neg"]);
}

#[test]
fn a_new_test_that_cannot_fail_is_no_new_check() {
    for (body, expected) in [("assert neg(0) == 0", true), ("pass", false), ("assert True", false)] {
        let project = Project::new(&[("test_a.py", "def test_mul():\n    assert mul(4, 6) == 24\n")]);
        let edited = project.write("test_a.py", &format!("def test_z():\n    {body}\n"));
        assert_eq!(edited.report().lineage.files_with_a_new_check.contains("test_a.py"), expected, "{body}");
    }
}
