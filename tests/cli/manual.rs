//! Completions, man pages and the schema, from the program alone.

use crate::support::{Project, assert_has};

#[test]
fn each_shell_gets_the_commands_and_their_flags() {
    let project = Project::folder();
    for shell in ["bash", "zsh", "fish", "elvish", "PowerShell"] {
        assert_has(&project.sh(&format!("ralph completions {shell}")), &["verify", "on-request"]);
    }
    assert_has(&project.sh("ralph completions zsh ralph-planner"), &["#compdef ralph-planner", "--phase"]);
    let refused = project.ralph(&["completions", "csh"]);
    assert_eq!(refused.code, Some(2));
    assert_has(&refused.stderr, &["bash", "zsh"]);
}

#[test]
fn every_command_gets_a_man_page_with_its_examples() {
    let project = Project::folder();
    assert_has(&project.sh("ralph man share/man1"), &["man pages in share/man1"]);
    assert_has(&project.read("share/man1/ralph.1"), &[r"ralph\-verify(1)", ".SH EXAMPLES"]);
    assert_has(&project.read("share/man1/ralph-spec-list.1"), &[".nf\nralph spec list", r"\-\-json"]);
    assert_has(&project.read("share/man1/ralph-planner.1"), &[r"\fBralph\-planner\fR", r"\-\-phase"]);
    assert!(!project.exists("share/man1/ralph-help.1"));
}

#[test]
fn a_file_in_the_way_of_the_man_pages_is_named_and_kept() {
    let project = Project::folder();
    project.write("notes", "mine");
    let refused = project.ralph(&["man", "notes"]);
    assert_eq!((refused.code, project.read("notes").as_str()), (Some(2), "mine"));
    assert_has(&refused.stderr, &["cannot write in notes"]);
}

#[test]
fn the_committed_schema_is_current_and_prints_beside_broken_settings() {
    let project = Project::folder();
    project.write("ralph.toml", "[limits");
    assert!(
        project.sh("ralph config --schema") == include_str!("../../docs/ralph.schema.json"),
        "run `cargo run -- config --schema > docs/ralph.schema.json`"
    );
}
