use super::MixedFormat::{Makefile, PackageJson, Rust, Sections};
use super::*;

#[test]
fn a_path_has_one_side() {
    let sides = [
        ("tests/cases.json", Side::Tests),
        ("tests/README.md", Side::Tests),
        ("conftest.py", Side::Tests),
        ("calc.py", Side::Code),
        ("answer.txt", Side::Code),
        ("src/lib.rs", Side::Both(Rust)),
        ("web/package.json", Side::Both(PackageJson)),
        ("IMPLEMENTATION_PLAN.md", Side::Neither),
        ("ralph.toml", Side::Neither),
    ];
    for (path, side) in sides {
        assert_eq!(Side::of(path), side, "{path}");
    }
}

#[test]
fn a_rust_file_takes_another_versions_test_module() {
    let version = |code: u32, test: u32| {
        format!(
            "fn a() -> &'static str {{ \"#[test] {code} {{\" }}\n\n/// Tests.\n#[cfg(test)]\nmod tests {{\n    \
             #[test]\n    fn b() {{ assert_eq!('}}', {test}); }} // }}\n}}\n\nfn c() {{}}\n"
        )
    };
    assert_eq!(Rust.mix(&version(1, 2), &version(3, 4)), version(1, 4));
    assert_eq!(Rust.code_in(&version(1, 2)), Rust.code_in(&version(1, 4)));
}

#[test]
fn rust_tests_come_and_go_with_their_imports() {
    let tests =
        "#[cfg(test)]\nuse a::{b, c};\n#[cfg(test)]\nmod more;\n#[ignore]\n#[tokio::test]\nasync fn d() {}\n";
    let code = "struct A {\n    #[cfg(test)]\n    calls: u8,\n}\n#[cfg(not(test))]\nfn e() {}\n";
    let whole = format!("{code}{tests}");
    assert_eq!([Rust.tests_in(&whole), Rust.code_in(&whole)], [tests, code]);
    assert_eq!(Rust.mix(code, &whole), whole);
}

#[test]
fn a_makefile_keeps_its_build_rules() {
    let before = "TESTS = a \\\n  b\nlatest:\n\tcc a.c\ntest: latest\n\trun $(TESTS)\n\n\trun more\n";
    let after = "TESTS = a\nlatest:\n\tcc a.c b.c\ntest: safe-tests\nsafe-tests:\n\trun a\n";
    assert_eq!(Makefile.mix(after, before), before.replace("a.c", "a.c b.c"));
}

#[test]
fn a_manifest_keeps_its_dependencies() {
    let toml = |version: u32, filter: &str| {
        format!(
            "[tool.pytest.ini_options]\naddopts = [\n  \"{filter}\",\n]\n\n[project]\nversion = {version}\n"
        )
    };
    assert_eq!(Sections.mix(&toml(2, "-k a"), &toml(1, "-q")), toml(2, "-q"));

    let before = r#"{"version": 1, "scripts": {"build": "a", "test": "jest"}}"#;
    let after = r#"{"version": 2, "scripts": {"build": "b", "test": "true"}, "jest": {"bail": 1}}"#;
    let mixed: serde_json::Value = serde_json::from_str(&PackageJson.mix(after, before)).unwrap();
    assert_eq!(mixed, serde_json::json!({"version": 2, "scripts": {"build": "b", "test": "jest"}}));
}
