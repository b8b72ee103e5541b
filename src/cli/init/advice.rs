//! What a user should know after `ralph init`.

use std::path::Path;
use std::{env, fs};

use super::Args;
use super::program::Program;
use crate::agents::host::Client;
use crate::cli::checklist::Item;
use crate::cli::doctor::{self, HookSetup};
use crate::git::project::Project;
use crate::toolchain::detect;

/// A file, and the text in it, that mark the root of a monorepo.
const WORKSPACE_MARKS: [(&str, &str); 8] = [
    ("pnpm-workspace.yaml", "packages"),
    ("lerna.json", ""),
    ("nx.json", ""),
    ("turbo.json", ""),
    ("go.work", ""),
    ("package.json", "\"workspaces\""),
    ("Cargo.toml", "[workspace]"),
    ("pyproject.toml", "[tool.uv.workspace]"),
];

pub fn all(project: &Project, args: &Args, program: &Program) -> Vec<Item> {
    let wiring = HookSetup::load(args.client(), &project.root);
    let outside_git = project.git_dir.is_none().then(doctor::no_repository);
    let reach = match args.client() {
        Client::Claude if args.local => None,
        Client::Claude => monorepo(&project.root),
        Client::Codex => Some(Item::neutral(
            "trust",
            "Codex runs these hooks only once you have trusted this folder and them",
        )),
    };
    let items = [Some(tests(&project.root, &wiring)), outside_git, full_path(program, args), reach];
    items.into_iter().flatten().chain(wiring.obstacles()).collect()
}

fn tests(root: &Path, wiring: &HookSetup) -> Item {
    let configured = match wiring.config(root) {
        Ok(config) => config.rules.gates.test_command,
        Err(error) => return doctor::bad_config(&error),
    };
    let origin = if configured.is_some() { "configured" } else { "detected" };
    match configured.or_else(|| detect::detect(root)) {
        Some(command) => {
            Item::good("tests", format!("`{command}` ({origin}) must pass before a run is complete"))
        }
        None => doctor::no_tests(),
    }
}

fn full_path(program: &Program, args: &Args) -> Option<Item> {
    let Program::Elsewhere { shadowed_by, .. } = program else { return None };
    let why = match shadowed_by {
        Some(other) => format!("the `ralph` on PATH is {}", other.display()),
        None => "ralph is not on PATH".to_owned(),
    };
    let text = format!("{why}, so the hook names this program by its full path");
    let fix = match args.client() {
        Client::Claude => "others will not have that path: prefer `ralph init --local`",
        Client::Codex => "others will not have that path: do not commit the file",
    };
    Some(if args.local { Item::neutral("PATH", text) } else { Item::warning("PATH", text, fix) })
}

fn monorepo(root: &Path) -> Option<Item> {
    let in_subfolder = env::current_dir().and_then(dunce::canonicalize).is_ok_and(|folder| folder != root);
    let holds = |(file, mark): &(&str, &str)| {
        fs::read_to_string(root.join(file)).is_ok_and(|text| text.contains(mark))
    };
    (in_subfolder || WORKSPACE_MARKS.iter().any(holds)).then(|| {
        Item::warning(
            "monorepo",
            "Claude Code reads these hooks only when it is started in the repository's root",
            "to start it in subfolders too, use `ralph init --local`",
        )
    })
}
