//! The table of keys: how each is spelled, and where its value goes.

use super::field::Field;
use super::model::Config;

/// All that ralph knows of one setting. A new setting is a field of `Config` and a row of `KEYS`.
pub struct ConfigKey {
    pub name: &'static str,
    /// The description that an editor shows for the key.
    pub about: &'static str,
    pub in_toml: bool,
    /// The key's spelling in settings.json, if it has one.
    pub json: Option<&'static str>,
    pub variable: Option<&'static str>,
    /// More specific keys that take this key's value too.
    pub covers: &'static [&'static str],
    /// What having no value means.
    pub unset: &'static str,
    pub field: fn(&mut Config) -> Field<'_>,
}

const fn key(name: &'static str, field: fn(&mut Config) -> Field<'_>) -> ConfigKey {
    ConfigKey {
        name,
        about: "",
        in_toml: true,
        json: None,
        variable: None,
        covers: &[],
        unset: "none",
        field,
    }
}

const fn json_only(name: &'static str, field: fn(&mut Config) -> Field<'_>) -> ConfigKey {
    ConfigKey { in_toml: false, json: Some(name), ..key(name, field) }
}

impl ConfigKey {
    const fn about(self, about: &'static str) -> ConfigKey {
        ConfigKey { about, ..self }
    }

    const fn json(self, spelling: &'static str) -> ConfigKey {
        ConfigKey { json: Some(spelling), ..self }
    }

    const fn variable(self, name: &'static str) -> ConfigKey {
        ConfigKey { variable: Some(name), ..self }
    }

    const fn covers(self, covers: &'static [&'static str]) -> ConfigKey {
        ConfigKey { covers, ..self }
    }

    const fn unset(self, unset: &'static str) -> ConfigKey {
        ConfigKey { unset, ..self }
    }

    pub fn named(name: &str) -> Option<&'static ConfigKey> {
        KEYS.iter().find(|key| key.name == name)
    }
}

const CLIENTS_OWN: &str = "the client's own";

pub static KEYS: &[ConfigKey] = &[
    key("limits.max_iterations", |c| Field::Limit(&mut c.rules.limits.max_iterations))
        .about("Cap on agent turns")
        .json("maximumIterations")
        .variable("RALPH_MAX_ITERATIONS")
        .covers(&["plan.max_iterations", "build.max_iterations"])
        .unset("unlimited"),
    key("limits.no_progress", |c| Field::Limit(&mut c.rules.limits.no_progress))
        .about("Cap on turns in a row without progress")
        .variable("RALPH_NO_PROGRESS_LIMIT")
        .unset("unlimited"),
    key("limits.error_repeats", |c| Field::Limit(&mut c.rules.limits.error_repeats))
        .about("Cap on turns in a row with the same error")
        .variable("RALPH_ERROR_REPEAT_LIMIT")
        .unset("unlimited"),
    key("limits.cost_budget", |c| Field::Budget(&mut c.rules.limits.cost_budget))
        .about("Dollars a run may spend")
        .variable("RALPH_COST_BUDGET"),
    key("limits.cost_per_iteration", |c| Field::Dollars(&mut c.rules.limits.cost_per_iteration))
        .about("Dollars charged for a turn when nothing can be metered")
        .variable("RALPH_COST_PER_ITERATION"),
    key("limits.max_time", |c| Field::TimeLimit(&mut c.rules.limits.max_time))
        .about("Time a run may take")
        .variable("RALPH_MAX_TIME"),
    key("signals.exit", |c| Field::FilledList(&mut c.rules.signals.exit))
        .about("Phrases that claim completion; prompts teach the first")
        .variable("RALPH_EXIT_SIGNALS"),
    key("signals.blocker", |c| Field::List(&mut c.rules.signals.blocker))
        .about("Phrases or stems that say the agent is stuck")
        .variable("RALPH_BLOCKER_SIGNALS"),
    key("gates.test_command", |c| Field::OptionalText(&mut c.rules.gates.test_command))
        .about("Shell command that must exit 0")
        .variable("RALPH_TEST_COMMAND")
        .unset("none detected"),
    key("gates.timeout", |c| Field::Span(&mut c.rules.gates.timeout))
        .about("Time for each test or guardrail command")
        .variable("RALPH_CHECK_TIMEOUT"),
    key("gates.test_retries", |c| Field::Count(&mut c.rules.gates.test_retries))
        .about("Further tries after failing tests"),
    key("gates.git_clean", |c| Field::Switch(&mut c.rules.gates.git_clean))
        .about("The work must be committed"),
    key("gates.tasks", |c| Field::Switch(&mut c.rules.gates.tasks)).about("Every task must be done"),
    key("gates.integrity", |c| Field::Integrity(&mut c.rules.gates.integrity))
        .about("What weakened tests do to a claim")
        .variable("RALPH_INTEGRITY"),
    key("gates.integrity_ignore", |c| Field::Globs(&mut c.rules.gates.integrity_ignore))
        .about("Globs of files that the integrity gate leaves alone"),
    key("gates.proof", |c| Field::Proof(&mut c.rules.gates.proof))
        .about("What tests that were bent to fit do to a claim")
        .variable("RALPH_PROOF"),
    key("gates.allow_failing", |c| Field::Switch(&mut c.rules.gates.allow_failing))
        .about("Tests that failed before the run may go on failing"),
    key("gates.on_tick", |c| Field::Switch(&mut c.rules.gates.on_tick))
        .about("A loop checks the work after each iteration that finishes an item"),
    key("gates.test_report", |c| Field::OptionalGlob(&mut c.rules.gates.test_report))
        .about("Glob of the JUnit XML or TAP files that the test command writes")
        .unset("none"),
    key("gates.checks", |c| Field::Commands(&mut c.rules.gates.checks))
        .about("Further commands that must exit 0 on a claim"),
    key("review.enabled", |c| Field::Switch(&mut c.rules.gates.review.enabled))
        .about("A second agent reviews each claim that passes the other gates")
        .variable("RALPH_REVIEW"),
    key("review.agent", |c| Field::OptionalText(&mut c.rules.gates.review.agent))
        .about("Which client reviews, such as claude or codex")
        .unset("as review.command, else the run's own"),
    key("review.command", |c| Field::OptionalText(&mut c.rules.gates.review.command))
        .about("The program that reviews")
        .unset("as review.agent"),
    key("review.model", |c| Field::OptionalText(&mut c.rules.gates.review.model))
        .about("Model of the reviewer")
        .unset("the run's own, with its client"),
    key("review.max_rounds", |c| Field::Size(&mut c.rules.gates.review.max_rounds))
        .about("Cap on the rounds of a review"),
    key("review.timeout", |c| Field::Span(&mut c.rules.gates.review.timeout))
        .about("Time for each attempt of the reviewer"),
    key("guardrails", |c| Field::Guardrails(&mut c.rules.guardrails))
        .about("Commands that run after every turn and must exit 0")
        .json("guardrails"),
    key("files.state", |c| Field::Path(&mut c.files.state))
        .about("File that holds the latest run")
        .variable("RALPH_STATE_FILE")
        .unset(".ralph-v2-state.json"),
    key("files.progress", |c| Field::Path(&mut c.files.progress))
        .about("File that gets a line for each iteration")
        .variable("RALPH_PROGRESS_FILE")
        .unset(".ralph-v2-progress.log"),
    key("files.plan", |c| Field::Path(&mut c.files.plan))
        .about("File that holds the tasks")
        .variable("RALPH_PLAN_FILE")
        .unset("found in the project"),
    key("files.requirements", |c| Field::Path(&mut c.files.requirements))
        .about("File that the planner writes the requirements to")
        .variable("RALPH_REQUIREMENTS_FILE")
        .unset(".ralph-requirements.md"),
    key("planner.phase1_max_iterations", |c| Field::Cap(&mut c.planner.phase1_max_iterations))
        .about("Cap on the requirements phase")
        .variable("RALPH_PHASE1_MAX_ITERATIONS"),
    key("planner.phase2_max_iterations", |c| Field::Cap(&mut c.planner.phase2_max_iterations))
        .about("Cap on the planning phase")
        .variable("RALPH_PHASE2_MAX_ITERATIONS"),
    key("project.name", |c| Field::OptionalText(&mut c.project_name))
        .about("Name shown in the terminal view")
        .unset("the folder's name"),
    key("agent.name", |c| Field::OptionalText(&mut c.agent.name))
        .about("Which client to drive: claude, codex, copilot, opencode, gemini, amp or plain")
        .variable("RALPH_AGENT")
        .unset("as agent.command, else claude"),
    key("agent.command", |c| Field::OptionalText(&mut c.agent.command))
        .about("The program to start")
        .json("agent.command")
        .unset("as agent.name"),
    key("agent.flags", |c| Field::Arguments(&mut c.agent.flags))
        .about("Extra arguments, as a list or one command line")
        .json("agent.flags"),
    key("agent.model", |c| Field::OptionalText(&mut c.agent.model))
        .about("Model for every command")
        .covers(&["plan.model", "build.model"])
        .unset(CLIENTS_OWN),
    key("claude.model", |c| Field::OptionalText(&mut c.claude.model))
        .about("Model, only when the agent is Claude Code")
        .covers(&["agent.model", "plan.model", "build.model"])
        .unset("as agent.model"),
    key("claude.max_turns", |c| Field::Limit(&mut c.claude.max_turns))
        .about("Cap on Claude Code's own turns in one iteration")
        .unset("unlimited"),
    key("claude.danger_skip_permissions", |c| Field::Switch(&mut c.claude.danger_skip_permissions))
        .about("Switch off Claude Code's permission checks"),
    key("plan.prompt_file", |c| Field::Path(&mut c.plan.prompt_file))
        .about("Prompt of `ralph plan`")
        .unset("PROMPT_plan.md"),
    key("plan.max_iterations", |c| Field::Cap(&mut c.plan.max_iterations))
        .about("Cap on the turns of `ralph plan`"),
    key("plan.model", |c| Field::OptionalText(&mut c.plan.model))
        .about("Model for `ralph plan`")
        .unset(CLIENTS_OWN),
    key("build.prompt_file", |c| Field::Path(&mut c.build.prompt_file))
        .about("Prompt of `ralph build`")
        .unset("PROMPT_build.md"),
    key("build.max_iterations", |c| Field::OptionalCap(&mut c.build.max_iterations))
        .about("Cap on the turns of `ralph build`")
        .unset("twice the open tasks, at least 15"),
    key("build.model", |c| Field::OptionalText(&mut c.build.model))
        .about("Model for `ralph build`")
        .unset(CLIENTS_OWN),
    key("build.jobs", |c| Field::Limit(&mut c.build.jobs))
        .about("How many tasks a build works on at once, each in a worktree")
        .unset("one agent, in the project itself"),
    key("worktree.dir", |c| Field::Path(&mut c.worktree.dir))
        .about("Folder that holds the worktrees")
        .unset(".ralph/worktrees"),
    key("worktree.copy", |c| Field::Globs(&mut c.worktree.copy))
        .about("Globs of the ignored files that a new worktree gets"),
    key("worktree.setup", |c| Field::OptionalText(&mut c.worktree.setup))
        .about("Shell command that prepares a new worktree")
        .unset("the project's installed packages are used"),
    key("git.auto_pull_rebase", |c| Field::Switch(&mut c.git.auto_pull_rebase))
        .about("Pull with rebase after each iteration"),
    key("git.auto_push", |c| Field::Switch(&mut c.git.auto_push)).about("Push after each iteration"),
    key("regent.enabled", |c| Field::Switch(&mut c.regent.enabled))
        .about("False switches off retries, the hang timeout and rollback"),
    key("regent.max_retries", |c| Field::Count(&mut c.rules.retry.max_retries))
        .about("Retries in a row after a transient failure of the agent"),
    key("regent.retry_backoff_seconds", |c| Field::Seconds(&mut c.rules.retry.backoff))
        .about("Wait before the first retry"),
    key("regent.hang_timeout_seconds", |c| Field::SecondsLimit(&mut c.regent.hang_timeout))
        .about("Silence that ends an attempt; 0 waits for ever"),
    key("regent.rollback_on_test_failure", |c| Field::Switch(&mut c.regent.rollback_on_test_failure))
        .about("Revert an iteration that breaks passing tests"),
    key("regent.test_command", |c| Field::OptionalText(&mut c.regent.test_command))
        .about("Stands in for gates.test_command")
        .covers(&["gates.test_command"])
        .unset("as gates.test_command"),
    key("behavior.auto_continue", |c| Field::Switch(&mut c.behavior.auto_continue))
        .about("False pauses after each iteration"),
    key("notify.command", |c| Field::OptionalText(&mut c.rules.notify_command))
        .about("Runs when a run ends, with the JSON report on stdin"),
    key("tui.accent_color", |c| Field::Color(&mut c.tui.accent_color)).about("A colour's name, or #rrggbb"),
    key("tui.log_retention", |c| Field::Limit(&mut c.tui.log_retention))
        .about("How many runs keep their logs")
        .unset("unlimited"),
    key("prices", |c| Field::Prices(&mut c.rules.prices))
        .about("Dollars for a million tokens, by model")
        .unset("built in"),
    json_only("completionResponse", |c| Field::OptionalText(&mut c.completion_response)),
    json_only("scm.command", |c| Field::Text(&mut c.scm.command)),
    json_only("scm.tasks", |c| Field::List(&mut c.scm.tasks)),
    json_only("outputTruncateChars", |c| Field::Size(&mut c.output.truncate_chars)),
    json_only("streamAgentOutput", |c| Field::Switch(&mut c.output.stream_agent_output)),
    json_only("includeIterationCountInPrompt", |c| {
        Field::Switch(&mut c.output.include_iteration_count_in_prompt)
    }),
];
