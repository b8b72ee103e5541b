//! The `tests` gate: the project's test command exits 0, and so do the suites of the subproject and of the
//! subfolders that changed.
//!
//! Each run is remembered with its results for each test, which the proof gate reads. A failure is held
//! against the baseline, so that an old one is called old, and can be allowed.

use super::effects::SuiteCall;
use super::proof::{Corner, LiveRun, StartOfWork, SuiteMemory, SuiteRun, TestSuite, WHOLE_SUITE, listed};
use super::result::{AbnormalExit, CommandRun, Gate, GateResult, Outcome};
use super::{Checkout, Effects, GateReport, GateRules, Pins, Stopped};
use crate::config::rules::ProofMode;
use crate::git::scratch::tree_of_checkout;
use crate::toolchain::detect::{Suite, detect, suites_in_subfolders};

/// What the gate makes of one suite.
struct CheckedSuite {
    command: CommandRun,
    /// There are no results if the command did not end by itself.
    run: Option<SuiteRun>,
    summary: String,
    /// The command failed, but the work is not to blame.
    is_excused: bool,
    only_old_failures: bool,
}

pub fn check(
    at: &mut Checkout,
    pins: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<GateReport, Stopped> {
    if at.test_command(rules.settings).is_none()
        && let Some(detected) = detect(&at.project().root)
    {
        at.remember_test_command(&detected);
    }
    let command = at.test_command(rules.settings);
    // The tree is taken first, since the tests may write files.
    let tree =
        if effects.memory.is_some() { tree_of_checkout(at.project(), at.own_files()).ok() } else { None };
    let start = StartOfWork { at, pins, rules, present: tree.as_ref() };
    let mut suites = Vec::from_iter(command.map(TestSuite::at_root));
    if rules.settings.test_command_is_detected {
        let mut paths = start.changed_paths();
        paths.extend(rules.settings.subproject.as_ref().map(|folder| format!("{folder}/")));
        let found = suites_in_subfolders(&at.project().root, command, &paths);
        suites.extend(found.into_iter().map(|Suite { folder, command }| TestSuite { folder, command }));
    }
    if suites.is_empty() {
        let skipped = Gate::Tests.skip("no test command is configured or detected, so no tests ran");
        return Ok(GateReport::of(at, skipped));
    }
    let mut checked = Vec::new();
    for suite in &suites {
        checked.push(check_suite(suite, &start, effects)?);
    }
    Ok(report(at, rules, checked))
}

fn report(at: &Checkout, rules: GateRules, checked: Vec<CheckedSuite>) -> GateReport {
    let failed: Vec<&CheckedSuite> =
        checked.iter().filter(|it| !it.command.passed() && !it.is_excused).collect();
    let only_old_failures = !failed.is_empty() && failed.iter().all(|suite| suite.only_old_failures);
    let ran_no_test = checked.iter().all(CheckedSuite::ran_no_test);
    let could_run_none = checked.iter().all(|suite| suite.is_excused && !suite.only_old_failures);
    let summary = checked.iter().map(|suite| suite.summary.as_str()).collect::<Vec<_>>().join("; ");
    let failures = failed.iter().map(|suite| suite.command.clone()).collect();
    let commands = checked.into_iter().map(|suite| suite.command).collect();
    let mut result = GateResult { summary, commands, ..GateResult::of_commands(Gate::Tests, failures) };
    if ran_no_test && rules.tests_must_run || could_run_none {
        result.result = Outcome::Skipped;
    }
    GateReport { ran_no_test, only_old_failures, ..GateReport::of(at, result) }
}

fn check_suite(
    suite: &TestSuite,
    start: &StartOfWork,
    effects: &mut Effects,
) -> Result<CheckedSuite, Stopped> {
    let mut checked = run_with_retries(suite, start, effects)?;
    let Some(run) = checked.run.clone() else { return Ok(checked) };
    let live = LiveRun {
        suite: suite.clone(),
        content: start.at.content().clone(),
        tree: start.present.map(ToString::to_string),
        rejected_a_claim: !run.exited_zero && start.rules.is_claim,
    };
    SuiteMemory::of(effects).keep_live(&live, &run);
    if !run.exited_zero && effects.memory.is_some() {
        checked.hold_against_baseline(suite, &run, start, effects)?;
    }
    Ok(checked)
}

fn run_with_retries(
    suite: &TestSuite,
    start: &StartOfWork,
    effects: &mut Effects,
) -> Result<CheckedSuite, Stopped> {
    let gates = &start.rules.settings.gates;
    let root = &start.at.project().root;
    let mut earlier = SuiteMemory::of(effects).on_content(suite, start.at.content());
    let mut retries = 0;
    loop {
        let retry = if retries == 0 { String::new() } else { format!("-retry-{retries}") };
        let call = SuiteCall {
            gate: Gate::Tests,
            shown: &suite.shown(),
            line: &suite.command,
            folder: &if suite.folder.is_empty() { root.clone() } else { root.join(&suite.folder) },
            root,
            env: Vec::new(),
            log_name: &format!("tests{}{retry}", suite.log_suffix()),
        };
        let (command, mut run) = effects.run_suite(&call, gates)?;
        if let (Some(run), Some(earlier)) = (&mut run, &earlier) {
            run.note_flakes(earlier);
        }
        let is_out_of_time =
            matches!(command.abnormal_exit, Some(AbnormalExit::HookTimeout { .. } | AbnormalExit::OutOfTime));
        if command.passed() || is_out_of_time || retries == gates.test_retries {
            return Ok(CheckedSuite::new(command, run, retries));
        }
        earlier = run.or(earlier);
        retries += 1;
    }
}

impl CheckedSuite {
    fn new(command: CommandRun, run: Option<SuiteRun>, retries: u32) -> CheckedSuite {
        let summary = command.describe();
        let mut checked = CheckedSuite { command, run, summary, is_excused: false, only_old_failures: false };
        let Some(run) = &checked.run else { return checked };
        let flaky = listed(run.flaky.iter().map(String::as_str).filter(|id| *id != WHOLE_SUITE));
        if checked.ran_no_test() {
            checked.summary += ", but ran no test";
        } else if run.exited_zero && retries > 0 {
            checked.summary += &format!(", but only on attempt {}: the tests are flaky", retries + 1);
        } else if run.exited_zero && !run.flaky.is_empty() {
            checked.summary += ", but failed before on the same content: the tests are flaky";
        }
        if run.exited_zero && !flaky.is_empty() {
            checked.summary += &format!(" ({flaky})");
        }
        if let Some(tally) = run.tally() {
            checked.summary += &format!(": {tally}");
        }
        if run.failures().next().is_some() {
            checked.summary += &format!(" ({})", listed(run.failed_ids()));
        }
        checked
    }

    fn ran_no_test(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.exited_zero && run.results.ran_no_test)
    }

    fn hold_against_baseline(
        &mut self,
        suite: &TestSuite,
        run: &SuiteRun,
        start: &StartOfWork,
        effects: &mut Effects,
    ) -> Result<(), Stopped> {
        let gates = &start.rules.settings.gates;
        let failed = run.failed_ids();
        let is_asked_for =
            suite.folder.is_empty() || start.rules.settings.subproject.as_ref() == Some(&suite.folder);
        let may_lack_its_tools = !is_asked_for && run.failed_to_load && failed.is_empty();
        let baseline = if may_lack_its_tools
            || !failed.is_empty() && (gates.allow_failing || gates.proof != ProofMode::Off)
        {
            start.baseline(suite, effects)?
        } else {
            start.known_baseline(suite, effects).map_or(Corner::NotNeeded, Corner::from)
        };
        let before = baseline.run();
        let is_the_baseline = !start.rules.is_claim && *start.at.content() == start.pins.content;
        if may_lack_its_tools && before.is_some_and(|before| before.failed_to_load) {
            self.summary =
                format!("note: {}, and could not run at the start either", self.command.describe());
            self.is_excused = true;
            return Ok(());
        }

        let mut old = before.map(|before| &before.failed_ids() & &failed).unwrap_or_default();
        let mut refusal = reason_to_refuse(run, &baseline);
        let would_be_allowed = gates.allow_failing && refusal.is_none() && old.len() == failed.len();
        if !old.is_empty()
            && let Some(before) =
                before.filter(|it| it.in_copy && would_be_allowed || it.may_be_the_copys_fault())
            && let Some(why) = start.distrust(suite, before, run, effects)?
        {
            refusal = Some(format!("the baseline is in doubt: {why}"));
            old.clear();
        }
        let is_all_old = !old.is_empty() && old.len() == failed.len() && run.results.failed <= failed.len();
        let is_in_a_run = start.rules.pulls_excused_since.is_some();
        let older = if is_in_a_run { "older than the run" } else { "older than the change" };
        let age = if is_all_old {
            let subject = if old.len() == 1 { "that failure is" } else { "those failures are" };
            format!("; {subject} {older}")
        } else if !old.is_empty() {
            let new = listed(failed.difference(&old).copied());
            format!("; {older}: {}; new: {new}", listed(old))
        } else if failed.is_empty() && before.is_some_and(|before| before.ends_like(run) && !before.in_copy) {
            "; it failed in the same way at the start".to_owned()
        } else {
            String::new()
        };
        if !is_the_baseline {
            self.summary += &age;
        }

        self.only_old_failures = is_all_old && refusal.is_none();
        self.is_excused = gates.allow_failing && self.only_old_failures;
        if self.is_excused {
            self.summary += ", and allowed";
        } else if gates.allow_failing
            && let Some(why) = refusal
        {
            self.summary += &format!("; --allow-failing is refused, since {why}");
        }
        Ok(())
    }
}

/// Why old failures cannot be told from new ones for certain.
fn reason_to_refuse(run: &SuiteRun, baseline: &Corner) -> Option<String> {
    if !run.names_each_test() {
        return Some(
            "the command gives no result for each test (gates.test_report can name its report)".into(),
        );
    }
    if !run.results.ran_to_end {
        return Some("the suite did not run to its end, so it may hide other failures".into());
    }
    match baseline {
        Corner::NotChecked(why) => Some(format!("there is no baseline: {why}")),
        Corner::Ran(_) | Corner::NotNeeded => None,
    }
}
