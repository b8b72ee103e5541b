//! The jobs that the loop takes on, and how each changes the rules.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::config::Config;
use crate::config::rules::Limits;
use crate::engine::contract::Contract;
use crate::engine::run::{Assignment, Phase};
use crate::gates::DocumentPin;
use crate::messages;
use crate::os::files::read_text;
use crate::plan::pin::{self, Choice, PlanPin};
use crate::plan::{find, in_task, specs};

/// A prompt that a file in the project may replace.
pub struct PromptFile {
    pub name: &'static str,
    pub built_in: &'static str,
}

pub const PLAN_PROMPT: PromptFile =
    PromptFile { name: "PROMPT_plan.md", built_in: include_str!("../../../templates/loop/PROMPT_plan.md") };
pub const BUILD_PROMPT: PromptFile =
    PromptFile { name: "PROMPT_build.md", built_in: include_str!("../../../templates/loop/PROMPT_build.md") };

/// A run that the loop is asked to start.
pub struct RunRequest {
    pub job: Assignment,
    pub contract: Contract,
    pub plan: Choice,
    /// The planner's document that the run must leave as it is.
    pub document: Option<DocumentPin>,
}

impl RunRequest {
    pub fn new(phase: Phase, contract: Contract, task: String, plan: Choice) -> RunRequest {
        let job = Assignment { task, phase: Some(phase), ..Assignment::default() };
        RunRequest { job, contract, plan, document: None }
    }

    pub fn with_instructions(mut self, instructions: String) -> RunRequest {
        self.job.instructions = Some(instructions);
        self
    }

    pub fn task(root: &Path, config: &Config, task: &str) -> Result<RunRequest> {
        ensure!(!task.trim().is_empty(), "the task is empty; say what the agent is to do");
        let plan = config.plan_for(root, task);
        Ok(RunRequest::new(Phase::Task, Contract::TASK, task.to_owned(), plan))
    }

    pub fn plan(root: &Path, config: &Config, then_build: bool) -> Result<RunRequest> {
        let file = plan_file(root, config);
        let prompt =
            PLAN_PROMPT.read_for(root, config, config.plan.prompt_file.as_deref(), "plan.prompt_file")?;
        let instructions = format!(
            "{}\n\nThe plan file is {file}. It must hold the tasks as a checklist, each on a line that starts with `- [ ]`.",
            prompt.as_deref().unwrap_or(PLAN_PROMPT.built_in)
        );
        let mut request = RunRequest::new(
            Phase::Plan,
            Contract::PLAN,
            format!("Write the plan {file}"),
            Choice::OnceEdited,
        );
        request.job.then_build = then_build;
        Ok(request.with_instructions(instructions))
    }

    /// `plan` is the one to build, if there is any.
    pub fn build(root: &Path, config: &Config, plan: Option<PlanPin>) -> Result<RunRequest> {
        let prompt =
            BUILD_PROMPT.read_for(root, config, config.build.prompt_file.as_deref(), "build.prompt_file")?;
        let plan = plan.or_else(|| {
            let named = in_task::named_plans(root, config.rules.subproject.as_deref(), prompt.as_ref()?);
            named.into_iter().find(PlanPin::has_open_items).filter(|_| config.files.plan.is_none())
        });
        let file = plan_file(root, config);
        ensure!(
            plan.is_some() || prompt.is_some() && config.files.plan.is_none(),
            "there is nothing to build: {file} {}. Run `ralph plan` first, or `ralph run` for both",
            if root.join(&file).exists() { "has no tasks" } else { "does not exist" }
        );
        let task = plan
            .as_ref()
            .map_or("Follow the build prompt".into(), |plan| format!("Build the plan {}", plan.file));
        let request = RunRequest::new(
            Phase::Build,
            Contract::BUILD,
            task,
            plan.map_or(Choice::Discover, Choice::Pinned),
        );
        Ok(request.with_instructions(prompt.unwrap_or_else(|| BUILD_PROMPT.built_in.to_owned())))
    }

    pub fn spec(root: &Path, config: &Config, name: &str) -> Result<RunRequest> {
        let spec = specs::find(root, name)?;
        let prompt =
            BUILD_PROMPT.read_for(root, config, config.build.prompt_file.as_deref(), "build.prompt_file")?;
        let tasks_file = spec.tasks_file.as_ref().map(|file| file.to_string_lossy().into_owned());
        let plan = match (spec.row, &tasks_file) {
            (Some(row), _) => {
                let mut table = PlanPin { only: Some(row), ..pin::read_or_absent(root, specs::TABLE) };
                table.narrow();
                Choice::Pinned(table)
            }
            (None, Some(file)) => Choice::File(file.into()),
            (None, None) => Choice::Nothing,
        };
        let tasks = tasks_file.map(|file| format!(" Its tasks are in {file}.")).unwrap_or_default();
        let instructions = format!(
            "{}\n\nThis job is the spec {} and nothing else: leave other specs and plan items alone.{tasks}",
            prompt.as_deref().unwrap_or(BUILD_PROMPT.built_in),
            spec.file.display()
        );
        let task = format!("Build the spec {}", spec.name);
        Ok(RunRequest::new(Phase::Build, Contract::BUILD, task, plan).with_instructions(instructions))
    }
}

/// The plan that `ralph build` would take, be it one that ralph cannot read.
pub fn existing_plan(root: &Path, config: &Config) -> Result<Option<PlanPin>> {
    if let Some(file) = &config.files.plan {
        return Ok(Some(pin::read_or_absent(root, &file.to_string_lossy())).filter(PlanPin::is_there));
    }
    let found = find::plans(root, config.rules.subproject.as_deref());
    ensure!(found.rivals.is_empty(), messages::user::several_plans(&found.rivals));
    Ok(found.plan)
}

pub fn plan_file(root: &Path, config: &Config) -> String {
    match &config.files.plan {
        Some(file) => file.to_string_lossy().into_owned(),
        None => find::default_file(root, config.rules.subproject.as_deref()),
    }
}

/// Makes `config` say what holds for this phase: its cap and its model.
pub fn specialise(config: &mut Config, phase: Phase, contract: Contract, plan: Option<&PlanPin>) {
    let open = plan.map_or(0, |plan| plan.items.iter().filter(|item| !item.is_done()).count());
    let by_size = u32::try_from(open * 2).ok().max(Limits::default().max_iterations);
    // A general cap in a file is sized for building, but the flag holds for all that the command does.
    let has_flag = config.source("limits.max_iterations") == Some("--max");
    let flag = if has_flag { config.rules.limits.max_iterations } else { None };
    let or_flag = |cap: u32| flag.filter(|flag| cap == 0 || *flag < cap).or(Some(cap));
    let (cap, model) = match phase {
        Phase::Task => (config.rules.limits.max_iterations, &config.agent.model),
        Phase::Requirements => (or_flag(config.planner.phase1_max_iterations), &config.plan.model),
        Phase::Plan if contract == Contract::PLANNERS_DOCUMENT => {
            (or_flag(config.planner.phase2_max_iterations), &config.plan.model)
        }
        Phase::Plan => (Some(config.plan.max_iterations), &config.plan.model),
        Phase::Build => (config.build.max_iterations.or(by_size), &config.build.model),
    };
    config.agent.model = model.clone();
    config.rules.limits.max_iterations = cap.filter(|cap| *cap > 0);
    config.rules.signals.closing = config.completion_response.clone();
}

impl PromptFile {
    pub fn read_or_built_in(&self, root: &Path) -> Result<String> {
        Ok(self.read(root, None, "")?.unwrap_or_else(|| self.built_in.to_owned()))
    }

    /// Like `read`, with the subproject's own file before the root's.
    fn read_for(
        &self,
        root: &Path,
        config: &Config,
        configured: Option<&Path>,
        key: &str,
    ) -> Result<Option<String>> {
        let inner = config.rules.subproject.as_ref().map(|folder| Path::new(folder).join(self.name));
        let inner = inner.filter(|file| root.join(file).exists());
        self.read(root, configured.or(inner.as_deref()), key)
    }

    /// `None` if the default file is missing. One that the user named must be there.
    pub fn read(&self, root: &Path, configured: Option<&Path>, key: &str) -> Result<Option<String>> {
        let file = configured.unwrap_or(Path::new(self.name));
        let name = file.display();
        let Some(prompt) = read_text(&root.join(file))? else {
            ensure!(file == Path::new(self.name), "{name} does not exist; create it, or unset {key}");
            return Ok(None);
        };
        ensure!(
            !prompt.trim().is_empty(),
            "{name} is empty; write the prompt in it, or delete it to use the built-in one"
        );
        Ok(Some(prompt))
    }
}
