//! `ralph init`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{COMMIT, Project, assert_text};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const SKILL: &str = ".claude/skills/ralph/SKILL.md";

fn commands(project: &Project, file: &str, event: &str) -> Vec<String> {
    let settings: Value = serde_json::from_str(project.read(file).trim_start_matches('\u{feff}')).unwrap();
    let handlers =
        settings["hooks"][event].as_array().unwrap().iter().flat_map(|g| g["hooks"].as_array().unwrap());
    handlers.map(|handler| handler["command"].as_str().unwrap().to_owned()).collect()
}

fn changes(project: &Project) -> String {
    project.output_of("git status --porcelain --ignored")
}

#[test]
fn a_first_init_says_what_it_did_and_what_comes_next() {
    let project = Project::failing();
    let said = project.output_of("ralph init");
    assert_text(
        &said,
        contains(SETTINGS)
            .and(contains(SKILL))
            .and(contains("ralph.toml"))
            .and(contains(".gitignore"))
            .and(contains("`make test` (detected)"))
            .and(contains("/ralph ")),
    );
    assert_text(&said, contains("--local").not());
    assert_eq!(project.read(SETTINGS), include_str!("../../hooks/settings.json"));
    assert_text(
        &project.read(SKILL),
        contains("disable-model-invocation: true").and(contains("ralph is supervising")),
    );
    project.sh("git check-ignore .ralph-v2-state.json && git check-ignore .ralph/settings.local.json");
}

#[test]
fn the_generated_config_sets_nothing_and_is_valid_uncommented() {
    let project = Project::repository();
    let defaults = project.output_of("ralph config");
    project.sh("ralph init").stdout(contains("no test command found"));
    assert_eq!(project.output_of("ralph config"), defaults);

    let config = project.read("ralph.toml");
    project.write(
        "ralph.toml",
        config.split_once("\n\n").unwrap().1.replace("\n# ", "\n").replacen("# ", "", 1),
    );
    project.sh("ralph init").stdout(contains("`make test` (configured)").and(contains("kept yours")));
}

#[test]
fn a_skill_that_an_earlier_release_wrote_is_updated_or_removed() {
    for (host, file, earlier) in [
        ("claude", SKILL, include_str!("../../templates/init/earlier/claude-1.md")),
        ("codex", ".agents/skills/ralph/SKILL.md", include_str!("../../templates/init/earlier/codex-1.md")),
    ] {
        let project = Project::repository();
        let init = format!("ralph init --agent {host}");
        project.sh(&init);
        let current = project.read(file);
        project.write(file, earlier);
        project.sh(&init).stdout(contains("brought up to date"));
        assert_eq!(project.read(file), current);
        project.write(file, earlier.replace('\n', "\r\n"));
        project.sh("ralph init --remove");
        assert_eq!(changes(&project), "");
    }
}

#[test]
fn a_second_init_changes_nothing_and_remove_restores_every_byte() {
    for theirs in [
        r#"{"z":1,"hooks":{"Stop":[{"hooks":[{"type":"command","command":"/home/ralph/bell"}]}]},"a":2}"#,
        "\u{feff}{\r\n\t\"permissions\": {\"allow\": [\"a\", \"b\"]},\r\n\t\"env\": {}\r\n}",
        r#"{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}}"#,
        "{}\n",
        "",
    ] {
        let project = Project::repository();
        project.write(".gitignore", "target");
        project.commit(SETTINGS, theirs);
        project.sh(&format!("ralph init && {COMMIT}"));
        project.sh("ralph init").stdout(contains("already set up"));
        assert_eq!(changes(&project), "");
        project.sh("ralph init --always && ralph init --remove && git add -A");
        assert_eq!(project.output_of("git diff --cached HEAD~"), "", "{theirs}");
    }
}

#[test]
fn remove_leaves_nothing_behind_even_outside_git() {
    let project = Project::folder();
    project.sh("ralph init --local").stdout(contains("not a git repository"));
    project.sh("ralph init --remove");
    project.sh("ls -A").stdout("");
    project.sh("ralph init --remove").stdout(contains("Nothing to remove"));
}

#[test]
fn remove_works_in_a_clone() {
    let project = Project::repository();
    project.commit(SETTINGS, "{\n    \"model\": \"opus\"\n}\n");
    project.sh(&format!("ralph init && {COMMIT} && git clone -q . ../clone"));
    project.sh("cd ../clone && ralph init --remove >&2 && git diff HEAD~").stdout("");
}

#[test]
fn remove_keeps_what_the_user_set_or_changed_and_says_so() {
    let project = Project::repository();
    project.write(SETTINGS, r#"{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}}"#);
    project.sh("ralph init").stdout(contains("kept your CLAUDE_CODE_ENABLE_TODO_TOOLS"));
    project.write(SETTINGS, project.read(SETTINGS).replacen('{', r#"{"model": "opus","#, 1));
    project.sh("echo '# mine' >> ralph.toml; echo mine >> .gitignore");

    project
        .sh("ralph init --remove")
        .stdout(contains("kept your own CLAUDE_CODE_ENABLE").and(contains("kept, because")));
    let left: Value = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    assert_eq!(left, json!({"model": "opus", "env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}}));
    assert_eq!(project.read(".gitignore"), "mine\n");
    assert!(project.exists("ralph.toml") && !project.exists(".claude/skills"));
}

#[test]
fn a_launcher_entry_is_upgraded_in_place_and_put_back() {
    let project = Project::repository();
    let handlers = ["RALPH_MAX_ITERATIONS=30 ~/hooks/ralph-v2.sh", "true"]
        .map(|command| json!({"type": "command", "command": command, "timeout": 30}));
    project.commit(SETTINGS, json!({"hooks": {"Stop": [{"hooks": handlers}]}}).to_string());
    project
        .sh("ralph init --remove")
        .stdout(contains("Nothing to remove").and(contains("kept your own Stop entry")));

    project.sh("ralph init --always").stdout(contains("replaced"));
    assert_eq!(commands(&project, SETTINGS, "Stop"), ["RALPH_MAX_ITERATIONS=30 ralph hook", "true"]);
    assert_eq!(commands(&project, SETTINGS, "UserPromptSubmit"), ["RALPH_MAX_ITERATIONS=30 ralph hook"]);
    assert_text(&project.read(SETTINGS), contains("86400"));

    project.sh("ralph init --remove").stdout(contains("kept your own Stop entry"));
    assert_eq!(changes(&project), "");
}

#[test]
fn settings_that_cannot_be_understood_stop_everything() {
    let broken: [&[u8]; 6] = [
        b"{\"a\": 1,}",
        b"[]",
        b"{\"hooks\": []}",
        b"{\"hooks\": {\"Stop\": {}}}",
        b"{\"env\": 1}",
        b"\xff\xfe{\0}\0",
    ];
    let project = Project::repository();
    for theirs in broken {
        project.commit(SETTINGS, theirs);
        project.ralph(&["init"]).code(2).stderr(contains(SETTINGS).and(contains("Nothing was changed")));
        assert_eq!(changes(&project), "");
    }
}

#[test]
fn a_read_only_file_stops_everything() {
    let project = Project::repository();
    project.commit(".gitignore", "target\n");
    project.sh("chmod a-w .gitignore");
    project.ralph(&["init"]).stderr(contains(".gitignore is read-only"));
    assert_eq!(changes(&project), "");
}

#[test]
fn links_permissions_and_layout_are_kept() {
    let project = Project::repository();
    project.write("dotfiles.json", "{\r\n\t\"allow\": [\"a\",\"b\"]\r\n}\r\n");
    project.sh(
        "chmod 640 dotfiles.json; mkdir .claude; ln -s ../dotfiles.json .claude/settings.json; ralph init",
    );
    assert!(project.root.join(SETTINGS).is_symlink());
    assert_eq!(fs::metadata(project.root.join(SETTINGS)).unwrap().permissions().mode() & 0o777, 0o640);
    let text = project.read("dotfiles.json");
    assert!(text.starts_with("{\r\n\t\"allow\": [\"a\",\"b\"],\r\n\t\"hooks\": {\r\n\t\t\"Stop\""), "{text}");
    assert!(!text.replace("\r\n", "").contains('\n'));
}

#[test]
fn off_path_the_full_path_is_registered_and_local_recommended() {
    let project = Project::repository();
    fs::create_dir(project.folder.join("it's here")).unwrap();
    let said = project.output_of(r#"cp "$(command -v ralph)" ../it*/ && ../it*/ralph init"#);
    assert_text(&said, contains("full path").and(contains("ralph init --local")));
    let words = shlex::split(&commands(&project, SETTINGS, "Stop")[0]).unwrap();
    assert_eq!(words, [project.folder.join("it's here/ralph").to_str().unwrap(), "hook", "--on-request"]);
}

#[test]
fn in_a_monorepo_local_is_recommended_and_takes_over() {
    let project = Project::repository();
    project.sh("mkdir web && cd web && ralph init").stdout(contains("ralph init --local"));
    assert!(project.exists(SETTINGS));
    project.write("go.work", "go 1.24\n");
    project.sh("ralph init").stdout(contains("monorepo"));

    project.sh("ralph init --local").stdout(contains("monorepo").not());
    assert_eq!(commands(&project, LOCAL, "Stop"), ["ralph hook --on-request"]);
    assert!(!project.exists(SETTINGS));
    project.sh(&format!("git check-ignore {LOCAL}"));
}

#[test]
fn local_never_edits_the_teams_settings() {
    let project = Project::repository();
    project.sh(&format!("ralph init && {COMMIT}"));
    project.sh("ralph init --local --always").stdout(contains("registered twice"));
    project.sh("ralph init --local --remove");
    assert!(!project.exists(LOCAL));
    project.sh("git status --porcelain .claude ralph.toml").stdout("");
}
