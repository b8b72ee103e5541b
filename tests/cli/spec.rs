//! `ralph spec new` and `ralph spec list`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{Project, assert_text};

const TABLE: &str = "specs/README.md";

#[test]
fn a_new_spec_is_written_at_the_root_and_no_editor_opens_off_a_terminal() {
    let mut project = Project::repository();
    project.set("EDITOR", "touch opened");
    project.sh("mkdir src; cd src; ralph spec new user-login.md").stdout("Created specs/user-login.md.\n");
    assert_text(
        &project.read("specs/user-login.md"),
        contains("# user-login")
            .and(contains("User Scenarios"))
            .and(contains("Requirements"))
            .and(contains("Success Criteria")),
    );
    project.sh("git status --porcelain -uall").stdout("?? specs/user-login.md\n");
}

#[test]
fn the_row_is_added_once_in_the_style_of_the_table() {
    let project = Project::folder();
    let above =
        "\u{feff}# Specs\r\n\r\n| Status | Spec | Owner |\r\n|---|---|---|\r\n| Blocked | planned | me |\r\n";
    project.write(TABLE, format!("{above}\r\nThe end"));
    project.sh("ralph spec new 'dark mode' && ralph spec new planned");
    assert_eq!(
        project.read(TABLE),
        format!("{above}| Ready | [dark mode](dark%20mode.md) |  |\r\n\r\nThe end")
    );
    project.sh("ralph spec list").stdout("⬜ dark mode  not started\n⛔ planned    blocked\n");
}

#[test]
fn nothing_is_overwritten_or_written_outside_specs() {
    let project = Project::repository();
    project.sh("mkdir specs; ln -s ../elsewhere.md specs/link.md");
    project.commit("specs/login.md", "mine");
    let outside = project.folder.join("outside");
    for name in [
        "login",
        "LOGIN",
        "link",
        "readme",
        "../up",
        "a/b",
        "a\\b",
        "",
        "..",
        "a|b",
        outside.to_str().unwrap(),
    ] {
        project.ralph(&["spec", "new", name]).code(2);
    }
    project.sh("git status --porcelain; ls ..").stdout("home\nmy project\n");
}

#[test]
fn a_table_that_cannot_be_written_leaves_no_spec_behind() {
    let project = Project::folder();
    project.write(TABLE, "| Spec | Status |\n|-|-|\n");
    project.sh("chmod a-w specs/README.md");
    project.ralph(&["spec", "new", "login"]).stderr(contains("read-only"));
    assert!(!project.exists("specs/login.md"));
}

#[test]
fn the_status_comes_from_the_table_then_the_checklist_then_the_plan() {
    let project = Project::folder();
    for file in
        ["001-kit/spec.md", "002-half/spec.md", "auth.md", "auth-tokens.md", "search.md", "images/a.png"]
    {
        project.write(&format!("specs/{file}"), "text");
    }
    project.write(TABLE, "| Spec | Status |\n|-|-|\n| [Kit](001-kit/spec.md) | blocked |\n");
    project.write("specs/001-kit/tasks.md", "- [x] one\n");
    project.write("specs/002-half/tasks.md", "- [x] one\n- [ ] two\n");
    project.write(
        "IMPLEMENTATION_PLAN.md",
        "- [ ] search\n\n## Completed Work\n- specs/auth-tokens.md, 002-half\n",
    );
    project.sh("ralph spec list").stdout(
        "⛔ 001-kit      blocked\n🔄 002-half     in progress\n⬜ auth         not started\n\
         ✅ auth-tokens  done\n🔄 search       in progress\n",
    );
    let listed: Value = serde_json::from_str(&project.output_of("ralph spec list --json")).unwrap();
    let half = json!({
        "name": "002-half", "file": "specs/002-half/spec.md", "status": "in_progress", "source": "specs/002-half/tasks.md",
    });
    assert_eq!(listed[1], half);
}

#[test]
fn with_no_specs_the_list_says_how_to_start() {
    let project = Project::folder();
    project.sh("ralph spec list").stdout(contains("ralph spec new"));
    project.sh("ralph spec list --json").stdout("[]\n");
}
