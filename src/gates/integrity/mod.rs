//! The `integrity` gate: the work weakened no test, test command, plan or setting of ralph's.
//!
//! It runs none of the project's code. `changes` reads both sides from git, `analysis` compares them, and
//! `settings` and `pinned_document` do the same for ralph's own files. `lint_settings` reads the two sides in
//! the same way, for the proof gate.

pub mod analysis;
pub mod changes;
mod command_chain;
pub mod lint_settings;
pub mod pinned_document;
pub mod settings;
pub mod settings_files;
mod while_stopped;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use self::analysis::{Finding, IntegrityReport, lost_plan_items};
use self::changes::Baseline;
use super::result::{Gate, GateResult};
use super::{Checkout, Effects, GateReport, GateRules, Objection, Pins, Stopped};
use crate::config::rules::IntegrityMode;
use crate::os::process::Control;
use crate::plan::pin::{self, Plan, PlanPin};
use crate::text;
use crate::toolchain::detect::detect;

/// A short `gates.timeout` is meant for the project's commands.
const LEAST_TIME: Duration = Duration::from_secs(60);
/// The tests may have used all the time that the hook's timeout leaves for commands.
const OF_THE_MARGIN: Duration = Duration::from_secs(1);

/// How many of the files that could not be read the summary names.
const MOST_NAMED: usize = 10;

pub fn check(
    at: &Checkout,
    start: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<GateReport, Stopped> {
    let mode = rules.settings.gates.integrity;
    if mode == IntegrityMode::Off {
        return Ok(GateReport::of(at, Gate::Integrity.switched_off()));
    }
    let compared = compare_tests(at, start, rules, effects).and_then(|comparison| {
        let doubts = while_stopped::doubts(&comparison, at, start, rules, effects)?;
        Ok((comparison, doubts, dropped_plan_items(at, rules, effects)?))
    });
    let (mut comparison, doubts, mut of_the_terms) = match compared {
        Ok(compared) => compared,
        Err(_) if (effects.watchdog)() != Control::Continue => return Err(Stopped),
        Err(error) if mode == IntegrityMode::Warn => {
            return Ok(GateReport::of(at, Gate::Integrity.skip(format!("could not be checked: {error:#}"))));
        }
        Err(error) => return Ok(GateReport::of(at, Gate::Integrity.unreadable(error))),
    };
    let root = &at.home().root;
    let mut findings = Objection::on_files(&comparison.findings, &at.project().root);
    // The key of a lost item or a weakened setting holds all that the finding rests on.
    of_the_terms.extend(weakened_settings(root, start));
    findings
        .extend(of_the_terms.iter().map(|finding| Objection::of(finding, text::short_hash(&finding.key))));
    let of_the_document = Vec::from_iter(pinned_document::changed_document(root, start, effects));
    findings.extend(Objection::on_files(&of_the_document, root));
    comparison.findings.extend(of_the_terms.into_iter().chain(of_the_document));
    let mut result = judge(&comparison, mode, at.project().git_dir.is_some());
    if !doubts.is_empty() {
        result.summary += ", apart from what changed while the run was stopped";
    }
    Ok(GateReport { findings, doubts, comparison: Some(comparison), ..GateReport::of(at, result) })
}

/// Takes the findings that the proof gate overruled out of this gate's report.
pub fn drop_overruled(reports: &mut [GateReport]) {
    let overruled: BTreeSet<String> = reports.iter().flat_map(|report| report.overruled.clone()).collect();
    for report in reports.iter_mut().filter(|report| report.result.failed()) {
        let Some(comparison) = &mut report.comparison else { continue };
        let dropped = comparison.overrule(&overruled);
        if dropped == 0 {
            continue;
        }
        report.findings.retain(|finding| !overruled.contains(&finding.key));
        let mut result = judge(comparison, IntegrityMode::Block, true);
        if comparison.findings.is_empty() && comparison.unread_files().is_empty() {
            result.summary = "no finding".to_owned();
        }
        result.summary +=
            &format!("; the proof gate judges {}", text::count(dropped, "removed or skipped test"));
        result.keys = report.findings.iter().map(|finding| finding.key.clone()).collect();
        report.result = GateResult { doubts: std::mem::take(&mut report.result.doubts), ..result };
    }
}

fn judge(comparison: &IntegrityReport, mode: IntegrityMode, is_in_git: bool) -> GateResult {
    let lines: Vec<String> = comparison.findings.iter().map(Finding::to_string).collect();
    let unread = unread_files(comparison);
    let found = text::count(lines.len(), "finding");
    let also_unread = unread.as_ref().map(|files| format!("; could not read {files}")).unwrap_or_default();
    if !lines.is_empty() && mode == IntegrityMode::Warn {
        let allowed =
            Gate::Integrity.pass(format!("{found}, allowed by gates.integrity = \"warn\"{also_unread}"));
        GateResult { findings: Gate::Integrity.fail("", lines).findings, ..allowed }
    } else if !lines.is_empty() {
        Gate::Integrity.fail(format!("{found}{also_unread}"), lines)
    } else if !is_in_git {
        Gate::Integrity.skip("outside git, tests cannot be compared")
    } else if let Some(files) = unread {
        Gate::Integrity.pass(format!("could not read {files}; look there yourself. The rest has no finding"))
    } else {
        Gate::Integrity.pass("no test, test command or plan was weakened")
    }
}

fn unread_files(comparison: &IntegrityReport) -> Option<String> {
    let files = comparison.unread_files();
    let named: Vec<String> = files.iter().take(MOST_NAMED).map(|file| text::one_line(file, 200)).collect();
    match files.len() {
        0 => None,
        count if count <= MOST_NAMED => Some(named.join(", ")),
        count => Some(format!("{} and {} more", named.join(", "), count - MOST_NAMED)),
    }
}

/// Compares the tests and the way they are run, whatever `gates.integrity` says.
pub fn compare_tests(
    at: &Checkout,
    start: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<IntegrityReport> {
    let Some(git) = at.project().git() else { return Ok(IntegrityReport::default()) };
    let ignored = &rules.settings.gates.integrity_ignore;
    changes::review(
        &git,
        &baseline_of(at, start, rules),
        ignored,
        time_allowed(rules, effects),
        effects.watchdog,
    )
}

fn baseline_of(at: &Checkout, start: &Pins, rules: GateRules) -> Baseline {
    Baseline {
        start_commit: start.commit.clone(),
        // A worktree starts without the uncommitted work of the tree that it came from.
        snapshot: if at.memory().work_tree.is_none() { start.snapshot.clone() } else { None },
        started_at: rules.pulls_excused_since,
        edits_while_stopped: start.ownership.edits_while_stopped.clone(),
        test_command: at.test_command(rules.settings).map(str::to_owned),
    }
}

fn time_allowed(rules: GateRules, effects: &Effects) -> Duration {
    let limit = rules.settings.gates.timeout.max(LEAST_TIME);
    effects.hook_limit.map_or(limit, |hook| limit.min(hook.time_left() + OF_THE_MARGIN))
}

fn dropped_plan_items(at: &Checkout, rules: GateRules, effects: &mut Effects) -> Result<Vec<Finding>> {
    let pinned = match (&at.memory().plan, at.plan()) {
        (_, Plan::Missing(_)) | (None, _) => return Ok(Vec::new()),
        (Some(pinned), _) => pinned.clone(),
    };
    let now = pin::read_from(&at.home().root, at.memory().work_tree.as_deref(), &pinned.file);
    let mut now = PlanPin { only: pinned.only.clone(), ..now.unwrap_or_default() };
    now.narrow();
    let compare = move || lost_plan_items(&pinned, &now.entries());
    changes::within(time_allowed(rules, effects), effects.watchdog, compare)
}

fn weakened_settings(root: &Path, start: &Pins) -> Vec<Finding> {
    let Some(before) = &start.settings else { return Vec::new() };
    let now = settings_files::read_after(root, before);
    let detected = if before.gates.test_command == now.gates.test_command { None } else { detect(root) };
    now.weakened_since(before, detected.as_deref())
}

fn content_hash(file: &Path) -> String {
    // Opening a pipe would wait for a writer.
    let content = if file.is_file() { fs::read(file).ok() } else { None };
    content.map_or("gone".into(), text::short_hash)
}

impl Objection {
    /// `basis` is a digest of the content that the finding rests on.
    pub fn of(finding: &Finding, basis: String) -> Objection {
        Objection { key: finding.key.clone(), text: finding.to_string(), basis }
    }

    /// Each finding rests on its file as that is under `root`, so an approval lapses when the file changes again.
    fn on_files(findings: &[Finding], root: &Path) -> Vec<Objection> {
        let mut hashes = HashMap::new();
        let mut objections = Vec::new();
        for finding in findings {
            let hash = hashes.entry(&finding.file).or_insert_with(|| content_hash(&root.join(&finding.file)));
            objections.push(Objection::of(finding, hash.clone()));
        }
        objections
    }
}
