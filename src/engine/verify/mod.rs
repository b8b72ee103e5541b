//! `ralph verify`: the gates of a run, with no run and no agent.

mod merged;
mod since;

use std::path::Path;

use anyhow::{Context, Result};

pub use self::merged::BeforeMerge;
pub use self::since::Since;
use super::evidence::{Evidence, ProjectState, reports_in_stages};
use super::run::Run;
use crate::config::model::AgentSection;
use crate::config::rules::{Gates, Rules};
use crate::config::{self, Config, Sources, files};
use crate::gates::integrity::settings_files;
use crate::gates::result::{Gate, GateResult, Outcome};
use crate::gates::review::history::Review;
use crate::gates::review::{self, Brief};
use crate::gates::{
    self, Checkout, CheckoutMemory, Effects, GateReport, GateRules, Objection, Pins, Stopped,
};
use crate::git::CommitId;
use crate::git::export::Export;
use crate::git::own_files::{self, OwnFiles, RunFiles};
use crate::git::project::Project;
use crate::messages;
use crate::os::interrupt::Interrupt;
use crate::os::process::Control;
use crate::plan::find;
use crate::plan::pin::{self, Choice, PlanPin, Unread};
use crate::store::approvals::Approvals;
use crate::text;
use crate::toolchain::detect::detect;

/// No log is kept, so more of the output is.
const OUTPUT_CHARS: usize = 20_000;
/// What the detection of a test command reads below the top two levels of a project.
const DEEP_CLUES: [&str; 5] = [".py", ".mk", "/Makefile", "/go.mod", "/package.json"];
const MOST_PLAN_VERSIONS: usize = 500;

/// What the user asks of one call.
pub struct VerifyRequest<'a> {
    pub gates: &'a [Gate],
    /// The findings with these keys fail no gate.
    pub allowed_keys: &'a [String],
    pub allow_failing: bool,
    pub checks: &'a [String],
    /// The plan to finish, from the root.
    pub plan: Option<&'a Path>,
    pub subproject: Option<&'a str>,
}

pub struct Verified {
    /// Every gate's result, with those not asked for skipped.
    pub gates: Vec<GateResult>,
    pub review: Option<Review>,
    /// What the working tree holds that did not count, so that nobody takes it for checked.
    pub notes: Vec<String>,
}

/// What the work is held against: the active run's terms, or those that held where the work began.
struct Terms {
    rules: Rules,
    tests_must_run: bool,
    pins: Pins,
    memory: CheckoutMemory,
    files: RunFiles,
    /// The client that reviews, unless the settings choose another.
    client: AgentSection,
    /// Nobody has named the plan, and no run must finish it.
    plan_is_found: bool,
}

/// `None` if a signal cut the checks short.
pub fn check(
    project: &Project,
    since: &Since,
    request: &VerifyRequest,
    interrupt: &Interrupt,
    on_command: &dyn Fn(Gate, &str),
) -> Result<Option<Verified>> {
    let mut terms = Terms::find(project, since, request)?;
    let plan_note =
        terms.take_in_present_plans(&project.root).filter(|_| request.gates.contains(&Gate::Tasks));
    let Terms { mut rules, tests_must_run, pins, memory, files, client, .. } = terms;
    let brief = if request.gates.contains(&Gate::Review) {
        review::check_readiness(project, &rules, &client)?;
        Some(review_brief(project, since, &rules, client))
    } else {
        None
    };
    rules.gates.allow_failing |= request.allow_failing;
    rules.gates.checks.extend_from_slice(request.checks);
    let approved = Approvals::of(project).read()?;
    let results = tempfile::tempdir().context("cannot make a scratch folder; check TMPDIR")?;
    let mut watchdog = || interrupt.control();
    let mut effects = Effects {
        memory: Some(results.path().to_owned()),
        ..Effects::unlogged(OUTPUT_CHARS, &mut watchdog, on_command)
    };
    let mut at = Checkout::open(project, OwnFiles::of(&project.root, &files), memory, &pins);
    let order: Vec<Gate> = Gate::AS_CHECKED.into_iter().filter(|gate| request.gates.contains(gate)).collect();
    let shown = |report: &GateReport| without_allowed(report, request.allowed_keys, &approved);
    let gate_rules = GateRules { tests_must_run, review: brief.as_ref(), ..GateRules::of(&rules) };
    let Ok(reports) = check_in_stages(&order, &mut at, &pins, gate_rules, &shown, &mut effects) else {
        return Ok(None);
    };
    let mut gates = Vec::new();
    for gate in Gate::ON_A_CLAIM.into_iter().chain(brief.as_ref().map(|_| Gate::Review)) {
        gates.push(match reports.iter().find(|report| report.result.name == gate) {
            Some(report) => shown(report),
            None if gate == Gate::Review => gate.skip("not run until the other gates pass"),
            None => gate.skip("not asked for"),
        });
    }
    let mut notes = Vec::from_iter(settings_not_applied(&project.root, request.subproject, &pins));
    notes.extend(plan_note.filter(|_| rules.gates.tasks));
    for key in request.allowed_keys {
        if !reports.iter().any(|report| report.result.keys.contains(key)) {
            notes.push(format!("no finding has the key {key}, so `--allow {key}` allowed nothing"));
        }
    }
    let review = reports.into_iter().find_map(|report| report.review);
    Ok(Some(Verified { gates, review, notes }))
}

/// The reports of these gates, and of the review if the rules have one and what is `shown` of the others passes.
fn check_in_stages(
    order: &[Gate],
    at: &mut Checkout,
    pins: &Pins,
    rules: GateRules,
    shown: &dyn Fn(&GateReport) -> GateResult,
    effects: &mut Effects,
) -> Result<Vec<GateReport>, Stopped> {
    let mut evidence = Evidence::default();
    // As in a run, a gate is checked again if the content changed under it.
    loop {
        let (gate, earlier) = match reports_in_stages(order, |gate| evidence.report(gate)) {
            Ok(free) if rules.review.is_none() || free.iter().any(|report| shown(report).failed()) => {
                return Ok(free);
            }
            Ok(free) => match evidence.report(Gate::Review) {
                Some(review) => return Ok([free, vec![review]].concat()),
                None => (Gate::Review, free),
            },
            Err(next) => next,
        };
        let report = gates::check(gate, at, pins, GateRules { earlier: &earlier, ..rules }, effects)?;
        if (effects.watchdog)() != Control::Continue {
            return Err(Stopped);
        }
        evidence.add_report(report, ProjectState::of(at, pins));
    }
}

/// With no agent, the commits' subjects are all that the author has said.
fn review_brief(project: &Project, since: &Since, rules: &Rules, own_client: AgentSection) -> Brief {
    let git = project.git();
    let commits =
        git.and_then(|git| git.commits(since.commit.as_ref(), &git.head()?).ok()).unwrap_or_default();
    let subjects = Vec::from_iter(commits.iter().map(|commit| format!("Commit: {}", commit.subject)));
    Brief {
        task: since.active_run.as_ref().map(|run| run.job.task.clone()).unwrap_or_default(),
        claim: text::tail(&subjects.join("\n"), OUTPUT_CHARS),
        own_client,
        budget_left: rules.limits.cost_budget,
        ..Brief::default()
    }
}

/// A finding is let through by its key, or by an approval that was given for the tests as they are now.
fn without_allowed(report: &GateReport, keys: &[String], approved: &[Objection]) -> GateResult {
    let (allowed, standing): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| keys.contains(&finding.key) || finding.is_among(approved));
    let result = report.result.clone();
    if allowed.is_empty() || !result.failed() {
        return result;
    }
    let (outcome, shown, summary) = if standing.is_empty() {
        (
            Outcome::Pass,
            &allowed,
            format!("{}, which a person allowed", text::count(allowed.len(), "finding")),
        )
    } else {
        let summary = format!(
            "{}, and {} that a person allowed",
            text::count(standing.len(), "finding"),
            allowed.len()
        );
        (Outcome::Fail, &standing, summary)
    };
    GateResult {
        result: outcome,
        summary,
        findings: shown.iter().map(|finding| finding.text.clone()).collect(),
        keys: shown.iter().map(|finding| finding.key.clone()).collect(),
        ..result
    }
}

fn settings_not_applied(root: &Path, subproject: Option<&str>, pins: &Pins) -> Option<String> {
    if let Err(error) = load(root, subproject) {
        return Some(format!("the present settings are not valid, so no run can start: {error:#}"));
    }
    let then = pins.settings.as_ref()?;
    let now = settings_files::read(root)?;
    if then.gates == now.gates && then.guardrails == now.guardrails {
        return None;
    }
    let start = pins.commit.as_ref()?.short();
    Some(format!("the gate settings have changed since {start}, and those from before the change apply"))
}

impl Terms {
    fn find(project: &Project, since: &Since, request: &VerifyRequest) -> Result<Terms> {
        let active = since.active_run.as_deref();
        if let Some(run) = active.filter(|run| run.contract.checks_work()) {
            let mut terms = Terms::of_run(run)?;
            if let Some(file) = request.plan.map(Path::to_string_lossy)
                && run.plan().is_none_or(|plan| plan.file != file)
            {
                terms.pins.plans.clear();
                terms.memory.plan = Some(pin::read_or_absent(&project.root, &file));
            }
            return Ok(terms);
        }
        let mut terms = match project.git().zip(since.commit.as_ref()) {
            Some((git, commit)) => {
                Terms::of_commit(&project.root, &Export::of(&git, commit)?, commit, request)?
            }
            None => Terms::of_folder(&project.root, load_for(&project.root, request)?),
        };
        terms.pins.commit = since.commit.clone();
        terms.memory.committed = CheckoutMemory::at_head(project).committed;
        // Where there were no tests, any command is stricter than none.
        terms.memory.test_command =
            load(&project.root, request.subproject).ok().and_then(|config| config.rules.gates.test_command);
        if let Some(active) = active {
            terms.pins.ownership = active.pins.ownership.clone();
            terms.pins.snapshot = active.pins.snapshot.clone();
        }
        terms.see_committed_ticks(project);
        Ok(terms)
    }

    fn of_run(run: &Run) -> Result<Terms> {
        let mut rules = run.rules.clone();
        apply_variables(&mut rules.gates)?;
        Ok(Terms {
            rules,
            tests_must_run: run.contract.tests_must_run,
            pins: run.pins.clone(),
            memory: CheckoutMemory { work_tree: None, ..run.checkout.clone() },
            files: run.files.clone(),
            client: load(Path::new(&run.root), run.rules.subproject.as_deref())
                .map(|config| config.agent)
                .unwrap_or_default(),
            plan_is_found: false,
        })
    }

    fn of_commit(root: &Path, export: &Export, commit: &CommitId, request: &VerifyRequest) -> Result<Terms> {
        let inner = request.subproject.map(|folder| format!("{folder}/")).unwrap_or_default();
        let is_near_a_top = |path: &str| is_near_the_top(path.strip_prefix(&inner).unwrap_or(path));
        export.add(|path| {
            is_near_a_top(path) || find::may_read(path) || DEEP_CLUES.iter().any(|clue| path.ends_with(clue))
        })?;
        let mut config = load_for(&export.root(), request).with_context(|| {
            format!("the settings are read as they were at {}, and are not valid", commit.short())
        })?;
        if let Some(plan) = config.files.plan.as_ref().and_then(|plan| own_files::within(root, plan)) {
            export.add(|path| path == plan)?;
            config.files.plan = Some(plan.into());
        }
        // The links come last, so that an ignored settings file neither sets a gate nor looks like a change to one.
        export.link_ignored(is_near_a_top)?;
        let mut terms = Terms::of_folder(&export.root(), config);
        for plan in terms.pins.plans.iter_mut().chain(&mut terms.memory.plan) {
            plan.keep_checks_if_inside(&export.root());
        }
        Ok(terms)
    }

    /// Adds the plans that the working tree has now. One whose file cannot be read fails. Returns a note if
    /// what was found is in prose, or is one of several.
    fn take_in_present_plans(&mut self, root: &Path) -> Option<String> {
        if !self.plan_is_found {
            return None;
        }
        let present = find::plans(root, self.rules.subproject.as_deref());
        for plan in &present.candidates {
            if !self.pins.plans.iter().any(|known| known.file == plan.file) {
                self.pins.plans.push(pin::parse(&plan.file, None));
            }
        }
        self.memory.plan.take_if(|plan| plan.items.is_empty());
        let is_broken = |plan: &&PlanPin| matches!(plan.remarks.unread, Some(Unread::Broken(_)));
        if let Some(broken) = present.candidates.iter().find(is_broken)
            && !self.memory.plan.as_ref().is_some_and(PlanPin::has_open_items)
            && !present.candidates.iter().any(PlanPin::has_open_items)
        {
            self.memory.plan = Some(broken.clone());
        }
        if !present.rivals.is_empty() {
            return Some(messages::user::several_plans(&present.rivals));
        }
        let in_prose = present.plan.filter(|plan| plan.remarks.unread == Some(Unread::Prose))?;
        let is_owed = self.memory.plan.as_ref().is_some_and(|plan| plan.file == in_prose.file);
        if is_owed { None } else { Some(in_prose.why_unread()) }
    }

    /// With no run to watch the plan, its commits show which items were ticked before they were pruned.
    fn see_committed_ticks(&mut self, project: &Project) {
        let (Some(git), Some(start)) = (project.git(), &self.pins.commit) else { return };
        let plans = self.memory.plan.iter_mut().chain(&mut self.pins.plans);
        for plan in plans.filter(|plan| plan.has_open_items()) {
            for text in git.committed_versions(start, &plan.file, MOST_PLAN_VERSIONS) {
                plan.see(&pin::parse(&plan.file, Some(&text)));
            }
        }
    }

    fn of_folder(folder: &Path, Config { mut rules, files, agent, .. }: Config) -> Terms {
        rules.test_command_is_detected = rules.gates.test_command.is_none();
        rules.gates.test_command = rules.gates.test_command.or_else(|| detect(folder));
        let RunFiles { state, progress } = RunFiles::default();
        let plan_is_found = files.plan.is_none();
        let choice = files.plan.map_or(Choice::Discover, Choice::File);
        let plans = pin::pin(folder, rules.subproject.as_deref(), choice, None);
        Terms {
            plan_is_found,
            rules,
            tests_must_run: false,
            pins: Pins { settings: settings_files::read(folder), plans: plans.candidates, ..Pins::default() },
            memory: CheckoutMemory { plan: plans.chosen, ..CheckoutMemory::default() },
            client: agent,
            files: RunFiles {
                state: files.state.unwrap_or(state),
                progress: files.progress.unwrap_or(progress),
            },
        }
    }
}

fn is_near_the_top(path: &str) -> bool {
    path.matches('/').count() < 2
}

fn load_for(folder: &Path, request: &VerifyRequest) -> Result<Config> {
    let mut config = load(folder, request.subproject)?;
    config.files.plan = request.plan.map(Path::to_owned).or(config.files.plan);
    Ok(config)
}

/// The settings as the hook would see them, with the gates that the client's own settings set.
fn load(folder: &Path, subproject: Option<&str>) -> Result<Config> {
    let mut sources = files::sources(folder, subproject)?;
    let is_set = |name: &str| sources.variables.iter().any(|(set, value)| set == name && !value.is_empty());
    let added: Vec<_> =
        settings_files::variables(folder).into_iter().filter(|(name, _)| !is_set(name)).collect();
    sources.variables.extend(added);
    config::resolve(&sources)
}

/// The variables of this process outrank what a run pinned, as they outrank files.
fn apply_variables(gates: &mut Gates) -> Result<()> {
    let config = config::resolve(&Sources { variables: files::variables(), ..Sources::default() })?;
    let set = &config.rules.gates;
    if config.source("gates.test_command").is_some() {
        gates.test_command = set.test_command.clone();
    }
    if config.source("gates.timeout").is_some() {
        gates.timeout = set.timeout;
    }
    if config.source("gates.proof").is_some() {
        gates.proof = set.proof;
    }
    if config.source("gates.integrity").is_some() {
        gates.integrity = set.integrity;
    }
    Ok(())
}
