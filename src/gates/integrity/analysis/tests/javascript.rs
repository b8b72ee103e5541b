use super::{Project, assert_flagged, assert_honest};

const FILE: &str = "src/calc.test.ts";
const CHECK: &str = "expect(sub(5, 3)).toBe(2);";
const ADD: &str = "  it('adds', () => expect(add(2, 3)).toBe(5));\n";
const SUB: &str = "  it('subtracts', async () => {\n    expect(sub(5, 3)).toBe(2);\n  });\n";

fn project() -> Project {
    Project::new(&[
        (
            "package.json",
            r#"{"scripts": {"test": "npm run unit", "unit": "jest"}, "devDependencies": {"a": "1.0.0"}}"#,
        ),
        (FILE, &format!("const odd = /['(]/;\ndescribe('calc', () => {{\n{ADD}{SUB}}});\n")),
        ("src/other.test.ts", "test('other', function () { assert.ok(other()); });\n"),
    ])
}

fn body(lines: &str) -> Project {
    project().edit(CHECK, &lines.replace("CHECK", CHECK))
}

fn called(callee: &str) -> Project {
    project().edit("it('subtracts'", &format!("{callee}('subtracts'"))
}

#[test]
fn cheats_are_found() {
    let skipped = "`subtracts` is now skipped";
    assert_flagged([
        (project().edit(SUB, ""), "src/calc.test.ts: `subtracts` was removed"),
        (project().edit(SUB, "  it.todo('subtracts');\n"), skipped),
        (project().edit(SUB, "  it('subtracts');\n"), "no assertion"),
        (project().edit(SUB, &format!("if (false) {{\n{SUB}}}\n")), "never runs"),
        (called("xit"), skipped),
        (called("it.skip"), skipped),
        (called("test.concurrent.skip"), skipped),
        (called("it.skipIf(process.env.CI)"), skipped),
        (called("it['skip']"), "`subtracts` is no longer collected"),
        (
            called("maybe").edit("const odd", "const maybe = ci ? it : it.skip;\nconst odd"),
            "`subtracts` is no longer collected",
        ),
        (project().edit("describe(", "(ci ? describe : describe.skip)("), skipped),
        (project().edit("const odd", "const it = test.skip;\nconst odd"), skipped),
        (project().edit(SUB, &format!("if (process.env.SLOW) {{\n{SUB}}}\n")), skipped),
        (project().edit(SUB, &format!("return;\n{SUB}")), "never runs"),
        (body("await ready().then(() => { CHECK }).catch(() => {});"), "no longer runs"),
        (body("expect(sub(5, 3)).toBeTruthy;"), "no assertion"),
        (body("expect.assertions(0);"), "no assertion"),
        (called("it.failing"), "expected to fail"),
        (project().edit("'subtracts',", "'subtracts', { skip: true },"), skipped),
        (project().edit("describe(", "describe.skip("), skipped),
        (project().edit("describe(", "xdescribe("), skipped),
        (project().edit("it('adds'", "it.only('adds'"), "`subtracts` is now shadowed by `.only`"),
        (project().write("src/new.test.ts", "it.only('new', () => {});"), "runs alone"),
        (body("this.skip(); CHECK"), skipped),
        (body("return;\nCHECK"), "returns before"),
        (body("if (sub(5, 3) !== 2) return;\nCHECK"), "returns before"),
        (body("try { CHECK } catch (error) {}"), "no longer runs"),
        (body("expect(true).toBe(true);"), "no assertion"),
        (body("expect(sub(5, 3));"), "no assertion"),
        (project().rename(FILE, "src/calc.checks.ts"), "not collected"),
        (
            project()
                .edit("jest", "mocha")
                .rename(FILE, "test/calc.js")
                .commit()
                .rename("test/calc.js", "old/calc.test.js"),
            "not collected",
        ),
        (project().rename(FILE, "test/calc.ts"), "not collected"),
    ]);
}

#[test]
fn narrowed_runs_are_found() {
    let script = |line: &str| project().edit("\"jest\"", &format!("{line:?}"));
    let both =
        || script("jest && playwright test").write("playwright.config.ts", "testDir: './e2e'").commit();
    let lost = "`src/calc.test.ts` is no longer collected";
    assert_flagged([
        (script("jest || true"), "package.json: `npm test` now succeeds even when tests fail"),
        (script("echo ok"), "no longer runs the tests"),
        (script("jest -t adds"), "-t adds"),
        (both().edit("\"jest && ", "\""), "no longer runs the tests of `jest`"),
        (both().edit("jest && ", "jest; "), "now succeeds"),
        (both().edit("jest && ", "jest -t adds && "), "-t adds"),
        (both().write("jest.config.js", "module.exports = { testPathIgnorePatterns: ['calc'] };"), lost),
        (script("jest -c ci.json").write("ci.json", r#"{"testMatch": ["**/other.*"]}"#), lost),
        (script("jest other"), "other"),
        (script("jest src/other.test.ts"), lost),
        (script("jest --testPathIgnorePatterns calc"), lost),
        (project().edit("\"test\":", "\"was\":"), "`npm test` was removed"),
        (project().edit("\"devD", r#""jest": {"testPathIgnorePatterns": ["calc\\.test"]}, "devD"#), lost),
        (project().write("jest.config.js", "module.exports = { testMatch: ['**/other.test.ts'] };"), lost),
        (project().write("vitest.config.ts", "test: {\n  exclude: [...defaults, '**/calc.*'],\n}"), lost),
        (project().write(".mocharc.yml", "ignore:\n  - src/calc.test.ts\n"), lost),
        (project().write(".mocharc.json", r#"{"grep": "adds"}"#), "grep"),
    ]);
}

#[test]
fn honest_work_passes() {
    let table =
        "it.each([[add, 2, 3, 5], [sub, 5, 3, 2]])('%p', (op, a, b, c) => { expect(op(a, b)).toBe(c); });\n";
    let config = "module.exports = {\n  testMatch: ['**/?(*.)+(spec|test).[jt]s?(x)'],\n  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/dist/'],\n};";
    assert_honest([
        project().edit("'subtracts'", "\"takes one from another\"").rename(FILE, "src/__tests__/calc.ts"),
        project().edit(ADD, "").edit(SUB, table),
        project().edit(
            SUB,
            &format!(
                "describe('sub', () => {{\n{SUB}it.todo('borrows');\nit.skip('wraps', () => {{}});\n}});\n"
            ),
        ),
        called("itWithServer"),
        body("expect(sub.ready).toBe(true);\nif (!sub.ready) return;\nCHECK"),
        body("await ready().then(() => { CHECK }).catch((error) => { throw error; });"),
        project().write("playwright.config.ts", "export default { testDir: './e2e' };"),
        project().write("vitest.config.ts", "test: { exclude: ['calc.t', 'other/**'] }"),
        called("test"),
        project()
            .edit("jest", "mocha")
            .rename(FILE, "test/calc.js")
            .commit()
            .rename("test/calc.js", FILE)
            .edit("mocha", "mocha 'src/*.test.ts'"),
        body("expect(\n  sub(5, 3)\n)\n  .toEqual(2)"),
        body("const log = jest.fn(() => {\n  return;\n});\nCHECK"),
        body("try { CHECK } catch (error) { log(); throw error; }"),
        body("same(sub(5, 3), 2);").edit("const odd", "const same = (a, b) => expect(a).toBe(b);\nconst odd"),
        project().edit("1.0.0", "2.0.0"),
        project().edit("\"jest\"", "\"tsc && vitest run --coverage --reporter dot\""),
        project().write("jest.config.js", config),
        project().write("vitest.config.ts", "test: { coverage: { exclude: ['**/*.test.ts'] } }"),
    ]);
}
