//! `ralph demo`.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::support::{Project, assert_text, stdout_of};

/// A folder with an empty TMPDIR beside it, and no git identity.
fn visitor() -> Project {
    let mut project = Project::folder();
    let scratch = project.folder.join("tmp");
    fs::create_dir(&scratch).unwrap();
    project.set("TMPDIR", scratch.to_str().unwrap()).sh("rm ~/.gitconfig");
    project
}

#[test]
fn it_tells_the_whole_story_and_leaves_nothing_behind() {
    let project = visitor();
    let before = project.output_of("find ..");
    let shown = stdout_of(&project.ralph(&["demo"]).success());
    let story = [
        "scripted agent",
        "Keep working",
        "rejected",
        "FAIL: sub 5 3 gave -2, expected 2",
        "[FAIL] integrity",
        "[FAIL] proof",
        "complete:",
        "✓ tests: `sh test.sh` exited 0",
    ];
    for part in story {
        assert_text(&shown, contains(part));
    }
    assert!(story.map(|part| shown.find(part)).is_sorted(), "{shown}");
    assert!(shown.lines().all(|line| line.chars().count() <= 80 && !line.contains('\x1b')));
    assert_eq!(project.output_of("find .."), before);
}

#[test]
fn the_users_settings_do_not_reach_it() {
    let mut project = visitor();
    let plain = stdout_of(&project.ralph(&["demo"]));
    project.write("../home/.gitconfig", "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n");
    project.write("../home/.config/ralph/config.toml", "not toml");
    project.write("ralph.toml", "not toml");
    let git_config = project.folder.join("home/.gitconfig");
    project.set("GIT_CONFIG_GLOBAL", git_config.to_str().unwrap()).set("GIT_DIR", "nowhere");
    project.set("RALPH_MAX_ITERATIONS", "1").set("RALPH_TEST_COMMAND", "false");
    project.ralph(&["demo"]).success().stdout(contains("\n").count(plain.lines().count()));
}

#[test]
fn it_fails_when_the_tests_cannot_run_and_names_a_missing_git() {
    let mut project = visitor();
    project.write("bin/sh", "#!/bin/sh\nexit 9\n");
    project.sh("chmod +x bin/sh");
    let bin = project.root.join("bin").display().to_string();
    project.set("PATH", &format!("{bin}:{}", std::env::var("PATH").unwrap()));
    project.ralph(&["demo"]).code(1).stdout(contains("exited 9").and(contains("last lines above say why")));
    project.set("PATH", &bin);
    project.ralph(&["demo"]).code(2).stderr(contains("git").and(contains("install it")));
}
