//! What a user should know after `ralph init`.

use std::env;
use std::path::Path;

use super::Args;
use super::program::Program;
use crate::cli::checklist::Item;
use crate::cli::doctor::{self, HookSetup};
use crate::git::project::Project;
use crate::os::files::read_text;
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
    let setup = HookSetup::load(args.client(), &project.root);
    let host = args.client().row();
    let mut items = vec![tests(&project.root, &setup)];
    if project.git_dir.is_none() {
        items.push(doctor::no_repository());
    }
    items.extend(full_path(program, args));
    if !args.local && !host.settings.shared_reaches_subfolders && is_monorepo(&project.root) {
        items.push(Item::warning(
            "monorepo",
            format!("{} reads these hooks only when it is started in the repository's root", host.name),
            match host.settings.local {
                Some(_) => "to start it in subfolders too, use `ralph init --local`",
                None => "start it there",
            },
        ));
    }
    if host.ask_for_hooks.is_some() {
        let text = format!("{} runs these hooks only once you have trusted this folder and them", host.name);
        items.push(Item::neutral("trust", text));
    }
    if host.trusts_folder.is_some_and(|trusts| !trusts(&project.root)) {
        items.push(Item::neutral(
            "trust",
            format!("{} runs these hooks only once you have trusted this folder", host.name),
        ));
    }
    items.extend(setup.obstacles());
    items
}

fn tests(root: &Path, setup: &HookSetup) -> Item {
    let configured = match setup.config(root) {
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
    let fix = match args.client().row().settings.local {
        Some(_) => "others will not have that path: prefer `ralph init --local`",
        None => "others will not have that path: do not commit the file",
    };
    Some(if args.local { Item::neutral("PATH", text) } else { Item::warning("PATH", text, fix) })
}

/// Running `init` from a subfolder is a sign of one too.
fn is_monorepo(root: &Path) -> bool {
    let in_subfolder = env::current_dir().and_then(dunce::canonicalize).is_ok_and(|folder| folder != root);
    in_subfolder || WORKSPACE_MARKS.iter().any(|(file, mark)| holds(&root.join(file), mark))
}

fn holds(file: &Path, mark: &str) -> bool {
    read_text(file).ok().flatten().is_some_and(|text| text.contains(mark))
}
