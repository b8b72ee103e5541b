// Has Jest, Vitest and Mocha leave each test's result for ralph to read.
//
// Node loads this file into every process because NODE_OPTIONS names it. In a runner it adds
// arguments, and in any other program it does nothing. It keeps to the syntax of Node 12.
"use strict";

const { openSync, readFileSync, readdirSync, writeFileSync, writeSync } = require("fs");
const { basename, join } = require("path");

// A runner that finds this variable set to this folder was started by a test.
const INSIDE = "_RALPH_RECORDING";
const { stringify } = JSON;

/** Leaves the tests, and the programs that they start, the user's own options. */
function enter() {
  const options = (process.env.NODE_OPTIONS || "").replace(/ ?--require "[^"]*"/g, (option) =>
    option.includes(basename(__dirname)) ? "" : option,
  );
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  process.env[INSIDE] = __dirname;
}

/** @param {string[]} words */
function addArguments(words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

/** @param {RegExp} pattern */
function hasArgument(pattern) {
  return process.argv.slice(2).some((word) => pattern.test(word));
}

/**
 * A report that stays empty shows that the runner never got to its end.
 * @param {string} runner
 */
function emptyReport(runner) {
  const path = join(__dirname, `${runner}-${String(process.pid).padStart(10, "0")}.json`);
  writeFileSync(path, "");
  return path;
}

function watchJest() {
  if (hasArgument(/^(-[vh]|--(json|output-?file|version|help|init|list-?tests|show-?config|clear-?cache))/i)) return;
  addArguments(["--json", `--outputFile=${emptyReport("jest")}`]);
}

function watchVitest() {
  if (hasArgument(/^(bench|list|init|-[vh]|--(outputFile|version|help|clearCache).*|(--reporters?=)?json)$/)) return;
  // Reporters on the command line replace those of the config, whose files a later step may need.
  const configs = readdirSync(".").filter((name) => /^vite(st)?\..*[jt]s$/.test(name));
  if (configs.some((name) => readFileSync(name, "utf8").includes("outputFile"))) return;
  if (!hasArgument(/^--reporter/)) addArguments(["--reporter=default"]);
  addArguments(["--reporter=json", `--outputFile.json=${emptyReport("vitest")}`]);
}

/**
 * @typedef {{ file?: string, parent?: { file?: string }, title: string, titlePath(): string[] }} MochaTest
 * @typedef {{ total: number, on(event: string, listener: (test: MochaTest) => void): void }} MochaRunner
 */

/** @param {MochaRunner} runner */
function recordMocha(runner) {
  enter();
  const file = openSync(join(__dirname, `${String(process.pid).padStart(10, "0")}.jsonl`), "a");
  /** @param {() => object} record */
  const write = (record) => neverThrowing(() => writeSync(file, `${stringify(record())}\n`));
  write(() => ({ event: "start", runner: "mocha", folder: process.cwd() }));
  for (const [event, status] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
    runner.on(event, (test) =>
      write(() => ({
        event: "test",
        file: test.file || (test.parent && test.parent.file) || "",
        title: test.titlePath().join(" > "),
        name: test.title,
        status,
      })),
    );
  }
  let ended = 0;
  runner.on("test end", () => ended++);
  runner.on("end", () => write(() => ({ event: "end", is_complete: ended >= runner.total })));
}

/** @param {() => unknown} action */
function neverThrowing(action) {
  try {
    action();
  } catch {
    // The runner's own output is read instead.
  }
}

/**
 * Mocha calls this before the first test, in a file that `--require` names.
 * @this {MochaRunner}
 */
exports.mochaGlobalSetup = function () {
  neverThrowing(() => recordMocha(this));
};

neverThrowing(() => {
  if (process.env[INSIDE] === __dirname || process.env.NODE_TEST_CONTEXT) return;
  // This follows the link in node_modules/.bin, and throws if Node was given no file.
  const program = require.resolve(process.argv[1]).replace(/\\/g, "/");
  if (/\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(program)) {
    enter();
    watchJest();
  } else if (program.endsWith("/vitest/vitest.mjs")) {
    enter();
    watchVitest();
  } else if (/\/mocha\/bin\/_?mocha(\.js)?$/.test(program) && !hasArgument(/^init$/)) {
    addArguments(["--require", __filename]);
  }
});
