use super::*;

/// Each task on a line, with a sign for its state.
fn shown(markdown: &str) -> String {
    let show = |task: &Task| {
        let sign = match task.state {
            TaskState::Open => ' ',
            TaskState::InProgress => '~',
            TaskState::Done => 'x',
            TaskState::Blocked => '!',
        };
        format!("[{sign}] {}", task.title)
    };
    read(markdown).items.iter().map(show).collect::<Vec<_>>().join("\n")
}

#[test]
fn one_plan_in_many_hands() {
    for plan in [
        "# Plan\nStatus: Draft\n## Mend sub\n**Status:** Done\n- ✅ tested\n## Add mul\n- Status: Not started\n## Notes\n- a",
        "### Mend sub ✅\nWords.\n### Add mul\nWords.",
        "## Mend sub [COMPLETE]\n## Add mul — TODO",
        "## ~~Mend sub~~\n## Add mul\n**Size:** S | **Status:** for Ann to say",
        "| Item | Status |\n|---|---|\n| Mend sub | ✅ Fixed |\n\n| Add mul | Pending |",
        "| | # | What |\n|-|-|-|\n| [x] | 1 | Mend sub |\n| [ ] | 2 | Add mul |",
        "Task | Done\n-|-\nMend sub | yes\nAdd mul |\n\n| Code | Status |\n|-|-|\n| gone | 404 |",
        "- ✅ Mend sub\n- ⬜ Add mul\n## Legend\n- ✅ Done\n- ⬜ Someday",
        "✅ Mend sub\n❌ Add mul",
        "1. Mend sub (done)\n2. Add mul\n   - in calc.py",
        "- Maths\n  - Mend sub\n    - Status: merged\n  - ⏳ Add mul",
        "## Completed\n- Mend sub\n## Remaining work\n### High priority\n- Add mul\n## Future work\n- Add pow",
        "**Done:**\n- Mend sub\n\n**To do:**\n- Add mul\n\n**Blocked:**\n- None",
        "## Done\n### Mend sub\n- a\n## Open items\n### Add mul\n- b",
        "## Done\n- [x] Mend sub\n## Remaining\n| Size | Item |\n|-|-|\n| S | Add mul |",
        "## Already implemented (1/2)\n- Mend sub\n## Tier A\n### Add mul\n- a\n## Technical notes\n- b",
        "1. **[P0 | completed locally] Mend sub**\n## Separate pending work\n- Add mul",
        "## What's implemented\n- Mend sub\n## Next steps\n1. Add mul",
        "| Task | Status |\n|-|-|\n| Mend sub | Done |\n| Add mul | Open |\n## Mend sub\nWords.\n## Add mul\nWords.",
    ] {
        assert_eq!(shown(plan), "[x] Mend sub\n[ ] Add mul", "{plan}");
    }
}

#[test]
fn a_side_checklist_does_not_hide_the_tasks() {
    let tasks = "### Task 1: a\nStatus: Done\n### Task 2: b\n";
    assert_eq!(shown(&format!("{tasks}## After each task\n- [x] test")), "[x] Task 1: a\n[ ] Task 2: b");
    assert_eq!(
        shown(&format!("## Definition of done\n- [ ] test\n## Work\n{tasks}")),
        "[x] Task 1: a\n[ ] Task 2: b\n[ ] test"
    );
    assert_eq!(
        shown(&format!("{tasks}## Before you push\n- [x] test")),
        "[x] Task 1: a\n[ ] Task 2: b\n[x] test"
    );
}

#[test]
fn a_summary_counts_only_while_it_alone_is_open() {
    let plan = "## Phase 1: a (in progress)\n- [ ] one\n## Phase 2: b\n- two\n## Gaps\n- ❌ three\n## Next steps\n- ship";
    assert_eq!(shown(plan), "[ ] one");
    let ticked = plan.replace("[ ]", "[x]");
    assert_eq!(shown(&ticked), "[~] Phase 1: a\n[x] one\n[ ] Phase 2: b");
    assert_eq!(
        shown(&ticked.replace("(in progress)", "✅").replace(": b", ": b ✅")),
        "[x] one\n[x] Phase 2: b"
    );
}

#[test]
fn a_marked_line_that_ends_in_a_colon_speaks_for_its_list() {
    let plan = "✅ **Sums:**\n- add\n- sub\n\n⬜ **Products**:\n- mul";
    assert_eq!(shown(plan), "[x] Sums\n[ ] Products");
    assert_eq!(shown("✅ Sums:\n- add\n- ❌ sub"), "[x] Sums\n[ ] sub");
    assert_eq!(shown("✅ Sums:\n- add\n\nThen:\n- mul"), "[x] Sums\n[ ] mul");
}

#[test]
fn a_reason_in_brackets_does_not_make_a_task_of_what_is_not_planned() {
    assert_eq!(shown("## Done\n- a\n## Not planned (too slow on the web)\n- b"), "[x] a");
}

#[test]
fn remaining_work_in_prose_is_open() {
    assert_eq!(shown("## Done\n- a\n## Remaining\nDivision."), "[x] a\n[ ] Remaining: Division.");
    assert_eq!(shown("## Done\n- a\n## Remaining\n_None, all is in._"), "[x] a");
}

#[test]
fn prose_holds_no_task() {
    assert_eq!(
        shown("# Plan\n**Status:** Complete\n\nFirst this.\n## Design\n- a cache\n## 2. Risks\n- time"),
        ""
    );
}

#[test]
fn an_item_is_marked_as_blocked_in_many_ways() {
    for plan in [
        "- [ ] Pay (BLOCKED: no key)",
        "- [ ] Pay\n  - **Blocked:** no key",
        "- [!] Pay — blocked on no key",
        "## Phase 1 ⛔ Blocked: no key\n- [ ] Pay",
        "## Pay\nStatus: Blocked (no key)",
        "| Task | Status |\n|-|-|\n| Pay | Blocked - no key |",
    ] {
        let blocked = Task { reason: Some("no key".into()), ..Task::new("Pay", TaskState::Blocked) };
        assert_eq!(read(plan).items, [blocked], "{plan}");
    }
    assert_eq!(
        shown("## Blocked\n- [ ] Pay\n## Rest\n- [ ] Show blocked users\n  - Blocked: no"),
        "[!] Pay\n[ ] Show blocked users"
    );
}

#[test]
fn a_task_has_its_dependencies_criteria_and_checks() {
    let plan = read(
        "## Task 1: a\nStatus: TODO\n## Task 2: b\n**Depends on:** Task 1\n\n**Acceptance criteria:**\n- one\n- two\n\n\
         Must pass: `make b`\n## Rest\n- [ ] T1 c\n- [ ] T2 d\n  - [ ] e\n- [ ] T3 f (blocked by T1-T2)",
    );
    let depends_on: Vec<String> = plan.items.iter().map(|task| task.depends_on.join(",")).collect();
    assert_eq!(depends_on, ["", "Task 1: a", "", "", "", "T1,T2"]);
    assert_eq!(plan.items[5].state, TaskState::Open);
    assert_eq!(plan.items[1].criteria, ["one", "two"]);
    assert_eq!((plan.checks[0].item, plan.checks[0].command()), (Some(1), Some("make b")));
}

#[test]
fn the_work_comes_before_what_only_groups_checks_or_adorns_it() {
    for (plan, expected) in [
        (
            "## Security\n- ✅ keys\n## Document status\nStatus: Draft\n## Phase 1: a\n## Phase 2: b",
            "[ ] Phase 1: a\n[ ] Phase 2: b",
        ),
        ("## Resolved questions\n### 1. Keys — RESOLVED", ""),
        (
            "## Task 1: a ⬜\n- b (done)\n- c\n## 2. d\n**狀態（Status）**: Complete",
            "[ ] Task 1: a\n[x] 2. d",
        ),
        ("## Model\nWords.\n## Training\nWords.\n## ✅ Code style\n- PEP 8", ""),
        ("## Model\nWords.\n## Success criteria\n- ✅ fast\n- ✅ small", ""),
        ("## Queue\n### Easy\n#### 1. a\n#### 2. b", "[ ] 1. a\n[ ] 2. b"),
        ("## Phase 1: a\n## Phase 2: b\n## Implementation checklist\n- [ ] c", "[ ] c"),
        ("## Phase 1: a\n- test_a.py\n  - ✓ it adds\n## Phase 2: b", "[ ] Phase 1: a\n[ ] Phase 2: b"),
        (
            "## Phase 1: a ✅\n## Validation\n- [ ] lint\n## Later\n### Phase 2: b\n### Phase 3: c",
            "[x] Phase 1: a\n[ ] Phase 2: b\n[ ] Phase 3: c\n[ ] lint",
        ),
    ] {
        assert_eq!(shown(plan), expected);
    }
}
