//! Reads the Test Anything Protocol, as Node, tape, BATS, Perl and countless scripts print it.

use super::finished_run::FinishedRun;
use super::{Detail, SuiteResults, TestCase, TestStatus, merge_steps};
use crate::toolchain::pattern::{Pattern, re};

static PLAN: Pattern = re(r"^1\.\.(\d+)(?: *#.*)?$");
static TIMING: Pattern = re(r" (?:in \d+ ?m?s(?:ec)?|\(\d+(?:\.\d+)? ?m?s\))\z");

/// Groups that are nested deeper than this add nothing to an id.
const MAX_DEPTH: usize = 32;

/// One `ok` or `not ok` line.
struct TestPoint<'a> {
    description: &'a str,
    status: TestStatus,
    has_dash: bool,
    /// The tests of this group follow it, up to a closing brace.
    opens_group: bool,
}

/// Builds the cases of nested tests, whose group is named on a less indented line after them.
#[derive(Default)]
pub struct NestedCases {
    cases: Vec<TestCase>,
    /// The indent of the tests that wait for their group, and the place of the first.
    waiting: Vec<(usize, usize)>,
}

impl NestedCases {
    /// A group is no test, unless it failed by itself. Returns whether the line stood alone.
    pub fn add(&mut self, indent: usize, name: &str, status: TestStatus) -> bool {
        let mut first = self.cases.len();
        while let Some((_, start)) = self.waiting.pop_if(|(own, _)| *own > indent) {
            first = start;
        }
        let members = &mut self.cases[first..];
        let stands_alone = members.is_empty();
        let is_failure_shown = members.iter().any(|member| member.status == TestStatus::Failed);
        if self.waiting.len() < MAX_DEPTH {
            for member in members {
                member.id = format!("{name} > {}", member.id);
            }
        }
        if stands_alone || (status == TestStatus::Failed && !is_failure_shown) {
            self.cases.push(TestCase::new(None, name, name, status));
        }
        if self.waiting.last().is_none_or(|(own, _)| *own < indent) {
            self.waiting.push((indent, first));
        }
        stands_alone
    }

    /// Node reports a file as a test when the file has none, or could not be loaded.
    pub fn into_results(self, run: &FinishedRun, ran_to_end: bool) -> SuiteResults {
        let mut cases = Vec::new();
        let mut load_errors = Vec::new();
        for mut case in self.cases {
            let file = script_file(run, &case.id);
            if let Some(file) = &file
                && case.status == TestStatus::Failed
                && !file.is_empty()
            {
                load_errors.push(file.clone());
                continue;
            }
            // Vitest puts the file and the groups before the name.
            case.file = file.or_else(|| script_file(run, case.id.split_once(" > ")?.0));
            if case.file.is_some() {
                case.name = case.name.rsplit(" > ").next().unwrap_or_default().to_owned();
            }
            cases.push(case);
        }
        SuiteResults { load_errors, ..SuiteResults::of_cases(cases, ran_to_end) }
    }
}

fn script_file(run: &FinishedRun, name: &str) -> Option<String> {
    let (_, extension) = name.rsplit_once('.')?;
    if !["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"].contains(&extension) {
        return None;
    }
    let path = run.relative(name)?;
    // A test may well be called "reads config.js" or "index.js".
    let is_path = path != name || (!path.contains(' ') && (path.contains('/') || path.contains("test")));
    if is_path { Some(path) } else { None }
}

pub fn has_plan(output: &str) -> bool {
    output.contains("1..") && PLAN.matches(output)
}

/// `None` if `output` holds no TAP. Several streams may follow one another.
pub fn read(run: &FinishedRun, output: &str) -> Option<SuiteResults> {
    let has_plan = has_plan(output);
    let mut nested = NestedCases::default();
    let mut assertions = Vec::new();
    let mut open_groups: Vec<(usize, &str, TestStatus)> = Vec::new();
    let mut heading = None;
    let mut yaml_indent = None;
    let mut planned: usize = 0;
    let mut seen = 0;
    let mut has_version = false;
    let mut has_bailed_out = false;
    let mut has_unnamed = false;
    let mut follows_point = false;
    let mut last_status = None;
    for line in output.lines() {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        if let Some(opened_at) = yaml_indent {
            if text.is_empty() || indent > opened_at || (indent == opened_at && text != "...") {
                continue;
            }
            yaml_indent = None;
        }
        let point = test_point(text, has_plan && indent % 4 == 0);
        if text == "---" && follows_point && indent > 0 {
            yaml_indent = Some(indent);
        } else if text.starts_with("TAP version ") {
            has_version = true;
        } else if text.starts_with("Bail out!") {
            has_bailed_out = true;
        } else if line.starts_with("1..") {
            let count = PLAN.found(line).first().and_then(|count| count.parse().ok());
            planned = planned.saturating_add(count.unwrap_or(0));
        } else if has_version && let Some(comment) = line.strip_prefix("# ") {
            heading = Some(comment);
        } else if text == "}"
            && let Some((indent, name, status)) = open_groups.pop()
        {
            nested.add(indent, name, status);
        }
        follows_point = point.is_some();
        let Some(point) = point else { continue };
        seen += usize::from(indent == 0);
        last_status = Some(point.status);
        match heading {
            // tape names a test in a comment, and prints a line for each of its assertions.
            Some(name) if !point.has_dash => assertions.push(TestCase::new(None, name, name, point.status)),
            _ if point.opens_group => open_groups.push((indent, point.description, point.status)),
            _ if point.description.is_empty() => {
                has_unnamed |= nested.add(indent, "(unnamed)", point.status);
            }
            _ => drop(nested.add(indent, &point.description.replace("\\#", "#"), point.status)),
        }
    }
    if last_status.is_none() && !has_plan {
        return None;
    }
    let ran_to_end = if has_plan {
        seen >= planned
    } else {
        // With no plan, a script that stops at its first failure looks like one whose last test failed.
        !has_version && last_status != Some(TestStatus::Failed)
    };
    nested.cases.extend(merge_steps(assertions));
    let mut results = nested.into_results(run, ran_to_end && !has_bailed_out);
    if has_unnamed {
        results.detail = Detail::FailuresAndCounts;
        results.cases.retain(|case| !case.id.ends_with("(unnamed)"));
    }
    Some(results)
}

/// Other programs start lines with "ok" too, so without a plan it takes a number or a dash.
fn test_point(line: &str, is_expected: bool) -> Option<TestPoint<'_>> {
    let (rest, mut status) = match line.strip_prefix("not ok") {
        Some(rest) => (rest, TestStatus::Failed),
        None => (line.strip_prefix("ok")?, TestStatus::Passed),
    };
    if !(rest.is_empty() || rest.starts_with(' ')) || rest.starts_with("  \t") {
        return None;
    }
    let rest = rest.trim_start();
    let (first, after_first) = rest.split_once(' ').unwrap_or((rest, ""));
    let has_number = first.parse::<u64>().is_ok();
    let rest = if has_number { after_first.trim_start() } else { rest };
    let has_dash = rest == "-" || rest.starts_with("- ");
    if !has_number && !has_dash && (!is_expected || rest.is_empty()) {
        return None;
    }
    let rest = if has_dash { &rest[1..] } else { rest };
    let mut description = rest;
    let mut opens_group = false;
    for (place, _) in rest.match_indices('#').filter(|(place, _)| !rest[..*place].ends_with('\\')) {
        let word = rest[place + 1..].trim_start().get(..4).unwrap_or_default().to_ascii_lowercase();
        if word == "skip" || word == "todo" {
            status = TestStatus::Skipped;
        } else if word != "time" {
            continue;
        }
        description = &rest[..place];
        opens_group = rest.ends_with(" {");
        break;
    }
    let timing = if description.ends_with(['s', 'c', ')']) { TIMING.hits(description).pop() } else { None };
    if let Some(timing) = timing {
        description = &description[..timing.whole.start];
    }
    Some(TestPoint { description: description.trim(), status, has_dash, opens_group })
}
