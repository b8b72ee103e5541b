//! The planner's files on disk, and the prompts that are made from them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::json;

use crate::config::Config;
use crate::drive::looping::request::PromptFile;
use crate::engine::run::Phase;
use crate::engine::supervisor::Supervisor;
use crate::gates::DocumentPin;
use crate::git::own_files::{self, PLANNER_BACKUPS, PLANNER_PLAN, PLANNER_STATE, REQUIREMENTS};
use crate::os::files::read_text;
use crate::plan::documents::requirements;
use crate::plan::tasks::Criterion;
use crate::store::planner::{AnsweredQuestion, PlannerState};
use crate::text;

pub const PROMPTS: [PromptFile; 3] = [
    PromptFile {
        name: ".ralph/prompts/requirements.md",
        built_in: include_str!("../../../templates/planner/requirements.md"),
    },
    PromptFile {
        name: ".ralph/prompts/plan.md",
        built_in: include_str!("../../../templates/planner/plan.md"),
    },
    PromptFile {
        name: ".ralph/prompts/build.md",
        built_in: include_str!("../../../templates/planner/build.md"),
    },
];

pub struct Documents {
    root: PathBuf,
    pub requirements: String,
    pub plan: String,
    /// Read once, before any agent could edit them.
    templates: [String; 3],
}

/// What a template may use. Values are never expanded themselves.
#[derive(Serialize)]
struct Variables<'a> {
    goal: &'a str,
    answers: Vec<serde_json::Value>,
    can_ask: bool,
    requirements_file: &'a str,
    plan_file: &'a str,
    requirements: &'a str,
    criteria: Vec<String>,
}

impl Documents {
    pub fn of(root: &Path, config: &Config) -> Result<Documents> {
        let name = |file: &Option<PathBuf>, default: &str| {
            file.as_ref().map_or(default.into(), |file| file.to_string_lossy().into_owned())
        };
        let [first, second, third] = PROMPTS.map(|prompt| prompt.read_or_built_in(root));
        Ok(Documents {
            root: root.to_owned(),
            requirements: name(&config.files.requirements, REQUIREMENTS),
            plan: name(&config.files.plan, PLANNER_PLAN),
            templates: [first?, second?, third?],
        })
    }

    /// The document that the phase writes. The build ticks the plan.
    pub fn file(&self, phase: Phase) -> &str {
        if phase == Phase::Requirements { &self.requirements } else { &self.plan }
    }

    pub fn both(&self) -> [&Path; 2] {
        [Path::new(&self.requirements), Path::new(&self.plan)]
    }

    /// `None` if it is missing or blank.
    pub fn read(&self, phase: Phase) -> Result<Option<String>> {
        Ok(read_text(&self.root.join(self.file(phase)))?.filter(|text| !text.trim().is_empty()))
    }

    pub fn digest(&self, phase: Phase) -> Option<String> {
        self.read(phase).ok().flatten().map(text::short_hash)
    }

    pub fn pin(&self, phase: Phase) -> Result<Option<DocumentPin>> {
        Ok(self.read(phase)?.map(|text| DocumentPin { file: self.file(phase).to_owned(), text }))
    }

    pub fn edited_since(&self, pin: &DocumentPin, time: DateTime<Utc>) -> bool {
        let modified = self.root.join(&pin.file).metadata().and_then(|file| file.modified());
        modified.is_ok_and(|modified| modified > time.into())
    }

    pub fn any_exists(&self) -> bool {
        self.both().iter().any(|file| self.root.join(file).exists())
    }

    pub fn criteria(&self) -> Result<Vec<Criterion>> {
        Ok(requirements::criteria(&self.read(Phase::Requirements)?.unwrap_or_default()))
    }

    pub fn prompt(&self, phase: Phase, state: &PlannerState, can_ask: bool) -> Result<String> {
        let index = [Phase::Requirements, Phase::Plan].iter().position(|known| *known == phase).unwrap_or(2);
        let goal = state.goal.as_deref().unwrap_or_default();
        let text = self.read(Phase::Requirements)?.unwrap_or_default();
        let variables = Variables {
            goal,
            answers: state
                .answers
                .iter()
                .map(|item| json!({"question": item.question, "answer": item.answer}))
                .collect(),
            can_ask,
            requirements_file: &self.requirements,
            plan_file: &self.plan,
            requirements: text.trim_end(),
            criteria: requirements::criteria(&text).iter().map(Criterion::id).collect(),
        };
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let name = PROMPTS[index].name;
        let mut prompt = environment.render_named_str(name, &self.templates[index], Serde(&variables)).with_context(|| {
            format!("cannot use {name}; its variables are goal, answers, can_ask, requirements_file, plan_file, requirements and criteria")
        })?;
        // A project's own template need not mention these for them to arrive.
        if !prompt.contains(goal) {
            prompt += &format!("\n\nThe user's goal:\n\n{goal}");
        }
        let unmentioned =
            |item: &&AnsweredQuestion| phase == Phase::Requirements && !prompt.contains(&item.question);
        let answers: String = state
            .answers
            .iter()
            .filter(unmentioned)
            .map(|item| format!("\n\nQ: {}\nA: {}", item.question, item.answer))
            .collect();
        prompt += &answers;
        if let Some(comment) = &state.phase(phase).revision {
            prompt +=
                &format!("\n\nThe user has read {} and wants it revised:\n\n{comment}", self.file(phase));
        }
        Ok(prompt)
    }

    /// Moves the documents and the state aside. Returns where to, if there were any.
    pub fn back_up(&self, supervisor: &Supervisor) -> Result<Option<PathBuf>> {
        let files = [self.both().as_slice(), &[Path::new(PLANNER_STATE)]].concat();
        let stamp = Utc::now().format("%Y%m%d-%H%M%S");
        let names = (1..).map(|number| {
            Path::new(PLANNER_BACKUPS).join(if number == 1 {
                stamp.to_string()
            } else {
                format!("{stamp}-{number}")
            })
        });
        let folder = names
            .into_iter()
            .find(|folder| !self.root.join(folder).exists())
            .context("no free name for a backup")?;
        let mut moved = false;
        own_files::hide(&supervisor.project, &[Path::new(PLANNER_BACKUPS)])?;
        for (number, file) in (1..).zip(files) {
            // What a clean-up took is still worth a backup.
            supervisor.store.backup_or_restore(file)?;
            if self.root.join(file).exists() {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let mut target = self.root.join(&folder).join(&*name);
                if target.exists() {
                    // Two documents in different folders may have one name.
                    target.set_file_name(format!("{number}-{name}"));
                }
                fs::create_dir_all(self.root.join(&folder))
                    .and_then(|()| fs::copy(self.root.join(file), &target))
                    .and_then(|_| fs::remove_file(self.root.join(file)))
                    .with_context(|| format!("cannot move {} to {}", file.display(), target.display()))?;
                moved = true;
            }
            supervisor.store.forget(file);
        }
        Ok(if moved { Some(folder) } else { None })
    }
}
