//! Chooses the reviewer, and asks it for a verdict within the money and the time that are left.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

use super::history::ReviewFinding;
use super::prompt;
use super::verdict::{self, SCHEMA};
use crate::agents::attempt::{Activity, FailureKind};
use crate::agents::run::{AgentProcess, Observer, StopReason};
use crate::agents::{self, Agent, AnswerSchema, Launch, Setup, UNDER_LOOP};
use crate::config::model::AgentSection;
use crate::config::rules::Rules;
use crate::cost::money::Money;
use crate::cost::spend::Spend;
use crate::gates::result::{AbnormalExit, Gate};
use crate::gates::{Effects, Stopped};
use crate::os::process::{self, Control};
use crate::os::shell::words;
use crate::text;

/// The client or command that reviews.
pub struct Reviewer<'a> {
    agent: Box<dyn Agent>,
    settings: AgentSection,
    rules: &'a Rules,
    root: &'a Path,
}

/// One review, which may take two attempts.
pub struct Request<'a> {
    pub prompt: &'a str,
    /// The copy that the reviewer works in.
    pub folder: &'a Path,
    pub budget_left: Option<Money>,
}

/// The findings, or why there is no verdict.
pub type Answer = Result<Vec<ReviewFinding>, String>;

struct ReviewObserver<'a, 'e> {
    effects: &'a mut Effects<'e>,
    spent_before: Money,
    budget_left: Option<Money>,
    deadline: Option<Instant>,
}

impl<'a> Reviewer<'a> {
    /// `own` is the client that does the work. Its flags are for that work, and no reviewer gets them, unless they
    /// are all that makes a plain command run.
    pub fn choose(rules: &'a Rules, own: &AgentSection, root: &'a Path) -> Result<Reviewer<'a>> {
        let review = &rules.gates.review;
        let own_agent = agents::choose(own.name.as_deref(), own.command.as_deref())?;
        let is_own = review.command.is_none()
            && review.agent.as_ref().is_none_or(|name| name.trim().eq_ignore_ascii_case(own_agent.name()));
        let mut settings = if is_own {
            let flags = if own_agent.name() == agents::PLAIN { own.flags.clone() } else { Vec::new() };
            AgentSection { flags, ..own.clone() }
        } else {
            AgentSection {
                name: review.agent.clone(),
                command: review.command.clone(),
                ..AgentSection::default()
            }
        };
        settings.model = review.model.clone().or(settings.model);
        let agent = agents::choose(settings.name.as_deref(), settings.command.as_deref())
            .map_err(|error| anyhow::anyhow!(error.to_string().replace("agent.command", "review.command")))
            .context("cannot choose the reviewer")?;
        Ok(Reviewer { agent, settings, rules, root })
    }

    pub fn name(&self) -> String {
        let program = text::one_line(self.settings.command.as_deref().unwrap_or(self.agent.name()), 200);
        match &self.settings.model {
            Some(model) => format!("{program} ({})", text::one_line(model, 100)),
            None => program,
        }
    }

    /// The words of the command, some of which may be scripts in the project.
    pub fn command_words(&self) -> Vec<String> {
        let command = self.settings.command.as_deref().and_then(words).unwrap_or_default();
        [command, self.settings.flags.clone()].concat()
    }

    /// The process to start in `folder`. The error says why it cannot start.
    pub fn launch(&self, folder: &Path, schema_file: &Path, budget_left: Option<Money>) -> Result<Launch> {
        let setup = Setup {
            command: self.settings.command.as_deref(),
            flags: &self.settings.flags,
            model: self.settings.model.as_deref(),
            max_turns: None,
            skip_permissions: false,
            is_root: process::is_root(),
            budget_left,
            folder,
            git_dirs: &[],
            is_file: &|path| self.root.join(path).is_file(),
            variable: &|name| std::env::var(name).ok(),
        };
        let mut launch =
            self.agent.launch_reviewer(&setup, &AnswerSchema { text: SCHEMA, file: schema_file })?;
        // The copy lacks what git ignores and what lies beside the project, and the command may be there.
        for word in [&mut launch.program].into_iter().chain(&mut launch.args) {
            if word.contains('/') && !folder.join(&word).exists() && self.root.join(&word).is_file() {
                *word = self.root.join(&word).to_string_lossy().into_owned();
            }
        }
        process::locate(&launch.program, folder).with_context(|| {
            format!(
                "cannot run the reviewer `{}`: it is not installed, not on PATH or not executable. Install it, or set \
                 review.agent or review.command",
                launch.program
            )
        })?;
        Ok(launch)
    }

    /// Asks once more if there is no verdict. What each attempt costs is added to `cost`.
    pub fn ask(&self, request: &Request, cost: &mut Spend, effects: &mut Effects) -> Result<Answer, Stopped> {
        match self.attempt(request, "review", cost, effects)? {
            (Err(why), true) => {
                let prompt = &prompt::again(request.prompt, &why);
                Ok(self.attempt(&Request { prompt, ..*request }, "review-again", cost, effects)?.0)
            }
            (answer, _) => Ok(answer),
        }
    }

    /// Also returns whether the money and the time allow another attempt.
    fn attempt(
        &self,
        request: &Request,
        log_name: &str,
        cost: &mut Spend,
        effects: &mut Effects,
    ) -> Result<(Answer, bool), Stopped> {
        let Request { prompt, folder, .. } = *request;
        let budget_left = request.budget_left.map(|left| left - cost.total());
        let launched = schema_file().and_then(|file| Ok((self.launch(folder, &file, budget_left)?, file)));
        let (launch, _schema_file) = match launched {
            Ok(launched) => launched,
            Err(error) => return Ok((Err(format!("{error:#}")), false)),
        };
        (effects.on_command)(Gate::Review, &self.name());
        let (time_allowed, when_time_is_up) = effects.time_allowed(self.rules.gates.review.timeout);
        let process = AgentProcess {
            reader: self.agent.reader(launch.model.as_deref(), &self.rules.prices),
            launch,
            prices: &self.rules.prices,
            folder,
            prompt,
            env: &[(UNDER_LOOP, "review")],
            hang_timeout: None,
            log: effects.log(log_name),
        };
        let deadline = Instant::now().checked_add(time_allowed);
        let finished =
            process.run(&mut ReviewObserver { effects, spent_before: cost.total(), budget_left, deadline });
        cost.add(&finished.attempt.spend());
        if finished.did_unmetered_work() {
            cost.flat += self.rules.limits.cost_per_iteration;
        }
        (effects.on_spend)(cost.total());

        let has_money = request.budget_left.is_none_or(|left| cost.total() < left);
        let answer = match (finished.stopped_for, finished.attempt.outcome) {
            (Some(StopReason::Asked), _) => return Err(Stopped),
            (Some(StopReason::Limit), _) if !has_money => Err("it was stopped at the budget".to_owned()),
            (Some(StopReason::Limit), _) => Err(out_of_time(&when_time_is_up)),
            (_, Ok(reply)) => verdict::read(&reply, prompt, &folder.to_string_lossy()),
            (_, Err(failure)) if failure.kind == FailureKind::BudgetReached => {
                return Ok((Err(failure.message), false));
            }
            (_, Err(failure)) => Err(failure.message),
        };
        Ok((answer, has_money && effects.has_time_left()))
    }
}

impl Observer for ReviewObserver<'_, '_> {
    /// The log has all that the reviewer did, and the views show only its verdict.
    fn show(&mut self, _: Vec<Activity>) {}

    fn flooded(&mut self) {}

    fn cost_changed(&mut self, spent: Money) {
        (self.effects.on_spend)(self.spent_before + spent);
    }

    fn limit_is_reached(&self, spent: Money) -> bool {
        self.budget_left.is_some_and(|left| spent >= left)
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn control(&mut self) -> Control {
        (self.effects.watchdog)()
    }
}

fn schema_file() -> Result<tempfile::TempPath> {
    let made = tempfile::NamedTempFile::new().and_then(|file| fs::write(&file, SCHEMA).map(|()| file));
    Ok(made.context("cannot write a temporary file; check TMPDIR")?.into_temp_path())
}

fn out_of_time(limit: &AbnormalExit) -> String {
    match limit {
        AbnormalExit::TimedOut(limit) => {
            format!("it took longer than {} (review.timeout)", text::duration(*limit))
        }
        AbnormalExit::HookTimeout { timeout, file } => format!(
            "it was stopped just before the hook's timeout of {}; raise that in {file}",
            text::duration(*timeout)
        ),
        _ => "it was stopped at the run's time limit".into(),
    }
}
