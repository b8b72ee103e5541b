//! A spec table or one of the planner's documents, in any encoding.
#![no_main]

use ralph_fuzz::os::encoding;
use ralph_fuzz::plan::documents::{plan, requirements};
use ralph_fuzz::plan::{spec_names, spec_table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let markdown = encoding::decode(bytes);
    assert!(!markdown.contains('\r'));

    let title = spec_names::title(&markdown);
    let name = spec_names::name_in_path(markdown.lines().next().unwrap_or_default());
    spec_names::numbered(&name);
    spec_names::state_in_plan(&markdown, &name);
    spec_names::row_of(&spec_table::rows(&markdown).unwrap_or_default(), &name, title.as_deref());
    if let Some((above, row)) = spec_table::new_row(&markdown, "login") {
        assert!(encoding::insert_line(bytes, above, &row).len() > bytes.len());
    }

    let criteria = requirements::criteria(&markdown);
    requirements::shortfalls(&markdown);
    requirements::open_questions(&markdown);
    requirements::questions_in_reply(&markdown);
    requirements::say_that_no_tests_apply(&markdown);
    plan::shortfalls(&markdown, &criteria);
    assert_eq!(plan::with_tasks(&markdown, &criteria).len(), criteria.len());
});
