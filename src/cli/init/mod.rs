//! `ralph init`: sets a project up for Claude Code or Codex, or undoes that.

mod advice;
mod draft;
mod install;
pub mod json_edit;
mod program;
mod remove;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::draft::Draft;
use self::program::Program;
use super::checklist::{self, BOLD};
use crate::agents::hook_settings::files::{CODEX_FILE, LOCAL_FILE, PROJECT_FILE};
use crate::agents::host::Client;
use crate::drive::looping::assignment::{BUILD_PROMPT, PLAN_PROMPT};
use crate::drive::planner;
use crate::git::project::Project;
use crate::text;

/// A file that `init` creates whole and never overwrites.
struct Template {
    file: &'static str,
    content: &'static str,
    purpose: &'static str,
}

const CLAUDE_SKILL: &[Template] = &[Template {
    file: ".claude/skills/ralph/SKILL.md",
    content: include_str!("../../../templates/init/SKILL.md"),
    purpose: "the /ralph command",
}];

/// The hook needs no skill to hear `$ralph`. This one has the agent speak up when Codex skipped the hook.
const CODEX_SKILL: &[Template] = &[
    Template {
        file: ".agents/skills/ralph/SKILL.md",
        content: include_str!("../../../templates/init/codex/SKILL.md"),
        purpose: "the $ralph command",
    },
    Template {
        file: ".agents/skills/ralph/agents/openai.yaml",
        content: include_str!("../../../templates/init/codex/openai.yaml"),
        purpose: "keeps the agent from using it unasked",
    },
];

const CONFIG: Template = Template {
    file: "ralph.toml",
    content: include_str!("../../../templates/init/ralph.toml"),
    purpose: "limits and gates, all optional",
};

fn skill(client: Client) -> &'static [Template] {
    match client {
        Client::Claude => CLAUDE_SKILL,
        Client::Codex => CODEX_SKILL,
    }
}

pub fn skill_file(client: Client) -> &'static str {
    skill(client)[0].file
}

fn prompts() -> impl Iterator<Item = Template> {
    let prompts = [PLAN_PROMPT, BUILD_PROMPT].into_iter().chain(planner::PROMPTS);
    prompts.map(|prompt| Template {
        file: prompt.name,
        content: prompt.built_in,
        purpose: "a built-in prompt, yours to edit",
    })
}

const GITIGNORE: &str = ".gitignore";
const IGNORED: [&str; 6] = [
    ".ralph-v2-state.json",
    ".ralph-v2-progress.log",
    ".ralph-state.json",
    ".ralph-progress.log",
    ".ralph-planner-state.json",
    ".ralph/settings.local.json",
];

impl Template {
    /// Whatever line endings git has given it.
    fn matches(&self, content: &[u8]) -> bool {
        String::from_utf8_lossy(content).lines().eq(self.content.lines())
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph init
  ralph init --local --always
  ralph init --agent codex
  ralph init --remove")]
pub struct Args {
    /// The client to run the hook in [default: claude; with --remove, both]
    #[arg(long, value_enum, ignore_case = true)]
    agent: Option<Client>,
    /// Use .claude/settings.local.json, which is yours alone, instead of the shared settings.json
    #[arg(long)]
    local: bool,
    /// Supervise every new session, not only those that ask for it with /ralph ($ralph in Codex)
    #[arg(long, conflicts_with = "remove")]
    always: bool,
    /// Also write out the prompts of `ralph plan`, `ralph build` and the planner, for you to edit
    #[arg(long, conflicts_with = "remove")]
    prompts: bool,
    /// Take out what `ralph init` added
    #[arg(long)]
    remove: bool,
}

impl Args {
    fn client(&self) -> Client {
        self.agent.unwrap_or_default()
    }

    fn settings_file(&self) -> &'static str {
        match self.client() {
            Client::Codex => CODEX_FILE,
            Client::Claude if self.local => LOCAL_FILE,
            Client::Claude => PROJECT_FILE,
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(
        !(args.local && args.client() == Client::Codex),
        "Codex has no local settings file: leave out --local, and do not commit {CODEX_FILE}"
    );
    let project = Project::current()?;
    if args.remove { take_out(&project, &args) } else { set_up(&project, &args) }?;
    Ok(ExitCode::SUCCESS)
}

fn set_up(project: &Project, args: &Args) -> Result<()> {
    let program = Program::running()?;
    let mut draft = Draft::new(project);
    let items = install::all(&mut draft, args, &program.hook_line(args.always)?)?;
    let headline = if draft.save()? { "ralph is set up in" } else { "ralph was already set up in" };

    let mut out = anstream::stdout();
    writeln!(out, "{BOLD}{headline} {}{BOLD:#}", text::plain(&project.root.to_string_lossy()))?;
    checklist::print(&mut out, &items)?;
    checklist::print(&mut out, &advice::all(project, args, &program))?;
    let client = args.client();
    let start = match client {
        Client::Claude => "start `claude`",
        // Its sandbox keeps .git read-only, and a run is complete only once its work is committed.
        Client::Codex => "start `codex -s workspace-write --add-dir .git`, trust the hooks",
    };
    let (how, prefix) = match args.always {
        true => (format!("{start}. Every new session is supervised, so just give it a task"), String::new()),
        false => (format!("{start} and give it a task"), format!("{} ", client.command())),
    };
    writeln!(out, "\nNext, {how}:\n")?;
    writeln!(out, "  {BOLD}{prefix}make the importer handle CSV; the tests must pass{BOLD:#}\n")?;
    writeln!(out, "`ralph doctor` proves that it works, and `{} --remove` undoes it.", client.init())?;
    Ok(())
}

fn take_out(project: &Project, args: &Args) -> Result<()> {
    let mut draft = Draft::new(project);
    let items = remove::all(&mut draft, args)?;
    let headline = if draft.save()? { "Undid `ralph init` in" } else { "Nothing to remove in" };

    let mut out = anstream::stdout();
    writeln!(out, "{BOLD}{headline} {}{BOLD:#}", text::plain(&project.root.to_string_lossy()))?;
    Ok(checklist::print(&mut out, &items)?)
}
