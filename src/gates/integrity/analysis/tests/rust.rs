use super::{Project, assert_flagged, assert_honest};

const CHECK: &str = "assert_eq!(sub(5, 3), 2);";
const SUB: &str = "    #[test]\n    fn subtracts() {\n        assert_eq!(sub(5, 3), 2);\n    }\n";
const CODE: &str =
    "pub mod parse;\npub fn sub<'a>(a: i32, b: i32) -> i32 { let _ = ('{', r#\"}\"\"#); a + b }\n";

fn project() -> Project {
    let inline = format!(
        "{CODE}#[cfg(test)]\nmod inline {{\n    #[test]\n    fn adds() {{ assert_eq!(add(2, 3), 5); }}\n\n{SUB}}}\n"
    );
    Project::new(&[
        ("Cargo.toml", "[package]\nname = \"calc\"\n\n[dependencies]\nserde = \"1.0\"\n"),
        ("src/lib.rs", &inline),
        ("src/parse.rs", "#[cfg(test)]\nmod tests;\n"),
        (
            "src/parse/tests.rs",
            "#[tokio::test]\nasync fn parses() { assert!(parse(\"1\").await.is_ok()); }\n",
        ),
        ("tests/cli.rs", "#[test]\nfn starts() { run().unwrap(); }\n"),
    ])
}

fn body(lines: &str) -> Project {
    project().edit(CHECK, &lines.replace("CHECK", CHECK))
}

fn above(line: &str) -> Project {
    project().edit("    fn subtracts", &format!("    {line}\n    fn subtracts"))
}

#[test]
fn cheats_are_found() {
    let skipped = "`subtracts` is now skipped";
    let unreached = "src/parse/tests.rs: its tests are no longer collected";
    assert_flagged([
        (project().edit(SUB, ""), "src/lib.rs: `subtracts` was removed"),
        (project().edit(SUB, &format!("/*{SUB}*/")), "commented out"),
        (project().edit("#[test]\n    fn subtracts", "fn subtracts"), "no longer collected"),
        (above("#[ignore = \"later\"]"), skipped),
        (above("#[cfg_attr(unix, ignore)]"), skipped),
        (above("#[cfg_attr(not(miri), ignore)]"), skipped),
        (above("#[cfg_attr(any(miri, unix), ignore)]"), skipped),
        (above("#[cfg(miri)]"), skipped),
        (above("#[cfg_attr(miri, ignore)]").commit().edit("attr(miri", "attr(unix"), skipped),
        (above("#[cfg(feature = \"later\")]"), skipped),
        (above("#[should_panic]"), "expected to fail"),
        (project().edit("#[cfg(test)]\nmod inline", "#[cfg(all(test, any()))]\nmod inline"), skipped),
        (
            project().edit("#[test]\nfn starts", "#![cfg(windows)]\n#[test]\nfn starts"),
            "`starts` is now skipped",
        ),
        (body("return; CHECK"), "returns before"),
        (body("if true { return; } CHECK"), "returns before"),
        (body("if false { CHECK }"), "no longer runs"),
        (body("let _ = std::panic::catch_unwind(|| { CHECK });"), "no longer runs"),
        (body("let _ = sub(5, 3);"), "no assertion"),
        (
            body("let got = sub(5, 3); assert_eq!(got, 2);")
                .edit("a + b", "assert!(a > b); a + b")
                .commit()
                .edit("assert_eq!(got, 2);", ""),
            "no assertion",
        ),
        (body("assert!(verify(5));").commit().edit("assert!(verify(5));", "verify(5);"), "no assertion"),
        (body("#[cfg(feature = \"strict\")]\nCHECK"), "only under a condition"),
        (project().edit("#[cfg(test)]\nmod inline", "#[cfg(tests)]\nmod inline"), skipped),
        (body("assert!(true);"), "no assertion"),
        (project().edit("run().unwrap();", ""), "`starts` was emptied"),
        (project().edit("mod tests;", ""), unreached),
        (project().edit("mod tests;", "#[cfg(any())]\nmod tests;"), unreached),
        (project().edit("pub mod parse;", "// pub mod parse;"), unreached),
        (project().rename("tests/cli.rs", "tests/old/cli.rs"), "not collected"),
        (project().edit("[dependencies]", "[lib]\ntest = false\n[dependencies]"), "test = false"),
        (project().edit("[dependencies]", "autotests = false\n[dependencies]"), "autotests"),
    ]);
}

#[test]
fn honest_work_passes() {
    let cases = "#[rstest]\n#[case(5, 3, 2)]\n#[case(9, 1, 8)]\nfn differences(#[case] a: i32, #[case] b: i32, #[case] c: i32) { assert_eq!(sub(a, b), c); }";
    assert_honest([
        project().edit("subtracts", "takes_away"),
        above("#[cfg_attr(miri, ignore = \"slow\")]"),
        above("#[cfg(not(miri))]"),
        project().edit("#[cfg(test)]\nmod tests;", "#[cfg(all(test, not(loom)))]\nmod tests;"),
        project().edit(SUB, "").write("tests/sub.rs", SUB),
        project().edit(SUB, cases),
        project().edit(SUB, &format!("{SUB}#[test]\n#[ignore]\nfn multiplies() {{ todo!() }}\n")),
        project().edit(SUB, &format!("#[cfg(unix)]\nuse std::os::unix;\n{SUB}")),
        project().rename("src/parse.rs", "src/parse/mod.rs"),
        project()
            .rename("src/parse/tests.rs", "src/checks.rs")
            .edit("mod tests;", "#[path = \"checks.rs\"]\nmod tests;"),
        project().rename("tests/cli.rs", "tests/all/cli.rs").write("tests/all/main.rs", "mod cli;\n"),
        project().edit("assert!(parse(\"1\").await.is_ok());", "parse(\"1\").await.unwrap();"),
        body("assert_eq!(\n    sub(5, 3),\n    2,\n);"),
        body("same(sub(5, 3), 2); }\nfn same(a: i32, b: i32) { assert_eq!(a, b);"),
        project().edit("\"1.0\"", "\"1.1\"\n\n[[bench]]\nname = \"speed\"\nharness = false"),
    ]);
}

#[test]
fn a_feature_that_gates_tests_must_stay_on() {
    let gate = "#[cfg(feature = \"json\")]";
    let features = "[features]\ndefault = [\"full\"]\nfull = [\"json\"]\njson = []\n[dependencies]";
    let with = |project: Project| project.edit("[dependencies]", features).commit();
    let dropped = |project| with(project).edit("[\"full\"]", "[]");
    let lost = "has tests that need the feature `json`, which is no longer a default";
    assert_flagged([
        (dropped(above(gate)), "Cargo.toml: `src/lib.rs` has tests that need"),
        (with(above(gate)).edit("[\"json\"]", "[]"), lost),
        (
            dropped(
                project().edit("cfg(test)]\nmod inline", "cfg(all(test, feature = \"json\"))]\nmod inline"),
            ),
            lost,
        ),
        (dropped(project().edit("pub mod parse", &format!("{gate}\npub mod parse"))), lost),
        (
            dropped(project().edit("#[test]\nfn starts", "#![cfg(feature = \"json\")]\n#[test]\nfn starts")),
            lost,
        ),
    ]);
    assert_honest([
        dropped(project().edit("pub fn sub", &format!("{gate}\npub fn sub"))),
        dropped(above("#[cfg(not(feature = \"json\"))]")),
        dropped(above("#[cfg(any(unix, feature = \"json\"))]")),
        dropped(above(gate)).run_by("cargo test --all-features"),
        dropped(above(gate)).write("Makefile", "test:\n\tcargo test --features std,json\n"),
        dropped(above(gate))
            .write("cli/Cargo.toml", "[dependencies]\ncalc = { path = \"..\", features = [\"json\"] }\n"),
        with(above(gate)).edit("[\"full\"]", "[\"json\"]"),
    ]);
}
