//! The jobs that the loop takes on, and how each changes the rules.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::Config;
use crate::config::rules::{Goal, Limits};
use crate::engine::run::{DocumentPin, Phase, PlanPin, Run};
use crate::gates::result::{Gate, GateResult};
use crate::os::files::read_text;
use crate::plan::pin::{self, Choice, DEFAULT_PLAN};
use crate::plan::specs;
use crate::plan::tasks::Criterion;
use crate::text;

/// A prompt that a file in the project may replace.
pub struct PromptFile {
    pub name: &'static str,
    pub built_in: &'static str,
}

pub const PLAN_PROMPT: PromptFile =
    PromptFile { name: "PROMPT_plan.md", built_in: include_str!("../../../templates/loop/PROMPT_plan.md") };
pub const BUILD_PROMPT: PromptFile =
    PromptFile { name: "PROMPT_build.md", built_in: include_str!("../../../templates/loop/PROMPT_build.md") };

pub struct Assignment {
    pub phase: Phase,
    pub goal: Goal,
    pub task: String,
    /// What the agent is given, where that is more than the task.
    pub instructions: Option<String>,
    pub plan: Choice,
    /// A build follows when this is complete.
    pub then_build: bool,
    pub documents: Vec<PathBuf>,
    /// The one of them that the run must leave as it is.
    pub pinned: Option<DocumentPin>,
    pub criteria: Vec<Criterion>,
}

/// Takes part in each turn of a run that needs more than the gates.
pub trait PhaseHooks {
    /// The turn's instructions, where they differ from the pinned ones. `None` keeps those.
    fn instructions(&mut self, _run: &Run) -> Result<Option<String>> {
        Ok(None)
    }

    /// After each turn, the state of the document that the run is to write.
    fn examine(&mut self, _run: &Run) -> Result<Option<Document>> {
        Ok(None)
    }

    /// Before each turn, the chance to ask the user something.
    fn consult(&mut self, _run: &Run) -> Result<UserInput> {
        Ok(UserInput::NotNeeded)
    }
}

pub enum UserInput {
    NotNeeded,
    Answered,
    /// The user left without answering.
    Left,
}

pub struct Document {
    pub result: GateResult,
    /// Changes when the document does, which is progress even where git does not see it.
    pub digest: String,
    /// The agent has questions that the user is there to answer, so it is not stuck.
    pub awaits_user: bool,
}

/// Examines the plan of `ralph plan`, and has nothing to say about other runs.
pub struct PlanFile {
    pub root: PathBuf,
    pub file: String,
}

impl Assignment {
    pub fn new(phase: Phase, goal: Goal, task: String, plan: Choice) -> Assignment {
        let (documents, pinned, criteria) = Default::default();
        Assignment {
            phase,
            goal,
            task,
            instructions: None,
            plan,
            then_build: false,
            documents,
            pinned,
            criteria,
        }
    }

    pub fn task(config: &Config, task: &str) -> Result<Assignment> {
        ensure!(!task.trim().is_empty(), "the task is empty; say what the agent is to do");
        let plan = Choice::for_task(config.files.plan.as_deref(), task);
        Ok(Assignment::new(Phase::Task, Goal::Verified, task.to_owned(), plan))
    }

    pub fn plan(root: &Path, config: &Config, then_build: bool) -> Result<Assignment> {
        let file = plan_file(config);
        let prompt = PLAN_PROMPT.read(root, config.plan.prompt_file.as_deref(), "plan.prompt_file")?;
        let instructions = format!(
            "{}\n\nThe plan file is {file}. It must hold the tasks as a checklist, each on a line that starts with `- [ ]`.",
            prompt.as_deref().unwrap_or(PLAN_PROMPT.built_in)
        );
        let (task, plan) = (format!("Write the plan {file}"), Choice::OnceEdited);
        Ok(Assignment {
            instructions: Some(instructions),
            then_build,
            ..Assignment::new(Phase::Plan, Goal::Planned, task, plan)
        })
    }

    /// `plan` is the one to build, if there is any.
    pub fn build(root: &Path, config: &Config, plan: Option<PlanPin>) -> Result<Assignment> {
        let prompt = BUILD_PROMPT.read(root, config.build.prompt_file.as_deref(), "build.prompt_file")?;
        ensure!(
            plan.is_some() || prompt.is_some() && config.files.plan.is_none(),
            "there is nothing to build: {} holds no tasks. Run `ralph plan` first, or `ralph run` for both",
            plan_file(config)
        );
        let task = plan
            .as_ref()
            .map_or("Follow the build prompt".into(), |plan| format!("Build the plan {}", plan.file));
        let build =
            Assignment::new(Phase::Build, Goal::Built, task, plan.map_or(Choice::Discover, Choice::Pinned));
        Ok(Assignment {
            instructions: Some(prompt.unwrap_or_else(|| BUILD_PROMPT.built_in.to_owned())),
            ..build
        })
    }

    pub fn spec(root: &Path, config: &Config, name: &str) -> Result<Assignment> {
        let spec = specs::find(root, name)?;
        let prompt = BUILD_PROMPT.read(root, config.build.prompt_file.as_deref(), "build.prompt_file")?;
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
        Ok(Assignment {
            instructions: Some(instructions),
            ..Assignment::new(Phase::Build, Goal::Built, task, plan)
        })
    }
}

/// The plan that `ralph build` would take, if it holds any task.
pub fn existing_plan(root: &Path, config: &Config) -> Option<PlanPin> {
    match &config.files.plan {
        Some(file) => {
            Some(pin::read_or_absent(root, &file.to_string_lossy())).filter(|plan| !plan.items.is_empty())
        }
        None => pin::discover(root),
    }
}

pub fn plan_file(config: &Config) -> String {
    config.files.plan.as_ref().map_or(DEFAULT_PLAN.into(), |file| file.to_string_lossy().into_owned())
}

/// Makes `config` say what holds for this phase: its goal, its cap and its model.
pub fn specialise(config: &mut Config, phase: Phase, goal: Goal, plan: Option<&PlanPin>) {
    let open = plan.map_or(0, |plan| plan.items.iter().filter(|item| !item.is_done()).count());
    let by_size = u32::try_from(open * 2).ok().max(Limits::default().max_iterations);
    // A general cap in a file is sized for building, but the flag holds for all that the command does.
    let flag = config
        .rules
        .limits
        .max_iterations
        .filter(|_| config.source("limits.max_iterations") == Some("--max"));
    let or_flag = |cap: u32| flag.filter(|flag| cap == 0 || *flag < cap).or(Some(cap));
    let (cap, model) = match phase {
        Phase::Task => (config.rules.limits.max_iterations, &config.agent.model),
        Phase::Requirements => (or_flag(config.planner.phase1_max_iterations), &config.plan.model),
        Phase::Plan if goal == Goal::Documented => {
            (or_flag(config.planner.phase2_max_iterations), &config.plan.model)
        }
        Phase::Plan => (Some(config.plan.max_iterations), &config.plan.model),
        Phase::Build => (config.build.max_iterations.or(by_size), &config.build.model),
    };
    config.agent.model = model.clone();
    config.rules.limits.max_iterations = cap.filter(|cap| *cap > 0);
    config.rules.goal = goal;
    config.rules.signals.closing = config.completion_response.clone();
}

impl PromptFile {
    pub fn read_or_built_in(&self, root: &Path) -> Result<String> {
        Ok(self.read(root, None, "")?.unwrap_or_else(|| self.built_in.to_owned()))
    }

    /// `None` if the default file is missing. One that the user named must be there.
    pub fn read(&self, root: &Path, configured: Option<&Path>, key: &str) -> Result<Option<String>> {
        let file = configured.unwrap_or(Path::new(self.name));
        let name = file.display();
        let Some(prompt) = read_text(&root.join(file))? else {
            return (file == Path::new(self.name))
                .then_some(None)
                .with_context(|| format!("{name} does not exist; create it, or unset {key}"));
        };
        ensure!(
            !prompt.trim().is_empty(),
            "{name} is empty; write the prompt in it, or delete it to use the built-in one"
        );
        Ok(Some(prompt))
    }
}

impl PhaseHooks for PlanFile {
    fn examine(&mut self, run: &Run) -> Result<Option<Document>> {
        if run.rules.goal != Goal::Planned {
            return Ok(None);
        }
        let (plan, file) = (pin::read_or_absent(&self.root, &self.file), &self.file);
        let result = match (&plan.digest, plan.items.len()) {
            (None, _) => Gate::Document.fail(format!("{file} does not exist yet"), Vec::new()),
            (_, 0) => {
                Gate::Document.fail(format!("{file} holds no task; write each as a `- [ ]` item"), Vec::new())
            }
            (_, tasks) => Gate::Document.pass(format!("{file} holds {}", text::count(tasks, "task"))),
        };
        Ok(Some(Document { result, digest: plan.digest.unwrap_or_default(), awaits_user: false }))
    }
}
