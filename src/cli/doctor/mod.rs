//! `ralph doctor`: proves the set-up, since most ways to get a hook wrong fail in silence.

mod hook_setup;
mod limits;
mod rehearsal;
mod schema;
mod test_command;
mod tools;
mod trust;

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

pub use self::hook_setup::HookSetup;
pub use self::tools::{bad_config, no_repository, no_tests};
use super::checklist::{BOLD, Item, Mark};
use crate::agents::hook::HookEvent;
use crate::agents::host::Host;
use crate::engine::status::Status;
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;
use crate::text;

const SUBJECT_WIDTH: usize = "block cap".len();

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph init && ralph doctor
  ralph doctor --agent codex")]
pub struct Args {
    /// The client to check [default: each that has ralph registered]
    #[arg(long, value_enum, ignore_case = true)]
    agent: Option<Host>,
}

/// Prints each item as it is made, since the last ones take a while.
#[derive(Default)]
struct Checklist(Vec<Mark>);

impl Checklist {
    fn add(&mut self, items: impl IntoIterator<Item = Item>) -> io::Result<()> {
        for item in items {
            item.print(&mut anstream::stdout(), SUBJECT_WIDTH)?;
            self.0.push(item.mark);
        }
        Ok(())
    }

    fn count(&self, mark: Mark) -> usize {
        self.0.iter().filter(|found| **found == mark).count()
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = Project::current()?;
    let mut out = anstream::stdout();
    writeln!(out, "{BOLD}Checking ralph in {}{BOLD:#}\n", text::plain(&project.root.to_string_lossy()))?;

    let mut checklist = Checklist::default();
    let setups = setups_to_check(args.agent, &project.root)?;
    for (setup, out_of_reach) in &setups {
        checklist.add(setup.unreadable_files())?;
        checklist.add(setup.coverage(&project.root))?;
        if *out_of_reach {
            checklist.add([out_of_reach_warning(setup.client)])?;
        }
        checklist.add(setup.obstacles())?;
        checklist.add(rehearsal::check(setup))?;
        let client = tools::client(setup.client, &project.root);
        // An older version may answer a question with an interactive screen.
        let can_be_asked = client.mark == Mark::Good;
        checklist.add([client])?;
        if can_be_asked {
            checklist.add(schema::check(setup))?;
        }
        checklist.add(trust::check(setup))?;
    }
    let (setup, _) = &setups[0];
    checklist.add([tools::git(&project)])?;
    checklist.add(tools::state(&project))?;
    match setup.config(&project.root) {
        Err(error) => checklist.add([tools::bad_config(&error)])?,
        Ok(config) => {
            let unused = config.warning.as_ref();
            checklist.add(unused.map(|keys| {
                Item::warning("Settings", keys, "Remove them, unless that tool is in use too.")
            }))?;
            checklist.add([limits::summary(&config.rules.limits)])?;
            checklist.add(setups.iter().flat_map(|(setup, _)| limits::timeouts(setup, &config.rules)))?;
            checklist
                .add(setups.iter().filter_map(|(setup, _)| limits::block_cap(setup, &config.rules.limits)))?;
            checklist.add(tools::reviewer(&project, &config.rules, setup.client))?;
            let interrupt = Interrupt::on_signals()?;
            checklist.add([test_command::check(&project, &config.rules, setup.env(), &interrupt)])?;
            if interrupt.is_raised() {
                return Ok(ExitCode::from(Status::Interrupted.exit_code()));
            }
        }
    }

    let failures = checklist.count(Mark::Failure);
    let warnings = checklist.count(Mark::Warning);
    let verdict = match (failures, warnings) {
        (0, 0) => "ralph is ready.".to_owned(),
        (0, _) => format!("ralph is ready, with {}.", text::count(warnings, "warning")),
        _ => format!("ralph is not ready: {} to fix.", text::count(failures, "problem")),
    };
    writeln!(out, "\n{BOLD}{verdict}{BOLD:#}")?;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The list is never empty, and is in the order of `Host::ALL`.
fn setups_to_check(chosen: Option<Host>, root: &Path) -> Result<Vec<(HookSetup, bool)>> {
    let here = dunce::canonicalize(env::current_dir()?)?;
    if let Some(client) = chosen {
        return Ok(vec![setup_from(client, &here, root)]);
    }
    let mut setups = Vec::from(Host::ALL.map(|client| setup_from(client, &here, root)));
    setups.retain(|(setup, _)| setup.is_in_use(root));
    if setups.is_empty() {
        setups.push(setup_from(Host::default(), &here, root));
    }
    Ok(setups)
}

/// The settings of a session started `here`. If only one started in the root has ralph, those, and `true`.
fn setup_from(client: Host, here: &Path, root: &Path) -> (HookSetup, bool) {
    let here = HookSetup::load(client, here);
    if here.entry_for(HookEvent::Stop).is_some() {
        return (here, false);
    }
    let at_root = HookSetup::load(client, root);
    let is_out_of_reach = at_root.entry_for(HookEvent::Stop).is_some();
    (at_root, is_out_of_reach)
}

fn out_of_reach_warning(client: Host) -> Item {
    let text = format!("{} would not read these hooks if it were started in this subfolder", client.name());
    let or_local = if client.row().settings.local.is_some() { ", or run `ralph init --local`" } else { "" };
    Item::warning("folder", text, format!("start it in the repository's root{or_local}"))
}
