//! The settings once every layer has had its say, and their defaults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::rules::Rules;
use crate::plan::pin::Choice;

/// Every setting, resolved. `rules` holds those that a run is judged by, and the rest mostly follows the
/// tables of ralph.toml.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub rules: Rules,
    pub files: FilesSection,
    /// The project's name in views. `None` stands for the folder's name.
    pub project_name: Option<String>,
    pub agent: AgentSection,
    pub claude: ClaudeSection,
    pub plan: PlanSection,
    pub build: BuildSection,
    pub planner: PlannerSection,
    pub git: GitSection,
    pub worktree: WorktreeSection,
    pub regent: RegentSection,
    pub behavior: BehaviorSection,
    pub tui: TuiSection,
    pub scm: ScmSection,
    pub output: OutputSection,
    /// The loop's closing signal, which is `Some` only in a project that has a settings.json.
    pub completion_response: Option<String>,
    /// Names the keys of other tools that the files hold to no effect.
    pub warning: Option<String>,
    /// The subproject's own settings files, which are laid over the root's.
    pub subproject_files: Vec<String>,
    /// The file, variable or flag behind each key that is not at its default.
    pub(super) sources: BTreeMap<&'static str, String>,
}

impl Config {
    /// How a run of this task comes by its plan.
    pub fn plan_for(&self, root: &Path, task: &str) -> Choice {
        Choice::for_task(root, self.rules.subproject.as_deref(), self.files.plan.as_deref(), task)
    }
}

/// The `[files]` table. A path of `None` is the default one, and a relative path starts at the project's
/// root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FilesSection {
    pub state: Option<PathBuf>,
    pub progress: Option<PathBuf>,
    pub plan: Option<PathBuf>,
    pub requirements: Option<PathBuf>,
}

/// The `[agent]` table: which client the loop starts, and how.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentSection {
    /// The client's name. `None` leaves the choice to `command`, and with no command it is Claude Code.
    pub name: Option<String>,
    pub command: Option<String>,
    /// Extra arguments for the client, one in each entry.
    pub flags: Vec<String>,
    /// The model of a run that is neither `plan` nor `build`. `None` is the client's own.
    pub model: Option<String>,
}

/// The `[claude]` table, which applies only when the client is Claude Code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClaudeSection {
    /// This model is already folded into the models of `agent`, `plan` and `build`.
    pub(super) model: Option<String>,
    pub max_turns: Option<u32>,
    pub danger_skip_permissions: bool,
}

/// The `[plan]` table, for `ralph plan`.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanSection {
    /// A file of `None` is `PROMPT_plan.md`, which unlike a named file may be missing.
    pub prompt_file: Option<PathBuf>,
    /// A cap of 0 is unlimited.
    pub max_iterations: u32,
    pub model: Option<String>,
}

impl Default for PlanSection {
    fn default() -> Self {
        PlanSection { prompt_file: None, max_iterations: 3, model: None }
    }
}

/// The `[build]` table, for `ralph build`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildSection {
    /// A file of `None` is `PROMPT_build.md`, which unlike a named file may be missing.
    pub prompt_file: Option<PathBuf>,
    /// `None` leaves the cap to the size of the plan. `Some(0)` is unlimited.
    pub max_iterations: Option<u32>,
    pub model: Option<String>,
    /// How many tasks are worked on at once, each in a worktree. `None` is one agent in the project itself.
    pub jobs: Option<u32>,
}

/// The caps on the planner's two phases that write a document. A cap of 0 is unlimited.
#[derive(Clone, Debug, PartialEq)]
pub struct PlannerSection {
    pub phase1_max_iterations: u32,
    pub phase2_max_iterations: u32,
}

impl Default for PlannerSection {
    fn default() -> Self {
        PlannerSection { phase1_max_iterations: 5, phase2_max_iterations: 5 }
    }
}

/// The `[git]` table: what the loop does with the remote after each iteration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GitSection {
    pub auto_pull_rebase: bool,
    pub auto_push: bool,
}

/// The `[worktree]` table: where worktrees go, and what makes their tests run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorktreeSection {
    pub dir: Option<PathBuf>,
    /// Globs of the ignored files to copy.
    pub copy: Vec<String>,
    pub setup: Option<String>,
}

/// The `[regent]` table, which guards the loop against an agent that fails, hangs or breaks the tests. Its
/// retries are in `Rules`. Switched off, it neither retries, nor times silence, nor rolls back.
#[derive(Clone, Debug, PartialEq)]
pub struct RegentSection {
    pub enabled: bool,
    /// The silence that ends an attempt. `None` waits for ever.
    pub hang_timeout: Option<Duration>,
    pub rollback_on_test_failure: bool,
    /// This command is already folded into the rules' test command.
    pub(super) test_command: Option<String>,
}

impl Default for RegentSection {
    fn default() -> Self {
        RegentSection {
            enabled: true,
            hang_timeout: Some(Duration::from_secs(900)),
            rollback_on_test_failure: false,
            test_command: None,
        }
    }
}

/// The `[behavior]` table.
#[derive(Clone, Debug, PartialEq)]
pub struct BehaviorSection {
    pub auto_continue: bool,
}

impl Default for BehaviorSection {
    fn default() -> Self {
        BehaviorSection { auto_continue: true }
    }
}

/// The `[tui]` table.
#[derive(Clone, Debug, PartialEq)]
pub struct TuiSection {
    pub accent_color: Color,
    /// How many runs keep their logs. `None` is all that the store has.
    pub log_retention: Option<u32>,
}

impl Default for TuiSection {
    fn default() -> Self {
        TuiSection { accent_color: Color::default(), log_retention: Some(20) }
    }
}

/// A colour as its red, green and blue.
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

/// The `scm` object of settings.json: the program and the tasks, such as `commit`, that follow an iteration.
#[derive(Clone, Debug, PartialEq)]
pub struct ScmSection {
    pub command: String,
    pub tasks: Vec<String>,
}

impl Default for ScmSection {
    fn default() -> Self {
        ScmSection { command: "git".to_owned(), tasks: Vec::new() }
    }
}

/// The keys of settings.json that shape what the user sees and what the agent is told.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputSection {
    /// How much of a failed guardrail's output reaches the prompt.
    pub truncate_chars: usize,
    pub stream_agent_output: bool,
    pub include_iteration_count_in_prompt: bool,
}

impl Default for OutputSection {
    fn default() -> Self {
        OutputSection {
            truncate_chars: 5000,
            stream_agent_output: true,
            include_iteration_count_in_prompt: false,
        }
    }
}
