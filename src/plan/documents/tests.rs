use super::plan;
use super::requirements::{self, Question, criteria, open_questions, say_that_no_tests_apply};

const REQUIREMENTS: &str = "# Goal\nA calculator.\n## Non-goals\n## Features\n### Sums\n- add\n## 3. Acceptance Criteria\n\
    - **AC1**: 5 - 3\n  is 2\n- [ ] AC-10 — it has a manual\n## Constraints and assumptions\n- Python\n";
const SECTIONS: &str =
    "## Architecture\n```\nsrc/\n```\n## Order\nAs listed.\n## Testing strategy\n`make test`\n## Tasks\n";

#[test]
fn sound_requirements_have_no_shortfall_and_give_their_criteria() {
    assert_eq!(requirements::shortfalls(REQUIREMENTS), [""; 0]);
    let found: Vec<_> =
        criteria(REQUIREMENTS).into_iter().map(|criterion| (criterion.id(), criterion.text)).collect();
    assert_eq!(found, [("AC1".into(), "5 - 3 is 2".into()), ("AC10".into(), "it has a manual".into())]);
}

#[test]
fn each_gap_in_the_requirements_is_named() {
    let gaps = "# Goal\n## Non-goals\n- speed\n## Features\n- TBD\n<!-- later -->\n## Acceptance criteria\n- AC1: adds\n- is fast\n## Constraints\nNone.\n";
    let expected = [
        "the section \"Goal\" is empty",
        "the section \"Features\" is empty",
        "there is no heading \"Assumptions\"",
        "this criterion has no id such as AC1: is fast",
    ];
    assert_eq!(requirements::shortfalls(gaps), expected);
    let without_ids = REQUIREMENTS.replace("**AC1**: ", "").replace("AC-10", "");
    assert!(requirements::shortfalls(&without_ids)[0].starts_with("no acceptance criterion has an id"));
}

#[test]
fn open_questions_come_with_their_defaults() {
    let document = "## Answered questions\n- Which language? Python\n## Open Questions\n1. Floats too? Default: no (for now)\n\
        2. **Which base?** (default: 10)\n3. A GUI?\n   - Suggested default: none\n4. [x] Done?\n5. Name it?\n";
    let question =
        |text: &str, default: Option<&str>| Question { text: text.into(), default: default.map(Into::into) };
    let expected = [
        question("Floats too?", Some("no (for now)")),
        question("Which base?", Some("10")),
        question("A GUI?", Some("none")),
        question("Name it?", None),
    ];
    assert_eq!(open_questions(document), expected);
    assert_eq!(
        ["## Open questions\n- None.\n", "## Questions\nNo open questions.\n"].map(open_questions),
        [[], []]
    );
}

#[test]
fn only_a_plain_statement_waives_the_tests() {
    let waivers = [
        "No tests apply: it is prose.",
        "- Tests: none",
        "It is prose. No automated tests are required for this work.",
    ];
    let others = ["No tests are required for the logo.", "AC2: no tests fail", "There are no tests yet."];
    assert_eq!(
        (waivers.map(say_that_no_tests_apply), others.map(say_that_no_tests_apply)),
        ([true; 3], [false; 3])
    );
}

#[test]
fn a_criterion_is_covered_only_by_a_task_that_is_owed() {
    let tasks = "- [ ] Subtract (AC10). Check: make test\n- [ ] Polish\n\nAC1 comes later.\n## Out of scope\n- [ ] Fly (AC1). Check: look\n";
    let expected = ["no task names AC1: 5 - 3 is 2", "this task has no \"Check:\": Polish"];
    assert_eq!(plan::shortfalls(&format!("{SECTIONS}{tasks}"), &criteria(REQUIREMENTS)), expected);
}

#[test]
fn notes_under_a_task_and_ranges_count() {
    let tasks = "- [ ] Build it\n  - Covers AC1–AC10\n  - Verify by hand\n  - [ ] A part\n";
    assert_eq!(plan::shortfalls(&format!("{SECTIONS}{tasks}"), &criteria(REQUIREMENTS)), [""; 0]);
    assert_eq!(plan::shortfalls("Soon.", &[]).len(), 4);
}
