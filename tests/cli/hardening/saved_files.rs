//! Each file that users type, the ways that people and Windows save it.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::support::{CLAIM, Project, assert_text, stderr_of, stdout_of};

const TOML: &str = "# Mine\n[limits]\nmax_iterations = 20\n\n[[guardrails]]\ncommand = \"make lint\"\nhint = \"the café’s\"\n";
const JSON: &str = "{\n  \"agent\": {\"command\": \"amp\"},\n  \"guardrails\": [{\"command\": \"make lint\", \"hint\": \"the café’s\"}]\n}\n";
const PLAN: &str = "- [ ] the café’s\n  - [x] menu\n\n## Future work\n\n- [ ] dark mode\n";
const TABLE: &str = "| Spec | Status |\n|---|---|\n| the café’s | In progress |\n| menu | Done |\n";
const REQUIREMENTS: &str = "# Goal\nA menu.\n## Features\n- Prices\n## Acceptance criteria\n- AC1: the café’s\n- AC2: menu\n\
    ## Constraints\n- None\n## Assumptions\n- None\n";

fn ways_to_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    vec![
        ("as it is", text.into()),
        ("CR", text.replace('\n', "\r").into()),
        ("mixed endings", text.replacen('\n', "\r\n", 2).into()),
        ("no last newline", text.trim_end().into()),
        ("trailing blanks", text.replace('\n', " \t\n").into()),
        ("tabs", text.replace("  ", "\t").into()),
        ("no-break spaces", text.replace(' ', "\u{a0}").into()),
        ("two marks", format!("\u{feff}{marked}").into()),
        ("Windows-1252", crlf.chars().map(|c| if c == '’' { 0x92 } else { c as u8 }).collect()),
        ("UTF-16 LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16 BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("UTF-8 with a mark", marked.into()),
        ("CRLF", crlf.into()),
    ]
}

/// `show` gives all of `expected` for every way to save the file, and says what to do with one that is no text.
fn assert_read_alike(file: &str, text: &str, expected: &[&str], show: impl Fn(&Project) -> String) {
    let shown = |bytes: &[u8]| {
        let project = Project::folder();
        project.write(file, bytes);
        show(&project).replace('\u{a0}', " ")
    };
    for (way, bytes) in ways_to_save(text) {
        let text = format!("{file}, {way}: {}", shown(&bytes));
        for part in expected {
            assert_text(&text, contains(*part));
        }
    }
    let unmarked: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_text(&shown(&unmarked), contains(file).and(contains("save it as UTF-8")));
}

fn output(project: &Project, args: &[&str]) -> String {
    let ended = project.ralph(args);
    stdout_of(&ended) + &stderr_of(&ended)
}

#[test]
fn ralphs_settings() {
    let config = |project: &Project| output(project, &["config"]);
    for (file, text) in
        [("ralph.toml", TOML), (".ralph/settings.json", JSON), (".ralph/settings.local.json", JSON)]
    {
        assert_read_alike(file, text, &["make lint", "the café’s"], config);
    }
}

#[test]
fn a_plan_and_a_spec_table() {
    for (file, text) in [("IMPLEMENTATION_PLAN.md", PLAN), ("specs/README.md", TABLE)] {
        let expected = ["1 of 2 still open", "the café’s"];
        assert_read_alike(file, text, &expected, |project| project.stop(CLAIM).0.to_string());
    }
}

#[test]
fn the_requirements() {
    assert_read_alike(
        ".ralph-requirements.md",
        REQUIREMENTS,
        &["AC1: the café’s", "AC1, AC2."],
        |project| output(project, &["planner", "--phase", "2", "--dry-run"]),
    );
}

/// They are Claude Code's to read, so ralph mends nothing in them.
#[test]
fn claudes_settings_are_edited_and_given_back_exactly_or_refused_untouched() {
    let text = "{\n  \"env\": {\"NAME\": \"café’s\"}\n}\n";
    for (file, flag) in [(".claude/settings.json", "--always"), (".claude/settings.local.json", "--local")] {
        for (way, bytes) in ways_to_save(text) {
            let project = Project::folder();
            project.write(file, &bytes);
            match way {
                "Windows-1252" | "UTF-16 LE" | "UTF-16 BE" => {
                    project.ralph(&["init", flag]).code(2).stderr(contains(file).and(contains("not UTF-8")));
                }
                "no-break spaces" => {
                    project.ralph(&["init", flag]).code(2).stderr(contains(file).and(contains("line 2")));
                }
                _ => {
                    project.ralph(&["init", flag]).success();
                    let edited = project.read(file);
                    let settings: Value =
                        serde_json::from_str(edited.trim_start_matches('\u{feff}')).unwrap();
                    assert!(
                        settings["env"]["NAME"] == "café’s" && settings["hooks"]["Stop"].is_array(),
                        "{way}"
                    );
                    project.ralph(&["init", "--remove"]).success();
                }
            }
            assert_eq!(std::fs::read(project.root.join(file)).unwrap(), bytes, "{way}");
        }
    }
}
