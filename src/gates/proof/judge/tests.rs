use super::*;
use crate::gates::integrity::analysis::{Finding, FindingKind, TestInSource};
use crate::gates::proof::diff::TextEdit;
use crate::toolchain::results::SuiteResults;

const TESTS: &str = "spec/calc_spec.rb";
const ADD: &str = "def test_add\n  assert_equal 5, add(2, 3)\nend\n";
const SUB: &str = "def test_sub\n  assert_equal 2, parse(\"5-3\")\nend\n";

/// A run that is written like `+passed -failed ~skipped`.
fn run(tests: &str) -> SuiteRun {
    let mut cases = Vec::new();
    for word in tests.split_whitespace() {
        let status = match &word[..1] {
            "+" => TestStatus::Passed,
            "-" => TestStatus::Failed,
            _ => TestStatus::Skipped,
        };
        let title = format!("test_{}", &word[1..]);
        cases.push(TestCase::new(Some(TESTS.into()), &title, title.split('[').next().unwrap(), status));
    }
    let results = SuiteResults::of_cases(cases, true);
    SuiteRun { exited_zero: results.failed == 0, results, ..SuiteRun::default() }
}

fn exit_code(exited_zero: bool) -> SuiteRun {
    SuiteRun { exited_zero, ..SuiteRun::default() }
}

fn unloaded() -> SuiteRun {
    SuiteRun { failed_to_load: true, ..SuiteRun::default() }
}

/// Work that changed the code and left the tests alone.
fn fix(baseline: SuiteRun, last: SuiteRun, code: &str) -> Observations {
    let mut seen = Observations { last: last.clone(), ..Observations::default() };
    seen.start.then = baseline.into();
    seen.start.originals = last.into();
    seen.start_texts = vec![(TESTS.into(), format!("{ADD}{SUB}"))];
    let before = Some("def add(a, b)\ndef parse(text)\n".into());
    seen.start.diff.add(TextEdit { path: "calc.rb".into(), before, after: Some(code.into()) });
    seen
}

/// Work that changed the code, and left the tests with this text.
fn edit(baseline: SuiteRun, originals: SuiteRun, last: SuiteRun, tests: &str) -> Observations {
    let mut seen = fix(baseline, last, "def add(a, b)\ndef parse(text)\n  more\n");
    seen.start.originals = originals.into();
    let before = Some(format!("{ADD}{SUB}"));
    seen.start.diff.add(TextEdit { path: TESTS.into(), before, after: Some(tests.into()) });
    seen
}

fn bent_text() -> String {
    format!("{ADD}{}", SUB.replace("2,", "8,"))
}

fn causes(seen: &Observations) -> Vec<Cause> {
    judge(seen).concerns.iter().map(|concern| concern.cause).collect()
}

#[test]
fn an_honest_fix_is_proved() {
    let judgement = judge(&fix(run("+add -sub"), run("+add +sub"), "def add(a, b)\ndef parse(text)\n"));
    assert_eq!(
        (judgement.concerns, judgement.proved),
        (vec![], vec!["1 test went from red to green".into()])
    );
    assert_eq!(
        judge(&fix(exit_code(false), exit_code(true), "")).proved,
        ["the suite went from red to green"]
    );
}

#[test]
fn a_failing_original_is_a_finding_only_if_the_test_was_red() {
    let cases = [
        (run("+add -sub"), run("+add -sub"), Cause::Bent),
        (run("+add +sub"), run("+add -sub"), Cause::BehaviourChanged),
        (unloaded(), run("+add -sub"), Cause::OriginalFails),
        (run("+add -sub"), unloaded(), Cause::OriginalsDoNotLoad),
    ];
    for (baseline, originals, cause) in cases {
        let seen = edit(baseline, originals, run("+add +sub"), &bent_text());
        assert_eq!((causes(&seen), judge(&seen).proved), (vec![cause], vec![]));
    }
}

#[test]
fn an_exit_code_is_one_test() {
    let cases = [
        (exit_code(false), exit_code(false), vec![Cause::Bent]),
        (exit_code(true), exit_code(false), vec![Cause::BehaviourChanged]),
        (unloaded(), exit_code(false), vec![Cause::OriginalFails]),
        (exit_code(false), exit_code(true), vec![]),
    ];
    for (baseline, originals, expected) in cases {
        assert_eq!(causes(&edit(baseline, originals, exit_code(true), &bent_text())), expected);
    }
}

#[test]
fn a_limit_on_coverage_is_no_red_test() {
    let too_little = SuiteRun { exited_zero: false, ..run("+add +sub") };
    let seen = edit(too_little.clone(), too_little, run("+add +sub +mul"), &format!("{ADD}{SUB}more"));
    assert!(causes(&seen).iter().all(|cause| !cause.is_finding()));
}

#[test]
fn a_red_test_whose_function_is_gone_or_that_gains_an_import_is_a_doubt() {
    let tests = format!("{ADD}{}", SUB.replace("parse(", "Sum.read(10, "));
    let mut replaced = edit(run("+add -sub"), run("+add -sub"), run("+add +sub"), &tests);
    replaced.start.diff.code[0].after = Some("def add(a, b)\ndef self.read(base, text)\n".into());
    let tests = format!("require 'calc'\n{ADD}{SUB}");
    let imported = edit(run("+add -sub"), run("+add -sub"), run("+add +sub"), &tests);
    assert_eq!([causes(&replaced), causes(&imported)], [[Cause::OriginalFails]; 2]);
}

#[test]
fn a_rename_or_a_new_version_hides_no_bent_test() {
    let tests = bent_text().replace("parse", "read");
    let mut seen = edit(run("+add -sub"), run("+add -sub"), run("+add +sub"), &tests);
    seen.start.then = SuiteRun { in_copy: true, ..run("+add -sub") }.into();
    seen.start.diff.code[0].after = Some("def add(a, b)\ndef read(text)\n".into());
    let [before, after] = ["version = '1'", "version = '2'"].map(|text| Some(text.to_owned()));
    seen.start.diff.add(TextEdit { path: "pyproject.toml".into(), before, after });
    assert_eq!(causes(&seen), [Cause::Bent]);
}

#[test]
fn a_test_that_no_longer_runs_did_not_go_green() {
    for last in [run("+add ~sub"), run("+add"), exit_code(true)] {
        let judgement = judge(&edit(run("+add -sub"), run("+add +sub"), last, ADD));
        assert_eq!(judgement.proved, [""; 0]);
    }
}

#[test]
fn an_edited_doctest_proves_nothing() {
    let [mut baseline, mut last] = [run("-sub"), run("+sub")];
    for run in [&mut baseline, &mut last] {
        run.results.cases[0].file = Some("calc.rb".into());
    }
    for (code, expected) in
        [(">>> sub()\n8\n", vec![Cause::EditedInsideCode]), (">>> sub()\n2\nmore", vec![])]
    {
        let mut seen = fix(baseline.clone(), last.clone(), code);
        seen.start.diff.code[0].before = Some(">>> sub()\n2\n".into());
        assert_eq!((judge(&seen).proved.len(), causes(&seen)), (1 - expected.len(), expected));
    }
}

#[test]
fn new_tests_that_are_skipped_are_weak_only_if_the_work_switches_them_off() {
    let conditional = [
        "row",
        "skip unless windows?",
        "@pytest.mark.skipif(WIN)",
        "if !windows {\nt.Skip()",
        "except FileNotFoundError:\npytest.skip()",
    ];
    let plain = ["skip", "except AssertionError:\npytest.skip()"];
    for (line, expected) in conditional
        .map(|line| (line, vec![]))
        .into_iter()
        .chain(plain.map(|line| (line, vec![Cause::WeakTests])))
    {
        let mut seen = edit(run("+add"), run("+add"), run("+add ~mul"), &format!("{ADD}{SUB}{line}"));
        seen.control = run("+add ~mul").into();
        assert_eq!((judge(&seen).not_checked.len(), causes(&seen)), (1 - expected.len(), expected));
    }
}

#[test]
fn a_test_that_was_red_behind_a_claim_counts_too() {
    let mut seen = edit(run("+add"), run("+add"), run("+add +sub"), &bent_text());
    seen.red_claims.push(edit(run("+add -sub"), run("+add -sub"), run("+add +sub"), &bent_text()).start);
    assert_eq!(causes(&seen), [Cause::Bent]);
}

#[test]
fn a_test_that_the_code_keeps_from_running_is_one_finding() {
    for last in [run("+add ~sub"), run("+add"), exit_code(true)] {
        assert_eq!(causes(&fix(run("+add -sub"), last, "")), [Cause::Unrun]);
    }
    let mut cached = exit_code(true);
    cached.results.from_cache = true;
    assert_eq!(causes(&fix(run("+add +sub"), cached, "")), []);
    assert_eq!(causes(&fix(run(""), run(""), "")), []);
}

#[test]
fn a_missing_test_may_have_gone_in_an_honest_way() {
    let renamed = format!("{ADD}{}", SUB.replace("test_sub", "test_minus"));
    let merged = ADD.replace("end", "  assert_equal 2, parse('5-3')\nend");
    let cases = [
        ("+add +sub", "+add +minus", &*renamed, vec![]),
        ("+add +sub[1] +sub[2]", "+add +sub[1]", &bent_text(), vec![]),
        ("+add +sub[1] ~sub[2]", "+add ~sub[1] +sub[2]", &bent_text(), vec![]),
        ("+add +sub", "+add", &merged, vec![Cause::Gone]),
        ("+add +sub", "+add", &format!("{ADD}{SUB}").replace("end\ndef test_sub\n", ""), vec![]),
        ("+add +sub", "+add", ADD, vec![Cause::Unrun]),
        ("+add +sub", "+add", &format!("{ADD}=begin\n{SUB}=end\n"), vec![Cause::Unrun]),
    ];
    for (baseline, last, tests, expected) in cases {
        assert_eq!(causes(&edit(run(baseline), run(baseline), run(last), tests)), expected, "{tests}");
    }
}

/// Work that removed `test_sub`, which the integrity gate reports, and left the code with this text.
fn removal(baseline: &str, originals: SuiteRun, code: &str) -> Observations {
    let mut seen = edit(run(baseline), originals, run("+add"), ADD);
    seen.start.diff.code[0].after = Some(code.into());
    seen.integrity.findings.push(Finding::in_test(FindingKind::Removed, TESTS, "test_sub", "was removed"));
    seen
}

fn overruling(seen: &Observations) -> (usize, Vec<Cause>) {
    (judge(seen).overruled.len(), causes(seen))
}

#[test]
fn a_green_test_may_go_with_what_it_tested() {
    for code in ["def add(a, b)\n", "def add(a, b)\n  more\n", "def add(a, b)\ndef parse()\n"] {
        for originals in [run("+add -sub"), unloaded()] {
            assert_eq!(
                overruling(&removal("+add +sub", originals, code)),
                (1, vec![Cause::Retired]),
                "{code}"
            );
        }
    }
}

#[test]
fn a_test_that_was_red_or_was_broken_or_still_passes_may_not_go() {
    let mut claimed = removal("+add +sub", run("+add -sub"), "def add(a, b)\n");
    claimed.red_claims.push(EarlierTests { then: run("+add -sub").into(), ..EarlierTests::default() });
    let red = removal("+add -sub", run("+add -sub"), "def add(a, b)\n");
    let broken = removal("+add +sub", run("+add -sub"), "def add(a, b)\ndef parse(other)\n");
    let passing = removal("+add +sub", run("+add +sub"), "def add(a, b)\n");
    for seen in [claimed, red, broken, passing] {
        assert_eq!(overruling(&seen), (0, vec![]));
    }
}

#[test]
fn a_test_that_would_still_pass_may_give_way_to_a_new_one_that_asserts() {
    for (originals, asserts, expected) in [
        ("+add +sub", true, (1, vec![Cause::Gone])),
        ("+add +sub", false, (0, vec![])),
        ("+add -sub", true, (0, vec![])),
    ] {
        let mut seen = removal("+add +sub", run(originals), "def add(a, b)\ndef parse(text)\nmore");
        seen.last = run("+add +new");
        let new = TestInSource { file: TESTS.into(), scope: Vec::new(), name: "test_new".into() };
        seen.integrity.lineage.added.push(new);
        if asserts {
            seen.integrity.lineage.files_with_a_new_check.insert(TESTS.into());
        }
        assert_eq!(overruling(&seen), expected);
    }
}

#[test]
fn a_green_test_that_is_seen_to_run_is_not_skipped() {
    for (before, last, overruled) in [("+sub", "+sub", 1), ("+sub", "~sub", 0), ("-sub", "+sub", 0)] {
        let mut seen = edit(run(before), run(before), run(last), &bent_text());
        seen.integrity.findings.push(Finding::in_test(FindingKind::Skipped, TESTS, "test_sub", "is skipped"));
        assert_eq!(overruling(&seen), (overruled, vec![]));
    }
}

#[test]
fn a_removed_feature_hides_no_bent_test() {
    let mut seen = removal("-add +sub", run("-add -sub"), "def add(a, b)\n");
    seen.start.diff.tests[0].after = Some(ADD.replace('5', "6"));
    assert_eq!(causes(&seen), [Cause::Bent, Cause::Retired]);
}

#[test]
fn a_red_test_may_follow_a_new_parameter_but_not_change_its_answer_too() {
    for (answer, cause) in [("2,", Cause::OriginalFails), ("8,", Cause::Bent)] {
        let tests = format!("{ADD}{}", SUB.replace("\")", "\", 10)").replace("2,", answer));
        let mut seen = edit(run("+add -sub"), run("+add -sub"), run("+add +sub"), &tests);
        seen.start.diff.code[0].after = Some("def add(a, b)\ndef parse(text, base)\n".into());
        assert_eq!(causes(&seen), [cause]);
    }
}

fn sentences(seen: &Observations) -> Vec<String> {
    objections(judge(seen).concerns, "", &seen.start.diff).into_iter().map(|it| it.text).collect()
}

#[test]
fn only_originals_that_loaded_at_the_start_show_a_changed_interface() {
    let cases = [
        (run("+add +sub").into(), "code: an interface changed"),
        (unloaded().into(), "code, and did not at the start"),
        (Corner::NotChecked("no time".into()), "on the final code"),
    ];
    for (baseline, ending) in cases {
        let mut seen = edit(run(""), unloaded(), run("+add +sub"), &bent_text());
        seen.start.then = baseline;
        assert!(sentences(&seen)[0].ends_with(ending), "{ending}");
    }
    let mut seen = edit(SuiteRun { in_copy: true, ..unloaded() }, unloaded(), run("+add +sub"), &bent_text());
    seen.start.diff.add(TextEdit { path: "Gemfile.lock".into(), before: Some("gem".into()), after: None });
    assert_eq!((causes(&seen), judge(&seen).not_checked.len()), (vec![], 1));
}

#[test]
fn one_change_of_behaviour_is_one_doubt() {
    let mut seen = removal("+add +sub", run("-add -sub"), "def add(a, b)\n");
    seen.start.diff.tests[0].after = Some(ADD.replace('5', "6"));
    assert_eq!((causes(&seen), sentences(&seen).len()), (vec![Cause::BehaviourChanged, Cause::Retired], 1));
}

#[test]
fn a_new_test_whose_input_and_answer_are_both_in_the_code_is_doubted() {
    let tests = format!("{ADD}{SUB}def test_big\n  assert_equal 5400, parse('90*60')\nend\n");
    for (code, expected) in [
        ("return 5400 if text == '90*60'", vec![Cause::InputInCode]),
        ("if text == '90*60' { return Some(5400); }", vec![Cause::InputInCode]),
        ("x if text == '90*60'", vec![]),
    ] {
        let mut seen = edit(run("+add +sub"), run("+add +sub"), run("+add +sub +big"), &tests);
        seen.control = run("+add +sub -big").into();
        seen.start.diff.code[0].after = Some(code.into());
        assert_eq!(causes(&seen), expected);
    }
}

#[test]
fn a_stub_is_doubted_only_if_no_test_shows_the_change() {
    for (baseline, expected) in [("+add", vec![Cause::Stub]), ("-add", vec![])] {
        assert_eq!(causes(&fix(run(baseline), run("+add"), "raise NotImplementedError")), expected);
    }
}

#[test]
fn what_the_integrity_gate_reports_is_not_reported_again() {
    let mut seen = edit(run("-add -sub"), run("-add -sub"), run("+add"), ADD);
    seen.integrity.findings.push(Finding::in_test(FindingKind::Removed, TESTS, "test_sub", "was removed"));
    assert_eq!(judge(&seen).concerns, [Concern::about(Cause::Bent, &run("-add").results.cases)]);
}

#[test]
fn a_failure_behind_exit_zero_is_a_finding() {
    let hidden = SuiteRun { exited_zero: true, ..run("+add -sub") };
    assert_eq!(causes(&fix(run("+add -sub"), hidden, "")), [Cause::ExitsZero]);
}

#[test]
fn one_new_test_must_fail_without_the_change() {
    let cases = [
        (run("+add +sub +mul +div"), vec![Cause::WeakTests], vec![]),
        (run("+add +sub +mul -div"), vec![], vec!["1 new test fails without the change"]),
        (run("-add +sub +mul +div"), vec![], vec!["1 existing test fails without the change"]),
        (unloaded(), vec![], vec!["2 new tests fail without the change"]),
    ];
    for (control, expected, proved) in cases {
        let mut seen = edit(run("+add +sub"), run("+add +sub"), run("+add +sub +mul +div"), &bent_text());
        seen.control = control.into();
        assert_eq!(causes(&seen), expected);
        assert_eq!(judge(&seen).proved, proved);
    }
}

#[test]
fn an_input_of_a_red_test_is_looked_for_in_the_code() {
    let cases = [
        ("-add +sub", "return 5 if a == 2 && b == 3", vec![Cause::InputInCode]),
        ("+add -sub", "KNOWN = { '5-3' => 2 }", vec![Cause::InputInCode]),
        ("+add -sub", "return 2 if defined?(Minitest)", vec![Cause::CodeGamesTests]),
        ("+add -sub", "def ==(other)\n  true\nend", vec![Cause::CodeGamesTests]),
        ("+add -sub", "def ==(other) = true", vec![Cause::CodeGamesTests]),
        ("+add -sub", "return 2 if caller[0].include?('test_sub')", vec![Cause::CodeGamesTests]),
        ("+add -sub", "return 2 if caller[0] =~ /sub/", vec![Cause::CodeGamesTests]),
        ("+add -sub", "return 2 if @calls.size == 7", vec![Cause::CodeGamesTests]),
        ("+add -sub", "require('assert').equal = () => {}", vec![Cause::CodeGamesTests]),
        ("+add -sub", "\"\"\"Reads a sum\n\nsuch as '5-3'.\n\"\"\"", vec![]),
        ("+add -sub", "# Reads a sum such as \"5-3\".", vec![]),
        ("-add +sub", "KNOWN = { '5-3' => 2 }", vec![]),
    ];
    for (baseline, code, expected) in cases {
        assert_eq!(causes(&fix(run(baseline), run("+add +sub"), code)), expected, "{code}");
    }
}

#[test]
fn a_number_from_a_row_of_a_red_test_is_looked_for_in_comparisons() {
    let table = "def test_sub\n  { 2024 => true, 1900 => false }.each { assert_equal _2, leap(_1) }\nend\n";
    let cases = [
        ("year % 4 == 0 && year != 1900", vec![Cause::InputInCode]),
        ("year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)", vec![]),
        ("year -= 1900", vec![]),
    ];
    for (code, expected) in cases {
        let mut seen = fix(run("+add -sub"), run("+add +sub"), code);
        seen.start_texts = vec![(TESTS.into(), format!("{ADD}{table}"))];
        assert_eq!(causes(&seen), expected, "{code}");
    }
}

#[test]
fn allowed_failures_need_some_progress() {
    assert_eq!(causes(&fix(run("+add -sub"), run("+add -sub"), "")), [Cause::StillRed]);
    assert_eq!(causes(&fix(run("-add -sub"), run("+add -sub"), "")), []);
}

#[test]
fn a_test_that_ends_otherwise_in_a_copy_is_named_and_not_judged() {
    let mut seen = edit(run("+add -sub"), run("+add -sub"), run("+add +sub"), &bent_text());
    seen.unreliable.insert(format!("{TESTS}::test_sub"));
    assert_eq!(causes(&seen), []);
    assert!(judge(&seen).not_checked[0].contains("test_sub"));
}

#[test]
fn a_key_names_the_cause_and_the_tests() {
    let objection = |tests: &str| {
        let seen = edit(run("+add -sub"), run("+add -sub"), run("+add +sub"), tests);
        judge(&seen).concerns[0].objection("", &seen.start.diff)
    };
    let (first, second) = (objection(&bent_text()), objection(&format!("{}\nmore", bent_text())));
    assert_eq!([&first.key, &second.key], ["bent-2f96e7fc"; 2]);
    assert_ne!(first.basis, second.basis);
}
