//! A plan in each format, followed through an edit, and the boxes in a task.
#![no_main]

use std::collections::HashSet;

use ralph_fuzz::assert_plain;
use ralph_fuzz::gates::integrity::analysis::lost_plan_items;
use ralph_fuzz::os::encoding;
use ralph_fuzz::plan::in_task::TaskChecklist;
use ralph_fuzz::plan::pin::parse;
use ralph_fuzz::plan::tasks::{self, Task};

const FILES: [&str; 5] =
    ["plan.md", "prd.json", "@fix_plan.md", "openspec/changes/a/tasks.md", "specs/README.md"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = encoding::decode(bytes);
    for file in FILES {
        let mut plan = parse(file, Some(&text));
        plan.items.iter().for_each(|item| assert_plain(&item.title));
        assert_eq!(plan.items.iter().map(Task::key).collect::<HashSet<_>>().len(), plan.items.len());
        assert!(tasks::next(&plan.items).is_none_or(|next| !next.is_done()));
        assert_eq!(lost_plan_items(&plan, &plan.entries()), []);

        let edited = parse(file, Some(&text[text.ceil_char_boundary(text.len() / 2)..]));
        plan.see(&edited);
        lost_plan_items(&plan, &edited.entries());
    }
    if let Some(checklist) = TaskChecklist::of(&text) {
        assert_eq!(checklist.pin().checks, []);
    }
});
