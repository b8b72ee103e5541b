//! `ralph demo`.

use std::fs;

use crate::support::{Project, assert_has};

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
    let before = project.sh("find ..");
    let done = project.ralph(&["demo"]);
    assert_eq!(done.code, Some(0), "{done:?}");
    let story = [
        "scripted agent",
        "Keep working",
        "rejected",
        "FAIL: sub 5 3 gave -2, expected 2",
        "[FAIL] integrity",
        "complete:",
        "✓ tests: `sh test.sh` exited 0",
    ];
    assert_has(&done.stdout, &story);
    assert!(story.map(|part| done.stdout.find(part)).is_sorted(), "{}", done.stdout);
    assert!(done.stdout.lines().all(|line| line.chars().count() <= 80 && !line.contains('\x1b')));
    assert_eq!(project.sh("find .."), before);
}

#[test]
fn the_users_settings_do_not_reach_it() {
    let mut project = visitor();
    let plain = project.ralph(&["demo"]).stdout;
    project.write("../home/.gitconfig", "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n");
    project.write("../home/.config/ralph/config.toml", "not toml");
    project.write("ralph.toml", "not toml");
    let git_config = project.folder.join("home/.gitconfig");
    project.set("GIT_CONFIG_GLOBAL", git_config.to_str().unwrap()).set("GIT_DIR", "nowhere");
    project.set("RALPH_MAX_ITERATIONS", "1").set("RALPH_TEST_COMMAND", "false");
    let done = project.ralph(&["demo"]);
    assert_eq!((done.code, done.stdout.lines().count()), (Some(0), plain.lines().count()), "{done:?}");
}

#[test]
fn it_fails_when_the_tests_cannot_run_and_names_a_missing_git() {
    let mut project = visitor();
    project.write("bin/sh", "#!/bin/sh\nexit 9\n");
    project.sh("chmod +x bin/sh");
    let bin = project.root.join("bin").display().to_string();
    let done = project.set("PATH", &format!("{bin}:{}", std::env::var("PATH").unwrap())).ralph(&["demo"]);
    assert_eq!(done.code, Some(1), "{done:?}");
    assert_has(&done.stdout, &["exited 9", "last lines above say why"]);
    let done = project.set("PATH", &bin).ralph(&["demo"]);
    assert_eq!(done.code, Some(2));
    assert_has(&done.stderr, &["git", "install it"]);
}
