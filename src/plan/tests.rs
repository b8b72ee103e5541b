use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::pin::{self, Choice, Plan};
use super::{find, tasks};

const OPEN: &str = "- [ ] parse\n";
const DONE: &str = "- [x] parse\n";
const STORIES: &str = r#"{"userStories": [{"title": "parse", "passes": false}]}"#;

fn write(root: &TempDir, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn project(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    write(&root, files);
    root
}

fn found(files: &[(&str, &str)], subproject: Option<&str>) -> String {
    let found = find::plans(project(files).path(), subproject);
    found.plan.map_or(found.rivals.join(" or "), |plan| plan.file)
}

#[test]
fn another_tools_plan_is_found_where_ralph_has_none() {
    let readme = ("specs/README.md", "Our specs.");
    let title_only = ("IMPLEMENTATION_PLAN.md", "# Plan\n<!-- to be written -->\n");
    assert_eq!(found(&[("prd.json", STORIES), readme, title_only], None), "prd.json");
    assert_eq!(found(&[("prd.json", STORIES), (".ralph-plan.md", DONE)], None), ".ralph-plan.md");
    assert_eq!(
        found(&[("specs/1-a/tasks.md", DONE), ("specs/2-b/tasks.md", OPEN)], None),
        "specs/2-b/tasks.md"
    );
    assert_eq!(found(&[("prd.json", STORIES), ("@fix_plan.md", OPEN)], None), "prd.json or @fix_plan.md");
    assert_eq!(found(&[("tasks/tasks.json", "{"), ("openspec/changes/archive/a/tasks.md", OPEN)], None), "");
}

#[test]
fn a_plan_that_cannot_be_read_comes_before_a_finished_one() {
    let files = [(".ralph-plan.md", DONE), ("IMPLEMENTATION_PLAN.md", "First this, then that.")];
    assert_eq!(found(&files, None), "IMPLEMENTATION_PLAN.md");
    assert_eq!(found(&[("prd.json", "{\"userStories\": [")], None), "prd.json");
}

#[test]
fn a_subproject_has_its_own_plan_or_the_roots() {
    let files = [("IMPLEMENTATION_PLAN.md", OPEN), ("web/prd.json", STORIES)];
    assert_eq!(found(&files, Some("web")), "web/prd.json");
    assert_eq!(found(&files, Some("api")), "IMPLEMENTATION_PLAN.md");
}

#[test]
fn a_task_may_name_its_plan_or_hold_it() {
    let root = project(&[
        ("docs/my list.md", OPEN),
        ("@fix_plan.md", OPEN),
        ("work.md", OPEN),
        ("plan.md", "First this."),
        ("README.md", OPEN),
        ("design.md", "- ❌ slow\n- ✅ fast\n"),
    ]);
    let chosen =
        |task| pin::pin(root.path(), None, Choice::for_task(root.path(), None, None, task), None).chosen;
    for (task, file) in [
        ("Do `docs/my list.md`", Some("docs/my list.md")),
        ("Do @fix_plan.md.", Some("@fix_plan.md")),
        ("Read design.md, then finish @work.md", Some("work.md")),
        ("Follow ./plan.md", Some("plan.md")),
        ("Do every task in README.md", Some("README.md")),
        ("Fix the typo in README.md", None),
        ("- [x] I searched for duplicates\n\nIt crashes.", None),
    ] {
        assert_eq!(chosen(task).map(|plan| plan.file).as_deref(), file, "{task}");
    }
    let pasted = chosen("See work.md.\n- [ ] add mul\n  Must pass: `touch x`\n- [x] add div").unwrap();
    assert_eq!(Vec::from_iter(pasted.items.iter().map(|item| &item.title)), ["add mul", "add div"]);
    assert_eq!(pasted.checks, []);
}

/// The plan as it stands after ralph has seen each state of the file in turn.
fn followed(file: &str, states: &[&str]) -> Plan {
    let root = project(&[(file, states[0])]);
    let mut chosen = pin::pin(root.path(), None, Choice::Discover, None).chosen;
    let mut plan = Plan::None;
    for state in states {
        write(&root, &[(file, state)]);
        plan = pin::current(root.path(), None, &[], &mut chosen);
    }
    plan
}

#[test]
fn a_plan_with_no_task_passes_only_if_it_was_seen_finished() {
    let file = "IMPLEMENTATION_PLAN.md";
    let finished = followed(file, &[DONE]);
    assert!(matches!(followed(file, &["First this.", ""]), Plan::Missing(_)));
    assert!(matches!(followed(file, &[OPEN, "All done."]), Plan::Emptied(_)));
    assert!(matches!(followed(file, &[OPEN, DONE, "- [ ] draw", ""]), Plan::Emptied(_)));
    assert_eq!(followed(file, &[OPEN, DONE, "All done."]), finished);
    assert_eq!(followed(file, &["First this.", OPEN, DONE, ""]), finished);
}

#[test]
fn broken_json_is_the_agents_to_mend() {
    let Plan::Missing(why) = followed("prd.json", &[STORIES, "{\n,"]) else { panic!("the plan was read") };
    assert!(why.contains("prd.json is not valid JSON") && why.contains("line 2"), "{why}");
}

#[test]
fn an_openspec_change_is_followed_into_the_archive() {
    let root = project(&[("openspec/changes/archive/2026-01-05-add-a/tasks.md", DONE)]);
    let mut chosen = Some(pin::parse("openspec/changes/add-a/tasks.md", Some(OPEN)));
    assert!(pin::current(root.path(), None, &[], &mut chosen).items()[0].is_done());
}

#[test]
fn the_same_work_is_read_from_each_sample() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/plans");
    for file in ["prd.json", "tasks.json", "headings.md", "table.md", "bullets.md", "spec-kit.md"] {
        let items = pin::read_or_absent(&folder, file).items;
        assert_eq!((items.len(), items.iter().filter(|item| item.is_done()).count()), (3, 1), "{file}");
        assert!(tasks::next(&items).unwrap().title.ends_with("Multiply"), "{file}");
    }
}

#[test]
fn a_few_ticks_in_prose_finish_only_a_plan_that_was_seen_open() {
    let [open, done] =
        ["⬜", "✅"].map(|mark| format!("## Design\nWords.\n## Scaling\nWords.\n## Parse {mark}\n"));
    assert!(matches!(followed("IMPLEMENTATION_PLAN.md", &[&done]), Plan::Missing(_)));
    assert_eq!(followed("IMPLEMENTATION_PLAN.md", &[&open, &done]).items().len(), 1);
}
