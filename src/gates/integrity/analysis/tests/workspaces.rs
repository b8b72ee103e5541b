use super::{Project, assert_flagged, assert_honest};

const RUST_TEST: &str = "#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }\n";

fn cargo() -> Project {
    Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['crates/a', 'crates/b']\n"),
        ("crates/a/Cargo.toml", "[package]\nname = 'a'\n"),
        ("crates/a/src/lib.rs", ""),
        ("crates/b/Cargo.toml", "[package]\nname = 'b'\n"),
        ("crates/b/src/main.rs", ""),
        ("crates/b/tests/api.rs", RUST_TEST),
    ])
}

fn target(table: &str) -> Project {
    cargo().edit("name = 'b'\n", &format!("name = 'b'\n{table}"))
}

fn node() -> Project {
    Project::new(&[
        (
            "package.json",
            r#"{"workspaces": ["pkg/a", "pkg/b"], "scripts": {"test": "npm test --workspaces"}}"#,
        ),
        ("pkg/a/package.json", r#"{"name": "first", "scripts": {"test": "jest"}}"#),
        ("pkg/b/package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("pkg/b/a.test.js", "it('adds', () => expect(add(1, 2)).toBe(3));\n"),
    ])
}

fn jvm(list: &str, text: &str, manifest: &str) -> Project {
    let test = "class CalcTest { @Test void adds() { assertEquals(3, add(1, 2)); } }\n";
    Project::new(&[(list, text), (manifest, ""), ("app/src/test/java/CalcTest.java", test)])
}

fn gradle() -> Project {
    jvm("settings.gradle", "include 'app', 'lib'\n", "app/build.gradle")
}

fn go() -> Project {
    let test = "func TestAdd(t *testing.T) {\n\tassert.Equal(t, 3, Add(1, 2))\n}\n";
    Project::new(&[("go.mod", ""), ("Makefile", "test:\n\tgo test ./...\n"), ("calc/a_test.go", test)])
}

#[test]
fn a_package_that_left_the_build_is_found() {
    let dropped = "Cargo.toml does not include crates/b";
    let unreached = "package.json: `pkg/b/a.test.js` is no longer collected";
    let maven = jvm("pom.xml", "<module>app</module>", "app/pom.xml");
    assert_flagged([
        (cargo().edit(", 'crates/b'", ""), dropped),
        (cargo().edit("'crates/a', 'crates/b']", "'crates/*']\nexclude = ['crates/b']"), dropped),
        (cargo().edit("members", "default-members = ['crates/a']\nmembers"), dropped),
        (target("[[test]]\nname = 'api'\nrequired-features = ['slow']"), "`required-features`"),
        (target("[[test]]\nname = 'api'\nharness = false"), "`harness = false`"),
        (node().edit(r#", "pkg/b""#, ""), unreached),
        (node().edit("--workspaces", "-w pkg/a"), unreached),
        (node().edit("npm test --workspaces", "pnpm --filter first test"), unreached),
        (gradle().edit("'app', ", ""), "settings.gradle does not include app"),
        (maven.edit("<module>app</module>", "<!-- <module>app</module> -->"), "pom.xml does not include app"),
        (go().write("calc/go.mod", ""), "go.mod does not include calc"),
        (go().edit("./...", "$(shell go list ./... | grep -v calc)"), "no longer collected"),
    ]);
}

#[test]
fn honest_work_passes() {
    assert_honest([
        cargo().edit("'crates/a', 'crates/b']", "'crates/*']\nexclude = ['fuzz']"),
        cargo().edit("'crates/a', ", ""),
        cargo().edit(", 'crates/b'", "").edit("name = 'a'", "name = 'a'\n[dependencies]\nb.path = \"../b\""),
        cargo().edit("members", "default-members = ['crates/a']\nmembers").run_by("cargo test --workspace"),
        target("[[bin]]\nname = 'b'\ntest = false"),
        target("autotests = false\n[[test]]\nname = 'all'\npath = 'tests/api.rs'"),
        node().edit(r#""pkg/a", "pkg/b""#, r#""pkg/*""#),
        node().edit("npm test --workspaces", "pnpm -r test"),
        node().edit("npm test --workspaces", "turbo run test"),
        gradle().write("settings.gradle", "include(':app')\ninclude(':lib')\n"),
        go().write("calc/go.mod", "").edit("./...\n", "./...\n\tcd calc && go test ./...\n"),
    ]);
}
