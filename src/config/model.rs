//! The settings once every layer has had its say, and their defaults.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::rules::Rules;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub rules: Rules,
    pub files: Files,
    /// `None` is the folder's name.
    pub project_name: Option<String>,
    pub agent: Agent,
    pub claude: Claude,
    pub plan: Plan,
    pub build: Build,
    pub planner: Planner,
    pub git: Git,
    pub regent: Regent,
    pub behavior: Behavior,
    pub tui: Tui,
    pub scm: Scm,
    pub output: Output,
    /// The loop's closing signal. `Some` only in a project that has a settings.json.
    pub completion_response: Option<String>,
    /// The file, variable or flag behind each key that is not at its default.
    pub(super) sources: BTreeMap<&'static str, String>,
}

/// `None` is the default. A relative path starts at the project's root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    pub state: Option<PathBuf>,
    pub progress: Option<PathBuf>,
    pub plan: Option<PathBuf>,
    pub requirements: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Agent {
    /// `None` leaves it to `command`, and with no command it is Claude Code.
    pub name: Option<String>,
    pub command: Option<String>,
    /// One argument each.
    pub flags: Vec<String>,
    /// For a run that is neither `plan` nor `build`. `None` is the client's own.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claude {
    /// Already folded into the models of `agent`, `plan` and `build`.
    pub(super) model: Option<String>,
    pub max_turns: Option<u32>,
    pub danger_skip_permissions: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// `None` is `PROMPT_plan.md`, which unlike a named file may be missing.
    pub prompt_file: Option<PathBuf>,
    /// 0 is unlimited.
    pub max_iterations: u32,
    pub model: Option<String>,
}

impl Default for Plan {
    fn default() -> Self {
        Plan { prompt_file: None, max_iterations: 3, model: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Build {
    /// `None` is `PROMPT_build.md`, which unlike a named file may be missing.
    pub prompt_file: Option<PathBuf>,
    /// `None` leaves the cap to the size of the plan. `Some(0)` is unlimited.
    pub max_iterations: Option<u32>,
    pub model: Option<String>,
}

/// 0 is unlimited.
#[derive(Clone, Debug, PartialEq)]
pub struct Planner {
    pub phase1_max_iterations: u32,
    pub phase2_max_iterations: u32,
}

impl Default for Planner {
    fn default() -> Self {
        Planner { phase1_max_iterations: 5, phase2_max_iterations: 5 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Git {
    pub auto_pull_rebase: bool,
    pub auto_push: bool,
}

/// Its retries are in `Rules`. Switched off, it neither retries, nor times silence, nor rolls back.
#[derive(Clone, Debug, PartialEq)]
pub struct Regent {
    pub enabled: bool,
    /// `None` waits for ever.
    pub hang_timeout: Option<Duration>,
    pub rollback_on_test_failure: bool,
    /// Already folded into the rules' test command.
    pub(super) test_command: Option<String>,
}

impl Default for Regent {
    fn default() -> Self {
        Regent {
            enabled: true,
            hang_timeout: Some(Duration::from_secs(900)),
            rollback_on_test_failure: false,
            test_command: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Behavior {
    pub auto_continue: bool,
}

impl Default for Behavior {
    fn default() -> Self {
        Behavior { auto_continue: true }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tui {
    pub accent_color: Color,
}

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub u8, pub u8, pub u8);

impl Color {
    pub(super) const INDIGO: Color = Color(0x7c, 0x7c, 0xf4);
}

impl Default for Color {
    fn default() -> Self {
        Color::INDIGO
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scm {
    pub command: String,
    pub tasks: Vec<String>,
}

impl Default for Scm {
    fn default() -> Self {
        Scm { command: "git".to_owned(), tasks: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// How much of a failed guardrail's output reaches the prompt.
    pub truncate_chars: usize,
    pub stream_agent_output: bool,
    pub include_iteration_count_in_prompt: bool,
}

impl Default for Output {
    fn default() -> Self {
        Output { truncate_chars: 5000, stream_agent_output: true, include_iteration_count_in_prompt: false }
    }
}
