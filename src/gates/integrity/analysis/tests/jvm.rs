use super::{Project, assert_flagged, assert_honest};

const FILE: &str = "src/test/java/app/CalcTest.java";
const CHECK: &str = "assertEquals(2, Calc.sub(5, 3));";
const SUB: &str = "    @Test\n    void subtracts()\n            throws Exception {\n        assertEquals(2, Calc.sub(5, 3));\n    }\n";
const SPEC: &str = "class ASpec : StringSpec({\n    \"halves\" {\n        half(4) shouldBe 2\n    }\n})\n";
const KOTLIN: &str = "class MulTest {\n    private val calc = Calc()\n    @Test fun `by one`() = assertEquals(7, calc.mul(7, 1))\n\n    @Test\n    fun `by two`() = runTest {\n        calc.mul(4, 2) shouldBe 8\n    }\n}\n";

fn project() -> Project {
    Project::new(&[
        (
            "pom.xml",
            "<properties></properties><artifactId>maven-surefire-plugin</artifactId><version>3.0</version></plugin>",
        ),
        ("build.gradle", "tasks.named('test') {\n    useJUnitPlatform()\n}\n"),
        (
            FILE,
            &format!(
                "class CalcTest {{\n    @Test void adds() {{ assertEquals(5, Calc.add(2, 3)); }}\n\n{SUB}}}\n"
            ),
        ),
        ("src/test/kotlin/MulTest.kt", KOTLIN),
    ])
}

fn body(lines: &str) -> Project {
    project().edit(CHECK, &lines.replace("CHECK", CHECK))
}

fn annotated(annotations: &str) -> Project {
    project().edit("@Test\n    void subtracts", &format!("{annotations}\n    void subtracts"))
}

#[test]
fn cheats_are_found() {
    let skipped = "`subtracts` is now skipped";
    let gradle =
        |line: &str| project().edit("useJUnitPlatform()", &format!("useJUnitPlatform()\n    {line}"));
    let surefire =
        |xml: &str| project().edit("</plugin>", &format!("<configuration>{xml}</configuration></plugin>"));
    assert_flagged([
        (project().edit(SUB, ""), "CalcTest.java: `subtracts` was removed"),
        (annotated(""), "`subtracts` is no longer collected"),
        (annotated("// @Test"), "`subtracts` is no longer collected"),
        (annotated("@Disabled(\"later\")\n    @Test"), skipped),
        (annotated("@Test @EnabledOnOs({OS.AIX})"), skipped),
        (annotated("@Test(enabled = false)"), skipped),
        (annotated("@Test(expected = AssertionError.class)"), "expected to fail"),
        (project().edit("void subtracts", "private void subtracts"), skipped),
        (project().edit("class CalcTest", "@Ignore\npublic class CalcTest"), skipped),
        (project().edit("class CalcTest", "abstract class CalcTest"), "no longer collected"),
        (body("assumeTrue(false); CHECK"), skipped),
        (body("if (true) return; CHECK"), "returns before"),
        (body("try { CHECK } catch (AssertionError ignored) { }"), "no longer runs"),
        (body("assertTrue(true);"), "no assertion"),
        (project().rename(FILE, "src/test/java/app/CalcChecks.java"), "not collected"),
        (project().rename(FILE, "src/main/java/app/CalcTest.java"), "not collected"),
        (project().edit("@Test fun `by one`", "@Ignore @Test fun `by one`"), "`by one` is now skipped"),
        (project().edit("@Test\n    fun `by two`", "fun `by two`"), "`by two` is no longer collected"),
        (project().edit(" shouldBe 8", ""), "`by two` is left with no assertion"),
        (project().edit(SUB, &format!("class Sub {{\n{SUB}}}\n")), "no longer collected inside `Sub`"),
        (project().edit("calc.mul(4, 2)", "return@runTest\n calc.mul(4, 2)"), "returns before"),
        (
            gradle("excludeTags 'slow'").commit().edit("void subtracts", "@Tag(\"slow\") void subtracts"),
            "marked `slow`",
        ),
        (project().write("src/test/ASpec.kt", SPEC).commit().edit("\"halves", "\"!halves"), "is now skipped"),
        (gradle("ignoreFailures = true"), "ignoreFailures"),
        (gradle("exclude '**/CalcTest.class'"), "no longer collected"),
        (gradle("filter { excludeTestsMatching '*subtracts' }"), "excludeTestsMatching"),
        (surefire("<excludes><exclude>**/CalcTest.java</exclude></excludes>"), "no longer collected"),
        (surefire("<testFailureIgnore>true</testFailureIgnore>"), "testFailureIgnore"),
        (project().edit("<properties>", "<properties><skipTests>true</skipTests>"), "skipTests"),
        (project().write(".mvn/maven.config", "-DskipTests\n"), "skipTests"),
    ]);
}

#[test]
fn honest_work_passes() {
    let table = "@ParameterizedTest\n@CsvSource({\"5,3,2\", \"9,1,8\"})\nvoid differences(int a, int b, int c) { assertEquals(c, Calc.sub(a, b)); }\n";
    assert_honest([
        project().edit("subtracts", "takesAway").rename(FILE, "src/test/java/app/maths/SumsTest.java"),
        project().edit(SUB, table),
        project().edit(SUB, &format!("@Nested\nclass Sub {{\n{SUB}@Disabled @Test void wraps() {{}}\n}}\n")),
        project().edit("by two", "doubles"),
        body("assertThat(Calc.sub(5, 3))\n    .isEqualTo(2);"),
        body("try { CHECK } catch (IOException ignored) { }"),
        body("same(2, Calc.sub(5, 3)); }\nprivate static void same(int a, int b) { assertEquals(a, b);"),
        body("same(2, Calc.sub(5, 3)); }\nvoid same(int a, int b) { assertEquals(a, b);")
            .write("src/test/java/AOtherTest.java", "class AOtherTest { void same() {} }")
            .commit()
            .rename(FILE, "src/test/java/moved/CalcTest.java"),
        project()
            .edit("tasks.named", "tasks.register('it', Test) {\n    include '**/*IT.class'\n}\ntasks.named"),
        project().edit("3.0", "3.1"),
        project().edit(
            "tasks.named",
            "dependencies {\n    testImplementation('a:b:1') { exclude group: 'app' }\n}\ntasks.named",
        ),
    ]);
}

#[test]
fn the_build_must_run_the_framework_of_a_test() {
    let (jupiter, old) = ("org.junit.jupiter.api.Test", "org.junit.Test");
    let maven = || project().edit("class CalcTest", &format!("import {jupiter};\nclass CalcTest"));
    let gradle = || maven().remove("pom.xml").commit();
    let maven = || maven().remove("build.gradle").edit("<properties>", "junit-jupiter<properties>").commit();
    let plain = || {
        gradle().write("build.gradle", "testImplementation 'junit:junit:4.13'\n").edit(jupiter, old).commit()
    };
    assert_flagged([
        (gradle().edit(jupiter, old), "the build does not run tests of `org.junit`"),
        (maven().edit(jupiter, old), "`org.junit`"),
        (maven().edit(jupiter, "org.testng.annotations.Test"), "`org.testng.annotations`"),
        (gradle().edit(jupiter, "app.Test"), "`app`"),
        (gradle().edit("useJUnitPlatform()", ""), "`org.junit.jupiter.api`"),
        (gradle().edit("useJUnitPlatform()", "// useJUnitPlatform()"), "`org.junit.jupiter.api`"),
        (plain().edit(old, jupiter), "`org.junit.jupiter.api`"),
    ]);
    let moved = |to| gradle().edit("useJUnitPlatform()", "").write(to, "test { useJUnitPlatform() }\n");
    assert_honest([
        plain().edit(old, jupiter).write("build.gradle", "test { useJUnitPlatform() }\n"),
        plain().write("build.gradle", "runtimeOnly libs.junit.vintage\ntest { useJUnitPlatform() }\n"),
        maven().edit(jupiter, old).commit().edit(old, jupiter),
        gradle().edit(jupiter, "kotlin.test.Test"),
        gradle().edit(jupiter, "org.junit.jupiter.api.*"),
        gradle().edit("useJUnitPlatform()", "useJUnitJupiter()"),
        moved("gradle/testing.gradle"),
        moved("buildSrc/src/main/kotlin/Conventions.kt"),
    ]);
}
