//! The table of keys: how each is spelled, and where its value goes.

use super::field::Field;
use super::model::Config;

pub struct Key {
    pub name: &'static str,
    pub in_toml: bool,
    /// Its spelling in settings.json, if it has one.
    pub json: Option<&'static str>,
    pub variable: Option<&'static str>,
    /// More specific keys that take this key's value too.
    pub covers: &'static [&'static str],
    /// What having no value means.
    pub unset: &'static str,
    pub field: fn(&mut Config) -> Field<'_>,
}

const fn key(name: &'static str, field: fn(&mut Config) -> Field<'_>) -> Key {
    Key { name, in_toml: true, json: None, variable: None, covers: &[], unset: "none", field }
}

const fn json_only(name: &'static str, field: fn(&mut Config) -> Field<'_>) -> Key {
    Key { in_toml: false, json: Some(name), ..key(name, field) }
}

impl Key {
    const fn json(self, spelling: &'static str) -> Key {
        Key { json: Some(spelling), ..self }
    }

    const fn variable(self, name: &'static str) -> Key {
        Key { variable: Some(name), ..self }
    }

    const fn covers(self, covers: &'static [&'static str]) -> Key {
        Key { covers, ..self }
    }

    const fn unset(self, unset: &'static str) -> Key {
        Key { unset, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Key> {
        KEYS.iter().find(|key| key.name == name)
    }
}

const CLIENTS_OWN: &str = "the client's own";

pub static KEYS: &[Key] = &[
    key("limits.max_iterations", |c| Field::Limit(&mut c.rules.limits.max_iterations))
        .json("maximumIterations")
        .variable("RALPH_MAX_ITERATIONS")
        .covers(&["plan.max_iterations", "build.max_iterations"])
        .unset("unlimited"),
    key("limits.no_progress", |c| Field::Limit(&mut c.rules.limits.no_progress))
        .variable("RALPH_NO_PROGRESS_LIMIT")
        .unset("unlimited"),
    key("limits.error_repeats", |c| Field::Limit(&mut c.rules.limits.error_repeats))
        .variable("RALPH_ERROR_REPEAT_LIMIT")
        .unset("unlimited"),
    key("limits.cost_budget", |c| Field::Budget(&mut c.rules.limits.cost_budget))
        .variable("RALPH_COST_BUDGET"),
    key("limits.cost_per_iteration", |c| Field::Dollars(&mut c.rules.limits.cost_per_iteration))
        .variable("RALPH_COST_PER_ITERATION"),
    key("limits.max_time", |c| Field::TimeLimit(&mut c.rules.limits.max_time)).variable("RALPH_MAX_TIME"),
    key("signals.exit", |c| Field::FilledList(&mut c.rules.signals.exit)).variable("RALPH_EXIT_SIGNALS"),
    key("signals.blocker", |c| Field::List(&mut c.rules.signals.blocker)).variable("RALPH_BLOCKER_SIGNALS"),
    key("gates.test_command", |c| Field::OptionalText(&mut c.rules.gates.test_command))
        .variable("RALPH_TEST_COMMAND")
        .unset("none detected"),
    key("gates.timeout", |c| Field::Span(&mut c.rules.gates.timeout)).variable("RALPH_CHECK_TIMEOUT"),
    key("gates.test_retries", |c| Field::Count(&mut c.rules.gates.test_retries)),
    key("gates.git_clean", |c| Field::Switch(&mut c.rules.gates.git_clean)),
    key("gates.tasks", |c| Field::Switch(&mut c.rules.gates.tasks)),
    key("gates.integrity", |c| Field::Integrity(&mut c.rules.gates.integrity)).variable("RALPH_INTEGRITY"),
    key("gates.integrity_ignore", |c| Field::Globs(&mut c.rules.gates.integrity_ignore)),
    key("guardrails", |c| Field::Guardrails(&mut c.rules.guardrails)).json("guardrails"),
    key("files.state", |c| Field::Path(&mut c.files.state))
        .variable("RALPH_STATE_FILE")
        .unset(".ralph-v2-state.json"),
    key("files.progress", |c| Field::Path(&mut c.files.progress))
        .variable("RALPH_PROGRESS_FILE")
        .unset(".ralph-v2-progress.log"),
    key("files.plan", |c| Field::Path(&mut c.files.plan))
        .variable("RALPH_PLAN_FILE")
        .unset("found in the project"),
    key("files.requirements", |c| Field::Path(&mut c.files.requirements))
        .variable("RALPH_REQUIREMENTS_FILE")
        .unset(".ralph-requirements.md"),
    key("planner.phase1_max_iterations", |c| Field::Cap(&mut c.planner.phase1_max_iterations))
        .variable("RALPH_PHASE1_MAX_ITERATIONS"),
    key("planner.phase2_max_iterations", |c| Field::Cap(&mut c.planner.phase2_max_iterations))
        .variable("RALPH_PHASE2_MAX_ITERATIONS"),
    key("project.name", |c| Field::OptionalText(&mut c.project_name)).unset("the folder's name"),
    key("agent.name", |c| Field::OptionalText(&mut c.agent.name))
        .variable("RALPH_AGENT")
        .unset("as agent.command, else claude"),
    key("agent.command", |c| Field::OptionalText(&mut c.agent.command))
        .json("agent.command")
        .unset("as agent.name"),
    key("agent.flags", |c| Field::Arguments(&mut c.agent.flags)).json("agent.flags"),
    key("agent.model", |c| Field::OptionalText(&mut c.agent.model))
        .covers(&["plan.model", "build.model"])
        .unset(CLIENTS_OWN),
    key("claude.model", |c| Field::OptionalText(&mut c.claude.model))
        .covers(&["agent.model", "plan.model", "build.model"])
        .unset("as agent.model"),
    key("claude.max_turns", |c| Field::Limit(&mut c.claude.max_turns)).unset("unlimited"),
    key("claude.danger_skip_permissions", |c| Field::Switch(&mut c.claude.danger_skip_permissions)),
    key("plan.prompt_file", |c| Field::Path(&mut c.plan.prompt_file)).unset("PROMPT_plan.md"),
    key("plan.max_iterations", |c| Field::Cap(&mut c.plan.max_iterations)),
    key("plan.model", |c| Field::OptionalText(&mut c.plan.model)).unset(CLIENTS_OWN),
    key("build.prompt_file", |c| Field::Path(&mut c.build.prompt_file)).unset("PROMPT_build.md"),
    key("build.max_iterations", |c| Field::OptionalCap(&mut c.build.max_iterations))
        .unset("twice the open tasks, at least 15"),
    key("build.model", |c| Field::OptionalText(&mut c.build.model)).unset(CLIENTS_OWN),
    key("git.auto_pull_rebase", |c| Field::Switch(&mut c.git.auto_pull_rebase)),
    key("git.auto_push", |c| Field::Switch(&mut c.git.auto_push)),
    key("regent.enabled", |c| Field::Switch(&mut c.regent.enabled)),
    key("regent.max_retries", |c| Field::Count(&mut c.rules.retry.max_retries)),
    key("regent.retry_backoff_seconds", |c| Field::Seconds(&mut c.rules.retry.backoff)),
    key("regent.hang_timeout_seconds", |c| Field::SecondsLimit(&mut c.regent.hang_timeout)),
    key("regent.rollback_on_test_failure", |c| Field::Switch(&mut c.regent.rollback_on_test_failure)),
    key("regent.test_command", |c| Field::OptionalText(&mut c.regent.test_command))
        .covers(&["gates.test_command"])
        .unset("as gates.test_command"),
    key("behavior.auto_continue", |c| Field::Switch(&mut c.behavior.auto_continue)),
    key("notify.command", |c| Field::OptionalText(&mut c.rules.notify_command)),
    key("tui.accent_color", |c| Field::Color(&mut c.tui.accent_color)),
    key("prices", |c| Field::Prices(&mut c.rules.prices)).unset("built in"),
    json_only("completionResponse", |c| Field::OptionalText(&mut c.completion_response)),
    json_only("scm.command", |c| Field::Text(&mut c.scm.command)),
    json_only("scm.tasks", |c| Field::List(&mut c.scm.tasks)),
    json_only("outputTruncateChars", |c| Field::Size(&mut c.output.truncate_chars)),
    json_only("streamAgentOutput", |c| Field::Switch(&mut c.output.stream_agent_output)),
    json_only("includeIterationCountInPrompt", |c| {
        Field::Switch(&mut c.output.include_iteration_count_in_prompt)
    }),
];
