//! Completions, man pages and the schema, from the program alone.

use predicates::prelude::*;
use predicates::str::contains;

use crate::support::{Project, assert_text};

#[test]
fn each_shell_gets_the_commands_and_their_flags() {
    let project = Project::folder();
    for shell in ["bash", "zsh", "fish", "elvish", "PowerShell"] {
        project
            .sh(&format!("ralph completions {shell}"))
            .stdout(contains("verify").and(contains("on-request")));
    }
    project
        .sh("ralph completions zsh ralph-planner")
        .stdout(contains("#compdef ralph-planner").and(contains("--phase")));
    project.ralph(&["completions", "csh"]).code(2).stderr(contains("bash").and(contains("zsh")));
}

#[test]
fn every_command_gets_a_man_page_with_its_examples() {
    let project = Project::folder();
    project.sh("ralph man share/man1").stdout(contains("man pages in share/man1"));
    assert_text(
        &project.read("share/man1/ralph.1"),
        contains(r"ralph\-verify(1)").and(contains(".SH EXAMPLES")),
    );
    assert_text(
        &project.read("share/man1/ralph-spec-list.1"),
        contains(".nf\nralph spec list").and(contains(r"\-\-json")),
    );
    assert_text(
        &project.read("share/man1/ralph-planner.1"),
        contains(r"\fBralph\-planner\fR").and(contains(r"\-\-phase")),
    );
    assert!(!project.exists("share/man1/ralph-help.1"));
}

#[test]
fn a_file_in_the_way_of_the_man_pages_is_named_and_kept() {
    let project = Project::folder();
    project.write("notes", "mine");
    project.ralph(&["man", "notes"]).code(2).stderr(contains("cannot write in notes"));
    assert_eq!(project.read("notes"), "mine");
}

#[test]
fn the_committed_schema_is_current_and_prints_beside_broken_settings() {
    let project = Project::folder();
    project.write("ralph.toml", "[limits");
    assert!(
        project.output_of("ralph config --schema") == include_str!("../../docs/ralph.schema.json"),
        "run `cargo run -- config --schema > docs/ralph.schema.json`"
    );
}
