//! The gates with no agent: a run that is made up for one check and never stored.

mod since;

use std::path::Path;

use anyhow::{Context, Result};

pub use self::since::Since;
use super::run::Run;
use super::supervisor::probe::Prober;
use super::turn::{Evidence, Probe};
use crate::config::rules::Gates;
use crate::config::{self, Config, Sources, files};
use crate::gates::integrity::settings_files;
use crate::gates::result::{Gate, GateResult};
use crate::git::export::Export;
use crate::git::own_files::{self, RunFiles};
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;
use crate::plan::pin::{self, Choice};
use crate::text;
use crate::toolchain::detect;

/// No log is kept, so more of the output is.
const OUTPUT_CHARS: usize = 20_000;
/// What the detection of a test command reads below the top two levels of a project.
const DEEP_CLUES: [&str; 5] = [".py", ".mk", "/Makefile", "/go.mod", "/package.json"];

pub struct Verified {
    /// Every gate's result, with those not asked for skipped.
    pub gates: Vec<GateResult>,
    /// What the working tree holds that did not count, so that nobody takes it for checked.
    pub notes: Vec<String>,
}

/// `None` if a signal cut the checks short.
pub fn check(
    project: &Project,
    since: &Since,
    asked: &[Gate],
    interrupt: &Interrupt,
    on_command: &dyn Fn(Gate, &str),
) -> Result<Option<Verified>> {
    let mut run = pin(project, since)?;
    let logs = tempfile::tempdir().context("cannot make a scratch folder; check TMPDIR")?;
    let mut prober = Prober {
        project,
        run: &mut run,
        logs: logs.path().to_owned(),
        output_chars: OUTPUT_CHARS,
        hook_limit: None,
        watchdog: &mut || interrupt.control(),
        on_command,
    };
    let mut evidence = Evidence::default();
    for gate in Gate::AS_CHECKED.into_iter().filter(|gate| asked.contains(gate)) {
        if interrupt.is_raised() || prober.probe(Probe::Gate(gate), &mut evidence).is_err() {
            return Ok(None);
        }
    }
    let result = |gate: Gate| {
        let mut result = evidence.gates.remove(&gate).unwrap_or_else(|| gate.skip("not asked for"));
        result.commands.iter_mut().for_each(|command| command.log = None);
        result
    };
    let gates = Gate::ON_A_CLAIM.map(result).into();
    let notes = Vec::from_iter(settings_not_applied(&project.root, &run));
    Ok((!interrupt.is_raised()).then_some(Verified { gates, notes }))
}

fn settings_not_applied(root: &Path, run: &Run) -> Option<String> {
    if let Err(error) = load(root) {
        return Some(format!("the present settings are not valid, so no run can start: {error:#}"));
    }
    let (then, now) = run.pins.safeguards.as_ref().zip(settings_files::read(root))?;
    let start = text::short_commit(run.pins.commit.as_deref()?);
    (then.gates != now.gates || then.guardrails != now.guardrails).then(|| {
        format!("the gate settings have changed since {start}, and those from before the change apply")
    })
}

fn pin(project: &Project, since: &Since) -> Result<Run> {
    let active = since.active_run.as_deref();
    if let Some(run) = active.filter(|run| run.rules.goal.has_gates()) {
        let mut run = Run { id: String::new(), ..run.clone() };
        run.observed.work_tree = None;
        apply_variables(&mut run.rules.gates)?;
        return Ok(run);
    }
    let mut run = match project.git().zip(since.commit.as_deref()) {
        Some((git, commit)) => pin_commit(&project.root, &Export::of(&git, commit)?, commit)?,
        None => pin_folder(&project.root, load(&project.root)?),
    };
    run.pins.commit = since.commit.clone();
    // Where there were no tests, any command is stricter than none.
    run.observed.test_command = load(&project.root).ok().and_then(|config| config.rules.gates.test_command);
    if let Some(active) = active {
        (run.pins.dirty, run.pins.snapshot) = (active.pins.dirty.clone(), active.pins.snapshot.clone());
    }
    Ok(run)
}

fn pin_commit(root: &Path, export: &Export, commit: &str) -> Result<Run> {
    let is_near_the_top = |path: &str| path.matches('/').count() < 2;
    export.add(|path| is_near_the_top(path) || DEEP_CLUES.iter().any(|clue| path.ends_with(clue)))?;
    let mut config = load(&export.root()).with_context(|| {
        format!("the settings are read as they were at {}, and are not valid", text::short_commit(commit))
    })?;
    if let Some(plan) = config.files.plan.as_ref().and_then(|plan| own_files::within(root, plan)) {
        export.add(|path| path == plan)?;
        config.files.plan = Some(plan.into());
    }
    // Only now, so that an ignored settings file neither sets a gate nor looks like a change to one.
    export.link_ignored(is_near_the_top)?;
    Ok(pin_folder(&export.root(), config))
}

/// The settings as the hook would see them, with the gates that the client's own settings set.
fn load(folder: &Path) -> Result<Config> {
    let mut sources = files::sources(folder)?;
    let is_set = |name: &str| sources.variables.iter().any(|(set, value)| set == name && !value.is_empty());
    let added: Vec<_> =
        settings_files::variables(folder).into_iter().filter(|(name, _)| !is_set(name)).collect();
    sources.variables.extend(added);
    config::resolve(&sources)
}

fn pin_folder(folder: &Path, Config { mut rules, files, .. }: Config) -> Run {
    rules.gates.test_command = rules.gates.test_command.or_else(|| detect::detect(folder));
    let RunFiles { state, progress } = RunFiles::default();
    let own = RunFiles { state: files.state.unwrap_or(state), progress: files.progress.unwrap_or(progress) };
    let mut run = Run { rules, files: own, ..Run::default() };
    run.pins.safeguards = settings_files::read(folder);
    pin::pin(folder, files.plan.map_or(Choice::Discover, Choice::File), None, &mut run);
    run
}

/// The variables of this process outrank what a run pinned, as they outrank files.
fn apply_variables(gates: &mut Gates) -> Result<()> {
    let config = config::resolve(&Sources { variables: files::variables(), ..Sources::default() })?;
    let (set, is_set) = (&config.rules.gates, |key| config.source(key).is_some());
    if is_set("gates.test_command") {
        gates.test_command = set.test_command.clone();
    }
    if is_set("gates.timeout") {
        gates.timeout = set.timeout;
    }
    if is_set("gates.integrity") {
        gates.integrity = set.integrity;
    }
    Ok(())
}
