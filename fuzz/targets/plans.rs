//! A plan, a spec table or one of the planner's documents, in any encoding.
#![no_main]

use ralph_fuzz::format::documents::{plan, requirements};
use ralph_fuzz::format::plan::checklist;
use ralph_fuzz::format::{spec_table, specs, typed};
use ralph_fuzz::policy::integrity::lost_plan_items;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let markdown = typed::decode(bytes);
    assert!(!markdown.contains('\r'));

    let tasks = checklist(&markdown);
    assert_eq!(lost_plan_items("plan.md", &tasks, &tasks), []);
    let (earlier, later) = tasks.split_at(tasks.len() / 2);
    lost_plan_items("plan.md", earlier, later);

    let title = specs::title(&markdown);
    let name = specs::name_in_path(markdown.lines().next().unwrap_or_default());
    specs::numbered(&name);
    specs::state_in_plan(&markdown, &name);
    specs::row_of(&spec_table::rows(&markdown).unwrap_or_default(), &name, title.as_deref());
    if let Some((above, row)) = spec_table::new_row(&markdown, "login") {
        assert!(typed::insert_line(bytes, above, &row).len() > bytes.len());
    }

    let criteria = requirements::criteria(&markdown);
    requirements::shortfalls(&markdown);
    requirements::open_questions(&markdown);
    requirements::questions_in_reply(&markdown);
    requirements::say_that_no_tests_apply(&markdown);
    plan::shortfalls(&markdown, &criteria);
    assert_eq!(plan::with_tasks(&markdown, &criteria).len(), criteria.len());
});
