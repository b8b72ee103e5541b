//! Makes a worktree ready for a run, by the settings of the checkout that it is made from.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::looping::request::{BUILD_PROMPT, PLAN_PROMPT};
use crate::config::Config;
use crate::engine::supervisor::Supervisor;
use crate::gates::integrity::changes::glob_set;
use crate::gates::result::Gate;
use crate::gates::{self, Effects};
use crate::git::project::Project;
use crate::git::worktree::{Place, Supplies, Worktree};
use crate::os::files::read_text;
use crate::plan::find;
use crate::text;

/// The checkout that worktrees are made from, with its settings.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub project: &'a Project,
    pub config: &'a Config,
}

impl Origin<'_> {
    /// The worktree that the user has named. It is made, prepared and tried out unless it has been.
    pub fn open(self, name: &str, effects: &mut Effects) -> Result<Worktree> {
        let place = Place::users(self.project, self.config.worktree.dir.as_deref());
        let worktree = Worktree::open(self.project, name, &place)?;
        let is_in_use =
            Supervisor::new(worktree.project.clone()).latest()?.is_some_and(|run| run.ledger().is_running());
        if worktree.record().prepared.is_none() && !is_in_use && worktree.project != *self.project {
            worktree.repair_files()?;
            let distrust = self.prepare(&worktree, None, effects)?;
            self.try_out(&worktree, distrust, effects)?;
            worktree.mark_as_prepared()?;
        }
        Ok(worktree)
    }

    /// Where the trees go that ralph makes for itself.
    pub fn own_place(self) -> Place {
        Place::own(self.project, self.config.worktree.dir.as_deref())
    }

    /// Adds what the worktree's commit lacks. Returns why its tests may load other code than its own.
    pub fn prepare(
        self,
        worktree: &Worktree,
        packages_of: Option<&Project>,
        effects: &mut Effects,
    ) -> Result<Option<String>> {
        let settings = &self.config.worktree;
        worktree.copy_inputs(self.project, &self.inputs())?;
        let named = if settings.copy.is_empty() { None } else { Some(glob_set(&settings.copy)?) };
        let supplies = Supplies {
            origin: self.project,
            named: named.as_ref(),
            has_setup: settings.setup.is_some(),
            packages_of,
        };
        let distrust = worktree.supply(&supplies)?;
        if let Some(setup) = &settings.setup {
            effects.enter(&worktree.project);
            let timeout = self.config.rules.gates.timeout;
            let (run, _) =
                effects.run_command(Gate::Merge, setup, &worktree.project.root, timeout, "worktree-setup")?;
            ensure!(
                run.passed(),
                "worktree.setup failed: {}\n{}",
                run.describe(),
                text::tail(run.output.trim_end(), 2_000)
            );
        }
        Ok(distrust)
    }

    /// Fails if the worktree's tests cannot run, or test other code than its own.
    pub fn try_out(self, worktree: &Worktree, distrust: Option<String>, effects: &mut Effects) -> Result<()> {
        match gates::fault_of(worktree, self.project, &self.config.rules.gates, distrust, effects)? {
            Some(fault) => bail!(
                "no agent was started in the worktree {}, since {fault}. A worktree has only what is committed; name the ignored \
                 files that it needs in worktree.copy, or give worktree.setup a command that installs and builds",
                worktree.project.root.display()
            ),
            None => Ok(()),
        }
    }

    /// The prompts, plans and settings that a run may read, besides those in the usual places.
    pub fn inputs(self) -> Vec<PathBuf> {
        let config = self.config;
        let subproject = config.rules.subproject.as_deref();
        let named = [
            &config.plan.prompt_file,
            &config.build.prompt_file,
            &config.files.plan,
            &config.files.requirements,
        ];
        let mut inputs = Vec::from_iter(named.into_iter().flatten().cloned());
        inputs.extend(config.subproject_files.iter().map(PathBuf::from));
        for prompt in [PLAN_PROMPT, BUILD_PROMPT] {
            inputs.extend(subproject.map(|folder| Path::new(folder).join(prompt.name)));
        }
        let plans = find::plans(&self.project.root, subproject).candidates;
        inputs.extend(plans.into_iter().map(|plan| plan.file.into()));
        inputs
    }

    /// A warning, if the origin's test runner will also run the tests in this worktree.
    pub fn warning_about(self, worktree: &Worktree) -> Option<String> {
        let folder = worktree.project.root.strip_prefix(&self.project.root).ok()?.parent()?;
        let manifest = read_text(&self.project.root.join("package.json")).ok()??;
        let (_, runner) =
            [("vitest", "Vitest"), ("jest", "Jest")].into_iter().find(|(name, _)| manifest.contains(name))?;
        Some(format!(
            "{runner} in {} also collects the tests under {}. Set worktree.dir to a folder outside the project, or exclude that one.",
            self.project.root.display(),
            folder.display()
        ))
    }
}
